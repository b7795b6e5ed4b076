import json
import subprocess
import sys
import warnings
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.hints.real import real_hints
from pixelfence.verifier.edit.zones import Zones
from pixelfence.verifier.hints import explain, texture
from pixelfence.verifier.media import load_picture
from pixelfence.verifier.outcomes import Code
from tests.support import ROOT
from tests.verifier.hints.pictures import EDITED, MASK, SOURCE, box, compressed, hints_of, noisy, painted, scenery


def of_step(before, after, zones, code=Code.PROTECTED_CHANGED):
    hints = explain(load_picture(before), load_picture(after), zones, tolerance=0, codes={code})
    return [hint.cause for hint in hints]


@pytest.mark.parametrize("zones", [Zones(MASK, ~MASK), None], ids=["mask", "no mask"])
def test_a_later_step_that_leaves_the_edit_alone_is_no_no_op(zones):
    assert of_step(EDITED, compressed(EDITED), zones) == ["recompressed"]
    assert of_step(EDITED, painted(box(20, 30, 50, 50), EDITED), zones) == ["local_redraw"]
    assert of_step(EDITED, EDITED[:240, :320], zones, Code.SIZE_MISMATCH) == ["crop"]


def test_pasting_the_source_back_is_no_inverted_mask():
    drifted = noisy(EDITED)
    assert "mask_inverted" not in of_step(drifted, np.where(MASK[..., None], drifted, SOURCE), Zones(MASK, ~MASK))


@pytest.mark.parametrize("form", [lambda p: p[..., 1].copy(), lambda p: p * np.uint16(257)], ids=["gray", "16-bit"])
def test_gray_and_deep_pictures_get_the_same_hints(form):
    assert list(hints_of(form(np.roll(EDITED, 5, axis=1)), form(SOURCE))) == ["shift"]
    assert list(hints_of(form(EDITED // 2), form(SOURCE))) == ["color_shift"]


def test_a_difference_finer_than_8_bits_gets_no_hint():
    assert hints_of(EDITED * np.uint16(257) ^ np.uint16(1), SOURCE * np.uint16(257)) == {}


def test_a_step_that_breaks_loses_only_its_own_hints(monkeypatch):
    monkeypatch.setattr(texture, "texture_hints", lambda *_, **__: 1 / 0)
    assert list(hints_of(compressed(np.roll(EDITED, 5, axis=1)))) == ["shift"]


SIDES = st.sampled_from([1, 2, 3, 7, 8, 9, 16, 17, 33, 64, 100, 700])


@settings(max_examples=100)
@given(
    st.tuples(SIDES, SIDES).filter(lambda size: size != (700, 700)),
    st.sampled_from(["scene", "flat", "noise", "stripes"]),
    st.sampled_from(["same", "shift", "noise", "dark", "black", "turn", "crop", "double", "patch"]),
    st.lists(st.sampled_from(["rgb", "gray", "deep", "clear", "soft"]), min_size=2, max_size=2),
    st.sampled_from([None, 0.01, 0.3, 0.99]),
    st.sampled_from([Code.PROTECTED_CHANGED, Code.REQUESTED_UNCHANGED]),
)
def test_odd_pictures_need_no_safety_net_and_give_plain_json(size, content, fault, forms, requested, code):
    rng, shape = np.random.default_rng(0), (size[1], size[0], 3)
    source = {
        "scene": scenery(0, *size),
        "flat": np.full(shape, 200, np.uint8),
        "noise": rng.integers(0, 256, shape, np.uint8),
        "stripes": np.zeros(shape, np.uint8) + (np.arange(size[0])[:, None] // 4 % 2 * 255).astype(np.uint8),
    }[content]
    candidate = {
        "same": source,
        "shift": np.roll(source, 2, axis=1),
        "noise": noisy(source),
        "dark": source // 2,
        "black": source * 0,
        "turn": np.rot90(source),
        "crop": source[size[1] // 8 :, size[0] // 8 :],
        "double": source.repeat(2, axis=0).repeat(2, axis=1),
        "patch": np.where(np.arange(size[0])[:, None] < 3, 255 - source, source),
    }[fault]

    def picture(pixels, form):
        alpha = {"clear": 0, "soft": np.linspace(0, 255, pixels.shape[1])}.get(form)
        if alpha is not None:
            pixels = np.dstack([pixels, np.broadcast_to(alpha, pixels.shape[:2]).astype(np.uint8)])
        return load_picture({"gray": pixels[..., 0], "deep": pixels * np.uint16(257)}.get(form, pixels).copy())

    mask = np.arange(size[0] * size[1]).reshape(shape[:2]) < (requested or 0) * size[0] * size[1]
    zones = Zones(mask, ~mask) if requested else None
    pictures = picture(source, forms[0]), picture(candidate, forms[1])
    with warnings.catch_warnings(action="error"), mock.patch("pixelfence.verifier.hints.logging") as log:
        log.getLogger().debug.side_effect = AssertionError("a step broke")
        hints = explain(*pictures, zones, tolerance=0, codes={code})
    for hint in hints:
        assert json.loads(json.dumps(hint.evidence, allow_nan=False)) == hint.evidence
        assert hint.message.endswith(".")


def test_a_local_change_is_explained_without_opencv():
    program = """
import sys, numpy as np
from pixelfence.verifier.hints import explain
from pixelfence.verifier.media import load_picture
source = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
candidate = source.copy(); candidate[5:15, 5:15] ^= 128
hints = explain(load_picture(source), load_picture(candidate), None, tolerance=0, codes=())
print(hints[0].cause, "cv2" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True, cwd=ROOT)
    assert done.stdout.split() == ["local_redraw", "False"]


@pytest.mark.parametrize(
    ("edit", "causes"),
    [
        ("brushnet_cake", ["edge_band"]),
        ("comfy_flux_fill", ["crop", "regenerated"]),
        ("dalle2_overalls_1", ["edge_band"]),
        ("imagen2_volleyball", ["regenerated"]),
        ("imagen3_fruit", ["regenerated"]),
        ("imaginairy_bench", ["profile_dropped", "edge_band"]),
        ("lama_street", ["profile_dropped"]),
        ("nova_canvas_tshirt", ["regenerated"]),
        ("rembg_tiger", ["alpha_premultiplied"]),
        ("sd15_kitchen", ["regenerated"]),
        ("sd15_refonly", ["profile_dropped", "regenerated"]),
    ],
)
def test_real_editors_outputs_lead_with_what_is_known_of_them(data, edit, causes):
    assert [hint.cause for hint in real_hints(data / "edits" / edit)][: len(causes)] == causes
