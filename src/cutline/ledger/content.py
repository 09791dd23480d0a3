"""The SHA-256 of a plan's data."""

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

import numpy as np

from cutline.data.connection import quote
from cutline.data.engine import ROW, Arrays
from cutline.data.files.content import Content
from cutline.data.source import Source
from cutline.errors import InputError
from cutline.ledger.cells import Hashes, added, cell_sql, scrambled, text_sql
from cutline.plan.plan import digest

# Between blocks the thread waits for the interpreter lock, so they are large.
_BLOCK = 1 << 23


class Contents:
    """Digests of tables. Files are hashed in the background from the moment this is made."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._files: dict[Path, Future[str]] = {path: Future() for path in paths}
        self._frames: dict[Source, str] = {}
        self._stamps = {path: _stamp(path) for path in paths if Content(path).kind == "parquet"}
        # A daemon, so that an error elsewhere need not wait for a large file.
        Thread(target=_hash_files, args=(self._files,), daemon=True).start()

    def check_unchanged(self) -> None:
        """Parquet is read where it lies, so a file saved since is not the one that was hashed."""
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise InputError(f"{path.name} has changed since the selection. Select again.")

    def of(self, source: Source) -> str:
        if source.paths:
            return combined([self._files[path].result() for path in source.paths])
        if source not in self._frames:
            self._frames[source] = _frame_digest(source)
        return self._frames[source]


def combined(digests: Sequence[str]) -> str:
    """One digest as it is; several, by the SHA-256 of their digits one after another."""
    if len(digests) == 1:
        return digests[0]
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def _stamp(path: Path) -> tuple[int, int] | None:
    status = path.stat() if path.exists() else None
    return status and (status.st_size, status.st_mtime_ns)


def _hash_files(files: Mapping[Path, Future[str]]) -> None:
    for path, future in files.items():
        try:
            state = hashlib.sha256()
            with path.open("rb", buffering=0) as file:
                while block := file.read(_BLOCK):
                    state.update(block)
            future.set_result(state.hexdigest())
        except OSError as error:
            future.set_exception(InputError(f"Cannot read {path}: {error.strerror}."))


def _frame_digest(source: Source) -> str:
    """Of every loaded cell, exactly, and of its row's id or, if that matters, its place."""
    types = dict(sorted(source.binder.types.items()))
    cells = [
        cell_sql(quote(name), kind)
        if kind in ("DOUBLE", "BIGINT", "BOOLEAN")
        else text_sql(f"{_exact(quote(name), kind)}::VARCHAR")
        for name, kind in types.items()
    ]
    listed = ", ".join(f"{sql} AS c{n}" for n, sql in enumerate(cells))
    place = f"{ROW}::UBIGINT" if source.plan.split_kind == "order" else source.key_sql
    query = f"SELECT coalesce({place}, 0) AS place, {listed} FROM {source.binder.table}"
    sums = source.engine.reduce(query, _placed_sums, added)
    return digest(dict(zip(types, sums.tolist(), strict=True)))


def _exact(column: str, kind: str) -> str:
    return f"epoch_us({column})" if kind == "DATE" or kind.startswith("TIMESTAMP") else column


def _placed_sums(arrays: Arrays) -> Hashes:
    place, *columns = arrays.values()
    factors = scrambled(place) | np.uint64(1)
    cells = (column.view(np.uint64) for column in columns)
    return np.array([(bits ^ (bits >> 32)) @ factors for bits in cells], np.uint64)
