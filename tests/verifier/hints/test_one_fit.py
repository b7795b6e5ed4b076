from collections import Counter

import cv2
import numpy as np
import pytest

from pixelfence.verifier.change import frame
from pixelfence.verifier.edit.check import check_edit
from pixelfence.verifier.edit.contract import Contract
from pixelfence.verifier.imaging.alignment import Aligner
from tests.verifier.hints.pictures import (
    EDITED,
    EXACT,
    HEIGHT,
    MASK,
    SOURCE,
    box,
    compressed,
    noisy,
    painted,
    quantized,
    resized,
)

DAMAGED = painted(box(20, 30, 50, 50), EDITED)
DRIFT, INSTRUCTION = map(Contract.from_file, ("drift", "instruction"))


@pytest.fixture
def work(monkeypatch):
    """Checks a candidate, and gives its causes and how often each costly step ran."""
    calls = Counter()

    def count(owner, name):
        step = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, **kwargs: calls.update([name]) or step(*args, **kwargs))

    for owner, name in ((frame, "fit_tone"), (frame, "read_cells"), (Aligner, "align")):
        count(owner, name)

    def run(candidate, contract, hints=True):
        calls.clear()
        return [hint.cause for hint in check_edit(SOURCE, candidate, MASK, contract, hints=hints).hints], dict(calls)

    return run


@pytest.mark.parametrize(
    ("contract", "candidate", "cause"),
    [
        (DRIFT, compressed(DAMAGED), "local_redraw"),
        (DRIFT, noisy(quantized(EDITED * 0.8)), "color_shift"),
        (DRIFT, compressed(SOURCE), "no_op"),
        (INSTRUCTION, cv2.GaussianBlur(EDITED, (0, 0), 1.5), "resampled"),
        (INSTRUCTION, resized(DAMAGED, (650, 486)), "local_redraw"),
        (INSTRUCTION, EDITED[40:], "crop"),
        (Contract(**EXACT, registration={"max_shift": 2}), np.roll(EDITED, 9, axis=1), "shift"),
    ],
    ids=["place", "color", "no-op", "blur", "resized", "cropped", "beyond registration"],
)
def test_hints_repeat_no_fit_map_or_alignment_of_the_check(work, contract, candidate, cause):
    causes, calls = work(candidate, contract)
    assert causes[0] == cause
    assert calls == work(candidate, contract, hints=False)[1]


@pytest.mark.parametrize(
    ("candidate", "calls"),
    [
        (EDITED, {}),
        (DAMAGED, {}),
        (noisy(EDITED), {"fit_tone": 1}),
        (compressed(DAMAGED), {"fit_tone": 1, "read_cells": 1}),
    ],
    ids=["passing", "exact", "drift", "a place under drift"],
)
def test_the_plain_pixel_rule_fits_and_maps_once_and_only_where_a_hint_needs_it(work, candidate, calls):
    assert work(candidate, Contract(**EXACT))[1] == calls


def test_drift_that_the_contract_allows_is_not_blamed_for_a_large_place(work):
    causes, _ = work(noisy(painted(box(0, 0, 95, HEIGHT), EDITED)), DRIFT)
    assert causes[0] == "local_redraw"
