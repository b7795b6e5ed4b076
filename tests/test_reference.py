import importlib

import pytest

from pixelfence.cli.main import COMMANDS
from pixelfence.verifier import Code, EditResult
from tests.support import ROOT

REFERENCE = (ROOT / "docs/reference.md").read_text()


def test_the_reference_lists_every_command_code_and_result_field():
    assert [name for name in (*COMMANDS, *Code, *EditResult.model_fields) if f"`{name}`" not in REFERENCE] == []


@pytest.mark.parametrize("package", ["verifier", "flows", "testing"])
def test_every_public_name_exists_and_is_listed(package):
    module = importlib.import_module(f"pixelfence.{package}")
    [row] = [line for line in REFERENCE.splitlines() if line.startswith(f"| `pixelfence.{package}`")]
    assert sorted(row.split("`")[3::2]) == sorted(name for name in module.__all__ if getattr(module, name))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_answers_a_usage_error_with_one_json_document(cli, command):
    done = cli(command, "--no-such-flag", "--json")
    assert (done.code, done.json["status"], done.codes) == (2, "ERROR", ["USAGE"])


@pytest.mark.parametrize("command", [(), ("check",), ("store", "gc")])
def test_help_shows_a_switch_without_a_value(cli, command):
    said = cli(*command, "--help").out
    assert "--help" in said and "<bool>" not in said
