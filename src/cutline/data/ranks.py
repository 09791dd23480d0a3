"""Exact order statistics of a BIGINT, from partial aggregates."""

from collections import defaultdict
from functools import cached_property

from cutline.data.engine import Engine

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
            found = defaultdict(list)
            for place, *part in self._engine.partial(
                f"SELECT key >> {shift}, count(*), min(key), max(key) FROM {self._keys} "
                f"WHERE key BETWEEN {low} AND {high} GROUP BY 1"
            ):
                found[place].append(tuple(part))
            self._bins[window] = [_add(found[place]) for place in sorted(found)]
        return self._bins[window]


def _add(parts: list[tuple[int, ...]]) -> _Bin:
    return sum(p[0] for p in parts), min(p[1] for p in parts), max(p[2] for p in parts)
