"""Intervals for costs that vary from row to row, and so are often heavy-tailed."""

import math

import numpy as np

from cutline.counts.groups import COST, ROWS, WEIGHTS, Clustering, Evidence, to_counts
from cutline.data.batch import NEGATIVE, POSITIVE
from cutline.inference.table import (
    Z,
    clump,
    clusterings,
    describe,
    effective_clusters,
    jackknife,
    student,
)
from cutline.metrics import Metric
from cutline.results.evaluation import Interval


def cost_interval(
    evidence: Evidence, metric: Metric, decision: int, *, saved_from: int | None = None
) -> tuple[Interval | None, str]:
    """An interval for a decision's cost, or for its saving over another, and the method."""
    labelled = float(evidence.counts(decision).labelled)
    found = [
        (_total(evidence, each, decision, saved_from), each)
        for each in (clusterings(evidence) if labelled > 0 else [])
    ]
    if not found:
        return None, "none: costs that vary by row need several rows or clusters"
    (low, high), clustering = max(found, key=lambda each: each[0][1] - each[0][0])
    size = 1.0 if metric.total else labelled
    method = f"jackknife with room for one more large cost, {describe(evidence, clustering)}"
    return (low / size, high / size), method


def _total(
    evidence: Evidence, clustering: Clustering, decision: int, saved_from: int | None
) -> Interval:
    """A sample that lacks the rare large costs also understates their variance. So each end allows
    for one more observation, as large as a typical row or the largest cluster on that side.
    """
    groups = clustering.groups
    counts = to_counts(groups.totals, groups.alerts[:, decision])
    values, sizes = counts.cost, counts.size
    if saved_from is not None:
        values = groups.alerts[:, saved_from, COST] - groups.alerts[:, decision, COST]
    total, size = float(values.sum()), sizes.sum()
    rest = size - sizes
    variance = jackknife((total - values) * size / np.where(rest > 0, rest, size), clustering)
    residuals = values - total * sizes / size
    unseen = _one_error(evidence, clustering, decision)
    never_negative = saved_from is None and min(values.min(), groups.totals[:, COST].min()) >= 0
    if clustering.kind == "row":
        above, below = (float(clump(np.maximum(side * residuals, 0.0))) for side in (1, -1))
        critical = Z
    else:
        above, below = float(residuals.max()), float(-residuals.min())
        critical = student(effective_clusters(residuals))
    above, below = max(above, unseen), max(below, 0.0 if never_negative else unseen)
    low = total - below - critical * math.sqrt(variance + below**2)
    top, margin = total + above, critical * math.sqrt(variance + above**2)
    if never_negative and top > 0:  # skewed like a count, so closer to normal as a square root
        return max(low, 0.0), top * (1 + margin / (2 * top)) ** 2
    return low, top + margin


def _one_error(evidence: Evidence, clustering: Clustering, decision: int) -> float:
    """What one more wrong decision might cost, even if the rows hold none."""
    totals, groups, costs = evidence.totals, clustering.groups, evidence.costs
    assert costs is not None
    weight = totals[WEIGHTS] / np.maximum(totals[ROWS], 1)
    cells = ((costs.tp, POSITIVE), (costs.fn, POSITIVE), (costs.fp, NEGATIVE), (costs.tn, NEGATIVE))
    sizes = [abs(cost) * weight[label] for cost, label in cells if not isinstance(cost, str)]
    for sums in (groups.totals, groups.alerts[:, decision]):
        at_stake = np.abs(sums[:, COST])
        if clustering.kind == "row":
            sizes.append(clump(at_stake, groups.pooled))
        else:
            rows = sums[:, ROWS].sum(axis=0)
            sizes.append(at_stake.sum() / max(rows[POSITIVE] or rows.sum(), 1))
    return float(max(sizes))
