"""Where the table is among a file's lines or a sheet's rows."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from cutline.data.connection import Database, literal
from cutline.data.files.missing import NO_VALUE, SPACE
from cutline.data.files.names import clean_names
from cutline.data.files.numbers import is_number
from cutline.data.files.paths import file_sql
from cutline.data.files.times import is_time
from cutline.errors import InputError, listing

# A row's line number, and its cells.
Line = tuple[int, list[str]]

SAMPLE_ROWS = 200
TOTAL = (
    r"(?i)\s*(?:(?:grand |sub-? ?)?totals?|totale|totaal|sum|summe|gesamt|average|mean|合计|合計)"
    r"(?:\s*[:(].*)?\s*"
)
_TOTAL = re.compile(TOTAL)
NOTE = ": |[A-Za-z]{2} .* |^[#*(].* |^[0-9]+ [a-z]+"
# Enough columns to tell a header from data.
_JUDGED_COLUMNS = 50


@dataclass(frozen=True)
class Layout:
    """`header` is on line `start`, or given by the user if `start` is 0. The rows follow it."""

    source: str
    header: list[str]
    start: int

    @property
    def names(self) -> list[str]:
        return clean_names(self.header, self.source)

    def rows(self, lines: Iterable[Line]) -> Iterator[Line]:
        """The rows of data, without empty rows and repeats of the header."""
        header, width = _folded(self.header), len(self.header)
        for number, cells in lines:
            if number <= self.start or is_empty(cells):
                continue
            if len(cells) < width or not is_empty(cells[width:]):
                raise InputError(
                    f"Line {number:,} of {self.source} does not fit the header, with "
                    f"{len(cells):,} of {width:,} cells: {listing(cells, 6)}. "
                    "If it is a note or was cut short, "
                    "remove or complete it; if the separator is wrong, set data.delimiter."
                )
            if cells[0].strip(SPACE).casefold() != header[0] or _folded(cells[:width]) != header:
                yield number, cells[:width]

    def checked(self, lines: Iterable[Line]) -> Iterator[list[str]]:
        """The rows of a whole file, which must not end in a totals line or a note."""
        totals, last = 0, None
        for last in self.rows(lines):
            totals += bool(_TOTAL.fullmatch(_first(last[1])))
            yield last[1]
        if last is None:
            return
        number, cells = last
        first = _first(cells)
        # A word that begins many rows is a category, unless those are subtotals.
        is_total = _TOTAL.fullmatch(first) and (totals == 1 or not all(cells))
        if is_total or (len(cells) > 1 and is_empty(cells[1:]) and re.search(NOTE, first)):
            raise InputError(
                f"Line {number:,} of {self.source} begins with {first[:80]!r}, so it looks like "
                f"{'a totals line' if is_total else 'a note'} and not a row of data. Remove it."
            )

    def copied(self, lines: Iterable[Line], database: Database) -> str:
        """SQL for a regular copy of the rows, written to the scratch folder."""
        path = Path(mkdtemp(dir=database.scratch)) / "rows.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(self.checked(lines))
        return self.scan(path, ",", "header = false, new_line = '\\r\\n'")

    def scan(self, path: Path, delimiter: str, settings: str, doubles: Collection[int] = ()) -> str:
        """SQL for a regular file's cells, in the columns c0, c1 and so on: text, or `doubles`."""
        columns = ", ".join(
            f"c{place}: '{'DOUBLE' if place in doubles else 'VARCHAR'}'"
            for place in range(len(self.header))
        )
        return (
            f"read_csv({file_sql(path)}, auto_detect = false, hive_partitioning = false, "
            f"""delim = {literal(delimiter)}, quote = '"', escape = '"', """
            f"columns = {{{columns}}}, {settings})"
        )


