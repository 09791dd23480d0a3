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


class Outlook(Result, frozen=True, kw_only=True):
    """What the test is likely to say about one requirement, if its rows are like validation's.

    Attributes
    ----------
    chance
        That its verdict will be "met".
    width
        The expected width of its 95% interval.
    """

    chance: float | None
    width: float | None


class Certificate(Result, frozen=True, kw_only=True):
    """At most 1 - `confidence` of studies certify a rule that misses on rows like validation's.

    Attributes
    ----------
    basis
        What was taken to be independent.
    approximate
        Whether the tests rest on an estimated effective sample size, for clusters or weights.
    """

    confidence: float
    requirements: list[str]
    basis: str
    approximate: bool


class CertifiedOption(Result, frozen=True, kw_only=True):
    """What the chosen rule would be under `goal.confidence`.

    Attributes
    ----------
    value
        The goal's metric on validation, at the certified threshold.
    refused
        Why nothing would be certified. `threshold` and `value` are then None.
    """

    confidence: float
    threshold: float | None = None
    value: float | None = None
    refused: str | None = None
