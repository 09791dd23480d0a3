"""Parquet files, read where they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path

import duckdb

from cutline.data.connection import Database, quote
from cutline.data.engine import ROW
from cutline.data.expressions import is_number
from cutline.data.files.names import Wanted, clean_names, locate, united
from cutline.data.files.paths import file_sql, stacked
from cutline.errors import InputError, listing

_EXACT_IN_DOUBLE = 2**53


@dataclass(frozen=True)
class _File:
    path: Path
    names: list[str]
    types: list[str]
    rows: int


class Parquet:
    """Parquet files, one after another, with their columns matched by name."""

    def __init__(self, paths: Sequence[Path], database: Database) -> None:
        self._files = [_describe(path, database) for path in paths]
        self.names = united(file.names for file in self._files)

    def select(self, database: Database, wanted: Wanted) -> str:
        """The query for the wanted columns."""
        # Neighbours with the same columns share one scan.
        runs = [list(run) for _, run in groupby(self._files, lambda f: (f.names, f.types))]
        places = [locate(wanted, run[0].names, repr(run[0].path.name)) for run in runs]
        casts = {}
        for name in wanted.names:
            holders = [(run, at[name]) for run, at in zip(runs, places, strict=True) if name in at]
            casts[name] = _common_cast(name, holders, database)
        selects, start = [], 0
        for run, found in zip(runs, places, strict=True):
            *starts, start = accumulate((file.rows for file in run), initial=start)
            first = f"{starts}[file_index::BIGINT + 1]" if len(run) > 1 else str(starts[0])
            columns = [
                f"{f'c{found[name]}' if name in found else 'NULL'}{casts[name]} AS {quote(output)}"
                for output, name in wanted.outputs.items()
            ]
            columns.append(f"{first} + file_row_number AS {ROW}")
            selects.append(f"SELECT {', '.join(columns)} FROM {_scan(run)}")
        return stacked(selects)


def _describe(path: Path, database: Database) -> _File:
    sql, run = file_sql(path), database.connection.sql
    try:
        types = run(f"FROM read_parquet({sql}, hive_partitioning = false)").types
        schema = run(f"SELECT name, num_children FROM parquet_schema({sql})").fetchall()
        [(rows,)] = run(f"SELECT num_rows FROM parquet_file_metadata({sql})").fetchall()
    except duckdb.Error:
        raise InputError(f"{path.name!r} is cut short or damaged. Copy it again.") from None
    # The schema has the names before DuckDB tells duplicates apart, nested fields among them.
    header, nested = [], 0
    for name, children in schema[1:]:
        if not nested:
            header.append(name)
        nested = max(nested - 1, 0) + (children or 0)
    return _File(path, clean_names(header, repr(path.name)), list(map(str, types)), rows)


def _scan(run: Sequence[_File]) -> str:
    paths = ", ".join(file_sql(file.path) for file in run)
    columns = ", ".join(f"c{place}" for place in range(len(run[0].names)))
    return f"read_parquet([{paths}], hive_partitioning = false) t({columns})"


def _common_cast(name: str, holders: list[tuple[list[_File], int]], database: Database) -> str:
    """The cast that lets files with different types for a column agree, and rounds nothing."""
    kinds = {run[0].types[place] for run, place in holders}
    if len(kinds) == 1:
        return ""

    def some(run: list[_File], condition: str) -> bool:
        query = f"SELECT 1 FROM {_scan(run)} WHERE {condition} LIMIT 1"
        return bool(database.connection.execute(query).fetchall())

    # A file in which the column is empty may give it any type.
    filled = [(run, place) for run, place in holders if some(run, f"c{place} IS NOT NULL")]
    kinds = {run[0].types[place] for run, place in filled} or {"DOUBLE"}
    if len(kinds) == 1:
        return f"::{kinds.pop()}"
    if all(kind.endswith(("INT", "INTEGER")) for kind in kinds):
        return "::HUGEINT" if "UBIGINT" in kinds else "::BIGINT"
    if all(map(is_number, kinds)):
        exact = [(run, at) for run, at in filled if run[0].types[at] not in ("FLOAT", "DOUBLE")]
        if not any(some(run, f"abs(c{at}) > {_EXACT_IN_DOUBLE}") for run, at in exact):
            return "::DOUBLE"
    elif all(kind == "DATE" or kind.startswith("TIMESTAMP") for kind in kinds):
        if not any("ZONE" in kind for kind in kinds):
            return "::TIMESTAMP"
    elif "VARCHAR" in kinds:
        return "::VARCHAR"
    raise InputError(
        f"Column {name!r} has the types {listing(sorted(kinds))} in different files, and no one "
        "type holds them all exactly. Write the files with one type."
    )
