"""The plan's sections. Each description is also the remedy in errors and the JSON Schema's help."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field, structs

Direction = Literal["higher", "lower"]
MissingScore = Literal["no_alert", "alert"]
Ties = Literal["strictest", "loosest"]
Per = Literal["hour", "day", "week", "month"]
LabelValue = str | bool | int | float
SplitName = Literal["train", "validation", "test"]
SPLITS: tuple[SplitName, ...] = ("train", "validation", "test")


def _is(text: str) -> Meta:
    return Meta(description=text)


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class FileOptions(Section, frozen=True, kw_only=True):
    """Settings for files that can be read in more than one way."""

    sheet: Annotated[str | int | None, _is("a workbook's sheet: its name, or 1 for the first")] = (
        None
    )
    encoding: Annotated[str | None, _is('a text encoding, such as "windows-1252"')] = None
    delimiter: Annotated[str | None, _is('the separator between cells, such as ";"')] = None
    decimal: Annotated[Literal[".", ","] | None, _is('the decimal mark, "." or ","')] = None
    date_format: Annotated[str | None, _is('a strptime format, such as "%d/%m/%Y"')] = None
    columns: Annotated[
        tuple[str, ...] | None, _is("a list of column names, for a file with no header")
    ] = None


class Data(FileOptions, frozen=True, kw_only=True):
    """Where the rows are, and what their columns mean."""

    label: Annotated[str, _is('a column, or a condition such as "arr_delay > 60"')]
    path: Annotated[str | None, _is("a file or glob, relative to the plan")] = None
    train: Annotated[str | None, _is("a file or glob of training rows")] = None
    validation: Annotated[str | None, _is("a file or glob of validation rows")] = None
    test: Annotated[str | None, _is("a file or glob of test rows")] = None
    positive: Annotated[
        LabelValue | tuple[LabelValue, ...] | None, _is("the label value to alert on, or a list")
    ] = None
    negative: Annotated[
        LabelValue | tuple[LabelValue, ...] | None,
        _is("the label value, or a list, that counts as negative; the rest are unlabelled"),
    ] = None
    id: Annotated[str | None, _is("a column or expression that is unique to each row")] = None
    time: Annotated[str | None, _is("a column or expression giving each row's time")] = None
    timezone: Annotated[str, _is('an IANA zone, such as "America/New_York"')] = "UTC"
    entity: Annotated[str | None, _is("a column shared by rows that are not independent")] = None
    weight: Annotated[str | None, _is("a column or expression giving each row's weight")] = None
    where: Annotated[str | None, _is('a condition that rows must meet, such as "amount > 0"')] = (
        None
    )
    unavailable: Annotated[tuple[str, ...], _is("a list of columns unknown at decision time")] = ()
    missing_score: Annotated[MissingScore, _is('"no_alert" or "alert"')] = "no_alert"


class Split(Section, frozen=True, kw_only=True):
    """How one table becomes training, validation and test rows."""

    by: Annotated[
        Literal["time", "entity", "random", "order", "column"] | None,
        _is('"time", "entity", "random", "order" or "column"'),
    ] = None
    sizes: Annotated[
        tuple[float, float, float] | None,
        _is("the shares of train, validation and test, such as [0.6, 0.2, 0.2]"),
    ] = None
    validation_from: Annotated[str | float | None, _is("a date, such as 2024-07-01")] = None
    test_from: Annotated[str | float | None, _is("a date, such as 2024-10-01")] = None
    gap: Annotated[str | None, _is('a length of time, such as "7d" or "12h"')] = None
    column: Annotated[str | None, _is("a column holding train, validation or test")] = None
    seed: Annotated[int, Meta(ge=0, lt=2**63 - 1, description="a whole number from 0")] = 0
    stratify: Annotated[bool, _is("true or false")] = False


class Rule(Section, frozen=True, kw_only=True):
    """A score, and the side of the threshold that alerts."""

    score: Annotated[str, _is("a column or a row-wise SQL expression")]
    direction: Annotated[Direction, _is('"higher" or "lower"')] = "higher"


class Grid(Section, frozen=True, kw_only=True):
    """Evenly spaced thresholds."""

    start: Annotated[float, _is("the lowest threshold")] = field(name="from")
    to: Annotated[float, _is("the highest threshold")]
    step: Annotated[float, Meta(gt=0, description="a number above 0")]


class Search(Section, frozen=True, kw_only=True):
    """Which thresholds are tried, and how one is picked."""

    thresholds: Annotated[
        Literal["exact"] | tuple[float, ...] | Grid,
        _is('"exact", a list such as [0.5, 0.8], or { from = 0.25, to = 0.75, step = 0.05 }'),
    ] = "exact"
    ties: Annotated[Ties, _is('"strictest" or "loosest"')] = "strictest"
    method: Annotated[Literal["best", "bagged"], _is('"best" or "bagged"')] = "best"


class GoalSection(Section, frozen=True, kw_only=True):
    """What to optimize, under which requirements."""

    maximize: Annotated[str | None, _is('a metric, such as "recall"')] = None
    minimize: Annotated[str | None, _is('a metric, such as "cost"')] = None
    require: Annotated[str | tuple[str, ...], _is('a list such as ["precision >= 0.8"]')] = ()
    confidence: Annotated[float | None, _is("a number from 0.5 up to 1, such as 0.95")] = None


_Cost = Annotated[float | str, _is('a number, or an expression such as "amount"')]


class Costs(Section, frozen=True, kw_only=True):
    """The cost of each outcome, per row."""

    tp: _Cost = 0.0
    fp: _Cost = 0.0
    fn: _Cost = 0.0
    tn: _Cost = 0.0

    @property
    def cells(self) -> dict[str, float | str]:
        return structs.asdict(self)

    @property
    def vary(self) -> bool:
        """Whether any cost differs from row to row."""
        return any(isinstance(cost, str) for cost in self.cells.values())


class Capacity(Section, frozen=True, kw_only=True):
    """How many alerts can be handled in a period."""

    alerts: Annotated[float, Meta(gt=0, le=1e15, description="a number above 0, such as 40")]
    per: Annotated[Per, _is('"hour", "day", "week" or "month"')]
    mode: Annotated[
        Literal["average", "every", "first_come", "top"],
        _is(
            '"average" (the mean load fits), "every" (each period fits), "first_come" (later '
            'alerts are dropped) or "top" (the period\'s highest scores are kept)'
        ),
    ]
    share: Annotated[
        float, Meta(gt=0, le=1, description="the share of periods that must fit, such as 0.9")
    ] = 1.0

    @property
    def queued(self) -> bool:
        """Whether alerts past the cap are dropped."""
        return self.mode in ("first_come", "top")


class Report(Section, frozen=True, kw_only=True):
    """What to show besides the result."""

    slices: Annotated[tuple[str, ...], _is("a list of columns or conditions")] = ()
    notes: Annotated[tuple[str, ...], _is("a list of sentences")] = ()
    block: Annotated[str | None, _is('a number of days, such as "7d"')] = None


class Sections(Section, frozen=True, kw_only=True):
    """A cutline plan."""

    data: Annotated[Data, _is("a table with at least path and label")]
    rules: Annotated[
        dict[str, str | Rule],
        _is('a table of name = "SQL expression", or name = { score = "x", direction = "lower" }'),
    ]
    goal: Annotated[GoalSection, _is('a table such as { maximize = "f1" }')]
    split: Annotated[Split, _is('a table such as { by = "time" }')] = Split()
    search: Annotated[Search, _is('a table such as { thresholds = "exact" }')] = Search()
    costs: Annotated[Costs | None, _is('a table such as { fp = 10, fn = "amount" }')] = None
    capacity: Annotated[Capacity | None, _is("a table with alerts, per and mode")] = None
    baselines: Annotated[dict[str, str], _is('a table of name = "SQL condition"')] = {}
    report: Annotated[Report, _is('a table such as { slices = ["country"] }')] = Report()
