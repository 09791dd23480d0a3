"""A split's rows: the SQL that finds them, and the classes of their labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cutline.data import labels
from cutline.data.batch import NEGATIVE, POSITIVE, UNLABELLED
from cutline.data.connection import literal
from cutline.data.scan import ScannedRows, scan
from cutline.data.source import Source
from cutline.data.split import PART
from cutline.errors import InputError
from cutline.plan.sections import SPLITS, SplitName
from cutline.results.splits import SplitSummary


@dataclass(frozen=True)
class Part:
    """The rows of one or more splits in one table.

    Attributes
    ----------
    span
        The first and last time.
    values
        The rows with each label value. None while the labels have not been read.
    """

    source: Source
    assigned: str
    splits: tuple[SplitName, ...]
    rows: int
    span: tuple[int, int] | None
    values: Counter[str | None] | None = None
    classes: Mapping[str | None, int] = field(default_factory=dict)

    @property
    def table(self) -> str:
        """SQL for these rows, with every loaded column, widened, and their position."""
        codes = [SPLITS.index(split) for split in self.splits]
        return f"(SELECT * FROM {self.assigned} WHERE {PART} BETWEEN {min(codes)} AND {max(codes)})"

    def scan(self, scores: Sequence[str], extra: Mapping[str, str] | None = None) -> ScannedRows:
        """These rows as batches. `extra` is SQL for further columns, of types that engines give."""
        assert self.values is not None, "the labels of a sealed test cannot be scanned"
        label = class_sql(self.source, self.classes)
        return scan(self.source, self.table, label, scores, extra or {})

    def count(self, label: int) -> int:
        return sum(
            n for value, n in (self.values or {}).items() if self.classes.get(value) == label
        )

    @property
    def periods(self) -> range:
        """The capacity periods from the first row's to the last row's."""
        capacity, calendar = self.source.plan.capacity, self.source.calendar
        if not (capacity and calendar and self.span):
            return range(0)
        first, last = (calendar.period(time, capacity.per) for time in self.span)
        return range(first, last + 1)

    def summary(self) -> SplitSummary:
        first, last = map(self.source.time_text, self.span) if self.span else (None, None)
        counts = [
            None if self.values is None else self.count(each)
            for each in (POSITIVE, NEGATIVE, UNLABELLED)
        ]
        return SplitSummary(
            rows=self.rows,
            positives=counts[0],
            negatives=counts[1],
            unlabelled=counts[2],
            first=first,
            last=last,
            periods=len(self.periods) or None,
        )


def label_values(source: Source, table: str) -> Counter[str | None]:
    values: Counter[str | None] = Counter()
    for value, rows in source.engine.partial(
        f"SELECT label::VARCHAR, rows FROM (SELECT {source.label.sql} AS label, count(*) AS rows "
        f"FROM {table} GROUP BY 1) LIMIT {labels.MAX_VALUES + 1}"
    ):
        values[value] += rows
    if len(values) > labels.MAX_VALUES:
        raise InputError(f"{source.label.expression} has over {labels.MAX_VALUES:,} values.")
    return values


def class_sql(source: Source, classes: Mapping[str | None, int]) -> str:
    cases = ["WHEN false THEN 0"]
    for label in (NEGATIVE, POSITIVE):
        values = [value for value, each in classes.items() if each == label and value is not None]
        if values:
            listed = ", ".join(f"{literal(value)}::{source.label.kind}" for value in values)
            cases.append(f"WHEN {source.label.sql} IN ({listed}) THEN {label}")
    return f"(CASE {' '.join(cases)} ELSE {UNLABELLED} END)"
