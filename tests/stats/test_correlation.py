import itertools

import numpy as np
import pytest
from scipy import stats

from irbench.core.errors import UsageError
from irbench.stats.correlation import kendall_tau, tau_ap


def tau_ap_by_definition(reference, other):
    order = np.argsort(other)[::-1]
    right = [np.mean(reference[order[:place]] > reference[order[place]]) for place in range(1, len(order))]
    return 2 * np.mean(right) - 1


def every_tie_break(scores):
    return (scores + np.array(order) / 100 for order in itertools.permutations(range(len(scores))))


@pytest.mark.parametrize("seed", range(5))
def test_kendall_agrees_with_scipy_on_ties(seed):
    x, y = np.random.default_rng(seed).integers(0, 6, (2, 25))
    assert kendall_tau(x / 10, y / 10 + x - x) == pytest.approx(stats.kendalltau(x, y).statistic)


def test_tau_ap_weighs_the_top_most():
    assert tau_ap([4, 3, 2, 1], [3, 4, 2, 1]) == pytest.approx(1 / 3)
    assert tau_ap([4, 3, 2, 1], [4, 3, 1, 2]) == pytest.approx(7 / 9)
    assert tau_ap([4, 3, 2, 1], [1, 2, 3, 4]) == pytest.approx(-1)


@pytest.mark.parametrize("seed", range(4))
def test_tau_ap_with_ties_on_one_side_is_the_mean_over_tie_breaks(seed):
    generator = np.random.default_rng(seed)
    strict, tied = generator.permutation(5), generator.permutation([2, 2, 1, 1, seed])
    broken = list(every_tie_break(tied))
    assert tau_ap(strict, tied) == pytest.approx(np.mean([tau_ap_by_definition(strict, one) for one in broken]))
    assert tau_ap(tied, strict) == pytest.approx(np.mean([tau_ap_by_definition(one, strict) for one in broken]))


@pytest.mark.parametrize("correlation", [kendall_tau, tau_ap])
def test_equal_undefined_and_mismatched_rankings(correlation):
    assert correlation([3, 3, 2, 1, 1, 1, np.nan], [9, 9, 5, 0, 0, 0, 7]) == pytest.approx(1)
    assert np.isnan([correlation([1, 1], [1, 2]), correlation([1], [1]), correlation([], [])]).all()
    with pytest.raises(UsageError, match="differ in length"):
        correlation([1, 2], [1])
