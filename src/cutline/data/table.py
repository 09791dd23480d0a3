"""The user's rows, from a file, a glob or a frame: first the header, then the columns in use."""

from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path
from typing import Protocol, overload

from cutline.data.connection import Database, explained
from cutline.data.engine import SOURCE, Engine, LocalEngine
from cutline.data.files import frames
from cutline.data.files.content import Content
from cutline.data.files.delimited import Delimited
from cutline.data.files.names import VERBATIM, Wanted
from cutline.data.files.parquet import Parquet
from cutline.data.files.paths import escaped, expand
from cutline.data.files.records import Records
from cutline.data.files.text import TextFile, TextFiles
from cutline.errors import InputError, listing, nearest
from cutline.plan.sections import FileOptions

__all__ = ["VERBATIM", "LocalTable", "Table", "is_spark", "open_table", "wanted_columns"]


class _Reader(Protocol):
    names: list[str]

    def select(self, database: Database, wanted: Wanted) -> str:
        """A query for the wanted columns and each row's position."""


class Table(Protocol):
    """Rows whose header has been read.

    Attributes
    ----------
    names
        The columns, without stray spaces. One with no name is `unnamed_1`, by its position.
    paths
        The files, in the order of their rows. A frame has none.
    name
        What to call the table in a message.
    """

    names: list[str]
    paths: list[Path]
    name: str

    def load(
        self,
        needed: Collection[str],
        *,
        optional: Collection[str] = (),
        verbatim: Collection[str] = (),
    ) -> Engine:
        """An engine of its own over some of the columns, in the table's order.

        Parameters
        ----------
        needed
            Columns for which an ambiguous spelling is an error.
        optional
            Columns that stay text if their spelling is ambiguous.
        verbatim
            Columns to give untyped and untrimmed, with `VERBATIM` before their names.
        """


class LocalTable:
    """A `Table` on this machine."""

    def __init__(
        self, source: object, options: FileOptions, timezone: str, writable: Sequence[Path]
    ) -> None:
        self.paths = expand(source) if isinstance(source, Path) else []
        self.name = source.name if isinstance(source, Path) else frames.NAME
        self._allowed = [*self.paths, *map(escaped, self.paths), *writable]
        self._timezone = timezone
        self._unused: Database | None = self._connect()
        self._reader: _Reader = (
            _read_files(self.paths, options, self._unused) if self.paths else frames.Frame(source)
        )
        self.names = self._reader.names
        if not self.names:
            raise InputError(f"There are no columns in {self.name}.")

    def load(
        self,
        needed: Collection[str],
        *,
        optional: Collection[str] = (),
        verbatim: Collection[str] = (),
    ) -> LocalEngine:
        wanted = wanted_columns(self, needed, optional, verbatim)
        database, self._unused = self._unused or self._connect(), None
        with explained(f"Cannot read {self.name}"):
            query = self._reader.select(database, wanted)
            database.connection.execute(f"CREATE VIEW {SOURCE} AS {query}")
        engine = LocalEngine(database, self.name)
        if not engine.partial(f"SELECT 1 FROM {SOURCE} LIMIT 1"):
            raise InputError(f"There are no rows in {self.name}, only a header.")
        return engine

    def _connect(self) -> Database:
        return Database(self._allowed, timezone=self._timezone)


@overload
def open_table(
    source: Path, options: FileOptions, *, timezone: str = ..., writable: Sequence[Path] = ...
) -> LocalTable: ...
@overload
def open_table(
    source: object, options: FileOptions, *, timezone: str = ..., writable: Sequence[Path] = ...
) -> Table: ...
def open_table(
    source: object, options: FileOptions, *, timezone: str = "UTC", writable: Sequence[Path] = ()
) -> Table:
    """Read the header of a file, a glob or a frame.

    Parameters
    ----------
    source
        A path, or a pandas, Polars, Arrow or Spark frame.
    options
        Settings for files that can be read in more than one way.
    timezone
        The zone in which SQL reads zoned times.
    writable
        Files that SQL on the loaded table may write.
    """
    source = Path(source) if isinstance(source, str | PathLike) else source
    if is_spark(source):
        from cutline.spark.table import SparkTable

        return SparkTable(source, timezone)
    return LocalTable(source, options, timezone, writable)


def is_spark(source: object) -> bool:
    """Whether these rows are on a cluster. It does not import PySpark."""
    modules = [kind.__module__ for kind in type(source).__mro__]
    return any(module.startswith(("pyspark.sql.", "cutline.spark.")) for module in modules)


def wanted_columns(
    table: Table, needed: Collection[str], optional: Collection[str], verbatim: Collection[str]
) -> Wanted:
    """The arguments of `Table.load`, checked and in the table's order."""
    typed, copied = {*needed, *optional}, set(verbatim)
    if unknown := sorted((typed | copied).difference(table.names)):
        raise InputError(
            f"{table.name} has no column {unknown[0]!r}.{nearest(unknown[0], table.names)} "
            f"The columns are {listing(table.names, 30)}."
        )
    return Wanted(
        [name for name in table.names if name in typed],
        frozenset(needed),
        [name for name in table.names if name in copied],
    )


def _read_files(paths: Sequence[Path], options: FileOptions, database: Database) -> _Reader:
    files: list[TextFile] = []
    for content in map(Content, paths):
        kind = content.kind
        if kind == "delimited":
            files.append(Delimited(content, options))
        elif kind == "json":
            files.append(Records(content, options, database))
        elif kind == "workbook":
            from cutline.data.files.workbook import Workbook

            files.append(Workbook(content, options))
    if not files:
        return Parquet(paths, database)
    if len(files) < len(paths):
        raise InputError(
            f"The glob matches both Parquet files and others, such as {files[0].name}. Narrow it."
        )
    return TextFiles(files, options)
