from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.verifier import Contract, Status, check_edit
from tests.pictures import write_example
from tests.pipelines import LOGO, PRICE, edited
from tests.production.runs import publish, release_suite
from tests.stored_runs import LOOSE, run_release, run_suite


def example(folder, *, noise=0, damage=0, done=True):
    rng = np.random.default_rng(noise)
    source = np.kron(rng.integers(60, 140, (8, 8, 3)), np.ones((8, 8, 1))).astype(np.uint8)
    candidate = (source + rng.integers(-noise, noise + 1, source.shape)).astype(np.uint8)
    mask = np.zeros((64, 64), np.uint8)
    mask[8:24, 8:24] = 255
    candidate[8:24, 8:24] += np.uint8(80 * done)
    candidate[40 : 40 + damage, 40 : 40 + damage] = 255
    return write_example(Path(folder), source, candidate, mask)


def saved_contract(done):
    assert done.code == 0, done.err
    Path("proposed.yaml").write_text(done.out)
    return Contract.from_file("proposed.yaml")


@pytest.mark.parametrize("margin", [0, 0.25])
def test_the_output_is_a_contract_that_passes_the_good_and_fails_the_bad(cli, margin):
    good = [example(f"good/{noise}", noise=noise) for noise in (1, 2, 3)]
    bad = [example("bad/logo", noise=2, damage=10), example("bad/no-op", noise=2, done=False)]
    done = cli("calibrate", "good", "--bad", "bad", "--margin", margin)
    contract = saved_contract(done)
    assert contract.channel_tolerance == 4
    assert [check_edit(*files, contract, hints=False).status for files in good + bad] == ["PASS"] * 3 + ["FAIL"] * 2
    assert "3 good and 2 bad" in done.out and "stops 2 of 2" in done.out


def test_exact_examples_give_an_exact_contract(cli):
    example("one")
    found = cli("calibrate", "one", "--json").json
    limits = {spread["rule"]: spread["limit"] for spread in found["spreads"]}
    assert limits.pop("min_requested_fraction") == 0.75
    assert set(limits.values()) == {found["contract"]["channel_tolerance"]} == {0}


def test_a_bad_example_that_would_pass_is_named(cli):
    example("good", damage=4)
    example("bad\nline: 1", damage=4)
    assert cli("calibrate", "good", "--bad", "bad\nline: 1", "--json").json["bad_not_failed"] == ["bad\nline: 1"]
    assert saved_contract(cli("calibrate", "good", "--bad", "bad\nline: 1")).max_component_area == 20


def test_a_base_contract_keeps_its_shape_and_gets_new_limits(cli):
    files = example("good", damage=4)
    Path("base.yaml").write_text(
        "{channel_tolerance: 1, max_protected_fraction: 0, min_requested_fraction: 1, halo: 2,"
        " strict_regions: [{name: v1.logo, box: [40, 40, 48, 48]}]}"
    )
    contract = saved_contract(cli("calibrate", "good", "--contract", "base.yaml"))
    assert (contract.channel_tolerance, contract.halo.width, contract.halo.max_fraction) == (1, 2, 0)
    assert contract.strict_regions[0].max_fraction == 0.32  # 16 of 64 pixels, plus a quarter, rounded up
    assert check_edit(*files, contract).status is Status.PASS


def test_a_limit_that_the_base_contract_switches_off_stays_off(cli):
    example("good", noise=2)
    done = cli("calibrate", "good", "--contract", "drift")
    contract, shipped = saved_contract(done), Contract.from_file("drift")
    assert (contract.max_protected_fraction, contract.halo) == (1, shipped.halo)
    assert contract.max_color_change < shipped.max_color_change
    assert "any change, anywhere, unless it stands out from drift" in done.out
    Path("open.yaml").write_text("{channel_tolerance: 4, max_protected_fraction: 1, min_requested_fraction: 0}")
    contract = saved_contract(cli("calibrate", "good", "--contract", "open.yaml"))
    assert (contract.max_protected_fraction, contract.min_requested_fraction) == (0, 0)


