import cv2
import numpy as np
import pytest

from pixelfence.verifier.imaging.alignment import Aligner, distance
from tests.scenery import BOX, SIZE, redrawn, reframed, scene


def warped(image, matrix, size):
    return cv2.warpAffine(image, np.array(matrix, float), size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize(
    ("matrix", "size"),
    [
        ([[1.03, 0, -9.4], [0, 0.99, 3.2]], SIZE),
        ([[1.4, 0, -20], [0, 1.45, -12]], (640, 496)),
        ([[0.9, 0, 4.5], [0, 0.9, 50]], (440, 440)),
        ([[1, 0.01, 2], [-0.01, 1, 0]], SIZE),
    ],
)
def test_a_transform_is_recovered_to_a_fifth_of_a_pixel_despite_an_edit(matrix, size):
    found = Aligner(scene(), warped(redrawn(scene(), BOX), matrix, size)).align()
    assert distance(found.matrix, np.array(matrix), SIZE) < 0.2
    assert found.matched > 0.6


def test_a_crop_is_recovered_exactly():
    assert Aligner(scene(), scene()[7:-1, 40:]).align().matrix.tolist() == [[1, 0, -40], [0, 1, -7]]


def test_a_mirror_image_is_found_only_when_turns_are_tried():
    aligner = Aligner(scene(), scene()[:, ::-1])
    assert aligner.align().matched < 0.1
    assert aligner.align(turns=True).matrix.tolist() == [[-1, 0, SIZE[0] - 1], [0, 1, 0]]


def test_only_trusted_pixels_decide():
    trusted = np.zeros(SIZE[::-1], bool)
    trusted[:, :110] = True
    candidate = np.where(trusted[..., None], scene(), np.roll(scene(), 6, axis=1))
    assert Aligner(scene(), candidate).align().matrix[0, 2] == 6
    assert Aligner(scene(), candidate, trusted).align().matrix[0, 2] == 0


def test_a_plain_picture_is_taken_as_resized_and_claims_no_match():
    aligner = Aligner(np.full((90, 120, 3), 200, np.uint8), np.full((45, 60, 3), 200, np.uint8))
    found = aligner.align()
    assert found.matched is None
    assert found.matrix == pytest.approx(aligner.plain)


@pytest.mark.parametrize("size", [(300, 224), (620, 464), (700, 528), (1040, 784)])
def test_a_smaller_zoomed_candidate_is_aligned_at_its_own_resolution(size):
    source = scene(size=(1400, 1050))
    zoom = np.array(size) / (1380, 1040)
    expected = np.column_stack([np.diag(zoom), (0.5 - np.array([12, 4])) * zoom - 0.5])
    assert distance(Aligner(source, reframed(source, size, (12, 4, 1392, 1044))).align().matrix, expected, size) < 0.2
