"""A frozen rule on newer rows."""

from typing import Literal

from cutline.plan.sections import Per
from cutline.results.capacity import Load
from cutline.results.evaluation import Interval, Number, Result, Verdict

Check = Literal["alert_rate", "scores", "missing_scores", "load", "requirement"]


class Alarm(Result, frozen=True, kw_only=True):
    """`period` is when it starts, or None for all the rows together."""

    check: Check
    period: str | None
    message: str


class Window(Result, frozen=True, kw_only=True):
    """The rule on the rows of one period, or on all of them.

    Attributes
    ----------
    rows, labelled, positives, missing_scores
        Rows, not weights.
    flagged, alerts
        The weight past the threshold, and what a queue keeps of it.
    flag_rate
        The share that is flagged.
    score_shift
        The largest difference from validation in the share of scores past one of its quantiles.
        It is positive where scores moved to the side that alerts.
    intervals, requirements
        95% intervals and their verdicts, as in a test. None where the labels are lacking.
    """

    start: str | None
    rows: int
    labelled: int
    positives: int
    missing_scores: int
    flagged: Number
    alerts: Number
    flag_rate: float | None
    score_shift: float | None
    metrics: dict[str, Number | None]
    intervals: dict[str, Interval | None]
    requirements: dict[str, Verdict | None]


class Monitoring(Result, frozen=True, kw_only=True):
    """Attributes mirror `cutline monitor --json`.

    Attributes
    ----------
    status
        That of the rule: "untested", or its test's.
    false_alarm_rate
        The most often that a run raises any alarm, on rows like validation's that meet the
        requirements.
    per, periods
        The periods that have rows. Without dates, `per` is None and the one period is `overall`.
    filtered
        Rows that `data.where` left out.
    """

    format: int = 1
    rule: str
    condition: str
    status: str
    alarms: list[Alarm]
    false_alarm_rate: float
    overall: Window
    validation: Window
    per: Per | None
    periods: list[Window]
    capacity: Load | None
    filtered: int
    notes: list[str]
    version: str
    plan_sha256: str
