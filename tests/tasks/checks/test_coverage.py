"""Coverage as a kind of case: folders of frames, origins by frame, and oracles on each target frame."""

import pytest

from pixelfence.cli.demo.scene import street_frames
from tests.footage import blurred, rows, scene, write_rows
from tests.pipelines import codes, judged, save

SUITE = """\
name: frames
boundaries: [service, composite, export]
cases:
  - {id: clip, source: reference, targets: targets.csv, artifacts: "{boundary}"}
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
    case = judge(tmp_path, reference=frames, **steps)
    assert case.status == "FAIL"
    assert [(origin.boundary, origin.frames, origin.healed_at) for origin in case.origins] == [
        ("service", (2,), "composite"),
        ("composite", (5,), None),
        ("export", (7,), None),
    ]


def test_a_dropped_frame_is_an_error_with_an_origin(tmp_path):
    good = blurred(scene())
    case = judge(tmp_path, reference=scene(), service=good, composite=good[:-1], export=good[:-1])
    assert (codes(case), case.earliest_boundary) == (["FRAME_COUNT_MISMATCH"], "composite")


@pytest.mark.parametrize(("exposed", "status"), [((), "PASS"), ((2,), "FAIL")])
def test_the_text_oracle_reads_every_target_frame(tmp_path, exposed, status):
    lines = ["frame_number,target_id,x1,y1,x2,y2"]
    for number, (frame, (left, top, right, bottom)) in zip((1, 2), street_frames(), strict=False):
        hidden = frame.copy()
        if number not in exposed:
            hidden[top:bottom, left:right] = 0
        save(tmp_path / f"reference/{number}.png", frame)
        save(tmp_path / f"export/{number}.png", hidden)
        lines.append(f"{number},plate,{left},{top},{right},{bottom}")
    (tmp_path / "targets.csv").write_text("\n".join(lines))
    suite = SUITE.replace("service, composite, ", "") + "oracles: [{name: text, targets: true}]\n"
    (tmp_path / "suite.yaml").write_text(suite)
    [oracle] = judged(tmp_path / "suite.yaml")["clip"].attempts[0].boundaries[0].oracles
    assert oracle.status == status
    assert [finding.message[:7] for finding in oracle.findings] == [f"frame {number}" for number in exposed]
