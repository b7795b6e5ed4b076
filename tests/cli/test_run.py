import hashlib
import http.server
import json
import re
import threading
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from pixelfence.verifier import Contract, check_edit
from tests.pipelines import LOGO, PRICE, edited, rewrite, save, write_suite
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("prefect")

CLEAN, BAD = [edited()] * 3, [edited(), edited(LOGO), edited(LOGO)]
FILES = {"run.json", "results.parquet", "junit.xml", "summary.md", "report.html"}


def test_a_run_judges_every_case_and_writes_five_files(cli, tmp_path):
    cases = {"clean": CLEAN, "broken": [edited(), None, edited()], "logo": BAD, "ask": CLEAN, "retry": [BAD, CLEAN]}
    suite = write_suite(tmp_path, cases)
    rewrite(suite, lambda suite: suite["cases"][3].update(oracles=["human"]))
    done = cli("run", suite, "--out", "out", "--json")
    assert (done.code, done.json["status"], done.json["lane"]) == (2, "ERROR", "stored")
    assert [(case["id"], case["status"], case["earliest_boundary"]) for case in done.json["cases"]] == [
        ("clean", "PASS", None),
        ("broken", "ERROR", None),
        ("logo", "FAIL", "composite"),
        ("ask", "REVIEW", None),
        ("retry", "PASS", None),
    ]
    assert done.codes == ["MISSING_ARTIFACT", "PROTECTED_CHANGED", "ORACLE_UNSURE"]
    assert {file.name for file in (tmp_path / "out").iterdir()} >= FILES
    rows = pd.read_parquet(tmp_path / "out/results.parquet")
    assert len(rows) == 6 * 3
    assert rows.query("case == 'retry'").protected_changed.tolist() == [0, 120, 120, 0, 0, 0]
    junit = ElementTree.parse(tmp_path / "out/junit.xml").getroot()
    assert [[child.tag for child in test] for test in junit.iter("testcase")] == [
        [],
        ["error"],
        ["failure"],
        ["skipped"],
        [],
    ]
    assert junit.attrib == {"tests": "5", "failures": "1", "errors": "1", "skipped": "1"}
    stages = json.loads((tmp_path / "out/run.json").read_text())["cases"][2]["attempts"][0]["stages"]
    assert [stage["stage"] for stage in stages] == ["fetch", "validate", "normalize", "compare", "oracle"]
    assert (
        stages[0]["outputs"]["artifact export"]
        == hashlib.sha256((tmp_path / "2/1/export.png").read_bytes()).hexdigest()
    )


def test_report_only_keeps_verdicts_and_still_fails_on_errors(cli, tmp_path):
    suite = write_suite(tmp_path, {"logo": BAD})
    assert cli("run", suite).code == 1
    done = cli("run", suite, "--report-only", "--json")
    assert (done.code, done.json["status"]) == (0, "FAIL")
    (tmp_path / "mask.png").unlink()
    assert cli("run", suite, "--report-only").code == 2


def test_an_empty_selection_is_an_error_and_leaves_no_earlier_pass(cli, tmp_path):
    suite = write_suite(tmp_path, {"clean": CLEAN, "logo": BAD})
    rewrite(suite, lambda suite: suite["cases"][0].update(tiers=["pr"]))
    done = cli("run", suite, "--tier", "pr", "--out", "out")
    assert done.code == 0
    assert "Left out (tier pr): 1 case: logo" in done.out
    done = cli("run", suite, "--tier", "prr", "--out", "out", "--json")
    assert (done.code, done.codes) == (2, ["NO_CASES"])
    assert not any("PASS" in file.read_text() for file in (tmp_path / "out").iterdir())


def test_a_mistyped_flag_leaves_no_earlier_pass(cli, tmp_path):
    suite = write_suite(tmp_path, {"clean": CLEAN})
    assert cli("run", suite, "--out", "out").code == 0
    assert cli("run", suite, "--out", "out", "--teir", "pr").code == 2
    assert not any("PASS" in file.read_text() for file in (tmp_path / "out").iterdir())


