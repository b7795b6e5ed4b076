import numpy as np
import pytest
from scipy.stats import binomtest

from pixelfence.evidence.analysis.attempts.intervals import clustered_interval, size_for_precision, wilson


@pytest.mark.parametrize(("count", "total"), [(0, 1), (0, 20), (3, 10), (50, 100), (7, 7)])
def test_one_request_a_case_gives_scipys_wilson_interval(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    clusters = [(1, 1)] * count + [(0, 1)] * (total - count)
    assert clustered_interval(clusters) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("bad", [0, 3, 10])
def test_repeats_that_always_agree_are_worth_one_request(bad):
    assert clustered_interval([(50, 50)] * bad + [(0, 50)] * (10 - bad)) == pytest.approx(wilson(bad / 10, 10))


def test_one_more_violation_never_lowers_the_upper_end_below_that_of_none():
    assert clustered_interval([(1, 10)] + [(0, 10)] * 19)[1] >= clustered_interval([(0, 10)] * 20)[1]


@pytest.mark.parametrize("rate", [0.1, 0.3])
def test_the_interval_covers_clustered_rates_where_the_plain_one_does_not(rate):
    rng, cases, repeats, trials = np.random.default_rng(0), 40, 10, 1500
    samples = rng.binomial(repeats, rng.beta(rate, 1 - rate, (trials, cases))).tolist()  # correlation 0.5

    def coverage(interval):
        return np.mean([low <= rate <= high for low, high in map(interval, samples)])

    assert 0.93 <= coverage(lambda sample: clustered_interval([(bad, repeats) for bad in sample])) <= 0.98
    assert coverage(lambda sample: wilson(sum(sample) / (cases * repeats), cases * repeats)) < 0.7


@pytest.mark.parametrize("rate", [0, 0.02, 0.5])
def test_the_size_for_a_precision_is_the_smallest_that_reaches_it(rate):
    size = size_for_precision(rate, 0.03)
    assert np.ptp(wilson(rate, size)) <= 0.06 < np.ptp(wilson(rate, size - 1))
