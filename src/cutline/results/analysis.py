"""The chosen rule in detail. Scores and thresholds are in the score's own units."""

from cutline.results.evaluation import Evaluation, Interval, Number, Result, Verdict


class Explorer(Result, frozen=True, kw_only=True):
    """Exact validation figures at a few hundred thresholds, strictest first, under any queue.

    Attributes
    ----------
    thresholds
        The first is None, which alerts on nothing.
    chosen
        The place of the chosen threshold in every list.
    feasible
        Whether every requirement is observed to hold on validation.
    """

    thresholds: list[float | None]
    chosen: int
    tp: list[Number]
    fp: list[Number]
    fn: list[Number]
    tn: list[Number]
    metrics: dict[str, list[Number | None]]
    feasible: list[bool]


class Band(Result, frozen=True, kw_only=True):
    """The validation rows with scores from `low` to `high`. None stands for an infinite score.

    Attributes
    ----------
    flagged
        Whether they are past the threshold.
    rows, positives
        Rows, not weights.
    hit_rate
        The weighted share of positives among those that are labelled.
    """

    low: float | None
    high: float | None
    flagged: bool
    rows: int
    positives: int
    hit_rate: float | None


class SliceValue(Result, frozen=True, kw_only=True):
    """The rule on the rows that have one value of a slice.

    Attributes
    ----------
    value
        As text. None is the missing value, or, with `pooled`, all values too rare to list.
    too_few
        Whether there are too few positives or negatives to compare it with the others.
    requirements
        A verdict on each requirement that is not on a total.
    """

    value: str | None
    pooled: bool = False
    evaluation: Evaluation
    too_few: bool
    requirements: dict[str, Verdict]


class Stability(Result, frozen=True, kw_only=True):
    """The rule in consecutive stretches of one split, empty ones included.

    Attributes
    ----------
    days
        The length of a stretch. None where time is a plain number: `starts` then numbers equal
        parts of the split's span.
    rows, positives
        Rows, not weights.
    """

    days: int | None
    starts: list[str]
    rows: list[int]
    positives: list[int]
    positive_rate: list[Number | None]
    metrics: dict[str, list[Number | None]]


class Shift(Result, frozen=True, kw_only=True):
    """How the scores and the positive rate moved from training to validation.

    Attributes
    ----------
    edges
        Validation's approximate deciles and the threshold, from the side that does not alert. A
        score at an edge belongs to the bin after it.
    train, validation
        The weighted share of rows in each bin, and last the share without a score.
    psi
        The population stability index of those shares, with half a row added to each bin.
    """

    edges: list[float]
    train: list[float]
    validation: list[float]
    psi: float
    train_positive_rate: float | None
    validation_positive_rate: float | None


class ReliabilityBin(Result, frozen=True, kw_only=True):
    """Labelled rows with like scores: their weighted mean score and share of positives."""

    low: float
    high: float
    rows: int
    positives: int
    predicted: float
    observed: float


class Calibration(Result, frozen=True, kw_only=True):
    """Scores between 0 and 1 read as probabilities, on validation rows with a label and a score.

    Attributes
    ----------
    brier, brier_constant
        The mean squared error of the scores, and of the positive rate given to every row.
    net_benefit, net_benefit_all
        The decision curve: at each of `risks`, that of alerting on scores at or past it, and that
        of alerting on every row.
    """

    bins: list[ReliabilityBin]
    brier: float
    brier_constant: float
    risks: list[float]
    net_benefit: list[float]
    net_benefit_all: list[float]


class RatePrecision(Result, frozen=True, kw_only=True):
    """Precision before any queue, if positives had this rate while recall and FPR stayed.

    Attributes
    ----------
    observed
        Whether this is the split's own rate.
    range
        From the adverse ends of the intervals of recall and FPR, to their favourable ends.
    """

    positive_rate: float
    observed: bool
    precision: float
    range: Interval


class Analysis(Result, frozen=True, kw_only=True):
    """A test result has only `slices`, `stability` and `other_rates`, at the chosen threshold.

    Attributes
    ----------
    near_best
        The lowest and highest of the run of explored thresholds around the chosen one that meet
        the requirements on validation, and are at most one standard error worse on the goal.
    bands
        On either side of the threshold, strictest first.
    slices
        By expression, each with its values from the most rows to the fewest.
    """

    explorer: Explorer | None = None
    near_best: tuple[float, float] | None = None
    bands: list[Band] = []
    slices: dict[str, list[SliceValue]] = {}
    stability: Stability | None = None
    shift: Shift | None = None
    calibration: Calibration | None = None
    other_rates: list[RatePrecision] = []
