"""What the ledger knows about these rows."""

from typing import Literal

from cutline.results.evaluation import Number, Result, Verdict

Status = Literal["final", "resplit", "development"]


class Figures(Result, frozen=True, kw_only=True):
    """The counts, metrics and verdicts of a result, as the ledger holds them."""

    rows: int
    tp: Number
    fp: Number
    tn: Number
    fn: Number
    unlabelled: int
    metrics: dict[str, Number | None]
    requirements: dict[str, Verdict] = {}


class Event(Result, frozen=True, kw_only=True):
    """One record of the ledger.

    Attributes
    ----------
    record
        The name of its file.
    time
        In UTC, as ISO 8601.
    plan
        The name of the plan's file, if it had one.
    what
        The rule and its condition, or what else the rows were used for.
    rows
        The test rows opened, or the rows that a selection saw.
    reason
        What was given with `--reuse`.
    """

    record: str
    time: str
    kind: Literal["check", "selection", "opening", "revision", "replay"]
    plan: str | None
    what: str
    rows: int
    status: Status | None = None
    reason: str | None = None

    @property
    def when(self) -> str:
        """The time, to the minute, for a sentence."""
        return f"{self.time[:10]} {self.time[11:16]} UTC"


class Seal(Result, frozen=True, kw_only=True):
    """The history of the test rows.

    Attributes
    ----------
    opened
        The opening that this test result comes from.
    replayed
        Whether this result had been shown before.
    first, recosted
        For a revision, the figures at the first opening, and whether it is for a change in the
        costs instead of late labels.
    added
        Slices, baselines and requirements that the plan has gained since the opening.
    changed
        Other keys of the plan that have changed since.
    seen_share, seen_by
        The largest share of the test rows that one selection saw, and how many selections saw any.
    opened_share
        The share of the test rows that `openings` had opened.
    selections
        Earlier selections that held these rows back as their test: the latest, and their number in
        `selection_count`.
    conflicts
        Openings of the same rows that did not know of this one, as on another branch.
    notes
        Small overlaps, and what could not be checked.
    """

    opened: Event | None = None
    replayed: bool = False
    first: Figures | None = None
    recosted: bool = False
    added: list[str] = []
    changed: list[str] = []
    seen_share: float = 0.0
    seen_by: int = 0
    opened_share: float = 0.0
    selections: list[Event] = []
    selection_count: int = 0
    openings: list[Event] = []
    conflicts: list[Event] = []
    notes: list[str] = []


class Log(Result, frozen=True, kw_only=True):
    """Every record, oldest first. Each conflict lists first openings of the same test rows."""

    format: int = 1
    ledger: str
    events: list[Event]
    conflicts: list[list[Event]]


class Difference(Result, frozen=True, kw_only=True):
    """One thing that is not as it was recorded."""

    kind: Literal["plan", "data", "record", "numbers"]
    detail: str


class Verification(Result, frozen=True, kw_only=True):
    """A record against the plan and data as they are now.

    Attributes
    ----------
    recomputed
        Whether the figures were computed again. They are not if that could show a new result.
    """

    format: int = 1
    same: bool
    event: Event
    recomputed: bool
    differences: list[Difference]
