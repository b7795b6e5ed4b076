from functools import partial

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pixelfence.verifier import Code, Contract, Status, check_edit
from pixelfence.verifier.edit.check import compare_inputs
from tests.pictures import REQUESTED, STRICT, codes, edit, gama, iccp, png, refusal, saved, strict

check = partial(check_edit, hints=False)
SRGB = imagecodecs.cms_profile("srgb")
ADOBE = imagecodecs.cms_profile("adobergb")


def test_a_contained_edit_passes():
    result = check_edit(*edit(), STRICT)
    assert (result.status, result.findings, result.hints, result.protected_bbox) == (Status.PASS, (), (), None)
    assert (result.protected_pixels, result.requested_changed, result.contract) == (80, 16, STRICT)


def test_one_spilled_pixel_fails_and_is_located():
    source, candidate, mask = edit()
    candidate[6, 10, 2] += 7
    result = check(source, candidate, mask, STRICT)
    assert (result.status, result.protected_bbox) == (Status.FAIL, (10, 6, 11, 7))
    assert result.violations == ("protected region changed: 1/80 pixels (0.012500) exceeds 0.000000",)
    worst = result.worst_pixel
    assert (worst.x, worst.y, worst.delta, worst.candidate.rgba) == (10, 6, 7, (*candidate[6, 10], 255))


@pytest.mark.parametrize("x", [2, 7])
def test_a_pixel_beside_the_mask_on_its_own_row_is_protected(x):
    source, candidate, mask = edit()
    candidate[3, x, 0] += 1
    assert check(source, candidate, mask, STRICT).protected_bbox == (x, 3, x + 1, 4)


def test_a_no_op_fails_even_in_a_new_file():
    source, _, mask = edit()
    result = check(png(source), saved(source, "BMP"), mask, STRICT)
    assert result.violations == ("requested region changed too little: 0/16 pixels (0.000000) is below 1.000000",)
    assert (result.status, codes(result)) == (Status.FAIL, [Code.REQUESTED_UNCHANGED])


def test_a_reversed_mask_breaks_both_rules():
    source, candidate, mask = edit()
    assert codes(check(source, candidate, 255 - mask, STRICT)) == [Code.PROTECTED_CHANGED, Code.REQUESTED_UNCHANGED]


def test_a_measure_equal_to_its_limit_holds():
    source, candidate, mask = edit()
    candidate[0, :8] += 5
    candidate[2, 3:7] = source[2, 3:7]
    limits = {"max_protected_fraction": 0.1, "min_requested_fraction": 0.75, "channel_tolerance": 4}
    limits |= {"max_protected_delta": 5, "max_component_area": 8}
    assert check(source, candidate, mask, Contract(**limits)).status is Status.PASS
    tighter = {"max_protected_fraction": 0.099, "min_requested_fraction": 0.76}
    for rule, limit in (tighter | {"max_protected_delta": 4, "max_component_area": 7}).items():
        result = check(source, candidate, mask, Contract(**limits | {rule: limit}))
        assert (result.status, [m.rule for m in result.measures if not m.held]) == (Status.FAIL, [rule])
    assert check(source, candidate, mask, strict(channel_tolerance=5)).protected_changed == 0


def test_a_change_of_alpha_alone_fails():
    source, candidate, mask = edit(4)
    source[0, 0, :3] = candidate[0, 0, :3] = 0
    candidate[0, 0, 3] = 155
    for original in (source, source[..., :3]):
        worst = check(original, candidate, mask, STRICT).worst_pixel
        assert (worst.delta, worst.candidate.over_black, worst.candidate.over_white) == (100, (0, 0, 0), (100,) * 3)


def test_colour_hidden_under_transparency_counts_only_when_asked():
    source, candidate, mask = edit(4)
    source[0, 0], candidate[0, 0] = (9, 9, 9, 0), (200, 9, 9, 0)
    assert check(source, candidate, mask, STRICT).status is Status.PASS
    assert check(source, candidate, mask, strict(alpha="raw")).max_protected_delta == 191


