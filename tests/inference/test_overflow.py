import numpy as np
import pytest
from scipy.stats import nbinom, poisson

from cutline.inference.overflow import overflow


def test_overflow_is_a_negative_binomial_tail():
    counts = np.array([10.0, 20, 30, 0, 40])  # mean 20, variance 250
    mean, variance = 40, 40 + (250 - 20) / 20**2 * 40**2 + 4 * 250 / 5
    expected = nbinom(mean**2 / (variance - mean), mean / variance).sf(60)
    assert overflow(counts, 60.5, 2) == pytest.approx(expected)


def test_a_long_steady_record_is_poisson():
    assert overflow(np.full(10**5, 30.0), 40, 1) == pytest.approx(poisson(30).sf(40), rel=1e-3)


def test_no_alerts_never_overflow():
    assert overflow(np.zeros(9), 1, 10) == 0