def test_a_rerun_reuses_only_what_is_unchanged(cli, tmp_path):
    suite = write_suite(tmp_path, {"one": CLEAN, "two": BAD})
    first = cli("run", suite, "--json").json
    again = cli("run", suite, "--json").json
    assert (again["reused_cases"], again["cases"]) == (2, first["cases"])
    save(tmp_path / "0/1/export.png", edited(PRICE))
    changed = cli("run", suite, "--json").json
    assert (changed["reused_cases"], changed["cases"][0]["status"]) == (1, "FAIL")
    rewrite(suite, lambda suite: suite["contracts"]["strict"].update(max_protected_fraction=0.5))
    loosened = cli("run", suite, "--json").json
    assert (loosened["reused_cases"], loosened["status"]) == (0, "PASS")


def test_a_rotation_takes_its_next_turn_by_itself(cli, tmp_path):
    suite = write_suite(tmp_path, {"a": CLEAN, "b": CLEAN})
    assert {cli("run", suite, "--rotate", 2, "--json").json["cases"][0]["id"] for _ in range(2)} == {"a", "b"}


def test_names_stay_text_and_never_become_paths(cli, tmp_path):
    name = "../../up <b>&|`x`[red]\x1b[2J"
    suite = write_suite(tmp_path / "a/b/suite", {name: BAD})
    before = set(tmp_path.rglob("*"))
    done = cli("run", suite, "--release", "../../rc", "--store", "a/b/store", "--out", "a/b/out")
    assert "[red]" in done.out
    assert "\x1b" not in done.out
    assert cli("show", "../../rc", "--store", "a/b/store", "--export", "a/b/files").code == 1
    assert {path.relative_to(tmp_path / "a/b").parts[0] for path in set(tmp_path.rglob("*")) - before} == {
        "store",
        "out",
        "files",
    }
    test = next(ElementTree.parse(tmp_path / "a/b/out/junit.xml").getroot().iter("testcase"))
    assert test.get("name") == name.replace("\x1b", "\ufffd")
    row = (tmp_path / "a/b/out/summary.md").read_text().splitlines()[-1]
    assert len(re.findall(r"(?<!\\)\|", row)) == 6
    assert "<b>" not in re.sub(r"`[^`]*`", "", row)


def test_show_prints_and_exports_the_exact_files_after_they_are_gone(cli, tmp_path):
    run_id = cli("run", write_suite(tmp_path, {"logo": BAD}), "--release", "rc1", "--json").json["run_id"]
    original = (tmp_path / "0/1/export.png").read_bytes()
    (tmp_path / "0/1/export.png").unlink()
    assert [(run["run_id"], run["status"]) for run in cli("runs", "--json").json["runs"]] == [(run_id, "FAIL")]
    assert hashlib.sha256(original).hexdigest() in cli("show", "rc1", "--case", "logo", "--export", "files").out
    assert (tmp_path / "files/logo/r1.1/export.png").read_bytes() == original
    assert "Did you mean `logo`?" in cli("show", run_id, "--case", "lgo").err
    assert cli("show", "rc2", "--json").codes == ["UNKNOWN_RUN"]


