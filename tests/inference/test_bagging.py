import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

import cutline


def draw(size):
    random = np.random.default_rng(0)
    labels = random.random(size) < 0.3
    return labels, random.normal(size=size) + 1.5 * labels


def bagged(labels, scores, **options):
    return cutline.best_threshold(labels, scores, method="bagged", **options)


def test_separable_classes_are_cut_in_the_middle_of_their_gap():
    scores = np.r_[np.arange(30.0), 100 + np.arange(30.0)]
    assert bagged(scores > 50, scores, maximize="f1").threshold == 64.5
    assert bagged(scores < 50, scores, maximize="f1", direction="lower").threshold == 64.5


@pytest.mark.parametrize("goal", ["f1", "cost"])
def test_the_cut_agrees_with_bagging_row_by_row(goal):
    labels, scores = draw(400)
    amounts = np.random.default_rng(1).lognormal(1, 0.5, 400)
    order = np.argsort(-scores)
    hit, weights = labels[order], np.random.default_rng(2).exponential(size=(4000, 400))
    if goal == "f1":
        tp = np.cumsum(weights * hit, axis=1)
        value = tp / (np.cumsum(weights, axis=1) + tp[:, -1:])
        best = bagged(labels, scores, maximize="f1")
    else:
        value = np.cumsum(weights * np.where(hit, amounts[order], -1), axis=1)
        best = bagged(labels, scores, minimize="cost", costs={"fp": 1, "fn": amounts})
    alerts = value.argmax(axis=1) + 1
    expected = norm.cdf(norm.ppf((alerts + 0.5) / 401).mean()) * 401 - 0.5
    assert best.tp + best.fp == pytest.approx(expected, abs=1 + 3 * alerts.std() / 10)


@pytest.mark.parametrize("size", [500, 60_000])
def test_counts_are_those_of_the_threshold_in_any_row_order(size):
    labels, scores = draw(size)
    goal = {"maximize": "f1", "require": "precision >= 0.66"}
    best = bagged(labels, scores, **goal)
    alerts = scores >= best.threshold
    assert (best.tp, best.fp) == ((alerts & labels).sum(), (alerts & ~labels).sum())
    assert best.metrics["precision"] >= 0.66
    assert best.threshold == scores[alerts].min() / 2 + scores[~alerts].max() / 2
    assert bagged(labels[::-1], scores[::-1], **goal).threshold == best.threshold


def test_alerting_on_nothing_can_still_win():
    assert bagged(np.arange(200) < 3, np.arange(200), maximize="accuracy").threshold is None


def test_a_plan_bags_on_training(tmp_path):
    rows = pl.DataFrame(dict(zip("ys", draw(900), strict=True)))
    plan = cutline.Plan(
        data={"label": "y"}, rules={"s": "s"}, goal={"maximize": "f1"}, search={"method": "bagged"}
    )
    training, validation = rows[:60], rows[60:]
    selection = cutline.select(
        plan, data={"train": training, "validation": validation}, ledger=tmp_path
    )
    assert selection.threshold == bagged(training["y"], training["s"], maximize="f1").threshold
    alerts = validation.filter(pl.col("s") >= selection.threshold)
    assert (selection.validation.tp, selection.validation.metrics["alerts"]) == (
        alerts["y"].sum(),
        len(alerts),
    )


def test_bagging_takes_no_list():
    with pytest.raises(cutline.InputError, match="bagged"):
        bagged(*draw(50), maximize="f1", thresholds=[1])
