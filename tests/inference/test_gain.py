import numpy as np
import pytest
from inference.evidence import evidence, goal

from cutline.inference.gain import gain
from cutline.plan.sections import Costs


def paired(positives, negatives, name, **options):
    """Each class's counts of: both alert, the rule only, the other only, neither."""
    pattern = np.repeat([0, 1, 2, 3] * 2, [*positives, *negatives])
    labels = np.arange(len(pattern)) < sum(positives)
    alerts = [pattern < 2, pattern % 2 == 0, pattern == 0]
    return gain(evidence(labels, alerts, **options), 0, 1, 2, goal(name))


def test_the_interval_is_paired():
    result = paired((5000, 600, 400, 4000), (10, 30, 70, 900), "recall")
    margin = 1.96 * np.sqrt((0.1 - 0.02**2) / 10_000)  # McNemar's variance
    assert result.estimate == pytest.approx(0.02)
    assert result.interval == pytest.approx((0.02 - margin, 0.02 + margin), abs=margin / 12)
    assert result.verdict == "better"
    assert (result.positives_gained, result.positives_lost) == (600, 400)
    assert (result.false_alerts_added, result.false_alerts_removed) == (30, 70)


def test_identical_decisions_are_not_known_to_be_equal():
    result = paired((20, 0, 0, 10), (5, 0, 0, 65), "f1")
    assert result.interval[0] < result.estimate == 0 < result.interval[1]
    assert result.verdict == "inconclusive"


def test_three_cases_gained_prove_nothing():
    assert paired((20, 3, 0, 10), (5, 0, 0, 65), "recall").verdict == "inconclusive"


@pytest.mark.parametrize("fn", [5, "amount"])
def test_a_higher_cost_is_a_loss(fn):
    amount = np.full(400, 5.0) if fn == "amount" else None
    options = {"costs": Costs(fp=1, fn=fn), "amount": amount}
    result = paired((50, 0, 40, 10), (20, 10, 0, 270), "cost", **options)
    assert (result.estimate, result.verdict) == (-210, "worse")
    assert result.interval[0] < -210 < result.interval[1]


def test_an_undefined_metric_has_no_gain():
    result = paired((0, 5, 0, 5), (0, 2, 0, 9), "precision")
    assert (result.estimate, result.interval, result.verdict) == (None, None, None)
    assert result.positives_gained == 5


@pytest.mark.parametrize(("clusters", "expected"), [(9, None), (10, "better")])
def test_a_verdict_takes_ten_clusters(clusters, expected):
    entity = np.arange(600) % clusters
    assert paired((100, 150, 0, 50), (0, 0, 0, 300), "recall", entity=entity).verdict == expected
