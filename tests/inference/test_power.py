import numpy as np
import pytest
from scipy.stats import binom

from cutline.inference.power import chance_to_pass, misses_allowed, trials_needed


def test_misses_allowed_against_every_count():
    trials = np.arange(120)
    expected = [sum(binom.cdf(np.arange(n), n, 0.2) <= 0.05) - 1 for n in trials]
    assert misses_allowed(trials, 0.8, 0.05).tolist() == expected


@pytest.mark.parametrize("truth", [1.0, 0.95, 0.9, 0.85, 0.82])
def test_power_stays_at_80_percent_from_the_trials_needed(truth):
    trials = np.arange(1, 6000)
    power = binom.sf(binom.isf(0.05, trials, 0.8), trials, truth)
    assert trials_needed(truth, 0.8, 0.05) == trials[power < 0.8].max() + 1


def test_no_number_of_trials_shows_what_is_false():
    assert trials_needed(0.8, 0.8, 0.05) is None


def test_chance_to_pass_agrees_with_a_simulation():
    random = np.random.default_rng(0)
    trials = random.poisson(150, 40_000)
    hits = random.binomial(trials, random.beta(88.5, 12.5, 40_000))
    passed = binom.sf(hits - 1, trials, 0.8) <= 0.025
    assert chance_to_pass(0.88, 100, 150, 0.8, 0.025) == pytest.approx(passed.mean(), abs=0.02)
