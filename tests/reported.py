"""The rows of reported/cases.tsv: inputs that were once misjudged, with their right answers."""

import csv
import shlex

import pytest

from tests.support import DATA

TABLE = DATA / "reported" / "cases.tsv"


def rows(topic):
    """For `parametrize`. Without the real files there is one empty row, which the `data` fixture then skips."""
    if not TABLE.is_file():
        return [pytest.param({}, id="no real files")]
    with TABLE.open(encoding="utf-8", newline="") as file:
        found = [row for row in csv.DictReader(file, delimiter="\t") if row["topic"] == topic]
    return [pytest.param(row, id=f"{row['folder']}: {row['arguments']}") for row in found]


def assert_right_answer(row, cli, data, monkeypatch):
    monkeypatch.chdir(data / "reported" / row["folder"])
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
