"""Whole results on Spark, against those of one machine."""

import msgspec
import numpy as np
import pyarrow.compute as pc
import pytest
from spark_parity import assert_same, payments, plan
from spark_session import spark_frame

import cutline
from cutline.counts import index
from cutline.errors import InputError, NotFreshError

pytestmark = pytest.mark.spark

TIMED = {"time": "at", "timezone": "America/Chicago"}
DATES = {"validation_from": "2024-03-05", "test_from": "2024-04-05"}


def capped(mode, **more):
    return {"capacity": {"alerts": 4, "per": "day", "mode": mode, **more}}


STUDIES = {
    "time with a gap, first come": {
        "data": TIMED | {"missing_score": "alert"},
        "split": {"gap": "2d"},
        "baselines": {"old": "trust <= -1"},
        "report": {"slices": ["country"]},
        **capped("first_come"),
    },
    "dates, top, costs": {
        "data": TIMED,
        "split": DATES,
        "costs": {"fp": 5, "fn": "amount"},
        "goal": {"minimize": "cost"},
        **capped("top"),
    },
    "every period, weights": {
        "data": TIMED | {"weight": "amount / 30"},
        "split": DATES,
        **capped("every", share=0.9),
    },
    "average load, grid": {
        "data": TIMED | {"where": "amount > 5"},
        "split": DATES,
        "search": {"thresholds": {"from": -2, "to": 1, "step": 0.05}},
        **capped("average"),
    },
    "entities, certified": {
        "data": {"entity": "card"},
        "goal": {"maximize": "recall", "require": "precision >= 0.5", "confidence": 0.9},
        "report": {"slices": ["amount > 20"]},
    },
    "stratified, bagged": {"split": {"stratify": True, "seed": 4}, "search": {"method": "bagged"}},
    "column": {"split": {"column": "part"}, "data": {"weight": "amount"}},
}


def shuffled(rows):
    return rows.take(np.random.default_rng(1).permutation(len(rows)))


def opened(study, data, ledger):
    return cutline.select(study, data=data, ledger=ledger).open_test().to_dict()


@pytest.mark.parametrize("name", STUDIES)
def test_with_an_id_neither_order_nor_partitions_matter(name):
    rows, study = payments(3000), plan(**STUDIES[name])
    expected = opened(study, rows, "local")
    assert_same(opened(study, spark_frame(shuffled(rows), 2), "spark"), expected)


@pytest.mark.parametrize(
    "sections",
    [
        {"split": {"by": "order"}, "data": {"id": None, "where": "amount > 5"}},
        {"split": DATES, "data": TIMED | {"id": None}, **capped("first_come")},
    ],
    ids=["order", "queue"],
)
def test_without_an_id_partitions_do_not_matter(sections):
    rows, study = payments(1500), plan(**sections)
    assert_same(opened(study, spark_frame(rows, 4), "spark"), opened(study, rows, "local"))


def test_a_frame_for_each_split():
    rows, study = payments(1500), plan()
    tables = {n: rows.filter(pc.field("part") == n) for n in ("train", "validation", "test")}
    frames = {name: spark_frame(table, 2) for name, table in tables.items()}
    assert_same(opened(study, frames, "spark"), opened(study, tables, "local"))


def test_rows_past_the_drivers_budget_are_refined_on_the_executors(monkeypatch):
    rows = payments(60_000)
    assert len(rows) > 4 * index.FEW_ROWS
    study = plan(
        data={"entity": "card", "weight": "amount"},
        goal={"maximize": "recall", "require": "precision >= 0.7"},
    )
    expected = opened(study, rows, "local")
    monkeypatch.setattr("cutline.study.fitting._DRIVER_VALUES", 0)
    monkeypatch.setattr("cutline.spark.jobs.FAN_IN", 2)
    merges, add_cells = [], index.add_cells
    # The driver's last merge of streamed counts; executors import their own copy.
    monkeypatch.setattr(index, "add_cells", lambda parts: merges.append(1) or add_cells(parts))
    assert_same(opened(study, spark_frame(shuffled(rows), 3), "spark"), expected)
    assert merges


@pytest.mark.parametrize("first", ["spark", "local"])
def test_a_test_opened_on_one_engine_is_opened_on_the_other(first):
    rows = payments(1500)
    data = [spark_frame(shuffled(rows), 2), rows][:: 1 if first == "spark" else -1]
    assert opened(plan(), data[0], "ledger")["status"] == "final"
    other = cutline.select(plan(goal={"maximize": "accuracy"}), data=data[1], ledger="ledger")
    assert other.test_status == "spent"
    with pytest.raises(NotFreshError):
        other.open_test()


def test_check_report_and_monitor():
    rows, later, study = payments(1500), payments(600, seed=9), plan(data={"entity": "card"})
    found = {}
    for engine, frame in (("local", lambda table: table), ("spark", spark_frame)):
        checked = cutline.check(study, data=frame(rows), ledger=engine)
        result = cutline.select(study, data=frame(rows), ledger=engine).open_test()
        assert result.condition in result.report(f"{engine}.md").read_text().replace("\\", "")
        watched = cutline.monitor(result, frame(later))
        found[engine] = msgspec.to_builtins([checked, watched])
    assert_same(found["spark"], found["local"])


def test_a_negative_weight_is_the_same_error():
    rows, study, messages = payments(300), plan(data={"weight": "-1"}), set()
    for data in (rows, spark_frame(rows, 2)):
        with pytest.raises(InputError, match="has the value -1") as caught:
            cutline.select(study, data=data)
        messages.add(str(caught.value))
    assert len(messages) == 1
