"""Coverage as a kind of case: folders of frames, origins by frame, and oracles on each target frame."""

import shutil

import pytest

from pixelfence.cli.demo.scene import street_frames
from tests.footage import blurred, rows, scene, write_rows
from tests.pipelines import codes, judged, save
from tests.verifier.coverage.test_whole_file import BARE, CARRIERS, HIDDEN, saved

SUITE = """\
name: frames
boundaries: [service, composite, export]
cases:
  - {id: clip, source: source, targets: targets.csv, artifacts: "{boundary}"}
"""


def judge(tmp_path, **folders):
    for folder, frames in folders.items():
        for number, frame in enumerate(frames, 1):
            save(tmp_path / folder / f"{number}.png", frame)
    (tmp_path / "suite.yaml").write_text(SUITE)
    write_rows(tmp_path / "targets.csv", rows())
    return judged(tmp_path / "suite.yaml")["clip"]


def test_each_lost_frame_is_traced_to_the_step_that_lost_it(tmp_path):
    frames = scene()
    steps = {"service": blurred(frames, {2}), "composite": blurred(frames, {5}), "export": blurred(frames, {5, 7})}
    case = judge(tmp_path, source=frames, **steps)
    assert case.status == "FAIL"
    assert [(origin.boundary, origin.frames, origin.healed_at) for origin in case.origins] == [
        ("service", (2,), "composite"),
        ("composite", (5,), None),
        ("export", (7,), None),
    ]


def test_a_dropped_frame_is_an_error_with_an_origin(tmp_path):
    good = blurred(scene())
    case = judge(tmp_path, source=scene(), service=good, composite=good[:-1], export=good[:-1])
    assert (codes(case), case.earliest_boundary) == (["FRAME_COUNT_MISMATCH"], "composite")


@pytest.mark.parametrize(("exposed", "status"), [((), "PASS"), ((2,), "FAIL")])
def test_the_text_oracle_reads_every_target_frame(tmp_path, exposed, status):
    lines = ["frame_number,target_id,x1,y1,x2,y2"]
    for number, (frame, (left, top, right, bottom)) in zip((1, 2), street_frames(), strict=False):
        hidden = frame.copy()
        if number not in exposed:
            hidden[top:bottom, left:right] = 0
        save(tmp_path / f"source/{number}.png", frame)
        save(tmp_path / f"export/{number}.png", hidden)
        lines.append(f"{number},plate,{left},{top},{right},{bottom}")
    (tmp_path / "targets.csv").write_text("\n".join(lines))
    suite = SUITE.replace("service, composite, ", "") + "oracles: [{name: text, targets: true}]\n"
    (tmp_path / "suite.yaml").write_text(suite)
    [oracle] = judged(tmp_path / "suite.yaml")["clip"].attempts[0].boundaries[0].oracles
    assert oracle.status == status
    assert [finding.message[:7] for finding in oracle.findings] == [f"frame {number}" for number in exposed]


def test_a_hidden_original_is_traced_to_the_step_that_brought_it_back(tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/photo.txt").write_text(f"0 {46 / 192} 0.5 0.25 0.375")
    files = {"photo": saved(BARE), "service": saved(HIDDEN), "composite": CARRIERS["thumbnail"](BARE)}
    for name, content in (files | {"export": files["composite"]}).items():
        (tmp_path / f"{name}.jpg").write_bytes(content)
    suite = SUITE.replace("source,", "photo.jpg,").replace("targets.csv", "labels").replace("y}", "y}.jpg")
    (tmp_path / "suite.yaml").write_text(suite)
    case = judged(tmp_path / "suite.yaml")["clip"]
    assert (case.status, [(one.code, one.boundary) for one in case.origins]) == (
        "FAIL",
        [("HIDDEN_ORIGINAL", "composite")],
    )


def test_found_targets_are_kept_and_a_changed_model_is_never_answered_from_memory(tmp_path, data):
    shutil.copy(data / "models/yunet_n_dynamic.onnx", model := tmp_path / "yunet.onnx")
    shutil.copy(data / "reported/portrait/source.jpg", tmp_path / "photo.jpg")
    (tmp_path / "suite.yaml").write_text(
        "name: faces\nboundaries: [export]\ncases:\n  - {id: photo, source: photo.jpg, artifacts: photo.jpg, "
        "coverage: {find: faces, face_model: yunet.onnx}}\n"
    )
    case = judged(tmp_path / "suite.yaml")["photo"]
    kept = next(tmp_path.rglob(case.attempts[0].boundaries[0].outputs["found"]))
    assert (case.status, kept.read_text().splitlines()[1][:9]) == ("FAIL", "1,face-1,")
    model.unlink()
    model.write_text("another")
    assert codes(judged(tmp_path / "suite.yaml")["photo"]) == ["MISSING_MODEL"]
