"""How one decision did on one set of rows."""

from typing import Literal

from msgspec import Struct

Number = int | float
Interval = tuple[float, float]
Verdict = Literal["met", "inconclusive", "failed"]


class Result(Struct, frozen=True, kw_only=True):
    """Base of every stored result. An undefined value is None, never NaN."""


class Evaluation(Result, frozen=True, kw_only=True):
    """`rows`, `unlabelled` and `missing_scores` count rows; the rest is weighted.

    Attributes
    ----------
    intervals, methods
        A 95% interval for each defined metric, and how it was made. Training figures have none.
    undefined
        Why each metric that is None has no value.
    precision_range
        The least and most that precision could be once the unlabelled alerts are known.
    dropped
        Rows past the threshold that a full queue turned away. They count as not alerting.
    """

    rows: int
    tp: Number
    fp: Number
    tn: Number
    fn: Number
    unlabelled: int = 0
    missing_scores: int = 0
    metrics: dict[str, Number | None]
    intervals: dict[str, Interval | None] = {}
    methods: dict[str, str] = {}
    undefined: dict[str, str] = {}
    precision_range: Interval | None = None
    dropped: int | None = None


class Gain(Result, frozen=True, kw_only=True):
    """The rule against another on the same rows, by the goal's metric.

    Attributes
    ----------
    estimate
        Positive when the rule is better, so for a metric that is minimized it is the saving.
    verdict
        None where there are too few clusters to say.
    positives_gained, positives_lost
        Positives that only the rule catches, and that only the other does.
    false_alerts_added, false_alerts_removed
        The same for negatives.
    """

    metric: str
    estimate: float | None
    interval: Interval | None
    method: str
    verdict: Literal["better", "worse", "inconclusive"] | None
    positives_gained: Number
    positives_lost: Number
    false_alerts_added: Number
    false_alerts_removed: Number
