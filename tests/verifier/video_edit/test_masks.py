from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from pixelfence.verifier import VerificationError
from pixelfence.verifier.coverage.sources import open_source
from pixelfence.verifier.video_edit.inputs import VideoInputs
from pixelfence.verifier.video_edit.masks import Masks
from tests.clips import background, ball, write_clip, write_frames

BALLS = [ball(index) for index in range(24)]


def painted(color, ground=(0, 0, 0)):
    return [np.where(one[..., None], np.uint8(color), np.uint8(ground)) for one in BALLS]


def paletted(marked, palette):
    image = Image.fromarray(marked.view(np.uint8)).convert("P")
    image.putpalette(palette)
    return image


def animation(path):
    first, *others = map(Image.fromarray, painted((255, 255, 255)))
    first.save(path, save_all=True, append_images=others, duration=40)
    return path


WRITERS = {
    "lossy white": lambda at: write_clip(at / "m.mp4", painted((255, 255, 255)), crf=30),
    "lossy gray": lambda at: write_clip(at / "m.mp4", painted((90, 90, 90)), crf=26),
    "lossy blue": lambda at: write_clip(at / "m.mp4", painted((0, 0, 255)), crf=26),
    "palette": lambda at: write_frames(at / "m", [paletted(one, [0, 0, 0, 128, 0, 0]) for one in BALLS]),
    "labels": lambda at: write_frames(at / "m", [one.view(np.uint8) for one in BALLS]),
    "animation": lambda at: animation(at / "m.gif"),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_moving_mask_is_read_as_tools_write_it(source, tmp_path, kind):
    with closing(Masks(open_source(source), VideoInputs(source, source, WRITERS[kind](tmp_path)))) as masks:
        for number in (1, 2, 24, 7):
            marked, drawn = masks.on(number).requested, BALLS[number - 1]
            assert (marked & drawn).sum() / (marked | drawn).sum() > 0.9


def test_a_convention_and_a_fit_apply_to_every_frame(check, tmp_path):
    small = write_frames(tmp_path / "m", [frame[::2, ::2] for frame in painted((0, 0, 0), (255, 255, 255))])
    with pytest.raises(VerificationError, match="is 128x80 but the source is 256x160"):
        check(background(), small)
    assert check(background(), small, options={"mask_convention": "black", "mask_fit": "scale"}).status == "PASS"


def test_a_file_of_targets_says_what_may_change_on_each_frame(check, tmp_path):
    def targets(last):
        rows = (f"{n + 1},ball,{28 + 4 * n},68,{68 + 4 * n},108,ball,true" for n in range(last))
        (tmp_path / "ball.csv").write_text(
            "\n".join(["frame_number,target_id,x1,y1,x2,y2,target_type,required", *rows])
        )
        return tmp_path / "ball.csv"

    assert check(background(), targets(24)).status == "PASS"
    assert check(background(), targets(20)).failed_frames == (21, 22, 23, 24)


@pytest.mark.parametrize("count", [20, 30])
def test_a_mask_of_another_length_names_the_file_and_both_counts(check, tmp_path, count):
    mask = write_clip(tmp_path / "mask.mp4", (painted((255, 255, 255)) * 2)[:count])
    with pytest.raises(VerificationError, match=rf"mask\.mp4 has {count} frames but .*source\.mp4 has 24"):
        check(background(), mask)


@pytest.mark.parametrize(
    ("frames", "code"),
    [
        (painted((0, 0, 0)), "MASK_ONE_SIDED"),
        (painted((255,) * 3, (255,) * 3), "MASK_ONE_SIDED"),
        (None, "MASK_AMBIGUOUS"),
    ],
    ids=["black", "white", "the picture itself"],
)
def test_a_clip_that_is_no_mask_is_refused(check, source, tmp_path, frames, code):
    with pytest.raises(VerificationError) as refusal:
        check(background(), write_clip(tmp_path / "mask.mp4", frames) if frames else source)
    assert refusal.value.code == code
