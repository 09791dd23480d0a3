"""Sums per cluster, period or slice, for several decisions at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cutline.data.batch import CLASSES, NEGATIVE, POSITIVE, UNLABELLED, Batch
from cutline.metrics import Counts, Floats, Ints
from cutline.plan.sections import Costs

# The last axis of every array of sums: each class's weight, each class's rows, and the cost.
WEIGHTS = slice(0, CLASSES)
ROWS = slice(CLASSES, 2 * CLASSES)
COST = 2 * CLASSES
CHANNELS = COST + 1

# More clusters than this are pooled at random into this many. Pools are as independent as their
# members, so variances stay unbiased, and are known to about 2%.
MAX_CLUSTERS = 4096
_ROUNDING = 1e-13


def to_counts(totals: Floats, alerts: Floats) -> Counts:
    """Confusion counts from sums over all rows and over alerting rows; leading axes broadcast."""

    def rest(channel: int, sign: int = -1) -> Any:
        whole = totals[..., channel]
        left = whole + sign * alerts[..., channel]
        return left * (abs(left) > _ROUNDING * abs(whole)) + 0.0

    return Counts(
        tp=alerts[..., POSITIVE],
        fp=alerts[..., NEGATIVE],
        fn=rest(POSITIVE),
        tn=rest(NEGATIVE),
        unlabelled_alerts=alerts[..., UNLABELLED],
        unlabelled=totals[..., UNLABELLED],
        cost=rest(COST, +1),
    )


def priced(counts: Counts, costs: Costs | None) -> Counts:
    """With fixed costs taken from the counts. Summed changes lose small costs beside huge ones."""
    if costs is None or costs.vary:
        return counts
    return counts._replace(cost=sum(getattr(counts, c) * cost for c, cost in costs.cells.items()))


@dataclass(frozen=True)
class Groups:
    """Sums for each group of rows, in the order of `keys`.

    Attributes
    ----------
    totals
        [group, channel], over all rows. Its cost is that of alerting on nothing.
    alerts
        [group, decision, channel], over the rows that alert. Its cost is the change that they make.
    pooled
        Whether each group pools several clusters.
    """

    keys: NDArray[Any]
    totals: Floats
    alerts: Floats
    pooled: bool = False

    def __len__(self) -> int:
        return len(self.keys)

    def regroup(self, keys: NDArray[Any], *, pooled: bool = False) -> "Groups":
        """Add up the groups that get the same new key."""
        order = np.argsort(keys, kind="stable")
        distinct, starts = np.unique(keys[order], return_index=True)
        totals, alerts = (np.add.reduceat(s[order], starts) for s in (self.totals, self.alerts))
        return Groups(distinct, totals, alerts, pooled or self.pooled)

    def pool(self, size: int = MAX_CLUSTERS) -> "Groups":
        """At most `size` groups, a power of two. The keys must be well-mixed hashes."""
        return self.regroup(self.keys & (size - 1), pooled=True)


def sum_groups(batch: Batch, keys: NDArray[Any], alerts: Sequence[Ints]) -> Groups:
    """Group a batch by a key per row. `alerts` holds each decision's alerting rows."""
    distinct, index = _number(keys)
    cell = index * CLASSES + batch.label
    totals = _sums(batch, cell, len(distinct), slice(None), batch.cost)
    by_decision = np.zeros((len(distinct), len(alerts), CHANNELS))
    for decision, rows in enumerate(alerts):
        by_decision[:, decision] = _sums(batch, cell, len(distinct), rows, batch.alert_cost)
    filled = totals[:, ROWS].any(axis=1)
    present = slice(None) if filled.all() else filled
    return Groups(distinct[present], totals[present], by_decision[present])


def sum_clusters(batch: Batch, hashes: Ints, alerts: Sequence[Ints]) -> Groups:
    """Like `sum_groups`, for well-mixed hashes of which there may be very many."""
    many = any(len(np.unique(h)) > MAX_CLUSTERS for h in (hashes[: 4 * MAX_CLUSTERS], hashes))
    found = sum_groups(batch, hashes & (MAX_CLUSTERS - 1) if many else hashes, alerts)
    return Groups(found.keys, found.totals, found.alerts, many)


def merge_groups(parts: list[Groups]) -> Groups:
    if len(parts) == 1:
        return parts[0]
    keys, totals, alerts = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("keys", "totals", "alerts")
    )
    return Groups(keys, totals, alerts, any(part.pooled for part in parts)).regroup(keys)


def merge_clusters(parts: list[Groups]) -> Groups:
    whole = merge_groups(parts)
    return whole.pool() if whole.pooled or len(whole) > MAX_CLUSTERS else whole


def _number(keys: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """Keys that include all those present, and each row's place among them."""
    if keys.dtype.kind == "i" and len(keys):
        low, high = int(keys.min()), int(keys.max())
        if high - low < MAX_CLUSTERS:
            return np.arange(low, high + 1), keys.astype(np.int64, copy=False) - low
    distinct = np.unique(keys)
    return distinct, np.searchsorted(distinct, keys)


def _sums(batch: Batch, cell: Ints, size: int, rows: Ints | slice, cost: Floats | None) -> Floats:
    chosen = cell[rows]

    def add(values: Floats | None) -> NDArray[Any]:
        weights = None if values is None else values[rows]
        return np.bincount(chosen, weights, size * CLASSES).reshape(size, CLASSES)

    sums = np.zeros((size, CHANNELS))
    sums[:, ROWS] = add(None)
    sums[:, WEIGHTS] = sums[:, ROWS] if batch.weight is None else add(batch.weight)
    if cost is not None:
        sums[:, COST] = add(cost).sum(axis=1)
    return sums


@dataclass(frozen=True)
class Clustering:
    """One way to divide rows into parts that are independent of each other."""

    kind: Literal["row", "entity", "time"]
    unit: str  # for people: "entities", "7-day blocks"
    groups: Groups


@dataclass(frozen=True)
class Evidence:
    """All that inference needs to know about some decisions on one set of rows.

    Attributes
    ----------
    totals, alerts
        [channel] and [decision, channel], as in `Groups`.
    clusterings
        By entity and by time where those are declared, else by row.
    costs
        The plan's costs. A cell that is text varies from row to row.
    """

    totals: Floats
    alerts: Floats
    clusterings: tuple[Clustering, ...]
    weighted: bool = False
    costs: Costs | None = None

    @classmethod
    def of(
        cls, clusterings: Sequence[Clustering], *, weighted: bool, costs: Costs | None
    ) -> "Evidence":
        """From one or more clusterings of the same rows."""
        whole = clusterings[0].groups
        totals, alerts = whole.totals.sum(axis=0), whole.alerts.sum(axis=0)
        return cls(totals, alerts, tuple(clusterings), weighted, costs)

    def counts(self, decision: int | slice = slice(None)) -> Counts:
        return priced(to_counts(self.totals, self.alerts[decision]), self.costs)
