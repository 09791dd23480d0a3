"""The first look at many scores: fixed bins, found from each double's leading bits.

The bins need no sample, are the same on every machine, and are about equally wide on a log scale.
Probabilities crowd below 1, where leading bits are all alike, so bins there narrow toward 1.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from cutline.counts.cells import Cells, Ranges, from_key, to_key
from cutline.data.batch import GROUPS
from cutline.metrics import Floats, Ints

_SHIFT = 44  # leaves the sign, the exponent and 8 bits of the mantissa
_OCTAVE = 256
_ONE, _INFINITY = 1023 * _OCTAVE, 2047 * _OCTAVE
_CROWD = 6  # scores within 2**-6 below 1 are binned by their distance from it
_WORTH_A_TABLE = 4  # ranges


@dataclass(frozen=True)
class _Bins:
    ranges: Ranges  # the bin after the last of these holds NaN
    by_leading_bits: NDArray[np.int16]
    near_one: int  # the first of the bins that only `by_distance` tells apart
    by_distance: NDArray[np.int16]


@cache
def _bins() -> _Bins:
    leading = np.unique(
        np.concatenate(
            [
                np.arange(0, _INFINITY, 4 * _OCTAVE),
                np.arange(_ONE - 40 * _OCTAVE, _ONE + 40 * _OCTAVE, _OCTAVE // 32),
                np.arange(_ONE - 8 * _OCTAVE, _ONE + 12 * _OCTAVE),
                [_INFINITY],
            ]
        )
    )
    starts = _value(leading)
    # Both signs share the bin at zero, so that 0.0 and -0.0 stay together.
    negative = np.append(-np.inf, np.nextafter(-starts[:0:-1], 0.0))
    distances = np.arange(_ONE - 53 * _OCTAVE, _ONE - _CROWD * _OCTAVE + 1, _OCTAVE // 32)
    crowded = np.maximum(np.nextafter(1 - _value(distances[1:]), 1.0), 1 - 2.0**-_CROWD)
    apart = (starts <= 1 - 2.0**-_CROWD) | (starts >= 1)
    low = np.unique(np.concatenate([negative, starts[apart][1:], crowded[crowded < 1]]))
    ranges = Ranges(low, np.append(from_key(to_key(low[1:]) - 1), np.inf))

    def table(firsts: Ints, values: Floats, size: int) -> NDArray[np.int16]:
        bins = np.searchsorted(low, values, "right") - 1
        return np.repeat(bins.astype(np.int16), np.diff(firsts, append=size))

    nan = np.full(_OCTAVE - 1, len(low), np.int16)
    coarse = np.where(apart, starts, 1 - 2.0**-_CROWD)
    signs = [table(leading, each, _INFINITY + 1) for each in (coarse, -starts)]
    return _Bins(
        ranges,
        np.concatenate([signs[0], nan, signs[1], nan]),
        int(np.searchsorted(low, 1 - 2.0**-_CROWD)),
        table(np.append(0, distances[1:]), 1 - _value(distances), distances[-1] + 1),
    )


def _value(leading: Ints) -> Floats:
    return (leading << _SHIFT).view(np.float64)


def _leading(scores: Floats) -> Ints:
    return (scores.view(np.uint64) >> _SHIFT).view(np.int64)


def _bin(scores: Floats) -> NDArray[np.int16]:
    bins = _bins()
    found = bins.by_leading_bits.take(_leading(scores), mode="wrap")
    rows = np.flatnonzero(found == bins.near_one)
    found[rows] = bins.by_distance.take(_leading(1 - scores.take(rows)), mode="wrap")
    return found


@dataclass(frozen=True)
class Histogram:
    """[measure, slot] sums for the slots that are filled; a slot is a group's bin."""

    slots: Ints
    sums: Floats

    def cells(self) -> tuple[Cells, Floats]:
        """The filled bins, and [measure, group] sums for missing scores."""
        ranges = _bins().ranges
        group, place = np.divmod(self.slots, len(ranges) + 1)
        filled = np.flatnonzero(np.bincount(np.append(place, len(ranges))) != 0)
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
