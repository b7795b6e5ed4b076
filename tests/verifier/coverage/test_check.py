import csv
import io
import subprocess
import sys
import threading

import numpy as np
import pytest

from pixelfence.verifier import CoverageContract, CoverageResult, VerificationError, check_coverage
from pixelfence.verifier.coverage import check
from pixelfence.verifier.coverage.check import measure_coverage
from pixelfence.verifier.coverage.pairing import read_pairs
from tests.footage import blurred, box_on, codes, row, rows, scene, treated, write_video

FRAME, BOX, ELSEWHERE = scene()[0], box_on(1), box_on(18)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Frames 3 and 4 lost their blur."""
    folder = tmp_path_factory.mktemp("check")
    return write_video(folder / "a.mp4", scene(), crf=12), write_video(folder / "b.mp4", blurred(scene(), {3, 4}))


def test_a_frame_that_breaks_every_rule_carries_every_code(clips):
    result = check_coverage(*clips, rows())
    assert (result.status, result.policy, result.failed_frames) == ("FAIL", "target_coverage_every_frame", (3, 4))
    assert codes(result) == ["UNPROCESSED_FRAMES", "UNCOVERED_TARGETS", "TARGET_STILL_VISIBLE"]
    assert list(result.exposures[0].codes) == codes(result)
    timeline = [(one.first_frame, one.last_frame, one.state) for one in result.targets[0].ranges]
    assert timeline == [(1, 2, "covered"), (3, 4, "visible"), (5, 8, "covered")]
    assert CoverageResult.model_validate_json(result.model_dump_json()) == result


def test_regions_are_linked_into_a_track_with_its_gap(clips):
    result = check_coverage(*clips)
    (track,) = result.tracks
    assert (result.policy, track.frames) == ("generic_change_every_frame", 6)
    assert [(gap.first_frame, gap.last_frame) for gap in track.gaps] == [(3, 4)]


def test_permitted_absence_is_still_reported(clips):
    result = check_coverage(*clips, contract=CoverageContract(allow_unprocessed=True, concealment=False))
    assert (result.status, result.failed_frames, codes(result)) == ("PASS", (), ["UNPROCESSED_FRAMES"])
    assert result.exposures[0].first_frame == 3


def test_users_choose_which_rules_decide(clips):
    early = rows([1, 2])
    assert check_coverage(*clips, early).failed_frames == (3, 4)
    assert check_coverage(*clips, early, CoverageContract(require="targets", concealment=False)).status == "PASS"
    wrong_place = FRAME, treated(FRAME, ELSEWHERE), [row(BOX)]
    assert codes(check_coverage(*wrong_place)) == ["UNCOVERED_TARGETS", "TARGET_STILL_VISIBLE"]
    assert check_coverage(*wrong_place, CoverageContract(require="generic")).status == "PASS"
    gates = {"coverage": "review", "concealment": "report"}
    assert check_coverage(*wrong_place, CoverageContract(gates=gates)).status == "REVIEW"


def test_an_optional_target_is_measured_but_never_fails():
    result = check_coverage(FRAME, treated(FRAME, BOX), [row(BOX), row(ELSEWHERE, id="sign", required="false")])
    assert result.status == "PASS"
    assert [target.ranges[0].state for target in result.targets] == ["covered", "visible"]


def test_a_short_gap_is_checked_and_a_long_one_is_reported(clips):
    keyframes = rows([1, 8])
    assert check_coverage(*clips, keyframes, CoverageContract(require="targets", max_gap=6)).failed_frames == (3, 4)
    result = check_coverage(*clips, keyframes, CoverageContract(require="targets"))
    assert (result.status, codes(result)) == ("REVIEW", ["TARGET_GAP", "TRACK_LOST"])
    assert (result.exposures[0].first_frame, result.exposures[-1].last_frame) == (2, 7)
    assert {exposure.status for exposure in result.exposures} == {"REVIEW"}
    assert [one.state for one in result.targets[0].ranges] == ["covered", "gap", "covered"]


def test_a_target_on_a_frame_that_the_video_lacks_is_invalid(clips):
    with pytest.raises(VerificationError) as error:
        check_coverage(*clips, rows([8, 9]))
    assert error.value.code == "INVALID_TARGETS"


def test_targets_that_an_offset_leaves_unchecked_do_not_pass(tmp_path, clips):
    trimmed = write_video(tmp_path / "trimmed.mp4", blurred(scene())[2:])
    with pytest.raises(VerificationError, match="none of the frames"):
        check_coverage(clips[0], trimmed, rows([1, 2]), CoverageContract(frame_offset=-2))


def test_containment_allows_codec_noise_and_nothing_else(tmp_path, clips):
    contained = CoverageContract(containment=True)
    frames = blurred(scene())
    frames[1] = treated(frames[1], (150, 4, 180, 24), np.zeros_like)
    frames[4] = np.zeros_like(FRAME)
    frames[6] = np.maximum(frames[6], 25) - 25
    result = check_coverage(clips[0], write_video(tmp_path / "leaky.mp4", frames), rows(), contained)
    assert (result.status, codes(result), result.failed_frames) == ("FAIL", ["PROTECTED_CHANGED"], (2, 5, 7))
    with pytest.raises(VerificationError, match="needs targets"):
        check_coverage(*clips, contract=contained)


def test_tables_have_a_row_for_each_frame_and_keep_ids_as_text(clips):
    tables = measure_coverage(*clips, [row(box_on(n), n, "=1+1") for n in (1, 4)]).tables
    frames, targets = (list(csv.DictReader(io.StringIO(tables.csv(name).decode()))) for name in ("frames", "targets"))
    assert [one["processed"] for one in frames] == ["true"] * 2 + ["false"] * 2 + ["true"] * 4
    assert [one["interpolated"] for one in targets] == ["false", "true", "true", "false"]
    assert targets[0]["target_id"] == "'=1+1"


def test_no_exposure_of_a_flickering_video_is_cut_off(tmp_path):
    bare, box = FRAME[32:96, 16:80], (6, 8, 54, 56)
    hidden, numbers = treated(bare, box, np.zeros_like), range(1, 421)
    clips = (
        write_video(tmp_path / f"{name}.mkv", frames, codec="ffv1")
        for name, frames in (("a", [bare] * 420), ("b", [bare, hidden] * 210))
    )
    result = check_coverage(*clips, [row(box, number) for number in numbers], CoverageContract(concealment=False))
    assert [exposure.first_frame for exposure in result.exposures] == list(numbers[::2])
    assert [one.first_frame for one in result.targets[0].ranges] == list(numbers)


def test_a_misspelt_setting_is_an_error_with_its_line(tmp_path):
    (path := tmp_path / "contract.yaml").write_text("containment: true\nregions:\n  min_aera: 4\n")
    with pytest.raises(VerificationError, match=r"line 3.*min_area"):
        CoverageContract.from_file(path)


def test_the_models_load_without_the_video_stack():
    code = "import sys, pixelfence.verifier.coverage.targets; print({'av', 'cv2', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_number_of_cores_changes_no_measurement(clips, monkeypatch):
    tables = []
    for cores in (1, 8):
        monkeypatch.setattr(check, "usable_cores", lambda cores=cores: cores)
        tables.append(list(measure_coverage(*clips, rows()).tables))
    assert len(tables[0]) == 8
    assert tables[0] == tables[1]


def test_no_decoder_outlives_a_reading_that_stops_early(clips):
    before = threading.active_count()
    assert [number for number, *_ in read_pairs(*clips, numbers=[2])] == [2]
    assert threading.active_count() == before
