"""The threshold explorer and the bands around the threshold, on validation alone."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np

from cutline.decision import number_text
from cutline.plan.goal import parse_requirement, required_metrics
from cutline.results.analysis import Band, Explorer
from cutline.results.selection import Selection
from cutline.views.format import count_text, metric_text, score_texts
from cutline.views.report.blocks import Block, Cell, Row, Section, Slider, Table, say
from cutline.views.report.charts import Axis, Chart, Mark, Values, spread_ticks
from cutline.views.report.wording import (
    leading_metrics,
    metric_axis,
    share_text,
    title,
)

T = TypeVar("T")
_MOST_FIGURES = 6


def thresholds(selection: Selection) -> Section:
    explorer, span = selection.analysis.explorer, selection.analysis.near_best
    near = ""
    if span and span[0] != span[1]:
        low, high = score_texts(list(span))
        near = f"Thresholds from roughly {low} to {high} do about as well here, or better."
    fitted = "The threshold was fitted on training, so it need not be the best."
    blocks = say(near, fitted * (selection.train is not None))
    if explorer and len(explorer.thresholds) > 1:
        blocks.append(_slider(selection, explorer))
    return Section("Threshold explorer", blocks + _bands(selection.analysis.bands), "validation")


def _slider(selection: Selection, explorer: Explorer) -> Slider:
    def rising(values: Sequence[T]) -> list[T]:
        return list(values[:: -1 if selection.direction == "higher" else 1])

    stops, feasible = rising(explorer.thresholds), rising(explorer.feasible)
    start = stops.index(selection.threshold)
    metrics = {name: rising(values) for name, values in explorer.metrics.items()}
    names = leading_metrics(selection, "alerts", "precision", "recall", "cost")
    usual = [name for name in ("alerts", "precision", "recall", "cost") if name in metrics]
    figures: dict[str, Sequence[str]] = {
        title(name): [metric_text(name, each) for each in metrics[name]]
        for name in list(dict.fromkeys(usual + names))
        if name in metrics
    }
    figures = dict(list(figures.items())[:_MOST_FIGURES])
    figures["Caught"] = [count_text(each) for each in rising(explorer.tp)]
    figures["False alerts"] = [count_text(each) for each in rising(explorer.fp)]
    remarks = [_remark(each, bool(selection.require)) for each in feasible]
    remarks[start] = Cell("the chosen threshold", tone="chosen")
    operator = ">=" if selection.direction == "higher" else "<="
    return Slider(
        ["alert on nothing" if at is None else f"{operator} {number_text(at)}" for at in stops],
        start,
        figures,
        remarks,
        _charts(selection, stops, metrics, feasible, start),
    )


def _remark(feasible: bool, required: bool) -> Cell:
    if not required:
        return Cell("not the chosen threshold", tone="quiet")
    return (
        Cell("meets the requirements", tone="good")
        if feasible
        else Cell("misses a requirement", tone="bad")
    )


def _charts(
    selection: Selection,
    stops: list[float | None],
    metrics: dict[str, list[float | None]],
    feasible: list[bool],
    start: int,
) -> list[Chart]:
    places, across = _threshold_axis(stops)
    allowed = []
    if selection.require and (spans := _spans(places, feasible)):
        allowed = [Mark("spans", spans, label="meets the requirements", colour="allowed")]

    def chart(heading: str, x: Axis, y: Axis, line: Mark, *others: Mark) -> Chart:
        chosen = Mark("target", [line.x[start]], [line.y[start]], "chosen")
        return Chart(heading, x, y, [line, *others, chosen], followed=line)

    def by_threshold(name: str) -> Chart:
        line = Mark("line", places, metrics[name])
        marks = [*allowed, *_limits(selection, name)]
        return chart(f"{title(name)} by threshold", across, metric_axis(name), line, *marks)

    precision, recall, fpr = (metrics[name] for name in ("precision", "recall", "fpr"))
    queued = selection.decision.capacity and selection.decision.capacity.queued
    chance = [] if queued else [Mark("dashed", fpr, fpr, "chance", "muted")]
    second = ["cost"] * ("cost" in metrics) + required_metrics(selection.require) + ["alerts"]
    names = list(dict.fromkeys([selection.metric, *second, "precision"]))[:2]
    return [
        *map(by_threshold, names),
        chart(
            "Precision and recall",
            metric_axis("recall"),
            metric_axis("precision"),
            Mark("line", recall, precision),
            *_limits(selection, "precision"),
        ),
        chart(
            "ROC curve, after the queue" if queued else "ROC curve",
            _fpr_axis(fpr, start),
            metric_axis("recall"),
            Mark("line", fpr, recall),
            *chance,
        ),
    ]


def _fpr_axis(rates: Values, chosen: int) -> Axis:
    """Logarithmic where the chosen point would otherwise lie on the other axis."""
    rate, most = rates[chosen] or 0.0, max(each or 0.0 for each in rates)
    if not 0 < rate < 0.02 * most:
        return Axis("False positive rate", percent=True, low=0)
    log_from = 10.0 ** math.floor(math.log10(max(rate, 1e-4)))
    return Axis("False positive rate, log scale", percent=True, low=0, log_from=log_from)


def _limits(selection: Selection, name: str) -> list[Mark]:
    texts = [text for text in selection.require if required_metrics([text]) == [name]]
    return [Mark("level", y=[parse_requirement(t).bound], label=t, colour="alarm") for t in texts]


def _threshold_axis(stops: list[float | None]) -> tuple[Values, Axis]:
    """To scale, unless that would crowd most thresholds into a corner."""
    known = [each for each in stops if each is not None]
    low, first, third, high = np.quantile(np.array(known) / 4, [0, 0.25, 0.75, 1])
    size = max(abs(low), abs(high))
    if 1e-3 < size < 1e9 and third - first >= 0.12 * (high - low) > 1e-3 * size:
        return stops, Axis("Threshold")
    ticks = spread_ticks([""] * len(known), 4)
    offset = int(stops[0] is None)
    texts = score_texts([known[int(place)] for place in ticks])
    labels = {place + offset: text for place, text in zip(ticks, texts, strict=True)}
    places = [None if each is None else place for place, each in enumerate(stops)]
    return places, Axis("Threshold (not to scale)", ticks=labels)


def _spans(places: Values, feasible: list[bool]) -> list[float]:
    """The first and last place of each feasible run."""
    known = [(place, met) for place, met in zip(places, feasible, strict=True) if place is not None]
    runs = [[place for place, _ in run] for met, run in groupby(known, lambda each: each[1]) if met]
    return [end for run in runs for end in (run[0], run[-1])]


def _bands(bands: list[Band]) -> list[Block]:
    ends = [end for band in bands for end in (band.low, band.high) if end is not None]
    texts: dict[float | None, str] = dict(zip(ends, score_texts(ends), strict=True))
    rows = []
    for band in bands:
        low, high = texts.get(band.low, "-inf"), texts.get(band.high, "inf")
        side = "past the threshold" if band.flagged else "short of it"
        figures = f"{band.rows:,}", f"{band.positives:,}", share_text(band.hit_rate)
        scores = Cell(low if low == high else f"{low} to {high}", side)
        rows.append(Row([scores, *figures], "chosen" if band.flagged else ""))
    header = ["Scores", "Rows", "Positives", "Hit rate"]
    return [Table(header, rows, "<>>>", "Either side of the threshold")] if rows else []