def test_a_rule_that_borrows_a_gate_has_no_say_in_that_limit(cli):
    example("good")[2].unlink()
    Path("listed.yaml").write_text("{extend: exact, changes: {max_count: 1, max_fraction: 0.5}}")
    assert saved_contract(cli("calibrate", "good", "--contract", "listed.yaml")).max_protected_fraction == 0

    example("drifting", noise=2)
    own = "{channel_tolerance: 4, max_protected_fraction: 1, min_requested_fraction: 0.5, max_local_change: 4}"
    Path("own.yaml").write_text(own)
    spreads = cli("calibrate", "drifting", "--contract", "own.yaml", "--json").json["spreads"]
    assert {spread["rule"]: spread["maximum"] for spread in spreads}["min_requested_fraction"] == 1


def test_examples_that_cannot_support_a_contract_are_errors(cli):
    example("no-op", done=False)
    example("good")
    example("partial")[2].unlink()
    assert "passes a no-op" in " ".join(cli("calibrate", "no-op").err.split())
    assert "no mask image" in cli("calibrate", "good", "partial").err
    assert cli("calibrate", "nowhere", "--json").codes == ["MISSING_ARTIFACT"]
    assert cli("calibrate", "good", "--bad", "good", "--json").codes == ["USAGE"]
    assert cli("calibrate", "good", "--margin", "nan", "--json").codes == ["USAGE"]


def test_drifting_examples_get_the_rules_for_the_whole_frame_and_a_tint_fails_them(cli):
    for noise in (2, 3):
        source, candidate, mask = example(f"good/{noise}", noise=noise)
    contract = saved_contract(cli("calibrate", "good"))
    tinted = np.asarray(Image.open(candidate)) + np.array([0, 0, 9], np.uint8)
    assert "COLOR_CHANGED" in [finding.code for finding in check_edit(source, tinted, mask, contract).findings]
    assert contract.min_detail_kept and contract.max_compression_damage


def test_a_release_is_calibrated_at_each_boundary_with_decisions_as_its_labels(cli, tmp_path):
    def specked(width):
        return [edited(LOGO), *[edited((60, 40, 60 + width, 41))] * 2]

    cases = {"small": specked(10), "large": specked(20), "too-large": specked(24), "failed": edited((0, 40, 96, 64))}
    run = run_release(tmp_path, "v1", cases, LOOSE)
    (tmp_path / "v1").mkdir()
    decide(run, ["too-large"], "reject", reviewer="qa", note="it shows")
    found = cli("calibrate", "v1", "--json").json
    assert (found["good_examples"], found["bad_examples"], found["left_out"]) == (2, 1, ["failed"])
    limits = {each["boundary"]: each["contract"]["max_protected_fraction"] for each in found["boundaries"]}
    # Of 5,568 protected pixels: 120 and a quarter; 20 and a quarter; and halfway from 20 to the rejected 24.
    assert limits == {"service": 0.027, "composite": 0.0045, "export": 0.004}
    assert list(yaml.safe_load(cli("calibrate", "v1").out)["contracts"]) == list(limits)
    assert saved_contract(cli("calibrate", run.summary.run_id, "--boundary", "export")).max_protected_fraction == 0.004

    assert cli("calibrate", "v1", "--unreviewed", "none", "--json").codes == ["NO_CASES"]
    assert cli("calibrate", "v1", "--unreviewed", "all", "--json").json["good_examples"] == 3
    assert "`export`" in cli("calibrate", "v1", "--boundary", "exprot").err


def test_a_suite_is_calibrated_on_its_latest_release_and_on_every_decision(cli, tmp_path):
    suite = release_suite(tmp_path, contracts={"strict": LOOSE})
    assert cli("calibrate", suite, "--json").codes == ["UNKNOWN_RUN"]
    publish(tmp_path, "rc9", cup=edited(LOGO), hat=edited(PRICE))
    decide(run_suite(suite, "rc9"), ["cup"], "reject", reviewer="qa", note="the logo")
    publish(tmp_path, "rc10")
    run_suite(suite, "rc10")
    [export] = cli("calibrate", suite, "--json").json["boundaries"]
    assert (export["contract"]["max_protected_fraction"], export["bad_examples"], export["bad_not_failed"]) == (
        0,
        1,
        [],
    )
