import numpy as np
import pytest
from scipy import ndimage

from pixelfence.verifier.imaging import components
from pixelfence.verifier.imaging.components import find_components


def test_diagonal_neighbours_are_apart_and_the_largest_is_first():
    found, count = find_components(np.array([[1, 0, 0], [0, 1, 1]], bool))
    assert ([(part.area, part.bbox) for part in found], count) == ([(2, (1, 1, 3, 2)), (1, (0, 0, 1, 1))], 2)
    assert find_components(np.zeros((3, 3), bool)) == ((), 0)


@pytest.mark.parametrize("band_rows", [1, 3, 16, 100])
@pytest.mark.parametrize("density", [0.005, 0.2, 0.55, 0.9, 1])
def test_labelling_in_bands_equals_labelling_the_whole_frame(band_rows, density, monkeypatch):
    monkeypatch.setattr(components, "_BAND_PIXELS", band_rows * 70)
    marked = np.random.default_rng(band_rows).random((60, 70)) < density
    labels, count = ndimage.label(marked)
    expected = [
        (int((labels == label).sum()), (x.start, y.start, x.stop, y.stop))
        for label, (y, x) in enumerate(ndimage.find_objects(labels), 1)
    ]
    found, found_count = find_components(marked, most=7)
    assert [(part.area, part.bbox) for part in found] == sorted(expected, key=lambda part: -part[0])[:7]
    assert found_count == count
