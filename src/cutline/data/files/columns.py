"""The types of a text file's columns: guessed from the first rows, and checked on all of them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from cutline.data.files.missing import MISSING, NO_VALUE, SPACE, is_missing, trimmed
from cutline.data.files.numbers import is_number, marks_shown, survey_numbers
from cutline.data.files.reading import Reading, TextColumn, let, matches
from cutline.data.files.times import ISO, is_time, survey_times
from cutline.errors import InputError
from cutline.plan.sections import FileOptions

_WHOLE = "0|-?[1-9][0-9]{0,17}"
_BOOLEAN = "(?i)true|false"
# Among codes such as US, FR or EMEA, NA is a place.
_PLACE = "[A-Z]{2,5}"


@dataclass(frozen=True)
class Style:
    """What is known of a file's spelling: the user's settings, and the decimal mark it shows."""

    options: FileOptions
    usual: str | None
    points: bool

    @classmethod
    def of(cls, sample: list[list[str]], options: FileOptions, *, points: bool) -> "Style":
        """Judged on all columns, so that a column reads the same whichever others are loaded."""
        shown = marks_shown({cell.strip() for row in sample for cell in row})
        return cls(options, shown.pop() if len(shown) == 1 else None, points)

    @property
    def mark(self) -> str | None:
        return self.options.decimal or self.usual or ("." if self.points else None)


def present(cells: Sequence[str]) -> set[str]:
    """The distinct values among some cells."""
    return {cell for raw in set(cells) if (cell := raw.strip(SPACE)).lower() not in NO_VALUE}


def plain_fractions(cells: Sequence[str], style: Style) -> bool:
    """Whether DuckDB may read a column that begins so as doubles, which halves the time.

    A fraction rules out ids and codes, and any cell that is not a number fails the read.
    """
    sample = set(cells) - {""}
    return (
        style.mark == "."
        and _all(_fraction("."), sample)
        and any("." in cell and not cell.endswith(".0") for cell in sample)
        and not _fits_format(sample, style.options.date_format)
    )


def guess(cell: str, sample: set[str], style: Style, failure: str) -> str | None:
    """SQL that types a column as it is parsed, or None if the column must be surveyed.

    DuckDB's own casts round 0.7 to 1 and drop an offset, so each has a guard, and evaluates
    `failure` for a cell that is not spelled like those of the `sample`.
    """
    if not sample or _fits_format(sample, style.options.date_format):
        return None
    if plain := _plain(cell, sample, style.mark):
        return f"coalesce({plain}, CASE WHEN NOT {is_missing(cell)} THEN {failure} END)"
    if _all(_PLACE, sample) or all(map(is_number, sample)) or all(map(is_time, sample)):
        return None
    return None if _all(_BOOLEAN, sample) else _words(cell, MISSING)


def settle(column: TextColumn, style: Style, *, needed: bool) -> str:
    """SQL that types a column, judged on every row."""
    some = {cell for (cell,) in column.partial(f"FROM {column.values} LIMIT 100")}
    if not some:
        words = _words(column.sql, MISSING)
        empty = not column.partial(f"SELECT 1 FROM {column.table} WHERE {words} != '' LIMIT 1")
        return "NULL::DOUBLE" if empty else words
    if reading := _reading(column, some, style):
        if not reading.doubt:
            return reading.sql
        if needed:
            raise InputError(reading.doubt)
    if _all(_BOOLEAN, some) and _holds_only(column, _BOOLEAN):
        return f"TRY_CAST({column.cell} AS BOOLEAN)"
    if _all(_PLACE, some) and _holds_only(column, _PLACE):
        return _words(column.sql, MISSING - {"na"})
    return _words(column.sql, MISSING)


def _reading(column: TextColumn, some: set[str], style: Style) -> Reading | None:
    """The numbers or times that every cell of the column is, if it is."""
    options, numeric = style.options, all(map(is_number, some))
    if _fits_format(some, options.date_format) or (not numeric and all(map(is_time, some))):
        reading = survey_times(column, options.date_format)
        if reading.complete:
            return reading
    if not numeric:
        return None
    reading = survey_numbers(column, options.decimal, usual=style.usual, points=style.points)
    return reading if reading.complete else None


def _plain(cell: str, sample: set[str], mark: str | None) -> str | None:
    """SQL for cells that need no more than a cast. It gives null for any other."""
    if _all(_WHOLE, sample):
        whole = f"TRY_CAST({cell} AS BIGINT)"
        return f"CASE WHEN {whole}::VARCHAR = {cell} THEN {whole} END"
    if mark and _all(fraction := _fraction(mark), sample):
        text = cell if mark == "." else f"replace(replace({cell}, '.', '!'), ',', '.')"
        number = f"TRY_CAST({text} AS DOUBLE)"
        # A fraction with no leading zero is told by comparing text, without a pattern's cost.
        usual = f"contains({cell}, '{mark}') AND {cell} NOT BETWEEN '00' AND '0:'"
        usual += f" AND NOT ends_with({cell}, '{mark}0') AND NOT contains({cell}, '_')"
        return f"CASE WHEN {usual} THEN {number} WHEN {matches(cell, fraction)} THEN {number} END"
    for kind, pattern in (ISO | {"BOOLEAN": _BOOLEAN}).items():
        if _all(pattern, sample):
            return f"CASE WHEN {matches(cell, pattern)} THEN TRY_CAST({cell} AS {kind}) END"
    return None


def _fraction(mark: str) -> str:
    return f"-?(?:0|[1-9][0-9]{{0,14}})(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?"


def _words(cell: str, tokens: frozenset[str]) -> str:
    text = "cutline_cell"
    body = f"CASE WHEN NOT {is_missing(text, tokens)} THEN nfc_normalize({text}) END"
    return let(text, trimmed(cell), body)


def _all(pattern: str, cells: set[str]) -> bool:
    return all(map(re.compile(pattern).fullmatch, cells))


def _holds_only(column: TextColumn, pattern: str) -> bool:
    return not column.partial(f"FROM {column.values} WHERE NOT {matches('cell', pattern)} LIMIT 1")


def _fits_format(cells: set[str], date_format: str | None) -> bool:
    if date_format:
        with suppress(ValueError, re.error):
            return all(datetime.strptime(cell, date_format.replace("%-", "%")) for cell in cells)
    return False
