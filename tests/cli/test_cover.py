import json
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
import numpy as np
import pytest
from PIL import Image

from pixelfence.verifier import Detection, Detector
from tests.footage import HEIGHT, WIDTH, blurred, box_on, rows, scene, treated, write_rows, write_video

TABLES = {"per-frame.csv", "per-region.csv", "per-target.csv", "result.json"}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cover")
    source = write_video(folder / "source.mp4", scene(), crf=12)
    candidate = write_video(folder / "candidate.mp4", blurred(scene(), skip={5}))
    return "cover", source, candidate, "--targets", write_rows(folder / "targets.csv", rows())


def files(folder):
    return {file.name for file in folder.rglob("*") if file.is_file() and not file.name.startswith(".")}


def test_the_text_names_the_frame_and_its_time(cli, inputs):
    finished = cli(*inputs)
    assert finished.code == 1
    assert "frame 5, 0.40 s to 0.50 s" in finished.out


def test_flags_override_the_contract_and_are_repeated(cli, inputs, tmp_path):
    (tmp_path / "contract.yaml").write_text("max_gap: 9\nmin_covered_ratio: 0.5\n")
    result = cli(*inputs, "--contract", "contract.yaml", "--max-gap", 2, "--json").json
    assert (result["contract"]["max_gap"], result["contract"]["min_covered_ratio"]) == (2, 0.5)
    assert result["failed_frames"] == [5]
    assert cli(*inputs, "--min-covered-ratio", 90, "--json").codes == ["INVALID_CONTRACT"]
    assert "pixelfence check" in cli(*inputs, "--contract", "drift").err


@pytest.mark.parametrize(
    ("flags", "pictures"),
    [
        ([], set()),
        (["--evidence", "crops"], {"frame-000005-crop-1.png"}),
        (["--no-concealment"], {"frame-000005-crop-1.png", "frame-000005.png"}),
    ],
)
def test_pixels_are_written_only_as_far_as_the_level_allows(cli, inputs, tmp_path, flags, pictures):
    cli(*inputs, "--out", "out", *flags)
    assert files(tmp_path / "out") - {"report.html"} == TABLES | pictures


def test_the_video_needs_full_evidence_and_an_error_replaces_the_last_result(cli, inputs, tmp_path):
    cli(*inputs, "--out", "out", "--evidence", "crops")
    assert cli(*inputs, "--out", "out", "--video", "--json").codes == ["USAGE"]
    assert files(tmp_path / "out") - {"report.html"} == {"result.json"}
    assert json.loads((tmp_path / "out/result.json").read_text())["status"] == "ERROR"


def test_a_mistyped_flag_leaves_no_stale_result(cli, inputs, tmp_path):
    cli(*inputs, "--out", "out")
    assert cli(*inputs, "--out", "out", "--containmnet").code == 2
    assert files(tmp_path / "out") == {"result.json"}
    assert '"status": "ERROR"' in (tmp_path / "out/result.json").read_text()


def test_the_annotated_video_is_what_browsers_play_and_marks_the_exposed_frame(cli, inputs, tmp_path):
    cli(*inputs, "--out", "out", "--evidence", "full", "--video")
    data = (path := tmp_path / "out/annotated.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(path) as container:
        frames = list(container.decode(video=0))
        assert (container.streams.video[0].codec.name, frames[0].format.name) == ("h264", "yuv420p")
    assert [frame.time for frame in frames] == pytest.approx(np.arange(8) / 10)
    corners = [frame.to_ndarray(format="rgb24")[1, 1] for frame in frames]
    assert [red > green for red, green, _ in corners] == [number == 5 for number in range(1, 9)]


def test_a_still_with_odd_sides_gets_a_video_too(cli, tmp_path):
    frame = scene()[0][: HEIGHT - 1, : WIDTH - 1]
    Image.fromarray(frame).save(tmp_path / "a.png")
    Image.fromarray(treated(frame, box_on(1))).save(tmp_path / "b.png")
    assert cli("cover", "a.png", "b.png", "--out", "out", "--evidence", "full", "--video").code == 0
    with av.open(tmp_path / "out/annotated.mp4") as container:
        assert [frame.width for frame in container.decode(video=0)] == [WIDTH]


def test_cover_stays_off_the_heavy_imports(inputs, tmp_path):
    code = (
        "import sys; from pixelfence.cli.main import run; code = run(sys.argv[1:]);"
        "print(code, {'prefect', 'pandas', 's3fs'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, *inputs, "--out", tmp_path]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("1 set()\n")


def test_urls_are_read_and_their_signatures_are_written_nowhere(cli, inputs, tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=inputs[1].parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        names = "source.mp4", "candidate.mp4", "targets.csv", "absent.mp4"
        first, second, targets, absent = (f"http://127.0.0.1:{server.server_port}/{name}?sig=s3cret" for name in names)
        done = cli("cover", first, second, "--targets", targets, "--out", "a", "--evidence", "crops")
        failed = cli("cover", first, absent, "--out", "b", "--json")
        server.shutdown()
    assert (done.code, failed.codes) == (1, ["MISSING_ARTIFACT"])
    assert "frame-000005-crop-1.png" in files(tmp_path)
    assert "s3cret" not in done.out + failed.out
    assert not any(b"s3cret" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


class Corner(Detector):
    def detect(self, rgb):
        return [Detection(box=(8, 8, 48, 48), score=0.9)]


def test_found_targets_that_were_corrected_outlive_the_next_search(cli, tmp_path):
    Image.fromarray(next(iter(scene()))).save("still.png")
    arguments = ("cover", "still.png", "still.png", "--find", f"{__name__}:Corner", "--out", "out")
    cli(*arguments)
    cli(*arguments)
    assert files(tmp_path / "out") == TABLES | {"report.html", "found-targets.csv"}
    found = tmp_path / "out/found-targets.csv"
    found.write_text(corrected := found.read_text().replace("48", "50"))
    assert "pixelfence-found-targets.csv" in cli(*arguments).out
    assert found.read_text() == corrected
