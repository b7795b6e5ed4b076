import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from pydantic import ValidationError

from pixelfence.verifier import CoverageContract, check_coverage
from pixelfence.verifier.coverage.check import measure_coverage
from pixelfence.verifier.coverage.detectors.private_text import matchers
from pixelfence.verifier.coverage.match_terms import KINDS
from tests.footage import codes, treated, write_video

FONT = ImageFont.load_default(20)
LINE = "Write to jane.doe@example.com by Monday"
KEY = "AKIA" + "IOSFODNN7EXAMPLE"  # the one in AWS's documentation


def found(term, text):
    ((_, finder),) = matchers(CoverageContract(match=[term]).match)
    return {text[span.start : span.end] for span in finder(text)}


@pytest.mark.parametrize(
    ("term", "before", "private", "after"),
    [
        ("email", "Write to ", "jane.doe+tax@example.co.uk", ", please"),
        ("email", "Email:", "j_doe@intranet.corp", ""),
        ("email", "From: Jane <", "jane@example.com", ">"),
        ("email", "To ", "JANE@EXAMPLE.COM", "."),
        ("phone", "Call ", "+44 20 7946 0958", " today"),
        ("phone", "Tel. ", "(202) 555-0143", ""),
        ("phone", "Phone:", "202.555.0143", ""),
        ("phone", "Office ", "020 7946 0958", ""),
        ("phone", "Mobile ", "+1 555 0100 123", ""),
        ("card", "Visa ", "4111 1111 1111 1111", " 12/27"),
        ("card", "Amex ", "3782-822463-10005", ""),
        ("card", "Card:", "5555555555554444", ""),
        ("card", "Misread ", "4111 1111 1111 1112", ""),
        ("iban", "IBAN ", "DE89 3704 0044 0532 0130 00", " BIC"),
        ("iban", "Pay ", "GB82WEST12345698765432", " now"),
        ("ip", "Host ", "192.0.2.17", ":8080"),
        ("ip", "From ", "2001:db8::8a2e:370:7334", " at noon"),
        ("url", "See ", "https://example.com/a?b=1", "."),
        ("url", "See ", "www.example.de", " first"),
        ("secret", "id ", KEY, " is live"),
        ("secret", "password: ", "hunter22", ""),
        ("Jane Doe", "Dear ", "JANE  D0E", ","),
        ("Jane Doe", "Dear", "JaneDoe", ""),
        ("Müller", "Herr ", "Muller", ","),
        ("O'Brien", "Ms ", "O\u2019Brien", ""),
        (r"/INV-\d{3,5}/", "Invoice ", "INV-2093", " is due"),
    ],
)
def test_a_term_finds_the_private_words_and_not_their_line(term, before, private, after):
    assert found(term, before + private + after) == {private}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "text", ["Total 1,204.50 due 2026-03-14 at 10:45:12", "Open report.pdf in version 3.11.2", "Order 12345, page 2"]
)
def test_everyday_text_is_of_no_kind(kind, text):
    assert found(kind, text) == set()


def test_a_word_is_not_found_inside_another():
    assert found("Ann", "Annual planning") == set()


def test_terms_are_parted_at_commas_but_not_inside_a_pattern_and_imply_finding_text():
    contract = CoverageContract(match=r"Email, /\d{3,5}/,Jane Doe")
    assert (contract.match, contract.find) == (("email", r"/\d{3,5}/", "Jane Doe"), ("text",))


@pytest.mark.parametrize(("term", "says"), [("emial", "`email`"), ("credit card", "`card`"), ("/(/", "expression")])
def test_a_misspelt_kind_or_a_broken_pattern_is_refused(term, says):
    with pytest.raises(ValidationError, match=says):
        CoverageContract(match=term)


def screen(top=40):
    """A page, and a bar that fits the address in it."""
    image = Image.new("RGB", (480, 160), "white")
    draw = ImageDraw.Draw(image)
    draw.text((20, top), LINE, "black", FONT)
    draw.text((20, top + 50), "Nothing here is private", "black", FONT)
    left, right = (20 + round(FONT.getlength(LINE[:end])) for end in (9, 29))
    return np.array(image), (left - 1, top + 2, right + 1, top + 26)


def test_only_the_matching_words_must_be_hidden_and_all_of_them():
    (page, bar), contract = screen(), CoverageContract(match="email")
    assert check_coverage(page, treated(page, bar, np.zeros_like), None, contract).status == "PASS"
    for short in ((bar[0] + 40, *bar[1:]), (*bar[:2], bar[2] - 40, bar[3])):
        assert check_coverage(page, treated(page, short, np.zeros_like), None, contract).status == "FAIL"


def test_no_match_at_all_is_for_review_and_the_result_does_not_spell_the_term():
    page, _ = screen()
    result = check_coverage(page, page, None, CoverageContract(match="iban,Margaret"))
    assert (result.status, codes(result)) == ("REVIEW", ["NOTHING_MATCHED"])
    assert "Margaret" not in result.model_dump_json()


def test_the_frame_on_which_a_bar_lags_behind_a_scrolling_page_is_named(tmp_path):
    tops = [60, 60, 60, 30, 30, 30]
    frames = [screen(top)[0] for top in tops]
    barred = [treated(frame, screen(top)[1], np.zeros_like) for frame, top in zip(frames, [60, *tops], strict=False)]
    clips = write_video(tmp_path / "a.mp4", frames, crf=12), write_video(tmp_path / "b.mp4", barred)
    coverage = measure_coverage(*clips, None, CoverageContract(match="email"))
    assert coverage.result.failed_frames == (4,)
    assert b"jane" not in b"".join(coverage.found.csv_chunks())
