"""What a report is made of, whatever it is written as. No text in a block is markup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from cutline.views.report.charts import Chart

Tone = Literal["", "good", "unsure", "bad", "quiet", "chosen"]

_TONES: dict[str, Tone] = {
    "met": "good",
    "better": "good",
    "inconclusive": "unsure",
    "failed": "bad",
    "worse": "bad",
}


@dataclass(frozen=True)
class Cell:
    """`note` goes under the text in small type. A `tone` makes the text a badge."""

    text: str
    note: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Row:
    cells: Sequence[str | Cell]
    tone: Tone = ""


@dataclass(frozen=True)
class Table:
    """`align` has "<" or ">" for each column. The first column names the row."""

    header: Sequence[str]
    rows: Sequence[Row]
    align: str
    title: str = ""

    def trimmed(self) -> "Table":
        """Without the columns that have nothing in them."""
        used = [at for at in range(len(self.header)) if any(row.cells[at] for row in self.rows)]
        rows = [Row([row.cells[at] for at in used], row.tone) for row in self.rows]
        align = "".join(self.align[at] for at in used)
        return Table([self.header[at] for at in used], rows, align, self.title)


@dataclass(frozen=True)
class Text:
    text: str
    tone: Tone = ""


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    tone: Tone = ""


@dataclass(frozen=True)
class Figures:
    """A few numbers in large type, by name."""

    values: dict[str, Cell]


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Chart]


@dataclass(frozen=True)
class Slider:
    """Moves through `stops`, and with them the cursor of each chart and the figures shown.

    Attributes
    ----------
    figures
        By name, the text at each stop.
    remarks
        A cell for each stop.
    """

    stops: Sequence[str]
    start: int
    figures: dict[str, Sequence[str]]
    remarks: Sequence[Cell]
    charts: Sequence[Chart]


Block = Table | Text | Code | Bullets | Figures | Charts | Slider


@dataclass(frozen=True)
class Section:
    """`scope` names the rows that its figures come from."""

    title: str
    blocks: Sequence[Block]
    scope: str = ""


@dataclass(frozen=True)
class Document:
    """`summary` is the first screen."""

    kind: str
    title: str
    status: Cell
    summary: Sequence[Block]
    sections: Sequence[Section] = ()
    footer: str = ""


def say(*sentences: str, tone: Tone = "") -> list[Block]:
    """A paragraph of those that are not empty, or nothing."""
    text = " ".join(filter(None, sentences))
    return [Text(text, tone)] if text else []


def bullets(items: Iterable[str], *, tone: Tone = "") -> list[Block]:
    listed = list(items)
    return [Bullets(listed, tone)] if listed else []


def badge(verdict: str, note: str = "") -> Cell:
    return Cell(verdict, note, _TONES.get(verdict, "quiet"))


def as_cell(cell: str | Cell) -> Cell:
    return Cell(cell) if isinstance(cell, str) else cell


def clipped(text: str, most: int = 200) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
