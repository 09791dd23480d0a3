"""Rows for studies, and a comparison of whole results."""

import numpy as np
import pyarrow as pa
import pytest

import cutline

# When the ledger was written, and a digest that includes the order of the rows.
INCIDENTAL = ("when", "time", "record", "data_sha256")


def payments(count, seed=0):
    random = np.random.default_rng(seed)
    fraud = random.random(count) < 0.2
    minutes = random.integers(0, 60 * 24 * 90, count) // 30 * 30  # so that times tie
    model = 1 / (1 + np.exp(2 - random.normal(2.0 * fraud, 1)))
    model[::41] = np.nan
    return pa.table(
        {
            "id": [f"p{n}" for n in random.permutation(count)],
            "at": pa.array(
                np.datetime64("2024-02-01", "us") + minutes * 60_000_000, pa.timestamp("us", "UTC")
            ),
            "card": random.integers(0, count // 3, count),
            "model.v2": model,
            "trust": random.normal(-1.0 * fraud, 1).round(1).astype(np.float32),
            "amount": random.lognormal(3, 1, count).round(2),
            "country": random.choice(["FR", "US", "JP", None], count).tolist(),
            "part": random.choice(["train", "validation", "test"], count),
            "fraud": pa.array(fraud, mask=random.random(count) < 0.02),
        }
    )


def plan(*, data=None, **sections):
    usual = {
        "rules": {"model": "model.v2", "trust": {"score": "trust", "direction": "lower"}},
        "goal": {"maximize": "f1"},
    }
    data = {key: value for key, value in ({"id": "id"} | (data or {})).items() if value}
    return cutline.Plan(data={"label": "fraud"} | data, **usual | sections)


def leaves(value, path=""):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in INCIDENTAL or isinstance(each, dict | list):
                yield from leaves(each, f"{path}/{key}")
    else:
        yield path, value


def assert_same(found, expected):
    """Thresholds, counts and words exactly; other numbers but for the rounding of sums."""
    found, expected = dict(leaves(found)), dict(leaves(expected))
    assert found.keys() == expected.keys()
    rounded = {
        path: pytest.approx(value, rel=1e-6, abs=1e-9)
        for path, value in expected.items()
        if isinstance(value, float) and "threshold" not in path
    }
    expected |= rounded
    different = {p: (found[p], expected[p]) for p in found if found[p] != expected[p]}
    assert not different, different
