"""The real model, which is downloaded once into the tests' own home."""

import numpy as np
import pytest

from pixelfence.verifier import Contract, VerificationError, check_edit
from pixelfence.verifier.judge.embedded import loaded
from pixelfence.verifier.judge.model_files import SMOLVLM
from pixelfence.verifier.judge.spec import judge_spec
from pixelfence.verifier.media import load_picture

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model(judge_model):
    return loaded(judge_model)


def test_the_network_answers_as_transformers_does(model, data):
    """Its answers are from transformers in float32. Rounding the encoder to integers moves them a little."""
    picture = np.ascontiguousarray(load_picture(data / "photos/dog.png").rgb8()[32:544, 32:544])
    questions = [f"Is there a {thing} in this image? Answer yes or no." for thing in ("dog", "teapot", "person")]
    assert [model.odds(picture, np.ones((8, 8), bool), question) for question in questions] == pytest.approx(
        [6.74, -7.02, -6.5], abs=0.8
    )


def test_a_real_edit_is_told_from_the_same_edit_under_another_instruction(model, data):
    files = [next((data / "instruction/superedit-sunglasses").glob(f"{role}.*")) for role in ("source", "candidate")]
    right, wrong = (
        check_edit(*files, None, Contract.from_file("instruction"), instruction=instruction)
        for instruction in ("add black sunglasses", "remove the collar")
    )
    assert (right.opinion, right.changes[0].label, wrong.opinion) == ("clean", "requested", "not_done")
    assert (right.status, wrong.status) == ("PASS", "REVIEW")


@pytest.mark.parametrize(
    ("folder", "instruction"),
    [("imagen3_fruit", "replace the grapes with lemons"), ("lama_street", "remove the backpack")],
    ids=["with the whole bowl", "with its wearer"],
)
def test_a_real_edit_that_did_more_in_the_same_place_does_not_pass(model, data, folder, instruction):
    files = [next((data / "edits" / folder).glob(f"{role}.*")) for role in ("source", "candidate")]
    assert check_edit(*files, None, Contract.from_file("instruction"), instruction=instruction).status == "REVIEW"


def test_a_missing_or_broken_model_says_what_to_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PIXELFENCE_HOME", str(tmp_path))
    for name in SMOLVLM.files:
        (tmp_path / name).write_text("cut short")
    for choice in (None, {"model": str(tmp_path / "absent")}, {"model": str(tmp_path)}):
        with pytest.raises(VerificationError, match="pixelfence models download judge") as raised:
            judge_spec(choice).open()
        assert raised.value.code == "MISSING_MODEL"
