import importlib
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from pixelfence.verifier.media import load_picture
from pixelfence.verifier.oracles import ocr
from pixelfence.verifier.outcomes import Code
from tests.support import ROOT, unavailable
from tests.verifier.oracles.scenes import blurred, judge, places

BOX = (10, 10, 230, 54)
PLATE = [("plate", BOX)]

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _installed():
    if not importlib.util.find_spec("rapidocr"):
        unavailable("the ocr extra is not installed")


def sign(text, size=26, colors=("white", "black")):
    image = Image.new("RGB", (240, 64), colors[0])
    ImageDraw.Draw(image).text((20, 32), text, colors[1], ImageFont.load_default(size), "lm")
    return np.asarray(image)


@pytest.mark.parametrize(
    ("shown", "status"),
    [
        (sign("Now 19.99 only"), "PASS"),
        (sign("Now 19.49 only"), "FAIL"),
        (sign("Now 19,99 only"), "REVIEW"),
        (sign("Now 19.99 onty"), "REVIEW"),
        (sign("Now 119.99 only"), "FAIL"),
        (sign("Now 19.99 only", 8), "REVIEW"),
        (sign("Sold out"), "FAIL"),
        (sign(""), "FAIL"),
    ],
    ids=[
        "present",
        "one digit off",
        "a comma",
        "one letter off",
        "inside another number",
        "tiny",
        "other text",
        "blank",
    ],
)
def test_required_text_must_be_read_exactly(shown, status):
    assert judge("text", sign(""), shown, required="19.99 only").status == status


def test_a_region_limits_where_text_is_looked_for():
    candidate = np.vstack([sign(""), sign("Winter")])
    assert judge("text", candidate, candidate, required="Winter", region=(0, 0, 240, 64)).status == "FAIL"
    assert judge("text", candidate, candidate, required="Winter", region=(0, 64, 240, 128)).status == "PASS"


@pytest.mark.parametrize(
    ("shown", "status"),
    [(sign("Final"), "PASS"), (sign("Confidential", colors=("white", "#ddd")), "FAIL"), (sign("CONFID"), "REVIEW")],
    ids=["gone", "faint", "a fragment"],
)
def test_forbidden_text_must_be_gone(shown, status):
    assert judge("text", sign("CONFIDENTIAL"), shown, forbidden="confidential").status == status


def test_forbidden_text_that_was_never_read_is_not_taken_as_removed():
    assert judge("text", sign(""), sign(""), forbidden="draft").status == "REVIEW"
    assert judge("text", sign(""), sign(""), forbidden="draft", forbidden_in_source=False).status == "PASS"


@pytest.mark.parametrize("protected", ["all", [BOX]], ids=["all", "a box"])
@pytest.mark.parametrize(
    ("shown", "status"),
    [(sign("Lot 4827", colors=("navy", "yellow")), "PASS"), (sign("Lot 4837"), "FAIL"), (sign("Banner"), "FAIL")],
    ids=["recoloured", "one digit off", "rewritten"],
)
def test_protected_text_must_read_as_before(protected, shown, status):
    assert judge("text", sign("Lot 4827"), shown, protected=protected).status == status


@pytest.mark.parametrize(
    "settings", [{"protected": "all"}, {"protected": [BOX]}, {"required": "Jane Roe 1000"}, {"forbidden": "Jane"}]
)
def test_what_was_read_is_in_content_and_nowhere_else(settings):
    result = judge("text", sign("Jane Roe 4417"), sign("Jane Roe 4477"), **settings)
    assert result.status == "FAIL"
    assert "Jane Roe 4477" in [read.text for read in result.content]
    assert not re.search("4417|4477", result.model_dump_json(exclude={"content"}))


