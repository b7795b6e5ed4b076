import hashlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pixelfence.verifier.media import encode_png
from pixelfence.verifier.oracles import (
    OracleInput,
    OracleResult,
    OracleSpec,
    needs_pixels,
    run_oracle,
)
from pixelfence.verifier.oracles.spec import BUILT_IN
from pixelfence.verifier.outcomes import Code, VerificationError
from tests.support import ROOT
from tests.verifier.oracles.scenes import disc, judge, paste, plain

APPROVED = hashlib.sha256(b"approved").hexdigest()
MANUAL = ROOT / "docs" / "oracles.md"


def undecodable():
    raise AssertionError("decoded")


def run(written, sha256=APPROVED):
    given = OracleInput(
        source=undecodable, candidate=undecodable, candidate_sha256=sha256, files={"approved": b"approved"}
    )
    return run_oracle(OracleSpec.model_validate(written), given)


@pytest.fixture
def custom(tmp_path, monkeypatch):
    """Put a module of oracles where it can be imported, and return its name."""

    def write(code):
        name = f"oracles_{hashlib.sha256(code.encode()).hexdigest()[:8]}"
        (tmp_path / f"{name}.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        return name

    return write


@pytest.mark.parametrize("settings", [{"approved": "a.mp4"}, {"sha256": APPROVED.upper()}])
def test_exact_bytes_claims_integrity_and_decodes_nothing(settings):
    spec = {"name": "exact_bytes", **settings}
    assert (run(spec).status, run(spec).claim, run(spec, "0" * 64).status) == ("PASS", "integrity", "FAIL")
    assert not needs_pixels(OracleSpec(**spec))


@pytest.mark.parametrize("gate", ["block", "review", "report"])
def test_human_is_always_review(gate):
    result = run({"name": "human", "gate": gate, "question": "Is the cup gone?"})
    assert (result.status, result.findings[0].code) == ("REVIEW", Code.ORACLE_UNSURE)
    assert "Is the cup gone?" in result.message


@pytest.mark.parametrize(("gate", "status"), [("block", "FAIL"), ("review", "REVIEW"), ("report", "PASS")])
def test_the_gate_decides_what_a_failure_does(gate, status):
    result = judge("blend", plain(100), paste(plain(100), 130, disc()), disc(), gate=gate)
    assert (result.status, result.findings[0].code) == (status, Code.ORACLE_FAILED)
    assert {measure.gate for measure in result.measures} == {gate}
    assert result.settings["max_blank_fraction"] == result.measures[0].limit
    assert OracleResult.model_validate_json(result.model_dump_json()) == result


def test_an_unreadable_artifact_is_an_error_under_any_gate():
    assert judge("restyle", plain(0), b"not an image", gate="report").status == "ERROR"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("raise OSError('https://host.invalid/a?key=secret failed')", "OSError: https://host.invalid/a failed"),
        ("raise SystemExit(0)", "SystemExit"),
        ("return True", "returned a bool"),
        ("return passed(value=float('nan'), held=True)", "not a finite number"),
        ("return passed(value=2, held=False)", "did not hold"),
    ],
)
def test_a_faulty_oracle_is_an_error(custom, body, cause):
    module = custom(f"""
from pixelfence.verifier import Oracle, OracleVerdict
def passed(**measure):
    return OracleVerdict(outcome="pass", message="", measures=[dict(rule="r", limit=1, gate="block", **measure)])
class Faulty(Oracle):
    def judge(self, given):
        {body}
""")
    result = run(f"{module}:Faulty")
    assert (result.status, result.findings[0].code) == ("ERROR", Code.ORACLE_ERROR)
    assert cause in result.message


