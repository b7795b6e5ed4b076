"""The routes of the review app. They are private to its page, and change with it."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse

from ...evidence.analysis.reviews.deciding import OverruleError
from ...evidence.records.decisions import Decision
from ...evidence.store.urls import redact
from ...verifier.outcomes import Code, Record, VerificationError
from ..html.page import page_json, render_page
from ..html.page_data import Row
from .amendments import Amendment, ConfirmedAmendment, Evaluate, amend, draft_of
from .case_pictures import case_answer, thumbnail_of
from .guard import HEADERS, problem, refusal
from .history_page import PlotChoice, history_page
from .open_store import OpenStore
from .queue_page import Ruled, decision_log, queue_of, record
from .runs_page import comparison, full_rows, overview_of, run_list, run_tally
from .trials import Judge, trial_answer


class RowList(Record):
    rows: list[Row]


class Objection(Record):
    """In place of an `Aftermath`: the decisions that would be overturned, for the reviewer to read first."""

    theirs: list[Decision]


def review_app(opened: OpenStore, token: str, judge: Judge, evaluate: Evaluate) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    facts = json.dumps({"store": redact(opened.store.name), "read_only": opened.read_only})
    html = "".join(render_page("Review", {"server": facts}, app=Path(__file__).parent / "page"))

    def require_writable() -> None:
        if opened.read_only:
            raise VerificationError(Code.USAGE, "This server is read-only. Start `pixelfence ui` without --read-only.")

    @app.middleware("http")
    async def guard(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            response = refusal(request, token) or await call_next(request)
        except OverruleError as error:
            response = _answer(Objection(theirs=list(error.theirs)))
        except VerificationError as error:
            missing = error.code in {Code.UNKNOWN_RUN, Code.NO_CASES}
            response = problem(404 if missing else 400, redact(error.message))
        except Exception as error:
            said = f"{type(error).__name__}: {redact(str(error))}"
            response = problem(500, f"{said}. This is a fault in pixelfence; please report it.")
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return problem(400, f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg'].removeprefix('Value error, ')}")

    @app.get("/")
    def page() -> Response:
        return HTMLResponse(html)

    @app.get("/api/state")
    def state() -> Response:
        return _answer(json.dumps(str(hash(opened.state()))))

    @app.get("/api/runs")
    def runs() -> Response:
        return _answer(run_list(opened))

    @app.get("/api/tally")
    def tally(run: str) -> Response:
        return _answer(run_tally(opened, run))

    @app.get("/api/overview")
    def overview(run: str) -> Response:
        return _answer(overview_of(opened, run))

    @app.post("/api/rows")
    def rows(run: str, cases: Annotated[list[str], Body()]) -> Response:
        return _answer(RowList(rows=full_rows(opened.decided(run), cases)))

    @app.get("/api/comparison")
    def compared(base: str, run: str) -> Response:
        return _answer(comparison(opened, base, run))

    @app.get("/api/case")
    def one_case(
        run: str, case: str, base: str | None = None, pictures: bool = True, frame: int | None = None
    ) -> Response:
        return _answer(case_answer(opened, run, case, base, pictures=pictures, frames=[frame] if frame else ()))

    @app.get("/api/thumbnail")
    def thumbnail(run: str, case: str, request: str | None = None) -> Response:
        return _answer(json.dumps(thumbnail_of(opened, run, case, request)))

    @app.post("/api/trial")
    def trial(run: str, case: str, amendment: Amendment) -> Response:
        return _answer(trial_answer(opened, run, case, amendment, judge))

    @app.get("/api/history")
    def history(choice: Annotated[PlotChoice, Query()]) -> Response:
        return _answer(history_page(opened, choice))

    @app.get("/api/queue")
    def queue() -> Response:
        return _answer(queue_of(opened))

    @app.get("/api/log")
    def decisions() -> Response:
        return _answer(decision_log(opened))

    @app.post("/api/decisions")
    def decide(run: str, ruled: Ruled) -> Response:
        require_writable()
        return _answer(record(opened, run, ruled))

    @app.post("/api/draft")
    def draft(run: str, case: str, amendment: Amendment) -> Response:
        require_writable()
        return _answer(draft_of(opened, run, case, amendment))

    @app.post("/api/amendments")
    def save(run: str, case: str, amendment: ConfirmedAmendment) -> Response:
        require_writable()
        return _answer(amend(opened, run, case, amendment, evaluate))

    return app


def _answer(content: Record | str) -> Response:
    return Response(content if isinstance(content, str) else page_json(content), media_type="application/json")
