"""The capacity exercise's five steps, each through the ordinary calls."""

from pathlib import Path
from typing import Any

import numpy as np

from cutline.api import Selection, TestResult, select
from cutline.counts.tally import Cut
from cutline.data.batch import Batch
from cutline.decision import number_text
from cutline.plan.plan import Plan
from cutline.views.format import counted, metric_text
from cutline.views.page import Page
from cutline.views.sentences import forecast_lines


def steps(plan: Plan, selection: Selection, result: TestResult, ledger: Path | None) -> Page:
    def varied(**changes: Any) -> Selection:
        other = Plan(**plan.to_dict() | changes)
        other.folder = plan.folder
        return select(other, ledger=ledger)

    tighter = varied(goal={"maximize": "recall", "require": ["alerts <= 2"]})
    silent = varied(search={"thresholds": [1.0]}).validation
    doubled = select(plan, ledger=ledger, volume=2)
    assert doubled.forecast is not None and selection.threshold is not None
    at_threshold = Batch(np.zeros(1, np.int8), {"score": np.array([selection.threshold])})
    alerts = Cut("score", selection.threshold).alerts(at_threshold)[0]
    test = result.test
    page = Page()
    page.section(
        "The five steps",
        [
            f"Capacity 4. {_outcome(selection)} Test TP {test.tp}, FP {test.fp}, TN {test.tn}, "
            f"FN {test.fn}; precision {metric_text('precision', test.metrics['precision'])} and "
            f"recall {metric_text('recall', test.metrics['recall'])}.",
            f"Capacity 2. {_outcome(tighter)}",
            f"A threshold above every score gives {counted(silent.tp + silent.fp, 'alert')}, so "
            f"precision is {metric_text('precision', silent.metrics['precision'])}: "
            "neither 0 nor 1.",
            f"A test row at exactly {number_text(selection.threshold)} "
            f"{'alerts' if alerts else 'does not alert'}.",
            " ".join(["Volume doubles.", *forecast_lines(doubled.forecast, doubled)]),
        ],
    )
    return page


def _outcome(selection: Selection) -> str:
    found = selection.validation
    return (
        f"Threshold {selection.threshold:.2f}: {counted(found.tp + found.fp, 'alert')}, "
        f"{found.tp} of {found.tp + found.fn} positives, recall {found.metrics['recall']:.2f}."
    )
