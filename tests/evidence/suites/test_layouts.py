import numpy as np
import pytest
import yaml

from tests.clips import background, ball, with_ball, write_clip, write_frames
from tests.pipelines import LOGO, codes, edited, judged, mask, save, source

LAYOUTS = {
    "a folder for each case": ("{}/source.png", "{}/mask.png", "{}/service.png", "{}/export.png"),
    "retries in folders": ("{}/Original.png", "{}/Mask.png", "{}/1/service.png", "{}/1/export.png"),
    "roles in names": ("{}_source.png", "{}_mask.png", "{}_service.png", "{}_export.png"),
    "a bare source": ("{}.png", "{}-mask.png", "{}-service.png", "{}-export.png"),
    "a folder for each role": ("inputs/{}.png", "masks/{}_mask.png", "service/{}.png", "export/{}.png"),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_init_writes_a_suite_that_runs(cli, tmp_path, layout):
    for name, export in (("red_cup", edited()), ("007 #1: {mug}", edited(LOGO))):
        for pattern, image in zip(layout, (source(), mask(), edited(), export), strict=True):
            save(tmp_path / "shots" / pattern.format(name), image)
    assert cli("init", "shots", "--json").json["boundaries"] == ["service", "export"]
    found = {case.id: (case.status, case.earliest_boundary) for case in judged(tmp_path / "shots/suite.yaml").values()}
    assert found == {"red_cup": ("PASS", None), "007 #1: {mug}": ("FAIL", "export")}


def test_init_never_guesses_a_convention_or_overwrites_a_suite(cli, tmp_path):
    for name, image in (
        ("source", source()),
        ("mask", np.dstack([mask()] * 4)),
        ("candidate", edited()),
        ("a/b", mask()),
    ):
        save(tmp_path / f"cup/{name}.png", image)
    save(tmp_path / "stray.png", source())
    said = cli("init").out
    assert "needs a decision" in said
    assert "stray.png" in said
    assert "MASK_AMBIGUOUS" in codes(judged(tmp_path / "suite.yaml")["cup"])
    (tmp_path / "suite.yaml").write_text("mine")
    assert cli("init", "--json").codes == ["OUTPUT_ERROR"]
    assert (tmp_path / "suite.yaml").read_text() == "mine"


def test_init_in_an_empty_folder_shows_the_layouts_it_knows(cli):
    done = cli("init")
    assert done.code == 2
    assert "cup/source.png" in done.err


def drafted(cli, tmp_path, outputs, marked=None):
    """The contract of each case at each boundary, and what `init` said."""
    for name, image in outputs.items():
        folder = save(tmp_path / f"{name}.png", image).rpartition("/")[0]
        save(f"{folder}/source.png", source())
        save(f"{folder}/mask.png", mask() if marked is None else marked)
    said = " ".join(cli("init", "--json").json["notes"])
    suite = yaml.safe_load((tmp_path / "suite.yaml").read_text())
    boundaries = [one if isinstance(one, dict) else {} for one in suite["boundaries"]]
    own = [case.get("contract", suite["contract"]) for case in suite["cases"]]
    return [boundary.get("contract", contract) for contract in own for boundary in boundaries], said


PASTED, REDRAWN = edited(), edited() + 1


@pytest.mark.parametrize(
    ("outputs", "contracts", "note"),
    [
        ({"a/output": REDRAWN, "b/output": REDRAWN}, ["drift", "drift"], "output is held to `drift`"),
        ({"a/output": REDRAWN, "b/output": PASTED}, ["exact", "exact"], "output of a differs all over"),
        ({"a/model": REDRAWN, "a/export": REDRAWN}, ["drift", "drift"], "export is held to `drift`"),
        ({"a/model": REDRAWN, "a/export": PASTED}, ["drift", "exact"], "model is held to `drift`"),
        ({"a/model": PASTED, "a/export": REDRAWN}, ["exact", "exact"], "will fail `exact`"),
        ({"a/model": REDRAWN, "a/composite": REDRAWN}, ["drift", "exact"], "will fail `exact`"),
        ({"a/flux": REDRAWN, "a/lama": PASTED}, ["drift", "exact"], "flux is held to `drift`"),
    ],
)
def test_init_allows_drift_unless_the_pipeline_shows_that_it_pastes(cli, tmp_path, outputs, contracts, note):
    found, said = drafted(cli, tmp_path, outputs)
    assert (found, note in said) == (contracts, True)


def test_init_takes_no_pasted_background_for_drift(cli, tmp_path):
    background = np.where(mask()[..., None], source(), source() + 100)
    assert drafted(cli, tmp_path, {"a/output": background}, 255 - mask())[0] == ["exact"]


@pytest.mark.parametrize(
    "names",
    [
        ("ball/source.mp4", "ball/masks", "ball/output.mp4"),
        ("ball.mp4", "ball_mask.mp4", "ball_output.mp4"),
        ("sources/ball.mp4", "masks/ball", "outputs/ball.mp4"),
    ],
)
def test_init_keeps_the_mask_of_a_video_edit(cli, tmp_path, names):
    before, marks, after = (tmp_path / name for name in names)
    for path in (before, marks, after):
        path.parent.mkdir(exist_ok=True)
    write_clip(before, with_ball(background()), crf=12)
    write_clip(after, background())
    masks = [np.dstack([ball(index) * np.uint8(255)] * 3) for index in range(24)]
    (write_clip if marks.suffix else write_frames)(marks, masks)
    assert cli("init", "--json").json["notes"] == []
    case = judged(tmp_path / "suite.yaml")["ball"]
    assert (case.fixture.kind, case.status) == ("video_edit", "PASS")


def test_init_takes_a_video_for_a_redaction_only_if_it_has_targets(cli, tmp_path):
    for name in ("a_source.mp4", "a_output.mp4", "b.mp4", "b_output.mp4", "b_targets.csv", "b_mask.png"):
        (tmp_path / name).touch()
    said = " ".join(cli("init", "--json").json["notes"])
    cases = yaml.safe_load((tmp_path / "suite.yaml").read_text())["cases"]
    assert [(case.get("kind"), case.get("mask")) for case in cases] == [(None, "auto"), ("coverage", None)]
    assert "If a is a redaction" in said and "its mask is not used" in said


def test_init_follows_a_link_to_a_case_elsewhere_but_none_that_leads_back(cli, tmp_path):
    for folder in ("shots/cup", "archive/mug"):
        for name, image in (("source", source()), ("mask", mask()), ("output", edited())):
            save(tmp_path / f"{folder}/{name}.png", image)
    for link, target in (("mug", "archive/mug"), ("newest", "shots/cup"), ("up", ".")):
        (tmp_path / "shots" / link).symlink_to(tmp_path / target)
    cli("init", "shots")
    found = judged(tmp_path / "shots/suite.yaml")
    assert {name: case.status for name, case in found.items()} == {"cup": "PASS", "mug": "PASS"}
