"""The review app shows nothing that is not so, in a real Chromium."""

from datetime import timedelta

import numpy as np
import pytest
import yaml
from playwright.sync_api import expect

from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.evidence.store.retention import collect_garbage, set_pin
from pixelfence.evidence.suites.plan import Choice
from tests import footage, scenery
from tests.pipelines import LOGO, MASK_BOX, edited, painted, rewrite, save, write_suite
from tests.reports.browser import settle
from tests.reports.driving import canvas, click, on_canvas, press
from tests.stored_runs import run_release, run_suite

expect.set_options(timeout=60_000)  # only so that a loaded machine does not fail them
STRIPES = [38, 42, 51], [96, 103, 120]


def link(run, case, **more):
    return "#" + "&".join(f"{key}={value}" for key, value in {"run": run.summary.run_id, "case": case, **more}.items())


def one_case(folder, release=None, **case):
    (folder / "suite.yaml").write_text(yaml.safe_dump({"name": "one", "cases": [{"id": "cup", **case}]}))
    return run_suite(folder / "suite.yaml", release)


def test_a_strip_that_the_editor_cut_off_is_shown_as_missing(tmp_path, serve, visit):
    files = {"source": save(tmp_path / "a.png", scenery.scene())}
    files["artifacts"] = save(tmp_path / "b.png", scenery.edited()[:, :456])
    run = one_case(tmp_path, **files, mask={"boxes": [list(scenery.BOX)]}, contract="instruction")
    page = visit(serve(tmp_path), link(run, "cup", view="wipe"))
    press(page, "o")
    across, down = on_canvas(page, 470, 100, scenery.SIZE)
    strip = canvas(page)[down : down + 60, across].tolist()
    assert all(color in STRIPES for color in strip) and "missing" in page.inner_text(".legend")
    page.locator(".stage canvas").hover(position={"x": across, "y": down})
    expect(page.locator(".inspector")).to_contain_text("This pixel is missing")


def test_the_history_marks_what_failed_unmeasured_and_what_is_only_known_to_be_enough(tmp_path, serve, visit):
    for release, image in {"v1": edited(), "v2": np.rot90(edited()), "v3": edited()}.items():
        run_release(tmp_path, release, {"cup": image}, {"extend": "exact"})
    page = visit(serve(tmp_path), "#page=history&rule=min_requested_change&boundary=export")
    plot = page.locator(".plots:not(.overall) .plot")
    labels = plot.locator(".columns a").evaluate_all("all => all.map(one => one.ariaLabel)")
    assert labels == ["v1: at least 4", "v2: ERROR, not measured", "v3: at least 4"]
    assert plot.locator("polyline:not(.limit)").get_attribute("points") == ""


def test_the_queue_is_not_clear_while_a_case_is_in_error(tmp_path, serve, visit):
    run_release(tmp_path, "v1", {"cup": edited(), "hat": [edited(), None, edited()]})
    served = serve(tmp_path)
    assert visit(served, "#page=queue").locator(".tile b").all_inner_texts() == ["hat"]
    assert "1 case could not be evaluated" in visit(served, "#page=queue&tab=waiting").inner_text(".elsewhere")


def test_a_tile_shows_and_decides_its_own_request(tmp_path, serve, visit):
    images = [edited(), painted(edited(), MASK_BOX, by=50)]
    suite = write_suite(tmp_path, {"cup": [[image] * 3 for image in images]}, oracles=["human"])
    rewrite(
        suite, lambda s: [one.update(request=name) for one, name in zip(s["cases"][0]["attempts"], "ab", strict=True)]
    )
    run_suite(suite, "v1")
    page = visit(serve(tmp_path), "#page=queue")
    expect(page.locator(".tile img")).to_have_count(2)
    assert len({image.get_attribute("src") for image in page.locator(".tile img").all()}) == 2
    for request, image in zip("ab", images, strict=True):
        click(page, f".tile a:has-text('request {request}')")
        press(page, "2")
        page.get_by_label("Wipe position").fill("0")
        settle(page)
        across, down = on_canvas(page, 20, 20)
        assert canvas(page)[down, across].tolist() == image[20, 20].tolist()
        assert f"request {request}" in page.inner_text(".case .heading")
        press(page, "Escape")