def test_hidden_colour_is_no_proof_of_an_edit():
    source, candidate, mask = edit(4)
    source[REQUESTED][..., 3] = candidate[REQUESTED][..., 3] = 0
    assert codes(check(source, candidate, mask, STRICT)) == [Code.REQUESTED_UNCHANGED]


def test_one_16_bit_step_is_a_change():
    source, candidate, mask = edit()
    deep = candidate * np.uint16(257)
    assert check(source, png(deep), mask, STRICT).status is Status.PASS
    deep[0, 0, 0] += 1
    assert check(source, png(deep), mask, STRICT).max_protected_delta == 1


def test_an_ink_that_rgb_cannot_show_is_a_change():
    source, candidate, mask = edit(4)
    source[1:, :, 3] = candidate[1:, :, 3] = 0
    candidate[0, 0, 0] += 50  # cyan under full black
    files = [saved(Image.frombytes("CMYK", (12, 8), inks), "TIFF") for inks in (source, candidate)]
    assert check(*files, mask, STRICT).max_protected_delta == 50
    assert refusal(check, files[0], candidate[..., :3], mask, STRICT).code == Code.COLOR_MISMATCH


def test_different_sizes_are_reported_before_any_fault_of_the_mask():
    source, candidate, mask = edit()
    for drawn in (mask, mask * 0):
        error = refusal(check_edit, source, candidate[:7], drawn, STRICT)
        assert (error.code, "12x7 but the source is 12x8" in error.message) == (Code.SIZE_MISMATCH, True)


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        ({}, {"sRGB": b"\0"}, True),
        ({}, {"iCCP": iccp(SRGB)}, True),
        ({"sRGB": b"\0", "gAMA": gama(0.45455)}, {"cICP": bytes([1, 13, 0, 1])}, True),
        ({}, {"sBIT": b"\5\6\5"}, True),
        ({}, {"gAMA": gama(0.45455)}, False),
        ({"gAMA": gama(1)}, {"gAMA": gama(0.45455)}, False),
        ({"iCCP": iccp(ADOBE, b"sRGB")}, {}, False),
        ({"iCCP": iccp(ADOBE)}, {"iCCP": iccp(SRGB)}, False),
        ({"iCCP": iccp(b"not a profile")}, {}, False),
        ({"cICP": bytes([12, 13, 0, 1])}, {"sRGB": b"\0"}, False),
        ({"cICP": bytes([1, 13, 0, 0])}, {}, False),
    ],
)
def test_colour_signalling_decides_whether_samples_are_comparable(before, after, same):
    source, candidate, mask = edit()
    inputs = png(source, **before), png(candidate, **after), mask
    assert check(*inputs, strict(color="ignore")).status is Status.PASS
    assert refusal(check, *inputs, strict(color="identical")).code == Code.COLOR_MISMATCH
    if same:
        assert check(*inputs, STRICT).status is Status.PASS
    else:
        error = refusal(check, *inputs, STRICT)
        assert (error.code, "color: convert" in error.message) == (Code.COLOR_MISMATCH, True)


def test_equal_signalling_passes_as_identical_and_is_hashed():
    source, candidate, mask = edit()
    inputs = png(source, iCCP=iccp(ADOBE, b"a")), png(candidate, iCCP=iccp(ADOBE, b"b")), mask
    assert len(check(*inputs, strict(color="identical")).png_color_metadata_sha256) == 64
    assert check(png(source), png(candidate), mask, STRICT).png_color_metadata_sha256 is None


@pytest.mark.parametrize(("gate", "status"), [("block", "FAIL"), ("review", "REVIEW"), ("report", "PASS")])
def test_a_gate_sets_what_a_broken_rule_does(gate, status):
    source, _, mask = edit()
    result = check(source, source, mask, strict(gates={"min_requested_fraction": gate}))
    assert (result.status, codes(result)) == (status, [Code.REQUESTED_UNCHANGED])


