"""Find a target's face again in the candidate.

A detector finds a face under any blur, by its outline and its hair, and guesses where the eyes must be. So the
features count as found only if the candidate also has detail enough to show them.
"""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from ...imaging.boxes import grown
from ...imaging.shapes import window
from ..concealment.strength import features, likeness, mosaic_block
from ..concealment.survival import shrunk
from ..detectors.faces import RIM, Faces, close_up
from ..pairing import FramePair
from ..results import TargetState
from ..targets import Target

_SIDE = 48  # pixels across the target in the close-up
_SMALLEST = 20  # pixels: a smaller face has no features to find, even when it is bare
_IN_PLACE = 0.12  # of the face's width, for the eyes, the nose and the corners of the mouth on average
_BLOCKS = (7.5, 12)  # across the face, from which its features may show, and plainly do
_LIKENESS = (0.72, 0.88)  # the same for a blur: sigmas of about a tenth and a sixteenth of the face


def face_found_again(faces: Faces, pair: FramePair, target: Target) -> TargetState | None:
    if target.across < _SMALLEST:
        return None
    around = grown(target.box, 1, pair.source.size)
    before, after = (frame.rgb_in(around) for frame in (pair.source, pair.candidate))
    box = np.subtract(target.box, around[:2] * 2).tolist()
    face = faces.in_middle(close_up(before, box, _SIDE)[0])
    if face is None or face.score < faces.least_score:
        return None
    shown, back = close_up(after, box, _SIDE)
    whole = (np.reshape(face.box, (2, 2)) @ back[:, :2].T + back[:, 2]).ravel() + around[:2] * 2
    middle = window(grown(whole.tolist(), -RIM, pair.source.size))
    had, has = pair.source.luma_in(middle), pair.candidate.luma_in(middle)
    if min(had.shape) < _SMALLEST // 2:
        return None
    alike = likeness(features(shrunk(had, 24)), features(shrunk(has, 24)))
    blocks = (whole[2] - whole[0]) / block if (block := mosaic_block(pair.candidate.luma_in(window(target.box)))) else 0
    if blocks < _BLOCKS[0] and alike < _LIKENESS[0]:
        return None
    for again in filter(None, map(faces.in_middle, _recovered(shown))):
        moved = np.linalg.norm(again.landmarks - face.landmarks, axis=1).mean() / (face.box[2] - face.box[0])
        if again.score >= min(faces.sure_score, face.score) and moved <= _IN_PLACE:
            return "visible" if blocks >= _BLOCKS[1] or alike >= _LIKENESS[1] else "unsure"
    return None


def _recovered(rgb: np.ndarray) -> Iterator[np.ndarray]:
    """As delivered, and then with its contrast stretched: shrunk, which melts a mosaic's blocks, and sharpened."""
    yield rgb
    rgb = cv2.normalize(rgb, np.empty(0), 0, 255, cv2.NORM_MINMAX)
    yield from (cv2.GaussianBlur(rgb, (0, 0), sigma) for sigma in (1.5, 2.5))
    yield cv2.addWeighted(rgb, 3, cv2.GaussianBlur(rgb, (0, 0), 4), -2, 0)
