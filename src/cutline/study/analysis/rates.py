"""What precision would be where positives are rarer or more common."""

from cutline.inference.intervals import intervals
from cutline.metrics import STANDARD
from cutline.results.analysis import RatePrecision
from cutline.study.analysis.figures import steady
from cutline.study.contest import Contest

RATES = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5)
_RAREST = 1 / 500  # of the observed rate


def other_rates(contest: Contest) -> list[RatePrecision]:
    """Empty where a class is absent, or no labelled row is past the threshold."""
    decision = contest.flagged(contest.rules[contest.champion])
    counts = contest.evidence.counts(decision)
    metrics = {name: STANDARD[name] for name in ("recall", "fpr")}
    recalls, fprs = intervals(contest.evidence, decision, metrics)[0].values()
    if recalls is None or fprs is None or not counts.tp + counts.fp:
        return []
    recall, fpr = (float(each(counts)) for each in metrics.values())
    own = steady(counts.positives / counts.labelled)
    return [
        RatePrecision(
            positive_rate=rate,
            observed=rate == own,
            precision=_precision(rate, recall, fpr),
            range=(_precision(rate, recalls[0], fprs[1]), _precision(rate, recalls[1], fprs[0])),
        )
        for rate in sorted({own, *(each for each in RATES if each >= own * _RAREST)})
    ]


def _precision(rate: float, recall: float, fpr: float) -> float:
    hits = rate * recall
    return steady(hits / (hits + (1 - rate) * fpr)) if hits else 0.0
