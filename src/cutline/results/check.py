"""The state of a study before its test is opened."""

from cutline.results.evaluation import Result
from cutline.results.findings import Finding
from cutline.results.selection import Selection
from cutline.results.splits import Accounts


class Check(Result, frozen=True, kw_only=True):
    """Each split's size, and the faults found, serious ones first.

    Attributes
    ----------
    selection
        What `select` would choose, with the outlook for the test.
    rejected
        Why there is none, for each rule.
    """

    format: int = 1
    rows: Accounts
    findings: list[Finding]
    selection: Selection | None
    rejected: dict[str, str] = {}
