"""Scores counted coarsely at first, then finely wherever a question is still open.

This is the only search machinery: arrays, files and clusters differ in their `Rows` alone.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain

import numpy as np

from cutline.counts.accounting import Accounting, Setting
from cutline.counts.cells import (
    Cells,
    Measures,
    Ranges,
    Run,
    add_cells,
    count_missing,
    count_runs,
    split_runs,
)
from cutline.counts.curve import Curve
from cutline.counts.histogram import Histogram, add_histograms, histograms, rows_within
from cutline.data.batch import CLASSES, EVERYTHING, GROUPS, Batch, Rows
from cutline.metrics import Bools, Floats, Ints
from cutline.parallel import THREADS, in_threads

# Given a curve, the cells that must be looked into before the answer is certain.
Question = Callable[[Curve], Bools]

FEW_ROWS = 8192  # each distinct score among this many gets a cell
_WORTH_THREADS = 100_000
NEW_CELLS = 4096  # per rule and round


class Index:
    """Counts for the named scores of some rows."""

    def __init__(self, rows: Rows, names: Sequence[str], setting: Setting) -> None:
        self.rows, self._setting = rows, setting
        self._measures = setting.measures
        self._cells: dict[str, Cells] = {}
        self._missing: dict[str, Floats] = {}
        self._held: dict[str, tuple[Ranges, list[Run]]] = {}
        self._curves: dict[str, Curve] = {}
        small = setting.rows <= FEW_ROWS
        costs = self._sort_all(names) if small else self._bin_all(names)
        totals = self._cells[names[0]].sums.sum(axis=2) + self._missing[names[0]]
        self._cells[EVERYTHING] = Cells(np.ones(1), np.ones(1), totals[:, :, None])
        self._missing[EVERYTHING] = np.zeros_like(totals)
        self.accounting = Accounting(setting, totals, costs, rows, [*names, EVERYTHING])

    def curve(self, name: str) -> Curve:
        """The curve as finely as it is known so far."""
        if name not in self._curves:
            self._curves[name] = self.accounting.curve(name, self._cells[name], self._missing[name])
        return self._curves[name]

    def missing_rows(self, name: str, split: int) -> int:
        return int(self._missing[name][0, split * CLASSES : (split + 1) * CLASSES].sum())

    def settle(self, questions: Mapping[str, Sequence[Question]]) -> None:
        """Refine each score's curve until none of its questions needs a closer look."""
        while questions:
            live = {}
            for name, asked in questions.items():
                curve = self.curve(name)
                if not curve.exact.all():
                    cells = np.logical_or.reduce([ask(curve) for ask in asked]) & ~curve.exact
                    if cells.any():
                        live[name] = cells[:0:-1]
            self._refine(live)
            questions = {name: questions[name] for name in live}

    def at(self, thresholds: Mapping[str, Floats]) -> dict[str, Curve]:
        """Exact curves whose candidates are the distinct given thresholds, strictest first."""
        ranges = {name: Ranges.starting_at(given) for name, given in thresholds.items()}
        return {
            name: self.accounting.curve(
                name, Cells(ranges[name].low, ranges[name].high, cells.sums), self._missing[name],
                given=True,
            )
            for name, cells in self._count(ranges).items()
        }  # fmt: skip

    def _sort_all(self, names: Sequence[str]) -> Floats:
        runs, costs = self.rows.reduce(
            partial(_runs_and_costs, names, self._measures),
            lambda parts: (_chain([p[0] for p in parts]), np.sum([p[1] for p in parts], axis=0)),
        )
        for name, found in runs.items():
            found = [run.sort() for run in found]
            self._held[name] = Ranges(np.array([-np.inf]), np.array([np.inf])), found
            scores = np.unique(np.concatenate([run.scores for run in found]))
            scores = scores[~np.isnan(scores)]
            self._cells[name] = count_runs(found, Ranges(scores, scores), len(self._measures))
            self._missing[name] = count_missing(found, len(self._measures))
        return costs

    def _bin_all(self, names: Sequence[str]) -> Floats:
        found, costs = self.rows.reduce(partial(_survey, names, self._measures), _merge_surveys)
        for name, histogram in zip(names, found, strict=True):
            self._cells[name], self._missing[name] = histogram.cells()
        return costs

    def _refine(self, live: dict[str, Bools]) -> None:
        open_cells = {name: self._cells[name].take(cells) for name, cells in live.items()}
        absent = {name: live[name] for name in live if not self._holds(name, open_cells[name])}
        self._hold({name: _covering(self._cells[name], cells) for name, cells in absent.items()})
        finer = self._count({name: self._finer(name, cells) for name, cells in open_cells.items()})
        for name, cells in live.items():
            self._cells[name] = self._cells[name].replace(cells, finer[name])
            del self._curves[name]

    def _holds(self, name: str, ranges: Ranges) -> bool:
        held = self._held.get(name)
        return held is not None and bool(held[0].contain(ranges.low, ranges.high).all())

    def _hold(self, wanted: dict[str, tuple[Ranges, float]]) -> None:
        """Bring the rows in these ranges into memory, sorted, for as many scores as fit."""
        for name in wanted:
            self._held.pop(name, None)
        held = sum(len(run.scores) for _, runs in self._held.values() for run in runs)
        room = self._setting.values_in_memory / len(self._measures) - held
        ranges = {}
        for name, (cover, rows) in wanted.items():
            if rows <= room:
                ranges[name], room = cover, room - rows
        if not ranges:
            return
        found = self.rows.reduce(partial(_gather, ranges, self._measures), _chain)
        piles = [(name, pile) for name in ranges for pile in _piles(found.pop(name))]
        self._held |= {name: (cover, []) for name, cover in ranges.items()}
        spread = in_threads if sum(wanted[name][1] for name in ranges) > _WORTH_THREADS else map
        for name, run in spread(lambda each: (each[0], _join(each[1]).sort()), piles):
            self._held[name][1].append(run)

    def _finer(self, name: str, cells: Cells) -> Ranges:
        if self._holds(name, cells) and cells.rows.sum() <= max(FEW_ROWS, 8 * len(cells)):
            inside = [_inside(run.scores, cells) for run in self._held[name][1]]
            scores = np.unique(np.concatenate(inside))
            return Ranges(scores, scores)
        return cells.divide(max(4, NEW_CELLS // len(cells)))

    def _count(self, ranges: Mapping[str, Ranges]) -> dict[str, Cells]:
        found = {
            name: count_runs(self._held[name][1], each, len(self._measures))
            for name, each in ranges.items()
            if self._holds(name, each)
        }
        if rest := {name: each for name, each in ranges.items() if name not in found}:
            found |= self.rows.reduce(
                partial(_count_batch, rest, self._measures),
                lambda parts: {name: add_cells([part[name] for part in parts]) for name in rest},
            )
        return found


def _base_costs(batch: Batch) -> Floats:
    """The cost of alerting on nothing, by group."""
    if batch.cost is None:
        return np.zeros(GROUPS)
    return np.bincount(batch.group, batch.cost, GROUPS).astype(np.float64)


def _runs_and_costs(
    names: Sequence[str], measures: Measures, batch: Batch
) -> tuple[dict[str, list[Run]], Floats]:
    values = measures.of(batch)
    runs = {name: split_runs(batch.group, batch.score(name), values) for name in names}
    return runs, _base_costs(batch)


_Survey = tuple[list[Histogram], Floats]


def _survey(names: Sequence[str], measures: Measures, batch: Batch) -> _Survey:
    scores = [batch.score(name) for name in names]
    return histograms(batch.group, scores, measures.of(batch)), _base_costs(batch)


def _merge_surveys(parts: list[_Survey]) -> _Survey:
    by_score = zip(*(found for found, _ in parts), strict=True)
    return [add_histograms(list(each)) for each in by_score], np.sum([c for _, c in parts], axis=0)


def _gather(ranges: Mapping[str, Ranges], measures: Measures, batch: Batch) -> dict[str, list[Run]]:
    found = {}
    for name, each in ranges.items():
        rows = rows_within(batch.score(name), each)
        values = measures.of(batch, rows)
        found[name] = split_runs(batch.group.take(rows), batch.score(name).take(rows), values)
    return found


def _count_batch(
    ranges: Mapping[str, Ranges], measures: Measures, batch: Batch
) -> dict[str, Cells]:
    hulls = {name: Ranges(each.low[:1], each.high[-1:]) for name, each in ranges.items()}
    return {
        name: count_runs([run.sort() for run in runs], ranges[name], len(measures))
        for name, runs in _gather(hulls, measures, batch).items()
    }


def _chain(parts: list[dict[str, list[Run]]]) -> dict[str, list[Run]]:
    return {name: list(chain.from_iterable(part[name] for part in parts)) for name in parts[0]}


def _covering(cells: Cells, live: Bools) -> tuple[Ranges, float]:
    """Few ranges that cover the live cells, and the rows in them."""
    places = np.flatnonzero(live)
    rows = cells.rows
    hull, wanted = rows[places[0] : places[-1] + 1].sum(), rows[places].sum()
    if hull <= 1.5 * wanted + FEW_ROWS:
        return Ranges(cells.low[places[:1]], cells.high[places[-1:]]), hull
    breaks = np.diff(places) > 1
    first, last = places[np.append(True, breaks)], places[np.append(breaks, True)]
    return Ranges(cells.low[first], cells.high[last]), wanted


def _piles(runs: list[Run]) -> list[list[Run]]:
    """Runs of one group, in about as many piles of like size as there are threads."""
    total = sum(len(run.scores) for run in runs)
    piles = []
    for group in {run.group for run in runs}:
        alike = [run for run in runs if run.group == group]
        count = min(max(round(THREADS * sum(len(r.scores) for r in alike) / total), 1), len(alike))
        piles += [alike[start::count] for start in range(count)]
    return piles


def _join(runs: list[Run]) -> Run:
    values = [np.concatenate(each) for each in zip(*(run.values for run in runs), strict=True)]
    return Run(runs[0].group, np.concatenate([run.scores for run in runs]), values)


def _inside(scores: Floats, ranges: Ranges) -> Floats:
    """The sorted scores that lie in the ranges."""
    start = np.searchsorted(scores, ranges.low, "left")
    sizes = np.searchsorted(scores, ranges.high, "right") - start
    rows: Ints = np.repeat(start - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
    return scores[rows]
