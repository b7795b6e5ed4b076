"""python -m benchmarks.judge [--tuning] [--cache FILE] [--judge URL --judge-model NAME]"""

from __future__ import annotations

import argparse
import hashlib
import json
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixelfence.verifier import Contract
from pixelfence.verifier.edit.check import compare_inputs
from pixelfence.verifier.edit.comparison import Comparison
from pixelfence.verifier.edit.judge_calls import with_judge
from pixelfence.verifier.imaging.filters import resized, seen
from pixelfence.verifier.judge.results import OPINION_STATUSES, Answer
from pixelfence.verifier.judge.sites import Glance
from pixelfence.verifier.judge.spec import JudgeSpec, judge_spec
from pixelfence.verifier.judge.trust import ONE_BAD_IN, Trial, standings
from pixelfence.verifier.outcomes import Status

from .pairs import other_instructions, real_pairs, strangers, with_second_edit

_GROUPS = ("clean", "did more", "not done", "another instruction", "second edit, apart", "second edit, touching")
_HARD = ("did more", "second edit, touching")
_POOLED = {"remove": "add"}  # one is the other backwards, so they earn trust together
_DRAWS = 2


class Case(NamedTuple):
    name: str
    group: str
    instruction: str
    comparison: Comparison


def cases(*, tuning: bool) -> Iterator[Case]:
    contract, pairs = Contract.from_file("instruction"), real_pairs(tuning=tuning)
    by_name = {pair.name: pair for pair in pairs}

    def compared(source: object, candidate: object) -> Comparison:
        return compare_inputs(source, candidate, None, contract, hints=False)[0]

    @cache
    def real(name: str) -> Comparison:
        return compared(*by_name[name].pictures())

    for pair in pairs:
        name, comparison = pair.name, real(pair.name)
        yield Case(name, pair.group, pair.instruction, comparison)
        if pair.group == "clean" and comparison.result.status is Status.REVIEW:
            for instruction in islice(other_instructions(pair, pairs), _DRAWS):
                yield Case(name, "another instruction", instruction, comparison)
            donors = (real(other.name) for other in strangers(pair, pairs) if other.group == "clean")
            for donor in islice((donor for donor in donors if donor.result.changes), _DRAWS):
                for where, *pictures in with_second_edit(comparison, donor):
                    yield Case(name, f"second edit, {where}", pair.instruction, compared(*pictures))


def whole_pictures(case: Case, spec: JudgeSpec, answers: dict[str, Answer]) -> str:
    """The baseline of one question about both pictures, side by side."""
    both = np.hstack([resized(seen(each), (512, 512)) for each in (case.comparison.source, case.comparison.candidate)])
    question = (
        f'The left picture was edited into the right one with the instruction "{case.instruction}". '
        "Was the instruction carried out, with nothing else changed? Answer yes or no."
    )
    if (key := hashlib.sha256(both.tobytes() + question.encode()).hexdigest()) not in answers:
        answers[key] = spec.open().odds(both, Glance((0, 0, 1024, 512)).cells, question)
    return "PASS" if float(answers[key]) > 0 else "FAIL"


def print_trust(trials: list[tuple[str, Trial]]) -> None:
    """Each trial has its group. The hard cases must keep the rate on their own, since easy ones are made at will."""
    pooled = [(group, t._replace(kinds=tuple(_POOLED.get(kind, kind) for kind in t.kinds))) for group, t in trials]
    hard = {each.kind: each for each in standings(trial for group, trial in pooled if group in _HARD)}
    print(f"\n{sum(None in trial.kinds for _, trial in trials)} of {len(trials)} were not wholly understood")
    for each in standings(trial for _, trial in pooled):
        passed, count = (hard[each.kind].bad_passed, hard[each.kind].bad) if each.kind in hard else (0, 0)
        may_pass = each.bad >= ONE_BAD_IN and each.bad_passed * ONE_BAD_IN <= each.bad and passed * ONE_BAD_IN <= count
        kinds = ", ".join([each.kind, *(kind for kind, pool in _POOLED.items() if pool == each.kind)])
        print(f"{kinds}: may {'' if may_pass else 'not '}pass. {each}; {passed} of {count} hard cases pass")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="the pairs that set the limits, and no baselines")
    parser.add_argument("--cache", type=Path, help="keeps this judge's answers between runs")
    parser.add_argument("--judge")
    parser.add_argument("--judge-model")
    given = parser.parse_args()
    spec = judge_spec({"url": given.judge, "model": given.judge_model})
    answers = json.loads(given.cache.read_text()) if given.cache and given.cache.exists() else {}
    counts, trials, seconds = (
        Counter[tuple[str, str, str]](),
        list[tuple[str, Trial]](),
        dict[str, tuple[float, float]](),
    )
    opinions = Counter[tuple[str, str]]()
    spec.open()
    for case in cases(tuning=given.tuning):
        result, known, started = case.comparison.result, len(answers), (time.perf_counter(), time.process_time())
        verdicts = dict.fromkeys(("as shipped", "if trusted", "whole pictures", "one place"), "FAIL")
        opinion, reason = "collateral", "the pixel rules fail it"
        if result.status is not Status.FAIL:
            judged = with_judge(case.comparison, case.instruction, spec, answers)
            if len(answers) > known:  # later cases of the same pictures find answers in the cache
                spent = time.perf_counter() - started[0], time.process_time() - started[1]
                seconds.setdefault(case.name.removesuffix(" reversed"), spent)
            opinion, reason = judged.opinion, judged.judgment.reason
            verdicts = {
                "as shipped": judged.status.value,
                "if trusted": OPINION_STATUSES[opinion].value,
                "whole pictures": "REVIEW" if given.tuning else whole_pictures(case, spec, answers),
                "one place": "PASS" if len(result.changes) == 1 else "REVIEW",
            }
            # What the pixel rules fail is not the judge's to pass, so it earns the judge nothing.
            trials.append((case.group, Trial(judged.judgment.kinds, case.group == "clean", opinion)))
        opinions[case.group, opinion] += 1
        counts.update((method, case.group, verdict) for method, verdict in verdicts.items())
        print(f"{case.name} | {case.group} | {case.instruction} | {opinion} | {reason}", flush=True)
        if given.cache:
            given.cache.write_text(json.dumps(answers))
    print("\n| PASS / REVIEW / FAIL | " + " | ".join(_GROUPS) + " |\n" + "|---" * (len(_GROUPS) + 1) + "|")
    for method in dict.fromkeys(method for method, _, _ in counts):
        cells = (" / ".join(str(counts[method, group, v]) for v in ("PASS", "REVIEW", "FAIL")) for group in _GROUPS)
        print(f"| {method} | {' | '.join(cells)} |")
    for opinion in OPINION_STATUSES:
        print(f"| {opinion} | {' | '.join(str(opinions[group, opinion]) for group in _GROUPS)} |")
    print_trust(trials)
    for name, values in zip(("wall", "processor"), zip(*seconds.values(), strict=True), strict=False):
        print(f"{name} seconds, {len(values)} pairs: median {statistics.median(values):.1f}, most {max(values):.1f}")


if __name__ == "__main__":
    main()
