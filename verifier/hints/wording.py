"""Phrases that several hints share."""

from __future__ import annotations


def direction(dx: float, dy: float) -> str:
    """Right and down are positive."""
    ways = ((dx, "right" if dx > 0 else "left"), (dy, "down" if dy > 0 else "up"))
    return " and ".join(f"{abs(length):g} px {way}" for length, way in ways if length)


def percent(fraction: float) -> str:
    return "under 1%" if 0 < fraction < 0.01 else f"{fraction:.0%}"
