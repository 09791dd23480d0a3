"""Rows and entities that appear in more than one split."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline.data.connection import quote
from cutline.data.dataset import Dataset
from cutline.data.engine import Arrays
from cutline.data.expressions import is_number
from cutline.data.source import Source
from cutline.data.split import PART
from cutline.plan.sections import SPLITS

_MOST_ROWS = 2_000_000  # past this, a share of the hashes stands for all
_PROFILED_ROWS = 20_000
_CHANCE = 0.002  # the share of rows that may match by chance in a check that is still worth making


@dataclass(frozen=True)
class Overlap:
    """The share of a split's rows that have a match in an earlier split."""

    split: str
    share: float


def duplicate_rows(dataset: Dataset) -> list[Overlap]:
    """Rows that agree on every loaded column but the label and ids.

    None are reported where the columns have so few values that rows would agree by chance.
    """
    source = dataset.source
    columns = sorted(set.intersection(*(set(each.binder.types) for each in dataset.sources)))
    hidden = {c for f in (source.label, source.id, source.column) if f for c in f.columns}
    columns = _telling(dataset, [column for column in columns if column not in hidden])
    if not columns:
        return []
    return _overlaps(dataset, lambda each: f"hash({', '.join(_cell(each, c) for c in columns)})")


def shared_entities(dataset: Dataset) -> list[Overlap]:
    if dataset.source.entity is None or dataset.kind == "entity":
        return []
    return _overlaps(dataset, lambda source: f"hash({source.entity_sql})")


def _cell(source: Source, column: str) -> str:
    return f"{quote(column)}::{'DOUBLE' if is_number(source.binder.types[column]) else 'VARCHAR'}"


def _telling(dataset: Dataset, columns: list[str]) -> list[str]:
    """The columns without row numbers, or none if together they cannot tell rows apart."""
    if not columns:
        return []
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
        return []
    # Columns that follow from each other look more telling apart than they are together.
    rows = np.sum([sample[f"c{columns.index(c)}"] for c in telling], axis=0)
    return telling if len(np.unique(rows)) > len(rows) / 4 else []


def _overlaps(dataset: Dataset, code: Callable[[Source], str]) -> list[Overlap]:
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
            overlaps += [Overlap(split, float(matched.mean()))] * bool(matched.any())
    return overlaps


def _stack(parts: list[Arrays]) -> dict[str, NDArray[Any]]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
