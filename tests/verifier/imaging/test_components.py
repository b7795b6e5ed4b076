import cv2
import numpy as np
import pytest

from pixelfence.verifier.imaging.components import find_components


def test_diagonal_neighbours_are_apart_and_the_largest_is_first():
    found, count = find_components(np.array([[1, 0, 0], [0, 1, 1]], bool))
    assert ([(part.area, part.bbox) for part in found], count) == ([(2, (1, 1, 3, 2)), (1, (0, 0, 1, 1))], 2)
    assert find_components(np.zeros((3, 3), bool)) == ((), 0)


@pytest.mark.parametrize("density", [0.005, 0.2, 0.55, 0.9, 1])
def test_the_largest_components_agree_with_opencv(density):
    marked = np.pad(np.random.default_rng(0).random((60, 70)) < density, 3)
    count, _, extents, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8), connectivity=4)
    expected = [(area, (x, y, x + across, y + down)) for x, y, across, down, area in extents[1:].tolist()]
    found, found_count = find_components(marked, most=7)
    assert [(part.area, part.bbox) for part in found] == sorted(expected, key=lambda part: -part[0])[:7]
    assert found_count == count - 1