def test_text_left_under_transparency_is_still_there():
    source, clear = sign("KD51 XRT"), np.zeros((64, 240), np.uint8)
    for settings in ({"forbidden": "KD51 XRT"}, {"targets": PLATE}):
        assert judge("text", source, np.dstack([source, clear]), **settings).status == "FAIL"
        assert judge("text", source, np.dstack([sign(""), clear]), **settings).status == "PASS"
    assert judge("text", source, np.dstack([source, clear]), required="KD51 XRT").status == "FAIL"


def test_text_under_the_mask_is_not_protected():
    source, candidate = (np.vstack([sign("Lot 4827"), sign(word)]) for word in ("Summer", "Cold"))
    area = np.indices(source.shape[:2])[0] >= 64
    assert judge("text", source, candidate, area, protected="all").status == "PASS"


def test_a_target_must_stop_being_readable_and_its_text_is_not_recorded():
    source = sign("KD51 XRT")
    weak = judge("text", source, blurred(source, 1.5), targets=PLATE)
    assert (weak.status, places(weak)) == ("FAIL", [("target plate", BOX)])
    assert "XRT" not in weak.model_dump_json()
    assert judge("text", source, blurred(source, 12), targets=PLATE).status == "PASS"
    assert judge("text", source, sign("KD51"), targets=PLATE).status == "REVIEW"
    assert judge("text", sign(""), sign(""), targets=PLATE).status == "REVIEW"


def test_restyle_holds_text_at_another_size():
    settings = {"size": "aspect", "text": {"protected": [BOX]}}
    for word, status in (("Lot 4827", "PASS"), ("Banner", "FAIL")):
        assert judge("restyle", sign("Lot 4827"), cv2.resize(255 - sign(word), (480, 128)), **settings).status == status


def test_a_large_area_is_read_in_tiles(monkeypatch):
    monkeypatch.setattr(ocr, "_LONGEST_SIDE", 400)
    monkeypatch.setattr(ocr, "_TILE_OVERLAP", 100)
    wide = np.hstack([*[sign("")] * 7, sign("draft", 16)])
    assert judge("text", wide, wide, forbidden="draft", forbidden_in_source=False).status == "FAIL"


def test_a_real_shop_sign_is_read_until_it_is_blurred(data):
    street = load_picture(data / "photos" / "night.png").rgb8()[330:390, 340:480]
    assert judge("text", street, street, forbidden="Kryolan").status == "FAIL"
    assert judge("text", street, blurred(street, 6), forbidden="Kryolan").status == "PASS"


def test_slanted_text_that_a_real_editor_added_is_found(data):
    source, candidate = (
        next((data / "instruction/nanopro-book").glob(f"{role}.*")) for role in ("source", "candidate")
    )
    assert judge("text", source, candidate, required="2nd Edition").status == "PASS"
    assert judge("text", source, candidate, forbidden="2nd Edition", forbidden_in_source=False).status == "FAIL"


def test_nothing_to_check_is_an_error():
    assert judge("text", sign("a"), sign("a")).status == "ERROR"


def test_threads_get_the_results_of_one():
    def run(word):
        return judge("text", sign("KD51 XRT"), sign(word), targets=PLATE)

    words = ["KD51 XRT", "", "KD51"]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, words)) == [run(word) for word in words]


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(ocr, "_engine", ocr._engine.__wrapped__)
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    (finding,) = judge("text", sign("a"), sign("a"), required="a", gate="report").findings
    assert (finding.code, finding.status, ".[ocr]" in finding.message) == (Code.MISSING_EXTRA, "ERROR", True)


def test_reading_prints_nothing_and_opens_no_connection():
    code = """
import sys, numpy
def refuse(event, arguments):
    if event in {"socket.connect", "socket.getaddrinfo"}:
        print(event)
        raise OSError(event)
sys.addaudithook(refuse)
from tests.verifier.oracles.scenes import judge
blank = numpy.zeros((40, 40), "uint8")
print(judge("text", blank, blank, required="word", targets=[("a", (0, 0, 9, 9))]).status)
"""
    finished = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert (finished.stdout, finished.stderr) == ("FAIL\n", "")
