import pytest

from pixelfence.evidence.suites.suite_file import SuiteFile
from pixelfence.verifier import Code, Contract
from pixelfence.verifier.edit.rules import RULES, rule_of
from tests.pictures import refusal

LOGO, PRICE = ({"name": name, "box": [0, 0, 4, 4]} for name in ("logo", "price"))


def test_every_rule_is_put_in_force_by_its_key_in_a_contract():
    values = {
        "channel_tolerance": 0,
        "halo": {"width": 1},
        "reframe": {},
        "changes": {},
        "strict_regions": [dict(LOGO)],
    }
    for rule in RULES:
        section, _, key = (rule.follows or rule.key).rpartition(".")
        holder = values["strict_regions"][0] if "*" in section else values[section] if section else values
        holder[key] = "text" if key == "keep" else 0.05 if rule.unit == "fraction" else 1
    limits = list(Contract.from_values(values).limits())
    assert [limit.rule for limit in limits] == [rule_of(limit.key) for limit in limits] == list(RULES)


def test_a_contract_extends_another_without_dropping_a_limit(tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team/base.yaml").write_text(
        f"extend: drift\nstrict_regions: [{LOGO}]\ngates: {{max_local_change: review}}"
    )
    (tmp_path / "team/own.yaml").write_text(
        f"extend: base.yaml\nhalo: 4\nstrict_regions: [{PRICE}]\nmin_detail_kept: null"
    )
    own, drift = Contract.from_file(tmp_path / "team/own.yaml"), Contract.from_file("drift")
    assert [region.name for region in own.strict_regions] == ["logo", "price"]
    assert own.halo == drift.halo.model_copy(update={"width": 4})
    assert (own.max_local_change, own.gates.max_local_change, own.min_detail_kept) == (
        drift.max_local_change,
        "review",
        None,
    )


def test_a_suites_contract_extends_a_neighbour_or_a_file_beside_the_suite(tmp_path):
    (tmp_path / "base.yaml").write_text("extend: exact\nchannel_tolerance: 3")
    (tmp_path / "suite.yaml").write_text(
        "name: s\ncontracts:\n  a: {extend: base.yaml}\n  b: {extend: a, reframe: true}"
    )
    found = SuiteFile(str(tmp_path / "suite.yaml")).suite.contracts["b"]
    assert found == Contract.from_file("exact").with_values({"channel_tolerance": 3, "reframe": True})


@pytest.mark.parametrize(("base", "said"), [("own.yaml", "circle"), ("drfit", "drfit"), ("[a, b]", "one contract")])
def test_a_base_that_cannot_be_used_is_named(tmp_path, base, said):
    (tmp_path / "own.yaml").write_text(f"extend: {base}")
    error = refusal(Contract.from_file, tmp_path / "own.yaml")
    assert error.code is Code.INVALID_CONTRACT
    assert said in error.message and "own.yaml" in error.message
