"""The page, in a real Chromium."""

import json
import re
import shutil
from urllib.parse import urlencode

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from pixelfence.reports.html import bundles
from pixelfence.reports.html.run_report import write_run_report
from pixelfence.reports.output_folder import OutputFolder
from pixelfence.verifier.media import encode_png
from tests.pipelines import LOGO, PRICE, edited, mask, painted, save, source
from tests.reports.browser import settle
from tests.reports.contents import HOSTILE, Contents, photograph
from tests.reports.driving import canvas, click, color_at, fits, focused, link_of, names, point_at, press, samples
from tests.stored_runs import run_release

MIDDLE = (66, 15)  # of LOGO


def test_the_overview_puts_the_worst_first_and_marks_origins(planted, visit):
    page = visit(planted / "out")
    assert page.inner_text(".tally") == "10 cases: 3 could not be evaluated, 3 failed, 1 needs a review, 3 passed"
    assert page.locator(".name .chip").all_inner_texts() == ["ERROR"] * 3 + ["FAIL"] * 3 + ["REVIEW"] + ["PASS"] * 3

    def cells(case):
        found = page.locator(f'tr:has(.name b:text-is("{case}")) .cell').all()
        return [
            (one.locator(".mark").get_attribute("aria-label"), *one.locator(".tag").all_inner_texts()) for one in found
        ]

    assert cells("logo") == [("PASS",), ("FAIL", "origin"), ("FAIL",)]
    assert cells("healed") == [("FAIL", "origin"), ("PASS", "healed"), ("PASS",)]
    assert cells("gap") == [("PASS",), ("ERROR", "origin?"), ("FAIL", "origin?")]
    assert page.locator(".bar").all_inner_texts()[-1].split() == ["3", "attempts", "1"]
    first, delivered = (text.split() for text in page.locator(".rate").all_inner_texts()[:2])
    assert ("4/7" in first, "3/7" in delivered) == (True, True)


def test_filters_narrow_the_grid_and_live_in_the_address(planted, visit):
    page = visit(planted / "out")
    click(page, "[data-status=FAIL]")
    assert set(names(page)) == {"logo", "faces", HOSTILE}
    press(page, "/", *"logo")
    assert names(page) == ["logo", HOSTILE]  # whose hint speaks of a logo
    assert names(visit(planted / "out", "#" + page.url.partition("#")[2])) == ["logo", HOSTILE]
    click(page, "text=Clear filters")
    click(page, "[data-change=newly_failing]")
    assert names(page) == ["logo"]
    click(page, "text=Clear filters")
    click(page, ".group:has-text('at export')")
    assert names(page) == ["small"]


def test_the_keyboard_reaches_a_case_its_neighbors_and_the_way_back(planted, visit):
    page = visit(planted / "out", "#status=PASS")
    press(page, "j", "j", "Enter")
    assert page.inner_text("h1") == "retried"
    press(page, "a", "[")
    assert page.inner_text(".still[aria-pressed=true] b") == "composite"
    assert page.url.endswith("#case=retried&attempt=1&boundary=composite")
    assert page.inner_text(".broken").endswith("%")
    press(page, "j")
    assert page.inner_text("h1") == "clean"
    press(page, "?")
    expect(page.locator("dialog")).to_contain_text("Next or previous boundary")
    press(page, "Escape", "Escape")
    assert (names(page), page.evaluate("document.activeElement.querySelector('b').innerText")) == (
        ["healed", "retried", "clean"],
        "clean",
    )


def test_each_view_draws_what_it_names(planted, visit):
    page = visit(planted / "out", "#case=logo")
    before, after = source()[15, 66].tolist(), edited(LOGO)[15, 66].tolist()
    assert page.inner_text(".still[aria-pressed=true] b") == "composite"  # the origin
    red, green, _ = color_at(page, *MIDDLE)
    assert red > 200 and green < 40 and np.ptp(color_at(page, 85, 50)) < 8
    outlines = canvas(page)
    press(page, "o")
    for color in ((0, 200, 255), (143, 227, 192), (255, 220, 0)):  # the mask, the halo and the strict region
        near = [(np.abs(picture - color).max(axis=2) < 100).sum() for picture in (outlines, canvas(page))]
        assert near[0] > near[1] + 100
    press(page, "2")
    assert color_at(page, *MIDDLE) == after
    page.get_by_label("Wipe position").fill("100")
    settle(page)
    assert color_at(page, *MIDDLE) == before
    press(page, "5")
    assert color_at(page, 85, 50) == [0, 0, 0] != color_at(page, *MIDDLE)
    press(page, "3")
    still = page.evaluate("document.querySelector('canvas').toDataURL()")
    page.wait_for_function("still => document.querySelector('canvas').toDataURL() !== still", arg=still, polling=100)
    seen = set()
    for _ in range(2):
        press(page, "3")
        seen.add(tuple(color_at(page, *MIDDLE)))
    assert seen == {tuple(before), tuple(after)}


