"""Where every row went."""

from cutline.results.evaluation import Result


class SplitSummary(Result, frozen=True, kw_only=True):
    """Rows, not weights. The test's labels are None until it is opened."""

    rows: int
    positives: int | None = None
    negatives: int | None = None
    unlabelled: int | None = None
    first: str | None = None
    last: str | None = None
    periods: int | None = None


class Accounts(Result, frozen=True, kw_only=True):
    """`rows` is the sum of the splits and of the rows left out by `data.where` and `split.gap`."""

    by: str
    rows: int
    splits: dict[str, SplitSummary]
    filtered: int = 0
    gap: int = 0
