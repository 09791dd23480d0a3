"""Alerts against the capacity to handle them."""

from cutline.plan.sections import Capacity
from cutline.results.evaluation import Number, Result


class Load(Result, frozen=True, kw_only=True):
    """The rule's alerts in each period of one split, empty periods included.

    Attributes
    ----------
    flagged
        Rows past the threshold in each period, before any queue drops some.
    mean, most, periods_over
        Of `flagged`.
    dropped
        Flagged rows that a full queue turned away.
    recall_ceiling
        The recall of a perfect rule under the same capacity.
    overflow
        The forecast share of periods over capacity, for multiples of this volume.
    """

    capacity: Capacity
    starts: list[str]
    flagged: list[Number]
    mean: float
    most: Number
    periods_over: int
    dropped: int
    recall_ceiling: float | None
    overflow: dict[str, float]


class Forecast(Result, frozen=True, kw_only=True):
    """The same threshold on `volume` times as many rows like validation's.

    Attributes
    ----------
    alerts, alerts_per_period
        Expected rows past the threshold.
    dropped
        Alerts that a queue would drop, if each period's load grew by `volume`.
    fits
        Whether the capacity, and any requirement on a total, would still hold. None without any.
    overflow
        The forecast share of periods over capacity.
    """

    volume: float
    alerts: float
    alerts_per_period: float | None = None
    overflow: float | None = None
    dropped: float | None = None
    fits: bool | None = None
    exceeded: list[str] = []
