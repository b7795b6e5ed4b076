"""The requested area must hold other content."""

from itertools import islice

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.drift.channels import encoded, resized, to_bytes
from benchmarks.drift.scenes import EDITS, real_edit
from pixelfence.verifier import Contract, check_edit
from pixelfence.verifier.change import parts, slips
from tests.pictures import codes
from tests.verifier.change.scenery import EDIT, lightened, measure, scene

EXACT = Contract.from_file("exact").with_values({"min_requested_fraction": 0.001})
NO_OP = ["REQUESTED_UNCHANGED"]
SAME = {
    "half the size": lambda rgb: resized(rgb, 2),
    "a quarter of the size": lambda rgb: resized(rgb, 4),
    "an eighth of the size": lambda rgb: resized(rgb, 8),
    "JPEG": lambda rgb: encoded(rgb, "JPEG", 50),
    "blurred": lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 2),
    "sharpened": lambda rgb: cv2.addWeighted(rgb, 2, cv2.GaussianBlur(rgb, (0, 0), 1.5), -1, 0),
    "a faint cast": lambda rgb: to_bytes(rgb + 3.0),
}
STRAYS = {"specks": np.s_[300, 200::97], "a hairline": np.s_[300, :]}


def pasted(source, returned, area=np.s_[160:400, 160:400], contract=EXACT, **values):
    mask = np.zeros(source.shape[:2], np.uint8)
    mask[area] = 255
    candidate = np.where(mask[..., None] > 0, returned, source)
    return check_edit(source, candidate, mask, contract.with_values(values), hints=False)


@pytest.fixture(scope="module")
def dog(data):
    return np.array(Image.open(data / "photos/dog.png"))


@pytest.mark.parametrize("change", SAME)
def test_the_same_content_pasted_back_is_no_edit(dog, change):
    result = pasted(dog, SAME[change](dog))
    assert measure(result, "min_requested_fraction").held
    assert codes(result) == NO_OP


@pytest.mark.parametrize("trace", ["a dark seam", "the mask's outline", "grain"])
def test_a_no_op_that_left_only_a_trace_is_held(dog, trace):
    returned = encoded(dog, "JPEG", 90).copy()
    if trace == "grain":
        returned = to_bytes(returned + np.random.default_rng(0).normal(0, 30, dog.shape))
    else:
        color, width = ((0, 0, 0), 9) if trace == "a dark seam" else ((255, 0, 0), 3)
        cv2.rectangle(returned, (160, 160), (399, 399), color, width)
    assert (pasted(dog, returned).status, codes(pasted(dog, returned))) == ("REVIEW", NO_OP)
    returned[260:290, 260:290] ^= 128
    assert "REQUESTED_UNCHANGED" not in codes(pasted(dog, returned))


