"""Headings, sentences and tables for a terminal. Nothing added to a page is read as markup."""

import io
import shutil
import textwrap
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from cutline.views.format import plain

_MOST_COLUMNS = 100
_INDENT = "  "
_STYLES = {
    "met": "green",
    "better": "green",
    "inconclusive": "yellow",
    "failed": "bold red",
    "worse": "bold red",
}


class Page:
    """Sentences wrap. Tables and lines that people copy never do."""

    def __init__(self) -> None:
        self._blocks: list[Text | Table] = []
        self._width = min(shutil.get_terminal_size((_MOST_COLUMNS, 0)).columns, _MOST_COLUMNS)

    @classmethod
    def joined(cls, pages: Iterable["Page"]) -> "Page":
        """One page after another, with a line between them."""
        whole = cls()
        for page in pages:
            whole._blocks += [Text(f"\n{'-' * whole._width}\n", "dim")] * bool(whole._blocks)
            whole._blocks += page._blocks
        return whole

    def heading(self, text: str) -> None:
        self._blocks.append(Text("\n" * bool(self._blocks) + plain(text), "bold"))

    def verbatim(self, text: str) -> None:
        self._blocks.append(Text(_INDENT + plain(text), "bold cyan"))

    def say(self, *sentences: str, bullet: str = "") -> None:
        if text := " ".join(filter(None, sentences)):
            lines = textwrap.wrap(
                plain(text),
                max(self._width, 40),
                initial_indent=_INDENT + bullet,
                subsequent_indent=_INDENT + " " * len(bullet),
                break_long_words=False,
                break_on_hyphens=False,
            )
            self._blocks.append(Text("\n".join(lines)))

    def section(self, heading: str, items: Iterable[str]) -> None:
        """A list under a heading, or nothing if there are no items."""
        for place, item in enumerate(items):
            if not place:
                self.heading(heading)
            self.say(item, bullet="- ")

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], *, align: str) -> None:
        """`align` has "<" or ">" for each column. Columns with nothing in them are left out."""
        used = [place for place in range(len(header)) if any(row[place] for row in rows)]
        table = Table(box=None, padding=(0, 0, 0, len(_INDENT)), header_style="dim")
        for place in used:
            table.add_column(
                Text(plain(header[place])), justify="left" if align[place] == "<" else "right"
            )
        for row in rows:
            table.add_row(*(Text(plain(row[p]), _STYLES.get(row[p], "")) for p in used))
        self._blocks.append(table)

    def text(self, *, colour: bool = False) -> str:
        out = io.StringIO()
        console = Console(
            file=out,
            width=10_000,
            color_system="standard" if colour else None,
            force_terminal=colour,
            force_jupyter=False,
        )
        console.print(*self._blocks, sep="\n", soft_wrap=True)
        return "\n".join(line.rstrip() for line in out.getvalue().splitlines())
