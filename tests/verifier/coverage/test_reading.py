import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier import CoverageContract, check_coverage
from pixelfence.verifier.coverage.check import measure_coverage
from pixelfence.verifier.coverage.reading import onlooker
from pixelfence.verifier.coverage.sources import read_frames
from tests.footage import codes, place, row, texture, treated, write_video
from tests.verifier.coverage.test_legibility import blur, mosaic

WORDS = "Account 4417"


def printed(size, paper=(250, 250, 250, 255), ink=(20, 20, 20, 255)):
    """One line below a photo, and its box."""
    image = Image.new("RGBA", (8 * size, 3 * size + 60), paper)
    image.paste(Image.fromarray(texture(1, 8 * size, 50)))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    draw.text((size // 2, 60 + size), WORDS, ink, font)
    left, top, right, bottom = map(int, draw.textbbox((size // 2, 60 + size), WORDS, font))
    return np.array(image), (left - size // 4, top - size // 4, right + size // 4, bottom + size // 4)


@pytest.mark.parametrize("size", [16, 40, 120, 300])
@pytest.mark.parametrize(("treatment", "share"), [(blur, 0.12), (mosaic, 0.15)])
def test_readable_print_fails_at_any_size_even_without_ocr(size, treatment, share, monkeypatch):
    monkeypatch.setattr(onlooker, "is_installed", lambda: False)
    page, box = printed(size)
    candidate = treated(page, box, treatment(round(size * share)))
    assert "TARGET_STILL_VISIBLE" in codes(check_coverage(page, candidate, [row(box)]))


def test_what_ocr_reads_once_it_is_sharpened_fails_and_is_recorded_nowhere(monkeypatch):
    page, box = printed(20)
    candidate = treated(page, box, blur(4))
    coverage = measure_coverage(page, candidate, [row(box)])
    assert codes(coverage.result) == ["TARGET_STILL_VISIBLE"]
    assert "OCR read" in coverage.result.notes[0]
    recorded = coverage.result.model_dump_json() + "".join(frame.model_dump_json() for frame in coverage.tables)
    assert "ccount" not in recorded

    monkeypatch.setattr(onlooker, "is_installed", lambda: False)
    result = check_coverage(page, candidate, [row(box)])
    assert codes(result) == ["TEXT_RECOVERABLE"]
    assert any("`ocr` extra" in item for item in result.not_checked)


@pytest.mark.parametrize("ink", [(0, 0, 0, 255), (255, 255, 255, 255)])
@pytest.mark.parametrize(
    ("channels", "value", "status"),
    [(np.s_[:], (200, 0, 0, 255), "PASS"), (np.s_[:3], (200, 0, 0), "FAIL")],
    ids=["opaque bar", "bar in the colors alone"],
)
def test_the_alpha_must_not_spell_the_text(ink, channels, value, status):
    page, box = printed(30, (*ink[:3], 0), ink)
    candidate = page.copy()
    candidate[place(box)][..., channels] = value
    assert check_coverage(page, candidate, [row(box)]).status == status


def test_text_that_was_only_made_transparent_is_still_in_the_file():
    page, box = printed(30)
    candidate = page.copy()
    candidate[place(box)][..., 3] = 0
    assert "TARGET_STILL_VISIBLE" in codes(check_coverage(page, candidate, [row(box)]))


def test_one_frame_of_a_clip_whose_alpha_spells_the_text_is_named(tmp_path):
    page, box = printed(30, (0, 0, 0, 0))
    for name in "ab":
        (tmp_path / name).mkdir()
    for number in (1, 2, 3):
        candidate = page.copy()
        candidate[place(box)][..., : 3 if number == 2 else 4] = 255
        Image.fromarray(page).save(tmp_path / f"a/{number}.png")
        Image.fromarray(candidate).save(tmp_path / f"b/{number}.png")
    assert check_coverage(tmp_path / "a", tmp_path / "b", [row(box, 1), row(box, 3)]).failed_frames == (2,)


def test_colored_text_shows_after_a_fill_of_its_brightness_alone():
    page, box = printed(40, ink=(220, 20, 20, 255))
    planes = cv2.cvtColor(page[..., :3], cv2.COLOR_RGB2YCrCb)
    planes[place(box)][..., 0] = 110
    result = check_coverage(page[..., :3], cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB), [row(box)])
    assert "TARGET_STILL_VISIBLE" in codes(result)


@pytest.fixture
def portrait(data):
    """A picture, the contract that finds its face, and that face's box with an anonymizer's margin."""
    rgb = next(read_frames(data / "reported/portrait/source.jpg"))[1]
    contract = CoverageContract(find="faces", face_model=str(data / "models/yunet_n_dynamic.onnx"))
    left, top, right, bottom = measure_coverage(rgb, rgb, None, contract).found.targets.on_frame(1)[0].box
    rim = (right - left) // 3
    return rgb, contract, (left - rim, top - rim, right + rim, bottom + rim)


def blocks(count, method):
    def treatment(patch):
        small = cv2.resize(patch, (count, count * len(patch) // patch.shape[1]), interpolation=method)
        return cv2.resize(small, patch.shape[1::-1], interpolation=cv2.INTER_NEAREST)

    return treatment


@pytest.mark.parametrize("method", [cv2.INTER_AREA, cv2.INTER_NEAREST], ids=["averaged", "sampled"])
@pytest.mark.parametrize(("count", "passes"), [(5, True), (14, False), (20, False)])
def test_a_mosaic_is_judged_by_its_blocks_across_the_face(portrait, method, count, passes):
    rgb, contract, box = portrait
    assert (check_coverage(rgb, treated(rgb, box, blocks(count, method)), None, contract).status == "PASS") == passes


def test_a_fine_mosaic_does_not_pass_without_the_face_model_either(portrait, tmp_path, monkeypatch):
    rgb, _, box = portrait
    monkeypatch.setenv("PIXELFENCE_HOME", str(tmp_path))
    result = check_coverage(rgb, treated(rgb, box, blocks(14, cv2.INTER_NEAREST)), [row(box, target_type="face")])
    assert result.status != "PASS"


@pytest.mark.parametrize("light", [0.08, 0.2])
def test_a_good_mosaic_passes_in_a_dim_scene_and_a_bare_face_fails(portrait, light):
    rgb, _, box = portrait
    dim = (rgb * light).astype(np.uint8)
    assert check_coverage(dim, treated(dim, box, blocks(5, cv2.INTER_AREA)), [row(box)]).status == "PASS"
    assert check_coverage(dim, dim, [row(box)]).status == "FAIL"


@pytest.mark.parametrize("light", [0.08, 0.2])
def test_a_blur_of_the_whole_of_a_dark_frame_covers_its_face(portrait, light, tmp_path):
    rgb, _, box = portrait
    dim = (rgb[: len(rgb) // 2 * 2, : rgb.shape[1] // 2 * 2] * light).astype(np.uint8)
    blurred = cv2.GaussianBlur(dim, (0, 0), (box[2] - box[0]) / 6)
    clips = write_video(tmp_path / "a.mp4", [dim] * 3, crf=18), write_video(tmp_path / "b.mp4", [blurred] * 3)
    assert check_coverage(*clips, [row(box, 1), row(box, 3)]).status == "PASS"
