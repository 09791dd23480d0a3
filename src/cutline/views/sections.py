"""The parts that the terminal's views of a selection and of a test have in common."""

from collections.abc import Iterable

from cutline.plan.goal import required_metrics
from cutline.results.evaluation import Evaluation
from cutline.results.selection import Study
from cutline.results.splits import Accounts
from cutline.views import sentences
from cutline.views.format import (
    count_text,
    counted,
    gain_text,
    interval_text,
    metric_text,
    percent_text,
)
from cutline.views.page import Page

_USUAL = ("precision", "recall", "alerts", "cost", "cost_per_row", "auc")
_CLINICAL = {"recall": "recall (sensitivity)", "precision": "precision (PPV)"}


def rule(page: Page, study: Study) -> None:
    page.verbatim(study.condition)
    page.say(*sentences.terms(study))


def figures(page: Page, study: Study, evaluation: Evaluation, requirements: Iterable[str]) -> None:
    """The metrics that the goal names and the usual ones, with their intervals."""
    required = required_metrics(requirements)
    halves = ("recall", "specificity") if study.metric in ("youden", "balanced_accuracy") else ()
    names = dict.fromkeys([study.metric, *required, *halves, *_USUAL])
    rows = [
        [
            _CLINICAL.get(name, name) if "specificity" in names else name,
            metric_text(name, evaluation.metrics[name]),
            evaluation.undefined.get(name) or interval_text(name, evaluation.intervals.get(name)),
        ]
        for name in names
        if name in evaluation.metrics
    ]
    page.table(["", "", "95% interval"], rows, align="<><")
    if method := evaluation.methods.get(study.metric):
        page.say(f"Interval for {study.metric}: {method}.")


def against_baselines(page: Page, study: Study, evaluation: Evaluation) -> None:
    def row(name: str, found: Evaluation) -> list[str]:
        cells = [count_text(each) for each in (found.tp, found.fp, found.fn, found.tn)]
        return [name, *cells, metric_text(study.metric, found.metrics[study.metric])]

    rows = [[*row(study.rule, evaluation), "", ""]]
    for name, found in study.baselines.items():
        gain = study.gain[name]
        verdict = "" if gain.estimate is None else gain.verdict or "too few clusters"
        rows.append([*row(name, found), gain_text(gain), verdict])
    change = "Gain" if study.goal.startswith("maximize") else "Saving"
    header = ["", "TP", "FP", "FN", "TN", study.metric, f"{change} (95% interval)", "The rule is"]
    page.table(header, rows, align="<>>>>><<")
    for name, baseline in study.baseline_rules.items():
        gain = study.gain[name]
        cases = (
            f"; the rule catches {counted(gain.positives_gained, 'positive')} that this one "
            f"misses, and misses {count_text(gain.positives_lost)} that this one catches"
        )
        page.say(f"{name}: {baseline.condition}{cases * bool(baseline.source)}.", bullet="- ")


def load(page: Page, study: Study) -> None:
    if (found := study.capacity) is None:
        return
    capacity, periods = found.capacity, len(found.flagged)
    page.heading("Capacity")
    ceiling = found.recall_ceiling
    page.say(
        f"The rule flags {count_text(round(found.mean, 1))} rows per {capacity.per} on average and "
        f"{count_text(found.most)} at most, against a cap of {count_text(capacity.alerts)}.",
        f"It is over the cap in {found.periods_over:,} of {counted(periods, capacity.per)}",
        f"and drops {counted(found.dropped, 'alert')}." if capacity.queued else "here.",
        f"The forecast is {percent_text(found.overflow['1'], 0)} of {capacity.per}s.",
        "" if ceiling is None else f"A perfect rule could reach {percent_text(ceiling)} recall.",
    )


def accounts(page: Page, rows: Accounts) -> None:
    page.heading(
        f"Rows ({rows.rows:,}, split {'at random' if rows.by == 'random' else 'by ' + rows.by})"
    )
    table = [
        [
            name,
            f"{split.rows:,}",
            "sealed" if split.positives is None else f"{split.positives:,}",
            f"{split.unlabelled:,}" if split.unlabelled else "",
            split.first or "",
            split.last or "",
        ]
        for name, split in rows.splits.items()
    ]
    for name, count in (("in split.gap", rows.gap), ("not data.where", rows.filtered)):
        table += [[name, f"{count:,}", "", "", "", ""]] * bool(count)
    page.table(["", "rows", "positives", "unlabelled", "from", "to"], table, align="<>>><<")


def provenance(page: Page, study: Study) -> None:
    page.heading("Provenance")
    rows = [
        ["plan SHA-256", study.plan_sha256],
        ["data SHA-256", study.data_sha256],
        ["seed", f"{study.seed}, cutline {study.version}"],
    ]
    for name, value in rows:
        page.say(f"{name} {value}")
