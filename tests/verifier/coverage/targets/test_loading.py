import json
import random
import tracemalloc

from pixelfence.verifier.coverage.targets import MAX_TARGETS_BYTES, target_set
from pixelfence.verifier.outcomes import Code, VerificationError
from tests.verifier.coverage.targets.samples import HEADER, boxes, coco, cvat, cvat_box, load, painted, refusal


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_TARGETS_BYTES + 1)
    tracemalloc.start()
    refusal(path, Code.LIMIT_EXCEEDED)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20


def test_endless_rows_are_refused(monkeypatch):
    monkeypatch.setattr(target_set, "MAX_DECLARATIONS", 50)
    rows = (dict(zip(HEADER.split(","), (1, key, 0, 0, 5, 5), strict=True)) for key in range(10**12))
    assert "over 1,000,000 boxes" in refusal(rows, Code.LIMIT_EXCEEDED)


def test_files_that_would_swell_in_memory_are_refused():
    refusal('{"images": [' + "[]," * 3_000_000, Code.LIMIT_EXCEEDED)
    refusal("1,1,1,1,5,5\n" * 1_100_000, Code.LIMIT_EXCEEDED)
    refusal("<annotations>" + "<a>" * 100, Code.LIMIT_EXCEEDED)
    refusal(coco({"segmentation": {"size": [30, 40], "counts": [0] * 1_000_001}}), Code.LIMIT_EXCEEDED)
    refusal(cvat(f'<polygon frame="0" points="{"1,1;" * 20_000}"/>'), Code.LIMIT_EXCEEDED)
    assert "nested too deeply" in refusal('{"a":' * 100_000)
    assert "too long" in refusal(HEADER + "\n" + "," * 2**21)


def test_damaged_files_raise_nothing_but_verification_errors():
    shapes = '<polygon frame="3" points="1,1;9,1;5,9"/>'
    shapes += '<mask frame="6" rle="1,3,2" left="5" top="6" width="3" height="2"/>'
    runs = {"segmentation": {"size": [30, 40], "counts": "0`U1"}, "track_id": 3}
    samples = [
        f"{HEADER},required\n1,a,1,1,5,5,yes\n4,a,2,2,9,9,yes\n",
        "1,1,1,1,5,5,1,1,1\n3,1,-2,4,9,9,1,1,0\n",
        cvat(
            cvat_box(0, extra='rotation="30"') + shapes,
            "<stop_frame>9</stop_frame><frame_filter>step=2</frame_filter>",
        ),
        json.dumps(
            coco(
                runs,
                {"bbox": [1, 1, 4, 4]},
                {"segmentation": [[1, 1, 9, 1, 5, 90]]},
                images=[{"id": 1, "frame_number": 2}],
            )
        ),
    ]
    pieces = [
        *'0-,;"<[{\n\0é.',
        "",
        "1e999",
        "-7",
        "null",
        "[]",
        "{}",
        "true",
        "NaN",
        "9" * 30,
        "9" * 5000,
        '"\\ud800"',
        "1e-300",
    ]
    rng = random.Random(0)
    read = 0
    for sample in samples:
        assert boxes(load(sample))
        digits = [index for index, mark in enumerate(sample) if mark.isdigit()]
        for _ in range(800):
            at = rng.choice(digits) if rng.random() < 0.7 else rng.randrange(len(sample))
            try:
                targets = load(sample[:at] + rng.choice(pieces) + sample[at + rng.choice((0, 1, 1, 4)) :])
            except VerificationError as error:
                assert error.message.encode().startswith(b"t")
                continue
            read += 1
            assert all(painted(target).any() for frame in range(1, 11) for target in targets.on_frame(frame))
    assert read > 200
