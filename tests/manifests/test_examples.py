"""The example suites do what their comments say, on the demo's files."""

import shutil

import pytest

from pixelfence.cli.demo.planted import write_demo
from pixelfence.reports.output_folder import OutputFolder
from tests.support import ROOT

CLEAN = ("PASS", None, [])
EXPECTED = {
    ("attempts", None): {"remove-cup": CLEAN},
    ("regions-and-oracles", "demo-1"): {"logo-redrawn": CLEAN, "remove-cup": CLEAN, "alpha-lost": CLEAN},
    ("regions-and-oracles", "demo-2"): {
        "logo-redrawn": ("FAIL", "service", ["STRICT_REGION_CHANGED"]),
        "remove-cup": CLEAN,
        "alpha-lost": ("FAIL", "export", ["ORACLE_FAILED"]),
    },
    ("video", "demo-1"): {"blur-plate": CLEAN},
    ("video", "demo-2"): {
        "blur-plate": ("FAIL", "composite", ["TARGET_STILL_VISIBLE", "UNCOVERED_TARGETS", "UNPROCESSED_FRAMES"])
    },
}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")
    write_demo(OutputFolder(checkout / "pixelfence-demo"))
    return shutil.copytree(ROOT / "manifests" / "examples", checkout / "manifests" / "examples")


def test_no_example_is_left_out(examples):
    assert {file.stem for file in examples.iterdir()} == {name for name, _ in EXPECTED}


@pytest.mark.parametrize(("name", "release"), EXPECTED)
def test_an_example_finds_what_its_comments_say(name, release, examples, cli, prefect):
    finished = cli("run", examples / f"{name}.yaml", *(["--release", release] if release else []), "--json")
    found = {
        case["id"]: (case["status"], case["earliest_boundary"], sorted({one["code"] for one in case["findings"]}))
        for case in finished.json["cases"]
    }
    assert found == EXPECTED[name, release]
    assert finished.code == (1 if release == "demo-2" else 0)
