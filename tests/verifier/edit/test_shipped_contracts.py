"""The shipped `drift` and `feathered` contracts, on the files they are meant for."""

import cv2
import numpy as np
import pytest

from benchmarks.drift.scenes import EDITS, real_edit
from pixelfence.verifier import Contract, check_edit
from pixelfence.verifier.imaging.shapes import grow
from tests.pictures import codes
from tests.verifier.change.scenery import DRIFT, EDIT, check, lightened, near, scene


@pytest.mark.parametrize("name", EDITS)
def test_a_real_edit_passes_until_a_square_is_planted_in_it(data, name):
    source, candidate, mask = real_edit(name)
    # That editor redrew the net beside its mask, and the rows at the frame's sides.
    assert check(source, candidate, mask).status == ("REVIEW" if name == "imagen2_volleyball" else "PASS")
    free = ~grow(mask >= 128, 48)
    rows, columns = np.nonzero(free[:-14, :-14] & free[14:, 14:])
    top, left = rows[len(rows) // 2], columns[len(rows) // 2]
    box = (left, top, left + 14, top + 14)
    planted = lightened(candidate, box, 20 if candidate[top, left].mean() < 128 else -20)
    assert any(near(place.bbox, box) for place in check(source, planted, mask).local_changes)


@pytest.mark.parametrize("name", ["lama_street", "sd15_refonly", "imaginairy_bench"])
def test_real_files_that_dropped_their_colour_chunks_pass(data, name):
    files = [next((data / "edits" / name).glob(f"{part}.*")) for part in ("source", "candidate", "mask")]
    result = check_edit(*files, DRIFT, mask_convention=EDITS[name])
    assert result.source_color != result.candidate_color
    assert result.status == "PASS"


def test_real_drift_under_the_mask_is_no_edit(data):
    source, candidate, _ = (side[450:, 650:] for side in real_edit("comfy_flux_fill"))
    mask = np.zeros(source.shape[:2], np.uint8)
    mask[100:220, 100:220] = 255
    result = check(source, candidate, mask)
    assert result.requested_changed_fraction > 0.5
    assert [finding.code for finding in result.findings if finding.gate == "block"] == ["REQUESTED_UNCHANGED"]


@pytest.mark.parametrize("soft_mask", [True, False])
def test_feathered_accepts_a_blend_and_nothing_beyond_it(soft_mask):
    source, hard = scene(), np.zeros((256, 320), np.uint8)
    hard[EDIT] = 255
    soft = cv2.GaussianBlur(hard, (0, 0), 4)
    weight = soft[..., None] / 255
    candidate = np.rint(source * (1 - weight) + (source ^ 128) * weight).astype(np.uint8)
    contract, mask = Contract.from_file("feathered"), soft if soft_mask else hard
    assert check_edit(source, candidate, mask, contract).status == "PASS"
    candidate[50, 120, 0] ^= 1
    assert codes(check_edit(source, candidate, mask, contract)) == ["PROTECTED_CHANGED"]