def slow_delta(before, after, raw, backdrops):
    """The definition, in Python integers, for one pair of pixels."""
    peak = max(np.iinfo(pixel.dtype).max for pixel in (before, after))
    views = []
    for pixel in (before, after):
        *color, alpha = [*(int(value) * (peak // np.iinfo(pixel.dtype).max) for value in pixel), peak][:4]
        shown = [
            (value * alpha + behind * (peak // 255) * (peak - alpha) + peak // 2) // peak
            for backdrop in ((0, 0, 0), (255, 255, 255), *backdrops)
            for value, behind in zip(color, backdrop, strict=True)
        ]
        views.append(shown + ([*color, alpha] if raw else []))
    return -(-max(abs(a - b) for a, b in zip(*views, strict=True)) // (peak // 255))


@given(
    seed=st.integers(0, 2**32),
    forms=st.tuples(*[st.tuples(st.sampled_from([1, 2, 3, 4]), st.booleans())] * 2),
    tolerance=st.sampled_from([0, 1, 30]),
    raw=st.booleans(),
    backdrops=st.lists(st.tuples(*[st.integers(0, 255)] * 3), max_size=1),
)
def test_the_fast_comparison_equals_a_slow_one(seed, forms, tolerance, raw, backdrops):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(1, 9), rng.integers(2, 9))
    base = rng.choice([0, 1, 127, 254, 255, 255, rng.integers(256)], (*shape, 4))
    images = []
    for channels, deep in forms:
        samples = base * (257 if deep else 1) + rng.integers(-300, 300, base.shape) * (rng.random(base.shape) < 0.15)
        samples = samples.clip(0, 65535 if deep else 255).astype(np.uint16 if deep else np.uint8)
        images.append(samples[..., {1: [0], 2: [0, 3], 3: [0, 1, 2], 4: [0, 1, 2, 3]}[channels]])
    mask = rng.random(shape) < 0.4
    mask[0, :2] = True, False
    contract = strict(channel_tolerance=tolerance, alpha="raw" if raw else "rendered", backdrops=backdrops)
    comparison, _ = compare_inputs(*images, mask, contract, hints=False)

    colored = [image if image.shape[2] > 2 else np.dstack([image[..., :1]] * 2 + [image]) for image in images]
    delta = np.reshape([slow_delta(colored[0][at], colored[1][at], raw, backdrops) for at in np.ndindex(shape)], shape)
    result = comparison.result
    assert np.array_equal(comparison.delta, delta)
    assert result.protected_changed == (delta[~mask] > tolerance).sum() == comparison.failing().sum()
    assert result.requested_changed == (delta[mask] > tolerance).sum()
    assert result.max_protected_delta == delta[~mask].max()


def test_a_frame_of_many_strips_is_counted_like_a_small_one():
    rng = np.random.default_rng(3)
    source = np.zeros((2200, 2000), np.uint8)
    candidate, mask = source.copy(), source.copy()
    candidate[1000:1100, 500:600] = mask[1000:1100, 500:600] = 255
    rows = np.arange(2200)
    candidate[rows, rng.integers(700, 1900, rows.size)] = 3  # one in every row, so on every seam
    candidate[1800, 1999] = candidate[2199, 1] = 9
    result = check(source, candidate, mask, STRICT)
    assert (result.protected_changed, result.requested_changed) == (2202, 10_000)
    assert (result.worst_pixel.x, result.worst_pixel.y, result.protected_bbox) == (1999, 1800, (1, 0, 2000, 2200))


@pytest.mark.parametrize(
    ("folder", "convention", "percent"),
    [
        ("lama_rocket", None, [0, 0, 0]),
        ("sd15_refonly", None, [99.4, 87.1, 26.7]),
        ("brushnet_cake", "black", [14.2, 3.1, 0.8]),
        ("dalle2_overalls_1", "transparent", [1.2, 0.8, 0.4]),
        ("imagen3_fruit", None, [98.3, 10.2, 0.8]),
    ],
)
def test_real_edits_give_their_published_figures(data, folder, convention, percent):
    files = [next((data / "edits" / folder).glob(f"{name}.*")) for name in ("source", "candidate", "mask")]
    found, _ = compare_inputs(*files, strict(color="ignore"), mask_convention=convention, mask_fit="scale", hints=False)
    protected = found.delta[found.zones.protected]
    assert [100 * (protected > level).mean() for level in (0, 4, 16)] == pytest.approx(percent, abs=0.06)
