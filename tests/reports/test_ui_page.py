"""The review app, in a real Chromium."""

import shutil
from urllib.parse import urlencode

import numpy as np
import pytest
import yaml
from playwright.sync_api import expect

from pixelfence.evidence.records.cases import CaseBatch
from pixelfence.evidence.store.fetching import fetch_cases
from pixelfence.evidence.store.reviews import all_decisions
from pixelfence.evidence.store.runs import open_run, stage_key
from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.plan import plan_suite, unpack
from tests.pipelines import LOGO, PRICE, edited, painted, save
from tests.reports.browser import settle
from tests.reports.contents import HOSTILE, photograph
from tests.reports.driving import click, color_at, fits, focused, names, on_canvas, point_at, press, samples
from tests.stored_runs import LOOSE, run_release, run_suite

pytestmark = pytest.mark.usefixtures("planted")  # so that its flows run before Playwright takes the event loop
expect.set_options(timeout=60_000)  # only so that a loaded machine does not fail them


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """Four releases. In the third a fault appears, and in the fourth a person must look at every case."""
    folder = tmp_path_factory.mktemp("releases")
    for release, faults in {"1.8": (), "1.9": (), "1.10": (LOGO,)}.items():
        run_release(folder, release, {"cup": edited(*faults), HOSTILE: edited()})
    cases = {"cup": edited(LOGO), HOSTILE: edited(), "jug": edited(), "pot": edited(), "tag": edited(PRICE)}
    run_release(folder, "1.11", cases, oracles=["human"])
    return folder


@pytest.fixture
def folder(releases, tmp_path):
    return shutil.copytree(releases, tmp_path / "copy")


def run_link(folder, release, **more):
    return "#" + urlencode({"run": open_run(Store(str(folder / ".pixelfence")), release).summary.run_id, **more})


def recorded(folder):
    return sorted((one.case, one.decision) for one in all_decisions(Store(str(folder / ".pixelfence"))))


def sign(page, note="looked at it"):
    page.get_by_label("Your name").fill("Ada")
    page.locator("[name=note]").fill(note)
    page.keyboard.press("Enter")


def test_releases_lead_to_a_comparison_and_to_the_case_against_its_base(releases, serve, visit):
    page = visit(serve(releases))
    assert page.locator(".named b").all_inner_texts() == ["1.11", "1.10", "1.9", "1.8"]
    expect(page.locator(".standing")).to_have_text(["FAIL", "FAIL", "PASS", "PASS"])
    page.click("text=Compare with 1.9")
    page.click("[data-change=newly_failing]")
    assert names(page) == ["cup"]
    expect(page.locator(".cell .tag")).to_have_text(["origin"])
    expect(page.locator(".name img")).to_be_visible()
    click(page, ".name")
    press(page, "2")
    page.get_by_label("Against 1.9").check()
    settle(page)
    point_at(page, 66, 15)
    assert (page.inner_text("[data-samples=source] th"), samples(page, "source")[:3]) == (
        "1.9",
        edited()[15, 66].tolist(),
    )
    press(page, "Escape")
    page.get_by_label("Base").select_option(index=1)  # the newest run
    expect(page.locator("[data-change=missing]")).to_be_visible()


@pytest.mark.parametrize(("gate", "status"), [("review", "REVIEW"), ("block", "FAIL")])
def test_a_release_out_of_range_is_not_shown_as_a_pass(tmp_path, serve, visit, gate, status):
    for release, tint in {"v1": 0, "v2": 9}.items():
        run_release(tmp_path, release, {"cup": edited() + np.uint8(tint)}, LOOSE, release_rules={"drifting": gate})
    page = visit(serve(tmp_path))
    expect(page.locator(".standing")).to_have_text([status, "PASS"])
    page.click(".named >> text=v2")
    expect(page.locator(".title .chip")).to_have_text(status)
    expect(page.locator(".verdict .findings")).to_contain_text("left the range")


def test_a_step_in_the_history_comes_first_and_its_points_lead_to_the_case(releases, serve, visit):
    page = visit(serve(releases), "#page=history")
    plot = page.locator(".plots:not(.overall) .plot").first
    assert plot.locator("h2").inner_text() == "cup" and "Stepped up in 1.10" in plot.inner_text()
    page.get_by_label("Measure", exact=True).select_option("max_protected_fraction")
    page.get_by_label("Search").fill("CUP")
    expect(page.locator(".plots:not(.overall) .plot")).to_have_count(1)
    plot.locator("[tabindex='0']").focus()
    press(page, "ArrowLeft")
    assert focused(page) == f"1.10: {120 / (96 * 64 - 24 * 24):.2%}"
    press(page, "ArrowLeft", "Enter")
    expect(page.locator(".title")).to_have_text("PASScup")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("CUP")


