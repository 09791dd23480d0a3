"""Names and cells that several parts of the report share."""

from cutline.plan.goal import required_metrics
from cutline.results.evaluation import Evaluation
from cutline.results.final import TestResult
from cutline.results.selection import Selection
from cutline.views.format import PERCENT, interval_text, metric_text, percent_text
from cutline.views.report.blocks import Cell
from cutline.views.report.charts import Axis

Result = Selection | TestResult

_NAMES = {"auc": "AUC", "fpr": "FPR", "fnr": "FNR", "mcc": "MCC", "npv": "NPV"}


def selection_of(result: Result) -> Selection:
    return result.selection if isinstance(result, TestResult) else result


def judged_on(result: Result) -> tuple[str, Evaluation]:
    """The split whose figures lead the report, and those figures."""
    if isinstance(result, TestResult):
        return "test", result.test
    return "validation", result.validation


def leading_metrics(result: Result, *others: str) -> list[str]:
    """The goal's metric, those of the requirements, and `others`, each once."""
    named = required_metrics(selection_of(result).require)
    return list(dict.fromkeys([result.metric, *named, *others]))


def is_weighted(found: Evaluation) -> bool:
    return found.tp + found.fp + found.fn + found.tn + found.unlabelled != found.rows


def title(metric: str) -> str:
    return _NAMES.get(metric) or metric.replace("_", " ").capitalize()


def estimate(evaluation: Evaluation, metric: str) -> Cell:
    """A metric over its interval, or over the reason why it is undefined."""
    interval = evaluation.intervals.get(metric)
    note = evaluation.undefined.get(metric) or interval_text(metric, interval)
    return Cell(metric_text(metric, evaluation.metrics[metric]), note)


def share_text(share: float | None) -> str:
    return "undefined" if share is None else percent_text(share)


def metric_axis(metric: str) -> Axis:
    percent = metric in PERCENT
    return Axis(title(metric), percent, low=0 if percent else None)
