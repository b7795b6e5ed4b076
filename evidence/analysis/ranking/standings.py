"""From edits to editors: shares with intervals, their order, and which differences are more than chance."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean, median

from ....verifier.outcomes import Finding, Status, verdict
from ...store.runs import StoredRun
from ..attempts.intervals import clustered_interval
from ..wording import counted, some
from .jobs import jobs_of
from .results import STANDINGS, Difference, EditorShare, RankedEdit, RankedEditor, RankedJob, Ranking, Standing

_LEVEL = 0.05
_POINTS: dict[Standing, float] = {"clean": 1, "unsure": 0.5}
BySource = dict[str, list[RankedEdit]]


def rank_run(run: StoredRun) -> Ranking:
    cases = list(run.cases())
    jobs = list(jobs_of(cases))
    firsts: dict[str, BySource] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        for edit in (edit for edit in job.edits if edit.first):
            firsts[edit.editor][job.sha256 or job.source].append(edit)
    scores = {name: {source: _score(edits) for source, edits in own.items()} for name, own in firsts.items()}

    def order(editor: RankedEditor) -> tuple[float, float, float, str]:
        """Against the others on the same sources, so that nobody gains by having been given easier ones."""
        leads = (
            score - fmean(own[source] for own in scores.values() if source in own)
            for source, score in scores[editor.name].items()
        )
        harm = fmean(edit.severity or 0 for edits in firsts[editor.name].values() for edit in edits)
        return -round(fmean(leads), 9), -editor.score, harm, editor.name

    editors = sorted((_editor(name, own, jobs) for name, own in firsts.items()), key=order)
    errors = [
        Finding(code=finding.code, message=f"{case.id}: {finding.message}")
        for case in cases
        for finding in case.findings
        if finding.status is Status.ERROR
    ]
    return Ranking(
        status=verdict(errors),
        findings=(*run.summary.problems, *errors),
        run_id=run.summary.run_id,
        editors=tuple(editors),
        differences=tuple(_differences([editor.name for editor in editors], scores)),
        jobs=tuple(jobs),
        notes=tuple(_notes(jobs, scores)),
    )


def _score(edits: Sequence[RankedEdit]) -> float:
    return fmean(_POINTS.get(edit.opinion, 0) for edit in edits)


def _editor(name: str, by_source: BySource, jobs: Sequence[RankedJob]) -> RankedEditor:
    edits = [edit for own in by_source.values() for edit in own]

    def share(standing: Standing) -> EditorShare:
        clusters = [(sum(edit.opinion == standing for edit in own), len(own)) for own in by_source.values()]
        count, (low, high) = sum(found for found, _ in clusters), clustered_interval(clusters)
        return EditorShare(count=count, share=count / len(edits), low=round(low, 4), high=round(high, 4))

    severities = [edit.severity for edit in edits if edit.opinion == "collateral" and edit.severity]
    clean = [{edit.first for edit in job.edits if edit.editor == name and edit.opinion == "clean"} for job in jobs]
    return RankedEditor(
        name=name,
        edits=len(edits),
        sources=len(by_source),
        score=round(_score(edits), 4),
        **{standing: share(standing) for standing in STANDINGS},
        typical_severity=round(median(severities), 1) if severities else None,
        retries=sum(edit.editor == name and not edit.first for job in jobs for edit in job.edits),
        clean_after_retries=clean.count({False}),
    )


def _differences(names: Sequence[str], scores: dict[str, dict[str, float]]) -> Iterator[Difference]:
    from scipy.stats import binomtest

    pairs = []
    for first, second in combinations(names, 2):
        gaps = [score - scores[second][source] for source, score in scores[first].items() if source in scores[second]]
        wins, losses = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
        if losses > wins:
            first, second, wins, losses = second, first, losses, wins
        if gaps:
            pairs.append(
                (float(binomtest(wins, wins + losses).pvalue) if wins else 1, first, second, len(gaps), wins, losses)
            )
    adjusted = 0.0
    for position, (p_value, better, worse, sources, wins, losses) in enumerate(sorted(pairs, key=lambda pair: pair[0])):
        adjusted = max(adjusted, min((len(pairs) - position) * p_value, 1))
        yield Difference(
            better=better,
            worse=worse,
            sources=sources,
            wins=wins,
            losses=losses,
            p_value=adjusted,
            significant=adjusted < _LEVEL,
        )


def _notes(jobs: Sequence[RankedJob], scores: dict[str, dict[str, float]]) -> Iterator[str]:
    bases = Counter(edit.basis for job in jobs for edit in job.edits if edit.first and edit.opinion != "error")
    if found := ", ".join(f"{basis} {count}" for basis, count in bases.most_common() if basis != "nothing"):
        yield f"Opinions came from: {found}. Those of a judge or of other editors are enough to rank, and not to gate."
    if bases["other editors"]:
        yield "Other editors show only where a change belongs. It takes a judge to see whether it is the right one."
    if bases["nothing"]:
        yield (
            f"{counted(bases['nothing'], 'edit')} had nothing to be held to. "
            "Give an `instruction` or a `box`, or the same source to more editors."
        )
    sources = {source for own in scores.values() for source in own}
    if partial := [name for name, own in scores.items() if len(own) < len(sources)]:
        yield f"Some sources are missing for {some(partial)}, so the order compares editors on those that they share."
