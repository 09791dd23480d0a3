"""The stretch of a rule's curve on which a claim such as precision is certified."""

from dataclasses import dataclass

import numpy as np

from cutline.counts.curve import Curve
from cutline.counts.groups import ROWS, WEIGHTS
from cutline.data.batch import TRAIN
from cutline.inference.claims import Claim, Noise
from cutline.inference.sequence import blind_starts, planned_start, rungs, walk
from cutline.metrics import Bools, Floats, Ints
from cutline.search.problem import Problem

_SURE = 3.0  # over the root of the rows, this is at least six standard errors
_NARROW = 0.03


@dataclass(frozen=True)
class Ladder:
    """The thresholds at which a claim is tested, in order of rising trials on validation."""

    claim: Claim
    level: float

    def __call__(self, curve: Curve) -> Bools:
        """The cells to look into. A rung that is sure to pass or to fail may stay approximate."""
        cells, step = self.cells(curve), 1 if self.claim.limits_looseness else -1
        before = np.clip(cells - step, 0, len(curve.thresholds) - 1)
        floor, (hits, trials) = self.claim.floor, self.claim.tally(curve.validation)
        rows = np.maximum(self.claim.tally(curve.validation, ROWS)[1], 1)
        gained, added = hits[cells] - hits[before], trials[cells] - trials[before]
        possible = hits[cells] >= floor * (trials[before] + gained)
        sure = hits[before] > (floor + _SURE / np.sqrt(rows[cells])) * trials[cells]
        doubtful = possible & ~(sure & (added < _NARROW * trials[cells]))
        needed = np.zeros(len(curve.thresholds), bool)
        needed[cells[doubtful]] = needed[before[doubtful]] = True
        return needed

    def cells(self, curve: Curve) -> Ints:
        """The rungs, as cells of the curve."""
        order = np.arange(len(curve.thresholds))[:: 1 if self.claim.limits_looseness else -1]
        rows = np.maximum.accumulate(self.claim.tally(curve.validation, ROWS)[1][order])
        most = self._most_rows(curve)
        targets = rungs(self.claim.floor, self.level, most)
        if curve.fit != TRAIN:  # each start has only its share of the level
            starts = len(blind_starts(targets[0], most / 2))
            targets = rungs(self.claim.floor, self.level / starts, most)
        return order.take(np.unique(np.searchsorted(rows, np.minimum(targets, rows[-1]))))

    def edge(self, curve: Curve) -> int:
        """The last rung at which validation still shows the claim, or else the first."""
        cells = self.cells(curve)
        hits, trials = (each[cells] for each in self.claim.tally(curve.validation))
        return int(cells[np.flatnonzero(hits >= self.claim.floor * trials).max(initial=0)])

    def certified(self, curve: Curve, noise: Noise, problem: Problem) -> Ints:
        """The last unbroken run of rungs that pass. `problem` says which rungs are of use."""
        cells, side = self.cells(curve), curve.validation
        hits, trials = self.claim.tally(side)
        rows = self.claim.tally(side, ROWS)[1]
        weight = trials / np.maximum(rows, 1)
        heavier = np.maximum(weight[cells] / (weight[self.edge(curve)] or 1.0), 1.0)

        def p_values(successes: Floats) -> Floats:
            return noise.share(successes[cells], trials[cells], heavier).p_value(self.claim.floor)

        # A start needs enough trials to pass at all, and should fit any limit on alerts.
        loads = tuple(each for each in problem.constraints if each.requirement.metric.load)
        usable = p_values(trials) <= self.level
        fitting = usable & np.all([each.met(curve)[cells] for each in loads], axis=0)
        places = np.flatnonzero(fitting if fitting.any() else usable)
        if not len(places):
            return cells[:0]
        if curve.fit == TRAIN:
            effective = trials[cells] / (max(noise.hit, noise.miss) * heavier)
            starts = places[[self._planned(curve, cells[places], effective[places], problem)]]
        else:
            counts = rows[cells[places]]
            wanted = blind_starts(counts[0], min(counts[-1], self._most_rows(curve) / 2))
            starts = places[np.searchsorted(counts, wanted)]
        passed = np.flatnonzero(walk(p_values(hits), starts, self.level))
        breaks = np.flatnonzero(np.diff(passed) > 1)
        return cells[passed[breaks.max(initial=-1) + 1 :]]

    def _planned(self, curve: Curve, cells: Ints, effective: Floats, problem: Problem) -> int:
        trials = np.zeros(len(curve.thresholds))
        trials[cells] = effective
        margins = self.claim.margin(curve.fitting, trials)[cells]
        value = training_value(curve, problem)[cells]
        wanted = int(np.argmax(value)) if np.isfinite(value).any() else len(cells)
        return planned_start(margins, wanted, self.level)

    def _most_rows(self, curve: Curve) -> float:
        """Past this many trials, even every possible hit would fall short of the floor."""
        totals, hits = curve.validation.totals, self.claim.hits.any(axis=0)
        others = self.claim.among.any(axis=0) & ~hits
        rows = totals[ROWS]
        weight = totals[WEIGHTS] / np.maximum(rows, 1)
        relative = weight[hits].sum() / (weight[others].sum() or 1.0)
        misses = rows[hits].sum() * relative * (1 / self.claim.floor - 1)
        return max(float(rows[hits].sum() + min(misses, rows[others].sum())), 1.0)


def training_value(curve: Curve, problem: Problem) -> Floats:
    """The goal at each cell by training alone, and minus infinity where a requirement fails."""
    value = problem.sign * problem.metric(curve.fitting.counts)
    met = [each.met(curve) for each in problem.own_constraints]
    return np.where(np.all([~np.isnan(value), *met], axis=0), value, -np.inf)
