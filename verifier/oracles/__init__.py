"""Oracles judge whether an operation was done. Containment only shows that something changed, and where."""

from .protocol import LabelledBox, Oracle, OracleContent, OracleFile, OracleInput, OracleTarget, OracleVerdict
from .running import OracleResult, needs_pixels, run_oracle
from .spec import OracleSpec

__all__ = [
    "LabelledBox",
    "Oracle",
    "OracleContent",
    "OracleFile",
    "OracleInput",
    "OracleResult",
    "OracleSpec",
    "OracleTarget",
    "OracleVerdict",
    "needs_pixels",
    "run_oracle",
]
