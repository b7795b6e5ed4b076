"""What a report holds, and what it must not."""

import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pixelfence.evidence.store.runs import open_run
from pixelfence.evidence.store.store import Store, blob_key
from pixelfence.reports.html import run_report, single_report
from pixelfence.reports.html.places import framing_for
from pixelfence.reports.output_folder import InputNames, OutputFolder
from pixelfence.verifier.outcomes import Code, VerificationError
from tests import footage
from tests.pipelines import LOGO, edited, mask, painted, save, source
from tests.reports.contents import HOSTILE, Contents


def check(cli, tmp_path, before, after, drawn, *options, contract="exact"):
    files = save("a.png", before), save("b.png", after), save("m.png", drawn)
    cli("check", *files, "--contract", contract, "--out", "out", *options)
    return Contents(tmp_path / "out")


def holds(box, place):
    return box[0] <= place[0] and box[1] <= place[1] and box[2] >= place[2] and box[3] >= place[3]


def test_a_small_run_is_one_file_with_exact_samples_each_kept_once(planted):
    assert not (planted / "out" / "report-files").exists()
    found = Contents(planted / "out")
    view = found.view("logo")
    assert (found.samples(view["source"]) == source()).all()
    assert (found.samples(view["candidate"]) == edited(LOGO)).all()
    assert (found.samples(view["failing"])[..., 0] == painted(np.zeros((64, 96), np.uint8), LOGO, by=1)).all()
    assert view["histogram"]["protected"][100] == 12 * 10
    assert found.view(HOSTILE)["candidate"] == view["candidate"]
    assert len(found.texts) == len(set(found.texts))


def test_an_anonymization_shows_no_pixels_unless_asked(planted, report):
    found = Contents(planted / "out")
    assert not found.shown("faces") and not any("thumbnail" in view for view in found.views("faces"))
    crops = Contents(report("--evidence", "crops")).shown("faces")
    exposed = [footage.box_on(number) for number in (3, 4, 7)]
    assert len(crops) == 3
    assert all(any(holds((a - 12, b - 12, c + 12, d + 12), crop) for a, b, c, d in exposed) for crop in crops)


@pytest.mark.parametrize(("options", "shown"), [((), False), (("--no-concealment",), True)])
def test_cover_shows_frames_only_when_nothing_is_to_be_hidden(planted, cli, tmp_path, options, shown):
    media = planted / "street.mp4", planted / "slipped.mp4"
    assert cli("cover", *media, "--targets", planted / "faces.csv", "--out", "out", *options).code == 1
    assert bool(Contents(tmp_path / "out").blobs()) is shown


def test_a_cover_that_cannot_be_evaluated_says_why_and_shows_nothing(planted, cli, tmp_path):
    assert cli("cover", planted / "street.mp4", planted / "source.png", "--out", "out").code == 2
    found = Contents(tmp_path / "out")
    assert (found.overview["rows"][0]["codes"], found.blobs()) == (["SIZE_MISMATCH"], [])


def test_level_none_carries_the_mask_and_nothing_else(report):
    found = Contents(report("--evidence", "none"))
    views = [view for row in found.overview["rows"] for view in found.views(row["id"])]
    masks = {found.text(patch["data"]) for view in views if "zones" in view for patch in view["zones"]["patches"]}
    assert masks == {text for text in found.texts if not text.startswith("{")}
    assert '"rgba"' not in "".join(found.texts)


def test_level_crops_shows_the_same_place_before_and_after_its_birth_and_no_clean_case(report):
    found = Contents(report("--evidence", "crops"))
    [box] = found.shown(HOSTILE)
    assert holds(box, LOGO) and (box[2] - box[0]) * (box[3] - box[1]) <= 96 * 64 / 4
    assert (found.samples(found.view(HOSTILE, 0)["candidate"]) == edited()[box[1] : box[3], box[0] : box[2]]).all()
    assert found.shown("clean") == found.shown("small") == set()


def test_crops_of_a_change_everywhere_do_not_add_up_to_the_picture(cli, tmp_path):
    boxes = check(cli, tmp_path, source(), edited() + np.uint8(1), mask(), "--evidence", "crops").shown()
    assert 0 < sum((right - left) * (bottom - top) for left, top, right, bottom in boxes) <= 96 * 64 / 4


@given(
    st.integers(16, 3000), st.integers(16, 3000), st.floats(0, 1, exclude_max=True), st.floats(0, 1, exclude_max=True)
)
def test_a_crop_holds_its_pixel_wherever_that_is(width, height, across, down):
    x, y = int(across * width), int(down * height)
    [box] = framing_for("crops", [(x, y, x + 1, y + 1)], (width, height), 0).boxes
    assert holds(box, (x, y, x + 1, y + 1)) and holds((0, 0, width, height), box)


