import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cutline


@pytest.fixture
def table():
    """Makes seeded rows with ids from 1. With `levels`, the scores take only that many values."""

    def make(seed=0, rows=600, *, levels=None, month=0):
        rng = np.random.default_rng(seed)
        y = (rng.random(rows) < 0.3).astype(int)
        a, b = 1 / (1 + np.exp(-2 * y + 1 - rng.normal(size=(2, rows))))
        if levels:
            a, b = np.round(a * levels), np.round(b * levels)
        day = np.datetime64("2024-01-01") + 30 * month + np.arange(rows) * 30 // rows
        city = rng.choice(["Oslo", "Lima", "Pune"], rows)
        return pl.DataFrame(
            {"id": np.arange(1, rows + 1), "day": day, "y": y, "a": a, "b": b, "city": city}
        )

    return make


def sections(rule="a", *, data=None, **tables):
    given = {"label": "y", "id": "id"} | (data or {})
    data = {key: value for key, value in given.items() if value is not None}
    return {"data": data, "rules": {"r": rule}, "goal": {"maximize": "f1"}} | tables


@pytest.fixture
def select():
    """Selects on a frame, or on the file in `data={"path": ...}`."""

    def on(rows, rule="a", *, resplit=False, ledger=None, **tables):
        plan = cutline.Plan(**sections(rule, **tables))
        return cutline.select(plan, data=rows, resplit=resplit, ledger=ledger)

    return on


@pytest.fixture
def plan_file():
    """Writes a plan that reads rows.csv."""

    def write(name="plan.toml", rule="a", *, data=None, **tables):
        lines = []
        for title, keys in sections(
            rule, data={"path": "rows.csv"} | (data or {}), **tables
        ).items():
            lines += [f"[{title}]", *(f"{key} = {json.dumps(v)}" for key, v in keys.items())]
        Path(name).write_text("\n".join(lines) + "\n")
        return name

    return write
