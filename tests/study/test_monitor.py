"""Monitoring: its figures against pandas, its alarms on known changes, and its exit codes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact
from studies import payments, plan

import cutline
from cutline.inference.drift import Observed, Shares, tails

GOAL = {"maximize": "f1", "require": ["precision >= 0.5", "alert_rate <= 0.4"]}
PLAN = """
data = { path = "rows.csv", label = "fraud", id = "id", time = "at" }
rules."<b>good" = "good"
goal = { maximize = "f1", require = ["precision >= 0.5"] }
"""


def later(rows=3000, seed=1):
    """Twenty days of new rows, a little sparser than the study's."""
    new = payments(5 * rows, seed)
    new = new[new["at"] < "2024-01-21"].copy()
    return new.assign(id=new.id + 10**6, at=new["at"] + pd.Timedelta(days=366))


def study(data=None, **sections):
    data = {"time": "at", "id": "id"} | (data or {})
    sections = {"goal": GOAL, "rules": {"good": "good"}} | sections
    return cutline.select(plan(data=data, **sections), data=payments(15_000))


def checks(found):
    return {(alarm.check, alarm.period) for alarm in found.alarms}


def test_unchanged_rows_are_counted_by_day_and_raise_nothing():
    selection, new = study(), later()
    found = cutline.monitor(selection, new)
    new["alert"] = new.good >= selection.threshold
    days = new.groupby(new["at"].dt.strftime("%Y-%m-%d"))
    assert [(p.start, p.rows, p.positives, p.alerts) for p in found.periods] == [
        (day, len(rows), rows.fraud.sum(), rows.alert.sum()) for day, rows in days
    ]
    assert found.overall.metrics["precision"] == pytest.approx(new.fraud[new.alert].mean())
    assert found.validation.metrics["recall"] == selection.validation.metrics["recall"]
    assert set(found.overall.requirements.values()) == {"met"}
    assert not found.alarms


def test_a_period_agrees_with_a_run_on_its_rows_alone():
    selection, new = study(), later()
    week = cutline.monitor(selection, new, per="week").periods[1]
    alone = cutline.monitor(selection, new[new["at"].between("2025-01-06", "2025-01-13")]).overall
    assert (week.start, week.metrics, week.intervals) == (
        "2025-01-06",
        alone.metrics,
        alone.intervals,
    )


def test_one_bad_day_is_named():
    new = later()
    new.loc[new["at"].dt.day == 9, "good"] += 1.5
    new.loc[new["at"].dt.day == 12, "good"] = np.nan
    found = checks(cutline.monitor(study(), new.drop(columns="fraud")))
    assert {("alert_rate", "2025-01-09"), ("scores", "2025-01-09")} <= found
    assert ("missing_scores", "2025-01-12") in found
    assert {period for _, period in found} <= {None, "2025-01-09", "2025-01-12"}


def test_labels_that_no_longer_follow_the_score_fail_the_requirement():
    new = later()
    found = cutline.monitor(
        study(), new.assign(fraud=new.fraud.sample(frac=1, random_state=0).array)
    )
    assert found.overall.requirements["precision >= 0.5"] == "failed"
    assert {check for check, _ in checks(found)} == {"requirement"}


def test_a_certain_but_trivial_shift_is_no_alarm():
    draw = np.random.default_rng(0)

    def rows(shift):
        fraud = draw.random(400_000) < 0.2
        return pd.DataFrame({"fraud": fraud, "good": draw.normal(2.0 * fraud + shift)})

    selection = cutline.select(plan(rules={"good": "good"}), data={"validation": rows(0)})
    found = cutline.monitor(selection, rows(0.05))
    assert found.overall.intervals["alert_rate"][0] > found.validation.intervals["alert_rate"][1]
    assert not found.alarms and found.per is None and len(found.periods) == 1
    assert cutline.monitor(selection, rows(0.3)).alarms


@pytest.mark.parametrize(
    ("labels", "verdict"),
    [(None, None), (np.nan, None), (0, "failed"), ([1, None], "met"), ("No", "failed")],
)
def test_labels_may_be_absent_partial_or_all_negative(labels, verdict):
    new = later().drop(columns="fraud").head(2000)
    if labels is not None:
        new["fraud"] = labels * 1000 if isinstance(labels, list) else labels
    found = cutline.monitor(study(), new)
    assert found.overall.requirements == {"precision >= 0.5": verdict, "alert_rate <= 0.4": "met"}
    assert bool(found.alarms) == (verdict == "failed")


def test_labels_on_alerts_alone_say_nothing_of_recall():
    selection = study(goal={"maximize": "f1", "require": ["precision >= 0.5", "recall >= 0.6"]})
    new = later()
    new["fraud"] = new.fraud.where(new.good >= selection.threshold)
    found = cutline.monitor(selection, new)
    assert found.overall.requirements == {"precision >= 0.5": "met", "recall >= 0.6": None}
    assert found.overall.metrics["recall"] is None and not found.alarms


