"""Which rules, and which thresholds, do about as well as the chosen one."""

from collections.abc import Mapping

import numpy as np

from cutline.counts.groups import WEIGHTS, Evidence, Groups, to_counts
from cutline.inference.draws import seeded
from cutline.inference.table import Z, clusterings, student, too_few_to_pair
from cutline.metrics import Bools, Counts, Floats
from cutline.plan.goal import Goal
from cutline.results.evaluation import Interval
from cutline.results.inference import Comparison

_RESAMPLES = 400
_LEVEL = 0.05


def compare(
    evidence: Evidence, decisions: Mapping[str, int], winner: str, goal: Goal
) -> Comparison:
    """Compare rules with the winner by a paired bootstrap, with their thresholds fixed.

    The evidence needs a clustering, if only by row: totals cannot pair the rules.
    """
    names, columns = list(decisions), list(decisions.values())
    best, found = names.index(winner), clusterings(evidence)
    if len(names) == 1 or not found or too_few_to_pair(evidence):
        unknown = {name: False if name == winner else None for name in names}
        return Comparison(distinguishable=unknown, optimism=None)
    observed = goal.sign * goal.metric(to_counts(evidence.totals, evidence.alerts[columns]))
    margin, optimism = np.zeros(len(names)), 0.0
    for clustering in found:
        count = len(clustering.groups)
        values = _resampled(clustering.groups, columns, goal)
        noise = values - _mean(values)
        error = np.sqrt(_mean((noise - noise[:, [best]]) ** 2) * count / (count - 1))
        margin = np.maximum(margin, student(count, _LEVEL / (len(names) - 1)) * error)
        winners = np.argmax(np.nan_to_num(observed + noise, nan=-np.inf), axis=1)
        optimism = max(optimism, float(_mean(noise[np.arange(_RESAMPLES), winners])))
    apart = observed[best] - observed > margin + 1e-12 * abs(observed[best])
    return Comparison(
        distinguishable=dict(zip(names, apart.tolist(), strict=True)), optimism=optimism
    )


def near_best(
    counts: Counts,
    chosen: int,
    goal: Goal,
    feasible: Bools,
    *,
    interval: Interval | None,
) -> tuple[int, int]:
    """The first and last index of the feasible run around `chosen` within one standard error of it.

    `interval` is that of the goal's metric at `chosen`, and gives the standard error.
    """
    values = goal.sign * goal.metric(counts)
    error = (interval[1] - interval[0]) / (2 * Z) if interval else 0.0
    outside = np.flatnonzero(~(feasible & (values >= values[chosen] - error)))
    before, after = outside[outside < chosen], outside[outside > chosen]
    return int(before.max(initial=-1)) + 1, int(after.min(initial=len(values))) - 1


def _resampled(groups: Groups, columns: list[int], goal: Goal) -> Floats:
    """[resample, rule] of the goal's metric, signed so that higher is better."""
    count = len(groups)
    picks = seeded(3).randint(count, size=(_RESAMPLES, count), dtype=np.int32)
    times = np.array([np.bincount(row, minlength=count) for row in picks], np.float64)
    totals = times @ groups.totals
    alerts = times @ groups.alerts[:, columns].reshape(count, -1)
    counts = to_counts(totals[:, None], alerts.reshape(_RESAMPLES, len(columns), -1))
    values = goal.sign * goal.metric(counts)
    if goal.metric.total:
        size = np.where(counts.size > 0, counts.size, np.nan)
        values = values * groups.totals[:, WEIGHTS].sum() / size
    return np.asarray(values)


def _mean(values: Floats) -> Floats:
    """The mean over resamples of the values that are defined."""
    return np.asarray(np.nansum(values, axis=0) / np.maximum(np.sum(~np.isnan(values), axis=0), 1))
