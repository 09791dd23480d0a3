"""A selection, for the terminal."""

from cutline.decision import number_text
from cutline.results.evaluation import Evaluation
from cutline.results.selection import Candidate, Selection
from cutline.views import sections, sentences
from cutline.views.assurance import assurance_lines
from cutline.views.format import (
    counted,
    metric_text,
    score_texts,
)
from cutline.views.ledger import seal_lines
from cutline.views.page import Page

_MOST_CANDIDATES = 20


def selection_page(selection: Selection) -> Page:
    page = Page()
    page.heading(f"Selected: {selection.rule}")
    sections.rule(page, selection)
    page.say(sentences.goal(selection), selection.why)
    page.section("Look into this first", sentences.warnings(selection))
    _candidates(page, selection)
    in_sample = ", in-sample" * selection.in_sample
    page.heading(f"On validation ({counted(selection.validation.rows, 'row')}{in_sample})")
    sections.figures(page, selection, selection.validation, selection.require)
    page.heading("Against the baselines, on validation")
    sections.against_baselines(page, selection, selection.validation)
    sections.load(page, selection)
    if selection.forecast:
        page.heading(f"At {selection.forecast.volume:g} times the volume")
        page.say(*sentences.forecast_lines(selection.forecast, selection))
    page.section("What the test can show", assurance_lines(selection))
    sections.accounts(page, selection.rows)
    page.section("Limitations", selection.limitations)
    page.section("Ledger", seal_lines(selection))
    sections.provenance(page, selection)
    return page


def _candidates(page: Page, selection: Selection) -> None:
    name = selection.metric

    def value(found: Evaluation | None) -> str:
        return "" if found is None else metric_text(name, found.metrics[name], digits=2)

    ranked = sentences.ranking(selection)
    shown = {rule: selection.candidates[rule] for rule in ranked[:_MOST_CANDIDATES]}
    page.heading(f"Candidates, by {name}")
    rows = [
        [rule, _threshold(each), value(each.train), value(each.validation), _outcome(each)]
        for rule, each in shown.items()
    ]
    page.table(["rule", "threshold", "training", "validation", ""], rows, align="<<>><")
    for rule, each in shown.items():
        page.say(f"{rule}: {each.rejected}." if each.rejected else "", bullet="- ")
    near = ""
    if (span := selection.analysis.near_best) and span[0] != span[1] and not selection.certificate:
        near = f"Thresholds from roughly {' to '.join(score_texts(list(span)))} do about as well."
    more = len(ranked) - len(shown)
    page.say(
        f"{more:,} more are in --json." * bool(more),
        sentences.trials(selection),
        sentences.optimism(selection),
        near,
    )


def _threshold(candidate: Candidate) -> str:
    if candidate.rejected:
        return ""
    if candidate.threshold is None:
        return "nothing"
    return f"{'>=' if candidate.direction == 'higher' else '<='} {number_text(candidate.threshold)}"


def _outcome(candidate: Candidate) -> str:
    if candidate.rejected:
        return "rejected"
    standing = {True: "clearly worse", False: "not distinguishable from it", None: "lost"}
    notes = [standing[candidate.distinguishable] if candidate.lost else "winner"]
    notes += ["moved by validation"] * candidate.adjusted_on_validation
    notes += ["at the grid's edge"] * candidate.on_grid_edge
    return "; ".join(notes)
