"""Rows cross-classified by class and by which decisions alert, with what is known of their noise.

Each cell's total is modelled as a gamma variable. For plain rows that gives Clopper and Pearson's
interval exactly. Weights set each cell's scale, and clusters multiply it by a design effect.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from cutline.counts.groups import MAX_CLUSTERS, ROWS, WEIGHTS, Clustering, Evidence
from cutline.data.batch import CLASSES, NEGATIVE, POSITIVE, UNLABELLED
from cutline.metrics import Bools, Counts, Floats
from cutline.plan.sections import Costs

TAIL = 0.025
Z = float(ndtri(1 - TAIL))
MIN_PAIRED_CLUSTERS = 10
_ROUNDING = 1e-12

# From cells [..., pattern, class] to a value for each leading index.
Statistic = Callable[[Floats], Floats]
# From sums over all rows and over each decision's alerts to sums [..., pattern, channel].
Patterns = Callable[[Floats, Floats], Floats]

ALERTING = np.array([True, False])


def one_decision(decision: int) -> Patterns:
    """The rows that alert, and those that do not."""

    def patterns(totals: Floats, alerts: Floats) -> Floats:
        chosen = alerts[..., decision, :]
        return np.stack([chosen, totals - chosen], axis=-2)

    return patterns


def cell_counts(cells: Floats, alerting: Bools, costs: Costs | None = None) -> Counts:
    """The counts of a decision that alerts on the patterns marked in `alerting`."""
    on, off = (
        sum(cells[..., pattern, :] for pattern in np.flatnonzero(side))
        for side in (alerting, ~alerting)
    )
    on, off = np.asarray(on), np.asarray(off)
    tp, fp, fn, tn = on[..., POSITIVE], on[..., NEGATIVE], off[..., POSITIVE], off[..., NEGATIVE]
    cost: Floats | float = 0.0
    if costs is not None and not costs.vary:
        outcomes = ((tp, costs.tp), (fp, costs.fp), (fn, costs.fn), (tn, costs.tn))
        cost = sum(count * float(price) for count, price in outcomes)
    unlabelled = on[..., UNLABELLED]
    return Counts(tp, fp, fn, tn, unlabelled, unlabelled + off[..., UNLABELLED], cost)


def clusterings(evidence: Evidence) -> list[Clustering]:
    """The declared clusterings that have several clusters; failing those, single rows if given."""
    several = [each for each in evidence.clusterings if len(each.groups) > 1]
    return [each for each in several if each.kind != "row"] or several


def too_few_to_pair(evidence: Evidence) -> bool:
    """Whether there are too few clusters to say that one decision beats another."""
    declared = [each for each in evidence.clusterings if each.kind != "row"]
    several = [each for each in declared if len(each.groups) > 1]
    return any(len(each.groups) < MIN_PAIRED_CLUSTERS for each in several or declared)


def student(clusters: float, tail: float = TAIL) -> float:
    """The critical value for a variance estimated from this many clusters."""
    return float(stdtrit(max(clusters - 1, 1), 1 - tail))


def effective_clusters(influences: Floats) -> float:
    """How many like clusters would estimate a variance as well as these do (Satterthwaite).

    It is fewer than there are when a few clusters carry most of the variance.
    """
    squares = (influences - influences.mean()) ** 2
    shares = squares / (squares.sum() or 1.0)
    unevenness = float(((shares - shares.mean()) ** 2).sum())
    return min(len(shares), 2 / unevenness) if unevenness > 0 else len(shares)


def clump(sums: Floats, pooled: bool = False) -> Floats:
    """The size of the cluster that a typical unit of a sum lies in; clusters are the first axis."""
    total = sums.sum(axis=0)
    squares = (sums * sums).sum(axis=0)
    if pooled:  # pooling at random adds the products of different clusters, which this removes
        squares = np.maximum(squares - total * total / MAX_CLUSTERS, 0.0)
    return np.asarray(squares / np.where(total > 0, total, 1.0))


def jackknife(replicates: Floats, clustering: Clustering) -> float:
    """The variance from a statistic's values without each cluster; NaN if one is undefined.

    Neighbouring blocks of time are often still alike, so their covariance is added if positive.
    """
    change = replicates - replicates.mean()
    squares = float((change * change).sum())
    if clustering.kind == "time":
        squares += 2 * max(float((change[1:] * change[:-1]).sum()), 0.0)
    return squares * (len(change) - 1) / len(change)


@dataclass(frozen=True)
class Table:
    """Cells [pattern, class] of some evidence, under one of its clusterings or as plain rows."""

    evidence: Evidence
    patterns: Patterns
    clustering: Clustering | None

    @cached_property
    def _sums(self) -> Floats:
        return self.patterns(self.evidence.totals, self.evidence.alerts)

    @cached_property
    def cells(self) -> Floats:
        return _weights(self._sums)

    @cached_property
    def by_cluster(self) -> Floats:
        """[cluster, pattern, class]; with no clustering, the whole table is one cluster."""
        if self.clustering is None:
            return self.cells[None]
        groups = self.clustering.groups
        return _weights(self.patterns(groups.totals, groups.alerts))

    @cached_property
    def row_weight(self) -> Floats:
        """The mean weight in each cell; an empty cell takes that of its class."""
        rows, totals = self._sums[:, ROWS], self.evidence.totals
        overall = totals[WEIGHTS].sum() / max(totals[ROWS].sum(), 1)
        of_class = totals[WEIGHTS] / np.maximum(totals[ROWS], 1)
        of_class = np.where((of_class > 0) | (np.arange(CLASSES) == UNLABELLED), of_class, overall)
        return np.where(self.cells > 0, self.cells / np.maximum(rows, 1), of_class)

    @cached_property
    def _unseen(self) -> Floats:
        """How much could arrive in each cell at once, though none such has been seen there."""
        if self.clustering is None:
            return np.zeros_like(self.cells)
        pooled = self.clustering.groups.pooled
        of_class = clump(self.by_cluster.sum(axis=1), pooled)
        if self.clustering.kind == "row":
            return np.broadcast_to(of_class, self.cells.shape)
        of_pattern = clump(self.by_cluster.sum(axis=2), pooled)
        return np.where(self.cells > 0, 0.0, np.minimum(of_class, of_pattern[:, None]))

    def step(self, effect: float, among: Bools | None = None) -> Floats:
        """The size of one more independent observation in each cell.

        A sample that lacks the worst clusters also understates the design effect, so this allows
        for twice the excess that was seen, up to a whole cluster.
        """
        if self.clustering is not None and self.clustering.kind != "row":
            effect = max(effect, min(2 * effect - 1, self._whole_clusters(among)))
        return np.maximum(effect * self.row_weight, self._unseen)

    def slopes(self, statistic: Statistic, at: Floats) -> Floats:
        """The statistic's derivative by each cell."""
        change = 1e-6 * np.maximum(at, 1e-3 * self.row_weight)
        moved = at + np.eye(at.size).reshape(-1, *at.shape) * change
        values = statistic(np.concatenate([at[None], moved]))
        rise = np.nan_to_num(values[1:] - values[0]).reshape(at.shape)
        return np.asarray(rise / np.where(change > 0, change, 1.0))

    def design_effect(self, statistic: Statistic, among: Bools | None = None) -> float:
        """How many times larger the statistic's variance is than on independent rows; at least 1.

        It allows for the variance being an estimate. `among` marks a proportion's denominator.
        """
        if self.clustering is None:
            return 1.0
        slopes = self.slopes(statistic, self.cells)
        independent = float((slopes**2 * self.cells * self.row_weight).sum())
        without = self.cells - self.by_cluster
        replicates = statistic(np.where(without > _ROUNDING * self.cells, without, 0.0))
        clustered = jackknife(replicates, self.clustering)
        if np.isnan(clustered):  # one cluster holds all of something that the statistic needs
            return self._whole_clusters(among)
        if clustered == 0 or independent == 0:
            return 1.0 if among is None else self._whole_clusters(among)
        effect = clustered / independent
        if self.clustering.kind != "row":
            allowed = effect * (student(effective_clusters(replicates)) / Z) ** 2
            effect = max(effect, min(allowed, self._whole_clusters(among)))
        return max(effect, 1.0)

    def _whole_clusters(self, among: Bools | None) -> float:
        """The design effect if the rows of a cluster all went the same way."""
        assert self.clustering is not None
        marked = np.ones_like(self.cells, bool) if among is None else among
        held = self.by_cluster[:, marked].sum(axis=1)
        if not held.any():
            return 1.0
        per_row = (self.cells * self.row_weight)[marked].sum() / held.sum()
        return max(float(clump(held, self.clustering.groups.pooled) / per_row), 1.0)


def tables(evidence: Evidence, patterns: Patterns) -> list[Table]:
    """One table for each clustering that bears on the counts."""
    found = [each for each in clusterings(evidence) if each.kind != "row" or evidence.weighted]
    return [Table(evidence, patterns, each) for each in found] or [Table(evidence, patterns, None)]


def describe(evidence: Evidence, clustering: Clustering | None) -> str:
    """What was taken to be independent, in words."""
    if clustering is not None and clustering.kind != "row":
        count, unit = len(clustering.groups), clustering.unit
        return (
            f"{unit} pooled at random into {count:,} groups"
            if clustering.groups.pooled
            else f"{count:,} {unit}"
        )
    rows = "independent weighted rows" if evidence.weighted else "independent rows"
    single = [each.unit for each in evidence.clusterings if each.kind != "row"]
    return f"{rows}, since they all lie in one of the {single[0]}" if single else rows


def _weights(sums: Floats) -> Floats:
    """Weights, with the residue of subtraction cleared from cells that hold no rows."""
    return np.where(sums[..., ROWS] > 0, np.maximum(sums[..., WEIGHTS], 0.0), 0.0)
