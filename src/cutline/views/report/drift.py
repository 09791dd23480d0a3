"""Stability over time, and the shift from training to validation."""

from cutline.results.analysis import Shift, Stability
from cutline.results.final import TestResult
from cutline.results.selection import Selection
from cutline.views.format import count_text, score_texts
from cutline.views.report.blocks import Block, Cell, Charts, Figures, Section, say
from cutline.views.report.charts import Axis, Chart, Mark, spread_ticks
from cutline.views.report.wording import Result, selection_of, share_text

_SMALL, _LARGE = 0.1, 0.25  # the customary readings of the population stability index


def over_time(result: Result) -> Section:
    splits = {"validation": selection_of(result).analysis.stability}
    splits |= {"test": result.analysis.stability} if isinstance(result, TestResult) else {}
    blocks: list[Block] = []
    for split, found in splits.items():
        if found:
            blocks += [*say(_spread(split, found)), Charts(_time_charts(split, found))]
    return Section("Stability over time", blocks)


def _spread(split: str, found: Stability) -> str:
    unit = {None: "part", 1: "day", 7: "week"}.get(found.days, f"{found.days}-day period")
    ranges = []
    for name in ("precision", "recall"):
        if known := [each for each in found.metrics[name] if each is not None]:
            ranges.append(f"{name} ran from {share_text(min(known))} to {share_text(max(known))}")
    positives = count_text(round(sum(found.positives) / sum(map(bool, found.rows))))
    return (
        f"On {split}, each {unit} has about {positives} positives"
        f"{'; ' * bool(ranges)}{', and '.join(ranges)}."
    )


def _time_charts(split: str, found: Stability) -> list[Chart]:
    places, metrics = range(len(found.starts)), found.metrics
    label = "Start of the period" if found.days else "Part of the split, in time order"
    across = Axis(label, ticks=spread_ticks(found.starts, 3 if found.days else 7))
    return [
        Chart(
            f"Precision and recall on {split}",
            across,
            Axis("Precision, recall", percent=True, low=0),
            [
                Mark("dotted", places, metrics["precision"], "precision"),
                Mark("dotted", places, metrics["recall"], "recall", "second"),
            ],
        ),
        Chart(
            f"Alerts and positives on {split}",
            across,
            Axis("Share of rows", percent=True, low=0),
            [
                Mark("dotted", places, metrics["alert_rate"], "alert rate"),
                Mark("dotted", places, found.positive_rate, "positive rate", "muted"),
            ],
        ),
    ]


def shift(selection: Selection) -> Section:
    found = selection.analysis.shift
    if found is None or selection.train is None:
        return Section("Shift", [])
    size = "small" if found.psi < _SMALL else "moderate" if found.psi < _LARGE else "large"
    alert_rates = (each.metrics["alert_rate"] for each in (selection.train, selection.validation))
    figures = {
        "Positive rate": _change(found.train_positive_rate, found.validation_positive_rate),
        "Alert rate": _change(*alert_rates),
        "Score shift (PSI)": Cell(f"{found.psi:.3f}", f"{size}, by the usual rule of thumb"),
    }
    if found.train[-1] or found.validation[-1]:
        figures["Without a score"] = _change(found.train[-1], found.validation[-1])
    charts = [Charts([_shift_chart(found)])] if found.edges else []
    return Section("Shift", [Figures(figures), *charts], "training to validation")


def _change(train: float | None, validation: float | None) -> Cell:
    return Cell(share_text(validation), f"from {share_text(train)} in training")


def _shift_chart(found: Shift) -> Chart:
    bins = range(len(found.edges) + 1)
    texts = score_texts(found.edges)
    ticks = spread_ticks(texts, max(2, 28 // max(map(len, texts))))
    return Chart(
        "Where the scores lie",
        Axis(
            "Score, in about tenths of validation", ticks={at + 0.5: t for at, t in ticks.items()}
        ),
        Axis("Share of rows", percent=True, low=0),
        [
            Mark("bars", [at - 0.2 for at in bins], found.train[:-1], "training", "muted", 0.38),
            Mark(
                "bars", [at + 0.2 for at in bins], found.validation[:-1], "validation", "main", 0.38
            ),
        ],
    )
