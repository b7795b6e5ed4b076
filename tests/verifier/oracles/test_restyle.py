import cv2
import numpy as np
import pytest

from pixelfence.verifier.media import load_picture
from pixelfence.verifier.oracles import OracleInput, OracleSpec, run_oracle
from tests.verifier.oracles.scenes import disc, judge, places, plain, texture

LOGOS = {"brand": (20, 55, 140, 100)}


def branded(ground, word="ACME", color=(255, 255, 255)):
    return cv2.putText(ground.copy(), word, (28, 90), cv2.FONT_HERSHEY_SIMPLEX, 1.2, color, 3)


SOURCE = branded(texture(1, strength=6))
REPAINTED = branded(texture(2, (230, 200, 160), 8), color=(90, 0, 60))


def test_everything_may_be_repainted_while_the_logo_keeps_its_place():
    result = judge("restyle", SOURCE, REPAINTED, logos=LOGOS)
    assert (result.status, result.claim) == ("PASS", "invariants")
    assert judge("restyle", SOURCE, np.roll(REPAINTED, 3, axis=1), logos=LOGOS).status == "PASS"


@pytest.mark.parametrize(
    "candidate",
    [
        texture(2),
        np.roll(REPAINTED, 14, axis=0),
        branded(texture(2, strength=6), "ZORK"),
        branded(texture(2, strength=6), "AC"),
    ],
    ids=["gone", "moved", "another word", "half"],
)
def test_a_logo_that_is_not_there_fails(candidate):
    result = judge("restyle", SOURCE, candidate, logos=LOGOS)
    assert (result.status, places(result)) == ("FAIL", [("logo brand", LOGOS["brand"])])


@pytest.mark.parametrize(
    ("candidate", "fault"),
    [
        (SOURCE, "no style"),
        (cv2.resize(cv2.resize(SOURCE, (80, 80), interpolation=cv2.INTER_AREA), (160, 160)), "no style"),
        (plain(200), "blank"),
        (texture(5, (30, 30, 200), 30), "another scene"),
    ],
    ids=["no-op", "resampled", "blank", "unrelated"],
)
def test_a_result_that_is_no_restyling_fails(candidate, fault):
    result = judge("restyle", SOURCE, candidate)
    assert (result.status, fault in result.message) == ("FAIL", True)


def test_a_match_just_below_the_limit_goes_to_review():
    assert judge("restyle", SOURCE, REPAINTED, logos=LOGOS, min_logo_match=1).status == "REVIEW"


def test_the_size_is_that_of_the_candidate_before_it_was_aligned():
    delivered = load_picture(SOURCE), load_picture(cv2.resize(REPAINTED, (320, 320)))
    given = OracleInput(source=SOURCE, candidate=REPAINTED, delivered=lambda: delivered)
    assert "the size changed" in run_oracle(OracleSpec(name="restyle"), given).message


def test_the_size_or_only_its_aspect_may_be_promised():
    doubled = cv2.resize(REPAINTED, (320, 320))
    assert judge("restyle", SOURCE, doubled).status == "FAIL"
    assert judge("restyle", SOURCE, doubled, size="aspect", logos=LOGOS).status == "PASS"
    assert judge("restyle", SOURCE, doubled[:300], size="aspect").status == "FAIL"


@pytest.mark.parametrize(
    ("alpha", "statuses"), [("same", ["PASS", "FAIL"]), ("opaque", ["FAIL", "PASS"]), ("transparent", ["PASS", "FAIL"])]
)
def test_alpha_behaves_as_promised(alpha, statuses):
    source, kept = (np.dstack([rgb, disc() * np.uint8(254)]) for rgb in (SOURCE, REPAINTED))
    assert [judge("restyle", source, candidate, alpha=alpha).status for candidate in (kept, REPAINTED)] == statuses


@pytest.mark.parametrize(
    "settings",
    [{"size": "any", "alpha": "any", "min_layout_match": 0}, {"logos": LOGOS}, {"logos": {"a": (0, 0, 999, 9)}}],
)
def test_an_invariant_that_cannot_fail_is_an_error(settings):
    assert judge("restyle", plain(9), plain(9), **settings).status == "ERROR"
