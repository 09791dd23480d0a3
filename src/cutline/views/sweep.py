"""A file's sweep: as a short table, as JSON, and in full as CSV."""

from pathlib import Path
from typing import Any

import numpy as np

from cutline.atomic import replacing
from cutline.data.connection import Database, explained
from cutline.decision import condition_text, number_text
from cutline.metrics import Floats
from cutline.study.sweep_file import SweptFile
from cutline.views.format import count_text, counted, metric_text
from cutline.views.page import Page

_SHOWN = 20
_COUNTS = ("tp", "fp", "fn", "tn")


def sweep_page(swept: SweptFile) -> Page:
    plan, curve, best = swept.plan, swept.curve, swept.best
    [rule] = plan.rules.values()
    page = Page()
    terms = "".join(f", {each.text}" for each in plan.goal.requirements)
    page.heading(f"Best {plan.goal.metric.name}{terms}, in-sample")
    page.verbatim(condition_text(rule.score, rule.direction, swept.threshold))
    page.say(
        f"{rule.direction.capitalize()} scores alert.",
        f"A row is positive where {plan.data.label} is {curve.positive}.",
        f"There are {counted(best.rows, 'row')}, {best.unlabelled:,} unlabelled and",
        f"{best.missing_scores:,} without a score. The AUC is {metric_text('auc', swept.auc)}.",
    )
    places = _places(swept)
    names = list(dict.fromkeys(["precision", "recall", "fpr", *(m.name for m in plan.goal.named)]))
    values = {name: curve.metrics[name][places] for name in names}
    rows = [
        [
            number_text(float(curve.thresholds[place])),
            *(count_text(getattr(curve, cell)[place]) for cell in _COUNTS),
            *(metric_text(n, None if np.isnan(v[row]) else v[row]) for n, v in values.items()),
            "best" * bool(curve.thresholds[place] == swept.threshold),
        ]
        for row, place in enumerate(places)
    ]
    page.heading(f"{len(places):,} of {counted(len(curve), 'threshold')}")
    header = ["threshold", *map(str.upper, _COUNTS), *names, ""]
    page.table(header, rows, align="<" + ">" * (len(header) - 2) + "<")
    page.heading("Next")
    page.say(
        "These figures flatter the best threshold, which was picked on the same rows. For figures "
        "that hold on new rows, start a plan with `cutline init`. -o writes every threshold."
    )
    return page


def sweep_json(swept: SweptFile) -> dict[str, Any]:
    [rule] = swept.plan.rules.values()
    return {
        "format": 1,
        "score": rule.score,
        "direction": rule.direction,
        "positive": swept.curve.positive,
        "in_sample": True,
        "goal": str(swept.plan.goal),
        "threshold": swept.threshold,
        "best": swept.best,
        "auc": swept.auc,
        "curve": {name: values.tolist() for name, values in _columns(swept).items()},
    }


def write_sweep(swept: SweptFile, path: Path) -> None:
    with replacing(path, inputs=swept.inputs) as draft, explained(f"Cannot write {path}"):
        database = Database([draft])
        columns = {name: np.ascontiguousarray(each) for name, each in _columns(swept).items()}
        database.connection.register("curve", columns)
        table = database.connection.sql(
            "SELECT nullif(COLUMNS(*), 'nan'::DOUBLE) AS '\\0' FROM curve"
        )
        table.write_csv(str(draft), use_tmp_file=False)


def _columns(swept: SweptFile) -> dict[str, Floats]:
    named = {each.name: swept.curve.metrics[each.name] for each in swept.plan.goal.named}
    columns = swept.curve.columns() | named
    if swept.plan.data.weight is None:
        columns |= {name: columns[name].astype(np.int64) for name in (*_COUNTS, "alerts")}
    return columns


def _places(swept: SweptFile) -> list[int]:
    """All the thresholds if they are few; else even steps of recall, the ends and the best."""
    curve = swept.curve
    if len(curve) <= _SHOWN + 10:
        return list(range(len(curve)))
    steps = np.searchsorted(curve.tp, np.linspace(0, curve.tp[-1], _SHOWN + 1))
    best = np.flatnonzero(curve.thresholds == swept.threshold)
    return sorted({*steps.tolist(), *best.tolist(), len(curve) - 1})
