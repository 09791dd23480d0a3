import json
from dataclasses import replace

import numpy as np
import pytest
from inference.evidence import confusion, evidence
from scipy.stats import binomtest

from cutline.counts.groups import Clustering, sum_groups
from cutline.data.batch import Batch
from cutline.inference.intervals import intervals, proportion_interval, verdict
from cutline.metrics import COSTS, STANDARD
from cutline.plan.goal import parse_requirement
from cutline.plan.sections import Costs


def exact(successes, trials):
    return pytest.approx(tuple(binomtest(successes, trials).proportion_ci()), abs=1e-9)


def found(labels, alerts, **options):
    metrics = STANDARD | (COSTS if "costs" in options else {})
    return intervals(evidence(labels, [alerts], **options), 0, metrics)[0]


def width(interval):
    return interval[1] - interval[0]


@pytest.mark.parametrize(("successes", "trials"), [(0, 7), (10, 10), (3, 11), (640, 1000)])
def test_a_proportion_gets_clopper_and_pearsons_interval(successes, trials):
    assert proportion_interval(successes, trials) == exact(successes, trials)


def test_each_proportion_counts_its_own_cells():
    result = found(*confusion(64, 27, 11, 98))
    assert result["accuracy"] == exact(162, 200)
    assert result["precision"] == exact(64, 91)
    assert result["recall"] == exact(64, 75)
    assert result["npv"] == exact(98, 109)
    assert result["fpr"] == exact(27, 125)
    assert tuple(np.divide(result["alerts"], 200)) == exact(91, 200)
    assert tuple(f1 / (2 - f1) for f1 in result["f1"]) == exact(64, 102)


def test_unlabelled_rows_count_towards_the_alert_rate_only():
    result = found([1, 1, 0, 2, 2, 2], [1, 0, 0, 1, 1, 0])
    assert result["alert_rate"] == exact(3, 6)
    assert result["precision"] == exact(1, 1)


def test_drawn_intervals_agree_with_the_normal_one_on_many_rows():
    result = found(*confusion(8000, 9000, 2000, 81000), costs=Costs(fp=1, fn=5))
    youden = 1.96 * np.sqrt(0.8 * 0.2 / 10_000 + 0.1 * 0.9 / 90_000)
    assert result["youden"] == pytest.approx((0.7 - youden, 0.7 + youden), abs=youden / 15)
    cost = 1.96 * np.sqrt(100_000 * (0.09 + 25 * 0.02 - 0.19**2))
    assert result["cost"] == pytest.approx((19_000 - cost, 19_000 + cost), abs=cost / 15)


def test_plain_rows_need_no_clustering():
    labels, alerts = confusion(9, 4, 3, 30)
    rows = evidence(labels, [alerts])
    assert intervals(replace(rows, clusterings=()), 0, STANDARD) == intervals(rows, 0, STANDARD)


def test_a_perfect_record_is_not_certainty():
    result = found(
        *confusion(10, 0, 0, 90), costs=Costs(fp=1, fn="amount"), amount=np.full(100, 50)
    )
    assert result["mcc"][0] < 0.85
    assert result["balanced_accuracy"][0] < 0.9
    assert result["cost"][0] == 0
    assert result["cost"][1] > 3 * 50  # the rule of three


def test_copies_of_a_row_add_no_certainty():
    labels, alerts = confusion(40, 20, 20, 120)
    entity = np.repeat(np.arange(200), 25)
    single, copied = found(labels, alerts), found(labels[entity], alerts[entity], entity=entity)
    for name in ("recall", "precision", "f1", "mcc", "lift"):
        assert width(copied[name]) == pytest.approx(width(single[name]), rel=0.1)


def test_clusters_without_an_error_count_once_each():
    labels = np.tile([1] * 50 + [0] * 50, 20)
    result = found(labels, labels == 1, entity=np.repeat(np.arange(20), 100))
    assert result["recall"] == exact(20, 20)
    assert result["youden"][0] < 0.9


def test_the_scale_of_the_weights_does_not_matter():
    labels, alerts = confusion(30, 12, 9, 80)
    weight = np.random.default_rng(0).lognormal(size=len(labels))
    small, large = (found(labels, alerts, weight=weight * scale) for scale in (1e-3, 1e4))
    for name in ("precision", "f1", "mcc"):
        assert small[name] == pytest.approx(large[name])