def test_zoom_is_shared_survives_switching_and_stays_sharp(planted, visit):
    page = visit(planted / "out", "#case=logo")
    fitted = page.inner_text(".zoom")
    point_at(page, *MIDDLE, clicking=True)
    zoomed = page.inner_text(".zoom")
    assert int(zoomed[:-1]) > 2 * int(fitted[:-1]) and page.inner_text(".position b") == "x 66, y 15"
    press(page, "o", "4", "]")
    assert page.inner_text(".zoom") == zoomed
    drawn = canvas(page)
    middle, quarter = len(drawn) // 2 + 6, drawn.shape[1] // 4
    for pixels, centre in ((source(), quarter), (edited(LOGO), 3 * quarter)):
        assert (drawn[middle : middle + 8, centre + 6 : centre + 14] == pixels[15, 66]).all()
    box = page.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 200 - int(zoomed[:-1]) // 100, box["y"] + 100)
    page.mouse.up()
    settle(page)
    assert (canvas(page)[middle, 3 * quarter + 6] == edited(LOGO)[15, 67]).all()
    press(page, "0")
    click(page, ".place:has-text('Worst pixel')")
    assert (page.inner_text(".zoom"), page.inner_text(".position b")) == ("2400%", "x 60, y 10")


def test_the_inspector_reads_sixteen_bits_and_color_under_alpha(cli, tmp_path, visit):
    before = np.random.default_rng(1).integers(0, 65536, (64, 96, 4), dtype=np.uint16)
    before[40, 70], before[50, 80] = (1, 2, 3, 0), (60001, 258, 7, 300)
    after = before.copy()
    after[8:32, 8:32] ^= 0x8000
    after[50, 80, 3] = 65535
    (tmp_path / "a.png").write_bytes(encode_png(before))
    (tmp_path / "b.png").write_bytes(encode_png(after))
    assert (
        cli("check", "a.png", "b.png", save(tmp_path / "m.png", mask()), "--contract", "exact", "--out", "out").code
        == 1
    )
    page = visit(tmp_path / "out")
    assert (samples(page, "source"), samples(page, "candidate")) == ([60001, 258, 7, 300], [60001, 258, 7, 65535])
    point_at(page, 70, 40, clicking=True)
    assert (samples(page, "source"), page.inner_text("[data-delta]")) == ([1, 2, 3, 0], "delta 0")
    press(page, "ArrowLeft")
    assert samples(page, "candidate") == after[40, 69].tolist()
    point_at(page, 10, 10)
    assert samples(page, "candidate") == after[10, 10].tolist() and "requested" in page.inner_text(".position")
    press(page, "2", "b")
    assert color_at(page, 70, 40) == [0, 0, 0]
    press(page, "b")
    assert color_at(page, 70, 40) == [255, 255, 255]


def test_the_inspector_keeps_stored_samples_apart_from_converted_ones(cli, tmp_path, visit, data):
    profile = Image.open(data / "colour" / "adobe_rgb.jpg").info["icc_profile"]
    files = save("a.png", source()), save("b.png", edited(), icc_profile=profile), save("m.png", mask())
    assert cli("check", *files, "--contract", "exact", "--color", "convert", "--out", "out").code == 1
    page = visit(tmp_path / "out")
    point_at(page, 80, 50)
    assert samples(page, "candidate") == [*edited()[50, 80], 255]
    assert samples(page, "compared candidate")[3] == 65535


def test_the_drift_view_shows_the_score_that_failed(cli, tmp_path, visit):
    noise = np.random.default_rng(2).integers(0, 3, (64, 96, 3), dtype=np.uint8)
    files = save("a.png", source()), save("b.png", edited(LOGO) + noise), save("m.png", mask())
    done = cli("check", *files, "--contract", "drift", "--out", "out", "--json")
    page = visit(tmp_path / "out", "#view=drift")
    assert color_at(page, *MIDDLE)[0] == 255 and color_at(page, 85, 55)[0] < 70
    left, top, right, bottom = done.json["local_changes"][0]["bbox"]
    x, y = (int(part.split()[1]) for part in page.inner_text(".position b").split(","))
    assert left <= x < right and top <= y < bottom  # it opens there, and not on the noise
    assert page.locator(".place b").all_inner_texts() == ["Local change 1"]
    point_at(page, *MIDDLE)
    score = float(page.locator(".position span:has-text('drift')").inner_text().split()[1])
    assert done.json["contract"]["max_local_change"] < score <= done.json["local_changes"][0]["score"] + 0.1


