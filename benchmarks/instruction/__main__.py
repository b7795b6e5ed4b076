"""python -m benchmarks.instruction [verdicts] [planted] [no-ops] [cost] [--set NAME] [--no-peers] [--each N]

Needs `pip install flip-evaluator`, unless it is run with --no-peers and without `cost`.
"""

from __future__ import annotations

import argparse

from pixelfence.verifier import Contract

from .accuracy import report_no_ops, report_pasted_back, report_planted, report_untouched, report_verdicts
from .cost import report_memory, report_time
from .pairs import real_pairs

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("parts", nargs="*", default=["verdicts", "planted", "no-ops", "cost"])
parser.add_argument("--set", choices=["requests", "instruction"], default="requests", help="the second chose limits")
parser.add_argument("--no-peers", action="store_true")
parser.add_argument("--each", type=int, default=5, help="plants of each kind in each clean pair")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
pairs, contract, cuts = real_pairs(options.set), Contract.from_file("instruction"), {}
if "verdicts" in options.parts:
    cuts = report_verdicts(pairs, contract, peers=not options.no_peers)
if "planted" in options.parts:
    report_planted(pairs, contract, cuts, options.each, options.seed)
if "no-ops" in options.parts:
    report_no_ops(pairs, contract)
    report_untouched(pairs, contract)
    report_pasted_back(pairs, options.each, options.seed)
if "cost" in options.parts:
    report_time(pairs, contract)
    report_memory()
