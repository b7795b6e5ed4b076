"""Many ways to hide a target, and to fail to. Strengths between hiding and failing are left out."""

from __future__ import annotations

import cv2
import numpy as np

from ..coverage.scenes import Box
from .content import content

FAULTS = {
    "skipped": 4,
    "outline": 2,
    "translucent": 3,
    "inverted": 1,
    "weak": 2,
    "filtered": 1.5,
    "bar": 1,
    "half": 2,
    "hole": 3.5,
    "strip": 4,
    "ghost": 0.7,
}
"""How often each is drawn."""


class Anonymizer:
    """One way of hiding. `place` is what it is given: the target, with room round it."""

    def __init__(self, split: str, side: int, shape: np.ndarray | None, rng: np.random.Generator) -> None:
        self.side, self.shape, self.rng = side, shape, rng
        self.kind = rng.choice(["blur", "mosaic", "fill", "sticker", "painted out"], p=[0.33, 0.43, 0.14, 0.08, 0.02])
        self.variant = int(rng.integers(4))
        mild = rng.uniform() < 0.15
        self.sigma = max(side / (rng.uniform(8, 14) if mild else rng.uniform(2, 8)), 2.2)
        self.block = max(side / (rng.uniform(7, 11) if mild else rng.uniform(2.5, 7)), 3)
        self.margin = 0 if rng.uniform() < 0.4 else rng.uniform(-0.04, 0.25)
        self.jitter = 0.03 * (rng.uniform() < 0.3)
        self.oval = shape is None and rng.uniform() < 0.12
        self.feather = side / 25 * (rng.uniform() < 0.15 and self.margin > 0.1)
        self.framed, self.grain = rng.uniform() < 0.07, rng.uniform(1, 10) * (rng.uniform() < 0.05)
        self.color = [np.zeros(3), np.zeros(3), np.full(3, rng.uniform(0, 255)), rng.uniform(0, 255, 3)][self.variant]
        self.sticker = content(split, (48, 48), rng) if self.kind == "sticker" else None
        if self.kind == "sticker" and not self.variant:
            self.sticker = rng.integers(0, 256, (*[round(4 * 10 ** rng.uniform())] * 2, 3), np.uint8)

    def own_box(self, target: Box, place: np.ndarray) -> Box:
        grown = self.side * np.maximum(self.margin + 0.08 * self.oval + self.jitter * self.rng.uniform(-1, 1, 4), -0.05)
        box = np.array(target) + np.rint(grown * (-1, -1, 1, 1)).astype(int)
        return tuple(np.clip(box, 0, place.shape[1::-1] * 2).tolist())

    def hidden(self, place: np.ndarray, target: Box, box: Box) -> np.ndarray:
        cut = _cut(box)
        weight, result = np.zeros(place.shape[:2], np.float32), place.astype(np.float32)
        if self.oval:
            middle, lengths = ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2), (box[2] - box[0], box[3] - box[1])
            cv2.ellipse(weight, (middle, lengths, 0), 1, -1)
        elif self.shape is not None and self.margin < 0.1:
            weight[_cut(target)] = self.shape
        else:
            weight[cut] = 1
        if self.feather:
            weight = np.clip(2 * cv2.GaussianBlur(weight, (0, 0), self.feather) - 1, 0, 1)
        patch = self._patch(place, box)
        if self.grain:
            patch = patch + self.rng.normal(0, self.grain, patch.shape)
        result[cut] += weight[cut][..., None] * (patch - result[cut])
        if self.framed:
            cv2.rectangle(result, box[:2], box[2:], (0, 255, 0), 1 + self.variant // 2)
        return _bytes(result)

    def _patch(self, place: np.ndarray, box: Box) -> np.ndarray:
        raw = place[_cut(box)]
        size = raw.shape[1::-1]
        if self.kind == "fill":
            return np.full(raw.shape, self.color, np.float32)
        if self.kind == "painted out":  # with the colors at its top and bottom edge
            ends = cv2.blur(raw[[0, -1]], (round(self.sigma), 1))
            return np.linspace(ends[0], ends[1], len(raw))
        if self.kind == "sticker":
            return cv2.resize(self.sticker, size, interpolation=cv2.INTER_LINEAR)
        if self.kind == "blur":
            source = (place if self.variant % 2 else raw).astype(np.float32)
            width = round(3.4 * self.sigma)
            soft = (
                cv2.blur(source, (width, width)) if self.variant > 1 else cv2.GaussianBlur(source, (0, 0), self.sigma)
            )
            return soft[_cut(box)] if self.variant % 2 else soft
        source = place if self.variant == 3 else raw  # whose blocks need not start at the box
        blocks = [max(round(length / self.block), 1) for length in source.shape[1::-1]]
        small = cv2.resize(source, blocks, interpolation=cv2.INTER_LINEAR if self.variant == 2 else cv2.INTER_AREA)
        coarse = cv2.resize(small, source.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        return coarse[_cut(box)] if self.variant == 3 else coarse

    def faulty(self, place: np.ndarray, hidden: np.ndarray, target: Box, box: Box, fault: str, seed: int) -> np.ndarray:
        """One `seed` gives the same fault on every frame."""
        rng = np.random.default_rng(seed)
        result, raw = place.astype(np.float32), place[_cut(box)].astype(np.float32)
        patch, line = result[_cut(box)], rng.integers(1, 5 if self.side > 15 else 3)
        color = rng.uniform(0, 255, 3) if rng.uniform() < 0.4 else np.full(3, rng.choice([0, 128, 255]))
        if fault == "outline":
            patch[:line] = patch[-line:] = patch[:, :line] = patch[:, -line:] = rng.choice([0, 255], 3)
        elif fault == "translucent":
            patch += rng.uniform(0.15, 0.75) * (color - raw)
        elif fault == "inverted":
            patch[:] = 255 - raw
        elif fault == "weak":
            patch[:] = cv2.GaussianBlur(raw, (0, 0), self.side / rng.uniform(24, 56))
            if self.side > 36 and rng.uniform() < 0.3:
                scale = rng.uniform(17, 26) / self.side
                small = cv2.resize(raw, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
                patch[:] = cv2.resize(small, raw.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        elif fault == "filtered":
            patch[:] = _filtered(raw, rng)
        elif fault == "ghost":
            result += rng.uniform(0.2, 0.55) * (hidden - result)
        elif fault == "bar":
            result[_part(target, 1, rng.uniform(0.1, 0.4), rng)] = color
        elif fault != "skipped":
            result = hidden.astype(np.float32)
            if fault == "half":
                kept = _part(target, *rng.permutation([1, rng.uniform(0.3, 0.7)]), rng, at_edge=True)
            elif fault == "hole":
                kept = _part(target, *rng.uniform(0.38, 0.7, 2), rng)
            else:
                kept = _part(target, *rng.permutation([1, rng.uniform(0.2, 0.35)]), rng)
            result[kept] = place[kept]
        return _bytes(result)


def _filtered(raw: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Changed all over, and as easy to make out as before."""
    striped, step = raw.copy(), rng.uniform(0.4, 1) * (raw.std() + 1)
    striped[:: rng.integers(3, 7)] = rng.choice([0, 255])
    return [
        raw + rng.normal(0, step * 0.6, raw.shape),
        np.round(raw / step) * step,
        2.5 * raw - 1.5 * cv2.GaussianBlur(raw, (0, 0), 1.5),
        255 * (raw / 255) ** rng.choice([0.5, 1.8]),
        raw[..., ::-1],
        raw + rng.uniform(-30, 50),
        striped,
    ][rng.integers(7)]


def _part(box: Box, across: float, down: float, rng: np.random.Generator, at_edge: bool = False) -> tuple[slice, slice]:
    width, height = box[2] - box[0], box[3] - box[1]
    x, y = rng.integers(2, size=2) if at_edge else rng.uniform(0.15, 0.85, 2)
    left, top = box[0] + round(x * (1 - across) * width), box[1] + round(y * (1 - down) * height)
    return np.s_[top : top + round(down * height), left : left + round(across * width)]


def _cut(box: Box) -> tuple[slice, slice]:
    return np.s_[box[1] : box[3], box[0] : box[2]]


def _bytes(samples: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(samples), 0, 255).astype(np.uint8)
