"""The review app finishes a reviewer's job, in a real Chromium."""

import pytest
import yaml
from playwright.sync_api import expect

from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.evidence.analysis.reviews.queue import review_queue
from pixelfence.evidence.store.reviews import all_decisions
from tests import scenery
from tests.pipelines import EXACT, LOGO, MASK_BOX, edited, judged, painted, rewrite, save, source, write_suite
from tests.reports.driving import click, focused, press
from tests.stored_runs import run_release, run_suite

expect.set_options(timeout=60_000)  # only so that a loaded machine does not fail them
ASKING = {"oracles": ["human"]}


def sign(page, note="looked at it"):
    page.get_by_label("Your name").fill("Bo")
    page.locator("[name=note]").fill(note)
    page.keyboard.press("Enter")


def save_mask(page):
    """It returns the change that was shown."""
    press(page, "v")
    shown = page.locator(".diff").inner_text()
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)
    return shown


def maskless(folder, images):
    return run_release(folder, "v1", images, EXACT | {"min_requested_fraction": 0.1}, mask="auto")


def test_maskless_cases_are_worked_off_by_keyboard_the_most_severe_first(tmp_path, serve, visit):
    run = maskless(tmp_path, {"cup": edited(), "hat": painted(source(), (8, 8, 50, 50), LOGO), "jug": edited(LOGO)})
    page = visit(serve(tmp_path), "#page=queue")
    assert page.locator(".tile b").all_inner_texts() == ["hat", "cup", "jug"] and "severity" in page.inner_text(".tile")
    press(page, "j", "Enter", "C")
    assert page.locator(".change input:checked").count() == 2
    assert "+  mask: {boxes: [[8, 8, 50, 50], [60, 10, 72, 20]]}" in save_mask(page)
    expect(page.locator("h1")).to_have_text("cup")
    press(page, "c")
    save_mask(page)
    expect(page.locator("h1")).to_have_text("jug")
    press(page, "c")  # and not the logo
    save_mask(page)
    expect(page.locator(".title")).to_have_text("FAILjug")
    press(page, "Escape")
    expect(page.locator(".segments a")).to_have_text(["To review 0", "Failing 1", "Decided"])
    again = {name: case.status for name, case in judged(tmp_path / "suite.yaml").items()}
    assert (again, review_queue(run.store)) == ({"cup": "PASS", "hat": "PASS", "jug": "FAIL"}, [])


def test_a_tick_shows_before_the_server_answers(tmp_path, serve, visit):
    run = maskless(tmp_path, {"cup": edited(LOGO)})
    page = visit(serve(tmp_path), f"#run={run.summary.run_id}&case=cup")
    in_the_same_task = """() => {
        dispatchEvent(new KeyboardEvent("keydown", { key: "c" }));
        const [box, status] = [".change input", ".trial [role=status]"].map((one) => document.querySelector(one));
        return [box.checked, status.innerText];
    }"""
    assert page.evaluate(in_the_same_task) == [True, "Judging it again…"]
    expect(page.locator(".title .chip")).to_have_text("FAIL")


def test_damage_that_touches_the_request_or_lies_in_its_box_is_not_permitted_with_it(tmp_path, serve, visit):
    corner, neck, damage = [(4, 4, 60, 20), (4, 20, 20, 60)], (20, 46, 36, 47), (36, 40, 50, 54)
    run = maskless(tmp_path, {"cup": painted(source(), *corner, neck, damage)})
    page = visit(serve(tmp_path), f"#run={run.summary.run_id}&case=cup")
    for index, status in enumerate(["FAIL", "PASS"]):
        page.get_by_label("Meant to change").nth(index).check()
        expect(page.locator(".title .chip")).to_have_text(status)


def test_a_save_that_fails_says_so_and_writes_nothing(tmp_path, serve, visit):
    run, suite = maskless(tmp_path, {"cup": edited()}), tmp_path / "suite.yaml"
    page = visit(serve(tmp_path), f"#run={run.summary.run_id}&case=cup")
    press(page, "c", "v")
    page.wait_for_selector(".diff")
    rewrite(suite, lambda written: written["contracts"]["strict"].update(channel_tolerance=3))
    before = suite.read_text()
    page.keyboard.press("Enter")
    expect(page.locator("dialog .complaint")).to_contain_text("the contract of cup changed")
    assert suite.read_text() == before and "400" in visit.complaints.pop()
    press(page, "Escape")
    click(page, ".trial >> text=Clear")

    held = []
    page.route("**/api/decisions*", lambda route: held.append(route))
    press(page, "y")
    sign(page)
    press(page, "Escape")
    held[0].fulfill(status=500, body="Internal Server Error")
    page.unroute("**/api/decisions*")
    expect(page.locator(".alarm")).to_contain_text("Not saved. The server failed")
    assert "500" in visit.complaints.pop() and all_decisions(run.store) == []


