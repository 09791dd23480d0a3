import numpy as np
import pytest
from scipy.stats import binom

from cutline.inference.sequence import blind_starts, planned_start, rungs, walk


def test_rungs_are_the_fewest_trials_that_allow_each_number_of_misses():
    trials = np.arange(1, 400)
    expected = [trials[binom.cdf(misses, trials, 0.2) <= 0.05][0] for misses in range(30)]
    assert expected[:3] == [14, 22, 30]
    assert rungs(0.8, 0.05, expected[-1]).tolist() == expected


def test_under_a_low_floor_rungs_are_the_most_trials_for_each_number_of_hits():
    trials = np.arange(1, 400)
    expected = [trials[binom.sf(hits - 1, trials, 0.1) <= 0.05][-1] for hits in range(2, 20)]
    assert rungs(0.1, 0.05, expected[-1]).tolist() == expected


def test_rungs_thin_out_on_many_rows():
    found = rungs(0.8, 0.05, 1e8)
    assert len(found) < 3000
    assert found[-1] >= 1e8


@pytest.mark.parametrize(
    ("p_values", "starts", "passed"),
    [
        ([0.5, 0.01, 0.05, 0.06, 0.001], [1], [1, 2]),
        ([0.01, 0.06, 0.01], [1], []),
        ([0.03, 0.01, 0.02, 0.03], [0, 2], [2]),  # each start has half of the level
        ([0.02, 0.01, 0.04, 0.05], [0, 2], [0, 1, 2, 3]),  # until the first hands its half on
    ],
)
def test_a_walk_stops_at_its_first_failure(p_values, starts, passed):
    assert np.flatnonzero(walk(np.array(p_values), starts, 0.05)).tolist() == passed


def test_the_start_stays_within_the_goals_reach_unless_that_is_doubtful():
    assert planned_start(np.array([2.0, 4, 6, 9, 1]), 1, 0.05) == 1
    assert planned_start(np.array([0.5, 1, 6, 9, 1]), 1, 0.05) == 3


def test_blind_starts_are_the_last_three_doublings():
    assert blind_starts(14, 20).tolist() == [14]
    assert blind_starts(14, 500).tolist() == [112, 224, 448]
