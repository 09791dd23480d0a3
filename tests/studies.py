"""Small studies for tests to vary."""

from pathlib import Path

import numpy as np
import pandas as pd

import cutline


def payments(rows=2000, seed=0):
    """A good score and a weak one, over 100 days and 200 cards."""
    draw = np.random.default_rng(seed)
    fraud = draw.random(rows) < 0.2
    seconds = np.sort(draw.integers(0, 100 * 86400, rows))
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "at": pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, unit="s"),
            "card": draw.integers(0, 200, rows),
            "amount": draw.lognormal(3, 1, rows).round(2),
            "good": draw.normal(2.0 * fraud),
            "weak": draw.normal(0.5 * fraud),
            "fraud": fraud.astype(int),
        }
    )


def plan(**sections):
    data = {"label": "fraud"} | sections.pop("data", {})
    defaults = {"rules": {"good": "good", "weak": "weak"}, "goal": {"maximize": "f1"}}
    return cutline.Plan(data=data, **defaults | sections)


def write_study(lines, **tables):
    """A plan file with these TOML lines, and a CSV for each split, where | starts a new line."""
    for split, text in tables.items():
        Path(f"{split}.csv").write_text(text.replace("|", "\n") + "\n")
    head = [f'data.{split} = "{split}.csv"' for split in tables]
    head += ['data.label = "y"'] * ("data.label" not in lines)
    head += ['rules.s = "s"'] * ("rules." not in lines)
    Path("plan.toml").write_text("\n".join([*head, lines]))
    return "plan.toml"
