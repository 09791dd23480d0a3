"""Column names."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cutline.data.engine import ROW
from cutline.data.files.missing import SPACE
from cutline.errors import InputError

VERBATIM = "cutline_verbatim_"
MAX_COLUMNS = 20_000


@dataclass(frozen=True)
class Wanted:
    """The columns to load with types, those of them that must be usable, and those to copy."""

    typed: list[str]
    needed: frozenset[str]
    verbatim: list[str]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.typed + self.verbatim))

    @property
    def outputs(self) -> dict[str, str]:
        """Each column of the result, and the column that it comes from."""
        return {name: name for name in self.typed} | {VERBATIM + n: n for n in self.verbatim}


def clean_names(header: Sequence[str], source: str) -> list[str]:
    """A header without stray spaces, and with a name for each unnamed column."""
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{source} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
    names: dict[str, str] = {}
    for place, cell in enumerate(header, 1):
        name = unicodedata.normalize("NFC", cell.replace("\0", "").strip(SPACE))
        name = name or f"unnamed_{place}"
        key = name.casefold()
        if key in names:
            raise InputError(f"{source} has two columns named {name!r}. Rename one of them.")
        if key == ROW or key.startswith(VERBATIM):
            raise InputError(f"{source} has a column {name!r}, a name cutline uses. Rename it.")
        names[key] = name
    return list(names.values())


def united(headers: Iterable[Sequence[str]]) -> list[str]:
    """The names in any of several files, as first spelled."""
    names: dict[str, str] = {}
    for header in headers:
        for name in header:
            names.setdefault(name.casefold(), name)
    return list(names.values())


def locate(wanted: Wanted, names: Sequence[str], source: str) -> dict[str, int]:
    """Where one file has the wanted columns. It may lack those that are not needed."""
    places = {name.casefold(): place for place, name in enumerate(names)}
    for name in sorted(wanted.needed):
        if name.casefold() not in places:
            raise InputError(
                f"{source} lacks the column {name!r}, which other files have. "
                "Add it, or narrow the glob."
            )
    return {name: places[name.casefold()] for name in wanted.names if name.casefold() in places}
