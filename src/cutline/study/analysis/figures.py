"""Arrays as the lists that results hold."""

import math

import numpy as np

from cutline.metrics import COSTS, STANDARD, Counts, Floats, Metric
from cutline.plan.plan import Plan
from cutline.results.evaluation import Number
from cutline.study.evaluate import amount

_ALWAYS = ("alert_rate", "precision", "recall", "fpr")


def key_metrics(plan: Plan) -> dict[str, Metric]:
    """The metrics that the goal names, those that describe any rule, and any costs."""
    named = {each.name: each for each in plan.goal.named}
    return named | {name: STANDARD[name] for name in _ALWAYS} | (COSTS if plan.costs else {})


def amounts(values: Floats) -> list[Number]:
    whole = np.all((values % 1 == 0) & (np.abs(values) < 2**53))
    found: list[Number] = values.astype(np.int64).tolist() if whole else [*map(amount, values)]
    return found


def series(metric: Metric, counts: Counts) -> list[Number | None]:
    """A metric at each of several counts, with None where it is undefined."""
    values = np.asarray(metric(counts), np.float64) + 0.0
    if metric.total:
        return [*amounts(values)]
    return [None if math.isnan(value) else value for value in values.tolist()]


def steady(value: float) -> float:
    """A figure made from long sums, without the digits that depend on their order."""
    return float(f"{value:.10g}")