def test_what_a_custom_oracle_read_is_cut_out_of_every_other_field(custom):
    module = custom("""
from pixelfence.verifier import Oracle, OracleVerdict
class Reader(Oracle):
    def judge(self, given):
        name = "Jane O'Roe"
        return OracleVerdict(
            outcome="fail",
            message=f"{name.upper()} is legible",
            boxes=[dict(label=name, bbox=(0, 0, 4, 4))],
            evidence={"names": [name], name: 0.9},
            content=[dict(label="name", text=name)],
        )
""")
    result = run(f"{module}:Reader")
    assert (result.message, result.content[0].text) == ("[content] is legible", "Jane O'Roe")
    assert "jane" not in result.model_dump_json(exclude={"content"}).lower()


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("object-removal", "Did you mean `object_removal`?"),
        ({"name": "blend", "max_gost": 1}, "Did you mean `max_ghost`?"),
        ({"name": "blend", "gat": "review"}, "Did you mean `gate`?"),
        ({"name": "restyle", "text": {"requird": "a"}}, "Did you mean `required`?"),
        ({"name": "blend", "max_ghost": 15}, "less than or equal to 1"),
        ({"name": "text", "protected": "everything"}, "`protected`: write `all`, or a list of boxes"),
        ({"name": "text", "protected": [[9, 9, 2, 2]]}, "is no box"),
        ({"name": "outpaint", "canvas": [9]}, "canvas"),
        ("exact_bytes", "either `approved`"),
        ("not_installed.module:Check", "cannot be imported"),
        ("json:loads", "is no oracle"),
        ("pixelfence.verifier:Oracle", "is no oracle"),
    ],
)
def test_a_wrong_spec_says_how_to_mend_it(written, cause):
    with pytest.raises(VerificationError, match=re.escape(cause)):
        OracleSpec.model_validate(written).check()
    assert run(written).status == "ERROR"


def test_a_spec_round_trips_without_importing_its_oracle():
    spec = OracleSpec(name="not_installed:Check", gate="review", boxes=[(1, 2, 3, 4)], file=Path("a.png"))
    assert spec.model_dump(mode="json") == {
        "name": spec.name,
        "gate": "review",
        "boxes": [[1, 2, 3, 4]],
        "file": "a.png",
    }
    assert OracleSpec.model_validate(spec.model_dump(mode="json")) == spec


def test_a_spec_names_its_files():
    assert OracleSpec(name="object_removal", object_mask="cup/o.png").files() == {"object_mask": "cup/o.png"}
    assert OracleSpec(name="object_removal").files() == {}


def test_the_manuals_custom_oracle_runs_by_import_path_and_by_entry_point(custom, tmp_path):
    module = custom(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1])
    group, name, path = re.search(r'entry-points\."(.+)"\]\n(\w+) = "shop_checks(:\w+)"', MANUAL.read_text()).groups()
    (metadata := tmp_path / "shop_checks-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: shop-checks\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}{path}\n")
    for written in (module + path, name):
        spec = OracleSpec(name=written, swatch="white.png")
        assert (spec.files(), needs_pixels(spec)) == ({"swatch": "white.png"}, True)
        settings = {"swatch": "white.png", "files": {"swatch": encode_png(plain(255))}}
        assert [judge(written, plain(0), plain(level), **settings).status for level in (253, 200)] == ["PASS", "FAIL"]


def test_the_manual_lists_every_setting_and_its_examples_are_valid():
    text = MANUAL.read_text()
    specs = [
        OracleSpec.model_validate(written)
        for written in yaml.safe_load(re.search(r"```yaml\n(.*?)```", text, re.S)[1])["oracles"]
    ]
    assert {spec.name for spec in specs} == set(BUILT_IN)
    for spec in specs:
        section = text.split(f"## `{spec.name}`")[1].split("\n## ")[0]
        assert [key for key in type(spec.check()).model_fields if f"`{key}`" not in section] == []


def test_importing_oracles_stays_light():
    code = (
        "import sys; from pixelfence.verifier.oracles import OracleSpec; OracleSpec(name='human').check();"
        "print({'cv2', 'scipy', 'rapidocr', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
