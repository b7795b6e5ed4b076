"""The action's shell steps, run from action.yml as a runner would, and its YAML under actionlint."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.pipelines import EXACT, LOGO, edited, rewrite, write_suite
from tests.support import ROOT, unavailable

FOLDER = ROOT / "infra" / "action"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_text("utf-8"))
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
CLEAN, SPILLED = [edited()] * 3, [edited(), edited(LOGO), edited(LOGO)]
FIVE_FILES = {"run.json", "results.parquet", "junit.xml", "summary.md", "report.html"}


@dataclass
class Step:
    code: int
    log: str
    outputs: dict[str, str]
    summary: str

    @property
    def files(self):
        return {file.name for file in Path(self.outputs["folder"]).iterdir() if not file.name.startswith(".")}

    @property
    def commands(self):
        """The workflow commands that a runner would obey."""
        obeyed = re.sub(r"(?ms)^::stop-commands::(\w+)$.*^::\1::$", "", self.log)
        return re.findall(r"(?m)^\s*::([\w-]+)", obeyed)


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def step(tmp_path, workspace):
    def run(name, python=sys.executable, **inputs):
        context = {f"inputs.{key}": entry.get("default", "") for key, entry in ACTION["inputs"].items()}
        context |= {f"inputs.{key.replace('_', '-')}": value for key, value in inputs.items()}
        context["steps.python.outputs.python-path"] = python
        files = {name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_PATH")}
        for file in files.values():
            file.write_text("")
        environment = os.environ | files | {"GITHUB_ACTION_PATH": FOLDER, "RUNNER_TEMP": tmp_path}
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment |= {key: context[value.strip("${} ")] for key, value in STEPS[name]["env"].items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]],
            cwd=workspace,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        return Step(done.returncode, done.stdout, outputs, files["GITHUB_STEP_SUMMARY"].read_text("utf-8"))

    return run


def test_a_pass_succeeds_with_a_summary_and_uploads_nothing(step, workspace, prefect):
    write_suite(workspace, {"clean": CLEAN, "not-chosen": SPILLED})
    done = step("evaluate", suite="suite.yaml", arguments="--case clean\n\n  --workers=1\n")
    assert (done.code, done.outputs["status"], done.outputs["upload"]) == (0, "PASS", "false"), done.log
    assert "pixelfence PASS" in done.summary
    assert done.outputs["run-id"] in done.summary
    assert done.commands == []


RELOCATED_PYTHON = """#!/bin/sh
# As setup-python's build outside /opt/hostedtoolcache. It makes a `pixelfence` that has the same need.
case "$LD_LIBRARY_PATH" in */tool/lib*) ;; *) echo "libpython3.12.so.1.0: cannot open" >&2; exit 127 ;; esac
[ "$2" != venv ] || { mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; cp "$0" "$3/bin/pixelfence"; }
"""


def test_python_finds_its_library_on_a_self_hosted_runner(step, tmp_path):
    for file, text in {"bin/python": RELOCATED_PYTHON, "lib/libpython3.12.so.1.0": ""}.items():
        (tmp_path / "tool" / file).parent.mkdir(parents=True)
        (tmp_path / "tool" / file).write_text(text)
    (python := tmp_path / "tool/bin/python").chmod(0o755)
    assert [step(name, python).code for name in ("install", "evaluate")] == [0, 0]
    assert subprocess.run([tmp_path / "pixelfence-venv/command/pixelfence"]).returncode == 0


def test_a_failure_fails_the_step_and_uploads_neither_the_store_nor_pixels(step, workspace, tmp_path, prefect):
    write_suite(workspace, {"spilled": SPILLED}, evidence="full")
    before = set(workspace.rglob("*"))
    done = step("evaluate", suite="suite.yaml")
    assert (done.code, done.outputs["status"], done.outputs["upload"]) == (1, "FAIL", "true"), done.log
    assert "| `spilled` | `composite` |" in done.summary
    assert done.commands == ["error"]
    assert STEPS["upload"]["with"]["path"] == "${{ steps.evaluate.outputs.folder }}"
    assert done.files == FIVE_FILES
    assert (tmp_path / "pixelfence-store").is_dir()
    assert set(workspace.rglob("*")) == before

    shown = step("evaluate", suite="suite.yaml", evidence="suite", report_only="true")
    assert (shown.code, shown.outputs["status"], shown.outputs["upload"]) == (0, "FAIL", "true"), shown.log
    assert shown.commands == ["warning"]
    bare, pictured = (Path(one.outputs["folder"], "report.html").read_text("utf-8") for one in (done, shown))
    assert len(pictured) - len(bare) > edited().size  # noise does not compress


def test_review_fails_the_step_and_odd_characters_stay_text(step, workspace, prefect):
    odd = """-x $(touch made) `touch made` 'é"; touch made #"""
    suite = write_suite(workspace, {"::add-mask::id": SPILLED})
    rewrite(suite, lambda content: content["cases"][0].update(tiers=[odd]))
    rewrite(
        suite,
        lambda content: content["contracts"].update(strict=EXACT | {"gates": {"max_protected_fraction": "review"}}),
    )
    suite.rename(workspace / f"{odd}.yaml")
    done = step("evaluate", suite=f"{odd}.yaml", release=f"{odd}\nstatus=PASS", tier=odd, store=odd, upload="never")
    assert (done.code, done.outputs["status"], done.outputs["upload"]) == (3, "REVIEW", "false"), done.log
    assert json.loads(Path(done.outputs["folder"], "run.json").read_bytes())["release"] == f"{odd}\nstatus=PASS"
    assert (workspace / odd).is_dir()
    assert not (workspace / "made").exists()
    assert "::add-mask::id" in done.log
    assert done.commands == ["error"]


