"""With no mask, only new content proves that an editor did anything."""

import cv2
import numpy as np
import pytest
from PIL import Image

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
    "contrast": (STAGED, 255 / (1 + np.exp(4 - STAGED / 32)), "frame"),
    "tint and a deep crop": (STAGED, cv2.resize(STAGED[50:270, 70:250], (360, 440)) * np.array([0.7, 1, 1.2]), "frame"),
    "turned": (STAGED, cv2.warpAffine(STAGED, cv2.getRotationMatrix2D((160, 160), 8, 1), (320, 320)), "frame"),
    "hue": (
        STAGED,
        cv2.cvtColor(cv2.cvtColor(STAGED, cv2.COLOR_RGB2HSV) + np.uint8([10, 0, 0]), cv2.COLOR_HSV2RGB),
        "frame",
    ),
    "crop": (STAGED, STAGED[30:290, 40:300], "frame"),
    "crop, enlarged": (STAGED, cv2.resize(STAGED[40:280, 40:280], (320, 320)), "frame"),
    "bars": (STAGED, np.pad(STAGED, ((40, 40), (0, 0), (0, 0))), "frame"),
    "blank": (STAGED, 0 * STAGED, "frame"),
    "new canvas": (STAGED, np.hstack([STAGED, scene(320, 320)[::-1, :100]]), "content"),
    "another backdrop": (SOURCE, STAGED, "content"),
    "slid on its backdrop": (SOURCE, np.roll(SOURCE, 50, axis=1), "content"),
    "a small edit": (STAGED, over(scene(320, 320), can(logo=5)), "content"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_tint_or_a_crop_of_the_whole_frame_is_told_from_new_content(name):
    source, candidate, extent = CASES[name]
    frame = stretched(source.shape[1::-1], candidate.shape[1::-1])
    assert extent_of_edit(Finder(source, encoded(to_bytes(candidate), "JPEG", 85), frame), []) == extent


def test_a_backdrop_of_another_colour_is_new_content(data):
    tiger = np.array(Image.open(data / "edits/rembg_tiger/candidate.png").resize((320, 320)))
    source, candidate = (over(np.array(color), tiger) for color in ((246, 246, 246), (170, 200, 240)))
    assert extent_of_edit(Finder(source, encoded(candidate, "JPEG", 85), np.eye(2, 3)), []) == "content"
