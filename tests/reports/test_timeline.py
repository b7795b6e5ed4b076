"""A video's timeline, in a real Chromium."""

import pytest

from tests import footage
from tests.reports.driving import focused, press


@pytest.mark.parametrize(("level", "mode"), [((), "outline"), (("--evidence", "full"), "side")])
def test_a_video_steps_through_its_failed_frames(report, visit, level, mode):
    page = visit(report(*level, "--case", "faces"), "#case=faces&frame=3")
    assert page.locator(".range").evaluate_all("all => all.map(one => one.firstChild.data)") == [
        "frames 3\u20134",
        "frame 7",
    ]
    assert page.locator(".lane .rule").all_inner_texts() == ["All frames", "face"]
    stepped = []
    for _ in range(3):
        press(page, ".")
        stepped.append((page.get_attribute("[data-frame]", "data-frame"), page.get_attribute(".viewer", "data-mode")))
    assert stepped == [("4", mode), ("7", mode), ("3", mode)]
    assert "face: visible" in page.inner_text(".places")
    press(page, "[")
    assert "face: covered" in page.inner_text(".places") and page.get_attribute("[data-frame]", "data-frame") == "3"


def test_the_timeline_takes_the_keyboard_stays_in_the_clip_and_says_why_a_frame_has_no_picture(report, visit):
    page = visit(report("--evidence", "crops", "--case", "faces"), "#case=faces&frame=9999")
    assert page.inner_text("[data-frame]") == "Frame 8 of 8"
    assert "Frame 8 has no picture" in page.inner_text(".stage .reason")
    page.get_by_role("slider", name="Frame").focus()
    press(page, "ArrowLeft")
    assert (page.inner_text("[data-frame]"), page.locator(".reason").is_visible()) == ("Frame 7 of 8", False)
    press(page, "Home", "ArrowLeft", "ArrowRight")
    assert (page.inner_text("[data-frame]"), focused(page)) == ("Frame 2 of 8", "Frame")


def test_a_gap_in_a_track_opens_in_the_gap_and_can_be_stepped_through(cli, tmp_path, visit):
    frames = footage.scene()
    media = (
        footage.write_video(tmp_path / "a.mp4", frames),
        footage.write_video(tmp_path / "b.mp4", footage.blurred(frames)),
    )
    targets = footage.write_rows(tmp_path / "faces.csv", footage.rows([1, 2, 3, 6, 7, 8]))
    assert cli("cover", *media, "--targets", targets, "--max-gap", 0, "--out", "out", "--json").codes == ["TARGET_GAP"]
    page = visit(tmp_path / "out")
    stepped = []
    for _ in range(3):
        stepped.append(page.get_attribute("[data-frame]", "data-frame"))
        press(page, ".")
    assert stepped == ["4", "5", "4"] and page.locator(".lane").first.locator("path.REVIEW").count() == 1


def test_every_one_of_hundreds_of_exposures_is_drawn_and_can_be_stepped_to(cli, tmp_path, visit):
    frame, box = footage.texture(1, 64, 48), (16, 8, 48, 40)
    hidden = footage.treated(frame, box)
    footage.write_video(tmp_path / "a.mp4", [frame] * 500, crf=0)
    footage.write_video(tmp_path / "b.mp4", [hidden, frame] * 250, crf=0)
    footage.write_rows(tmp_path / "faces.csv", [footage.row(box, number) for number in range(1, 501)])
    assert cli("cover", "a.mp4", "b.mp4", "--targets", "faces.csv", "--no-concealment", "--out", "out").code == 1
    page = visit(tmp_path / "out", "#frame=497")
    assert [path.get_attribute("d").count("M") for path in page.locator(".lane path.FAIL").all()] == [250, 250]
    press(page, ".", ".")
    assert page.inner_text("[data-frame]") == "Frame 500 of 500" and "no picture" in page.inner_text(".reason")
    assert page.inner_text(".range[aria-pressed=true]").startswith("frame 500") and page.locator(".range").count() < 30
