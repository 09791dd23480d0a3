"""Exact bounds and tests for a proportion, and their extension to weights and clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainc, betaincinv

from cutline.inference.table import ALERTING, TAIL, Table, cell_counts
from cutline.metrics import Bools, Floats, Metric
from cutline.results.evaluation import Interval


@dataclass(frozen=True)
class Amount:
    """A sum of observations, its variance, and the size of one more observation."""

    total: Any  # numbers, or arrays that broadcast together
    variance: Any
    step: Any = 1.0

    @property
    def scale(self) -> Any:
        """The size of a typical independent observation."""
        return self.gamma()[1]

    def gamma(self, more: int = 0) -> tuple[Any, Any]:
        """The shape and scale that match it, with `more` observations added."""
        total = self.total + more * self.step
        variance = self.variance + more * self.step**2
        scale = np.where(total > 0, variance / np.where(total > 0, total, 1.0), self.step)[()]
        return total / scale, scale


@dataclass(frozen=True)
class Share:
    """The proportion hits / (hits + misses). Each bound assumes one more adverse observation."""

    hits: Amount
    misses: Amount

    @classmethod
    def of(cls, successes: float, trials: float) -> "Share":
        failures = trials - successes
        return cls(Amount(successes, successes), Amount(failures, failures))

    @property
    def complement(self) -> "Share":
        return Share(self.misses, self.hits)

    def lower(self, tail: float = TAIL) -> float:
        if self.hits.total <= 0:
            return 0.0
        (a, hit), (b, miss) = self.hits.gamma(), self.misses.gamma(1)
        quantile = float(betaincinv(a, b, tail))
        return float(quantile * hit / (quantile * hit + (1 - quantile) * miss))

    def interval(self) -> Interval:
        return self.lower(), 1 - self.complement.lower()

    def p_value(self, floor: float) -> Floats:
        """The chance of so high a share if the true one were only `floor`."""
        (a, hit), (b, miss) = self.hits.gamma(), self.misses.gamma(1)
        tail = betainc(a, b, floor * miss / (floor * miss + (1 - floor) * hit))
        return np.where(self.hits.total > 0, tail, 1.0)


def proportion_cells(metric: Metric) -> tuple[Bools, Bools]:
    """The cells of one decision's table that a proportion counts, and those it counts among."""
    top, bottom = metric.ratio(cell_counts(np.eye(6).reshape(6, 2, 3), ALERTING))
    return top.reshape(2, 3) > 0, bottom.reshape(2, 3) > 0


def share(table: Table, hits: Bools, among: Bools) -> Share:
    """The share of the `among` cells that lies in the `hits` cells."""

    def statistic(cells: Floats) -> Floats:
        whole = cells[..., among].sum(axis=-1)
        return np.asarray(cells[..., hits].sum(axis=-1) / np.where(whole > 0, whole, np.nan))

    effect = table.design_effect(statistic, among)
    variances, steps = effect * table.cells * table.row_weight, table.step(effect, among)

    def amount(cells: Bools) -> Amount:
        total, variance = table.cells[cells].sum(), variances[cells].sum()
        return Amount(float(total), float(variance), float(steps[cells].max()))

    return Share(amount(hits), amount(among & ~hits))
