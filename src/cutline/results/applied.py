"""What applying a rule to a file did."""

from cutline.plan.sections import Capacity
from cutline.results.evaluation import Result


class Applied(Result, frozen=True, kw_only=True):
    """Counts of rows. `status` is that of the rule: "untested", or its test's.

    Attributes
    ----------
    dropped
        Rows past the threshold that a full queue turned away.
    periods
        How many capacity periods there are from the first row's to the last row's.
    over_capacity
        The rows past the threshold in each period that has more of them than the cap.
    """

    format: int = 1
    rule: str
    condition: str
    status: str
    output: str
    rows: int
    alerts: int
    dropped: int
    missing_scores: int
    capacity: Capacity | None
    periods: int | None
    over_capacity: dict[str, int]
    notes: list[str]
