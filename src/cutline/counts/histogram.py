"""The first look at many scores: fixed bins, found from each double's leading bits.

The bins need no sample, are the same on every machine, and are about equally wide on a log scale.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from cutline.counts.batch import GROUPS
from cutline.counts.cells import Cells, Ranges
from cutline.metrics import Floats, Ints

_SHIFT = 44  # leaves the sign, the exponent and 8 bits of the mantissa
_OCTAVE = 256
_ONE, _INFINITY = 1023 * _OCTAVE, 2047 * _OCTAVE
_WORTH_A_TABLE = 4  # ranges


@dataclass(frozen=True)
class _Bins:
    ranges: Ranges  # the bin after the last of these holds NaN
    by_leading_bits: NDArray[np.int16]


@cache
def _bins() -> _Bins:
    starts = np.unique(
        np.concatenate(
            [
                np.arange(0, _INFINITY, 4 * _OCTAVE),
                np.arange(_ONE - 40 * _OCTAVE, _ONE + 40 * _OCTAVE, _OCTAVE // 32),
                np.arange(_ONE - 8 * _OCTAVE, _ONE + 12 * _OCTAVE),
                [_INFINITY],
            ]
        )
    )
    low = (starts << _SHIFT).view(np.float64)
    high = np.append(np.nextafter(low[1:], 0.0), np.inf)
    # Both signs share the bin at zero, so that 0.0 and -0.0 stay together.
    ranges = Ranges(np.append(-high[::-1], low[1:]), np.append(-low[:0:-1], high))
    zero = len(starts) - 1
    steps = np.repeat(np.arange(len(starts), dtype=np.int16), np.diff(starts, append=_INFINITY + 1))
    nan = np.full(_OCTAVE - 1, len(ranges), np.int16)
    return _Bins(ranges, np.concatenate([zero + steps, nan, zero - steps, nan], dtype=np.int16))


def _bin(scores: Floats) -> NDArray[np.int16]:
    leading = (scores.view(np.uint64) >> _SHIFT).view(np.int64)
    return _bins().by_leading_bits.take(leading, mode="wrap")


@dataclass(frozen=True)
class Histogram:
    """[measure, slot] sums for the slots that are filled; a slot is a group's bin."""

    slots: Ints
    sums: Floats

    def cells(self) -> tuple[Cells, Floats]:
        """The filled bins, and [measure, group] sums for missing scores."""
        ranges = _bins().ranges
        group, place = np.divmod(self.slots, len(ranges) + 1)
        filled = np.union1d(place, [len(ranges)])
        sums = np.zeros((len(self.sums), GROUPS, len(filled)))
        sums[:, group, np.searchsorted(filled, place)] = self.sums
        cells = Cells(ranges.low[filled[:-1]], ranges.high[filled[:-1]], sums[:, :, :-1])
        return cells, sums[:, :, -1]


def histograms(
    groups: NDArray[np.int8], scores: list[Floats], values: list[Floats]
) -> list[Histogram]:
    """A histogram of each score, over the same rows."""
    width = len(_bins().ranges) + 1
    first = int(groups.min()) if len(groups) else 0
    offsets = (groups - np.int8(first)) * np.int32(width)
    found = []
    for each in scores:
        slots = np.add(_bin(each), offsets, dtype=np.intp)
        rows = np.bincount(slots)
        filled = np.flatnonzero(rows != 0)
        sums = [rows[filled], *(np.bincount(slots, weights)[filled] for weights in values)]
        found.append(Histogram(filled + first * width, np.array(sums, np.float64)))
    return found


def add_histograms(parts: list[Histogram]) -> Histogram:
    slots = np.concatenate([part.slots for part in parts])
    sums = [np.bincount(slots, each) for each in np.hstack([part.sums for part in parts])]
    filled = np.flatnonzero(sums[0] != 0)
    return Histogram(filled, np.array([each[filled] for each in sums], np.float64))


def rows_within(scores: Floats, ranges: Ranges) -> Ints:
    """The rows whose score lies in one of the ranges."""
    if len(ranges) < _WORTH_A_TABLE:
        inside = np.zeros(len(scores), bool)
        for low, high in zip(ranges.low, ranges.high, strict=True):
            inside |= (scores >= low) & (scores <= high)
        return np.flatnonzero(inside)
    size = len(_bins().ranges) + 1
    opened = np.bincount(_bin(ranges.low), minlength=size)
    closed = np.bincount(_bin(ranges.high) + 1, minlength=size)
    rows = np.flatnonzero((np.cumsum(opened - closed) > 0).take(_bin(scores)))
    near = scores[rows]
    return rows[ranges.contain(near, near)]