def test_bisect_takes_files_and_signed_urls_and_keeps_no_signature(cli, tmp_path):
    from prefect.client.orchestration import get_client

    write_suite(tmp_path, {"case": [edited(LOGO), edited(), edited(PRICE)]})
    handler = type("Quiet", (http.server.SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        export = f"export=http://127.0.0.1:{server.server_port}/0/1/export.png?signature=hunter2"
        steps = ("service=0/1/service.png", "composite=0/1/composite.png", export)
        done = cli("bisect", "source.png", "mask.png", *steps, "--contract", "exact", "--out", "out", "--json")
        server.shutdown()
    assert (done.code, done.json["earliest_boundary"]) == (1, "service")
    assert [(o["boundary"], tuple(o["bbox"]), o["healed_at"]) for o in done.json["origins"]] == [
        ("service", LOGO, "composite"),
        ("export", PRICE, None),
    ]
    with get_client(sync_client=True) as client:
        told = [str(run.parameters) + run.name for run in client.read_flow_runs()]
    assert "hunter2" not in "".join([done.out, done.err, *told])
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_the_real_edits_reproduce_their_published_percentages(cli, data, tmp_path):
    rows = re.findall(r"^\| (\w+) \|.*?\| ([\d.]+) / ([\d.]+) / ([\d.]+) \|", (data / "README.md").read_text(), re.M)
    published = {name: [float(figure) for figure in figures] for name, *figures in rows}
    assert len(published) == 12
    done = cli("run", ROOT / "manifests/real-edits.yaml", "--json").json
    assert {case["id"] for case in done["cases"]} == set(published)
    [error] = [case for case in done["cases"] if case["status"] == "ERROR"]
    assert (error["id"], error["findings"][0]["code"]) == ("comfy_flux_fill", "SIZE_MISMATCH")
    assert "1024x768 but the source is 1024x769" in error["findings"][0]["message"]

    # The tiger's figures count its foreground from alpha 250, where a mask's cut is at 128.
    tiger = data / "edits/rembg_tiger"
    background = np.asarray(Image.open(tiger / "mask.png"))[..., 3] < 250
    for column, tolerance in enumerate((0, 4, 16)):
        values = {
            "channel_tolerance": tolerance,
            "max_protected_fraction": 1,
            "min_requested_fraction": 0,
            "color": "ignore",
        }
        (tmp_path / "contract.json").write_text(json.dumps(values))
        cli("replay", done["run_id"], "--contract", "contract.json")
        found = {
            case["id"]: edit["protected_changed_fraction"]
            for case in cli("show", "latest", "--json").json["cases"]
            if (edit := case["attempts"][0]["boundaries"][0]["edit"])
        }
        result = check_edit(tiger / "source.jpg", tiger / "candidate.png", background, Contract(**values))
        found["rembg_tiger"] = result.protected_changed_fraction
        assert {name: round(100 * share, 1) for name, share in found.items()} == {
            name: figures[column] for name, figures in published.items() if name != "comfy_flux_fill"
        }


def test_the_demo_finds_what_it_planted(cli, tmp_path):
    done = cli("demo", "--json")
    assert (done.code, done.json["findings"]) == (0, [])
    assert {file.name for file in (tmp_path / "pixelfence-demo").iterdir()} >= FILES

    from pixelfence.cli.demo.planted import BASE, differences
    from pixelfence.evidence.store.runs import open_run
    from pixelfence.evidence.store.store import Store

    assert differences(BASE, list(open_run(Store(".pixelfence"), done.json["run_id"]).cases()))


def test_out_never_clears_away_an_export_or_what_the_user_put_there(cli, tmp_path):
    cli("run", write_suite(tmp_path, {"logo": BAD}))
    cli("show", "latest", "--export", "files")
    save(tmp_path / "files/logo/fixed.png", edited())
    kept = set((tmp_path / "files/logo").rglob("*"))
    files = ("files/logo/source.png", "files/logo/mask.png", "fixed=files/logo/fixed.png")
    assert cli("bisect", *files, "--contract", "exact", "--out", "files").code == 0
    assert cli("show", "latest", "--export", "files").code == 0
    assert tmp_path / "files/logo/fixed.png" in kept & set((tmp_path / "files/logo").rglob("*"))


def test_a_rerun_of_one_case_does_not_stand_for_its_release(cli, tmp_path):
    suite = write_suite(tmp_path, {"clean": CLEAN, "logo": BAD})
    cli("run", suite, "--release", "rc1")
    assert cli("run", suite, "--release", "rc1", "--case", "clean").code == 0
    assert (cli("show", "rc1").code, cli("show", "latest").code) == (1, 0)
    assert cli("run", suite, "--tier", "pr", "--tier=nightly", "--json").codes == ["USAGE"]
