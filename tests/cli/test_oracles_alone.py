import hashlib
import json

import pytest

from tests.pipelines import save
from tests.verifier.oracles.scenes import disc, texture


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wide = texture(1)
    save(tmp_path / "source.png", wide[:, 30:120])
    save(tmp_path / "wide.png", wide)
    save(tmp_path / "mask.png", disc()[:, 30:120])
    wide[:, 120:] = 0
    save(tmp_path / "barred.png", wide)


def test_an_oracle_that_needs_no_mask_needs_no_contract(cli):
    done = cli("check", "source.png", "wide.png", "--oracle", "outpaint", "--json")
    assert (done.code, done.json["oracles"][0]["evidence"]["offset"]) == (0, [30, 0])
    assert "Not checked" in cli("check", "source.png", "wide.png", "--oracle", "outpaint").out


def test_a_failure_is_shown_and_written(cli, tmp_path):
    done = cli("check", "source.png", "barred.png", "--oracle", "outpaint", "--out", "out")
    assert (done.code, "the right is blank" in done.out) == (1, True)
    assert json.loads((tmp_path / "out" / "result.json").read_text())["status"] == "FAIL"
    assert (tmp_path / "out" / "report.html").exists()


def test_an_oracle_that_reads_no_pixels_takes_any_file(cli, tmp_path):
    (tmp_path / "clip.bin").write_bytes(b"no picture")
    oracle = f"{{name: exact_bytes, sha256: {hashlib.sha256(b'no picture').hexdigest()}}}"
    assert cli("check", "source.png", "clip.bin", "--oracle", oracle, "--out", "out").code == 0


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("source.png source.png --oracle blend", "ORACLE_ERROR"),
        ("source.png absent.png --oracle outpaint", "MISSING_ARTIFACT"),
        ("source.png wide.png --oracle outpain", "USAGE"),
        ("source.png source.png mask.png --oracle blend", "USAGE"),
        ("source.png wide.png --box 1,1,9,9 --oracle outpaint", "USAGE"),
        ("source.png wide.png --channel-tolerance 0 --oracle outpaint", "USAGE"),
    ],
)
def test_what_cannot_be_judged_without_a_mask_or_a_contract_is_an_error(cli, arguments, code):
    done = cli("check", *arguments.split(), "--json")
    assert (done.code, code in done.codes) == (2, True)
