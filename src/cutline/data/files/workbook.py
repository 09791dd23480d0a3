"""One sheet of a workbook."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from cutline.data.connection import Database
from cutline.data.files.content import FORMATS, Content
from cutline.data.files.layout import SAMPLE_ROWS, Line, find_layout
from cutline.errors import InputError, listing, nearest
from cutline.plan.sections import FileOptions

_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


class Workbook:
    """A sheet's cells as text, so that numbers typed as text are read like any others."""

    points = False

    def __init__(self, content: Content, options: FileOptions) -> None:
        self.name = content.name
        self._mark = options.decimal or "."
        try:
            with content.path.open("rb") as file:
                self._sheet = self._choose(CalamineWorkbook.from_filelike(file), options.sheet)
        except CalamineError as error:
            raise InputError(
                f"{self.name} is damaged, protected or not a workbook ({error}). {FORMATS}"
            ) from None
        head = list(islice(self._lines(), SAMPLE_ROWS))
        self._layout = find_layout(self.name, head, options.columns)
        self.names = self._layout.names
        self.sample = [cells for _, cells in self._layout.rows(head)]

    def scan(self, database: Database, places: Sequence[int], failure: str | None) -> str:
        return self._layout.copied(self._lines(), database)

    def _choose(self, book: CalamineWorkbook, sheet: str | int | None) -> CalamineSheet:
        names = book.sheet_names
        if sheet is None:
            shown = (s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
            filled = [found for found in (_open(book, name) for name in shown) if found.height]
            tables = [found for found in filled if found.height > 1 and found.width > 1] or filled
            if not tables:
                raise InputError(f"{self.name} is empty. Export it again.")
            if len(tables) > 1:
                raise InputError(
                    f"{self.name} has data on the sheets {listing(t.name for t in tables)}. "
                    "Set data.sheet to one of them."
                )
            return tables[0]
        for number, name in enumerate(names, 1):
            if name.strip().casefold() == str(sheet).strip().casefold() or number == sheet:
                return _open(book, name)
        raise InputError(
            f"data.sheet = {sheet!r} is not in {self.name}, whose sheets are {listing(names)}."
            f"{nearest(str(sheet), names)}"
        )

    def _lines(self) -> Iterator[Line]:
        if self._sheet.start is None:
            return
        left = self._sheet.start[1]
        # A cell merged down a column holds its value for each of those rows.
        merged = defaultdict(list)
        for (top, column), (bottom, right) in self._sheet.merged_cell_ranges:
            if column == right and 0 <= column - left < self._sheet.width:
                for row in range(top + 1, bottom + 1):
                    merged[row].append(column - left)
        above = [""] * self._sheet.width
        rows: Iterator[list[Any]] = self._sheet.iter_rows(preserve_errors=True)
        for row, cells in enumerate(rows):
            texts = [self._text(cell) for cell in cells]
            for place in merged.get(row, ()):
                texts[place] = above[place]
            yield row + 1, texts
            above = texts

    def _text(self, cell: Any) -> str:
        if isinstance(cell, CellError):
            return cell.value
        if not isinstance(cell, float):
            return str(cell)
        text = repr(cell).removesuffix(".0")
        # A true number is never in doubt, and a fourth decimal place shows that.
        return (text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text).replace(".", self._mark)


def _open(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=True)
