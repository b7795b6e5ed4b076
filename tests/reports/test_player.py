"""A video edit's film, in a real Chromium."""

import numpy as np
import pytest

from pixelfence.reports.html.views import video_edit_film
from tests.clips import BOX, background, harmed, stain, with_ball, write_clip

# The stain is blue's absence, in the candidate's half.
STAINED = """() => {
  const [video, canvas] = [document.querySelector("video"), document.createElement("canvas").getContext("2d")];
  canvas.drawImage(video, 204, 20, 16, 12, 0, 0, 1, 1);
  canvas.drawImage(video, 256 + 204, 20, 16, 12, 1, 0, 1, 1);
  const { data } = canvas.getImageData(0, 0, 2, 1);
  return data[4] - data[0] > 30;
}"""


@pytest.fixture
def checked(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(video_edit_film, "_REEL", 10)
    source = write_clip(tmp_path / "a.mp4", with_ball(background()), crf=12)
    candidate = write_clip(tmp_path / "b.mp4", harmed(background(), [11], stain))

    def run(*options):
        assert (
            cli(
                "check",
                source,
                candidate,
                "--box",
                ",".join(map(str, BOX)),
                "--contract",
                "drift",
                "--out",
                "out",
                *options,
            ).code
            == 1
        )
        return tmp_path / "out"

    return run


def shown(page):
    page.wait_for_selector(".player[aria-busy=false]")
    return (
        int(page.get_attribute("[data-frame]", "data-frame")),
        page.evaluate(STAINED),
        page.locator(".player .half i").count(),
    )


def test_the_film_steps_by_exact_frames_across_reels_and_plays_to_its_end(checked, visit):
    page = visit(checked())
    assert shown(page) == (11, True, 2)
    place, screen = (page.locator(name).last.bounding_box() for name in (".player .half i", ".player .half"))
    assert np.isclose((place["x"] - screen["x"]) / screen["width"], 200 / 256, atol=0.05)
    page.get_by_role("button", name="One frame back").click()
    assert shown(page) == (10, False, 0)
    page.get_by_role("button", name="Play").click()
    page.wait_for_selector("[data-frame='24']")
    page.locator(".range").click()
    assert shown(page) == (11, True, 2)
    page.locator(".player .screen").press("ArrowRight")
    assert shown(page) == (12, False, 0)


@pytest.mark.parametrize("level", ["crops", "none"])
def test_only_full_evidence_has_a_film(checked, visit, level):
    page = visit(folder := checked("--evidence", level))
    assert page.locator(".player").is_hidden() and page.locator(".range").count() == 1
    assert "GkXf" not in (folder / "report.html").read_text()  # how a WebM file begins, in base64
