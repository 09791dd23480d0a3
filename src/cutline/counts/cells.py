"""Sums over ranges of scores, which merge across batches and can be split finer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cutline.data.batch import GROUPS, Batch
from cutline.metrics import Bools, Floats, Ints

_MAGNITUDE = np.int64(2**63 - 1)


def to_key(scores: Floats) -> Ints:
    """Integers in the order of the scores, in which neighbouring doubles differ by one."""
    bits = (scores + 0.0).view(np.int64)  # -0.0 becomes 0.0
    return bits ^ ((bits >> 63) & _MAGNITUDE)


def from_key(keys: Ints) -> Floats:
    return (keys ^ ((keys >> 63) & _MAGNITUDE)).view(np.float64)


@dataclass(frozen=True)
class Measures:
    """What is summed besides rows: weight, then the rise and the fall in cost from alerting."""

    weight: bool = False
    cost: bool = False

    def __len__(self) -> int:
        return 1 + self.weight + 2 * self.cost

    def of(self, batch: Batch, rows: Ints | slice = slice(None)) -> list[Floats]:
        values = []
        if self.weight and batch.weight is not None:
            values.append(batch.weight[rows])
        if self.cost and batch.alert_cost is not None:
            change = batch.alert_cost[rows]
            rise = np.maximum(change, 0.0)
            values += [rise, rise - change]
        return values


@dataclass(frozen=True)
class Ranges:
    """Closed, disjoint ranges of scores, lowest first."""

    low: Floats
    high: Floats

    @staticmethod
    def starting_at(edges: Floats) -> "Ranges":
        """From each distinct edge up to the next, and from the last to infinity."""
        low = np.unique(edges + 0.0)
        return Ranges(low, np.append(np.nextafter(low[1:], -np.inf), np.inf))

    def __len__(self) -> int:
        return len(self.low)

    def contain(self, low: Floats, high: Floats) -> Bools:
        place = np.searchsorted(self.low, low, "right") - 1
        return (place >= 0) & (high <= self.high[place])

    def divide(self, parts: int) -> "Ranges":
        """Cut each finite range into at most this many, with equally many doubles in each."""
        low, high = to_key(self.low)[:, None], to_key(self.high)[:, None]
        width = (high - low).view(np.uint64)  # may not fit a signed integer
        steps = (width // np.uint64(parts) + np.uint64(1)) * np.arange(parts + 1, dtype=np.uint64)
        inside = steps[:, :-1] <= width
        last = np.minimum(steps[:, 1:] - np.uint64(1), width)
        # -0.0 has a key of its own but equals 0.0, so it belongs to the range above.
        first, last = low + steps[:, :-1].view(np.int64), low + last.view(np.int64)
        first, last = np.where(first == -1, 0, first), np.where(last == -1, -2, last)
        inside &= first <= last
        return Ranges(from_key(first[inside]), from_key(last[inside]))


@dataclass(frozen=True)
class Cells(Ranges):
    """Ranges with their sums, as [measure, group, cell]. The first measure is rows."""

    sums: Floats

    @property
    def rows(self) -> Floats:
        return np.asarray(self.sums[0].sum(axis=0))

    def take(self, cells: Bools | Ints) -> "Cells":
        return Cells(self.low[cells], self.high[cells], self.sums[:, :, cells])

    def replace(self, cells: Bools, finer: "Cells") -> "Cells":
        kept, finer = self.take(~cells), finer.take(finer.rows > 0)
        both = Cells(
            np.concatenate([kept.low, finer.low]),
            np.concatenate([kept.high, finer.high]),
            np.concatenate([kept.sums, finer.sums], axis=2),
        )
        return both.take(np.argsort(both.low, kind="stable"))


def add_cells(parts: Sequence[Cells]) -> Cells:
    """Add up counts over the same ranges."""
    return Cells(
        np.min([part.low for part in parts], axis=0),
        np.max([part.high for part in parts], axis=0),
        np.sum([part.sums for part in parts], axis=0),
    )


@dataclass(frozen=True)
class Run:
    """One group's scores and their measures. After `sort`, scores ascend and NaN comes last."""

    group: int
    scores: Floats
    values: list[Floats]

    def sort(self) -> "Run":
        if not self.values:
            self.scores.sort()
            return self
        order = np.argsort(self.scores)
        # The extra zero lets `reduceat` take an index one past the end.
        return Run(self.group, self.scores[order], [np.append(v[order], 0.0) for v in self.values])


def split_runs(groups: NDArray[np.int8], scores: Floats, values: list[Floats]) -> list[Run]:
    """Unsorted copies, one for each group that is present."""
    runs = []
    for group in range(int(groups.min()), int(groups.max()) + 1) if len(groups) else ():
        rows = np.flatnonzero(groups == group)
        if len(rows):
            runs.append(Run(group, scores.take(rows), [each.take(rows) for each in values]))
    return runs


def count_runs(runs: Sequence[Run], ranges: Ranges, measures: int) -> Cells:
    """Sums over sorted runs, with each range drawn in to the scores that it holds."""
    size = len(ranges)
    sums = np.zeros((measures, GROUPS, size))
    low, high = np.full(size, np.inf), np.full(size, -np.inf)
    for run in runs:
        start = np.searchsorted(run.scores, ranges.low, "left")
        stop = np.searchsorted(run.scores, ranges.high, "right")
        filled = stop > start
        sums[0, run.group] += stop - start
        np.minimum(low, run.scores.take(start, mode="clip"), out=low, where=filled)
        np.maximum(high, run.scores.take(stop - 1, mode="clip"), out=high, where=filled)
        for measure, values in enumerate(run.values if size else (), 1):
            between = np.add.reduceat(values, np.stack([start, stop], axis=1).ravel())
            sums[measure, run.group] += between[::2] * filled
    return Cells(low, high, sums)


def count_missing(runs: Sequence[Run], measures: int) -> Floats:
    """[measure, group] sums over the NaN scores of sorted runs."""
    sums = np.zeros((measures, GROUPS))
    for run in runs:
        start = int(np.searchsorted(run.scores, np.nan))
        sums[:, run.group] += [len(run.scores) - start, *(v[start:].sum() for v in run.values)]
    return sums
