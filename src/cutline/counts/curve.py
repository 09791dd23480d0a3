"""Counts at thresholds, known exactly at some and within bounds between them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from cutline.counts.batch import NEGATIVE, POSITIVE, UNLABELLED, VALIDATION
from cutline.counts.groups import CHANNELS, COST, WEIGHTS, to_counts
from cutline.metrics import Bools, Counts, Floats, Metric

OVERFLOWING = CHANNELS  # one more channel: periods over the cap
_SUMS_OF_FRACTIONS = 1e-12
_ONE_DIVISION = 1e-15


@dataclass(frozen=True, eq=False)
class SplitCurve:
    """One split's sums as the threshold falls, cell by cell.

    Attributes
    ----------
    totals
        [channel], over all rows.
    rise, fall
        [channel, cell]: what lowering the threshold through the cell adds and takes away.
    """

    totals: Floats
    rise: Floats
    fall: Floats | None = None
    periods: int = 0
    whole: bool = True  # no weights or costs, so sums are exact

    @cached_property
    def sums(self) -> Floats:
        """[channel, cell] over the alerting rows, with the threshold at the bottom of the cell."""
        return np.cumsum(self.rise if self.fall is None else self.rise - self.fall, axis=1)

    @cached_property
    def counts(self) -> Counts:
        return self.to_counts(self.sums)

    def at(self, cell: int) -> Counts:
        return self.to_counts(self.sums[:, cell])

    @property
    def size(self) -> float:
        return float(self.totals[WEIGHTS].sum())

    def noise(self, metric: Metric, value: float) -> float:
        """How far rounding can have moved a value of this metric."""
        if self.whole:
            return _ONE_DIVISION * abs(value)
        if metric.name.startswith("cost"):  # large costs may have cancelled
            fall = 0.0 if self.fall is None else self.fall[COST].sum()
            scale = metric(self.at(0)._replace(cost=abs(self.totals[COST]) + fall))
            return _SUMS_OF_FRACTIONS * max(abs(value), scale)
        return _SUMS_OF_FRACTIONS * max(abs(value), float(metric.bounds[0] < 0))

    def bounds(self, metric: Metric) -> tuple[Floats, Floats]:
        """The least and most that the metric can be at any threshold inside each cell."""
        least, most = _corners(self)[:2] if metric.load else _corners(self)[2:]
        if not metric.load and not metric.higher_is_better:
            least, most = most, least
        return np.fmax(metric(least), -np.inf), np.fmin(metric(most), np.inf)

    @property
    def best_case(self) -> Counts:
        return _corners(self)[3]

    def to_counts(self, sums: Floats) -> Counts:
        counts = to_counts(self.totals, sums.T)
        return counts._replace(periods=self.periods, overflowing=sums[OVERFLOWING])


@lru_cache(maxsize=2)  # one rule's splits: kept for every rule, these would fill the memory
def _corners(curve: SplitCurve) -> tuple[Counts, Counts, Counts, Counts]:
    """Inside each cell: fewest alerts, most alerts, the worst case and the best case."""
    above = np.hstack([np.zeros((len(curve.sums), 1)), curve.sums[:, :-1]])
    low, high = above if curve.fall is None else above - curve.fall, above + curve.rise
    if curve.fall is not None:
        for channel in (NEGATIVE, POSITIVE, UNLABELLED):
            np.maximum(low[channel], 0.0, out=low[channel])
            np.minimum(high[channel], curve.totals[channel], out=high[channel])
    few, many = curve.to_counts(low), curve.to_counts(high)
    worst = many._replace(tp=few.tp, fn=few.fn)
    return few, many, worst, few._replace(tp=many.tp, fn=many.fn)


@dataclass(frozen=True)
class Curve:
    """A rule's cells, strictest first. The first stands for alerting on nothing.

    Attributes
    ----------
    thresholds
        The bottom of each cell, on the scale where higher alerts.
    candidate
        Whether the cell holds a threshold that may be chosen.
    exact
        Whether it holds no other than its bottom.
    fit
        The split on which thresholds are fitted.
    """

    thresholds: Floats
    candidate: Bools
    exact: Bools
    splits: dict[int, SplitCurve]
    fit: int

    @property
    def fitting(self) -> SplitCurve:
        return self.splits[self.fit]

    @property
    def validation(self) -> SplitCurve:
        return self.splits[VALIDATION]

    def threshold(self, cell: int) -> float | None:
        return float(self.thresholds[cell]) + 0.0 if cell else None

    def bounds(self, split: int, metric: Metric) -> tuple[Any, Any]:
        """Like `SplitCurve.bounds`, but the value itself in exact cells."""
        value = metric(self.splits[split].counts)
        if self.exact.all():
            return value, value
        least, most = self.splits[split].bounds(metric)
        return np.where(self.exact, value, least), np.where(self.exact, value, most)
