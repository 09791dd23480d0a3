"""From a name or a glob to files."""

import os
import re
from pathlib import Path

from cutline.data.connection import literal
from cutline.errors import InputError, nearest

_WILDCARD = re.compile(r"[*?\[]")


def expand(source: Path) -> list[Path]:
    """The file of this very name, or else the sorted files that it matches as a glob."""
    try:
        return _expand(source.absolute())
    except InputError:
        raise
    except (OSError, ValueError) as error:
        problem = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"Cannot look for {source.name[:80]!r}: {problem}.") from None


def _expand(source: Path) -> list[Path]:
    if source.is_file():
        return [source]
    if source.is_dir():
        raise InputError(
            f"{source.name!r} is a folder. Name a file, or a glob such as "
            f'"{source.name}/*.parquet".'
        )
    # Folders that exist are taken as they are, whatever their names hold.
    root = next(parent for parent in source.parents if parent.is_dir())
    pattern = source.relative_to(root).as_posix()
    if not _WILDCARD.search(pattern):
        hint = nearest(pattern.split("/")[0], (path.name for path in root.iterdir()))
        raise InputError(f"There is no file {pattern!r} in the folder {root.name!r}.{hint}")
    found = [path for path in root.glob(pattern) if path.is_file() and not _is_debris(path)]
    if not found:
        raise InputError(f"No file matches {pattern!r} in the folder {root.name!r}.")
    return sorted(found)


def _is_debris(path: Path) -> bool:
    """Checksums, lock files and markers that other programs leave beside data."""
    return path.name.startswith((".", "~$")) or path.name == "_SUCCESS"


def escaped(path: Path) -> Path:
    """A path that DuckDB, which takes every name as a glob, reads as just this file."""
    return Path(_WILDCARD.sub(r"[\g<0>]", os.fspath(path)))


def file_sql(path: Path) -> str:
    return literal(str(escaped(path)))


def stacked(selects: list[str]) -> str:
    """Files' queries one after another, nested by halves to stay within DuckDB's depth limit."""
    if len(selects) == 1:
        return selects[0]
    half = len(selects) // 2
    return f"({stacked(selects[:half])}) UNION ALL ({stacked(selects[half:])})"
