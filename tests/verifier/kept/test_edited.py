"""With no mask, only new content proves that an editor did anything."""

import cv2
import numpy as np
import pytest

from benchmarks.drift.channels import encoded, to_bytes
from pixelfence.verifier.imaging.alignment import stretched
from pixelfence.verifier.kept.edited import extent_of_edit
from pixelfence.verifier.kept.locating import Finder
from tests.verifier.change.scenery import scene
from tests.verifier.kept.test_keep import SOURCE, can, over

STAGED = over(scene(320, 320), can())
SEPIA = np.array([[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]])
CASES = {
    "encoded": (STAGED, STAGED, "nothing"),
    "strong tint": (STAGED, STAGED * np.array([1.25, 0.95, 0.6]), "frame"),
    "sepia": (STAGED, STAGED @ SEPIA.T, "frame"),
    "gamma": (STAGED, 255 * (STAGED / 255) ** 0.55, "frame"),
    "crop": (STAGED, STAGED[30:290, 40:300], "frame"),
    "crop, enlarged": (STAGED, cv2.resize(STAGED[40:280, 40:280], (320, 320)), "frame"),
    "bars": (STAGED, np.pad(STAGED, ((40, 40), (0, 0), (0, 0))), "frame"),
    "blank": (STAGED, 0 * STAGED, "frame"),
    "new canvas": (STAGED, np.hstack([STAGED, scene(320, 320)[::-1, :100]]), "content"),
    "another backdrop": (SOURCE, STAGED, "content"),
    "a backdrop of another colour": (SOURCE, over(np.full((320, 320, 3), (170, 200, 240)), can()), "content"),
    "slid on its backdrop": (SOURCE, np.roll(SOURCE, 50, axis=1), "content"),
    "a small edit": (STAGED, over(scene(320, 320), can(logo=5)), "content"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_tint_or_a_crop_of_the_whole_frame_is_told_from_new_content(name):
    source, candidate, extent = CASES[name]
    frame = stretched(source.shape[1::-1], candidate.shape[1::-1])
    assert extent_of_edit(Finder(source, encoded(to_bytes(candidate), "JPEG", 85), frame), []) == extent