def test_unlabelled_rows_do_not_flatter_a_cost():
    goal = {"minimize": "cost", "require": ["cost <= 15000"]}
    selection, new = study(goal=goal, costs={"fp": 10, "fn": "amount"}), later()
    bare = cutline.monitor(selection, new.drop(columns=["fraud", "amount"])).overall
    assert bare.metrics["cost"] is None and bare.requirements["cost <= 15000"] is None
    new = new.assign(amount=100 * new.amount, fraud=new.fraud.where(new.id % 10 == 0))
    assert cutline.monitor(selection, new).overall.requirements["cost <= 15000"] != "met"


@pytest.mark.parametrize("mode", ["average", "first_come"])
def test_more_volume_overloads_the_capacity(mode):
    selection = study(capacity={"alerts": 40, "per": "day", "mode": mode})
    assert not cutline.monitor(selection, later()).alarms
    new = later(9000).drop(columns="fraud")
    found = cutline.monitor(selection, new)
    assert ("load", None) in checks(found) and ("alert_rate", None) not in checks(found)
    assert found.overall.alerts == selection.decision.apply(new).cutline_alert.sum()


def test_optional_columns_may_be_gone_and_one_row_will_do():
    data = {"entity": "card", "weight": "amount", "where": "weak > -2"}
    selection, new = study(data), later()
    found = cutline.monitor(selection, new)
    assert found.filtered == (new.weak <= -2).sum() and not found.alarms
    assert cutline.monitor(selection, new.head(1)).overall.rows == 1
    bare = cutline.monitor(selection, new[["good"]])
    assert bare.overall.rows == len(new) and len(bare.notes) == 5
    with pytest.raises(cutline.InputError, match="reads the column 'good'"):
        cutline.monitor(selection, new[["id"]])
    with pytest.raises(cutline.InputError, match="no dates"):
        cutline.monitor(selection, new[["good"]], per="day")


def test_integers_that_became_floats_score_as_in_the_study():
    selection, new = study(rules={"r": "good + card // 150"}), later()
    as_floats = cutline.monitor(selection, new.astype({"card": float}))
    assert as_floats.overall.alerts == (new.good + new.card // 150 >= selection.threshold).sum()


def test_a_python_candidate():
    selection = study(rules={"f": lambda rows: rows["good"] * 2})
    new = later().drop(columns="fraud")
    assert cutline.monitor(selection, new).overall.alerts == (
        (new.good * 2 >= selection.threshold).sum()
    )


def test_the_command(run):
    Path("plan.toml").write_text(PLAN)
    payments(15_000).to_csv("rows.csv", index=False)
    later().to_csv("new.csv", index=False)
    later().drop(columns="fraud").eval("good = good + 1").to_csv("moved.csv", index=False)
    run("select", "plan.toml")

    quiet = run("monitor", "plan.toml", "new.csv", "--strict")
    assert quiet.code == 0 and "No alarm" in quiet.out and "untested" in quiet.err
    loud = run("monitor", "plan.toml", "moved.csv", "--json", "-o", "monitor.html")
    assert loud.code == 5 and loud.json["overall"]["requirements"] == {"precision >= 0.5": None}
    page = Path("monitor.html").read_text()
    assert "&lt;b&gt;good" in page and "<b>good" not in page and "The rule flags" in page
    assert run("monitor", "plan.toml", "new.csv", "-o", "new.csv").code == 2

    later().head(5).to_csv("few.csv", index=False)
    codes = [run("monitor", "plan.toml", "few.csv", *more).code for more in ([], ["--strict"])]
    assert codes == [0, 5]


@pytest.mark.parametrize("columns", [["id", "at", "good", "fraud"], ["id", "at", "good"]])
def test_a_sealed_test_is_refused_and_reuse_spends_it(columns):
    selection, rows = study(), payments(15_000)[columns]
    with pytest.raises(cutline.NotFreshError):
        cutline.monitor(selection, rows)
    assert "counts as opening" in cutline.monitor(selection, rows, reuse="audit").notes[0]
    with pytest.raises(cutline.NotFreshError):
        selection.open_test()


@pytest.mark.parametrize(("old", "new"), [(100, 40), (10, 9), (0, 4), (500, 130)])
def test_tails_without_swings_are_near_fishers(old, new):
    def observed(hits, rows):
        return Observed(Shares(*np.array([[hits], [rows], [rows]], float)))

    [high], _ = tails(observed(old, 1000), observed(new, 200), None)
    exact = fisher_exact([[new, 200 - new], [old, 1000 - old]], "greater").pvalue
    assert exact / 2 < high < exact * 2
