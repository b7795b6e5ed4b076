import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pixelfence.verifier.media import load_picture
from tests.pictures import edit, oriented, png, saved, write_example

FILES = ("in/source.png", "in/candidate.png", "in/mask.png")
LIMITS = ("--channel-tolerance", 0, "--max-protected-fraction", 0, "--min-requested-fraction", 1)


@pytest.fixture(autouse=True)
def example(tmp_path):
    source, candidate, mask = edit()
    write_example(tmp_path / "in", source, candidate, mask)
    candidate[6, 10] += 3
    (tmp_path / "spill.png").write_bytes(png(candidate))


def result(folder="out"):
    return json.loads(Path(folder, "result.json").read_text())


def pictures(folder="out"):
    return sorted(file.name for file in Path(folder).glob("*.png"))


def test_exit_codes_and_json_follow_the_status(cli):
    assert cli("check", *FILES, *LIMITS).code == 0
    failed = cli("check", FILES[0], "spill.png", FILES[2], *LIMITS, "--json", "--out", "out")
    assert (failed.code, failed.codes, failed.json["protected_bbox"]) == (1, ["PROTECTED_CHANGED"], [10, 6, 11, 7])
    assert (result(), pictures()) == (failed.json, ["mask.png", "overlay.png"])
    missing = cli("check", FILES[0], "none.png", FILES[2], *LIMITS, "--json")
    assert (missing.code, missing.json["status"], missing.codes) == (2, "ERROR", ["MISSING_ARTIFACT"])


def test_the_text_says_what_changed_and_where(cli):
    shown = cli("check", FILES[0], "spill.png", FILES[2], *LIMITS, "--metrics").out
    assert shown.startswith("FAIL")
    assert all(words in shown for words in ("1/80 pixels", "x=10, y=6", "PSNR"))


def test_a_file_name_that_is_not_utf8_still_gives_json(cli):
    assert cli("check", FILES[0], "caf\udce9.png", FILES[2], *LIMITS, "--json").codes == ["MISSING_ARTIFACT"]


def test_limits_have_no_defaults_and_are_validated(cli):
    done = cli("check", *FILES, "--channel-tolerance", 0)
    assert (done.code, "--max-protected-fraction, --min-requested-fraction" in " ".join(done.err.split())) == (2, True)
    for value in ("nan", 5, -1):
        assert cli("check", *FILES, *LIMITS, "--max-protected-fraction", value, "--json").codes == ["INVALID_CONTRACT"]


def test_flags_override_a_contract_and_the_result_repeats_what_was_used(cli):
    done = cli("check", FILES[0], "spill.png", FILES[2], "--contract", "exact", "--channel-tolerance", 3, "--json")
    used = done.json["contract"]
    assert (done.code, used["channel_tolerance"], used["min_requested_fraction"]) == (0, 3, 0.5)


@pytest.mark.parametrize(
    "arguments",
    [
        (FILES[0], "none.png", FILES[2], *LIMITS),
        (*FILES, "--contract", "none.yaml"),
        (*FILES, *LIMITS, "--colour", "match"),
        (*FILES, *LIMITS, "--mask-convention", "alpha"),
        (*FILES[:1], *LIMITS),
        (*FILES[:2], *LIMITS, "--box", "1,2,3"),
    ],
)
def test_an_errored_rerun_replaces_the_earlier_pass(cli, arguments):
    assert cli("check", *FILES, *LIMITS, "--out", "out").code == 0
    assert cli("check", *arguments, "--out=out").code == 2
    assert (result()["status"], pictures()) == ("ERROR", [])


def test_a_copied_folder_without_its_hidden_index_loses_its_pass_too(cli):
    cli("check", *FILES, *LIMITS, "--out", "out")
    shutil.copytree("out", "copy", ignore=shutil.ignore_patterns(".*"))
    cli("check", FILES[0], "none.png", FILES[2], *LIMITS, "--out", "copy")
    assert result("copy")["status"] == "ERROR"


def test_out_may_be_the_folder_of_the_users_own_mask(cli):
    own = png(255 - edit()[2])
    Path(FILES[2]).write_bytes(own)
    for _ in range(2):
        assert cli("check", *FILES, *LIMITS, "--mask-convention", "black", "--out", "in").code == 0
    assert Path(FILES[2]).read_bytes() == own
    assert pictures("in") == ["candidate.png", "mask.png", "overlay.png", "pixelfence-mask.png", "source.png"]
    assert np.array_equal(load_picture("in/pixelfence-mask.png").pixels[..., 0], edit()[2])


