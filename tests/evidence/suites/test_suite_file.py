import hashlib
import random

import numpy as np
import pytest
from PIL import Image

from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.plan import Choice, plan_suite
from pixelfence.verifier import VerificationError
from tests.pipelines import LOGO, MASK_BOX, codes, edited, judged, mask, rewrite, save, source, write_suite

SUITE = """\
schema_version: 1
name: cups
contract: exact
boundaries: [service, export]
source: source.png
mask: mask.png
artifacts: out/{case}/{boundary}.png
cases:
  - id: cup
"""


@pytest.fixture
def suite(tmp_path):
    save(tmp_path / "source.png", source())
    save(tmp_path / "mask.png", mask())
    for boundary in ("service", "export"):
        save(tmp_path / f"out/cup/{boundary}.png", edited())

    def write(old="", new="", encoding="utf-8"):
        assert old in SUITE
        (tmp_path / "suite.yaml").write_text(SUITE.replace(old, new) if old else SUITE + new, encoding=encoding)
        return tmp_path / "suite.yaml"

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_suite_is_read_however_an_editor_saved_it(suite, encoding):
    assert judged(suite("name: cups", "name: tasses à café", encoding))["cup"].status == "PASS"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("  - id: cup", "  - id: cup\n    teirs: [pr]", "line 10: unknown key `teirs`. Did you mean `tiers`?"),
        ("boundaries", "boundries", "line 4: unknown key `boundries`. Did you mean `boundaries`?"),
        (
            "mask.png",
            "{path: mask.png, conventon: black}",
            "line 6: unknown key `conventon`. Did you mean `convention`?",
        ),
        (
            "contract: exact",
            "contract: exct",
            "line 3: `exct` is neither a contract's name nor a file. Did you mean `exact`?",
        ),
        ("contract: exact\n", "", "`contract` is missing"),
        ("mask: mask.png\n", "", "`mask` is missing"),
        ("mask: mask.png\n", "oracles: [restyle]\n", "`mask` is missing"),
        ("  - id: cup", "  - id: cup\n  - id: cup", "line 10: two cases have the id `cup`"),
        ("{case}", "{kase}", "line 7: {kase} is no placeholder. Did you mean `case`?"),
        ("{case}", "{release}", "Add --release NAME"),
        ("artifacts: out/{case}/{boundary}.png", "generate: {editor: {python: 'a:b'}}", "`pixelfence generate`"),
        ("{boundary}", "x", "one path stands for every boundary"),
        ("out/{case}/{boundary}.png", "{servce: a.png}", "`servce` is not under `boundaries`. Did you mean `service`?"),
        ("[service, export]", "[service, service]", "two boundaries have one name"),
        ("[service, export]", "[{name: export, compare: false}]", "no boundary is compared"),
        ("  - id: cup", "  - {id: cup, oracles: [humna]}", "Did you mean `human`?"),
        ("  - id: cup", "  - {id: cup, targets: t.csv, mask: m.png}", "`mask` would be ignored"),
        ("  - id: cup", "  - {id: cup, targets: t.csv, judge: embedded}", "`judge` would be ignored"),
        ("schema_version: 1", "schema_version: 2", "line 1"),
        ("\n  - id: cup", " []", "has no cases"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(suite, old, new, said):
    with pytest.raises(VerificationError, match=r"suite\.yaml") as raised:
        judged(suite(old, new))
    assert said in raised.value.message


@pytest.mark.parametrize("name", ["007", "1.10", "no", "2026-01-31"])
def test_an_id_stays_what_was_typed(suite, name):
    assert list(judged(suite("id: cup", f"id: {name}"))) == [name]


def test_shapes_in_the_suite_are_a_mask(suite):
    left, top, right, bottom = MASK_BOX
    corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
    for shapes in (f"{{boxes: [{list(MASK_BOX)}]}}", f"{{polygons: [{corners}]}}"):
        case = judged(suite("mask.png", shapes))["cup"]
        assert (case.status, case.attempts[0].boundaries[-1].edit.requested_pixels) == ("PASS", 24 * 24)
    assert codes(judged(suite("mask.png", "{boxes: [[0, 0, 97, 10]]}"))["cup"]) == ["MASK_MISMATCH"]


def test_a_cases_strict_region_holds_under_a_loose_contract(suite, tmp_path):
    (tmp_path / "loose.yaml").write_text("{channel_tolerance: 0, max_protected_fraction: 1, min_requested_fraction: 0}")
    save(tmp_path / "out/cup/export.png", edited(LOGO))
    written = suite(new=f"    contract: loose.yaml\n    strict_regions: [{{name: logo, box: {list(LOGO)}}}]\n")
    assert codes(judged(written)["cup"]) == ["STRICT_REGION_CHANGED"]


def test_a_turned_photo_is_stored_upright_and_others_are_not_copied(suite, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    save(tmp_path / "source.png", np.rot90(source()).copy(), exif=exif)
    case = judged(suite())["cup"]
    artifact = case.attempts[0].boundaries[0].artifact
    assert case.status == "PASS"
    assert case.fixture.source.normalized not in {None, case.fixture.source.sha256}
    assert artifact.normalized == artifact.sha256


@pytest.mark.parametrize("numbers", [("1", "2", "10"), ("0", "1", "2"), ("01", "02", "03")])
def test_attempts_are_discovered_and_ordered_by_number(suite, tmp_path, numbers):
    for number, image in zip(numbers, (edited(LOGO), edited(LOGO), edited()), strict=True):
        for boundary in ("service", "export"):
            save(tmp_path / f"[v1]/cup/a/try-{number}/{boundary}.png", image)
    written = suite("out/{case}/{boundary}.png", "'{release}/{case}/{request}/try-{attempt}/{boundary}.png'")
    case = judged(written, release="[v1]")["cup"]
    assert [(a.request, a.status) for a in case.attempts] == [("a", "FAIL"), ("a", "FAIL"), ("a", "PASS")]
    assert case.attempts[0].number == 1
    assert codes(case) == (["ATTEMPT_GAP"] if "10" in numbers else [])
    assert codes(judged(written, release="v2")["cup"]) == ["MISSING_ARTIFACT"]


def test_an_artifact_must_have_the_hash_that_is_stated(suite, tmp_path):
    right = hashlib.sha256((tmp_path / "out/cup/export.png").read_bytes()).hexdigest()
    for stated, expected in ((right.upper(), []), ("a" * 64, ["ARTIFACT_CHANGED"])):
        artifacts = f"{{service: out/cup/service.png, export: {{path: out/cup/export.png, sha256: {stated}}}}}"
        assert codes(judged(suite("out/{case}/{boundary}.png", artifacts))["cup"]) == expected


def test_a_rotation_covers_every_case_once_and_says_what_it_left_out(suite, tmp_path):
    written = str(suite(new="".join(f"  - id: c{number}\n" for number in range(9))))
    store = Store(str(tmp_path / "store"))

    def turn(number, seed=0):
        plan = plan_suite(written, store, choice=Choice(rotate=3, turn=number, seed=seed))
        assert plan.count + len(plan.subject.selection.left_out) == 10
        return plan.labels

    assert sorted(turn(1) + turn(2) + turn(3)) == sorted(["cup", *(f"c{number}" for number in range(9))])
    assert turn(4) == turn(1) != turn(1, seed=1)


def test_damaged_suites_give_only_our_errors(suite, tmp_path):
    rng, store, refused = random.Random(0), Store(str(tmp_path / "store")), 0
    pieces = [*"{}[]:,-#&*!|>'\"\n\t\0 ", "null", "{attempt}", "<<: ", "attempts: ", "1e999", "oracles: ", "~"]
    for _ in range(400):
        text = SUITE + "    attempts: [{request: a, attempt: 2, status: delivered}]\n"
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 6) :]
        (tmp_path / "suite.yaml").write_text(text)
        try:
            plan_suite(str(tmp_path / "suite.yaml"), store)
        except VerificationError:
            refused += 1
    assert 200 < refused < 400


