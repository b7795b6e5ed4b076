import numpy as np
import pytest

from pixelfence.verifier.media import load_picture
from tests.verifier.oracles.scenes import broken, disc, judge, paste, places, real_edit, texture

SOURCE = paste(texture(1, (20, 200, 20), 6), texture(2, (200, 90, 60), 6), disc())


def cut_out(visible=None, rgb=SOURCE, alpha=254):
    return np.dstack([rgb, (disc() if visible is None else visible) * np.uint8(alpha)])


def run(candidate, foreground=None, source=SOURCE, **settings):
    return judge("background_removal", source, candidate, ~(disc() if foreground is None else foreground), **settings)


def test_a_cut_out_passes_with_alpha_254_whatever_it_hides():
    assert run(cut_out()).status == "PASS"
    assert run(cut_out(rgb=paste(0, SOURCE, disc())).astype(np.uint16) * 257).status == "PASS"
    assert "max_hole_fraction" in broken(run(cut_out(), min_foreground_alpha=255))


def test_a_background_that_is_still_there_under_alpha_0_is_reported():
    (finding,) = run(cut_out()).findings
    assert (finding.gate, "under alpha 0" in finding.message) == ("report", True)
    assert [run(cut_out(), hidden_background=gate).status for gate in ("review", "block")] == ["REVIEW", "FAIL"]
    assert run(cut_out(rgb=paste(0, SOURCE, disc()))).findings == ()


def test_a_cut_out_in_lossy_webp_passes_until_it_is_repainted(data):
    folder = data / "reported" / "lossy-cutout"
    source, export = folder / "source.png", load_picture(folder / "export.webp").pixels.copy()
    background = load_picture(folder / "mask.png").rgb8()[..., 0]
    result = judge("background_removal", source, export, background)
    assert (result.status, result.findings) == ("PASS", ())
    export[..., :3] = export[..., 2::-1]
    assert "max_changed_fraction" in broken(judge("background_removal", source, export, background))


def test_the_edge_may_move_within_the_band():
    assert run(cut_out(disc(38))).status == "PASS"
    assert "max_hole_fraction" in broken(run(cut_out(disc(38)), edge_band=0))


def test_lost_alpha_and_an_empty_result_fail():
    assert "no transparency" in run(paste(255, SOURCE, disc())).message
    assert "max_hole_fraction" in broken(run(cut_out(alpha=0)))


def test_leftovers_and_holes_are_components():
    candidate = cut_out()
    candidate[5:15, 10:20, 3], candidate[70:80, 75:85, 3] = 40, 200
    result = run(candidate, max_leftover_fraction=1, max_hole_fraction=1)
    assert broken(result) == {"max_component_area.leftover", "max_component_area.hole"}
    assert places(result) == [("leftover", (10, 5, 20, 15)), ("hole", (75, 70, 85, 80))]


def test_a_lost_strand_is_a_hole_although_the_band_covers_it():
    foreground = disc()
    foreground[2:60, 79:81] = True
    source = paste(SOURCE, (200, 90, 60), foreground & ~disc())
    assert run(cut_out(foreground, source), foreground, source).status == "PASS"
    assert "max_hole_fraction" in broken(run(cut_out(), foreground, source))


def test_a_repainted_foreground_fails():
    assert broken(run(cut_out(rgb=paste(SOURCE, SOURCE + 25.0, disc(20))))) == {"max_changed_fraction"}


@pytest.mark.parametrize("color", [SOURCE, (255, 255, 255), (0, 0, 0)], ids=["old background", "white", "black"])
def test_a_rim_of_another_colour_is_a_fringe(color):
    result = run(cut_out(disc(42), paste(color, SOURCE, disc())))
    assert broken(result) == {"max_fringe_width"}
    assert result.measures[-1].value == pytest.approx(2, abs=0.4)
    assert run(cut_out(disc(42), paste((200, 90, 60), SOURCE, disc()))).status == "PASS"


def test_a_mask_painted_in_gray_does_not_excuse_a_haze():
    hazy = np.dstack([SOURCE, np.where(disc(), 255, 60).astype(np.uint8)])
    assert "max_leftover_fraction" in broken(judge("background_removal", SOURCE, hazy, ~disc() * np.uint8(150)))


def test_what_cannot_be_measured_is_an_error():
    assert "no mask" in judge("background_removal", SOURCE, cut_out()).message
    assert run(cut_out()[1:]).status == "ERROR"
    assert "covers one whole side" in run(cut_out(), edge_band=50).message


def test_a_real_cut_out_meets_its_soft_mask_and_shows_its_fringe_against_a_hard_one(data):
    source, candidate, mask = real_edit(data, "rembg_tiger", "transparent")
    assert judge("background_removal", source, candidate, mask).status == "PASS"
    assert "max_fringe_width" in broken(judge("background_removal", source, candidate, mask.requested))
