"""Shared by the tests of analyses and reports: seeded rows, and a study on them."""

from functools import cache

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


@cache
def full_study():
    """One that has every section."""
    return run(
        frame(6000),
        data={"time": "t"},
        rules={"model": "p", "noise": "p + w", "useless": "user"},
        goal={"minimize": "cost", "require": ["precision >= 0.3"]},
        costs={"fp": 30, "fn": "amount"},
        capacity={"alerts": 6, "per": "day", "mode": "first_come"},
        baselines={"current": "p >= 0.7"},
        report={"slices": ["region"]},
    )


HOSTILE = [
    "</script><script>document.title='run'</script>",
    "\"'><img src=x onerror=\"document.title='run'\">",
    "$\\frac{$ {{ 7 * 7 }} &amp; </style><b>",
    "a | b ``` *c* _d_ ~~e~~ [f](g) @h <!--",
]


@cache
def hostile_study():
    """Markup wherever the data or the plan can put text."""
    rows = frame(900)
    rows[HOSTILE[0]] = rows.p
    rows[HOSTILE[3]] = np.resize([*HOSTILE, "\x1b[31m\u202e\n# x", "W" * 300], len(rows))
    rows["y"] = np.where(rows.y, HOSTILE[1], "no")
    return run(
        rows,
        data={"positive": HOSTILE[1]},
        rules={HOSTILE[1]: HOSTILE[0], HOSTILE[2]: "w"},
        baselines={HOSTILE[3]: "p >= 0.9"},
        report={"slices": [HOSTILE[3]], "notes": [*HOSTILE, "W" * 300]},
    )[1]
