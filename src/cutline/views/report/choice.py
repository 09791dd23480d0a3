"""How the rule was chosen, and how it did in full."""

from msgspec.structs import replace

from cutline.results.evaluation import Evaluation
from cutline.results.selection import Candidate, Selection
from cutline.views import sentences
from cutline.views.assurance import assurance_lines
from cutline.views.format import count_text, counted, metric_text
from cutline.views.report.blocks import Cell, Row, Section, Table, bullets, clipped, say
from cutline.views.report.wording import (
    Result,
    estimate,
    judged_on,
    leading_metrics,
    selection_of,
    title,
)

MOST_CANDIDATES = 500
_MOST_TEXT = 120  # characters of a name or condition among many


def candidates(selection: Selection) -> Section:
    name = selection.metric

    ranked = sentences.ranking(selection)
    rows = [_candidate(selection, rule) for rule in ranked[:MOST_CANDIDATES]]
    header = ["Rule", f"{title(name)}, training", f"{title(name)}, validation", "AUC", "Outcome"]
    more = len(ranked) - len(rows)
    return Section(
        "Candidates",
        [
            *say(
                f"{clipped(selection.rule)} was chosen.",
                selection.why,
                sentences.optimism(selection),
            ),
            Table(header, rows, "<>>><").trimmed(),
            *say(
                sentences.trials(selection),
                f"The {more:,} weakest rules are only in the JSON." * bool(more),
                tone="quiet",
            ),
        ],
        "training and validation" if selection.train else "validation",
    )


def _candidate(selection: Selection, rule: str) -> Row:
    each, won = selection.candidates[rule], rule == selection.rule
    wanted = (
        (each.train, selection.metric),
        (each.validation, selection.metric),
        (each.validation, "auc"),
    )
    return Row(
        [
            Cell(clipped(rule, _MOST_TEXT), clipped(each.condition or each.score, _MOST_TEXT)),
            *(estimate(found, name) if found else "" for found, name in wanted),
            _outcome(each, won),
        ],
        "chosen" if won else "",
    )


def _outcome(candidate: Candidate, won: bool) -> Cell:
    if candidate.rejected:
        return Cell("rejected", clipped(candidate.rejected, 300), "quiet")
    notes = [clipped(candidate.lost)] if candidate.lost else []
    notes += ["threshold moved by validation"] * candidate.adjusted_on_validation
    notes += ["at the edge of the grid"] * candidate.on_grid_edge
    if won:
        return Cell("chosen", "; ".join(notes), "chosen")
    if candidate.distinguishable is None:
        return Cell("lost", "; ".join([*notes, "too few clusters to say how surely"]), "quiet")
    if candidate.distinguishable:
        return Cell("clearly worse", "; ".join(notes), "quiet")
    return Cell("not distinguishable", "; ".join(notes), "unsure")


def performance(result: Result) -> Section:
    """Every metric on every split that has been measured, and the cases behind each gain."""
    selection, (split, evaluation) = selection_of(result), judged_on(result)
    splits = {"Training": selection.train, "Validation": selection.validation}
    measured = {name: each for name, each in (splits | {split.title(): evaluation}).items() if each}
    usual = ("precision", "recall", "specificity", "npv", "accuracy", "f1", "mcc", "lift")
    names = leading_metrics(result, *usual, "alert_rate", "cost", "cost_per_row", "auc")
    rows = [
        Row([title(name), *(_figure(each, name) for each in measured.values())])
        for name in names
        if name in evaluation.metrics
    ]
    methods: dict[str, list[str]] = {}
    for name in names:
        if name in evaluation.methods:
            methods.setdefault(evaluation.methods[name], []).append(title(name))
    told = (f"{', '.join(listed)}: {method}." for method, listed in methods.items())
    return Section(
        "Performance",
        [
            _cases(result),
            Table(
                ["Metric", *measured], rows, "<" + ">" * len(measured), "At the chosen threshold"
            ),
            *say(f"How the {split} intervals were made.", *told, tone="quiet"),
        ],
    )


def _figure(evaluation: Evaluation, name: str) -> Cell | str:
    return estimate(evaluation, name) if name in evaluation.metrics else ""


def _cases(result: Result) -> Table:
    def counts(found: Evaluation) -> list[str]:
        alerts = metric_text("alerts", found.metrics["alerts"])
        return [alerts, *map(count_text, (found.tp, found.fp, found.fn, found.tn))]

    split, evaluation = judged_on(result)
    rows = [Row([clipped(result.rule), *counts(evaluation)], "chosen")]
    for name, found in result.baselines.items():
        gain = result.gain[name]
        gained, lost = counted(gain.positives_gained, "positive"), count_text(gain.positives_lost)
        traded = f"the rule gains {gained} and loses {lost}"
        rows.append(Row([Cell(clipped(name), traded), *counts(found)]))
    header = ["Rule", "Alerts", "Caught (TP)", "False (FP)", "Missed (FN)", "Cleared (TN)"]
    return Table(header, rows, "<>>>>>", f"Cases on {split}")


def assurance(result: Result) -> Section:
    """Once the test is open, its outlook is of no more interest, but a certificate still is."""
    selection = selection_of(result)
    if selection is not result:
        selection = replace(selection, test_status="spent", if_certified=None)
    return Section("Will it hold?", bullets(assurance_lines(selection)), "validation")
