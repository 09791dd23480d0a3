"""Witnesses: the hashed cells of a sample of rows, by which those rows are found again."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from typing import Literal, Self, TypeVar

import numpy as np
from msgspec import Struct

from cutline.data.engine import ROW, SOURCE, Arrays
from cutline.data.formulas import is_time
from cutline.data.part import Part
from cutline.data.source import Source
from cutline.data.split import PART
from cutline.ledger.cells import Hashes, cells_query, hashed, stacked
from cutline.metrics import Floats
from cutline.parallel import Merge
from cutline.plan.sections import SPLITS

T = TypeVar("T")
Role = Literal["position", "label", "id", "time", "entity", "score", "date", "other"]

WITNESSES = 2000
_MOST_FETCHED = 100_000
_KEY_COLUMNS = 2


class Column(Struct, frozen=True):
    """`fractional` values are measurements: not whole, not ranks, and not evenly spaced."""

    name: str
    role: Role
    fractional: bool


class StoredWitnesses(Struct, frozen=True):
    """`cells` is little-endian, one column after another."""

    columns: list[Column]
    cells: bytes


@dataclass(frozen=True)
class Witnesses:
    """A line of `cells` for each column. The first is the position, and gives their order."""

    columns: list[Column]
    cells: Hashes

    @classmethod
    def restored(cls, stored: StoredWitnesses) -> Self:
        cells = np.frombuffer(stored.cells, "<u8").reshape(len(stored.columns), -1)
        return cls(stored.columns, cells)

    def stored(self) -> StoredWitnesses:
        return StoredWitnesses(self.columns, self.cells.astype("<u8").tobytes())

    def __len__(self) -> int:
        return int(self.cells.shape[1])

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns[1:]]

    @cached_property
    def distinct(self) -> list[int]:
        ordered = np.sort(self.cells, axis=1)
        counts: list[int] = (1 + (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)).tolist()
        return counts

    def is_varied(self, place: int) -> bool:
        """Whether a value in this column goes far towards naming its row."""
        return self.distinct[place] > min(len(self) / 2, 150)

    def is_measured(self, place: int) -> bool:
        """Whether unrelated data could not share this column, as it can ids or a grid of times."""
        several = self.distinct[place] >= min(len(self), 20)
        return self.columns[place].fractional and several and self.is_varied(place)

    def places(self, *roles: Role) -> list[int]:
        return [place for place, column in enumerate(self.columns) if column.role in roles]


def roles_of(source: Source) -> dict[str, Role]:
    """Each loaded column's role, with the most telling columns first."""
    roles: dict[str, Role] = {}
    declared: dict[Role, list[str]] = {
        "label": list(source.label.columns),
        "id": list(source.id.columns) if source.id else [],
        "time": list(source.time.columns) if source.time else [],
        "score": [name for each in source.scores.values() for name in each.formula.columns],
    }
    entity = source.entity.columns if source.entity else {}
    for role, names in declared.items():
        for name in names:
            roles.setdefault(name, "entity" if role == "score" and name in entity else role)
    for name, kind in source.binder.types.items():
        roles.setdefault(name, "entity" if name in entity else "date" if is_time(kind) else "other")
    return roles


def key_columns(source: Source) -> list[str]:
    """The few columns that stand for a table too large to read again in full."""
    roles, types = roles_of(source), source.binder.types
    declared = [name for name, role in roles.items() if role in ("id", "time")]
    rest = [name for name, role in roles.items() if role != "label" and name not in declared]
    # Fractions tell rows apart best, and what no rule reads is least likely to be computed again.
    rest.sort(key=lambda name: (types[name] != "DOUBLE", roles[name] == "score"))
    chosen = rest[: max(_KEY_COLUMNS - len(declared), 1)]
    return [name for name, role in roles.items() if role == "label" or name in declared + chosen]


def take(parts: Sequence[Part], names: Sequence[str]) -> list[Witnesses]:
    """Witnesses for parts of one table, in one pass. They do not depend on how it is batched."""
    source, sizes = parts[0].source, [part.rows for part in parts]
    stride = _stride(max(min(sizes) // (2 * WITNESSES), sum(sizes) // _MOST_FETCHED))
    codes = [[SPLITS.index(split) for split in part.splits] for part in parts]
    wanted = ", ".join(str(code) for each in codes for code in each)
    table = f"(SELECT * FROM {parts[0].assigned} WHERE {PART} IN ({wanted}))"
    query = cells_query(source, names, table, f"{PART}::DOUBLE")
    if stride > 1:  # thinned at the source, so that only the sample is split and hashed
        query = f"WITH {SOURCE} AS (FROM {SOURCE} WHERE {ROW} % {stride} = 0) {query}"
    found = source.engine.reduce(query, _as_lines, partial(np.concatenate, axis=1))
    roles = roles_of(source)
    named: list[tuple[str, Role]] = [("", "position"), *((name, roles[name]) for name in names)]
    return [_sampled(found[:-1, np.isin(found[-1], each)], named) for each in codes]


def reduce_cells(part: Part, own: Witnesses, work: Callable[[Hashes], T], merge: Merge[T]) -> T:
    """Run `work` over the hashed cells of all of a part's rows, in its witnesses' columns."""
    if len(own) == part.rows:
        return merge([work(own.cells)])
    query = cells_query(part.source, own.names, part.table)
    return part.source.engine.reduce(query, partial(on_cells, work), merge)


def on_cells(work: Callable[[Hashes], T], arrays: Arrays) -> T:
    return work(stacked(arrays))


def _as_lines(arrays: Arrays) -> Floats:
    return np.stack(list(arrays.values()))


def _stride(least: int) -> int:
    """A prime too large to fall in step with a pattern in the rows, or else every row."""
    if least < 11:
        return 1
    return next(n for n in count(least) if all(n % d for d in range(2, math.isqrt(n) + 1)))


def _sampled(values: Floats, named: list[tuple[str, Role]]) -> Witnesses:
    chosen = np.argsort(hashed(values[0]))[:WITNESSES]
    values = values[:, chosen[np.argsort(values[0, chosen])]]
    columns = [
        Column(name, role, role in ("score", "other") and _is_fractional(line, values[0]))
        for (name, role), line in zip(named, values, strict=True)
    ]
    return Witnesses(columns, hashed(values))


def _is_fractional(values: Floats, positions: Floats) -> bool:
    finite = np.abs(values) < 1e100
    values, positions = values[finite], positions[finite]
    if len(values) < 3 or (values == np.rint(values)).all():
        return False
    # Ranks and percentiles: on so coarse a grid, measurements would have repeated.
    if np.diff(np.sort(values)).min() * len(values) ** 2 > 12 * np.ptp(values):
        return False
    line = np.interp(positions, positions[[0, -1]], values[[0, -1]])
    return bool(np.abs(values - line).max() > 1e-3 * np.ptp(values))