def test_a_trial_heeds_decisions_and_the_lock_and_saving_keeps_the_suites_placeholders(cli, tmp_path, serve, visit):
    suite = write_suite(tmp_path, {"cup": [edited(LOGO)] * 3, "hat": [edited(LOGO)] * 3}, mask="{release}/mask.png")
    (tmp_path / "v1").mkdir()
    (tmp_path / "mask.png").rename(tmp_path / "v1/mask.png")
    run = run_suite(suite, "v1")
    decide(run, ["hat"], "reject", reviewer="Ada", note="smeared")
    served = serve(tmp_path)
    tried = served.post("trial", {"boxes": [LOGO]}, run=run.summary.run_id, case="hat")
    assert [finding["code"] for finding in tried["page"]["case"]["findings"]] == ["REVIEW_REJECTED"]
    assert yaml.safe_load(tried["lines"]) == {"mask": {"path": "{release}/mask.png", "boxes": [list(LOGO)]}}

    rewrite(suite, lambda written: written.update(mask="v1/mask.png"))
    assert cli("lock", suite).code == 0
    page = visit(served, f"#run={run_suite(suite, 'v2').summary.run_id}&case=cup")
    press(page, "m")
    click(page, "text=type its edges")
    for side, value in zip(("right", "bottom", "left", "top"), (*LOGO[2:], *LOGO[:2]), strict=True):
        page.get_by_label(f"Shape 1, {side}").fill(str(value))
        press(page, "Tab")
    expect(page.locator(".caveat")).to_contain_text("The suite is locked")
    expect(page.locator(".title .chip")).to_have_text("PASS")
    click(page, "text=Save…")
    sign(page, "the logo was meant")
    expect(page.locator(".toast")).to_contain_text("Saved: cup")
    again = judged(suite)["cup"]
    assert (again.status, again.version) == ("PASS", 2)
    visit.complaints[:] = [one for one in visit.complaints if "400" not in one]  # a box half typed


def test_a_protected_region_is_held_to_drift_where_the_contract_is(tmp_path, serve, visit):
    save(tmp_path / "a.png", scenery.scene())
    save(tmp_path / "b.jpg", scenery.redrawn(scenery.scene(), scenery.SPOT), quality=70)
    case = {"id": "cup", "source": "a.png", "artifacts": "b.jpg", "mask": {"boxes": [list(scenery.SPOT)]}}
    (tmp_path / "suite.yaml").write_text(yaml.safe_dump({"name": "one", "contract": "instruction", "cases": [case]}))
    run = run_suite(tmp_path / "suite.yaml")
    page = visit(serve(tmp_path), f"#run={run.summary.run_id}&case=cup")
    press(page, "s")
    click(page, "text=type its edges")
    [region] = yaml.safe_load(page.inner_text(".lines"))["strict_regions"]
    assert region["max_local_change"] == run.case("cup").fixture.boundaries[0].contract.max_local_change
    assert "channel_tolerance" not in region and page.inner_text(".title .chip") == "PASS"


def test_overturning_a_rejection_takes_reading_it_and_can_be_withdrawn(tmp_path, serve, visit):
    run = run_release(tmp_path, "v1", {"cup": edited()}, **ASKING)
    page = visit(serve(tmp_path), f"#run={run.summary.run_id}&case=cup")
    decide(run, ["cup"], "reject", reviewer="Ada", note="the table is smeared")
    press(page, "y")
    sign(page)
    expect(page.locator(".theirs")).to_contain_text("the table is smeared")
    press(page, "Enter")
    assert len(all_decisions(run.store)) == 1
    press(page, "Space", "Enter")
    expect(page.locator(".title .chip")).to_have_text("PASS")
    press(page, "u")
    sign(page, "I looked at the wrong one")
    expect(page.locator(".decision")).to_contain_text("Rejected by Ada")


@pytest.mark.parametrize(
    ("name", "listed", "shown"), [("runs", ".named b", ["v2", "v1"]), ("queue", ".tile b", ["cup", "hat"])]
)
def test_a_new_run_appears_without_a_reload_and_the_keyboard_keeps_its_place(
    tmp_path, serve, visit, name, listed, shown
):
    run_release(tmp_path, "v1", {"cup": edited()}, **ASKING)
    page = visit(serve(tmp_path), f"#page={name}")
    page.locator(f"a:has({listed.split()[1]})").first.focus()
    before = focused(page)
    run_release(tmp_path, "v2", {"hat": painted(edited(), MASK_BOX, by=1)}, **ASKING)
    expect(page.locator(listed)).to_have_text(shown)
    assert focused(page) == before


def test_each_part_of_a_mask_is_listed_and_the_untouched_one_leads_to_its_place(tmp_path, serve, visit):
    run = run_release(
        tmp_path, "v1", {"cup": edited()}, {"extend": "exact"}, mask={"boxes": [list(MASK_BOX), list(LOGO)]}
    )
    page = visit(serve(tmp_path), f"#run={run.summary.run_id}&case=cup")
    assert page.locator(".listed .chip").all_inner_texts() == ["untouched", "changed"]
    click(page, ".listed button")
    assert page.inner_text(".position b") == "x 60, y 10"
