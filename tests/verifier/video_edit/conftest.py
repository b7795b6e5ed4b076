import pytest

from pixelfence.verifier import Contract, check_video_edit
from tests.clips import BOX, background, with_ball, write_clip


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "source.mp4", with_ball(background()), crf=12)


@pytest.fixture
def check(source, tmp_path):
    """Check frames, or a file, as a removal of the ball. Keywords that are not named here go to the contract."""

    def run(frames, mask=None, *, source=source, boxes=None, contract="drift", rate=24, crf=20, options=None, **values):
        candidate = (
            write_clip(tmp_path / "candidate.mp4", frames, rate=rate, crf=crf) if isinstance(frames, list) else frames
        )
        boxes = [BOX] * (mask is None) if boxes is None else boxes
        limits = Contract.from_file(contract).with_values(values)
        return check_video_edit(source, candidate, mask, limits, boxes=boxes, **options or {})

    return run
