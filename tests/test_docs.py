"""The manual is run: each page from top to bottom, in its own copy of a folder where `pixelfence demo` has run.

- `sh`: every command must exit with 0, or with N when its line ends in `# exits N`.
- `python`: a block that imports something is a whole program, and is run.
- `yaml`: a suite, a part of one, or a contract is validated.
- A block of any other language but `sh` whose first line is `# NAME.EXT` is also written to that file.
- `text` is for output, and for commands that need more than the demo's files.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import types
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from markdown_it import MarkdownIt

from pixelfence.cli.main import run
from pixelfence.evidence.suites.suite import Suite
from pixelfence.verifier import Code, Contract
from pixelfence.verifier.inputs.documents import Document
from pixelfence.verifier.oracles.spec import BUILT_IN
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Installing is tried by .ci/run, and benchmarks are no tests.
LEFT_TO_CI = re.compile(
    r"(\S*/)?(make|pip3?|git|uv|npm)\b|(bash )?\.ci/run|(source|\.) \S*activate|.*python3? -m (pip|venv|benchmarks)\b"
)
NEEDS_MORE = re.compile(r"pixelfence (server|schedule|ui)\b(?!.*--(help|once))|\w://|^(docker|prefect)\b")
COMMAND = re.compile(r"^[^\n]*<<-?'?(\w+)'?[^\n]*\n.*?^\1$|^[^\n]+", re.MULTILINE | re.DOTALL)
NEEDS_A_SHELL = re.compile(r"[|&;<>$`*~]")
SECONDS = 300  # for one command; only so that one that hangs is named


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    for token in parse(page):
        if token.type == "fence":
            yield token.info.partition(" ")[0], token.content, f"{page.name}, block at line {token.map[0] + 1}"


def follow(page, cli, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.syspath_prepend(Path.cwd())
    for language, text, where in blocks(page):
        if language == "sh":
            for match in COMMAND.finditer(text.replace("\\\n", " ")):
                if not (match[0].startswith("cd ") and "git clone" in text):
                    run_command(match[0].strip().removeprefix(".venv/bin/"), where, cli, monkeypatch)
            continue
        if named := re.match(r"# (\w[\w./-]*\.\w+)\n", text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(text, "utf-8")
        if language == "python" and re.search(r"^(from \S+ )?import ", text, re.MULTILINE):
            program = types.ModuleType("__main__")
            with monkeypatch.context() as patch:
                patch.setitem(sys.modules, "__main__", program)
                exec(compile(text, where, "exec"), vars(program))


def run_command(line, where, cli, monkeypatch):
    if not line or line.startswith("#") or LEFT_TO_CI.match(line):
        return
    assert not NEEDS_MORE.search(line), f"{where}: `{line}` never ends or needs a service, so show it in a text block"
    command = line if "\n" in line else re.sub(r"""\s+#[^"']*$""", "", line)
    expected = int(stated[1]) if (stated := re.search(r"# exits (\d+)", line)) else 0
    words = [] if "\n" in line else shlex.split(line, comments=True)
    match words:
        case ["pixelfence", "demo"]:
            code, output = 0, "the demo has run, and exited with 0"
        case ["cd", folder]:
            return monkeypatch.chdir(folder)
        case ["export", setting]:
            return monkeypatch.setenv(*os.path.expandvars(setting).split("=", 1))
        case ["pixelfence", *arguments] if not NEEDS_A_SHELL.search(command):
            finished = cli(*arguments)
            code, output = finished.code, finished.out + finished.err
        case _:
            done = subprocess.run(
                ["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True, input="", timeout=SECONDS
            )
            code, output = done.returncode, done.stdout + done.stderr
    assert code == expected, f"{where}: `{line}` exited with {code}\n{output[-2000:]}"


def validate_yaml(page):
    for language, text, where in blocks(page):
        content = yaml.load(text, yaml.BaseLoader) if language == "yaml" else None
        keys = set(content) if isinstance(content, dict) else set()
        if {"channel_tolerance", "min_requested_fraction"} <= keys:
            Document(where, text, Code.INVALID_CONTRACT).parse(Contract)
        elif keys & {"cases", "boundaries", "schema_version"} or (keys and keys <= Suite.model_fields.keys()):
            whole = text if "name" in keys else f"{text}\nname: a part of a suite"
            suite = Document(where, whole, Code.INVALID_SUITE).parse(Suite)
            for oracle in (oracle for entry in (suite, *suite.cases) for oracle in entry.oracles):
                if oracle.name in BUILT_IN:
                    oracle.check()


def anchors(page):
    tokens = parse(page)
    titles = [tokens[index + 1].children for index, token in enumerate(tokens) if token.type == "heading_open"]
    texts = ("".join(part.content for part in title).lower() for title in titles)
    return {re.sub(r"[^\w\- ]", "", text).replace(" ", "-") for text in texts}


def broken_links(page):
    tokens = [part for token in parse(page) for part in (token, *(token.children or ()))]
    links = [token.attrs[key] for token in tokens for key in ("href", "src") if key in token.attrs]
    markup = "".join(token.content for token in tokens if token.type.startswith("html"))
    for link in [*links, *re.findall(r'(?:href|src|srcset)="([^"]+)"', markup)]:
        address = urlsplit(link)
        if address.scheme:
            continue
        target = page.parent / unquote(address.path) if address.path else page
        if not target.exists() or (
            address.fragment and target.suffix == ".md" and address.fragment not in anchors(target)
        ):
            yield link


@pytest.fixture(scope="module")
def after_demo(tmp_path_factory, prefect):
    folder = tmp_path_factory.mktemp("after-demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert run(["demo"]) == 0
    shutil.copytree(ROOT / "manifests", folder / "manifests")
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(block[0] in {"sh", "python"} for block in blocks(page))], ids=page_id
)
def test_the_commands_and_programs_of_a_page_run(page, after_demo, cli, tmp_path, monkeypatch):
    shutil.copytree(after_demo, tmp_path, dirs_exist_ok=True)
    follow(page, cli, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_the_suites_and_contracts_of_a_page_are_valid_and_its_links_resolve(page):
    validate_yaml(page)
    assert list(broken_links(page)) == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\npixelfence inspect \\\n  absent.png\n```", "exited with 2"),
        ("```sh\npixelfence --version  # exits 1\n```", "exited with 0"),
        ("```sh\nmkdir a\ncd a\ncat > b <<'END'\nc\nEND\ngrep d ../a/b | cat\n```", r"`grep .*` exited with 1"),
        (
            "```yaml\n# a.yaml\nb: c\n```\n```python\nimport pathlib\nexit(pathlib.Path('a.yaml').read_text())\n```",
            "b: c",
        ),
        ("```yaml\nname: a\ncases: [{id: b, maks: c}]\n```", "maks"),
        ("```yaml\noracles: [{name: blend, step: 1}]\n```", "step"),
        ("```yaml\nchannel_tolerance: 0\nmin_requested_fraction: 1\n```", "max_protected_fraction"),
        ("# A `b`\n[c](#a-b) [d](page.md#e) ![f](g.png)", "^page.md#e g.png$"),
    ],
)
def test_a_mistake_in_a_page_is_found(text, complaint, cli, tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text(text)
    with pytest.raises((Exception, SystemExit), match=complaint):
        validate_yaml(page)
        follow(page, cli, monkeypatch)
        sys.exit(" ".join(broken_links(page)))
