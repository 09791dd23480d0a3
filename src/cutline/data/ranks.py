"""Exact order statistics of a BIGINT, from partial aggregates."""

from functools import cached_property

import numpy as np

from cutline.data.engine import Arrays, Engine
from cutline.metrics import Ints

_BITS = 12
_FEW = 20_000
_Bin = tuple[int, int, int]  # rows, least, most


class Ranks:
    """The values of `key` over `table`, in order."""

    def __init__(self, engine: Engine, key: str, table: str) -> None:
        self._engine = engine
        self._keys = f"(SELECT {key} AS key FROM {table})"
        self._bins: dict[_Bin, list[_Bin]] = {}

    @cached_property
    def _whole(self) -> _Bin:
        parts = self._engine.partial(f"SELECT count(key), min(key), max(key) FROM {self._keys}")
        return _add([part for part in parts if part[0]] or [(0, 0, 0)])

    def __len__(self) -> int:
        return self._whole[0]

    def below(self, value: int) -> int:
        sql = f"SELECT count(*) FROM {self._keys} WHERE key < {value}"
        return sum(count for (count,) in self._engine.partial(sql))

    def at(self, rank: int) -> tuple[int, int, int]:
        """The value at a rank from 0, the rows below it, and the rows equal to it."""
        window, below = self._whole, 0
        while window[1] < window[2]:
            for window in self._divide(window):  # noqa: B020
                if below + window[0] > rank:
                    break
                below += window[0]
        return window[1], below, window[0]

    def _divide(self, window: _Bin) -> list[_Bin]:
        if window not in self._bins:
            rows, low, high = window
            shift = 0 if rows <= _FEW else max((high - low).bit_length() - _BITS, 0)
            sql = (
                f"SELECT key >> {shift} AS place, count(*), min(key), max(key) FROM {self._keys} "
                f"WHERE key BETWEEN {low} AND {high} GROUP BY 1"
            )
            found = self._engine.reduce(sql, _stacked, _merge)
            self._bins[window] = list(zip(*found[1:].tolist(), strict=True))
        return self._bins[window]


def _add(parts: list[tuple[int, ...]]) -> _Bin:
    return sum(p[0] for p in parts), min(p[1] for p in parts), max(p[2] for p in parts)


def _stacked(arrays: Arrays) -> Ints:
    return np.stack(list(arrays.values()))


def _merge(parts: list[Ints]) -> Ints:
    """Lines of places, rows, least and most, with each place once and in order."""
    bins = np.hstack(parts)
    places, rows, least, most = bins[:, np.argsort(bins[0])]
    places, starts = np.unique(places, return_index=True)
    merges = ((np.add, rows), (np.minimum, least), (np.maximum, most))
    return np.stack([places, *(merge.reduceat(values, starts) for merge, values in merges)])
