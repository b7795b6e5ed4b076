import json

import pytest
import yaml

from pixelfence.testing import assert_contained
from pixelfence.verifier import Oracle, OracleContent, OracleVerdict
from tests import pipelines, staged
from tests.clips import BOX, background, ball, harmed, speech, stain, with_ball, write_clip, write_frames

BOXED = ("--box", ",".join(map(str, BOX)), "--contract", "drift")


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    write_clip(folder / "source.mp4", with_ball(background()), crf=12, sound=speech())
    write_clip(folder / "clean.mp4", background(), sound=speech())
    write_clip(folder / "stained.mp4", harmed(background(), [7, 8], stain), sound=speech())
    write_clip(folder / "mute.mp4", harmed(background(), [7, 8], stain))
    write_frames(folder / "masks", [ball(index) for index in range(24)])
    return folder


def test_check_takes_clips_and_leaves_a_result_and_a_report(cli, clips, tmp_path):
    done = cli(
        "check", clips / "source.mp4", clips / "stained.mp4", clips / "masks", "--contract", "drift", "--out", "out"
    )
    assert done.code == 1 and "frames 7-8 (0.25-0.33 s)" in done.out and "2 of 24 failed" in done.out
    assert json.loads((tmp_path / "out/result.json").read_text())["failed_frames"] == [7, 8]
    assert "reel_frames" in (tmp_path / "out/report.html").read_text()


def test_the_flags_for_sound_and_length_reach_the_contract(cli, clips, tmp_path):
    short = write_clip(tmp_path / "short.mp4", background()[:18])
    assert cli("check", clips / "source.mp4", short, *BOXED, "--json").codes == ["FRAMES_LOST", "SOUND_LOST"]
    assert cli("check", clips / "source.mp4", short, *BOXED, "--sound", "ignore", "--max-lost-frames", 6).code == 0


def test_a_clip_beside_a_still_is_an_error(cli, clips):
    done = cli("check", clips / "source.mp4", clips / "masks/1.png", *BOXED, "--json", "--out", "out")
    assert (done.code, done.codes) == (2, ["MULTIPLE_FRAMES"])


def test_an_instruction_is_refused_for_a_clip_and_never_ignored(cli, clips):
    done = cli("check", clips / "source.mp4", clips / "clean.mp4", *BOXED, "--instruction", "paint it blue", "--json")
    assert done.codes == ["USAGE"]


class Teller(Oracle):
    def judge(self, given):
        return OracleVerdict(outcome="fail", message="no", content=[OracleContent(label="account", text="DE89-3704")])


@pytest.mark.parametrize("level", ["full", "none"])
@pytest.mark.parametrize("kind", ["clips", "stills", "no contract"])
def test_what_an_oracle_read_is_written_only_where_pixels_are(cli, clips, tmp_path, kind, level):
    stills = [pipelines.save("a.png", pipelines.source()), pipelines.save("b.png", pipelines.edited())]
    arguments = {
        "clips": [clips / "source.mp4", clips / "clean.mp4", *BOXED],
        "stills": [*stills, "--box", "8,8,32,32", "--contract", "exact"],
        "no contract": stills,
    }
    assert cli("check", *arguments[kind], "--oracle", f"{__name__}:Teller", "--out", "o", "--evidence", level).code == 1
    written = [(tmp_path / "o" / name).read_text() for name in ("result.json", "report.html")]
    assert ["DE89-3704" in text for text in written] == [level == "full"] * 2


def test_assert_contained_takes_clips(clips, tmp_path):
    assert assert_contained(clips / "source.mp4", clips / "clean.mp4", None, "drift", boxes=[BOX]).frame_count == 24
    with pytest.raises(AssertionError, match="FAIL LOCAL_CHANGE: frames 7-8"):
        assert_contained(
            clips / "source.mp4", clips / "stained.mp4", None, "drift", boxes=[BOX], out=tmp_path, evidence="none"
        )
    assert [path.name for path in tmp_path.glob("*/report.html")] == ["report.html"]


def test_a_locked_suite_finds_where_each_fault_of_a_clip_was_born(cli, clips, tmp_path):
    names = {"model": "clean.mp4", "composite": "stained.mp4", "export": "mute.mp4"}
    case = {"id": "ball", "source": str(clips / "source.mp4"), "mask": str(clips / "masks"), "oracles": ["human"]}
    case["artifacts"] = {name: str(clips / file) for name, file in names.items()}
    suite = tmp_path / "suite.yaml"
    suite.write_text(yaml.safe_dump({"name": "clips", "boundaries": [*names], "contract": "drift", "cases": [case]}))
    assert cli("lock", suite).code == 0
    first, again = (next(staged.run(suite, release=release).cases()) for release in ("1", "2"))
    for found in (first, again):
        assert (found.status, found.fixture.kind, found.version) == ("FAIL", "video_edit", 1)
        origins = [(origin.code, origin.boundary, origin.frames) for origin in found.origins]
        assert origins == [("LOCAL_CHANGE", "composite", (7, 8)), ("SOUND_LOST", "export", ())]
    assert first.origins[0].message == "2 frames failed, from frame 7"
    assert again.reused and again.hashes == first.hashes
    assert "2 of 24 frames failed" in cli("show", "2", "--case", "ball").out
    assert cli("report", "2", "--base", "1", "--out", "out").code == 1
    assert "reel_frames" in (tmp_path / "out/report.html").read_text()
    assert "failed_frames" in cli("history", "--case", "ball", "--json").out
    waived = cli("review", "waive", "ball", "--run", "2", "--reviewer", "A", "--reason", "known", "--until", "14d")
    assert waived.code == 0, waived.err
