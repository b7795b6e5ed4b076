"""What a generation is going to ask for. Making it checks the suite and its editors, and needs no Prefect."""

from __future__ import annotations

import threading
from dataclasses import dataclass

from pydantic import JsonValue

from ..evidence.records.cases import Boundary, Case
from ..evidence.store.store import Store, sha256_of
from ..evidence.store.urls import is_url, local_path
from ..evidence.suites.plan import Choice, ChosenCases
from ..evidence.suites.suite_file import SuiteFile
from ..verifier.outcomes import Code, VerificationError
from .editors import EDITORS, Setup
from .editors.keys import environment_keys
from .editors.protocol import Job


@dataclass(frozen=True)
class Order:
    """A case without attempts, and what its editor is told."""

    case: Case
    prompt: str | None
    parameters: dict[str, JsonValue]

    def size_at(self, boundary: Boundary) -> tuple[int, int] | None:
        """The size that an artifact is held to there, if any. The fixture must have been validated."""
        fixture = self.case.fixture
        media = fixture.source_and_mask(boundary)[0].media
        return media.size if media and fixture.holds_size(boundary) else None


class GenerationPlan:
    def __init__(
        self, location: str, store: Store, *, release: str, repeats: int, choice: Choice, max_calls: int | None = None
    ) -> None:
        if is_url(location):
            raise VerificationError(
                Code.USAGE, "`generate` runs what its suite names, so it takes no URL. Read a local copy, then use it."
            )
        if repeats < 1 or not release.strip():
            raise VerificationError(Code.USAGE, "A generation needs a release's name, and at least one repeat.")
        suite = SuiteFile(location, release)
        settings = suite.suite.generate
        if settings is None:
            raise suite.document.error((), "there is no `generate` block. Add one that names the `editor` to call.")
        chosen = ChosenCases(suite, store, choice)
        self.settings, self.release, self.repeats = settings, release, repeats
        self.max_calls = settings.max_calls if max_calls is None else max_calls
        self.subject = chosen.subject.model_copy(update={"lane": "generated"})
        self.orders = [Order(case, (entry := suite.entry(case.id)).prompt, entry.parameters) for case in chosen]
        # Limits, timeouts and the choice of cases may change between an interruption and its resumption.
        self.sha256 = sha256_of(
            [settings.model_dump(mode="json", include={"editor", "then", "seed"}), suite.boundaries]
        )
        environment_keys(settings)
        self.aborted = threading.Event()
        folder = local_path(location).absolute().parent
        self.editors = [EDITORS[step.adapter](Setup(step, settings, folder, self.aborted)) for step in settings.steps]

    def check(self, order: Order) -> None:
        """Raise for a case that some step could not serve. A step fills the next boundary, and the last ends them."""
        fixture = order.case.fixture
        still = not fixture.source.folder and (fixture.source.media is None or fixture.source.media.still)
        for step, editor in enumerate(self.editors):
            is_last = 0 < step == len(self.editors) - 1
            boundary = fixture.boundaries[-1 if is_last else min(step, len(fixture.boundaries) - 1)]
            required_size = order.size_at(boundary) if fixture.weighs(boundary) else None
            editor.check(Job(order.prompt, order.parameters, still, required_size))
