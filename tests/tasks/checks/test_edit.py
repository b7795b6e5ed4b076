"""Edit cases through the stages: what normalize keeps, and pipelines that change size."""

import numpy as np
import pytest
import yaml

from pixelfence.evidence.store.store import Store
from pixelfence.verifier.media import decode
from tests.pipelines import EXACT, codes, judged, rewrite, save
from tests.scenery import BOX, SPOT, edited, overlap, reframed, scene
from tests.stored_runs import run_suite


def pipeline(folder, model=None, composite=None, export=None):
    """Upload, a model at its own size, a full-size composite, a JPEG and a thumbnail. A fault is passed on."""
    model = edited() if model is None else model
    composite = edited() if composite is None else composite
    export = composite if export is None else export
    mask = np.zeros(model.shape[:2], np.uint8)
    mask[BOX[1] + 10 : BOX[3] - 10, BOX[0] + 10 : BOX[2] - 10] = 255
    files = {"source.png": scene(), "mask.png": mask, "upload.png": scene(), "model.png": reframed(model, (384, 288))}
    files |= {"composite.png": composite, "export.jpg": export, "thumbnail.jpg": reframed(export, (160, 120))}
    for name, image in files.items():
        save(folder / "cup" / name, image, quality=92)
    return folder


def initialized(cli, folder):
    assert cli("init", folder).code == 0
    return judged(folder / "suite.yaml")["cup"]


def test_init_fits_a_contract_to_each_boundary_and_a_healthy_pipeline_has_no_origin(cli, tmp_path):
    case = initialized(cli, pipeline(tmp_path))
    assert yaml.safe_load((tmp_path / "suite.yaml").read_text())["boundaries"] == [
        "upload",
        {"name": "model", "contract": "instruction"},
        "composite",
        {"name": "export", "contract": "drift", "gate": "block"},
        {"name": "thumbnail", "contract": "instruction"},
    ]
    assert (case.status, case.earliest_boundary, case.origins) == ("PASS", None, [])
    assert {result.status for _, result in case.results()} == {"PASS"}


def test_a_fault_is_followed_across_sizes(cli, tmp_path):
    healed = initialized(cli, pipeline(tmp_path / "healed", model=edited(SPOT)))
    assert (healed.status, [(o.boundary, o.healed_at) for o in healed.origins]) == ("PASS", [("model", "composite")])
    lasting = initialized(cli, pipeline(tmp_path / "lasting", model=edited(SPOT), composite=edited(SPOT)))
    assert (lasting.status, [(o.boundary, o.healed_at) for o in lasting.origins]) == ("FAIL", [("model", None)])
    assert overlap(lasting.origins[0].bbox, SPOT)


def ungated(cli, folder):
    """As `bisect` has it: only the last boundary blocks."""
    cli("init", folder)
    rewrite(folder / "suite.yaml", lambda suite: suite["boundaries"][3].pop("gate"))
    return judged(folder / "suite.yaml")["cup"]


@pytest.mark.parametrize(("export", "code"), [(scene(), "REQUESTED_UNCHANGED"), (edited()[:-8], "SIZE_MISMATCH")])
def test_a_good_thumbnail_does_not_excuse_an_export_that_is_stale_or_cannot_be_scored(cli, tmp_path, export, code):
    cli("init", pipeline(tmp_path))
    rewrite(tmp_path / "suite.yaml", lambda suite: suite["boundaries"][3].pop("gate"))
    save(tmp_path / "cup/export.jpg", export, quality=92)
    case = judged(tmp_path / "suite.yaml")["cup"]
    assert (codes(case), [(o.boundary, o.healed_at) for o in case.origins]) == ([code], [("export", None)])


def test_oracles_do_not_fault_an_upload_for_being_unedited(cli, tmp_path):
    cli("init", pipeline(tmp_path))
    rewrite(tmp_path / "suite.yaml", lambda suite: suite.update(oracles=["restyle"]))
    assert [len(result.oracles) for _, result in judged(tmp_path / "suite.yaml")["cup"].results()] == [0, 1, 1, 1, 1]


def test_a_thumbnail_does_not_excuse_a_fault_that_it_is_too_small_to_show(cli, tmp_path):
    export = edited()
    export[300:312:2, 40:52], export[301:312:2, 40:52] = export[300:312:2, 40:52] - 38, export[301:312:2, 40:52] + 38
    case = ungated(cli, pipeline(tmp_path, export=export))
    assert case.attempts[0].boundaries[-1].edit.status == "PASS"
    assert (case.status, [(o.boundary, o.healed_at) for o in case.origins]) == ("FAIL", [("export", None)])


