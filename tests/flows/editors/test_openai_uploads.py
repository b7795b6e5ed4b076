import io

import numpy as np
import pytest
from PIL import Image

from pixelfence.flows.editors import openai_uploads
from pixelfence.flows.editors.openai_uploads import fit_upload, nearest_answer
from pixelfence.verifier.media import decode, encode_png


@pytest.mark.parametrize(
    ("model", "size", "answer"),
    [
        ("gpt-image-2.6-flare", (1536, 864), (1536, 864)),
        ("gpt-image-2.6-flare", (3840, 2160), (3840, 2160)),
        ("gpt-image-2.6-flare", (512, 512), (816, 816)),  # 800 x 800 is under 655,360 pixels
        ("gpt-image-1.5", (1536, 864), None),
        ("a server's own", (333, 77), None),
    ],
)
def test_the_nearest_answer_is_one_that_the_model_gives(model, size, answer):
    assert nearest_answer(model, size) == answer


def test_where_any_size_will_do_the_shape_is_kept_at_a_standard_price():
    assert nearest_answer("gpt-image-2.6-flare", (4000, 3000), cheap=True) == (1408, 1056)


@pytest.mark.parametrize(
    "name", ["colour/srgb_icc_exif.avif", "colour/cmyk_no_profile.jpg", "colour/rec2020_linear_16bit.png", "turned"]
)
def test_a_file_that_the_endpoint_would_refuse_or_misread_goes_as_an_upright_png(data, name):
    given = (next(data.glob("exif/*6*")) if name == "turned" else data / name).read_bytes()
    picture, sent = decode(given, name), Image.open(io.BytesIO(fit_upload(given, None, keep_size=True).image))
    assert (sent.format, sent.info.get("icc_profile")) == ("PNG", picture.header.color.icc)
    assert np.array_equal(np.asarray(sent), picture.rgb8())


def test_a_jpeg_goes_as_it_is_unless_a_mask_must_match_it(data, monkeypatch):
    given = (data / "anonymized/city.jpg").read_bytes()
    assert fit_upload(given, None, keep_size=False).image == given
    monkeypatch.setattr(openai_uploads, "_MOST_PIXELS", 400 * 282)
    mask = np.full((564, 800, 4), 255, np.uint8)
    mask[100:200, 100:300, 3] = 0
    assert fit_upload(given, encode_png(mask), keep_size=True)[1:] == ("png", encode_png(mask), (800, 564))
    halved = fit_upload(given, encode_png(mask), keep_size=False)
    assert decode(halved.image, "image").size == (400, 282)
    assert np.array_equal(decode(halved.mask, "mask").pixels, mask[::2, ::2])
