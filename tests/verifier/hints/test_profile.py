import io

import numpy as np
import pytest
from PIL import Image, ImageCms

from tests.verifier.hints.pictures import EDITED, SOURCE, box, hints_of, painted


def tagged(pixels, profile):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", icc_profile=profile, compress_level=0)
    return file.getvalue()


@pytest.fixture
def adobe_rgb(data):
    with Image.open(data / "colour" / "adobe_rgb.jpg") as image:
        return image.info["icc_profile"]


@pytest.mark.parametrize("color", ["match", "convert"])
def test_a_dropped_profile_is_the_only_hint_when_the_samples_are_kept(adobe_rgb, color):
    hints = hints_of(EDITED, tagged(SOURCE, adobe_rgb), color=color)
    assert list(hints) == ["profile_dropped"]
    assert hints["profile_dropped"].evidence == {"stored_mean_delta": 0}


def test_a_proper_conversion_to_srgb_is_not_a_dropped_profile(adobe_rgb):
    converted = ImageCms.profileToProfile(
        Image.fromarray(EDITED), io.BytesIO(adobe_rgb), ImageCms.createProfile("sRGB")
    )
    first, *_ = hints = hints_of(np.asarray(converted), tagged(SOURCE, adobe_rgb)).values()
    assert "profile_dropped" not in [hint.cause for hint in hints]
    assert "color: convert" in first.next_step


def test_a_profile_that_the_contract_ignores_comes_after_what_failed(adobe_rgb):
    damaged = painted(box(20, 30, 50, 50), EDITED)
    assert list(hints_of(damaged, tagged(SOURCE, adobe_rgb), color="ignore")) == ["local_redraw", "profile_dropped"]


def test_a_lost_srgb_profile_counts_only_where_the_contract_demands_identical_signalling():
    source = tagged(SOURCE, ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    assert list(hints_of(painted(box(20, 30, 50, 50), EDITED), source)) == ["local_redraw"]
    assert list(hints_of(EDITED, source, color="identical")) == ["profile_dropped"]


def test_a_profile_that_only_the_candidate_has_was_not_dropped(adobe_rgb):
    assert hints_of(tagged(EDITED, adobe_rgb)) == {}
