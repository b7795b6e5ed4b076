import json
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
import pytest

from pixelfence.testing import assert_contained, assert_covered
from pixelfence.verifier import Code, CoverageContract, Status, VerificationError
from tests.pictures import STRICT, edit, strict, write_example
from tests.pipelines import save

PLATE = [{"frame_number": 1, "target_id": "plate", "x1": 40, "y1": 30, "x2": 100, "y2": 70}]


def spilled():
    source, candidate, mask = edit()
    candidate[6, 10] += 50
    return source, candidate, mask


def street(seed=0):
    """A textured picture, and the same with the plate blacked out."""
    noise = np.random.default_rng(seed).integers(0, 256, (30, 40, 3), dtype=np.uint8)
    source = cv2.resize(noise, (160, 120), interpolation=cv2.INTER_CUBIC)
    hidden = source.copy()
    hidden[26:74, 36:104] = 0
    return source, hidden


def failure(assertion, *arguments, raises=AssertionError, **options):
    """The message, and the folder that its last line points into."""
    with pytest.raises(raises) as caught:
        assertion(*arguments, **options)
    message = str(caught.value)
    return message, Path(message.rpartition("evidence: ")[2]).parent


def names(folder):
    return {file.name for file in folder.iterdir() if not file.name.startswith(".")}


def test_a_contained_edit_returns_its_result_and_writes_nothing(tmp_path):
    result = assert_contained(*edit(), "exact", out=tmp_path / "evidence")
    assert (result.status, result.requested_changed) == (Status.PASS, 16)
    assert not (tmp_path / "evidence").exists()


def test_a_spill_fails_with_the_finding_the_place_and_the_evidence(tmp_path):
    message, folder = failure(assert_contained, *spilled(), STRICT, out=tmp_path / "new" / "evidence")
    assert message.startswith("FAIL PROTECTED_CHANGED: protected region changed: 1/80 pixels")
    assert "1 px at [10, 6, 11, 7]" in message
    assert folder.parent == tmp_path / "new" / "evidence"
    assert folder.name.startswith("pixelfence-test_a_spill_fails")
    assert names(folder) == {"result.json", "mask.png", "overlay.png", "report.html"}


@pytest.mark.parametrize("level", ["full", "crops", "none"])
def test_the_evidence_is_what_the_check_command_writes(level, cli, tmp_path):
    files = write_example(tmp_path, *spilled())
    _, folder = failure(assert_contained, *files, "exact", out=tmp_path, evidence=level)
    assert cli("check", *files, "--contract", "exact", "--evidence", level, "--out", "command").code == 1
    assert names(folder) - {"report.html"} == names(tmp_path / "command") - {"report.html"}
    for name in names(folder) - {"report.html"}:
        assert (folder / name).read_bytes() == (tmp_path / "command" / name).read_bytes()


def test_each_failure_has_a_folder_of_its_own(tmp_path):
    folders = {failure(assert_contained, *spilled(), STRICT, out=tmp_path, evidence="none")[1] for _ in range(2)}
    assert len(folders) == 2


def test_review_does_not_pass(tmp_path):
    contract = strict(gates={"max_protected_fraction": "review"})
    message, _ = failure(assert_contained, *spilled(), contract, out=tmp_path)
    assert message.startswith("REVIEW PROTECTED_CHANGED")


def test_an_error_is_no_assertion_error_so_an_expected_failure_cannot_pass_on_it():
    source, candidate, mask = edit()
    with pytest.raises(VerificationError, match="ERROR SIZE_MISMATCH") as caught:
        assert_contained(source, candidate[:4], mask, STRICT)
    assert not isinstance(caught.value, AssertionError)


def test_an_unwritable_folder_does_not_hide_the_findings(tmp_path):
    (tmp_path / "file").touch()
    message, _ = failure(assert_contained, *spilled(), STRICT, out=tmp_path / "file")
    assert "PROTECTED_CHANGED" in message
    assert "evidence: none could be written" in message


@pytest.mark.parametrize(
    ("assertion", "arguments"), [(assert_contained, (*edit(), STRICT)), (assert_covered, street())]
)
def test_a_misspelt_evidence_level_is_refused_even_when_the_check_would_pass(assertion, arguments):
    with pytest.raises(VerificationError, match="'None' is no level"):
        assertion(*arguments, evidence="None")


def test_a_hidden_target_passes_under_a_contract_file(tmp_path):
    (tmp_path / "contract.yaml").write_text("min_covered_ratio: 0.97")
    result = assert_covered(*street(), PLATE, tmp_path / "contract.yaml")
    assert (result.status, result.contract.min_covered_ratio) == (Status.PASS, 0.97)


def test_an_exposed_target_fails_and_its_pixels_are_kept_only_on_request(tmp_path):
    source, _ = street()
    message, folder = failure(assert_covered, source, source, PLATE, out=tmp_path)
    assert message.startswith("FAIL ")
    assert "UNCOVERED_TARGETS" in message
    assert json.loads((folder / "result.json").read_text())["status"] == "FAIL"
    assert {"report.html", "per-target.csv"} <= names(folder)
    assert not list(folder.rglob("*.png"))
    _, folder = failure(assert_covered, source, source, PLATE, out=tmp_path, evidence="crops")
    assert list(folder.rglob("*-crop-1.png"))


def test_coverage_that_needs_review_does_not_pass(tmp_path):
    source, _ = street()
    contract = CoverageContract(gates={"processing": "review"})
    message, _ = failure(assert_covered, source, source, contract=contract, out=tmp_path)
    assert message.startswith("REVIEW NO_PROCESSING_DETECTED")


def test_frames_that_do_not_correspond_are_an_error(tmp_path):
    for number in range(6):
        save(tmp_path / "source" / f"{number}.png", street(number)[0])
        save(tmp_path / "candidate" / f"{number}.png", street(number + (number == 3))[1])
    with pytest.raises(VerificationError, match="evidence: ") as caught:
        assert_covered(tmp_path / "source", tmp_path / "candidate", out=tmp_path)
    assert caught.value.code is Code.FRAMES_MISALIGNED


def test_nothing_is_added_to_the_start_of_pytest_and_the_import_is_light():
    assert [point.group for point in distribution("pixelfence").entry_points] == ["console_scripts"]
    probe = "import sys, pixelfence.testing; print(*{'av', 'cv2', 'pandas', 'prefect', 'pytest'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).split() == []
