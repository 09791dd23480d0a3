"""DuckDB connections that can read their data and nothing else, and SQL quoting."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import ClassVar
from weakref import ref

import duckdb

from cutline.errors import InputError

# Past this, DuckDB spills to the scratch folder.
MEMORY_LIMIT = "512MB"


def quote(name: str) -> str:
    """A column's name as SQL."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """Text as SQL."""
    return "'" + text.replace("'", "''") + "'"


class Database:
    """A locked in-memory connection, with a private scratch folder that goes when it does."""

    _latest: ClassVar["ref[Database] | None"] = None

    @classmethod
    def any(cls) -> "Database":
        """For work that needs no data. Opening a database takes longer than a small study."""
        return (cls._latest and cls._latest()) or _without_data()

    def __init__(
        self, paths: Iterable[Path] = (), *, timezone: str = "UTC", threads: int | None = None
    ) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="cutline-")
        self.scratch = Path(self._scratch.name)
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "memory_limit": MEMORY_LIMIT,
                "temp_directory": str(self.scratch / "spill"),
                **({"threads": threads} if threads else {}),
            }
        )
        allowed = ", ".join(literal(str(path)) for path in paths)
        self.connection.execute(f"""
            SET GLOBAL TimeZone = {literal(timezone)};
            SET GLOBAL error_on_division_by_zero = false;
            SET enable_progress_bar = false;
            SET max_streaming_buffer_size = '64MB';
            SET enable_external_file_cache = false;
            SET python_enable_replacements = false;
            SET allowed_paths = [{allowed}];
            SET allowed_directories = [{literal(str(self.scratch))}];
            SET enable_external_access = false;
            SET lock_configuration = true;
        """)
        Database._latest = ref(self)


@cache
def _without_data() -> Database:
    return Database()


def reason(error: Exception) -> str:
    """The first line of a DuckDB error, without its category."""
    return str(error).split("\n")[0].rpartition(" Error: ")[2]


@contextmanager
def explained(subject: str) -> Iterator[None]:
    """Turn DuckDB's errors into cutline's."""
    try:
        yield
    except duckdb.Error as error:
        raise InputError(f"{subject}: {reason(error)}") from None