def test_no_decision_is_offered_beside_an_attempt_that_was_not_delivered(tmp_path, serve, visit):
    run = run_release(tmp_path, "v1", {"cup": [[edited(LOGO)] * 3, [edited()] * 3]}, oracles=["human"])
    page = visit(serve(tmp_path), link(run, "cup"))
    assert page.locator(".case .action").all_inner_texts() == ["Approve", "Reject"]
    press(page, "a")
    assert page.locator(".case .action").count() == 0


def test_a_comparison_and_a_case_name_what_they_show_and_a_release_has_its_newest_cases(tmp_path, serve, visit):
    for release in ("v1", "v2"):
        run_release(tmp_path, release, {"cup": edited(), "hat": edited()})
    save(tmp_path / "0/1/export.png", edited(LOGO))
    run_suite(tmp_path / "suite.yaml", "v2", choice=Choice(cases=["cup"]))
    page = visit(serve(tmp_path), "#page=compare")
    expect(page.locator(".title")).to_have_text("FAILplanted: v2 against v1")
    assert page.inner_text(".tally") == "2 cases: 1 failed, 1 passed"
    page.get_by_label("Run", exact=True).select_option(label="planted v1")
    page.get_by_label("Base").select_option(label="planted v2")
    expect(page.locator(".title")).to_have_text("PASSplanted: v1 against v2")
    click(page, ".name")
    assert page.inner_text(".release") == "in planted v1"


def test_a_collected_run_is_no_link(tmp_path, serve, visit):
    first = run_release(tmp_path, "v1", {"cup": edited()}, oracles=["human"])
    decide(first, ["cup"], "approve", reviewer="Ada", note="fine")
    set_pin(first.store, run_release(tmp_path, "v2", {"cup": edited(LOGO)}).summary.run_id, pinned=True)
    collect_garbage(first.store, timedelta(0))
    served = serve(tmp_path)
    page = visit(served, "#page=queue&tab=log")
    assert "(removed)" in page.inner_text(".log") and page.locator(".log a").count() == 0
    page = visit(served, "#page=history")
    links = page.locator(".plot a[href]").evaluate_all("all => all.map(one => one.href)")
    assert links and not any(first.summary.run_id in href for href in links)


@pytest.mark.parametrize("level", ["full", "crops"])
def test_a_late_frame_is_loaded_with_the_base_releases_beside_it(tmp_path, serve, visit, level):
    frame, box = footage.texture(1, 64, 48), (16, 8, 48, 40)
    footage.write_video(tmp_path / "a.mp4", [frame] * 260, crf=0)
    footage.write_video(tmp_path / "v1.mp4", [footage.treated(frame, box)] * 260, crf=0)
    footage.write_video(tmp_path / "v2.mp4", [frame] * 260, crf=0)
    footage.write_rows(tmp_path / "faces.csv", [footage.row(box, number) for number in range(1, 261)])
    case = {"source": "a.mp4", "targets": "faces.csv", "artifacts": "{release}.mp4", "coverage": {"concealment": False}}
    base, run = (one_case(tmp_path, release, **case) for release in ("v1", "v2"))
    page = visit(serve(tmp_path, level=level), link(run, "cup", base=base.summary.run_id, frame=255))
    page.get_by_label("Against v1").check()
    expect(page.locator(".places")).to_contain_text("face: uncovered")
    page.locator(".place").first.click()
    page.locator(".stage canvas").hover(position=dict(zip("xy", (150, 120), strict=True)))
    expect(page.locator("[data-samples=source] th")).to_have_text("v1")
    assert page.inner_text("[data-frame]") == "Frame 255 of 260"
