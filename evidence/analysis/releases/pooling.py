"""Which runs have their attempts counted together."""

from __future__ import annotations

from collections.abc import Sequence

from ....verifier.outcomes import Code, VerificationError
from ...records.runs import RunInfo
from ...store.runs import StoredRun, is_complete, list_runs, run_info
from ...store.store import Store
from ..reviews.newest import open_release


def choose_runs(store: Store, references: Sequence[str], release: str | None = None) -> list[StoredRun]:
    """Oldest first. Without references, every finished run of a suite. Of a run and its replays, the newest."""
    if not references:
        wanted = (info for info in list_runs(store) if info.suite_location and not info.is_experiment)
        # The requests of a generated run are told apart by its id, so one that is judged again would count twice.
        wanted = (info for info in wanted if not (info.amends and info.lane == "generated"))
        references = [info.run_id for info in wanted if release in (None, info.release)]
        references = [run_id for run_id in references if is_complete(store, run_id)]
    runs = sorted((open_release(store, reference) for reference in references), key=lambda run: run.summary.started)
    distinct = {_original(store, run.summary): run for run in runs if release in (None, run.summary.release)}
    if not distinct:
        of_release = f" of release `{release}`" if release else ""
        raise VerificationError(
            Code.UNKNOWN_RUN, f"no finished run{of_release} was found in {store.name}. `pixelfence runs` lists them."
        )
    return list(distinct.values())


def _original(store: Store, info: RunInfo) -> str:
    while info.replay_of and (earlier := run_info(store, info.replay_of)):
        info = earlier
    return info.replay_of or info.run_id
