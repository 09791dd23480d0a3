"""Scores read as probabilities, and precision at other positive rates."""

import math

from cutline.results.analysis import Calibration
from cutline.results.selection import Selection
from cutline.views.format import interval_text, percent_text
from cutline.views.report.blocks import Cell, Charts, Row, Section, Table, say
from cutline.views.report.charts import Axis, Chart, Mark
from cutline.views.report.wording import Result, judged_on

_RARE = 0.01  # a bin with a lower mean score calls for logarithmic axes


def calibration(selection: Selection) -> Section:
    found = selection.analysis.calibration
    if found is None:
        return Section("Calibration", [])
    rows = [
        Row(
            [
                f"{each.low:g} to {each.high:g}",
                Cell(f"{each.rows:,}", f"{each.positives:,} positive"),
                percent_text(each.predicted),
                percent_text(each.observed),
            ]
        )
        for each in found.bins
    ]
    blocks = [
        *say(
            "The scores lie between 0 and 1, so they are read here as probabilities; the rule "
            f"does not need them to be. The Brier score is {found.brier:.3g}, against "
            f"{found.brier_constant:.3g} for giving every row the positive rate. Lower is better."
        ),
        Charts([_reliability(found), _decision_curve(found)]),
        Table(["Scores", "Rows", "Mean score", "Positive rate"], rows, "<>>>"),
    ]
    return Section("Calibration", blocks, "validation")


def _reliability(found: Calibration) -> Chart:
    predicted, observed = [b.predicted for b in found.bins], [b.observed for b in found.bins]
    top, log_from = min(1.1 * max(*predicted, *observed, 1e-6), 1.0), None
    if sum(each < 0.05 * top for each in predicted) >= 3 or top < _RARE:
        log_from = 10.0 ** math.floor(math.log10(max(min(predicted), 1e-4 * top)))
    scale = ", log scale" * bool(log_from)
    return Chart(
        "Reliability",
        Axis(f"Mean score{scale}", True, 0, top, log_from=log_from),
        Axis(f"Positive rate{scale}", True, 0, top, log_from=log_from),
        [
            Mark("dotted", predicted, observed, "bins of the table below"),
            Mark("dashed", [0, top], [0, top], "calibrated", "muted"),
        ],
    )


def _decision_curve(found: Calibration) -> Chart:
    best = max(*found.net_benefit, *found.net_benefit_all, 1e-6)
    useful = [
        risk
        for risk, gain in zip(found.risks, found.net_benefit, strict=True)
        if gain > 0.02 * best
    ]
    return Chart(
        "Decision curve",
        Axis("Risk at which an alert pays", True, 0, min(1.3 * max(useful, default=1.0), 1.0)),
        Axis("Net benefit", low=-0.2 * best, high=1.08 * best),
        [
            Mark("line", found.risks, found.net_benefit, "alert from that score"),
            Mark("line", found.risks, found.net_benefit_all, "on all", "second"),
            Mark("level", y=[0], label="on nothing", colour="muted"),
        ],
    )


def other_rates(result: Result) -> Section:
    rows = [
        Row(
            [
                f"{percent_text(each.positive_rate)}, as here"
                if each.observed
                else f"{each.positive_rate * 100:g}%",
                percent_text(each.precision),
                interval_text("precision", each.range),
            ],
            "chosen" if each.observed else "",
        )
        for each in result.analysis.other_rates
    ]
    queued = bool(result.decision.capacity and result.decision.capacity.queued)
    blocks = [
        *say(
            "Precision falls as positives grow rarer, even if recall and the false positive rate "
            "stay. The range joins the ends of those two intervals.",
            "These figures are for all flagged rows, before the queue drops any." * queued,
        ),
        Table(["If the positive rate is", "Precision", "Range"], rows, "<>>"),
    ]
    return Section("Other positive rates", blocks if rows else [], judged_on(result)[0])
