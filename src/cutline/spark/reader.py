"""On an executor: Arrow batches, shown to DuckDB as any frame is on one machine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from cutline.data.connection import Database, explained, quote
from cutline.data.engine import ROW, SOURCE, LocalEngine
from cutline.data.files.frames import Frame
from cutline.data.files.names import Wanted

T = TypeVar("T")


class Reader:
    """Shows one Arrow table after another to the same connection, under these column names."""

    def __init__(self, columns: Sequence[str], name: str, timezone: str) -> None:
        self._header = ", ".join(map(quote, [*columns, ROW]))
        self._name = name
        # Spark already runs a task on each core.
        self._database = Database(timezone=timezone, threads=1)

    def open(self, table: Any, first_row: int = 0) -> LocalEngine:
        """The engine for a table. It stands until the next one is opened."""
        frame = Frame(table)
        with explained(f"Cannot read {self._name}"):
            query = frame.select(self._database, Wanted(frame.names, frozenset(), []))
            self._database.connection.execute(
                f"CREATE OR REPLACE VIEW {SOURCE} ({self._header}) AS "
                f"SELECT * REPLACE ({ROW} + {first_row} AS {ROW}) FROM ({query})"
            )
        return LocalEngine(self._database, self._name)


def grouped(items: Iterable[T], size: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """Neighbouring items, in groups that end as soon as their sizes add up to `enough`."""
    group: list[T] = []
    total = 0
    for item in items:
        group.append(item)
        total += size(item)
        if total >= enough:
            yield group
            group, total = [], 0
    if group:
        yield group


def placed(count: int) -> list[str]:
    """Names for columns while Spark has them: it reads dots and backticks in the user's own."""
    return [f"c{place}" for place in range(count)]