@pytest.mark.parametrize(
    "rule", ["strict_regions: [{name: a, box: [0, 0, 4, 4]}]", "boundaries: [{name: export, contract: exact}]"]
)
def test_a_forgotten_mask_never_drops_a_pixel_rule(tmp_path, rule):
    (tmp_path / "suite.yaml").write_text(
        f"name: a\n{rule}\ncases: [{{id: b, source: s, artifacts: c, oracles: [restyle]}}]"
    )
    with pytest.raises(VerificationError, match="`mask` is missing"):
        judged(tmp_path / "suite.yaml")


def test_a_cases_strict_regions_add_to_the_suites(suite):
    region = "strict_regions: [{{name: {}, box: [50, 0, 54, 4]}}]\n".format
    edit = judged(suite(new=f"    {region('price')}{region('logo')}"))["cup"].attempts[0].boundaries[-1].edit
    assert [area.name for area in edit.strict_regions] == ["logo", "price"]


def test_a_named_case_outside_the_tier_is_not_dropped(suite):
    with pytest.raises(VerificationError, match="`cup` is not in the tier"):
        judged(suite(new="  - {id: mug, tiers: [pr]}\n"), choice=Choice(tier="pr", cases=["cup", "mug"]))


def test_attempts_are_discovered_above_the_suites_folder(suite, tmp_path):
    (tmp_path / "out/cup").rename(tmp_path / "out/1")
    written = suite("out/{case}/{boundary}.png", f"../{tmp_path.name}/out/{{attempt}}/{{boundary}}.png")
    assert judged(written)["cup"].status == "PASS"


