"""A 95% interval for every metric, and what it says about a requirement."""

from collections.abc import Iterable, Mapping

import numpy as np

from cutline.counts.groups import Evidence
from cutline.inference.costs import cost_interval
from cutline.inference.draws import drawn_interval
from cutline.inference.shares import Share, proportion_cells, share
from cutline.inference.table import (
    ALERTING,
    Statistic,
    Table,
    cell_counts,
    describe,
    one_decision,
    tables,
)
from cutline.metrics import COSTS, STANDARD, Bools, Floats, Metric
from cutline.plan.goal import Requirement
from cutline.results.evaluation import Interval, Verdict


def intervals(
    evidence: Evidence, decision: int, metrics: Mapping[str, Metric]
) -> tuple[dict[str, Interval | None], dict[str, str]]:
    """Each metric's 95% interval, None if it is undefined, and the method of each defined one.

    Under several clusterings the widest interval is given.
    """
    counts = evidence.counts(decision)
    views = tables(evidence, one_decision(decision))
    found: dict[str, Interval | None] = dict.fromkeys(metrics)
    methods = {}
    for name, metric in metrics.items():
        if np.isnan(metric(counts)) or counts.size <= 0:
            continue
        if metric.name in COSTS and evidence.costs and evidence.costs.vary:
            found[name], methods[name] = cost_interval(evidence, metric, decision)
        else:
            found[name], methods[name] = widest(_interval(table, metric) for table in views)
    return found, methods


def proportion_interval(successes: float, trials: float) -> Interval:
    """Clopper and Pearson's 95% interval."""
    return Share.of(float(successes), float(trials)).interval()


def verdict(requirement: Requirement, interval: Interval | None, *, scale: float = 1.0) -> Verdict:
    """Met if the whole interval meets the requirement, and failed if none of it does."""
    if interval is None:
        return "inconclusive"
    ends = [bool(requirement.holds(end, scale=scale)) for end in interval]
    return "met" if all(ends) else "inconclusive" if any(ends) else "failed"


def widest(found: Iterable[tuple[Interval | None, str]]) -> tuple[Interval | None, str]:
    return max(found, key=lambda each: each[0][1] - each[0][0] if each[0] else np.inf)


def statistic(table: Table, metric: Metric, alerting: Bools = ALERTING) -> Statistic:
    """A metric as a function of the cells. A total is for as many rows as the table holds."""

    def value(cells: Floats) -> Floats:
        counts = cell_counts(cells, alerting, table.evidence.costs)
        if not metric.total:
            return np.asarray(metric(counts))
        size = np.where(counts.size > 0, counts.size, np.nan)
        return np.asarray(metric(counts) * (table.cells.sum() / size))

    return value


def _interval(table: Table, metric: Metric) -> tuple[Interval | None, str]:
    units = describe(table.evidence, table.clustering)
    if not metric.proportion and metric.name not in ("f1", "alerts"):
        return drawn_interval(table, statistic(table, metric)), f"Dirichlet draws, {units}"
    counted = STANDARD["alert_rate"] if metric.name == "alerts" else metric
    low, high = share(table, *proportion_cells(counted)).interval()
    if metric.name == "alerts":
        size = float(table.cells.sum())
        low, high = low * size, high * size
    elif metric.name == "f1":  # F1 rises with the proportion TP / (TP + FP + FN)
        low, high = 2 * low / (1 + low), 2 * high / (1 + high)
    adjusted = " at the effective sample size" if table.clustering else ""
    return (low, high), f"Clopper-Pearson{adjusted}, {units}"