def test_an_error_fails_the_step_even_in_report_only_mode(step):
    done = step("evaluate", suite="absent.yaml", report_only="true")
    assert (done.code, done.outputs["status"], done.outputs["run-id"]) == (2, "ERROR", "")
    assert "absent.yaml" in done.summary
    assert "junit.xml" in done.files


def test_a_command_that_exits_0_without_a_result_is_an_error(step):
    done = step("evaluate", suite="suite.yaml", arguments="--help")
    assert (done.code, done.outputs["status"], done.outputs["upload"]) == (2, "ERROR", "false")
    assert "ERROR" in done.summary


@pytest.mark.parametrize(
    ("name", "inputs", "complaint"),
    [
        ("evaluate", {"report_only": "yes"}, "`report-only`"),
        ("evaluate", {"evidence": ""}, "`evidence`"),
        ("evaluate", {"upload": "sometimes"}, "`upload`"),
        ("evaluate", {"arguments": "--evidence full"}, "Use its inputs"),
        ("install", {"extras": "ocr] other-package"}, "`extras`"),
    ],
)
def test_a_bad_input_stops_the_step_and_is_named(step, name, inputs, complaint):
    done = step(name, suite="suite.yaml", **inputs)
    assert (done.code, done.commands, done.outputs) == (2, ["error"], {})
    assert complaint in done.log


def test_no_expression_is_pasted_into_a_script():
    workflows = [yaml.safe_load(file.read_bytes()) for file in (ROOT / "infra" / "workflows").iterdir()]
    steps = [*STEPS.values(), *(one for flow in workflows for job in flow["jobs"].values() for one in job["steps"])]
    assert [one["run"] for one in steps if "${{" in one.get("run", "")] == []


def test_actionlint_accepts_the_workflows_and_the_steps_of_the_action(tmp_path):
    actionlint = shutil.which("actionlint") or unavailable("actionlint is not installed")
    workflows = shutil.copytree(ROOT / "infra" / "workflows", tmp_path / ".github" / "workflows")
    shutil.copytree(FOLDER, tmp_path / "vendor" / "pixelfence" / "infra" / "action")
    (tmp_path / ".git").mkdir()
    # actionlint checks how an action is used and not what is in it, so the steps are also given to it as a job.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: entry["value"] for name, entry in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": list(STEPS.values())}
    (workflows / "steps.yml").write_text(
        yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})
    )

    def lint():
        return subprocess.run([actionlint], cwd=tmp_path, capture_output=True, text=True)

    accepted = lint()
    assert (accepted.returncode, accepted.stdout) == (0, "")
    nightly = workflows / "nightly.yml"
    nightly.write_text(nightly.read_text().replace("tier:", "teir:"))
    assert 'input "teir" is not defined' in lint().stdout