def test_a_size_mismatch_shows_its_hint_and_both_pictures(cli, tmp_path, visit):
    files = save("a.png", source()), save("b.png", edited()[:56]), save("m.png", mask())
    done = cli("check", *files, "--contract", "exact", "--out", "out", "--json")
    page = visit(tmp_path / "out")
    assert page.inner_text(".findings .chip.ERROR") == "SIZE_MISMATCH"
    assert done.json["hints"][0]["message"] in page.inner_text(".hint")
    assert page.get_attribute(".viewer", "data-mode") == "side"


def test_markup_in_names_is_text_and_commands_are_copied(planted, visit):
    page = visit(planted / "out", "#" + urlencode({"case": HOSTILE}))
    assert page.inner_text("h1") == HOSTILE and page.locator("img[src=x]").count() == 0
    click(page, ".command .copy")
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text(".command code")
    assert HOSTILE in visit(planted / "out", "#case=logo").inner_text(".measures")


def test_every_kind_of_case_opens_and_fits_a_phone(planted, visit):
    page = visit(planted / "out", width=375)
    listed = names(page)
    assert fits(page)
    click(page, ".name")
    for name in listed:
        assert (page.inner_text("h1"), fits(page)) == (name, True)
        press(page, "[", "j")
    assert "no case" in visit(planted / "out", "#case=absent").inner_text(".notice")


def test_the_theme_follows_the_system_until_it_is_switched(planted, visit):
    page = visit(planted / "out")
    red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    page.emulate_media(color_scheme="dark")
    dark = page.evaluate(red)
    press(page, "t")
    assert dark < 50 and page.evaluate(red) > 200
    page.emulate_media(color_scheme="light")


def test_the_policy_stops_a_script_that_is_not_ours(planted, visit, tmp_path):
    html = (planted / "out" / "report.html").read_text()
    (tmp_path / "report.html").write_text(html.replace("</body>", "<script>document.title = 'ran'</script></body>"))
    assert visit(tmp_path).title() != "ran"
    assert "Content Security Policy" in visit.complaints.pop()


def test_a_large_report_loads_from_its_folder_and_says_when_that_is_lost(report, visit, monkeypatch):
    monkeypatch.setattr(bundles, "INLINE_BYTES", 30_000)
    monkeypatch.setattr(bundles, "_BUNDLE_BYTES", 10_000)
    out = report()
    page = visit(out)
    loaded = page.locator(".thumbnail img")
    expect(loaded.first).to_be_visible()
    click(page, ".name:has-text('logo')")
    point_at(page, *MIDDLE)
    assert samples(page, "candidate") == [*painted(source(), LOGO)[15, 66], 255]
    shutil.rmtree(out / "report-files")
    assert "Keep the folder report-files beside this file" in visit(out, "#case=logo").inner_text(".notice")
    assert all("ERR_FILE_NOT_FOUND" in complaint for complaint in visit.complaints)
    visit.complaints.clear()


def test_search_reads_hints_and_the_words_of_rows_and_retried_cases_have_a_filter(planted, visit):
    page = visit(planted / "out")
    for search, found in {
        "3 attempts, 2 not clean": ["retried"],
        "newly failing": ["logo"],
        "origin?": ["gap"],
    }.items():
        page.fill("[type=search]", search)
        assert names(page) == found
    page.fill("[type=search]", "added mark")  # only in the advice of a hint
    assert {"logo", "healed"} <= set(names(page)) and "clean" not in names(page)
    click(page, "text=Clear filters")
    click(page, "[data-only=retried]")
    assert names(page) == ["retried"]


