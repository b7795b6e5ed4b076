import json
from functools import cache

import pytest
import yaml
from jsonschema import Draft202012Validator

from pixelfence.evidence.suites.schemas import MODELS, schema_text
from pixelfence.verifier import Code, VerificationError
from pixelfence.verifier.inputs.documents import Document
from tests.support import ROOT

MANIFESTS = ROOT / "manifests"
SUITES = [*sorted(MANIFESTS.glob("*.yaml")), *sorted(MANIFESTS.glob("examples/*.yaml")), ROOT / "cli/demo/suite.yaml"]
LIMITS = "channel_tolerance: 0, max_protected_fraction: 0, min_requested_fraction: 1"


@cache
def validator(kind):
    return Draft202012Validator(json.loads((MANIFESTS / f"{kind}.schema.json").read_bytes()))


def problems(kind, text):
    return [error.message for error in validator(kind).iter_errors(yaml.safe_load(text))]


def loads(text):
    try:
        suite = Document("suite.yaml", text, Code.INVALID_SUITE).parse(MODELS["suite.schema.json"])
        for oracle in suite.oracles:
            oracle.check()
    except VerificationError:
        return False
    return True


@pytest.mark.parametrize("name", MODELS)
def test_each_schema_is_current_and_valid(name):
    text = (MANIFESTS / name).read_text("utf-8")
    current = text == schema_text(MODELS[name])
    assert current, "a model has changed: run `make schema`"
    Draft202012Validator.check_schema(json.loads(text))


@pytest.mark.parametrize("file", SUITES, ids=lambda file: file.stem)
def test_every_shipped_suite_fits_the_schema(file):
    assert problems("suite", file.read_text("utf-8")) == []


@pytest.mark.parametrize("file", sorted(MANIFESTS.glob("contracts/*.yaml")), ids=lambda file: file.stem)
def test_every_shipped_contract_fits_the_schema(file):
    assert problems("contract", file.read_text("utf-8")) == []


def test_a_coverage_contract_has_a_schema_of_its_own():
    assert problems("coverage-contract", "{halo: 4, gates: {target_gap: block}}") == []
    assert problems("coverage-contract", "{channel_tolerance: 0}") != []


@pytest.mark.parametrize(
    "line",
    [
        "oracles: [object_removal, 'pixelfence.verifier.oracles.blend:Blend']",
        "oracles: [{name: blend, gate: report, allow: [ring]}]",
        "oracles: [{name: text, required: SALE, forbidden: [19.99], protected: all}]",
        "oracles: [{name: restyle, text: {required: 2024}}]",
        "cases: [{id: 7, tiers: [1], attempts: [{request: 2}]}, {id: 1.5}]",
        "cases: [{id: a, mask: none}]",
        "mask: mask.png",
        "mask: {boxes: [[0, 0, 4, 4]], polygons: [[[0, 0], [4.5, 0], [4, 4]]]}",
        "targets: plates.csv",
        "targets: {path: gt.txt, format: mot}",
        "artifacts: 'out/{boundary}.png'",
        f"artifacts: {{a: a.png, b: {{path: b.png, sha256: {'ab' * 32}}}}}",
        "boundaries: [service, 1080, {name: thumbnail, compare: false}]",
        f"contracts: {{own: {{{LIMITS}, halo: 4, backdrops: ['#ff00ff', [0, 255, 0]]}}}}",
    ],
)
def test_the_schema_accepts_each_shorthand_that_the_loader_does(line):
    text = f"name: 2026\n{line}"
    assert loads(text)
    assert problems("suite", text) == []


@pytest.mark.parametrize(
    "line",
    [
        "boundries: [service]",
        "boundaries: []",
        "schema_version: 2",
        "cases: [{tiers: [pr]}]",
        "cases: [{id: true}]",
        "mask: {path: mask.png, convention: grey}",
        "oracles: [{gate: report}]",
        "oracles: [{name: blend, allow: [rings]}]",
        "oracles: [{name: outpaint, canvas: 5}]",
        "contracts: {own: {channel_tolerance: 0}}",
        f"contracts: {{own: {{{LIMITS}, max_protected_delta: 256}}}}",
    ],
)
def test_the_schema_rejects_mistakes_that_the_loader_does(line):
    text = f"name: mistaken\n{line}"
    assert not loads(text)
    assert problems("suite", text) != []
