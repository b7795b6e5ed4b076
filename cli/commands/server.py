"""`pixelfence server`: a standing Prefect server."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated

import typer

from ...flows.runtime.server import keep_server, state_folder
from ...verifier.outcomes import Code, Outcome, Status, VerificationError
from .. import terminal


class Serving(Outcome):
    url: str
    credentials_file: str


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On loopback; 0 picks a free one.")] = 4200,
    as_json: terminal.JsonOption = False,
) -> None:
    """Keep a Prefect server and its UI up, so that runs start sooner and can be watched."""
    with keep_server(port) as (server, process), suppress(KeyboardInterrupt):
        serving = Serving(status=Status.PASS, url=server.url, credentials_file=str(state_folder() / "server.json"))
        where = f"Prefect UI: {serving.url} (its password is `auth` in {serving.credentials_file})"
        terminal.begin_serving(
            serving, as_json, where, "Your other pixelfence commands now use this server. Ctrl-C stops it."
        )
        process.wait()
        problem = VerificationError(
            Code.PREFECT_ERROR, f"the server stopped. See {state_folder() / 'server/server.log'}."
        )
        terminal.say_findings([problem.finding], err=True)
        raise typer.Exit(Status.ERROR.exit_code)
