"""Rows and entities that appear in more than one split."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline.data.connection import quote
from cutline.data.dataset import Dataset
from cutline.data.engine import ROW, Arrays
from cutline.data.expressions import is_number
from cutline.data.source import Source
from cutline.data.split import PART
from cutline.metrics import Bools
from cutline.plan.sections import SPLITS, SplitName

_MOST_ROWS = 2_000_000  # past this, a share of the hashes stands for all
_ENOUGH_ROWS = 20
_STANDARD_ERRORS = 5
_PROFILED_ROWS = 20_000
_CHANCE = 0.002  # the share of rows that may match by chance in a check that is still worth making


@dataclass(frozen=True)
class Overlap:
    """The share of a split's rows that have a match in an earlier split."""

    split: SplitName
    share: float


def duplicate_rows(dataset: Dataset) -> list[Overlap]:
    """Rows that agree on every loaded column but the label and ids.

    Where the columns have so few values that rows agree by chance, it takes far more matches across
    splits than within one, or files that agree row for row.
    """
    source = dataset.source
    columns = sorted(set.intersection(*(set(each.binder.types) for each in dataset.sources)))
    hidden = {c for f in (source.label, source.id, source.column) if f for c in f.columns}
    if not (columns := [column for column in columns if column not in hidden]):
        return []

    def content(columns: list[str], *more: str) -> Callable[[Source], str]:
        return lambda each: f"hash({', '.join([*(_cell(each, c) for c in columns), *more])})"

    columns, telling = _profile(dataset, columns)
    found = _overlaps(dataset, content(columns), beyond_chance=not telling)
    if found or telling or len(dataset.sources) == 1:
        return found
    in_place = _overlaps(dataset, content(columns, ROW))
    return [e for e in in_place if e.share == 1 and dataset.parts[e.split].rows >= _ENOUGH_ROWS]


def shared_entities(dataset: Dataset) -> list[Overlap]:
    if dataset.source.entity is None or dataset.kind == "entity":
        return []
    return _overlaps(dataset, lambda source: f"hash({source.entity_sql})")


def _cell(source: Source, column: str) -> str:
    return f"{quote(column)}::{'DOUBLE' if is_number(source.binder.types[column]) else 'VARCHAR'}"


def _profile(dataset: Dataset, columns: list[str]) -> tuple[list[str], bool]:
    """The columns without row numbers, and whether together they tell rows apart."""
    part = dataset.development()[0]
    cells = [f"hash({_cell(part.source, c)}) AS c{place}" for place, c in enumerate(columns)]
    every = max(part.rows // _PROFILED_ROWS, 1)
    sample = part.source.engine.reduce(
        f"SELECT {', '.join(cells)} FROM {part.table} "
        f"WHERE hash({part.source.key_sql}) % {every} = 0",
        dict,
        _stack,
    )
    chance, telling = float(sum(each.rows for each in dataset.parts.values())), []
    for column, hashes in zip(columns, sample.values(), strict=True):
        counts = np.unique(hashes, return_counts=True)[1].astype(np.float64)
        pairs = float((counts * (counts - 1)).sum())
        if pairs or part.source.binder.types[column] != "BIGINT":
            chance *= (pairs + 1) / (len(hashes) * (len(hashes) - 1) + 1)
            telling.append(column)
    if not telling or chance > _CHANCE:
        return telling or columns, False
    # Columns that follow from each other look more telling apart than they are together.
    rows = np.sum([sample[f"c{columns.index(c)}"] for c in telling], axis=0)
    return telling, len(np.unique(rows)) > len(rows) / 4


def _overlaps(
    dataset: Dataset, code: Callable[[Source], str], *, beyond_chance: bool = False
) -> list[Overlap]:
    every = 1 + sum(part.rows for part in dataset.parts.values()) // _MOST_ROWS
    tables = {part.source: part.assigned for part in dataset.parts.values()}
    found = _stack(
        [
            source.engine.reduce(
                f"SELECT * FROM (SELECT {code(source)} AS code, {PART} AS part FROM {table}) "
                f"WHERE code % {every} = 0",
                dict,
                _stack,
            )
            for source, table in tables.items()
        ]
    )
    overlaps = []
    for place, split in enumerate(SPLITS):
        own = np.sort(found["code"][found["part"] == place])
        earlier = np.sort(found["code"][found["part"] < place])
        if len(own) and len(earlier):
            matched = earlier.take(np.searchsorted(earlier, own), mode="clip") == own
            share = _excess(matched, earlier) if beyond_chance else float(matched.mean())
            overlaps += [Overlap(split, share)] * bool(share)
    return overlaps


def _excess(matched: Bools, earlier: NDArray[Any]) -> float:
    """The share of copies that would lift the matches this far above those among `earlier`."""
    same = earlier[1:] == earlier[:-1]
    chance = float((np.append(same, False) | np.append(False, same)).mean())
    noise = np.sqrt(
        (chance * (1 - chance) + 1 / len(matched)) * (1 / len(matched) + 2 / len(earlier))
    )
    excess = float(matched.mean()) - chance
    return excess / (1 - chance) if excess > _STANDARD_ERRORS * noise else 0.0


def _stack(parts: list[Arrays]) -> dict[str, NDArray[Any]]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
