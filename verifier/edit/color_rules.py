"""How far the colours of the protected area moved, and how much saturation they lost or gained."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..imaging.ciede2000 import delta_e, to_lab
from ..media import Picture
from ..outcomes import VerificationError
from .blocks import sample_blocks
from .survey import Asked, Observation, Survey

_WIDESPREAD = 0.75  # the quantile that is reported, so that a change in under a quarter of the area is left out
_VIVID = 0.9  # the quantile of chroma above which blocks are also judged apart: a product on a white backdrop
_COLORED, _NEUTRAL = 10, 5  # CIELAB chroma. Below the first, a codec's rounding is a tenth of it


def color_change(survey: Survey, asked: Asked) -> Observation:
    value = 0.0
    for before, after in survey.once(_displayed):
        moved = delta_e(before, after)
        value = max(value, float(np.quantile(moved, _WIDESPREAD)), float(np.median(moved[_vivid(before)])))
    value = round(value, 2)
    message = f"protected region changed colour: a difference of {value:g} (CIEDE2000) exceeds {asked.limit:g}"
    return Observation(value, message)


def saturation_change(survey: Survey, asked: Asked) -> Observation:
    """Both the samples and the display must show it. What another profile alone does is `color_change`'s to judge."""
    stored = [(to_lab(before), to_lab(after)) for before, after in survey.once(_means)]
    gains = (
        max((_saturation_gain(*pair) for pair in pairs), key=abs, default=0)
        for pairs in (stored, survey.once(_displayed))
    )
    gain = round(min(gains, key=abs), 3)
    what = f"{'gained' if gain > 0 else 'lost'} {abs(gain):.1%} of its saturation"
    return Observation(abs(gain), f"protected region {what}, which exceeds {asked.limit:.1%}")


def _saturation_gain(before: np.ndarray, after: np.ndarray) -> float:
    chroma = _chroma(before)
    colored, neutral = _vivid(before) & (chroma >= _COLORED), chroma < _NEUTRAL
    if not colored.any():
        return 0.0
    cast = np.median((after - before)[neutral], axis=0) if neutral.sum() > colored.sum() else 0
    return float(np.median(_chroma(after - cast)[colored] / chroma[colored])) - 1


def _means(survey: Survey) -> list[tuple[np.ndarray, np.ndarray]]:
    """The colours of the blocks, from 0 to 1, but for slivers at the zone's edge, whose means are noisy."""
    found = []
    for blocks in survey.once(sample_blocks):
        cover = blocks.inside.sum(axis=1)
        before, after = (side[2 * cover >= cover.max()] / 255 for side in blocks.means())
        found.append((before, after))
    return found


def _displayed(survey: Survey) -> list[tuple[np.ndarray, np.ndarray]]:
    """In CIELAB, each under its own file's colour signalling."""
    pictures, pairs = (survey.source, survey.candidate), survey.once(_means)
    if not survey.source.header.color.same_space(survey.candidate.header.color):
        pairs = [tuple(map(_as_srgb, pair, pictures)) for pair in pairs]
    return [(to_lab(before), to_lab(after)) for before, after in pairs]


def _as_srgb(colors: np.ndarray, picture: Picture) -> np.ndarray:
    from ..imaging.color import srgb_reader

    try:
        swatches = replace(picture, pixels=np.rint(colors[None] * 255).astype(np.uint8), inks=None)
        return srgb_reader(swatches)(slice(None))[0]
    except VerificationError:  # a viewer shows the samples too where it cannot use the signalling
        return colors


def _chroma(lab: np.ndarray) -> np.ndarray:
    return np.hypot(lab[:, 1], lab[:, 2])


def _vivid(lab: np.ndarray) -> np.ndarray:
    return _chroma(lab) >= np.quantile(_chroma(lab), _VIVID)
