"""Shared by the tests of analyses and reports: seeded rows, and a study on them."""

import numpy as np
import pandas as pd

from cutline.data.dataset import Dataset, open_tables
from cutline.plan.plan import Plan
from cutline.study.final import evaluate_test
from cutline.study.select import choose


def frame(size, seed=0):
    """Thirds for each split, 25 rows a day, and `p` the true chance that `y` is 1."""
    random = np.random.default_rng(seed)
    chance = random.beta(0.6, 3, size)
    return pd.DataFrame(
        {
            "part": np.repeat(["train", "validation", "test"], size // 3),
            "t": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(size) * 3456, "s"),
            "user": random.integers(80, size=size),
            "region": random.choice(["north", "south", "east"], size),
            "amount": random.lognormal(4, 1, size),
            "w": random.uniform(0.5, 3, size),
            "p": chance,
            "y": (random.random(size) < chance).astype(float),
        }
    )


def run(rows, *, data=None, status="final", **sections):
    """The selection and its test result, without a ledger."""
    usual = {
        "data": {"label": "y"} | (data or {}),
        "split": {"by": "column", "column": "part"},
        "rules": {"model": "p"},
        "goal": {"maximize": "f1"},
    }
    plan = Plan(**usual | sections)
    dataset = Dataset(plan, open_tables(plan, rows))
    selection = choose(dataset)
    return selection, evaluate_test(dataset, dataset.unseal(), selection, status)