def is_empty(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip(SPACE)


def find_layout(source: str, head: Sequence[Line], columns: Sequence[str] | None) -> Layout:
    """Find the header among the first lines, unless the user names the `columns`."""
    if columns:
        return Layout(source, list(columns), 0)
    lines = [(n, [c.strip(SPACE) for c in cells]) for n, cells in head if not is_empty(cells)]
    if not lines:
        raise InputError(f"{source} is empty. Export it again.")
    valued = _valued_columns([cells for _, cells in lines[len(lines) // 2 :]])
    first = next((i for i, (_, cells) in enumerate(lines) if _is_data(cells, valued)), None)
    place = _widest(lines[:first]) if first else _first_wide(lines)
    start, header = lines[place]
    if first == 0 and place == 0 and not _is_numbered(header, valued):
        raise InputError(
            f"{source} seems to have no header: it begins with {listing(header, 6)}. "
            "Add one, or list the names in data.columns."
        )
    below = lines[place + 1 :]
    if below and _is_second_header(below[0][1], header, valued):
        raise InputError(
            f"Line {below[0][0]:,} of {source} looks like a second header or a row of units: "
            f"{listing(filter(None, below[0][1]), 6)}. Keep one header line."
        )
    width = len(header)  # less the unnamed, empty columns that trailing separators make
    while not header[width - 1] and not any(any(cells[width - 1 : width]) for _, cells in below):
        width -= 1
    return Layout(source, header[:width], start)


def _first(cells: Sequence[str]) -> str:
    return cells[0] or next(filter(None, cells))


def _folded(cells: Sequence[str]) -> list[str]:
    return [cell.strip(SPACE).casefold() for cell in cells]


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_time(cell) or cell.lower() in ("true", "false")


def _filled(cells: Sequence[str]) -> dict[int, str]:
    judged = enumerate(cells[:_JUDGED_COLUMNS])
    return {place: cell for place, cell in judged if cell.lower() not in NO_VALUE}


def _valued_columns(rows: Sequence[list[str]]) -> set[int]:
    """The columns that hold mostly numbers, times or truth values."""
    votes = [0] * _JUDGED_COLUMNS
    for cells in rows[-20:]:
        for place, cell in _filled(cells).items():
            votes[place] += 1 if _is_value(cell) else -1
    return {place for place, vote in enumerate(votes) if vote > 0}


def _is_data(cells: Sequence[str], valued: set[int]) -> bool:
    found = [_is_value(cell) for place, cell in _filled(cells).items() if place in valued]
    return all(found) and 2 * len(found) > len(valued)


def _widest(above: Sequence[Line]) -> int:
    """Of the lines above the data, the one with most names. Titles and notes have fewer."""
    counts = [
        len({cell for cell in cells if cell and not _is_value(cell)}) if len(cells) > 1 else 0
        for _, cells in above
    ]
    best = 0
    for place in range(1, len(above)):
        number, cells = above[place]
        # Details of an export can be as wide as the table. An empty line sets them apart.
        apart = number > above[place - 1][0] + 1 and not any(map(_is_value, cells))
        if counts[place] + apart > counts[best] and _folded(cells) != _folded(above[best][1]):
            best = place
    return best


def _first_wide(lines: Sequence[Line]) -> int:
    filled = [sum(map(bool, cells)) + (not cells[0] and all(cells[1:])) for _, cells in lines]
    widest = max(filled)
    return next(place for place, count in enumerate(filled) if 2 * count > widest)


def _is_numbered(header: Sequence[str], valued: set[int]) -> bool:
    """Whether a header's numbers count up, as years do, and the default names of pandas."""
    names = [cell for place, cell in _filled(header).items() if place in valued]
    if len(names) < 2 or not all(name.isdecimal() and len(name) <= 4 for name in names):
        return False
    counting = [str(int(names[0]) + step) for step in range(len(names))]
    return names == counting and (len(names) < len(header) or len(names) > 2)


def _is_second_header(cells: list[str], header: list[str], valued: set[int]) -> bool:
    filled = _filled(cells)
    if _folded(cells) == _folded(header) or any(map(_is_value, filled.values())):
        return False
    misplaced = len(valued & filled.keys())
    dashes = set(cells) <= {"", "-"} and len(valued) > 1
    return dashes or misplaced >= 2 or 0 < misplaced == len(filled)
