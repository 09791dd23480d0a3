"""Finding many keys among a part's rows in one pass."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from cutline.data.part import Part
from cutline.ledger.cells import Hashes, joined
from cutline.ledger.witnesses import Witnesses, reduce_cells
from cutline.metrics import Ints

# The places of the columns that make a key.
Anchor = tuple[int, ...]
_SIEVE = 2**18


@dataclass(frozen=True)
class Found:
    """Sorted keys, how many rows have each, and the cells of one such row."""

    keys: Hashes
    counts: Ints
    cells: Hashes

    def at(self, keys: Hashes) -> tuple[Ints, Ints]:
        """For each of these keys, its number of rows and its place here."""
        if not len(self.keys):
            return np.zeros(len(keys), np.int64), np.zeros(len(keys), np.int64)
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.counts[places], 0), places


def keys_of(cells: Hashes, anchor: Iterable[int]) -> Hashes:
    return joined(cells[place] for place in anchor)


def look_up(
    part: Part, own: Witnesses, wanted: Mapping[Anchor, list[Hashes]]
) -> dict[Anchor, Found]:
    """Find the wanted keys, and those of the part's own witnesses, which measure chance."""
    if len(own) == part.rows:
        ones = np.ones(len(own), np.int64)
        return {anchor: _distinct(keys_of(own.cells, anchor), ones, own.cells) for anchor in wanted}
    sought = {}
    for anchor, lists in wanted.items():
        keys = np.unique(np.concatenate([keys_of(own.cells, anchor), *lists]))
        sieve = np.zeros(_SIEVE, np.bool_)
        sieve[keys % _SIEVE] = True
        sought[anchor] = keys, sieve
    return reduce_cells(part, own, partial(_search, sought), _merge)


def _search(
    sought: Mapping[Anchor, tuple[Hashes, NDArray[np.bool_]]], cells: Hashes
) -> dict[Anchor, Found]:
    found = {}
    for anchor, (wanted, sieve) in sought.items():
        keys = keys_of(cells, anchor)
        rows = np.flatnonzero(sieve[(keys & (_SIEVE - 1)).view(np.int64)])
        rows = rows[wanted[np.searchsorted(wanted[:-1], keys[rows])] == keys[rows]]
        found[anchor] = _distinct(keys[rows], np.ones(len(rows), np.int64), cells[:, rows])
    return found


def _merge(parts: list[dict[Anchor, Found]]) -> dict[Anchor, Found]:
    return {
        anchor: _distinct(
            np.concatenate([part[anchor].keys for part in parts]),
            np.concatenate([part[anchor].counts for part in parts]),
            np.concatenate([part[anchor].cells for part in parts], axis=1),
        )
        for anchor in parts[0]
    }


def _distinct(keys: Hashes, counts: Ints, cells: Hashes) -> Found:
    distinct, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return Found(distinct, np.bincount(places, counts).astype(np.int64), cells[:, first])
