"""Whether a column agrees between two versions of some rows, beyond chance."""

import math

import numpy as np

from cutline.ledger.cells import EMPTY, Hashes
from cutline.metrics import Floats, Ints

# Evidence is the negative logarithm of a chance. This is one in 100,000.
BEYOND_CHANCE = 11.5
DIFFERENT = -math.inf
# A column may differ in this share of the rows in which unrelated data would: a few corrections.
_TOLERANCE = 0.1
_MOST_CLASSES = 3


def agreement(witnesses: Hashes, paired: Ints, partners: Hashes, *, label: bool) -> float:
    """The evidence that one column of the `paired` witnesses is that of their partners.

    It is `DIFFERENT` if too many cells differ, and small if there are too few rows or values.
    """
    filled = (witnesses[paired] != EMPTY) & (partners != EMPTY)  # a late value contradicts nothing
    paired, new = paired[filled], partners[filled]
    if not len(paired):
        return 0.0
    old, shares = witnesses[paired], _shares(witnesses)[paired]
    equal = (_respelled(old, new) if label else old) == new
    unequal = len(old) - int(equal.sum())
    if unequal > _TOLERANCE * (1 - shares).sum():
        return DIFFERENT
    evidence = _evidence(old[equal], shares[equal]) - _log_choose(len(old), unequal)
    return max(evidence, 0.0)


def information(cells: Hashes) -> float:
    """The evidence that it would be to find all these cells again, each in its own row."""
    return _evidence(cells, _shares(cells))


def excess_evidence(found: int, expected: float) -> float:
    """Against a Poisson count being this high by chance, by Chernoff's bound."""
    return found * math.log(found / expected) - found + expected if found > expected else 0.0


def _evidence(cells: Hashes, shares: Floats) -> float:
    # A sorted column says only where its value changes, however varied it is.
    surprise, starts = -np.log(shares), np.flatnonzero(cells[1:] != cells[:-1]) + 1
    by_runs = surprise[starts].sum() + _log_choose(len(cells), len(starts))
    return float(min(surprise.sum(), by_runs))


def _shares(cells: Hashes) -> Floats:
    """For each cell, the share of the filled cells that have its value."""
    _, places, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return np.minimum(counts[places] / max(int((cells != EMPTY).sum()), 1), 1.0)


def _respelled(old: Hashes, new: Hashes) -> Hashes:
    """Old labels in the new spelling, if each has its own: "fraud" may have become 1."""
    values, places = np.unique(old, return_inverse=True)
    if len(values) > _MOST_CLASSES:
        return old
    usual = [_commonest(new[places == place]) for place in range(len(values))]
    return np.array(usual, np.uint64)[places] if len(set(usual)) == len(usual) else old


def _commonest(cells: Hashes) -> int:
    values, counts = np.unique(cells, return_counts=True)
    return int(values[counts.argmax()])


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