def test_the_mask_of_an_earlier_out_may_be_the_input(cli):
    cli("check", *FILES, *LIMITS, "--out", "out")
    kept = Path("out/mask.png").read_bytes()
    assert cli("check", *FILES[:2], "out/mask.png", "--oops", "--out", "out").code == 2
    assert cli("check", *FILES[:2], "out/mask.png", *LIMITS, "--out", "out").code == 0
    assert cli("check", *FILES[:2], "out/mask.png", *LIMITS, "--mask-convention", "black", "--out", "out").code == 1
    assert Path("out/mask.png").read_bytes() == kept


def test_pictures_edited_since_and_files_of_others_are_never_removed(cli):
    cli("check", *FILES, *LIMITS, "--out", "out")
    Path("out/mask.png").write_bytes(b"retouched")
    assert cli("check", *FILES, *LIMITS, "--out", "out").code == 0
    assert Path("out/mask.png").read_bytes() == b"retouched"
    Path("in/result.json").write_text('{"status": "PASS"}')
    assert cli("check", *FILES, *LIMITS, "--out", "in", "--json").codes == ["OUTPUT_ERROR"]
    assert result("in") == {"status": "PASS"}
    (finding,) = cli("check", *FILES, *LIMITS, "--out", "spill.png", "--json").json["findings"]
    assert (finding["code"], "Name a folder" in finding["message"]) == ("OUTPUT_ERROR", True)


def test_evidence_levels_limit_the_pixels_written(cli):
    arguments = ("check", FILES[0], "spill.png", FILES[2], *LIMITS, "--out", "out", "--evidence")
    cli(*arguments, "full")
    cli(*arguments, "crops")
    assert pictures() == ["mask.png", "overlay-0-0-12-8.png"]
    cli(*arguments, "none")
    assert pictures() == ["mask.png"]


def test_check_imports_nothing_that_it_does_not_use(tmp_path):
    script = (
        "import sys; from pixelfence.cli.main import run; code = run(sys.argv[1:]);"
        "print(code, *sorted({'prefect', 'pandas', 's3fs', 'fsspec', 'av', 'chardet', 'yarl'} & set(sys.modules)))"
    )
    arguments = ["check", FILES[0], "spill.png", FILES[2], "--contract", "exact", "--out", "out"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.splitlines()[-1], done.stderr) == ("1", "")


def test_inspect_tells_files_from_pixels(cli):
    Path("turned.png").write_bytes(oriented(edit()[0], 6))
    plain, turned = (cli("inspect", file, "--json").json for file in (FILES[0], "turned.png"))
    assert [turned[key] for key in ("format", "width", "height", "depth", "orientation")] == ["PNG", 12, 8, 8, 6]
    assert plain["pixel_sha256"] == turned["pixel_sha256"] and plain["file_sha256"] != turned["file_sha256"]
    assert plain["pixel_sha256"] in cli("inspect", FILES[0]).out


def test_inspect_describes_an_animation_without_a_pixel_hash(cli):
    source, candidate, _ = edit()
    Path("a.gif").write_bytes(saved(source, "GIF", save_all=True, append_images=[Image.fromarray(candidate)]))
    found = cli("inspect", "a.gif", "--json").json
    assert (found["frames"], found["pixel_sha256"]) == (2, None)


@pytest.mark.parametrize(
    "words", [("check", *FILES, "URL", *LIMITS), ("inspect", "URL"), ("cover", *FILES[:2], "--contract", "URL")]
)
def test_no_error_quotes_the_query_of_a_url(cli, words):
    done = cli(*(str(word).replace("URL", "http://127.0.0.1:9/x.png?sig=SECRET") for word in words))
    assert done.code == 2
    assert "SECRET" not in done.out + done.err


def test_a_missing_or_misspelt_contract_names_the_shipped_ones(cli):
    [missing] = cli("check", *FILES, "--json").json["findings"]
    assert missing["message"].startswith("Add --contract exact|feathered|drift|instruction")
    for word, advice in (("instuction", "Did you mean `instruction`?"), ("Exact", "`exact`?"), ("zzz", "Choose")):
        [unknown] = cli("check", *FILES, "--contract", word, "--json").json["findings"]
        assert advice in unknown["message"] and "exact, feathered, drift, instruction" in unknown["message"]
