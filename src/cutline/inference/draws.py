"""Intervals for any function of a table's cells, from seeded Dirichlet draws."""

from functools import lru_cache

import numpy as np

from cutline.inference.table import TAIL, Statistic, Table
from cutline.metrics import Bools, Floats
from cutline.results.evaluation import Interval

DRAWS = 4000
# Observations added to every cell, and also to the cells that push an end of the interval outwards.
# This lies midway between Jeffreys' prior, which undercovers, and Clopper and Pearson's.
_EVERYWHERE, _OUTWARDS = 0.25, 0.5
_RANK = int(DRAWS * TAIL) - 1


def seeded(seed: int) -> np.random.RandomState:
    """A generator whose stream NumPy promises never to change."""
    return np.random.RandomState(np.random.PCG64(seed))


def drawn_interval(
    table: Table, statistic: Statistic, possible: Bools | None = None
) -> Interval | None:
    """A 95% interval. Cells outside `possible` stay empty."""
    estimate = float(statistic(table.cells[None])[0])
    if np.isnan(estimate):
        return None
    effect = table.design_effect(statistic)
    step = table.step(effect) * (True if possible is None else possible)
    mean = table.cells + _EVERYWHERE * step
    variance = effect * table.cells * table.row_weight + _EVERYWHERE * step**2
    scale = variance / np.where(mean > 0, mean, 1.0)
    shape = mean / np.where(scale > 0, scale, 1.0)
    cells = _gammas(tuple(shape.flat), 1) * scale
    extra = _gammas((_OUTWARDS,) * shape.size, 2) * step
    slopes = table.slopes(statistic, mean)
    low = np.partition(statistic(cells + extra * (slopes < 0)), _RANK)[_RANK]
    high = -np.partition(-statistic(cells + extra * (slopes > 0)), _RANK)[_RANK]
    return min(estimate, float(low)), max(estimate, float(high))


@lru_cache(maxsize=8)
def _gammas(shapes: tuple[float, ...], seed: int) -> Floats:
    """[draw, pattern, class], with each cell's draws together in memory."""
    generator = seeded(seed)
    draws = [generator.standard_gamma(s, DRAWS) if s > 0 else np.zeros(DRAWS) for s in shapes]
    return np.moveaxis(np.reshape(draws, (-1, 3, DRAWS)), -1, 0)
