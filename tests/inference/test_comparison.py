import numpy as np
import pytest
from inference.evidence import evidence, goal

from cutline.inference.comparison import compare, near_best
from cutline.metrics import Counts


def compared(alerts, **options):
    rows = evidence(np.ones(len(alerts[0])), alerts, **options)
    return compare(rows, {f"r{n}": n for n in range(len(alerts))}, "r0", goal("recall"))


def test_rules_are_compared_on_the_rows_where_they_differ():
    row = np.arange(1000)
    nested, crossing = row < 488, (row >= 512)  # each catches 12 fewer than the winner
    assert compared([row < 500, nested, crossing]).distinguishable == {
        "r0": False,
        "r1": True,
        "r2": False,
    }


def test_the_optimism_of_equal_rules_is_that_of_the_largest_of_several_normals():
    random = np.random.default_rng(0)
    alerts = [random.permutation(2000) < 1000 for _ in range(5)]
    assert compared(alerts).optimism == pytest.approx(1.163 * 0.5 / np.sqrt(2000), rel=0.12)


def test_a_clear_winner_is_not_flattered():
    row = np.arange(500)
    assert compared([row < 400, row < 100]).optimism == pytest.approx(0, abs=1e-12)


def test_too_few_clusters_tell_no_rules_apart():
    row = np.arange(500)
    assert compared([row < 400, row < 100], entity=row % 9).distinguishable["r1"] is None


def test_near_best_is_the_feasible_run_within_one_standard_error():
    tp = np.array([0.0, 60, 76, 78, 80, 90])  # of 100
    curve = Counts(tp, np.zeros(6), 100 - tp, np.full(6, 50.0))
    feasible = np.array([True] * 5 + [False])
    assert near_best(curve, 4, goal("recall"), feasible, interval=(0.71, 0.87)) == (2, 4)
    assert near_best(curve, 4, goal("recall"), feasible, interval=(0.75, 0.85)) == (3, 4)
