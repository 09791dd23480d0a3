"""What runs SQL over a table: one machine here, a cluster in `cutline.spark`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol, TypeVar

import nanoarrow
import numpy as np
from numpy.typing import NDArray

from cutline import progress
from cutline.data.connection import Database, explained, reason
from cutline.errors import InputError
from cutline.parallel import Merge, in_threads, merged

T = TypeVar("T")
Arrays = dict[str, NDArray[Any]]

SOURCE = "cutline_source"
ROW = "cutline_row"
_HASHES_PER_PASS = 30_000_000
_DTYPES = {"g": "f8", "l": "i8", "L": "u8", "c": "i1"}


class Engine(Protocol):
    """A table, visible to SQL as `SOURCE`, with each row's position from 0 in the column `ROW`.

    SQL may run on separate pieces of the table, so it must be row-wise or give partial aggregates.
    """

    @property
    def columns(self) -> Mapping[str, str]:
        """Each column's DuckDB type, without `ROW`."""

    @property
    def distributed(self) -> bool:
        """Whether rows must stay where they are, instead of being held in this process."""

    def partial(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows that `sql` gives on each piece, one piece after another."""

    def reduce(self, sql: str, work: Callable[[Arrays], T], merge: Merge[T]) -> T:
        """Run `work` on each batch of `sql`'s result, and merge. There is always one batch.

        Result columns are DOUBLE (null becomes NaN), or BIGINT, UBIGINT, TINYINT or VARCHAR
        without nulls.
        """

    def repeated(self, value: str, table: str) -> str | None:
        """A value of this expression that two rows of `table` share, as text."""


class LocalEngine:
    """The engine for a `Database` that has a view named `SOURCE`."""

    distributed = False

    def __init__(self, database: Database, name: str = "the data") -> None:
        self.database = database
        self._subject = f"Cannot read {name}"
        with explained(self._subject):
            table = database.connection.sql(f"SELECT * EXCLUDE ({ROW}) FROM {SOURCE}")
            self.columns = dict(zip(table.columns, map(str, table.types), strict=True))

    def partial(self, sql: str) -> list[tuple[Any, ...]]:
        with explained(self._subject):
            return self.database.connection.execute(sql).fetchall()

    def reduce(self, sql: str, work: Callable[[Arrays], T], merge: Merge[T]) -> T:
        return merged(in_threads(work, self.batches(sql)), merge)

    def repeated(self, value: str, table: str) -> str | None:
        # Sorting hashes takes a fraction of the time and memory of GROUP BY.
        passes = 1 + self.partial(f"SELECT count(*) FROM {SOURCE}")[0][0] // _HASHES_PER_PASS
        hashed = f"(SELECT {value} AS value, hash({value}) AS code FROM {table})"
        for each in range(passes):
            share = f"WHERE code % {passes} = {each}" if passes > 1 else ""
            batches = self.batches(f"SELECT code FROM {hashed} {share}")
            codes = np.concatenate([batch["code"] for batch in batches])
            codes.sort()
            if twice := ", ".join(map(str, np.unique(codes[1:][codes[1:] == codes[:-1]])[:100])):
                found = self.partial(
                    f"SELECT value::VARCHAR FROM {hashed} WHERE code IN ({twice}) "
                    "GROUP BY value HAVING count(*) > 1 ORDER BY value LIMIT 1"
                )
                if found:
                    return str(found[0][0])
        return None

    def batches(self, sql: str) -> Iterator[Arrays]:
        """The result of `sql`, in order."""
        with explained(self._subject):
            stream = nanoarrow.c_array_stream(self.database.connection.sql(sql))
        empty = True
        try:
            schema = stream.get_schema()
            for batch in stream:
                empty = False
                progress.advance(len(batch))
                yield {child.schema.name: _to_numpy(child) for child in batch.children}
        except RuntimeError as error:
            raise InputError(f"{self._subject}: {reason(error)}") from None
        if empty:
            yield {f.name: np.empty(0, _DTYPES.get(f.format, "T")) for f in schema.children}


def _to_numpy(array: Any) -> NDArray[Any]:
    dtype = _DTYPES.get(array.schema.format)
    if dtype is None:
        return np.array(nanoarrow.Array(array).to_pylist(), dtype="T")
    view, rows = array.view(), slice(array.offset, array.offset + len(array))
    values: NDArray[Any] = np.frombuffer(view.buffer(1), dtype)[rows]
    if view.null_count:
        valid = np.unpackbits(np.frombuffer(view.buffer(0), np.uint8), bitorder="little")
        return np.where(valid[rows], values, np.nan)
    return values
