"""Cells as 64-bit hashes that do not depend on a file's format or on any library's version."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from cutline.data.batch import mix
from cutline.data.connection import quote
from cutline.data.engine import ROW, Arrays
from cutline.data.expressions import is_number
from cutline.data.formulas import is_time
from cutline.data.source import Source
from cutline.metrics import Floats

Hashes = NDArray[np.uint64]

_EXACT = 2**53  # whole numbers below this are exact as doubles


def cell_sql(column: str, kind: str) -> str:
    """A cell as a DOUBLE: a time in seconds, and text as what it spells or else by its MD5.

    It never fails, so a bad value among the test rows stays unnoticed until they are opened.
    """
    if kind in ("DOUBLE", "BOOLEAN"):
        return f"{column}::DOUBLE"
    if is_number(kind):
        return f"({column} % {_EXACT})::DOUBLE"
    if is_time(kind):
        return f"floor(epoch({column}))::DOUBLE"
    text = f"lower(trim({column}::VARCHAR))"
    spelled = f"""CASE
        WHEN regexp_full_match({text}, '-?[0-9]+') THEN TRY_CAST({text} AS HUGEINT) % {_EXACT}
        WHEN {text} >= '-' AND {text} < ':' THEN coalesce(
            TRY_CAST({text} AS DOUBLE), floor(epoch(TRY_CAST(upper({text}) AS TIMESTAMP))))
        WHEN {text} IN ('true', 'yes') THEN 1
        WHEN {text} IN ('false', 'no') THEN 0 END"""
    words = text_sql(f"nullif({text}, '')")
    return f"coalesce(({spelled})::DOUBLE, {words})"


def text_sql(text: str) -> str:
    """52 bits of a text's MD5, as a DOUBLE."""
    return f"('0x' || left(md5({text}), 13))::BIGINT::DOUBLE"


def cells_query(source: Source, names: Sequence[str], table: str, *extra: str) -> str:
    """SQL for `stacked`: each row's position, then these columns, then any `extra` SQL."""
    cells = [cell_sql(quote(name), source.binder.types[name]) for name in names]
    listed = (f"{sql} AS c{n}" for n, sql in enumerate([f"{ROW}::DOUBLE", *cells, *extra]))
    return f"SELECT {', '.join(listed)} FROM {table}"


def stacked(arrays: Arrays) -> Hashes:
    """A batch of doubles as hashes, with one line for each column."""
    return np.stack([hashed(values) for values in arrays.values()])


def hashed(values: Floats) -> Hashes:
    """Fractions are rounded to single precision, which an export is unlikely to lose."""
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = np.where(values == np.rint(values), values, values.astype(np.float32)) + 0.0
    rounded[np.isnan(rounded)] = np.nan  # of the many NaNs, one
    return scrambled(rounded.view(np.uint64))


def scrambled(hashes: Hashes) -> Hashes:
    return mix(hashes).view(np.uint64)


def joined(columns: Iterable[Hashes]) -> Hashes:
    """One hash for each row of several columns."""
    first, *rest = columns
    for column in rest:
        first = scrambled(first) + column
    return first


def total(hashes: Hashes) -> Hashes:
    """The sum of each line, which neither the order of rows nor their batching changes."""
    sums: Hashes = scrambled(hashes).sum(axis=-1, dtype=np.uint64)
    return sums


def sum_text(value: int, rows: int) -> str:
    """A sum as it is recorded: hashed, so that two sums cannot be subtracted to give a row."""
    return hashlib.sha256(f"{rows} {value}".encode()).hexdigest()[:16]


def added(parts: list[Hashes]) -> Hashes:
    sums: Hashes = np.sum(parts, axis=0, dtype=np.uint64)
    return sums


EMPTY = hashed(np.array([np.nan]))[0]