def test_a_huge_picture_is_a_preview_that_keeps_one_bad_pixel_and_its_true_samples(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(single_report, "FEW_WHOLE_PIXELS", 1000)
    before = np.tile(source(), (8, 8, 1))[:511, :767]
    after = painted(before, (8, 8, 32, 32), (701, 401, 702, 402))
    found = check(cli, tmp_path, before, after, np.pad(mask(), ((0, 447), (0, 671))))
    view = found.view()
    preview, detail = view["candidate"]["patches"]
    left, top, right, bottom = detail["box"]
    assert preview["step"] == 2 and holds(detail["box"], (701, 401, 702, 402))
    assert (found.samples(view["candidate"], 1) == after[top:bottom, left:right]).all()
    assert np.argwhere(found.samples(view["failing"])[..., 0]).tolist() == [[200, 350]]


def test_no_metadata_and_no_signed_url_reaches_a_report(cli, tmp_path):
    exif = Image.Exif()
    exif[0x010E] = "at 12 Secret Lane"
    exif.get_ifd(0x8825)[2] = (51.0, 30.0, 0.0)
    files = save("a.jpg", source(), exif=exif), save("b.jpg", edited(), exif=exif), save("m.png", mask())
    cli("check", *files, "--contract", "exact", "--out", "out")
    found = Contents(tmp_path / "out")
    assert found.blobs() and not any(b"Exif" in blob or b"Secret" in blob for blob in found.blobs())
    url = "https://user:hunter2@files.invalid/a.png?X-Amz-Signature=hunter2"
    error = VerificationError(Code.MISSING_ARTIFACT, f'"{url}" does not exist.')
    single_report.export_check_error(error, OutputFolder(tmp_path / "out"), InputNames(url, url, url), "full")
    text = Contents(tmp_path / "out").everything
    assert "files.invalid/a.png" in text and "hunter2" not in text


def test_a_purged_or_corrupt_blob_is_a_note(planted, report, tmp_path):
    store = shutil.copytree(planted / ".pixelfence", tmp_path / "store")
    run = open_run(Store.open(str(store)), "new")
    (store / blob_key(run.case("logo").attempts[0].boundaries[-1].artifact.sha256)).write_bytes(b"other")
    (store / blob_key(run.case("faces").fixture.source.sha256)).unlink()
    found = Contents(report("--evidence", "full", store=store))
    assert "no longer has its hash" in found.view("logo")["note"] and "source" in found.view("logo")
    assert "purged" in found.view("faces")["note"] and "candidate" in found.view("clean")
    shutil.rmtree(store / "blobs")
    found = Contents(report("--evidence", "full", store=store))
    assert found.blobs() == [] and len(found.page("faces")["exhibits"][0][-1]["frames"]) > 0


def test_a_run_beyond_the_budget_pictures_the_worst_and_gives_the_command_for_the_rest(
    report, cli, tmp_path, monkeypatch
):
    monkeypatch.setattr(run_report, "CLEAN_PIXELS", 0)
    monkeypatch.setattr(run_report, "TROUBLED_PIXELS", 1)
    found = Contents(report())
    assert [row["id"] for row in found.overview["rows"] if "thumbnail" in row] == ["gap"]
    cli(*shlex.split(found.page(HOSTILE)["commands"][0]["line"])[1:])
    assert Contents(tmp_path / "pixelfence-report").shown(HOSTILE) == {(0, 0, 96, 64)}


def test_the_commands_to_copy_work_in_a_shell(planted, report, cli, tmp_path, monkeypatch):
    store = shutil.copytree(planted / ".pixelfence", tmp_path / "my store")
    found = Contents(report(store=store))

    def follow(case, purpose):
        [line] = [command["line"] for command in found.page(case)["commands"] if command["purpose"].startswith(purpose)]
        line = line.replace("NAME", "Ada").replace("TEXT", "'looks right'")
        words = subprocess.check_output(["sh", "-c", f'pixelfence() {{ printf "%s\\0" "$@"; }}; {line}'], text=True)
        return cli(*words.split("\0")[:-1])

    assert follow(HOSTILE, "Export").code == 1
    assert len(list(tmp_path.glob("export-*/*/r1.1/*.png"))) == 3
    assert follow("-ask me", "Approve").code == 0
    monkeypatch.chdir(planted)
    assert follow("-ask me", "Run this case").code == 0
    assert "--store" not in Contents(planted / "out").page("logo")["commands"][0]["line"]


def test_a_mistyped_name_leaves_the_last_report_in_place(planted, report, cli):
    out = report("--case", "logo")
    for wrong in (("nwe",), ("new", "--base", "odl"), ("new", "--case", "lgoo")):
        assert cli("report", *wrong, "--store", planted / ".pixelfence", "--out", out, "--json").codes in (
            ["UNKNOWN_RUN"],
            ["NO_CASES"],
        )
    assert {"report.html", "run.json", "junit.xml"} <= {file.name for file in out.iterdir()}


def test_the_report_of_a_check_imports_no_prefect_pandas_or_s3fs(tmp_path):
    files = [save(tmp_path / f"{n}.png", pixels) for n, pixels in enumerate((source(), edited(), mask()))]
    script = (
        "import sys; from pixelfence.cli.main import run; "
        f"run(['check', *{files}, '--contract', 'exact', '--out', {str(tmp_path / 'out')!r}]); "
        "sys.exit(any(name in sys.modules for name in ('prefect', 'pandas', 's3fs')))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
    assert Contents(tmp_path / "out").overview["status"] == "PASS"
