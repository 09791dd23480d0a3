"""CSV and its kin. DuckDB reads a regular file where it is; any other is first copied tidily."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice

from cutline.data.connection import Database, literal
from cutline.data.files.content import Content
from cutline.data.files.layout import NOTE, SAMPLE_ROWS, TOTAL, Line, find_layout, is_empty
from cutline.data.files.missing import SPACE, trimmed
from cutline.data.files.reading import matches
from cutline.errors import InputError
from cutline.plan.sections import FileOptions

# In order of preference: a comma is the likeliest to be part of a cell.
_DELIMITERS = "\t;|,"
MAX_LINE = 2_000_000


class Delimited:
    """One file of separated values."""

    def __init__(self, content: Content, options: FileOptions) -> None:
        self.name = content.name
        self._content = content
        self._encoding = content.encoding(options.encoding)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        with content.text(self._encoding) as file:
            head = list(islice(self._text_lines(file.readline), SAMPLE_ROWS))
        declared = re.fullmatch(r'"?sep=(.)"?\W*', head[0], re.IGNORECASE) if head else None
        self._skipped = 1 if declared else 0
        self._delimiter = stated_delimiter(options.delimiter) or (
            declared[1] if declared else find_delimiter(head)
        )
        self._padded = any(f'{self._delimiter} "' in line for line in head)
        self.points = self._delimiter == ","

        lines: list[Line] = []
        try:
            lines.extend(self._lines(head))
        except InputError:  # the head may end inside a quoted cell; loading finds a real fault
            if len(head) < SAMPLE_ROWS or not lines:
                raise
        self._layout = find_layout(self.name, lines, options.columns)
        self.names = self._layout.names
        self.sample = [cells for _, cells in self._layout.rows(lines)]
        self.regular = (
            self._encoding in ("utf-8", "utf-8-sig")
            and self._layout.start <= 1
            and not (self._skipped or self._padded)
            and len(self.sample) == len(lines) - self._layout.start
        )
        if len(head) < SAMPLE_ROWS:
            self.sample = list(self._layout.checked(lines))

    def scan(
        self,
        database: Database,
        places: Sequence[int],
        failure: str | None,
        doubles: Collection[int] = (),
    ) -> str:
        """SQL for the cells, which evaluates `failure` at a line that may not be a row of data.

        With no `failure`, each line is looked at in Python. Otherwise a `regular` file can give
        some places as `doubles`.
        """
        if failure is None or not self.regular:
            with self._content.text(self._encoding) as file:
                lines = self._lines(self._text_lines(file.readline))
                return self._layout.copied(lines, database)
        settings = (
            f"header = {self._layout.start == 1}, compression = '{self._content.compression}'"
        )
        rows = self._layout.scan(self._content.path, self._delimiter, settings, doubles)
        odd = self._maybe_odd(places, doubles)
        return f"(FROM {rows} WHERE CASE WHEN {odd} THEN {failure} ELSE true END)"

    def _maybe_odd(self, places: Sequence[int], doubles: Collection[int]) -> str:
        """SQL that is true for empty rows, repeated headers, totals and notes, and few others."""
        header = self._layout.header
        # Of a cell that is already a number, all that matters here is that it is one.
        cells = [
            f"(CASE WHEN c{place} IS NOT NULL THEN '0.5' END)" if place in doubles else f"c{place}"
            for place in range(len(header))
        ]
        first, others = cells[0], sorted({*places[:8], len(header) - 1} - {0})
        alone = " AND ".join(["true", *(_blank(cells[place]) for place in others)])
        start = f"coalesce({', '.join(cells[:3])})"
        words = "|".join([TOTAL, *(_repeat(name) for name in header[:2] if name)])
        # Comparing is cheaper than matching, and passes a row that begins with a digit.
        digit = "false" if header[0][:1].isdigit() else f"{first} BETWEEN '0' AND ':'"
        return (
            f"CASE WHEN {alone} THEN {_blank(first)} OR regexp_matches({first}, {literal(NOTE)}) "
            f"OR {matches(first, words)} WHEN {digit} THEN false ELSE {matches(start, words)} END"
        )

    def _text_lines(self, readline: Callable[[int], str]) -> Iterator[str]:
        while line := readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise InputError(
                    f"{self.name} has a line past the limit of {MAX_LINE:,} characters."
                )
            yield line.removeprefix("\ufeff")

    def _lines(self, text: Iterable[str]) -> Iterator[Line]:
        reader = csv.reader(
            islice(text, self._skipped, None),
            delimiter=self._delimiter,
            skipinitialspace=self._padded,
            strict=True,
        )
        number = self._skipped + 1
        try:
            for cells in reader:
                yield number, cells
                number = self._skipped + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"Line {number:,} of {self.name} has a stray or unclosed quote ({error}). "
                'If the file was cut short, export it again. Inside quotes, write " as "".'
            ) from None


def _blank(cell: str) -> str:
    return f"({cell} IS NULL OR ascii({cell}) NOT BETWEEN 33 AND 126 AND {trimmed(cell)} = '')"


def _repeat(name: str) -> str:
    """A pattern for a header's cell where files were joined, byte-order mark and all."""
    return f'(?i)[{SPACE}"]*{re.escape(name)}[{SPACE}"]*'


def stated_delimiter(delimiter: str | None) -> str | None:
    delimiter = "\t" if delimiter in ("\\t", "tab") else delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0'):
        raise InputError(f'data.delimiter = {delimiter!r} must be one character, such as ";".')
    return delimiter


def find_delimiter(head: Sequence[str]) -> str:
    """The delimiter that gives the longest run of lines with equally many cells."""

    def longest_run(delimiter: str) -> int:
        widths: list[int] = []
        if any(delimiter in line for line in head):
            with suppress(csv.Error):
                rows = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
                widths.extend(len(cells) for cells in rows if not is_empty(cells))
        return max((len(list(run)) for width, run in groupby(widths) if width > 1), default=0)

    runs = {delimiter: longest_run(delimiter) for delimiter in _DELIMITERS}
    return max(runs, key=lambda delimiter: runs[delimiter]) if any(runs.values()) else ","
