"""Markdown tables, as docs/benchmarks/drift.md shows them."""

from __future__ import annotations

from collections.abc import Sequence


def rate(flags: Sequence[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%} ({sum(flags)}/{len(flags)})" if flags else "-"


def head(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
