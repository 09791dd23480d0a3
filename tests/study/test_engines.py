"""The same studies on every kind of frame."""

import numpy as np
import pytest
from studies import payments, plan

import cutline


def columns(rows):
    return {name: rows[name].to_numpy() for name in rows}


@pytest.mark.parametrize(
    "sections",
    [
        {"data": {"id": "id"}},
        {"data": {"id": "id", "entity": "card", "weight": "amount"}},
        {"data": {"time": "at"}, "capacity": {"alerts": 3, "per": "day", "mode": "first_come"}},
    ],
    ids=["random", "weighted entities", "queue"],
)
def test_a_frame_gives_what_its_file_gives(as_frame, sections):
    rows = payments(1000)
    rows.to_parquet("rows.parquet")
    study = plan(**sections | {"data": sections["data"] | {"path": "rows.parquet"}})
    expected = cutline.select(study, ledger="file").open_test()
    found = cutline.select(study, data=as_frame(columns(rows)), ledger="frame").open_test()
    assert (found.rule, found.threshold, found.rows) == (
        expected.rule,
        expected.threshold,
        expected.rows,
    )
    assert found.test.metrics == pytest.approx(expected.test.metrics)
    assert found.test.intervals["recall"] == pytest.approx(expected.test.intervals["recall"])


def test_narrow_types_are_widened(as_frame):
    rows = {
        "p.small": np.array([0.1, 0.7, np.nan], np.float32),
        "n": np.array([100, 120, 3], np.int8),
        "fraud": np.array([0, 1, 0]),
    }
    study = plan(rules={"r": '"p.small" * n * n'})
    selection = cutline.select(study, data={"validation": as_frame(rows)})
    assert selection.threshold == float(np.float32(0.7)) * 120 * 120
    assert selection.validation.missing_scores == 1
