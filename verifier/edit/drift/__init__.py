"""Find local change above drift."""

from .judge import judge_local_change, score_map

__all__ = ["judge_local_change", "score_map"]
