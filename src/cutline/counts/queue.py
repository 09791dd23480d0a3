"""Capacity per period, reduced to counts per threshold.

Few of a period's rows can ever matter to its cap. A row that cannot matter among some of the rows
cannot matter among all of them, so these contenders are found batch by batch and merged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from heapq import heappushpop
from itertools import repeat

import numpy as np

from cutline.counts.cells import from_key, to_key
from cutline.data.batch import Batch, MemoryRows, Rows, concatenate
from cutline.data.periods import Calendar
from cutline.metrics import Bools, Floats, Ints
from cutline.parallel import in_threads
from cutline.plan.sections import Capacity

_FIRST = int(to_key(np.array([np.nan]))[0])  # a missing score that alerts outranks infinity
_NEVER = int(to_key(np.array([-np.inf]))[0])
_SCORE = "score"
_NOISE = 1e-12  # in a sum of weights


@dataclass(frozen=True)
class Contenders:
    """Rows that are kept, or that tip their period over the cap, at some thresholds.

    A row counts at thresholds up to its score and above its `displaced_at`.
    """

    rows: Batch
    scores: Floats
    displaced_at: Floats

    def kept(self, threshold: float | None) -> Bools:
        missing = np.isnan(self.scores)
        if threshold is None:
            return missing
        return (missing | (self.scores >= threshold)) & (self.displaced_at < threshold)


@dataclass(frozen=True)
class Queue:
    """A capacity on a calendar. `missing_alerts` names the scores for which NaN alerts."""

    capacity: Capacity
    calendar: Calendar
    missing_alerts: frozenset[str] = frozenset()

    def contenders(self, rows: Rows, names: Sequence[str]) -> dict[str, Contenders]:
        """Under "every", one row for each period that can overflow; else those that can be kept."""
        if isinstance(rows, MemoryRows):  # whole periods at once leave the fewest rows standing
            found = self._among(names, *rows.batches)
        else:
            found = rows.reduce(partial(self._among, names), self._merge)
        return {name: self._finish(batch) for name, batch in found.items()}

    def _among(self, names: Sequence[str], *batches: Batch) -> dict[str, Batch]:
        bare = concatenate(
            [replace(b, scores={}, extra={}, key=None, entity=None, cost=None) for b in batches]
        )
        order, periods = self._line_up(bare)
        weights = None if bare.weight is None else bare.weight[order]

        def contend(name: str) -> Batch:
            scores = np.concatenate([batch.score(name) for batch in batches]).take(order)
            keys = to_key(scores)
            keys[np.isnan(scores)] = _FIRST if name in self.missing_alerts else _NEVER
            rows = self._contend(keys, periods, weights)[0]
            return replace(bare.take(order[rows]), scores={_SCORE: from_key(keys[rows])})

        each = in_threads(contend, names) if len(batches) > 1 else map(contend, names)
        return dict(zip(names, each, strict=True))

    def _merge(self, parts: list[dict[str, Batch]]) -> dict[str, Batch]:
        if len(parts) == 1:
            return parts[0]
        again = replace(self, missing_alerts=frozenset([_SCORE]))
        return {
            name: again._among([_SCORE], concatenate([part[name] for part in parts]))[_SCORE]
            for name in parts[0]
        }

    def _finish(self, batch: Batch) -> Contenders:
        order, periods = self._line_up(batch)
        batch = batch.take(order)
        keys = to_key(batch.scores[_SCORE])
        rows, displaced = self._contend(keys, periods, batch.weight)
        if self.capacity.mode == "every":
            tips = self._load(periods[rows], batch.take(rows).weight)[1] > self._cap
            rows, displaced = rows[tips], displaced[tips]
        return Contenders(batch.take(rows), from_key(keys[rows]), from_key(displaced))

    @property
    def _cap(self) -> float:
        return self.capacity.alerts * (1 + _NOISE)

    def _line_up(self, batch: Batch) -> tuple[Ints, Ints]:
        """The rows by period and then by arrival, and their periods in that order."""
        assert batch.time is not None
        periods = self.calendar.periods(batch.time, self.capacity.per)
        ties = batch.position if batch.order is None else batch.order
        order = np.argsort(batch.time)
        times = batch.time[order]
        if ties is not None and (same := times[1:] == times[:-1]).any():
            places = np.flatnonzero(np.append(same, False) | np.append(False, same))
            rows = order[places]
            rows = rows[np.argsort(ties[rows], kind="stable")]
            order[places] = rows[np.argsort(batch.time[rows], kind="stable")]
        order = order[np.argsort(periods[order], kind="stable")]  # a clock can go back a day
        return order, periods[order]

    def _contend(self, keys: Ints, periods: Ints, weights: Floats | None) -> tuple[Ints, Ints]:
        """The contenders among lined-up rows, and the key at which each is displaced."""
        room = int(self.capacity.alerts)
        displaced = np.full(len(keys), _NEVER)
        if self.capacity.mode == "first_come":
            for period in _crowded(periods, room):
                _displace(keys[period], room, displaced[period])
            rows = np.flatnonzero(keys > displaced)
            return rows, displaced[rows]
        room += self.capacity.mode == "every"
        likely = keys > _NEVER
        for period in _crowded(periods, 4 * room) if weights is None else ():
            likely[period] &= keys[period] >= np.partition(keys[period], -room)[-room]
        rows = np.flatnonzero(likely)
        rows = rows[np.lexsort((~keys[rows], periods[rows]))]
        before, after = self._load(periods[rows], None if weights is None else weights[rows])
        rows = rows[(before if self.capacity.mode == "every" else after) <= self._cap]
        return rows, displaced[rows]

    @staticmethod
    def _load(periods: Ints, weights: Floats | None) -> tuple[Floats, Floats]:
        """Each period's running load, before and after each row."""
        starts = np.searchsorted(periods, periods)
        if weights is None:
            before = np.arange(len(periods), dtype=np.float64) - starts
            return before, before + 1
        after, before = weights.copy(), np.zeros(len(periods))
        for period in _crowded(periods, 1):
            after[period] = np.cumsum(weights[period])
            before[period][1:] = after[period][:-1]
        return before, after


def _crowded(periods: Ints, room: int) -> Iterator[slice]:
    """The stretches of equal periods that have more rows than `room`."""
    edges = np.concatenate([[0], np.flatnonzero(np.diff(periods)) + 1, [len(periods)]])
    for place in np.flatnonzero(np.diff(edges) > room):
        yield slice(edges[place], edges[place + 1])


def _displace(keys: Ints, room: int, out: Ints) -> None:
    """For each row after the first `room`, the lesser of its key and the room-th best before it."""
    best = sorted(keys[:room].tolist())
    out[room:] = keys[room:]
    start = room
    while start < len(keys):  # growing blocks let NumPy pass over most rows
        stop = 4 * start + 256
        rows = start + np.flatnonzero(keys[start:stop] > best[0])
        out[rows] = list(map(heappushpop, repeat(best), keys[rows].tolist()))
        start = stop
