"""The rows of the `cases.tsv` files: inputs that were once misjudged, with their right answers."""

import csv
import shlex

import pytest

from tests.support import DATA

SETS = ("reported", "misjudged")


def rows(topic):
    """For `parametrize`. Without the real files there is one empty row, which the `data` fixture then skips."""
    if not DATA.is_dir():
        return [pytest.param({}, id="no real files")]
    found = []
    for name in SETS:
        with (DATA / name / "cases.tsv").open(encoding="utf-8", newline="") as file:
            found += [row | {"set": name} for row in csv.DictReader(file, delimiter="\t") if row["topic"] == topic]
    return [pytest.param(row, id=f"{row['folder']}: {row['arguments']}") for row in found]


def assert_right_answer(row, cli, data, monkeypatch):
    monkeypatch.chdir(data / row["set"] / row["folder"])
    monkeypatch.setenv("PIXELFENCE_FACE_MODEL", str(data / "models" / "yunet_n_dynamic.onnx"))
    done = cli(*shlex.split(row["arguments"]), "--json")
    assert done.json["status"] in row["status"].split("|"), done.json["findings"]
    for kind, _, expected in (condition.partition("=") for condition in row["also"].split()):
        found = {
            "code": lambda: done.codes,
            "hint": lambda: [hint["cause"] for hint in done.json["hints"][:1]],
            "frames": lambda: [",".join(map(str, done.json["failed_frames"]))],
            "says": lambda: done.out,
        }[kind]()
        assert expected in found
