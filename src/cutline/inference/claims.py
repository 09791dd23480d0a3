"""A requirement restated as a floor on a proportion, which an exact test can certify."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from cutline.counts.curve import SplitCurve
from cutline.counts.groups import ROWS, WEIGHTS, Evidence
from cutline.errors import InputError
from cutline.inference.shares import Amount, Share, proportion_cells, share
from cutline.inference.table import one_decision, tables
from cutline.metrics import STANDARD, Bools, Floats
from cutline.plan.goal import Requirement

CERTIFIABLE = ("precision", "recall", "specificity", "npv", "fpr", "fnr", "alert_rate", "alerts")


@dataclass(frozen=True)
class Noise:
    """The size of one independent hit, of one miss, and of one miss more. Plain rows have ones."""

    hit: float = 1.0
    miss: float = 1.0
    step: float = 1.0

    def share(self, hits: Any, trials: Any, heavier: Any = 1.0) -> Share:
        """`heavier` scales the noise where rows weigh more than where it was measured."""
        misses = np.maximum(trials - hits, 0.0)
        return Share(
            Amount(hits, hits * self.hit * heavier),
            Amount(misses, misses * self.miss * heavier, self.step * heavier),
        )


@dataclass(frozen=True)
class Claim:
    """The cells `hits` make up at least `floor` of the cells `among`, as [alert or not, class]."""

    requirement: Requirement
    hits: Bools
    among: Bools
    floor: float

    @classmethod
    def of(cls, requirement: Requirement, size: float) -> "Claim":
        """`size` is that of validation, to which a number of alerts refers."""
        metric, bound = requirement.metric, requirement.bound
        if metric.name not in CERTIFIABLE:
            raise InputError(
                f"confidence cannot certify {requirement.text!r}: there is an exact test only for "
                f"{', '.join(CERTIFIABLE)}. Require one of those, or leave confidence out."
            )
        if metric.total:
            metric, bound = STANDARD["alert_rate"], min(bound / size, 1.0)
        top, among = proportion_cells(metric)
        if requirement.is_floor:
            return cls(requirement, top, among, bound)
        return cls(requirement, among & ~top, among, 1 - bound)

    @property
    def monotone(self) -> bool:
        """Whether its trials are the same rows at every threshold."""
        return bool((self.among[0] == self.among[1]).all())

    @property
    def limits_looseness(self) -> bool:
        """Whether it is lowering the threshold, not raising it, that puts the claim at risk."""
        return bool(self.hits[1].any() if self.monotone else self.among[0].any())

    def tally(self, side: SplitCurve, channels: slice = WEIGHTS) -> tuple[Floats, Floats]:
        """Hits and trials at each cell of a curve."""
        alerting = side.sums[channels]
        cells = np.maximum(np.stack([alerting, side.totals[channels, None] - alerting]), 0.0)
        return cells[self.hits].sum(axis=0), cells[self.among].sum(axis=0)

    def rate(self, side: SplitCurve) -> Floats:
        """The share of hits at each cell, drawn towards a half where rows are few."""
        hits, trials = self.tally(side)
        rows = self.tally(side, ROWS)[1]
        return (hits / np.where(trials > 0, trials, 1.0) * rows + 1) / (rows + 2)

    def margin(self, side: SplitCurve, trials: Floats) -> Floats:
        """The standard errors by which so many trials would clear the floor, at these rates."""
        spread = max(self.floor * (1 - self.floor), 1e-12)
        return (self.rate(side) - self.floor) * np.sqrt(trials / spread)

    def noise(self, evidence: Evidence, decision: int) -> Noise:
        """The noise at one decision, under the clustering that leaves the least certainty."""
        shares = [
            share(table, self.hits, self.among)
            for table in tables(evidence, one_decision(decision))
        ]
        worst = min(shares, key=Share.lower)
        return Noise(float(worst.hits.scale), float(worst.misses.scale), float(worst.misses.step))

    def tightened(self, side: SplitCurve, noise: Noise, level: float) -> Requirement | None:
        """What a monotone claim must show on this side to pass; None if nothing would do."""
        trials = float(self.tally(side)[1][0])
        misses = _most_misses(trials, self.floor, noise, level)
        if misses is None:
            return None
        bound = trials - misses if self.requirement.is_floor else misses
        bound /= 1.0 if self.requirement.metric.total else trials
        return replace(self.requirement, bound=bound, strict=False)


@lru_cache(maxsize=256)
def _most_misses(trials: float, floor: float, noise: Noise, level: float) -> float | None:
    low, high = 0.0, trials
    if noise.share(trials, trials).p_value(floor) > level:
        return None
    for _ in range(10):
        misses = np.linspace(low, high, 17)
        passing = noise.share(trials - misses, trials).p_value(floor) <= level
        last = min(max(int(passing.sum()), 1), 16) - 1
        low, high = float(misses[last]), float(misses[last + 1])
    return low
