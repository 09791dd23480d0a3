"""Every metric, defined once over counts. An undefined value is NaN."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.errors import InputError, nearest

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


class Counts(NamedTuple):
    """Weighted confusion counts: numbers, or arrays that broadcast together."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any
    unlabelled_alerts: Any = 0.0
    unlabelled: Any = 0.0
    cost: Any = 0.0
    periods: Any = 0
    overflowing: Any = 0.0  # periods with more alerts than the capacity

    @property
    def positives(self) -> Any:
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        return self.fp + self.tn

    @property
    def labelled(self) -> Any:
        return self.positives + self.negatives

    @property
    def alerts(self) -> Any:
        return self.tp + self.fp + self.unlabelled_alerts

    @property
    def size(self) -> Any:
        return self.labelled + self.unlabelled


@dataclass(frozen=True)
class Metric:
    """A ratio of two functions of the counts.

    One division of whole numbers is correctly rounded, so equal true values are equal doubles.
    Every metric is monotone in TP, FP and cost, which the search relies on for its bounds.
    """

    name: str
    ratio: Callable[[Counts], tuple[Any, Any]]
    higher_is_better: bool = True
    undefined_when: str = "no row is labelled"
    proportion: bool = False  # the numerator counts some of the denominator's rows
    total: bool = False  # grows with the number of rows
    load: bool = False  # grows with every alert, right or wrong
    bounds: tuple[float, float] = (0.0, 1.0)

    def __call__(self, counts: Counts) -> Any:
        top, bottom = self.ratio(counts)
        if isinstance(bottom, np.ndarray):
            return top / np.where(bottom > 0, bottom, np.nan)
        return top / (bottom if bottom > 0 else np.nan)


def _f_beta(beta: Fraction, c: Counts) -> tuple[Any, Any]:
    up, down = float(beta.numerator**2), float(beta.denominator**2)
    return (up + down) * c.tp, (up + down) * c.tp + up * c.fn + down * c.fp


def _net_benefit(risk: Fraction, c: Counts) -> tuple[Any, Any]:
    harm, benefit = float(risk.numerator), float(risk.denominator - risk.numerator)
    return benefit * c.tp - harm * c.fp, benefit * c.labelled


def _mcc(c: Counts) -> tuple[Any, Any]:
    margins = 1.0 * (c.tp + c.fp) * (c.tn + c.fn) * (1.0 * c.positives * c.negatives)
    return c.tp * c.tn - c.fp * c.fn, np.sqrt(np.maximum(margins, 0.0))


def _balanced_accuracy(c: Counts) -> tuple[Any, Any]:
    return c.tp * c.negatives + c.tn * c.positives, 2 * c.positives * c.negatives


def _youden(c: Counts) -> tuple[Any, Any]:
    return c.tp * c.tn - c.fp * c.fn, c.positives * c.negatives


def _f_metric(beta: str) -> Metric:
    ratio = partial(_f_beta, Fraction(beta))
    return Metric(f"f{float(beta):g}", ratio, undefined_when="there are no positives or alerts")


_NO_ALERTS = "no labelled row alerts"
_NO_POSITIVES = "there are no positives"
_NO_NEGATIVES = "there are no negatives"
_ONE_CLASS = "one class is absent"
_SIGNED = (-1.0, 1.0)
_COUNT = (0.0, np.inf)
_ANY = (-np.inf, np.inf)
_share = partial(Metric, proportion=True)

STANDARD: dict[str, Metric] = {
    each.name: each
    for each in (
        _share("accuracy", lambda c: (c.tp + c.tn, c.labelled)),
        Metric("balanced_accuracy", _balanced_accuracy, True, _ONE_CLASS),
        _share("precision", lambda c: (c.tp, c.tp + c.fp), True, _NO_ALERTS),
        _share("recall", lambda c: (c.tp, c.positives), True, _NO_POSITIVES),
        _share("specificity", lambda c: (c.tn, c.negatives), True, _NO_NEGATIVES),
        _share("npv", lambda c: (c.tn, c.tn + c.fn), True, "every labelled row alerts"),
        _share("fpr", lambda c: (c.fp, c.negatives), False, _NO_NEGATIVES),
        _share("fnr", lambda c: (c.fn, c.positives), False, _NO_POSITIVES),
        _f_metric("1"),
        _f_metric("2"),
        _f_metric("0.5"),
        Metric("youden", _youden, True, _ONE_CLASS, bounds=_SIGNED),
        Metric("mcc", _mcc, True, "all rows get one decision or have one label", bounds=_SIGNED),
        Metric(
            "lift",
            lambda c: (c.tp * c.labelled, (c.tp + c.fp) * c.positives),
            undefined_when=f"{_NO_ALERTS}, or {_NO_POSITIVES}",
            bounds=_COUNT,
        ),
        Metric("alerts", lambda c: (c.alerts, 1), False, total=True, load=True, bounds=_COUNT),
        _share("alert_rate", lambda c: (c.alerts, c.size), False, "there are no rows", load=True),
    )
}
COSTS: dict[str, Metric] = {
    "cost": Metric("cost", lambda c: (c.cost, 1), False, total=True, bounds=_ANY),
    "cost_per_row": Metric("cost_per_row", lambda c: (c.cost, c.labelled), False, bounds=_ANY),
}
MEAN_LOAD = Metric("alerts per period", lambda c: (c.alerts, c.periods), False, load=True)
OVERFLOW = Metric(
    "share of periods over capacity", lambda c: (c.overflowing, c.periods), False, load=True
)
SYNONYMS = {
    "sensitivity": "recall",
    "tpr": "recall",
    "true_positive_rate": "recall",
    "ppv": "precision",
    "positive_predictive_value": "precision",
    "tnr": "specificity",
    "true_negative_rate": "specificity",
    "negative_predictive_value": "npv",
    "false_positive_rate": "fpr",
    "false_negative_rate": "fnr",
    "miss_rate": "fnr",
    "f1_score": "f1",
    "youden_j": "youden",
    "youden_index": "youden",
    "informedness": "youden",
    "matthews_corrcoef": "mcc",
    "total_cost": "cost",
}
_DECIMAL = r"(\d{1,6}(?:\.\d{1,9})?|\.\d{1,9})"


@lru_cache(maxsize=256)
def metric(name: str) -> Metric:
    """The metric of this name or synonym, in any letter case."""
    key = re.sub(r"[\s-]+", "_", name.strip().lower())
    key = SYNONYMS.get(key, key)
    if found := STANDARD.get(key) or COSTS.get(key):
        return found
    if (match := re.fullmatch(f"f_?{_DECIMAL}", key)) and float(match[1]) > 0:
        return _f_metric(match[1])
    if (match := re.fullmatch(rf"net_benefit_?\(_?{_DECIMAL}_?\)", key)) and float(match[1]) < 1:
        ratio = partial(_net_benefit, Fraction(match[1]))
        return Metric(f"net_benefit({float(match[1]):g})", ratio, bounds=(-np.inf, 1.0))
    if key in ("auc", "roc_auc"):
        raise InputError(
            f"{name!r} is the same at every threshold, so it is reported but cannot choose one. "
            "Use a metric such as 'youden' or 'f1'."
        )
    known = [*STANDARD, *COSTS, "net_benefit(0.1)"]
    raise InputError(
        f"{name!r} is not a metric.{nearest(key, [*known, *SYNONYMS])} "
        f"The metrics are {', '.join(known)}."
    )
