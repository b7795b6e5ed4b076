import json

import numpy as np
import pytest

from pixelfence.verifier import Code, Contract, VerificationError
from pixelfence.verifier.inputs.documents import Document
from pixelfence.verifier.inputs.yaml_text import load_yaml
from tests.pictures import refusal

LIMITS = "channel_tolerance: 2\nmax_protected_fraction: 0.001\nmin_requested_fraction: 0.5\n"
EXPECTED = Contract(channel_tolerance=2, max_protected_fraction=0.001, min_requested_fraction=0.5)
FULL = (
    LIMITS
    + """\
backdrops: ["#00ff00", [1, 2, 3]]
halo: {width: 3, gate: review}
strict_regions:
  - &logo {name: logo, box: [1, 2, 3, 4]}
  - {<<: *logo, name: 007}
  - name: price
    polygon: [[0, 0], [4, 0], [0, 4]]
"""
)


def parse(text):
    data = text.encode() if isinstance(text, str) else text
    return Document.from_bytes(data, "c.yaml", Code.INVALID_CONTRACT).parse(Contract)


@pytest.mark.parametrize(
    "text",
    [
        LIMITS.replace("\n", "\r\n").encode("utf-8-sig"),
        LIMITS.encode("utf-16"),
        ("# für Logos\n" + LIMITS).encode("cp1252"),
        "---\n" + LIMITS.replace("0.001", "1e-3").replace("0.5", ".50") + "...\n",
        json.dumps(EXPECTED.model_dump(mode="json"), indent="\t"),
    ],
)
def test_a_contract_is_read_as_people_save_it(text):
    assert parse(text) == EXPECTED


def test_an_emoji_as_json_escapes_it_is_read():
    values = EXPECTED.model_dump() | {
        "strict_regions": [{"name": "logo \N{HOT BEVERAGE}\U0001f600", "box": [0, 0, 1, 1]}]
    }
    assert parse(json.dumps(values)) == Contract(**values)


def test_anchors_merge_and_names_stay_as_typed():
    contract = parse(FULL)
    assert [(region.name, region.box) for region in contract.strict_regions[:2]] == [
        ("logo", (1, 2, 3, 4)),
        ("007", (1, 2, 3, 4)),
    ]
    assert contract.backdrops == ((0, 255, 0), (1, 2, 3))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            LIMITS + "max_protected_delt: 3",
            "line 4: unknown key `max_protected_delt`. Did you mean `max_protected_delta`",
        ),
        (LIMITS + "halo:\n  widht: 3", "line 5: unknown key `widht`. Did you mean `width`"),
        (LIMITS + "channel_tolerance: 200", "line 4: `channel_tolerance` is given twice"),
        (LIMITS + "---\n" + LIMITS, "line 5: a second document"),
        (LIMITS + "halo:\n\twidth: 3", "line 5: not valid YAML"),
        (LIMITS + "halo: true", "line 4: `halo`"),
        (LIMITS + "halo: {}", "a halo needs"),
        (LIMITS + "color: *mode", "names no earlier anchor"),
        (LIMITS + "strict_regions: [{name: a, box: [9, 9, 4, 4]}]", "not a width and height"),
        (LIMITS + "strict_regions: [&a {name: a, box: [1, 1, 4, 4]}, *a]", "two strict regions have one name"),
        (LIMITS.replace("0.5", "50"), "line 3: `min_requested_fraction`"),
        (LIMITS.replace("0.001", "nan"), "line 2: `max_protected_fraction`"),
        (LIMITS.replace("0.001", "true"), "line 2: `max_protected_fraction`"),
        (LIMITS.replace("2", "2.5"), "line 1: `channel_tolerance`"),
        ("channel_tolerance: 0", "`max_protected_fraction` is missing"),
        ("", "expected lines of `key: value`"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0", "c.yaml"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, words):
    error = refusal(parse, text)
    assert error.code == Code.INVALID_CONTRACT
    assert words in error.message


def test_an_alias_bomb_and_deep_nesting_are_refused():
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
    assert refusal(parse, bomb).code == Code.LIMIT_EXCEEDED
    merges = "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [{f'*a{n - 1}, ' * 9}]}}\n" for n in range(1, 12))
    for text in (merges, "a: " + "[" * 100_000 + "]" * 100_000, "a: &a [*a]"):
        assert refusal(parse, text).code == Code.LIMIT_EXCEEDED


def test_scalars_and_keys_stay_as_typed():
    assert load_yaml("{1: [007, no, 1.10, 2026-01-02, '5', <<, =], null: [5, -1.5, true, ~, !!str 6]}") == {
        "1": ["007", "no", "1.10", "2026-01-02", "5", "<<", "="],
        "null": [5, -1.5, True, None, "6"],
    }


@pytest.mark.parametrize(
    "tail", ["SECRET", "a=1&sig=SECRET", "SECRET,SECRET", "&SECRET", "*SECRET", "!SECRET", "b:SECRET"]
)
@pytest.mark.parametrize("around", ["halo: {width: URL, gate: block}", "halo: {width: URL}", "backdrops: [URL]"])
def test_the_tail_of_an_unquoted_url_with_a_comma_is_in_no_message(around, tail):
    message = refusal(parse, LIMITS + around.replace("URL", f"https://host.invalid/é.png?size=1,{tail}")).message
    assert "SECRET" not in message
    assert "line 4" in message
    assert "quote" in message.lower()


def test_urls_between_bare_commas_are_read():
    assert load_yaml("{a: s3://b/c,d: [s3://b/e,s3://b/f]}") == {"a": "s3://b/c", "d": ["s3://b/e", "s3://b/f"]}


def test_damaged_documents_raise_only_verification_errors():
    rng = np.random.default_rng(4)
    pieces = [*"{}[]:,-&*!|>'\"#?%\t\n \0\\", "<<: ", "!!python/object ", "9" * 5000, "1e999", '"\\ud800"', "\x85", "é"]
    pieces = [piece.encode() for piece in pieces] + [b"\xff", b"\xff\xfe"]
    refused = 0
    for _ in range(1200):
        text = bytearray(FULL.encode())
        for at in rng.integers(0, len(text), rng.integers(1, 4)):
            text[at : at + rng.integers(0, 6)] = pieces[rng.integers(len(pieces))]
        try:
            parse(bytes(text))
        except VerificationError:
            refused += 1
    assert 600 < refused < 1200


def test_shipped_contracts_are_found_by_name_unless_a_file_has_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Contract.from_file("exact").channel_tolerance == 0
    (tmp_path / "exact").write_text(LIMITS)
    assert Contract.from_file("exact") == EXPECTED
    assert refusal(Contract.from_file, "exakt").code == Code.MISSING_ARTIFACT


def test_replacing_values_keeps_the_rest_and_validates():
    assert parse(FULL).with_values({"color": "ignore"}) == parse(FULL + "color: ignore")
    assert refusal(EXPECTED.with_values, {"channel_tolerance": 256}).code == Code.INVALID_CONTRACT