def test_the_signature_of_an_oracles_file_is_not_kept(suite):
    oracle = "    oracles: [{name: exact_bytes, approved: 'memory://approved.png?sig=hunter2'}]\n"
    assert "hunter2" not in judged(suite(new=oracle))["cup"].model_dump_json()


def test_a_blank_mask_does_not_switch_containment_off(suite, tmp_path):
    save(tmp_path / "out/cup/export.png", edited(LOGO))
    assert judged(suite(new="    mask:\n    oracles: [restyle]\n"))["cup"].status == "FAIL"


def test_columns_of_an_attempt_log_that_are_not_read_are_named(suite, tmp_path):
    (tmp_path / "log.csv").write_text("case,request,attempt,status,state\ncup,q,1,failed,Ohio\n")
    plan = plan_suite(str(suite("cases:", "attempt_log: log.csv\ncases:")), Store(str(tmp_path / "store")))
    [problem] = plan.subject.problems
    assert (problem.code, problem.status) == ("IGNORED_COLUMNS", "PASS")
    assert "not read: state." in problem.message


@pytest.mark.parametrize(
    ("own", "status"), [({"artifacts": "good.png"}, "FAIL"), ({"attempts": [{"artifacts": "good.png"}]}, "ERROR")]
)
def test_a_cases_own_files_never_stand_in_for_its_logged_delivery(tmp_path, own, status):
    save(tmp_path / "good.png", edited())
    save(tmp_path / "bad.png", edited(LOGO))
    (tmp_path / "log.csv").write_text("case,request,attempt,status,artifact\nc0,q,1,delivered,bad.png\n")
    suite = write_suite(tmp_path, {}, attempt_log="log.csv", boundaries=["output"])
    rewrite(suite, lambda written: written.update(cases=[{"id": "c0", **own}]))
    assert judged(suite)["c0"].status == status


def test_an_empty_release_does_not_fold_a_path_onto_other_files(suite, tmp_path):
    path, store = suite("out/{case}", "out/{release}/{case}"), Store.open(str(tmp_path / "store"), create=True)
    with pytest.raises(VerificationError, match="no release was named"):
        plan_suite(str(path), store, release="", choice=Choice())