def test_a_link_keeps_the_zoom_and_the_previous_boundary_which_the_inspector_then_reads(planted, visit):
    page = visit(planted / "out", "#case=healed&boundary=composite&view=side")
    page.get_by_label("Against service").check()
    settle(page)
    press(page, "+", "+")
    page.locator(".stage canvas").press("Shift+ArrowLeft")
    page.mouse.move(0, 0)
    page.locator(".stage canvas").blur()
    link = link_of(page)
    drawn = page.inner_text(".zoom"), canvas(page)
    page = visit(planted / "out", link)
    assert page.inner_text(".zoom") == drawn[0] and np.abs(canvas(page) - drawn[1]).mean() < 1
    press(page, "0", "2")
    point_at(page, 25, 52, clicking=True)  # in PRICE, which the service changed and the composite restored
    assert page.inner_text("[data-samples=source] th") == "service"
    assert (samples(page, "source")[:3], page.inner_text("[data-delta]")) == (
        edited(PRICE)[52, 25].tolist(),
        "delta 100",
    )
    press(page, "5")  # the map is of the source
    assert (page.inner_text("[data-samples=source] th"), page.inner_text("[data-delta]")) == ("source", "delta 0")


def test_the_keyboard_keeps_its_place_on_next_case_and_show_more(planted, visit, tmp_path):
    page = visit(planted / "out", "#case=logo")
    page.get_by_label("Next case").focus()
    seen = set()
    for _ in range(8):  # past the last case
        press(page, "Enter")
        seen.add(page.inner_text("h1"))
        assert focused(page) == "Next case"
    assert {"-ask me", "clean"} <= seen
    html = (planted / "out" / "report.html").read_text()
    overview = Contents(planted / "out").overview
    many = overview | {"rows": [overview["rows"][-1] | {"id": f"case-{number}"} for number in range(103)]}
    data = json.dumps(many).replace("<", "\\u003c")
    (tmp_path / "report.html").write_text(re.sub(r'(?<=id="overview">).*?(?=</script>)', lambda _: data, html))
    page = visit(tmp_path)
    page.locator(".more").press("Enter")
    press(page, "Tab")
    assert focused(page).startswith("case-101")


def test_on_a_phone_an_origin_brings_its_picture_into_sight_and_a_long_id_leaves_the_status_there(tmp_path, visit):
    long, bad = "catalogue_" * 25, [edited(), edited(LOGO), edited(LOGO)]
    base = run_release(tmp_path, "v0", {long: edited()})
    run = run_release(tmp_path, "v1", {long: [bad, bad, bad], "other": edited()})
    write_run_report(run, OutputFolder(tmp_path / "out"), base=base)
    page = visit(tmp_path / "out", width=375)
    click(page, ".changes summary")
    boxes = [shown.bounding_box() for shown in page.locator(".changes .chip, .name .chip, .cell").all()]
    assert len(boxes) == 3 + 2 + 6 and all(box["x"] + box["width"] <= 375 for box in boxes)
    click(page, ".name")
    page.set_viewport_size({"width": 375, "height": 600})
    expect(page.locator(".title .chip")).to_be_in_viewport(ratio=1)
    expect(page.locator(".stage canvas")).not_to_be_in_viewport()
    click(page, "button.birth")
    expect(page.locator(".stage canvas")).to_be_in_viewport(ratio=0.95)


def test_a_case_without_a_mask_shows_its_changes_as_numbered_crops(cli, tmp_path, visit):
    before, after = photograph(), painted(photograph(), (30, 40, 110, 120), (200, 150, 230, 180))
    done = cli(
        "check", save("a.png", before), save("b.png", after), "--contract", "instruction", "--out", "out", "--json"
    )
    page = visit(tmp_path / "out")
    assert page.locator(".change .number").all_inner_texts() == ["1", "2"]
    assert f"{done.json['changes'][1]['area']:,} px" in page.locator(".change").nth(1).inner_text()
    middle = "one => [...one.getContext('2d').getImageData(one.width / 2, one.height / 2, 1, 1).data]"
    for name, pixels in {"before": before, "after": after}.items():
        found = page.get_by_label(f"Change 2, {name}").evaluate(middle)
        assert np.abs(found[:3] - pixels[155:175, 205:225].mean(axis=(0, 1))).max() < 45
    fitted = page.inner_text(".zoom")
    click(page, ".crops:has-text('2')")
    assert int(page.inner_text(".zoom")[:-1]) > 2 * int(fitted[:-1])


def test_a_pass_says_what_it_did_not_check(cli, tmp_path, visit):
    files = save("a.png", source()), save("b.png", edited()), save("m.png", mask())
    done = cli("check", *files, "--contract", "exact", "--out", "out", "--json")
    assert done.json["not_checked"][0].replace("`", "") in visit(tmp_path / "out").inner_text(".unchecked")