def test_the_queue_decides_one_case_by_key_and_a_group_by_button_and_shows_what_follows(folder, serve, visit):
    page = visit(serve(folder), "#page=queue")
    assert page.locator(".tile b").all_inner_texts() == [HOSTILE, "jug", "pot"]
    press(page, "j", "j", "x")
    sign(page, "TEXT")
    expect(page.locator(".complaint")).to_contain_text("placeholder")
    assert "400" in visit.complaints.pop()
    sign(page)
    expect(page.locator(".tile .chip")).to_have_text(["REVIEW", "FAIL", "REVIEW"])
    assert focused(page).startswith("jug")
    page.click("text=Approve all 2")
    sign(page)
    expect(page.locator(".tile .chip")).to_have_text(["PASS", "FAIL", "PASS"])
    assert recorded(folder) == [(HOSTILE, "approve"), ("jug", "reject"), ("pot", "approve")]
    page.click("text=Failing 3")
    expect(page.locator(".bunch .count.FAIL").first).to_be_visible()
    assert sorted(page.locator(".tile b").all_inner_texts()) == ["cup", "jug", "tag"]  # what now fails
    for group in page.locator(".bunch").all():
        group.locator(".tile a").first.press("Shift+W")
        sign(page)
        expect(group).to_contain_text("All decided")
    expect(page.locator(".toast .chip").last).to_have_text("PASS")  # of the run
    page.click("text=Decided >> nth=0")
    expect(page.locator(".log tbody tr")).to_have_count(6)


def test_a_case_shows_its_new_verdict_at_once_and_so_does_its_run(folder, serve, visit):
    page = visit(serve(folder), run_link(folder, "1.11", status="REVIEW"))
    click(page, ".name:has-text('jug')")
    press(page, "+")
    zoom = page.inner_text(".zoom")
    press(page, "y")
    sign(page, HOSTILE)
    expect(page.locator(".title .chip")).to_have_text("PASS")
    assert page.locator(".case .action").all_inner_texts() == ["Reject", "Withdraw"] and HOSTILE in page.inner_text(
        ".decision"
    )
    assert page.inner_text(".zoom") == zoom and page.locator(".case .REVIEW").count() == 0
    press(page, "j")
    assert page.inner_text("h1") == "pot"
    press(page, "Escape")
    expect(page.locator(".name b")).to_have_text([HOSTILE, "pot"])
    page.click("text=Reject 2 cases")
    sign(page)
    expect(page.locator(".tally")).to_have_text("5 cases: 4 failed, 1 passed")


def test_a_drawn_box_or_region_judges_the_case_again_and_gives_the_lines(planted, serve, visit):
    page = visit(serve(planted, read_only=True), run_link(planted, "new", case=HOSTILE))
    assert page.locator(".action").count() == 0

    def draw(key, left, top, right, bottom):
        press(page, "2", key)  # a view with one pane
        frame = page.locator(".stage canvas").bounding_box()
        for corner, act in (((left, top), page.mouse.down), ((right, bottom), page.mouse.up)):
            x, y = on_canvas(page, corner[0] - 0.5, corner[1] - 0.5)
            page.mouse.move(frame["x"] + x, frame["y"] + y)
            act()

    draw("m", *LOGO)
    expect(page.locator(".title .chip")).to_have_text("PASS")
    assert "In the run it is FAIL" in page.inner_text(".trying")
    draw("s", 62, 12, 66, 16)
    expect(page.locator(".top .findings")).to_contain_text("STRICT_REGION_CHANGED")
    settle(page)
    press(page, "1")
    assert color_at(page, 64, 14)[0] > 200
    click(page, ".trial .copy")
    assert yaml.safe_load(page.evaluate("navigator.clipboard.readText()")) == {
        "mask": {"path": "mask.png", "boxes": [list(LOGO)]},
        "strict_regions": [{"name": "region-1", "box": [62, 12, 66, 16]}],
    }
    click(page, ".trial >> text=Clear")
    assert page.locator(".trying").count() == 0 and "PROTECTED_CHANGED" in page.inner_text(".top .findings")


def test_picking_among_the_changes_of_a_maskless_case_makes_its_mask(tmp_path, serve, visit):
    save(tmp_path / "a.png", photograph())
    save(tmp_path / "b.png", painted(photograph(), (30, 40, 110, 120), (200, 150, 230, 180)))
    case = {"id": "hat", "source": "a.png", "mask": "auto", "contract": "instruction", "artifacts": "b.png"}
    (tmp_path / "suite.yaml").write_text(yaml.safe_dump({"schema_version": 1, "name": "free", "cases": [case]}))
    run = run_suite(tmp_path / "suite.yaml", "v1")
    fetched = unpack(plan_suite(str(tmp_path / "suite.yaml"), run.store).batches[0])
    fetch_cases(run.store, fetched)
    run.store.write(stage_key(run.summary.run_id, 0, "fetch"), CaseBatch(cases=fetched))
    changes = run.case("hat").attempts[0].boundaries[0].edit.changes
    page = visit(serve(tmp_path), run_link(tmp_path, "v1", case="hat"))
    assert page.inner_text(".title .chip") == "REVIEW"
    for index, status in enumerate(["FAIL", "PASS"]):
        page.get_by_label("Meant to change").nth(index).check()
        expect(page.locator(".title .chip")).to_have_text(status)
    assert yaml.safe_load(page.inner_text(".lines")) == {"mask": {"boxes": [list(change.bbox) for change in changes]}}


def test_every_page_fits_a_phone_and_a_lost_run_says_so(releases, serve, visit):
    served = serve(releases)
    page = visit(served, width=375)
    for name, shown in {"Runs": ".runs", "History": ".plot", "Compare": ".changes", "Review": ".tile"}.items():
        page.click(f".pages >> text={name}")
        expect(page.locator(shown).first).to_be_visible()
        assert fits(page)
    click(page, ".tile a")
    assert (page.inner_text("h1"), fits(page)) == (HOSTILE, True)
    assert "no single run" in visit(served, "#run=20200101-000000-abcdef").inner_text(".notice")
    assert "404" in visit.complaints.pop()
