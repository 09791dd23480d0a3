"""The ledger's folder: records that are only ever added, and local files that git ignores."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from cutline.errors import LedgerError
from cutline.ledger.records import FORMAT, AnyRecord

T = TypeVar("T")
FOLDER = ".cutline"
_CHECK = 16  # hexadecimal digits of a file's SHA-256
_RESTORE = "Restore it, for example with `git restore`: without it, a spent test could look fresh."


class _Header(msgspec.Struct):
    format: int


class Ledger:
    """Nothing is created until something is written.

    Attributes
    ----------
    records
        By file name, oldest first, as of the last `refresh`.
    edited
        The records whose content is not what was written.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.records: dict[str, AnyRecord] = {}
        self.edited: list[str] = []
        self._committed, self._local = folder / "records", folder / "local"

    @classmethod
    def find(cls, given: str | PathLike[str] | None, start: Path) -> Self:
        """The given folder, else CUTLINE_LEDGER, else at the git root above `start`, else in it."""
        if named := given or os.environ.get("CUTLINE_LEDGER"):
            return cls(Path(named).absolute())
        start = start.resolve()
        root = next((each for each in (start, *start.parents) if (each / ".git").exists()), start)
        return cls(root / FOLDER)

    def refresh(self, *, allow_edits: bool = False) -> bool:
        """Read the records that are new since the last call, and say whether there were any."""
        with self._explained("read"):
            try:
                names = {name for name in os.listdir(self._committed) if name.endswith(".json")}  # noqa: PTH208
            except FileNotFoundError:
                names = set()
            decoder = msgspec.json.Decoder(AnyRecord)
            new = {name: self._read(name, decoder) for name in names - self.records.keys()}
        if new:
            self.records = dict(sorted((self.records | new).items()))
        if self.edited and not allow_edits:
            raise LedgerError(
                f"The ledger record {self._committed / self.edited[0]} was changed after it was "
                f"written. {_RESTORE}"
            )
        return bool(new)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out. The system frees the lock if the process dies."""
        from filelock import FileLock

        lock = FileLock(self._local / "lock")
        with self._explained("write to"):
            self._create()
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def append(self, record: AnyRecord) -> str:
        """Put a record on the disk, whole or not at all, and give its name. Hold the lock."""
        content = msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"
        moment = "".join(filter(str.isalnum, record.time))
        name = f"{moment}-{record.__struct_config__.tag}-{_record_checksum(content)}.json"
        with self._explained("write to"):
            self._write(self._committed / name, content, durable=True)
            for folder in (self._committed, self.folder, self.folder.parent):
                _sync_folder(folder)
        self.records[name] = record
        return name

    def load(self, name: str, kind: type[T]) -> T | None:
        """A local file. One that is damaged, or from another version, counts as absent."""
        with suppress(OSError, msgspec.DecodeError):
            content = (self._local / name).read_bytes()
            if content[:_CHECK] == _checksum(content[_CHECK:]).encode():
                return msgspec.msgpack.decode(content[_CHECK:], type=kind)
        return None

    def keep(self, name: str, value: object) -> None:
        """Write a local file that cannot be made again once the data has changed."""
        with self._explained("write to"):
            self._write(self._local / name, _packed(value), durable=True)

    def cache(self, name: str, value: object) -> None:
        """Write a local file that only saves time, if that is possible."""
        with suppress(OSError):
            if self._committed.exists():
                self._create()
                self._write(self._local / name, _packed(value), durable=False)

    def _read(self, name: str, decoder: msgspec.json.Decoder[AnyRecord]) -> AnyRecord:
        # A Path for each of many thousand records would double the time.
        with open(f"{self._committed}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            content = file.read()
        try:
            if (version := msgspec.json.decode(content, type=_Header).format) > FORMAT:
                raise LedgerError(
                    f"The ledger record {self._committed / name} has format {version}, and this "
                    f"cutline reads up to format {FORMAT}. Upgrade cutline."
                )
            record = decoder.decode(content)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise LedgerError(
                f"The ledger record {self._committed / name} is damaged ({error}). {_RESTORE}"
            ) from None
        if not name.endswith(f"-{_record_checksum(content)}.json"):
            self.edited.append(name)
        return record

    def _create(self) -> None:
        self._local.mkdir(parents=True, exist_ok=True)
        self._committed.mkdir(exist_ok=True)
        if not (self._local / ".gitignore").exists():
            self._write(self._local / ".gitignore", b"*\n", durable=True)

    def _write(self, path: Path, content: bytes, *, durable: bool) -> None:
        draft = self._local / f"{os.urandom(8).hex()}.tmp"
        try:
            with draft.open("wb") as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LedgerError(
                f"Cannot {verb} the ledger {self.folder}: {error.strerror or error}. No result is "
                "shown without it. Correct that, and run the same command again."
            ) from None


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_CHECK]


def _record_checksum(content: bytes) -> str:
    """Without the layout, which git or a formatter may change."""
    return _checksum(msgspec.json.format(content, indent=-1))


def _packed(value: object) -> bytes:
    content = msgspec.msgpack.encode(value)
    return _checksum(content).encode() + content


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # elsewhere a folder cannot be opened
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
