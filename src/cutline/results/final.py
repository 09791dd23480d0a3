"""The chosen rule on the test rows."""

from cutline.results.evaluation import Evaluation, Verdict
from cutline.results.seal import Status
from cutline.results.selection import Selection, Study

__all__ = ["Status", "TestResult"]


class TestResult(Study, frozen=True, kw_only=True):
    """Baselines, gains and capacity are on the test rows.

    Attributes
    ----------
    status
        "final" if these rows were never used before; "resplit" if some took part in an earlier
        selection; "development" if they had been opened for another decision.
    scaled_limits
        For each requirement on a total, its bound at the test's size.
    """

    __test__ = False  # not one of pytest's

    status: Status
    test: Evaluation
    requirements: dict[str, Verdict]
    scaled_limits: dict[str, float] = {}
    selection: Selection
