"""One optimization over a curve: its answer, and the cells that could still change it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.counts.curve import Curve
from cutline.metrics import Bools, Floats, Metric
from cutline.plan.goal import Requirement
from cutline.plan.sections import Ties


@dataclass(frozen=True)
class Constraint:
    """A requirement on one split."""

    requirement: Requirement
    split: int

    def holds(self, curve: Curve, value: Any) -> Any:
        side, bound = curve.splits[self.split], self.requirement.bound
        noise = side.noise(self.requirement.metric, bound) / abs(bound) if bound else 0.0
        return self.requirement.holds(value, scale=side.size / curve.validation.size, noise=noise)

    def met(self, curve: Curve) -> Any:
        """At the bottom of each cell."""
        return self.holds(curve, self.requirement.metric(curve.splits[self.split].counts))

    def prospects(self, curve: Curve) -> tuple[Bools, Bools]:
        """Whether it may hold in each cell, and whether it must at the cell's last candidate."""
        least, most = curve.bounds(self.split, self.requirement.metric)
        best, worst = (most, least) if self.requirement.is_floor else (least, most)
        sure = self.met(curve) if self.split == curve.fit else self.holds(curve, worst)
        return self.holds(curve, best), sure


@dataclass(frozen=True)
class Problem:
    """The candidate with the highest `sign * metric` on `split` that meets the constraints."""

    metric: Metric
    sign: int
    split: int
    constraints: tuple[Constraint, ...] = ()
    ties: Ties = "strictest"

    @property
    def own_constraints(self) -> tuple[Constraint, ...]:
        """Those on the split that is optimized."""
        return tuple(each for each in self.constraints if each.split == self.split)

    def feasible(self, curve: Curve) -> Bools:
        """The exact candidates that meet the constraints."""
        feasible = curve.candidate & curve.exact
        for constraint in self.constraints:
            feasible &= constraint.met(curve)
        return feasible

    def best(self, curve: Curve) -> int | None:
        """The answer's cell, on a curve that has settled this problem."""
        value = self.sign * self.metric(curve.splits[self.split].counts)
        tied = self._tied(curve, value, self.feasible(curve))
        return self._preferred(curve, tied) if len(tied) else None

    def __call__(self, curve: Curve) -> Bools:
        """The cells that could hold a better answer than the best that is certain."""
        possible, certain = curve.candidate & ~curve.exact, curve.candidate.copy()
        for constraint in self.constraints:
            may, must = constraint.prospects(curve)
            possible &= may
            certain &= must
        side = curve.splits[self.split]
        least, most = (self.sign * each for each in curve.bounds(self.split, self.metric))
        if self.sign < 0:
            least, most = most, least
        # A cell's last candidate has the fitting split's counts at the cell's bottom.
        value = self.sign * self.metric(side.counts) if self.split == curve.fit else least
        tied = self._tied(curve, value, certain & np.isfinite(value))
        if not len(tied):
            return possible
        floor = value[tied].max()
        noise = side.noise(self.metric, floor)
        possible &= most >= floor - noise
        level = np.flatnonzero(possible & (most <= floor + noise))
        if len(level):
            possible[level[self._outdone(curve, level, tied)]] = False
        return possible

    def _tied(self, curve: Curve, value: Floats, among: Bools) -> Any:
        cells = np.flatnonzero(among & ~np.isnan(value))
        if not len(cells):
            return cells
        best = value[cells].max()
        return cells[value[cells] >= best - curve.splits[self.split].noise(self.metric, best)]

    def _preferred(self, curve: Curve, tied: Any) -> int:
        if len(tied) > 1:
            tp, fp = curve.fitting.counts.tp[tied], curve.fitting.counts.fp[tied]
            tied = tied[~_dominated(tp, fp, tp, fp)]
        return int(tied[0 if self.ties == "strictest" else -1])

    def _outdone(self, curve: Curve, cells: Any, tied: Any) -> Bools:
        """Which of the cells that can at most tie would lose that tie."""
        known, hoped = curve.fitting.counts, curve.fitting.best_case
        tp, fp = hoped.tp[cells], hoped.fp[cells]
        leader = self._preferred(curve, tied)
        behind = cells > leader if self.ties == "strictest" else cells < leader
        no_better: Bools = behind & (tp <= known.tp[leader]) & (fp >= known.fp[leader])
        return no_better | _dominated(tp, fp, known.tp[tied], known.fp[tied])


def _dominated(tp: Floats, fp: Floats, other_tp: Floats, other_fp: Floats) -> Bools:
    """Whether another has more TP and no more FP, or fewer FP and no fewer TP."""
    order = np.argsort(other_fp, kind="stable")
    most_tp = np.append(-np.inf, np.maximum.accumulate(other_tp[order]))
    no_more, fewer = (np.searchsorted(other_fp[order], fp, side) for side in ("right", "left"))
    dominated: Bools = (most_tp[no_more] > tp) | (most_tp[fewer] >= tp)
    return dominated
