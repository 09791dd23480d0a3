"""From a study to production: `apply` alerts as the test and every export do."""

import runpy
import sqlite3
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from studies import payments, plan

import cutline

PLAN = """
data = { path = "rows.csv", label = "fraud", id = "id", time = "at" }
rules.loss = "good * sqrt(amount)"
goal.maximize = "f1"
"""


@pytest.mark.parametrize("mode", ["average", "every", "first_come", "top"])
@pytest.mark.parametrize(
    ("zone", "direction", "missing", "key"),
    [(None, "higher", "no_alert", None), ("America/New_York", "lower", "alert", "id")],
)
def test_the_test_rows_get_the_tests_counts(mode, zone, direction, missing, key):
    rows = payments().sample(frac=1, random_state=0)
    rows["s"] = (rows.good.round(1) * (1 if direction == "higher" else -1)).mask(rows.id % 50 == 0)
    rows["at"] = rows["at"].dt.floor("6h").dt.tz_localize("UTC" if zone else None)
    start = pd.Timestamp("2024-03-01", tz=zone)  # New York changes its clocks on the 10th
    study = plan(
        data={"time": "at", "id": key, "timezone": zone, "missing_score": missing},
        split={"validation_from": "2024-02-01", "test_from": "2024-03-01"},
        rules={"s": {"score": "s", "direction": direction}},
        capacity={"alerts": 3, "per": "day", "mode": mode},
    )
    result = cutline.select(study, data=rows).open_test()
    new = rows[rows["at"] >= start]
    alert = result.decision.apply(new.drop(columns="fraud")).cutline_alert
    counts = [(alert & (new.fraud == label)).sum() for label in (1, 0)]
    assert [len(new), *counts] == [result.test.rows, result.test.tp, result.test.fp]
    assert bool(result.test.dropped) == (mode in ("first_come", "top"))


@pytest.mark.parametrize("mode", [None, "first_come", "top"])
def test_every_export_alerts_as_apply_does(run, mode):
    capacity = f'capacity = {{ alerts = 3, per = "day", mode = "{mode}" }}' if mode else ""
    Path("plan.toml").write_text(PLAN + capacity)
    payments().to_csv("rows.csv", index=False)
    threshold = run("select", "plan.toml", "--json").json["threshold"]
    new = payments(600, seed=1).drop(columns="fraud")
    new["at"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(new.id // 3, unit="h")
    new.loc[:2, "amount"] = 1.0
    new.loc[:2, "good"] = [threshold, np.nextafter(threshold, -np.inf), np.nan]
    new.to_csv("new.csv", index=False)

    ran = run("apply", "plan.toml", "new.csv", "-o", "out.csv", "--json")
    out = pd.read_csv("out.csv")
    expected = set(out.id[out.cutline_alert])
    assert "untested" in ran.err and ran.json["alerts"] == len(expected) > 20
    if not mode:
        assert expected == set(new.id[new.good * np.sqrt(new.amount) >= threshold])
        assert expected & {0, 1, 2} == {0}

    Path("rule.json").write_text(run("export", "plan.toml").out)
    assert run("apply", "rule.json", "new.csv", "-o", "again.csv").code == 0
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()

    Path("rule.py").write_text(run("export", "plan.toml", "--to", "python").out)
    alerts = runpy.run_path("rule.py")["alerts"](new.to_dict("records"))
    assert set(new.id[list(alerts)]) == expected

    lite, duck = sqlite3.connect(":memory:"), duckdb.connect()
    new.to_sql("rows", lite, index=False)
    duck.register("rows", new)
    for dialect, database in (("sqlite", lite), ("duckdb", duck)):
        sql = run("export", "plan.toml", "--to", "sql", "--dialect", dialect).out
        query = f"SELECT id FROM (\n{sql}\n)" if mode else f"SELECT id FROM rows WHERE\n{sql}"
        assert {each for (each,) in database.execute(query).fetchall()} == expected
        database.close()


def test_the_command_reports_and_spares_the_studys_files(run):
    Path("plan.toml").write_text(PLAN + 'capacity = { alerts = 5, per = "day", mode = "average" }')
    payments().to_csv("rows.csv", index=False)
    payments(seed=1).to_csv("new.csv", index=False)
    run("select", "plan.toml")
    run("test", "plan.toml")
    ran = run("apply", "plan.toml", "new.csv", "-o", "out.parquet")
    assert "in 2,000 rows" in ran.words and "over the cap in" in ran.words and not ran.err

    Path("rule.json").write_text(run("export", "plan.toml").out)
    Path("plan.csv").symlink_to("plan.toml")
    Path("rule.csv").symlink_to("rule.json")
    for rule, out in [("plan.toml", "rows"), ("plan.toml", "plan"), ("rule.json", "rule")]:
        ran = run("apply", rule, "new.csv", "-o", f"{out}.csv")
        assert ran.code == 2 and "is an input" in ran.err
