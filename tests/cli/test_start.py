"""init, check and sweep."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import payments, plan

import cutline


def export(rows=None):
    names = {"id": "Payment ID", "at": "createdAt", "card": "card_id", "good": "risk score"}
    (payments() if rows is None else rows).rename(columns=names).to_csv("rows.csv", index=False)


def test_init_proposes_a_plan_that_runs(run):
    export()
    assert run("init", "rows.csv", "--label", "fraud").code == 0
    written = tomllib.loads(Path("plan.toml").read_text())
    roles = [written["data"][key] for key in ("id", "time", "entity")]
    assert roles == ["Payment ID", "createdAt", "card_id"]
    assert written["rules"] == {"risk score": "risk score"}
    assert [run(command, "plan.toml").code for command in ("check", "select", "test")] == [0, 0, 0]
    assert "exists already" in run("init", "rows.csv", "--label", "fraud").err


def test_init_learns_nothing_from_the_test_labels(run):
    rows = payments()
    for name, labels in (("a", rows.fraud), ("b", rows.fraud.where(rows.id < 1600, 5))):
        export(rows.assign(fraud=labels))
        run("init", "rows.csv", "--label", "fraud", "-o", f"{name}.toml")
    assert Path("a.toml").read_text() == Path("b.toml").read_text()


def test_init_asks_for_the_positive_class(run):
    export(payments().assign(fraud=lambda f: f.fraud.map({0: "ok", 1: "bad"})))
    assert "--positive" in run("init", "rows.csv", "--label", "fraud").err
    Path("plans").mkdir()
    run("init", "rows.csv", "--label", "fraud", "--positive", "bad", "-o", "plans/p.toml")
    assert run("select", "plans/p.toml", "--json").json["positive"] == "bad"


def kinds(rows, **sections):
    return {f.kind: f.serious for f in cutline.check(plan(**sections), data=rows).findings}


def test_a_sound_study_has_no_findings():
    assert kinds(payments(), data={"time": "at"}) == {}


def test_duplicates_with_fresh_ids():
    rows = pd.concat([payments(), payments()[:300]]).assign(id=range(2300))
    assert kinds(rows) == {"duplicate_rows": True}
    assert "duplicate a row" in str(cutline.select(plan(), data=rows))


def test_rows_that_agree_by_chance_are_no_duplicates():
    assert kinds(payments()[["good", "weak", "fraud"]].round(1)) == {}


def test_shared_entities_and_times():
    data = {"time": "at", "entity": "card"}
    assert kinds(payments(), data=data, split={"by": "random"}) == {
        "shared_entities": True,
        "overlapping_times": True,
    }


@pytest.mark.parametrize(
    ("score", "kind"), [("leak", "suspicious_rule"), ("-good", "reversed_rule")]
)
def test_strange_rules(score, kind):
    assert kinds(payments().eval("leak = fraud * 3"), rules={"r": score}) == {kind: True}


def test_too_few_positives():
    assert kinds(payments(30), split={"by": "order", "sizes": [0, 0.5, 0.5]}) == {
        "few_positives": True
    }


def test_check_goes_on_where_no_rule_is_feasible():
    goal = {"maximize": "recall", "require": ["precision >= 0.99", "recall >= 0.99"]}
    found = cutline.check(plan(goal=goal), data=payments())
    assert (found.selection, list(found.rejected), found.rows.rows) == (
        None,
        ["good", "weak"],
        2000,
    )


def test_sweep(run):
    rows = payments()
    rows.to_csv("rows.csv", index=False)
    command = ["sweep", "rows.csv", "--score", "good * 2", "--label", "fraud"]
    expected = cutline.best_threshold(rows.fraud, rows.good * 2, maximize="f1")
    assert f"good * 2 >= {expected.threshold!r}" in run(*command, "-o", "curve.csv").out
    written = pd.read_csv("curve.csv")
    assert written.threshold.tolist() == sorted(rows.good * 2, reverse=True)
    assert written.tp.tolist() == np.cumsum(rows.sort_values("good").fraud[::-1]).tolist()
    assert run(*command, "--json").json["curve"]["npv"][-1] is None
    assert "would be overwritten" in run(*command, "-o", "rows.csv").err


def test_the_shell_completes_commands(run, monkeypatch):
    assert "_CUTLINE_COMPLETE" in run("completion", "fish").out
    for name, value in {
        "_CUTLINE_COMPLETE": "bash_complete",
        "COMP_WORDS": "cutline sel",
        "COMP_CWORD": "1",
    }.items():
        monkeypatch.setenv(name, value)
    assert run().out.split() == ["plain,select"]


def test_the_schema_knows_the_plan(run):
    sections = run("schema").json["$defs"]
    assert sections["Capacity"]["required"] == ["alerts", "per", "mode"]


@pytest.mark.parametrize("digits", [0, 3, 9])
def test_a_test_that_copies_validation(digits):
    rows, other = (payments(400, seed)[["good", "fraud"]].round(digits) for seed in (0, 1))
    rules = {"good": "good"}
    assert kinds({"validation": rows, "test": rows}, rules=rules) == {"duplicate_rows": True}
    fresh = cutline.check(
        plan(rules=rules), data={"validation": rows, "test": other}, ledger="other"
    )
    assert fresh.findings == []
