"""Ranked queries and the Python queue, against a queue worked through row by row."""

import random
from datetime import UTC, timedelta
from math import inf, nan

import pytest
import sqlglot
from deploy.export_engines import TARGETS, TIMES, ZONED, Table, exported_alerts, true_alerts

from cutline.deploy.export import export
from cutline.errors import InputError
from cutline.plan.sections import Capacity


def _arrivals():
    rng = random.Random(2)
    times = [rng.choice(TIMES) + timedelta(days=rng.choice([0, 0, 0, 1, -6])) for _ in range(600)]
    ids = [f"{rng.choice('aBé')}{n}" for n in rng.sample(range(600), 600)]
    columns = {
        "x": ("DOUBLE", [rng.choice([None, nan, inf, -inf, 0.0, -0.0, 1.0, 2.0]) for _ in ids]),
        "key": ("VARCHAR", ids),
        "d": ("DATE", [time.date() for time in times]),
        "t": ("TIMESTAMP", times),
        "z": (ZONED, [time.replace(tzinfo=UTC) for time in times]),
    }
    return Table("arrivals", columns)


ARRIVALS = _arrivals()


@pytest.mark.parametrize(
    ("time", "zone"),
    [
        ("d", "UTC"),
        ("t", "Asia/Tokyo"),
        ("z", "UTC"),
        ("z", "America/New_York"),
        ("z", "Asia/Kolkata"),
    ],
)
@pytest.mark.parametrize("per", ["hour", "day", "week", "month"])
@pytest.mark.parametrize("target", TARGETS)
def test_queues_keep_the_same_rows(target, per, time, zone):
    size = 2.5 if per == "hour" else 25
    rules = [
        ARRIVALS.rule(
            "x",
            0.0,
            direction=direction,
            missing_score=missing,
            capacity=Capacity(alerts=size, per=per, mode=mode),
            time=time,
            id="key",
            timezone=zone,
        )
        for mode, direction, missing in [
            ("first_come", "higher", "no_alert"),
            ("top", "higher", "alert"),
            ("top", "lower", "no_alert"),
        ]
    ]
    if (target, time) == ("sqlite", "z") and zone != "UTC":
        with pytest.raises(InputError, match=zone):
            exported_alerts(target, ARRIVALS, rules)
        return
    expected = [true_alerts(ARRIVALS, rule.decision) for rule in rules]
    assert exported_alerts(target, ARRIVALS, rules) == expected
    for dialect in ("snowflake", "bigquery") * (target == "duckdb"):
        assert sqlglot.parse_one(export(rules[1], to="sql", dialect=dialect), read=dialect).is_star


@pytest.mark.parametrize("target", TARGETS)
def test_without_an_id_equal_times_go_by_position_or_are_refused(target):
    capacity = Capacity(alerts=3, per="day", mode="first_come")
    rule = ARRIVALS.rule("x", 1.0, capacity=capacity, time="d")
    if target in ("postgres", "spark"):
        with pytest.raises(InputError, match=r"Declare data\.id"):
            exported_alerts(target, ARRIVALS, [rule])
    else:
        assert exported_alerts(target, ARRIVALS, [rule]) == [true_alerts(ARRIVALS, rule.decision)]
