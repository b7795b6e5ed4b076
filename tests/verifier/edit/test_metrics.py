import numpy as np
import pytest

from pixelfence.verifier import check_edit
from pixelfence.verifier.edit import metrics
from tests.pictures import edit, strict

CONTRACT = strict(metrics=True)


def test_metrics_equal_their_definitions_over_protected_pixels(monkeypatch):
    monkeypatch.setattr(metrics, "_STRIP_PIXELS", 24 * 5)
    rng = np.random.default_rng(0)
    source = rng.integers(30, 220, (20, 24, 3), dtype=np.uint8)
    candidate = (source + rng.integers(-30, 30, source.shape)).astype(np.uint8)
    mask = np.zeros((20, 24), bool)
    mask[8:11, 9:12] = True
    scores = []
    for y, x, channel in np.ndindex(14, 18, 3):
        if not mask[y : y + 7, x : x + 7].any():
            a, b = (image[y : y + 7, x : x + 7, channel].ravel().astype(float) for image in (source, candidate))
            luminance = (2 * a.mean() * b.mean() + 2.55**2) / (a.mean() ** 2 + b.mean() ** 2 + 2.55**2)
            scores.append(luminance * (2 * np.cov(a, b)[0, 1] + 7.65**2) / (np.cov(a, b).trace() + 7.65**2))
    mse = ((source.astype(float) - candidate)[~mask] ** 2).mean()
    for form in (candidate, candidate * np.uint16(257)):
        found = check_edit(source, form, mask, CONTRACT, hints=False).metrics
        assert (found.mse, found.psnr, found.ssim) == pytest.approx((mse, 10 * np.log10(65025 / mse), np.mean(scores)))


def test_what_cannot_be_measured_is_null():
    assert check_edit(*edit(), CONTRACT).metrics.model_dump() == {"mse": 0, "psnr": None, "ssim": None}


def test_lost_alpha_counts():
    source, candidate, mask = edit(4)
    source[0, 0], candidate[0, 0] = (0, 0, 0, 0), (0, 0, 0, 255)
    assert check_edit(source, candidate, mask, CONTRACT, hints=False).metrics.mse == pytest.approx(255**2 / 2 / 80)
