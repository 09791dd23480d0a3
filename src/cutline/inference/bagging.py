"""A steadier threshold: the average of the best ones under random row weights."""

import numpy as np
from scipy.special import ndtr, ndtri

from cutline.counts.curve import SplitCurve
from cutline.counts.groups import CHANNELS, COST, ROWS, WEIGHTS, to_counts
from cutline.data.batch import NEGATIVE, POSITIVE
from cutline.inference.draws import seeded
from cutline.metrics import Bools, Floats, Ints
from cutline.search.problem import Problem

_RESAMPLES = 100


def wander(side: SplitCurve) -> float:
    """About how many rows the best cut moves by from sample to sample."""
    return float(side.totals[ROWS].sum() ** (2 / 3))


def alerting_rows(side: SplitCurve) -> Floats:
    return np.asarray(side.sums[ROWS].sum(axis=0))


def bagged_rows(side: SplitCurve, feasible: Bools, problem: Problem) -> float:
    """The average best cut, as a number of alerting rows.

    Each row gets an exponential weight, so the rows between two cuts get a gamma one. Cuts are
    averaged on the probit scale, on which a cut near either end is not dragged inwards.
    """
    rows, size = alerting_rows(side), side.totals[ROWS].sum()
    cuts = np.flatnonzero(feasible)
    cuts = cuts[np.unique(rows[cuts] // max(wander(side) // 100, 1), return_index=True)[1]]
    alerts, totals = _resampled(side, cuts)
    value = problem.sign * problem.metric(to_counts(totals, alerts))
    best = cuts[np.argmax(np.nan_to_num(value, nan=-np.inf), axis=1)]
    return float(ndtr(ndtri((rows[best] + 0.5) / (size + 1)).mean()) * (size + 1) - 0.5)


def _resampled(side: SplitCurve, cuts: Ints) -> tuple[Floats, Floats]:
    """Sums [resample, cut, channel] over alerts, and [resample, 1, channel] over all rows."""
    sums = np.vstack([side.sums[:CHANNELS, cuts].T, side.totals[:CHANNELS]])
    steps = np.diff(sums, axis=0, prepend=0.0)
    rows = steps[:, ROWS]
    factor = seeded(4).standard_gamma(rows, (_RESAMPLES, *rows.shape)) / np.maximum(rows, 1)
    drawn = np.zeros((_RESAMPLES, *steps.shape))
    drawn[..., WEIGHTS] = steps[:, WEIGHTS] * factor
    if side.fall is not None:  # alerts save cost on positives, and add it on negatives
        saved = np.diff(np.cumsum(side.fall[COST])[cuts], prepend=0.0)
        swing = np.where(rows > 0, factor, 1.0)[:, :-1]
        added = steps[:-1, COST] + saved
        drawn[:, :-1, COST] = added * swing[..., NEGATIVE] - saved * swing[..., POSITIVE]
    cumulative = np.cumsum(drawn, axis=1)
    return cumulative[:, :-1], cumulative[:, -1:]
