"""One pass that counts validation's rows between some scores, for several analyses to share."""

from dataclasses import dataclass
from functools import partial

import numpy as np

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
from cutline.data.batch import CLASSES, Batch
from cutline.data.source import Score
from cutline.metrics import Floats
from cutline.study.contest import Contest


@dataclass(frozen=True)
class Profile:
    """The chosen score in ranges that cover every number, on the scale where higher alerts.

    Attributes
    ----------
    cells
        The sums in each of `ranges`, with the lowest and highest score that it holds.
    missing
        [measure, group] sums over the rows without a score.
    moments
        [power, class, range] weighted sums of the scores and of their squares, if asked for.
    """

    score: Score
    measures: Measures
    ranges: Ranges
    cells: Cells
    missing: Floats
    moments: Floats | None

    @property
    def rows(self) -> Floats:
        """[class, range]"""
        return self.cells.sums[0, CLASSES:]

    @property
    def weights(self) -> Floats:
        """[class, range]"""
        return self.cells.sums[int(self.measures.weight), CLASSES:]

    @property
    def missing_weight(self) -> float:
        return float(self.missing[int(self.measures.weight)].sum())


def profile_of(contest: Contest, edges: Floats, *, moments: bool) -> Profile:
    """Each edge is the bottom of a range."""
    source, costs = contest.measurer.part.source, contest.measurer.plan.costs
    measures = Measures(source.weight is not None, costs is not None and costs.vary)
    ranges = Ranges.starting_at(np.append(edges, -np.inf))
    cells, missing = contest.measurer.rows.reduce(
        partial(_of_batch, contest.champion, measures, ranges, moments), _merge
    )
    own, powers = np.split(cells.sums, [len(measures)])
    return Profile(
        source.scores[contest.champion],
        measures,
        ranges,
        Cells(cells.low, cells.high, own),
        missing,
        powers[:, CLASSES:] if moments else None,
    )


_Counted = tuple[Cells, Floats]


def _of_batch(
    name: str, measures: Measures, ranges: Ranges, moments: bool, batch: Batch
) -> _Counted:
    runs = [run.sort() for run in split_runs(batch.group, batch.score(name), measures.of(batch))]
    missing = count_missing(runs, len(measures))
    if moments:
        runs = [_with_moments(run, measures.weight) for run in runs]
    return count_runs(runs, ranges, len(measures) + 2 * moments), missing


def _with_moments(run: Run, weighted: bool) -> Run:
    chances = np.zeros(len(run.scores) + 1)  # a sorted run's values end with an extra zero
    scored = slice(np.searchsorted(run.scores, np.nan))
    np.clip(run.scores[scored], 0.0, 1.0, out=chances[scored])
    first = chances * run.values[0] if weighted else chances
    return Run(run.group, run.scores, [*run.values, first, first * chances])


def _merge(parts: list[_Counted]) -> _Counted:
    return add_cells([cells for cells, _ in parts]), np.sum([each for _, each in parts], axis=0)