def test_sampled_negatives_may_hide_heavy_false_alerts():
    labels, alerts = confusion(50, 0, 10, 100)
    low, _ = found(labels, alerts, weight=np.where(labels == 1, 1.0, 100.0))["precision"]
    assert low == pytest.approx(50 / (50 + 369), rel=0.1)  # 3.69 unseen rows, each standing for 100


def test_pooled_weighted_rows_keep_the_sandwich_variance():
    random = np.random.default_rng(1)
    alerts, weight = random.random(50_000) < 0.3, random.lognormal(size=50_000)
    recall = np.average(alerts, weights=weight)
    error = np.sqrt(((weight * (alerts - recall)) ** 2).sum()) / weight.sum()
    result = found(np.ones(50_000), alerts, weight=weight)
    assert width(result["recall"]) == pytest.approx(2 * 1.96 * error, rel=0.08)


def test_the_wider_clustering_is_reported_and_named():
    labels, alerts = confusion(300, 0, 300, 600)
    mixed = evidence(labels, [alerts], entity=np.arange(1200) % 47)
    runs = evidence(labels, [alerts], entity=np.arange(1200) // 100).clusterings[0].groups
    both = replace(mixed, clusterings=(*mixed.clusterings, Clustering("time", "days", runs)))
    result, methods = intervals(both, 0, STANDARD)
    assert methods["recall"].endswith("12 days")
    assert width(result["recall"]) > 5 * width(intervals(mixed, 0, STANDARD)[0]["recall"])


def test_runs_of_like_blocks_widen_an_interval_over_time():
    block = np.arange(4000) // 200
    alerts = np.arange(4000) % 200 < np.where(block < 10, 80, 120)
    rows = evidence(np.ones(4000), [alerts])
    groups = sum_groups(Batch(np.ones(4000, np.int8), {}), block, [np.flatnonzero(alerts)])
    by_entity, by_time = (
        intervals(replace(rows, clusterings=(Clustering(kind, "", groups),)), 0, STANDARD)[0]
        for kind in ("entity", "time")
    )
    # Of 19 pairs of neighbours, 18 agree and one differs.
    inflation = np.sqrt(1 + 2 * 17 / 20)
    assert width(by_time["recall"]) == pytest.approx(
        inflation * width(by_entity["recall"]), rel=0.1
    )


def test_one_cluster_falls_back_to_rows_and_says_so():
    labels, alerts = confusion(9, 4, 3, 30)
    result, methods = intervals(evidence(labels, [alerts], entity=labels * 0), 0, STANDARD)
    assert result["recall"] == exact(9, 12)
    assert "one of the entities" in methods["recall"]


def test_on_tiny_inputs_every_interval_is_finite_and_holds_its_estimate():
    random, metrics = np.random.default_rng(2), STANDARD | COSTS
    for case in range(150):
        size = random.integers(1, 9)
        rows = evidence(
            random.integers(0, 3, size),
            [random.random(size) < random.random()],
            weight=random.choice([0, 0.1, 3], size) if case % 2 else None,
            entity=random.integers(0, 3, size) if case % 3 else None,
            costs=Costs(fp=1, fn=5 if case % 5 else "amount"),
            amount=None if case % 5 else random.lognormal(size=size),
        )
        result, _ = intervals(rows, 0, metrics)
        json.dumps(result, allow_nan=False)
        for name, interval in result.items():
            value = metrics[name](rows.counts(0))
            assert interval is None or interval[0] - 1e-9 <= value <= interval[1] + 1e-9


@pytest.mark.parametrize(
    ("text", "interval", "expected"),
    [
        ("precision >= 0.8", (0.8, 0.9), "met"),
        ("precision > 0.8", (0.8, 0.9), "inconclusive"),
        ("precision >= 0.8", (0.5, 0.79), "failed"),
        ("fpr <= 0.1", (0.0, 0.05), "met"),
        ("fpr <= 0.1", None, "inconclusive"),
        ("alerts <= 10", (12, 18), "met"),
        ("alerts <= 10", (21, 30), "failed"),
    ],
)
def test_verdicts(text, interval, expected):
    assert verdict(parse_requirement(text), interval, scale=2.0) == expected