def test_a_pipeline_that_never_edits_fails(cli, tmp_path):
    assert codes(ungated(cli, pipeline(tmp_path, model=scene(), composite=scene()))) == ["REQUESTED_UNCHANGED"]


def one_case(folder, candidate, **keys):
    save(folder / "source.png", scene())
    save(folder / "out.png", candidate)
    case = {"id": "cup", "source": "source.png", "artifacts": "out.png", "mask": {"boxes": [list(BOX)]}}
    (folder / "suite.yaml").write_text(yaml.safe_dump({"name": "one", "cases": [case]} | keys))
    return folder / "suite.yaml"


@pytest.mark.parametrize("section", [{"registration": {"max_shift": 4}}, {"reframe": True}])
def test_normalize_stores_exactly_the_pixels_that_are_compared(tmp_path, section):
    suite = one_case(tmp_path, np.roll(edited(), 3, axis=1), contracts={"own": EXACT | section}, contract="own")
    case = judged(suite)["cup"]
    [attempt] = case.attempts
    kept = attempt.boundaries[0].outputs["candidate"]
    assert case.status == "PASS"
    assert np.array_equal(decode(Store(str(tmp_path / ".pixelfence")).get(kept), "kept").pixels, edited())


def test_oracles_judge_an_artifact_of_another_size(tmp_path):
    blank = edited()
    blank[BOX[1] : BOX[3], BOX[0] : BOX[2]] = 0
    suite = one_case(tmp_path, reframed(blank, (400, 300)), contract="instruction", oracles=["blend"])
    assert "ORACLE_FAILED" in codes(judged(suite)["cup"])


SUITES = {
    "inherited": "name: s\r\nmask: auto # for all\r\ncontract: instruction\r\ncases:\r\n  - id: cup # é\r\n"
    "    source: source.png\r\n    artifacts: out.png\r\n",
    "its own": "name: s\ncontract: instruction\n"
    "cases:\n- {id: cup, mask: auto, source: source.png, artifacts: out.png}\n",
    "json": '{"name": "s", "mask": "auto", "contract": "instruction",\n'
    '"cases": [{"id": "cup", "source": "source.png", "artifacts": "out.png"}]}',
}


@pytest.mark.parametrize("text", SUITES.values(), ids=SUITES)
def test_permit_makes_chosen_changes_the_mask_and_touches_nothing_else(cli, tmp_path, text):
    suite = one_case(tmp_path, reframed(edited(SPOT), (400, 300)))
    suite.write_bytes(text.encode())
    assert run_suite(suite).summary.status == "REVIEW"
    assert cli("permit", "latest", "--case", "cup", "--change", "3", "--json").codes == ["USAGE"]
    assert cli("permit", "latest", "--case", "cup", "--change", "1").code == 0
    written = suite.read_bytes().decode()
    assert all(line in written for line in text.splitlines(keepends=True) if "cup" not in line or "é" in line)
    assert codes(judged(suite)["cup"]) == ["LOCAL_CHANGE"]
    save(tmp_path / "out.png", reframed(edited(), (512, 384)))
    assert judged(suite)["cup"].status == "PASS"
    assert cli("permit", "latest", "--case", "cup", "--change", "2", "--json").codes == ["USAGE"]


def test_a_halo_too_wide_for_one_boundary_names_it_and_leaves_the_others_measured(tmp_path):
    contracts = {"own": EXACT, "wide": EXACT | {"halo": 900}}
    boundaries = ["out", {"name": "thumbnail", "contract": "wide"}]
    suite = one_case(tmp_path, edited(), contracts=contracts, contract="own", boundaries=boundaries)
    suite.write_text(suite.read_text().replace("out.png", "{out: out.png, thumbnail: out.png}"))
    case = judged(suite)["cup"]
    assert [result.status for _, result in case.results()] == ["PASS", "ERROR"]
    assert case.findings[0].message.startswith("at thumbnail: the halo")


def test_strict_regions_without_a_mask_are_pointed_to_auto(cli, tmp_path):
    suite = one_case(tmp_path, edited(), oracles=["restyle"])
    rewrite(suite, lambda s: s["cases"][0].update(mask="none", strict_regions=[{"name": "a", "box": list(SPOT)}]))
    said = cli("run", suite).err
    assert "mask: auto" in said and "write `mask: none`" not in said