def slipped(rgb, by, zoom=1):
    matrix = cv2.getRotationMatrix2D((256, 256), 0, zoom) + np.array([[0, 0, by], [0, 0, -by / 2]])
    return cv2.warpAffine(rgb, matrix, rgb.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("area", [np.s_[200:300, 200:300], np.s_[40:440, 40:440]], ids=["one piece", "four pieces"])
@pytest.mark.parametrize(("by", "zoom"), [(2, 1), (3.4, 1), (8, 1), (0, 1.02)])
def test_the_same_content_slightly_shifted_or_zoomed_is_no_edit(dog, area, by, zoom):
    returned = slipped(dog, by, zoom)
    assert codes(pasted(dog, returned, area)) == NO_OP
    returned[240:260, 240:260] ^= 128
    assert pasted(dog, returned, area).status == "PASS"


def test_a_slipped_area_that_is_too_soft_for_sharp_tiles_is_no_edit():
    gravel = to_bytes(128 + 250 * cv2.GaussianBlur(np.random.default_rng(0).normal(size=(512, 512)), (0, 0), 1.2))
    gravel = np.dstack([gravel] * 3)
    assert codes(pasted(gravel, resized(slipped(gravel, 7), 6), np.s_[200:330, 200:330])) == NO_OP


@pytest.mark.parametrize("name", ["colorado_sign", "canyon"])
def test_a_long_band_that_slipped_in_a_large_photograph_is_no_edit(data, name):
    source = np.array(Image.open(data / f"photos/{name}.jpg"))
    band = cv2.rectangle(np.zeros(source.shape[:2], np.uint8), (200, 200), np.subtract(source.shape[1::-1], 200), 1, 44)
    assert codes(pasted(source, slipped(source, 12), band > 0)) == NO_OP


def test_a_faint_cast_on_a_long_band_is_no_edit(data):
    source = np.array(Image.open(data / "photos/mies.png").resize((512, 512), Image.Resampling.LANCZOS))
    band = cv2.rectangle(np.zeros((512, 512), np.uint8), (60, 60), (450, 450), 1, 44)
    assert codes(pasted(source, encoded(to_bytes(source + 7.0), "JPEG", 90), band > 0)) == NO_OP


@pytest.mark.parametrize("name", ["dog.png", "city.png", "mies.png"])
def test_slightly_less_contrast_is_no_edit(data, name):
    source = np.array(Image.open(data / "photos" / name).convert("RGB").resize((512, 512), Image.Resampling.LANCZOS))
    middle = source[area := np.s_[96:416, 96:416]].mean(axis=(0, 1))
    assert codes(pasted(source, encoded(to_bytes((source - middle) * 0.87 + middle), "JPEG", 92), area)) == NO_OP


def test_a_real_editor_slips_further_in_a_larger_frame(data):
    source, candidate = (
        Image.open(next((data / "instruction/dreamomni-card").glob(f"{role}.*"))).convert("RGB")
        for role in ("source", "candidate")
    )
    returned = np.array(candidate.resize(source.size, Image.Resampling.LANCZOS))
    assert codes(pasted(np.array(source), returned, np.s_[800:1100, 300:600])) == NO_OP


def test_a_thing_removed_near_the_edge_of_a_plain_area_did_not_slip_out_of_it():
    wall = to_bytes(np.random.default_rng(0).normal(180, 1, (256, 256, 3)))
    source = wall.copy()
    source[104:112, 104:112] = 60
    assert pasted(source, wall, np.s_[100:160, 100:160]).status == "PASS"


@pytest.mark.parametrize("zoom", [1.5, 2, 3, 4])
@pytest.mark.parametrize("kind", [cv2.INTER_LINEAR, cv2.INTER_LANCZOS4], ids=["linear", "Lanczos"])
def test_a_real_editors_noise_is_no_edit_however_it_was_enlarged(data, zoom, kind):
    source, candidate, mask = (side[:256, 256:] for side in real_edit("sd15_refonly"))
    left_alone = cv2.erode((mask == 0).view(np.uint8), np.ones((49, 49), np.uint8))
    source, candidate, area = (
        cv2.resize(s, None, fx=zoom, fy=zoom, interpolation=kind) for s in (source, candidate, left_alone)
    )
    assert codes(pasted(source, candidate, area > 0)) == NO_OP


def test_a_move_that_fits_worse_than_none_proves_no_edit(dog, monkeypatch):
    monkeypatch.setattr(slips, "_best_move", lambda area, most: np.array([[1.0, 0, 6], [0, 1, 0]]))
    assert codes(pasted(dog, SAME["half the size"](dog))) == NO_OP


def test_content_that_was_moved_far_is_an_edit(dog):
    assert pasted(dog, slipped(dog, 30)).status == "PASS"


@pytest.mark.parametrize("mode", ["L", "RGBA", "CMYK"])
def test_a_shifted_no_op_fails_in_any_colour_mode(dog, tmp_path, mode):
    mask = np.zeros(dog.shape[:2], bool)
    mask[200:300, 200:300] = True
    files = tmp_path / "source.tif", tmp_path / "candidate.tif"
    for file, rgb in zip(files, (dog, np.where(mask[..., None], slipped(dog, 3), dog)), strict=True):
        picture = Image.fromarray(rgb).convert(mode)
        if mode == "RGBA":
            picture.putalpha(200)
        picture.save(file)
    assert codes(check_edit(*files, mask, EXACT, hints=False)) == NO_OP


def strays(kind, shape):
    area = np.zeros(shape[:2], bool)
    area[STRAYS[kind]] = True
    return area


@pytest.mark.parametrize("change", ["an eighth of the size", "blurred"])
@pytest.mark.parametrize("kind", STRAYS)
def test_stray_parts_of_a_mask_do_not_prove_an_edit(dog, kind, change):
    source, area = dog.copy(), strays(kind, dog.shape)
    source[300:] //= 4  # an edge under the strays
    area[:120, :120] = True
    assert codes(pasted(source, SAME[change](source), area)) == NO_OP


@pytest.mark.parametrize("kind", STRAYS)
def test_a_mask_of_thin_parts_alone_is_judged_by_them(dog, kind):
    area = strays(kind, dog.shape)
    dusty = np.where(area[..., None], 255 - dog, dog)
    assert pasted(dusty, dog, area).status != "FAIL"


@pytest.mark.parametrize("name", ["exact", "feathered", "drift"])
@pytest.mark.parametrize("zoom", [1, 3])
def test_what_a_real_editor_left_alone_is_no_edit_under_any_contract(data, name, zoom):
    source, candidate, _ = (cv2.resize(side[:160, 352:], None, fx=zoom, fy=zoom) for side in real_edit("sd15_kitchen"))
    area = np.s_[8 * zoom : 120 * zoom, 70 * zoom :]
    assert codes(pasted(source, candidate, area, Contract.from_file(name), channel_tolerance=0)) == NO_OP


@pytest.mark.parametrize("name", EDITS)
def test_a_real_edit_pasted_back_holds_other_content(data, name):
    source, candidate, mask = real_edit(name)
    assert pasted(source, candidate, mask >= 128, max_blank_fraction=None).status == "PASS"


@pytest.mark.parametrize("area", [np.s_[160:400, 160:400], np.s_[200:264, 200:264]], ids=["large", "small"])
@pytest.mark.parametrize(("levels", "status"), [(12, "REVIEW"), (16, "PASS")])
def test_a_tint_is_an_edit_once_it_is_stronger_than_an_editors_own(dog, area, levels, status):
    assert pasted(dog, to_bytes(dog - np.array([levels, 0.0, 0])), area).status == status


@pytest.mark.parametrize(("reach", "right"), [(7, {"PASS", "REVIEW"}), (16, {"PASS"}), (60, {"PASS"})])
def test_a_removed_blemish_is_never_called_a_no_op(reach, right):
    skin = to_bytes(np.array([215, 165, 140]) + np.random.default_rng(0).normal(0, 2, (160, 160, 1)))
    spot = cv2.GaussianBlur(cv2.circle(np.zeros((160, 160)), (80, 80), 4, 1, -1), (0, 0), 1.2)
    source = to_bytes(skin - spot[..., None] * (15, 35, 30))
    area = np.s_[80 - reach : 80 + reach, 80 - reach : 80 + reach]
    assert pasted(source, cv2.GaussianBlur(skin, (0, 0), 0.8), area).status in right


def test_a_small_retouch_of_a_soft_picture_is_an_edit(dog):
    source = cv2.resize(dog[200:328, 200:328], None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    assert pasted(source, lightened(source, (250, 250, 262, 262), 18), np.s_[190:320, 190:320]).status == "PASS"


def test_lips_that_a_small_model_parted_slightly_are_an_edit(data):
    def frame(name):
        with av.open(data / "video-edits/wav2lip_mona" / name) as clip:
            return next(islice(clip.decode(video=0), 3, None)).to_ndarray(format="rgb24")

    assert pasted(frame("source.mp4"), frame("candidate.mp4"), np.s_[300:540, 520:740]).status == "PASS"


def test_one_changed_word_is_an_edit_even_from_an_editor_that_resamples():
    def sign(word):
        page = Image.new("RGB", (320, 120), "ivory")
        ImageDraw.Draw(page).text((20, 20), f"Open every day\nfrom nine to {word}", "navy", ImageFont.load_default(22))
        return np.array(page)

    assert pasted(sign("five"), resized(sign("four"), 2), np.s_[8:112, 8:312]).status == "PASS"
    assert codes(pasted(sign("five"), resized(sign("five"), 2), np.s_[8:112, 8:312])) == NO_OP


@pytest.mark.parametrize(("change", "found"), [("blurred", []), ("sharpened", []), ("JPEG", NO_OP)])
def test_a_contract_can_say_that_sharpness_is_the_job(dog, change, found):
    assert codes(pasted(dog, SAME[change](dog), sharpness_is_edit=True)) == found


def test_the_three_main_values_alone_stay_the_plain_pixel_rule(dog):
    plain = Contract(channel_tolerance=0, max_protected_fraction=0, min_requested_fraction=0.5)
    assert pasted(dog, resized(dog, 2), contract=plain).status == "PASS"


def test_a_contract_that_allows_for_drift_is_guarded_without_asking():
    own = Contract(channel_tolerance=0, max_protected_fraction=1, min_requested_fraction=0.5, max_local_change=4)
    assert codes(pasted(scene(), resized(scene(), 2), EDIT, own)) == NO_OP
    assert pasted(scene(), lightened(scene(), (0, 0, 320, 256), 40), EDIT, own).status == "PASS"


def test_the_search_stops_at_the_first_piece_that_proves_the_edit(monkeypatch):
    scored, score = [], parts.plain_scores
    monkeypatch.setattr(parts, "plain_scores", lambda *sides, **how: scored.append(1) or score(*sides, **how))
    source = scene(1024, 1024)
    candidate = lightened(source + np.uint8(1), (800, 800, 840, 840), 50)
    assert (pasted(source, candidate, np.s_[8:, 8:]).status, len(scored)) == ("PASS", 2)  # with its seam, and without


@pytest.mark.parametrize(
    ("values", "status"),
    [({}, "REVIEW"), ({"gates": {"max_untouched_parts": "block"}}, "FAIL"), ({"max_untouched_parts": 1}, "PASS")],
)
def test_each_part_of_the_mask_has_its_own_verdict(dog, values, status):
    area, returned = np.zeros(dog.shape[:2], bool), resized(dog, 1.5).copy()
    area[100:200, 100:200] = area[300:360, 300:360] = True
    returned[120:180, 120:180] ^= 128
    result = pasted(dog, returned, area, **values)
    assert result.status == status
    assert [(part.bbox, part.changed) for part in result.parts] == [
        ((100, 100, 200, 200), True),
        ((300, 300, 360, 360), False),
    ]


@pytest.mark.parametrize("name", ["exact", "feathered", "drift", "instruction"])
@pytest.mark.parametrize("fill", ["black", "gray", "noise", "clear"])
def test_a_blank_fill_is_held_unless_that_is_the_job(dog, name, fill):
    source, contract = cv2.cvtColor(dog, cv2.COLOR_RGB2RGBA), Contract.from_file(name)
    noise = np.random.default_rng(0).integers(256, size=(120, 120, 3))
    returned = source.copy()
    returned[200:320, 200:320, :3] = {"gray": 127, "noise": noise}.get(fill, 0)
    returned[200:320, 200:320, 3] = 255 * (fill != "clear")
    result = pasted(source, returned, np.s_[200:320, 200:320], contract)
    assert (result.status, codes(result)) == ("REVIEW", ["BLANK_FILL"])
    assert pasted(source, returned, np.s_[200:320, 200:320], contract, max_blank_fraction=1).status == "PASS"


@pytest.mark.parametrize("ground", ["a photograph", "gray padding"])
def test_a_rim_that_came_back_transparent_is_no_removed_background(dog, ground):
    rim = np.pad(np.zeros((456, 456), bool), 60, constant_values=True)
    source = np.where(rim[..., None] & (ground == "gray padding"), np.uint8(128), dog)
    for area in (rim, cv2.circle(np.ones(rim.shape, np.uint8), (288, 288), 230, 0, -1) > 0):
        result = check_edit(source, np.dstack([source, ~area * np.uint8(255)]), area, EXACT, hints=False)
        assert (result.status, codes(result)) == ("REVIEW", ["BLANK_FILL"])


def test_a_background_that_ends_on_its_subject_may_be_transparent(data):
    source, cut = (np.array(Image.open(next((data / "edits/rembg_tiger").glob(f"{n}.*")))) for n in ("source", "cand*"))
    area = cut[..., 3] < 128
    assert check_edit(source, np.dstack([source, ~area * np.uint8(255)]), area, EXACT, hints=False).status == "PASS"


@pytest.mark.parametrize("quality", [None, 85])
def test_one_changed_digit_in_small_print_is_an_edit(quality):
    def label(price):
        page = Image.new("RGB", (200, 80), "ivory")
        ImageDraw.Draw(page).text((20, 30), f"Today only {price}", "navy", ImageFont.load_default(14))
        return np.array(page)

    returned = encoded(label("7.50"), "JPEG", quality) if quality else label("7.50")
    assert pasted(label("6.50"), returned, np.s_[20:60, 10:150]).status == "PASS"
