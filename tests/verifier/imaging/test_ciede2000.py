import numpy as np
import pytest

from pixelfence.verifier.imaging.ciede2000 import delta_e


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [  # as scikit-image's deltaE_ciede2000 gives them
        ((50, 2.6772, -79.7751), (50, 0, -82.7485), 2.0425),
        ((50, 0, 0), (50, -1, 2), 2.3669),
        ((50, 2.5, 0), (73, 25, -18), 27.1492),
        ((60.2574, -34.0099, 36.2677), (60.4626, -34.1751, 39.4387), 1.2644),
        ((2.0776, 0.0795, -1.135), (0.9033, -0.0636, -0.5514), 0.9082),
    ],
)
def test_differences_agree_with_an_independent_implementation(first, second, expected):
    assert delta_e(np.array([first, second]), np.array([second, first])) == pytest.approx([expected] * 2, abs=1e-4)
