"""Remove pixels from the store on request, and keep a record that it was done."""

from __future__ import annotations

from collections import defaultdict
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial

from ...verifier.outcomes import Code, Finding, Outcome, VerificationError, verdict
from ..records.cases import Case
from .blob_references import all_files, hashes_in, holdings, unreferenced_blobs
from .leases import holders, lease
from .retention import remove_blobs, write_then_remove
from .runs import new_run_id
from .store import Store, blob_key


class Purge(Outcome):
    """Printed, and kept under purges/."""

    purged: datetime
    dry_run: bool
    case: str | None
    sha256: str | None
    reason: str
    removed: list[str]
    unreferenced: int = 0  # of the removed blobs, those that no record named
    kept_shared: list[str]
    cases: list[str]
    runs: list[str]
    recorded: bool = True  # false if the disk stayed too full to keep this


def purged_blobs(store: Store) -> set[str]:
    records = (store.read(key, Purge) for key in store.records("purges"))
    return {sha256 for record in records if record for sha256 in record.removed}


def purge_pixels(
    store: Store,
    *,
    case_id: str | None = None,
    sha256: str | None = None,
    suite: str | None = None,
    shared: bool = False,
    reason: str = "",
    dry_run: bool = False,
) -> Purge:
    with nullcontext() if dry_run else lease(store, "sweeper"):
        if not dry_run and holders(store, "writer"):
            raise VerificationError(
                Code.STORE_ERROR,
                f"something is writing to the store {store.name}, and could put the pixels back. "
                "Nothing was removed: purge again when it has finished.",
            )
        if case_id is not None:
            doomed, kept, findings = _of_case(store, case_id, suite, shared=shared)
        else:
            doomed, kept, findings = _of_file(store, str(sha256))
        # A killed fetch, or a gc beside a writer, leaves blobs that no record ties to a case. Any may be this one's.
        strays = unreferenced_blobs(store, ["runs", "fixtures", "generations"])
        doomed = {blob for blob in doomed if store.has(blob)} | {key[-64:] for key in strays}
        losers = [(run_id, case.id) for _, run_id, case in holdings(store) if _hashes(case) & doomed]
        record = Purge(
            status=verdict(findings),
            findings=tuple(findings),
            purged=datetime.now(UTC),
            dry_run=dry_run,
            case=case_id,
            sha256=sha256,
            reason=reason,
            removed=sorted(doomed),
            unreferenced=len(strays),
            kept_shared=sorted(filter(store.has, kept)),
            cases=sorted({name for _, name in losers}),
            runs=sorted({run_id for run_id, _ in losers if run_id}),
        )
        if not dry_run:
            records = {f"purges/{new_run_id()}.json": record.model_dump_json().encode()} if doomed else {}
            if not write_then_remove(store, records, partial(remove_blobs, store, list(map(blob_key, doomed)))):
                return record.model_copy(update={"recorded": False})
    return record


def _hashes(case: Case) -> set[str]:
    return hashes_in(case.model_dump_json(exclude={"locked"}).encode())


def _of_case(
    store: Store, case_id: str, suite: str | None, *, shared: bool
) -> tuple[set[str], set[str], list[Finding]]:
    def is_meant(owner: str | None, case: Case) -> bool:
        return case.id == case_id and (owner is None or suite in (None, owner))

    own, pictures, suites = set[str](), set[str](), set[str | None]()
    for owner, _, case in holdings(store):
        if is_meant(owner, case):
            suites.add(owner)
            own |= _hashes(case)
            pictures |= _pictures(case)
    if len(named := sorted(filter(None, suites))) > 1:
        raise VerificationError(
            Code.USAGE,
            f"the suites {', '.join(f'`{name}`' for name in named)} each have a case `{case_id}`. "
            "Nothing was removed: name one with --suite.",
        )
    if not suites:
        of_suite = f" of the suite `{suite}`" if suite else ""
        message = f"no record in {store.name} names a case `{case_id}`{of_suite}. `pixelfence show RUN` lists cases."
        return set(), set(), [Finding(code=Code.NO_CASES, message=message)]
    users: dict[str, set[str]] = defaultdict(set)
    for owner, _, case in () if shared else holdings(store):
        if not is_meant(owner, case):
            for blob in _hashes(case) & own:
                users[blob].add(case.id if owner in suites else f"{case.id} of {owner}")
    findings = []
    if others := sorted({name for blob in pictures & users.keys() if store.has(blob) for name in users[blob]}):
        message = (
            f"some pictures of `{case_id}` stay, because these cases use the same files: {', '.join(others[:10])}. "
            "Add --shared to remove those too."
        )
        findings.append(Finding(code=Code.PIXELS_REMAIN, message=message, gate="review"))
    return own - users.keys(), set(users), findings


def _pictures(case: Case) -> set[str]:
    """Blobs that can show what the source shows. Masks and tables cannot."""
    others = [case.fixture.targets, *case.instructions(), *(mask.file for _, mask in case.fixture.masks())]
    files = [file for file in all_files(case) if not any(file is other for other in others)]
    masks = {attempt.exchange["mask"].sha256 for attempt in case.attempts if "mask" in attempt.exchange}
    pairs = {result.outputs.get(role) for _, result in case.results() for role in ("source", "candidate")}
    return set(filter(None, {blob for file in files for blob in (file.sha256, file.normalized)} | pairs)) - masks


def _of_file(store: Store, sha256: str) -> tuple[set[str], set[str], list[Finding]]:
    from ...verifier.coverage.tables import TABLE_NAMES  # figures, which stay

    files = (file for _, _, case in holdings(store) for file in all_files(case) if file.sha256 == sha256)
    known = {file.pixel_sha256 for file in files}
    if not known and not store.has(sha256):
        raise VerificationError(
            Code.MISSING_ARTIFACT,
            f"the store {store.name} holds no file with the hash {sha256}. "
            "`pixelfence show RUN --case ID` lists hashes.",
        )
    doomed, edited = {sha256}, set[str]()
    for _, _, case in holdings(store):
        same = [file for file in all_files(case) if file.sha256 == sha256 or file.pixel_sha256 in known - {None}]
        if not same:
            continue
        doomed |= {blob for file in same for blob in (file.sha256, file.normalized) if blob}
        doomed |= {mask.converted for _, mask in case.fixture.masks() if mask.file in same and mask.converted}
        in_fixture = any(file in same for file in case.fixture.files().values())
        for attempt in case.attempts:
            results = [result for result in attempt.boundaries if in_fixture or result.artifact in same]
            for role, made in (output for result in results for output in result.outputs.items()):
                if role not in TABLE_NAMES and (in_fixture or not role.startswith("source")):
                    doomed.add(made)
            if results or in_fixture:  # what went to the editor and came back holds the same pixels in another form
                doomed |= {file.sha256 for file in attempt.exchange.values() if file.sha256}
        if case.fixture.source in same and any(store.has(blob) for blob in _pictures(case) - doomed):
            edited.add(case.id)
    message = f"edits of this source stay, and show much the same. Purge their cases: {', '.join(sorted(edited)[:10])}."
    return doomed, set(), [Finding(code=Code.PIXELS_REMAIN, message=message, gate="review")] if edited else []
