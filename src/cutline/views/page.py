"""Headings, sentences and tables for a terminal. Users' text cannot steer it."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence
from unicodedata import combining, east_asian_width

import click

from cutline.views.format import plain

_MOST_COLUMNS = 100
_INDENT = "  "
_COLOURS = {
    "met": "green",
    "better": "green",
    "inconclusive": "yellow",
    "failed": "red",
    "worse": "red",
}


class Page:
    """Sentences wrap. Tables and lines that people copy never do."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._width = min(shutil.get_terminal_size((_MOST_COLUMNS, 0)).columns, _MOST_COLUMNS)

    @classmethod
    def joined(cls, pages: Iterable["Page"]) -> "Page":
        """One page after another, with a line between them."""
        whole = cls()
        for page in pages:
            whole._lines += ["", click.style("-" * whole._width, dim=True), ""] * bool(whole._lines)
            whole._lines += page._lines
        return whole

    def heading(self, text: str) -> None:
        self._lines += [*[""] * bool(self._lines), click.style(plain(text), bold=True)]

    def verbatim(self, text: str) -> None:
        self._lines.append(_INDENT + click.style(plain(text), "cyan", bold=True))

    def say(self, *sentences: str, bullet: str = "") -> None:
        self._lines += textwrap.wrap(
            plain(" ".join(filter(None, sentences))),
            max(self._width, 40),
            initial_indent=_INDENT + bullet,
            subsequent_indent=_INDENT + " " * len(bullet),
            break_long_words=False,
            break_on_hyphens=False,
        )

    def section(self, heading: str, items: Iterable[str]) -> None:
        """A list under a heading, or nothing if there are no items."""
        for place, item in enumerate(items):
            if not place:
                self.heading(heading)
            self.say(item, bullet="- ")

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], *, align: str) -> None:
        """`align` has "<" or ">" for each column. Columns with nothing in them are left out."""
        lines = [""] * (len(rows) + 1)
        for side, column in zip(align, zip(header, *rows, strict=True), strict=True):
            cells = [plain(cell) for cell in column]
            width = max(map(_width, cells))
            for place, cell in enumerate(cells if any(cells[1:]) else ()):
                padding = " " * (width - _width(cell))
                styled = cell and click.style(cell, _COLOURS.get(cell), dim=not place or None)
                lines[place] += _INDENT + (styled + padding if side == "<" else padding + styled)
        self._lines += [line.rstrip() for line in lines]

    def text(self, *, colour: bool = False) -> str:
        text = "\n".join(self._lines)
        return text if colour else click.unstyle(text)


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(each) in "WF") for each in text if not combining(each))
