"""Counts at thresholds, known exactly at some and within bounds between them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from msgspec.structs import astuple

from cutline.counts.groups import CHANNELS, COST, WEIGHTS, priced, to_counts
from cutline.data.batch import NEGATIVE, POSITIVE, UNLABELLED, VALIDATION
from cutline.metrics import COSTS, Bools, Counts, Floats, Metric
from cutline.plan.sections import Costs

OVERFLOWING = CHANNELS  # one more channel: periods over the cap
_SUMS_OF_FRACTIONS = 1e-12
_CANCELLATION = 1e-14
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
    weighted: bool = False
    costs: Costs | None = None

    @cached_property
    def sums(self) -> Floats:
        """[channel, cell] over the alerting rows, with the threshold at the bottom of the cell."""
        steps = self.rise if self.fall is None else self.rise - self.fall
        sums = np.zeros_like(steps)
        for channel in np.flatnonzero(steps.any(axis=1)):
            np.cumsum(steps[channel], out=sums[channel])
        return sums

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
        if self.costs is None or metric.name not in COSTS:
            if not self.weighted:
                return _ONE_DIVISION * abs(value)
            return _SUMS_OF_FRACTIONS * max(abs(value), float(metric.bounds[0] < 0))
        # The costs that can cancel are those that alerts save or, if fixed, the negative ones.
        if self.costs.vary:
            assert self.fall is not None
            cancelled = abs(self.totals[COST]) + self.fall[COST].sum()
        else:
            cancelled = -min(0.0, *map(float, astuple(self.costs))) * self.size
        scale = float(metric(self.at(0)._replace(cost=cancelled)))
        return max(_SUMS_OF_FRACTIONS * abs(value), _CANCELLATION * scale)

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
        counts = priced(to_counts(self.totals, sums.T), self.costs)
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
    best = few._replace(tp=many.tp, fn=many.fn)
    costs = [priced(each, curve.costs).cost for each in (few, many, worst, best)]
    return few, many, worst._replace(cost=np.max(costs, 0)), best._replace(cost=np.min(costs, 0))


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
