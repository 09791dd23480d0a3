"""What can be said beyond the rows at hand."""

from cutline.results.evaluation import Result


class AucTest(Result, frozen=True, kw_only=True):
    """DeLong's paired test. `z` is positive when the first AUC is the higher; `p` is two-sided."""

    z: float
    p: float


class Comparison(Result, frozen=True, kw_only=True):
    """The winning rule against the others, on validation.

    Attributes
    ----------
    distinguishable
        Whether each rule is clearly worse than the winner. None where there are too few clusters.
    optimism
        How much the winner's figure is likely flattered by being the best of several, in the units
        of the goal's metric. None where there was no choice.
    """

    distinguishable: dict[str, bool | None]
    optimism: float | None
