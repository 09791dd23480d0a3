"""DeLong's variance of the AUC, for weighted and clustered rows too."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

from cutline.inference.intervals import proportion_interval
from cutline.inference.table import MIN_PAIRED_CLUSTERS, Z, clump, effective_clusters, student
from cutline.metrics import Bools, Floats, Ints
from cutline.results.evaluation import Interval
from cutline.results.inference import AucTest

# With fewer misranked rows than this in the smaller class, the normal interval is too narrow.
_FEW_MISRANKED = 7


@dataclass
class Sample:
    """Labelled rows: all of them, or a random sample of each class.

    Attributes
    ----------
    scores
        By name, without NaN. Higher means positive.
    clusters
        For each unit, such as "entities", a key per row.
    rows
        How many negatives and positives there are in all.
    """

    scores: dict[str, Floats]
    positive: Bools
    weight: Floats | None
    clusters: dict[str, Ints]
    rows: tuple[int, int]


class _Spread(NamedTuple):
    variance: float
    clusters: float | None = None  # their effective number; None for independent rows

    @property
    def margin(self) -> float:
        return (student(self.clusters) if self.clusters else Z) * math.sqrt(self.variance)


class DeLong:
    """Intervals and paired tests for the AUCs of the scores in a sample.

    The sample gives the variances only; the AUCs passed in are those of all the rows.
    """

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._weight = np.ones(len(sample.positive)) if sample.weight is None else sample.weight
        self._classes = (np.flatnonzero(~sample.positive), np.flatnonzero(sample.positive))
        self._defined = all(self._weight[rows].sum() > 0 for rows in self._classes)
        numbered = {
            unit: np.unique(keys, return_inverse=True) for unit, keys in sample.clusters.items()
        }
        self._clusters = {unit: index for unit, (keys, index) in numbered.items() if len(keys) > 1}
        self._influences: dict[str, Floats] = {}

    @property
    def method(self) -> str:
        """How the intervals are made, in words."""
        sampled = len(self._weight) < sum(self._sample.rows)
        units = [f"{index.max() + 1:,} {unit}" for unit, index in self._clusters.items()]
        rows = "independent rows" if self._sample.weight is None else "independent weighted rows"
        basis = ("the wider of " if len(units) > 1 else "") + (" and ".join(units) or rows)
        return f"DeLong, {basis}" + (f", in a sample of {len(self._weight):,} rows" * sampled)

    def interval(self, name: str, auc: float | None) -> Interval | None:
        """A 95% interval, widened to a binomial one for clusters or few misranked rows."""
        if auc is None or math.isnan(auc) or not self._defined:
            return None
        spreads = self._spreads(self._influence(name))
        widest = max(spreads, key=lambda each: each.margin)
        low, high = max(auc - widest.margin, 0.0), min(auc + widest.margin, 1.0)
        if spreads[0].variance > 0:
            size = self._smaller_class() * spreads[0].variance / widest.variance
        else:
            size = min(self._smaller_class(index) for index in (None, *self._clusters.values()))
        if size * min(auc, 1 - auc) < _FEW_MISRANKED or widest.variance == 0 or self._clusters:
            # A useless score's placements are uniform, with a third of a coin's variance.
            trials = 3 * size
            if widest.variance > 0:
                trials = min(trials, auc * (1 - auc) * (Z / widest.margin) ** 2 or trials)
            exact = proportion_interval(auc * trials, trials)
            low, high = min(low, exact[0]), max(high, exact[1])
        return float(low), float(high)

    def compare(
        self, name: str, auc: float | None, other: str, other_auc: float | None
    ) -> AucTest | None:
        """The paired test; None where the difference has no variance or clusters are too few."""
        if auc is None or other_auc is None or math.isnan(auc - other_auc) or not self._defined:
            return None
        spreads = self._spreads(self._influence(name) - self._influence(other))
        widest = max(spreads, key=lambda each: each.margin)
        few = any(index.max() + 1 < MIN_PAIRED_CLUSTERS for index in self._clusters.values())
        if few or widest.variance < 1e-24 or min(self._sample.rows) < 2:
            return None
        z = (auc - other_auc) / math.sqrt(widest.variance)
        tail = stdtr(widest.clusters - 1, -abs(z)) if widest.clusters else ndtr(-abs(z))
        return AucTest(z=float(z), p=2 * float(tail))

    def _influence(self, name: str) -> Floats:
        """How far each row moves the sample's AUC."""
        if name not in self._influences:
            levels, rank = np.unique(self._sample.scores[name], return_inverse=True)
            influence = np.empty(len(rank))
            negatives, positives = self._classes
            for rows, others, sign in ((positives, negatives, 1), (negatives, positives, -1)):
                tied = np.bincount(rank[others], self._weight[others], len(levels))
                beaten = ((np.cumsum(tied) - tied / 2) / tied.sum())[rank[rows]]
                shares = self._weight[rows] / self._weight[rows].sum()
                beaten -= beaten[0]  # so that equal placements give exactly no variance
                influence[rows] = sign * shares * (beaten - (shares * beaten).sum())
            self._influences[name] = influence
        return self._influences[name]

    def _spreads(self, influence: Floats) -> list[_Spread]:
        """The variance for independent rows, then for each clustering."""
        squares = influence**2
        independent, from_sampling = 0.0, np.empty(len(squares))
        for rows, full in zip(self._classes, self._sample.rows, strict=True):
            taken = len(rows) / full
            independent += float(squares[rows].sum()) * taken * len(rows) / max(len(rows) - 1, 1)
            from_sampling[rows] = squares[rows] * (1 - taken)
        spreads = [_Spread(independent)]
        for index in self._clusters.values():
            sums, noise = np.bincount(index, influence), np.bincount(index, from_sampling)
            # Take out the variance that sampling added, less the standard error of doing so.
            added = max(noise.sum() - math.sqrt(2 * (noise**2).sum()), 0.0)
            variance = float((sums**2).sum() - added) * len(sums) / (len(sums) - 1)
            spreads.append(
                _Spread(max(variance, independent), effective_clusters(sums.astype(np.float64)))
            )
        return spreads

    def _smaller_class(self, index: Ints | None = None) -> float:
        """The effective number of rows, or of clusters, in the class that has fewer."""
        sizes = []
        for rows, full in zip(self._classes, self._sample.rows, strict=True):
            weights = self._weight[rows]
            if index is None:
                sizes.append(weights.sum() / clump(weights) * full / len(rows))
            else:
                sums = np.bincount(index[rows], weights).astype(np.float64)
                sizes.append(weights.sum() / clump(sums))
        return float(min(sizes))
