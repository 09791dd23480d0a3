"""A file's bytes: what kind of file they make, and their text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal, cast

import chardet

from cutline.errors import InputError

_HEAD_BYTES = 1 << 20
FORMATS = "Give CSV, TSV, Parquet, JSON Lines or xlsx."
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_OTHER = {
    b"%PDF-": "a PDF document",
    b"<!doctype": "a web page",
    b"<!DOCTYPE": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
    b"SQLite format 3": "an SQLite database",
    b"ARROW1": "an Arrow file",
    b"version https://git-lfs": "a Git LFS pointer, not the data itself",
}


class Content:
    """A file, seen through gzip if it is compressed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = repr(path.name)
        with self._explained(), path.open("rb") as file:
            self.gzipped = file.read(2) == b"\x1f\x8b"

    @property
    def kind(self) -> Literal["parquet", "workbook", "json", "delimited"]:
        head = self._head()
        if not head.strip():
            raise InputError(f"{self.name} is empty. Export it again.")
        suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        if head.startswith(b"PAR1"):
            return "parquet"
        if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return "workbook"
        for start, what in _OTHER.items():
            if head.lstrip().startswith(start):
                raise InputError(f"{self.name} is {what}. {FORMATS}")
        if suffix in (".parquet", ".xlsx"):
            raise InputError(f"{self.name} is damaged, or is no {suffix} file. Export it again.")
        start = b"".join(head[:200].split())
        named = suffix in (".json", ".jsonl", ".ndjson")
        return "json" if named or start.startswith((b'{"', b'[{"')) else "delimited"

    @property
    def compression(self) -> str:
        """As DuckDB names it."""
        return "gzip" if self.gzipped else "none"

    def encoding(self, stated: str | None) -> str:
        """The user's encoding, or the one that the head of the file shows."""
        found = (
            stated
            or chardet.detect(self._head(), max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)[
                "encoding"
            ]
        )
        if found is None:
            raise InputError(f"{self.name} is not text. {FORMATS}")
        return "utf-8" if found == "ascii" else found.lower()

    @contextmanager
    def text(self, encoding: str) -> Iterator[IO[str]]:
        """The text, with its line ends as they are."""
        try:
            with self._explained(), self._open() as stream:
                yield io.TextIOWrapper(stream, encoding, newline="")
        except UnicodeError:
            raise InputError(
                f"{self.name} is not all {encoding} text. "
                'Set data.encoding to the one that it was saved in, such as "windows-1252".'
            ) from None
        except LookupError:
            raise InputError(
                f'data.encoding = {encoding!r} is not a text encoding. Try "windows-1252".'
            ) from None

    def _head(self) -> bytes:
        with self._explained(), self._open() as stream:
            return stream.read(_HEAD_BYTES)

    def _open(self) -> IO[bytes]:
        return cast("IO[bytes]", gzip.open(self.path)) if self.gzipped else self.path.open("rb")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{self.name} is cut short or damaged. Copy it again.") from None
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from None
