"""A suite with the file it came from: resolves its names, paths and defaults into cases."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial

from ...verifier.coverage.contract import CoverageContract
from ...verifier.edit.contract import SHIPPED, Contract, shipped_contract
from ...verifier.inputs.documents import MAX_DOCUMENT_BYTES, Document, Location, suggest
from ...verifier.judge.spec import JudgeSpec
from ...verifier.kept.things import Keep, kept_things, listed, reading_masks
from ...verifier.media import MAX_IMAGE_BYTES
from ...verifier.oracles import OracleSpec
from ...verifier.outcomes import Code, Finding, VerificationError
from ..records.cases import Attempt, Boundary, BoundaryResult, Case, File, Fixture, MaskFile, OracleUse, StatedKind
from ..store.fetching import file_at
from ..store.judge_text import instruction_file
from ..store.locations import find_matching, read_location
from ..store.urls import absolute, beside, redact
from .attempt_joining import join_attempts
from .contract_files import load_contract, reading_beside
from .suite import (
    AUTO,
    EVERY_BOUNDARY,
    KEYS_OF_KIND,
    NONE,
    ArtifactEntry,
    AttemptEntry,
    CaseDefaults,
    CaseEntry,
    MaskEntry,
    Suite,
)

_PLACEHOLDER = re.compile(r"\{\{|\{([a-z_]+)\}")  # {{ is a literal {
_PLACEHOLDERS = ("release", "case", "boundary", "request", "attempt")
_MARK = "\uffff"  # a noncharacter, so in no real path


def _opts_out(mask: MaskEntry | None) -> bool:
    return mask is not None and mask.path == NONE


def _foreign_keys(kind: StatedKind) -> list[str]:
    return [key for other, keys in KEYS_OF_KIND.items() if other != kind for key in keys]


def mask_file(entry: MaskEntry, locate: Callable[[str], File]) -> MaskFile:
    if entry.path == AUTO:
        return MaskFile(auto=True)
    file = locate(entry.path) if entry.path else None
    return MaskFile(file=file, convention=entry.convention, fit=entry.fit, boxes=entry.boxes, polygons=entry.polygons)


def oracle_use(spec: OracleSpec, locate: Callable[[str], File]) -> OracleUse:
    unsigned = spec.model_copy(update={key: redact(path) for key, path in spec.files().items()})
    return OracleUse(spec=unsigned, files={key: locate(path) for key, path in spec.files().items()})


class SuiteFile:
    def __init__(self, location: str, release: str | None = None, *, data: bytes | None = None) -> None:
        """`data` stands in for what the file holds."""
        self.location = location
        self.release = release or None  # an unset shell variable must not fold a path onto other files
        data = data or read_location(location, limit=MAX_DOCUMENT_BYTES)
        self.document = Document.from_bytes(data, redact(location), Code.INVALID_SUITE)
        with reading_beside(location):
            self.suite = self.document.parse(Suite)
        self._contracts = dict(self.suite.contracts)
        self._index: dict[str, int] = {}
        for index, entry in enumerate(self.suite.cases):
            if self._index.setdefault(entry.id, index) != index:
                raise self.document.error(("cases", index, "id"), f"two cases have the id `{entry.id}`. Rename one.")
        self.boundaries = [entry.name for entry in self.suite.boundaries]
        if len(set(self.boundaries)) < len(self.boundaries):
            raise self.document.error(("boundaries",), "two boundaries have one name. Rename one.")
        if not any(entry.compare and not entry.source for entry in self.suite.boundaries):
            raise self.document.error(("boundaries",), "no boundary is compared with the case's source. Add one.")

    def as_written(self, case_id: str) -> CaseEntry:
        if case_id not in self._index:
            raise VerificationError(
                Code.NO_CASES, f"{self.document.name} has no case `{case_id}`. {suggest(case_id, list(self._index))}"
            )
        return self.suite.cases[self._index[case_id]]

    def entry(self, case_id: str) -> CaseEntry:
        """A case with the suite's defaults filled in."""
        entry = self.as_written(case_id)
        # A key left blank states nothing, so it cannot switch a check off.
        stated = {key for key in entry.model_fields_set if getattr(entry, key) is not None}
        inherited = (self.suite.model_fields_set & set(CaseDefaults.model_fields)) - stated
        if entry.evident_kind:
            inherited -= {"kind", *_foreign_keys(entry.evident_kind)}
        update = {key: getattr(self.suite, key) for key in inherited}
        if entry.strict_regions:  # protecting one more place must not unprotect the others
            update["strict_regions"] = self.suite.strict_regions + entry.strict_regions
        if entry.keep:
            update["keep"] = (*listed(self.suite.keep), *listed(entry.keep))
        if _opts_out(mask := update.get("mask", entry.mask)):
            update["mask"] = None
        elif mask is None and any(update.get(key, getattr(entry, key)) for key in ("judge", "keep")):
            update["mask"] = MaskEntry(path=AUTO)
        return entry.model_copy(update=update)

    def case(self, case_id: str) -> Case:
        """The case and its fixture, without attempts."""
        entry = self.entry(case_id)
        return Case(id=entry.id, operation=entry.operation, tiers=entry.tiers, fixture=self._fixture(entry))

    def with_attempts(self, case: Case, logged: Mapping[str, list[AttemptEntry]] | None) -> Case:
        """From the case itself, else from the attempt log, else from the paths."""
        entry = self.entry(case.id)
        base = self.location
        if entry.attempts:
            found = list(entry.attempts)
            if logged and case.id in logged:
                message = "the case lists `attempts` and has rows in the attempt log too. Remove one of the two."
                case.problems.append(Finding(code=Code.INVALID_ATTEMPT_LOG, message=message))
        elif logged is not None and (case.id in logged or not self.as_written(case.id).artifacts):
            found, base = logged.get(case.id, []), self.attempt_log() or base
        elif entry.artifacts is None:
            way_out = "Make them with `pixelfence generate`." if self.suite.generate else "Say where its outputs are."
            raise self._error(entry, "id", f"it has no `artifacts` and no `attempts`. {way_out}")
        elif any(re.search(r"\{(request|attempt)\}", artifact.path) for artifact in entry.artifacts.values()):
            found = self._discover(entry, entry.artifacts)
        else:
            found = [AttemptEntry()]
        joined, findings = join_attempts(found)
        if not joined:
            where = "the attempt log" if logged is not None else "the artifact paths"
            message = f"no attempt of this case was found through {where}. Check the case id and --release."
            findings.append(Finding(code=Code.MISSING_ARTIFACT, message=message))
        case.problems += findings
        boundaries = [boundary.name for boundary in case.fixture.boundaries]  # an old locked version has its own
        case.attempts = [self._attempt(entry, attempt, base, boundaries) for attempt in joined]
        return case

    def attempt_log(self) -> str | None:
        return self.suite.attempt_log and self.locate(self.suite.attempt_log, ("attempt_log",))

    def locate(self, written: str, where: Location, *, base: str | None = None, **values: str) -> str:
        """A path as written, with its placeholders filled, relative to the suite."""

        def fill(match: re.Match[str]) -> str:
            if match[1] is None:
                return "{"
            value = self.release if match[1] == "release" and "release" not in values else values.get(match[1])
            if value is not None:
                return value
            if match[1] == "release":
                problem = "a path holds {release}, but no release was named. Add --release NAME."
            elif match[1] in _PLACEHOLDERS:
                problem = f"{match[0]} has no value in this path. Remove it."
            else:
                problem = f"{match[0]} is no placeholder. {suggest(match[1], _PLACEHOLDERS)}"
            raise self.document.error(where, problem)

        return beside(base or self.location, _PLACEHOLDER.sub(fill, written))

    def _where(self, entry: CaseEntry, key: str) -> Location:
        index = self._index[entry.id]
        from_suite = key in self.suite.model_fields_set and key not in self.suite.cases[index].model_fields_set
        return (key,) if from_suite else ("cases", index, key)

    def _error(self, entry: CaseEntry, key: str, problem: str) -> VerificationError:
        return self.document.error(self._where(entry, key), f"case `{entry.id}`: {problem}")

    def _file(self, entry: CaseEntry, key: str, written: str, **values: str) -> File:
        return file_at(self.locate(written, self._where(entry, key), case=entry.id, **values))

    def _mask(self, entry: CaseEntry, mask: MaskEntry | None, **values: str) -> MaskFile | None:
        return mask and mask_file(mask, partial(self._file, entry, "mask", **values))

    def _fixture(self, entry: CaseEntry) -> Fixture:
        kind = entry.evident_kind or "edit"
        if entry.source is None:
            raise self._error(entry, "id", "`source` is missing. Name the image or video that was edited.")
        if key := next((key for key in _foreign_keys(kind) if getattr(entry, key)), None):
            raise self._error(entry, key, f"`{key}` would be ignored in a case of kind `{kind}`. Remove it.")
        if kind == "edit" and entry.mask is None:
            self._require_judged_by_oracles(entry)
        oracles = []
        for spec in entry.oracles:
            try:
                spec.check()
            except VerificationError as error:
                if error.code is not Code.MISSING_EXTRA:  # that one is an ERROR of this case alone, when it runs
                    raise self._error(entry, "oracles", error.message) from None
            oracles.append(oracle_use(spec, partial(self._file, entry, "oracles")))
        fixture = Fixture(
            kind=kind,
            source=self._file(entry, "source", entry.source),
            mask=self._mask(entry, entry.mask),
            targets=entry.targets and self._file(entry, "targets", entry.targets.path),
            targets_format=entry.targets and entry.targets.format,
            coverage=self._coverage(entry) if kind == "coverage" else None,
            oracles=oracles,
            instruction=instruction_file(entry.prompt),
            judge=self._judge(entry),
            boundaries=self._boundaries(entry),
        )
        fixture.add_rules(entry.id, entry.strict_regions, self._keep(entry))
        return fixture

    def _require_judged_by_oracles(self, entry: CaseEntry) -> None:
        """An edit without a mask compares no pixels, so no rule on them may be left to look as if it held."""
        own = self.as_written(entry.id)
        opted_out = _opts_out(own.mask or self.suite.mask)
        key = next((key for key in ("strict_regions", "keep", "contract") if getattr(own, key)), None)
        if opted_out and key:
            problem = f"`mask: none` compares no pixels, so `{key}` would be ignored. Write `mask: auto` instead."
            raise self._error(entry, key, problem)
        held = entry.contract or entry.strict_regions or entry.keep
        held = held or any(boundary.contract or boundary.mask for boundary in self.suite.boundaries)
        if not entry.oracles or (held and not _opts_out(own.mask)):
            problem = (
                "with `mask: none` only `oracles` judge it. Give it some, and no contract, or write `mask: auto`."
                if opted_out
                else "`mask` is missing. Give one; or write `mask: auto` to have every change listed; or write "
                "`mask: none`, `oracles` and no contract to judge the case by oracles alone."
            )
            raise self._error(entry, "id", problem)

    def _keep(self, entry: CaseEntry) -> Keep:
        def read(written: str) -> bytes:
            return read_location(self.locate(written, self._where(entry, "keep"), case=entry.id), limit=MAX_IMAGE_BYTES)

        with reading_masks(read):
            try:
                return kept_things(entry.keep)
            except VerificationError as error:
                raise self._error(entry, "keep", error.message) from None

    def _judge(self, entry: CaseEntry) -> JudgeSpec | None:
        if not (spec := entry.judge):
            return None
        if not entry.mask:
            raise self._error(entry, "judge", "`mask: none` finds no places to ask a judge about. Write `mask: auto`.")
        if spec.model and not spec.url:
            spec = spec.model_copy(update={"model": absolute(self.locate(spec.model, self._where(entry, "judge")))})
        return spec.pinned()

    def _coverage(self, entry: CaseEntry) -> CoverageContract:
        contract = entry.coverage or CoverageContract()
        if not contract.face_model:
            return contract
        model = absolute(self.locate(contract.face_model, self._where(entry, "coverage")))
        return contract.model_copy(update={"face_model": model})

    def _boundaries(self, entry: CaseEntry) -> list[Boundary]:
        compared = [boundary for boundary in self.suite.boundaries if boundary.compare]
        # A thumbnail at the end must not excuse the full-size artifact before it.
        blocking = {compared[-1].name, [boundary for boundary in compared if not boundary.source][-1].name}
        boundaries = []
        for index, written in enumerate(self.suite.boundaries):
            name, contract = written.name, None
            if written.compare and entry.mask:
                if written.source and not written.mask:
                    raise self.document.error(("boundaries", index), f"`{name}` has its own source, so give it a mask.")
                if not (reference := written.contract or entry.contract):
                    raise self._error(entry, "id", "`contract` is missing. Name one: thresholds have no defaults.")
                where = ("boundaries", index, "contract") if written.contract else self._where(entry, "contract")
                contract = self._contract(reference, where)
            boundaries.append(
                Boundary(
                    name=name,
                    gate=written.gate or ("block" if name in blocking else "report"),
                    compare=written.compare,
                    contract=contract,
                    source=self._file(entry, "source", written.source, boundary=name) if written.source else None,
                    mask=self._mask(entry, written.mask, boundary=name) if entry.mask else None,
                )
            )
        return boundaries

    def _contract(self, reference: str, where: Location) -> Contract:
        if reference not in self._contracts:
            try:
                self._contracts[reference] = load_contract(
                    str(shipped_contract(reference) or self.locate(reference, where))
                )
            except VerificationError as error:
                if error.code is not Code.MISSING_ARTIFACT:
                    raise
                names = [*self.suite.contracts, *SHIPPED]
                raise self.document.error(
                    where, f"`{redact(reference)}` is neither a contract's name nor a file. {suggest(reference, names)}"
                ) from None
        return self._contracts[reference]

    def _artifact(self, entry: CaseEntry, artifacts: dict[str, ArtifactEntry], boundary: str) -> ArtifactEntry | None:
        for name in artifacts.keys() - {EVERY_BOUNDARY, *self.boundaries}:
            key = "attempts" if entry.attempts else "artifacts"
            raise self._error(entry, key, f"`{name}` is not under `boundaries`. {suggest(name, self.boundaries)}")
        shared = artifacts.get(EVERY_BOUNDARY)
        if shared and len(self.boundaries) > 1 and "{boundary}" not in shared.path:
            raise self._error(entry, "artifacts", "one path stands for every boundary. Put {boundary} in it.")
        return artifacts.get(boundary, shared)

    def _attempt(self, entry: CaseEntry, attempt: AttemptEntry, base: str, boundaries: list[str]) -> Attempt:
        assert attempt.attempt and attempt.status
        results = []
        for boundary in boundaries if attempt.status != "failed" else ():
            written = self._artifact(entry, attempt.artifacts or entry.artifacts or {}, boundary)
            if written is None:
                message = f"no artifact is given for the boundary `{boundary}`. Add it to the attempt."
                file = File(name=boundary, error=Finding(code=Code.MISSING_ARTIFACT, message=message))
            else:
                location = self.locate(
                    written.path,
                    self._where(entry, "attempts" if entry.attempts and attempt.artifacts else "artifacts"),
                    base=base if attempt.artifacts else None,
                    case=entry.id,
                    boundary=boundary,
                    request=attempt.request,
                    attempt=str(attempt.attempt),
                )
                file = file_at(location, written.sha256 and written.sha256.lower())
            results.append(BoundaryResult(boundary=boundary, artifact=file))
        return Attempt(
            request=attempt.request,
            number=attempt.attempt,
            disposition=attempt.status,
            latency=attempt.latency,
            cost=attempt.cost,
            transport_retries=attempt.transport_retries,
            instruction=instruction_file(attempt.prompt),
            boundaries=results,
        )

    def _discover(self, entry: CaseEntry, artifacts: dict[str, ArtifactEntry]) -> list[AttemptEntry]:
        """The attempts that exist under paths holding {request} or {attempt}, whichever boundaries they reached."""
        found: set[tuple[str, str]] = set()
        templates = {name: self._artifact(entry, artifacts, name) for name in self.boundaries}
        for boundary, template in templates.items():
            if template is None:
                continue
            where = self._where(entry, "artifacts")
            marks = {name: f"{_MARK}{name}{_MARK}" for name in ("request", "attempt")}
            marked = self.locate(template.path, where, base=None, case=entry.id, boundary=boundary, **marks)
            parts = marked.split(_MARK)
            literals, names = parts[::2], parts[1::2]
            groups = [{"request": "([^/]+)", "attempt": r"(\d{1,9})"}[name] for name in names]
            pattern = "".join(re.escape(text) + group for text, group in zip(literals, [*groups, ""], strict=True))
            for location in find_matching(literals) if names else ():
                if match := re.fullmatch(pattern, location):
                    values = dict(zip(names, match.groups(), strict=True))
                    found.add((values.get("request", "r1"), values.get("attempt", "1")))
        # Attempts that are numbered from 0 keep their order.
        offset = int(any(int(number) == 0 for _, number in found))
        return [
            AttemptEntry(
                request=request,
                attempt=int(number) + offset,
                artifacts={
                    name: template.model_copy(update={"path": template.path.replace("{attempt}", number)})
                    for name, template in templates.items()
                    if template
                },
            )
            for request, number in sorted(found)
        ]
