"""What a survey of a text column found out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cutline.data.connection import literal
from cutline.data.files.missing import is_missing, trimmed


@dataclass(frozen=True)
class TextColumn:
    """The column that the user calls `name`, which SQL finds as `sql` in `table`."""

    name: str
    sql: str
    table: str
    partial: Callable[[str], list[tuple[Any, ...]]]

    @property
    def cell(self) -> str:
        return trimmed(self.sql)

    @property
    def values(self) -> str:
        """A subquery of the trimmed cells that are not missing, in the column `cell`."""
        cells = f"SELECT {self.cell} AS cell FROM {self.table}"
        return f"(SELECT cell FROM ({cells}) WHERE NOT {is_missing('cell')})"


@dataclass(frozen=True)
class Reading:
    """Row-wise `sql` that gives a value of `type`, or null for a cell that it cannot read.

    `complete` says that it reads every cell and loses nothing. `doubt` is the message for a column
    that could as well be read in another way.
    """

    sql: str
    type: str
    complete: bool
    doubt: str | None = None


def matches(cell: str, pattern: str) -> str:
    """SQL for whether the whole of a cell fits a pattern."""
    return f"regexp_full_match({cell}, {literal(pattern)})"


def let(name: str, value: str, body: str) -> str:
    """SQL for `body`, in which `name` stands for `value`, computed once."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"
