import datetime as dt
import math
import random

import brute_force
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import metrics
from studies import payments, plan

import cutline
from cutline.counts import ranking
from cutline.data import development
from cutline.data.dataset import Dataset, open_tables


def table(rows):
    start = dt.datetime(2024, 1, 1)
    return pa.table(
        {
            "s": [row.score for row in rows],
            "fraud": [row.label for row in rows],
            "w": [float(row.weight) for row in rows],
            "amount": [float(row.amount) for row in rows],
            "t": [start + dt.timedelta(row.day, n // 2) for n, row in enumerate(rows)],
        }
    )


@pytest.mark.parametrize("mode", [None, "average", "every", "first_come", "top"])
@pytest.mark.parametrize("metric", ["recall", "f1", "cost"])
def test_whole_studies_against_brute_force(mode, metric):
    tested = 0
    for seed in range(5):
        draw = random.Random(f"{mode} {metric} {seed}")
        terms = brute_force.random_terms(draw, metric, mode=mode)
        shape = draw.choice(list(brute_force.SHAPES))
        weighted = mode not in ("first_come", "top") and draw.random() < 0.5
        rows = {
            split: brute_force.random_rows(draw, terms, shape, weighted=weighted, first_day=day)
            for split, day in (("train", 0), ("validation", 10), ("test", 20))
        }
        study = plan(
            data={
                "time": "t",
                "missing_score": terms.missing_score,
                "weight": "w" if weighted else None,
            },
            rules={"s": {"score": "s", "direction": terms.direction}},
            goal=terms.goal,
            search={"ties": terms.ties, "thresholds": terms.thresholds},
            costs=terms.costs,
            capacity=terms.capacity,
        )
        expected = brute_force.best(rows["train"], rows["validation"], terms)
        data = {split: table(each) for split, each in rows.items()}
        if expected is None:
            with pytest.raises(cutline.NoFeasibleRuleError):
                cutline.select(study, data=data, ledger=f"ledger{seed}")
            continue
        selection = cutline.select(study, data=data, ledger=f"ledger{seed}")
        assert selection.threshold == expected[0]
        evaluations = (selection.train, selection.validation, selection.open_test().test)
        for found, each in zip(evaluations, rows.values(), strict=True):
            truth = brute_force.outcome(each, expected[0], terms)
            got = [found.tp, found.fp, found.fn, found.tn, found.metrics.get("cost", 0)]
            assert got == pytest.approx([truth.tp, truth.fp, truth.fn, truth.tn, truth.cost])
            assert found.missing_scores == sum(math.isnan(row.score) for row in each)
        tested += 1
    assert tested


@pytest.mark.parametrize("weighted", [False, True])
def test_figures_agree_with_scikit_learn(weighted):
    rows = payments(30_000).assign(good=lambda f: f.good.round(2))
    study = plan(data={"weight": "amount" if weighted else None}, split={"by": "order"})
    result = cutline.select(study, data=rows).open_test()
    for found, part in (
        (result.selection.validation, rows[18_000:24_000]),
        (result.test, rows[24_000:]),
    ):
        alerts, weights = part.good >= result.threshold, part.amount if weighted else None
        confusion = metrics.confusion_matrix(part.fraud, alerts, sample_weight=weights)
        assert [found.tn, found.fp, found.fn, found.tp] == pytest.approx(confusion.ravel())
        for name, score in {
            "accuracy": metrics.accuracy_score,
            "balanced_accuracy": metrics.balanced_accuracy_score,
            "precision": metrics.precision_score,
            "recall": metrics.recall_score,
            "f1": metrics.f1_score,
            "mcc": metrics.matthews_corrcoef,
        }.items():
            assert found.metrics[name] == pytest.approx(
                score(part.fraud, alerts, sample_weight=weights)
            )
        auc = metrics.roc_auc_score(part.fraud, part.good, sample_weight=weights)
        assert found.metrics["auc"] == pytest.approx(auc, rel=1e-12)


@pytest.mark.parametrize("by", ["time", "entity", "random", "order"])
def test_nothing_shown_depends_on_the_test_rows(by):
    study = plan(
        data={"id": "id", "time": "at", "entity": "card"},
        split={"by": by},
        goal={"maximize": "recall", "require": ["precision >= 0.7"]},
        baselines={"current": "weak >= 1"},
        report={"slices": ["amount > 20"]},
    )
    rows = payments()
    test = Dataset(study, open_tables(study, rows))
    part = test.parts["test"]
    ids = [each for (each,) in part.source.engine.partial(f"SELECT id FROM {part.table}")]
    changed = rows.copy()
    changed.loc[ids, "fraud"] = np.where(rows.fraud[ids], 0, 7)
    changed.loc[ids, ["good", "weak"]] = np.random.default_rng(1).normal(9, 5, (len(ids), 2))
    changed.loc[ids[:9], "good"] = np.nan
    before = cutline.select(study, data=rows, ledger="one")
    after = cutline.select(study, data=changed, ledger="other")
    assert before.data_sha256 != after.data_sha256
    assert before.to_dict() | {"data_sha256": ""} == after.to_dict() | {"data_sha256": ""}


def test_streaming_gives_what_memory_gives(monkeypatch):
    study = plan(data={"time": "at"}, baselines={"current": "weak >= 1"})
    rows = payments(20_000)
    held = cutline.select(study, data=rows, ledger="one").open_test().to_dict()
    monkeypatch.setattr(development, "MEMORY_BYTES", 0)
    streamed = cutline.select(study, data=rows, ledger="other").open_test().to_dict()
    assert held | {"seal": None} == streamed | {"seal": None}


@pytest.mark.parametrize(
    ("goal", "condition"),
    [
        ({"maximize": "accuracy"}, "alert on nothing"),
        ({"maximize": "f1"}, "alert on all"),
        ({"maximize": "precision"}, "alert on all"),
        ({"maximize": "youden"}, "alert on nothing"),
        ({"maximize": "recall", "require": ["precision >= 0.5"]}, "alert on nothing"),
        ({"maximize": "accuracy", "require": ["recall >= 0.5"]}, "alert on all"),
    ],
)
def test_the_constant_baseline(goal, condition):
    selection = cutline.select(plan(goal=goal), data=payments())
    assert selection.baseline_rules["constant"].condition == condition
    alerts = selection.baselines["constant"].metrics["alerts"]
    assert alerts == (selection.validation.rows if condition == "alert on all" else 0)


@pytest.mark.parametrize("condition", ["amount >= 20", "amount > 20", "20 >= amount", "good < -1"])
def test_a_baseline_is_shown_as_written_and_retuned(condition):
    rows = payments().assign(amount=lambda f: f.amount.round())
    study = plan(split={"by": "order"}, baselines={"now": condition})
    result = cutline.select(study, data=rows).open_test()
    train, test = rows[:1200], rows[1600:]
    assert result.baselines["now"].metrics["alerts"] == test.eval(condition).sum()
    column = "good" if "good" in condition else "amount"
    direction = "higher" if condition.startswith("amount") else "lower"
    best = cutline.best_threshold(train.fraud, train[column], maximize="f1", direction=direction)
    retuned = result.baseline_rules["now (retuned)"]
    assert retuned.threshold == best.threshold
    assert result.baselines["now (retuned)"].tp == test.fraud[test.eval(retuned.condition)].sum()


def test_a_rejected_rule_has_its_reason():
    goal = {"maximize": "recall", "require": ["precision >= 0.7", "recall >= 0.5"]}
    weak = cutline.select(plan(goal=goal), data=payments()).candidates["weak"]
    assert (weak.threshold, weak.validation) == (None, None)
    assert "the nearest is" in weak.rejected


def test_load_counts_local_days_and_empty_ones():
    times = ["2024-03-09 23:30", "2024-03-10 03:30", "2024-03-10 23:30", "2024-03-12 00:30"]
    local = pd.to_datetime(times).tz_localize("America/New_York")
    rows = pd.DataFrame(
        {"at": local.tz_convert("UTC"), "good": [4, 3, 2, 1], "fraud": [1, 1, 1, 0]}
    )
    study = plan(
        data={"time": "at", "timezone": "America/New_York"},
        rules={"good": "good"},
        capacity={"alerts": 1, "per": "day", "mode": "first_come"},
        search={"thresholds": [0]},
    )
    selection = cutline.select(study, data={"validation": rows}, volume=2)
    load = selection.capacity
    assert load.starts == ["2024-03-09", "2024-03-10", "2024-03-11", "2024-03-12"]
    assert (load.flagged, load.dropped, load.periods_over) == ([1, 2, 0, 1], 1, 1)
    assert load.recall_ceiling == pytest.approx(2 / 3)
    forecast = selection.forecast
    assert (forecast.alerts_per_period, forecast.dropped, forecast.fits) == (2, 5, False)


def test_trials_count_distinct_scores_and_alerting_on_nothing():
    rows = payments().round({"good": 1, "weak": 0})
    trials = cutline.select(plan(split={"by": "order"}), data=rows).trials
    assert trials.train == (rows.good[:1200] + 0).nunique() + (rows.weak[:1200] + 0).nunique() + 2
    assert (trials.validation, trials.at_most) == (2, False)


@pytest.mark.parametrize("miss", [1e6, 1e10, 1e15])
def test_small_costs_count_beside_huge_ones(miss):
    rows = pd.DataFrame({"fraud": [1] * 50 + [0] * 100, "good": [1] * 55 + [0] * 95})
    rows["bad"] = [1] * 100 + [0] * 50
    study = plan(
        rules={"bad": "bad", "good": "good"},
        goal={"minimize": "cost"},
        costs={"fp": 0.01, "fn": miss},
    )
    selection = cutline.select(study, data={"validation": rows})
    costs = [each.validation.metrics["cost"] for each in selection.candidates.values()]
    assert (selection.rule, costs) == ("good", [0.5, 0.05])


def test_a_total_is_scaled_to_the_test():
    study = plan(
        split={"by": "order", "sizes": [0.4, 0.1, 0.5]},
        goal={"maximize": "recall", "require": ["alerts <= 40"]},
    )
    result = cutline.select(study, data=payments()).open_test()
    assert result.scaled_limits == {"alerts <= 40": 200}
    assert "200 at the test's size" in str(result)


@pytest.mark.parametrize(("cap", "verdict"), [(100, "met"), (3, "failed")])
def test_every_period_is_judged_on_the_test_itself(cap, verdict):
    rows = payments().assign(good=lambda f: f.good + 9 * (f.id > 1990))
    study = plan(data={"time": "at"}, capacity={"alerts": cap, "per": "day", "mode": "every"})
    assert list(cutline.select(study, data=rows).open_test().requirements.values()) == [verdict]


def test_the_auc_from_sampled_landmarks(monkeypatch):
    monkeypatch.setattr(ranking, "EXACT_ROWS", 0)
    rows = payments(200_000)
    found = cutline.select(plan(), data={"validation": rows}).validation.metrics["auc"]
    exact = metrics.roc_auc_score(rows.fraud, rows.good)
    assert 0 < abs(found - exact) < 1e-5


def test_limitations_appear_only_where_they_apply():
    def limitations(rows, floor, ledger):
        study = plan(
            split={"by": "order"},
            goal={"maximize": "recall", "require": [f"precision >= {floor}", "recall >= 0.3"]},
            baselines={"now": "weak >= 1"},
        )
        return " ".join(cutline.select(study, data=rows, ledger=ledger).open_test().limitations)

    rows = payments()
    steady = limitations(rows, 0.2, "one")
    decayed = limitations(
        rows.assign(good=rows.good.where(rows.id < 1600, rows.weak)), 0.6, "other"
    )
    for words in ("ranks the test clearly worse", "is not retuned"):
        assert (words in steady, words in decayed) == (False, True)
