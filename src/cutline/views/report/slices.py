"""The rule on each slice. Values are listed by size, never by how well they did."""

from cutline.results.analysis import SliceValue
from cutline.results.evaluation import Verdict
from cutline.views.format import count_text, counted
from cutline.views.report.blocks import Cell, Row, Section, Table, badge, clipped, say
from cutline.views.report.wording import (
    Result,
    estimate,
    is_weighted,
    judged_on,
    leading_metrics,
    title,
)

MOST_ROWS = 600  # over all slices
_MOST_METRICS = 4
_PER_ROW = {"alerts": "alert_rate", "cost": "cost_per_row"}  # totals only reflect a slice's size
_WORST_FIRST: tuple[Verdict, ...] = ("failed", "inconclusive", "met")


def slices(result: Result) -> Section:
    found = result.analysis.slices
    if not found:
        return Section("Slices", [])
    leading = leading_metrics(result, "precision", "recall", "alert_rate")
    names = list(dict.fromkeys(_PER_ROW.get(name, name) for name in leading))[:_MOST_METRICS]
    values = [each for listed in found.values() for each in listed]
    judged = any(each.requirements for each in values)
    header = ["Value", *map(title, names), *["Requirements"] * judged]
    room = len(values) if len(values) <= MOST_ROWS else MOST_ROWS // len(found)
    blocks = say(
        "Largest first, with 95% intervals.",
        "Those in grey have too few positives or negatives to compare with the others."
        * any(each.too_few for each in values),
        "Each slice is judged on its own, so among many, one may fail by chance." * judged,
    )
    for text, listed in found.items():
        shown = _shortlist(listed, room)
        rows = [_row(each, names, judged) for each in shown]
        align = "<" + ">" * len(names) + "<" * judged
        blocks.append(Table(header, rows, align, f"By {clipped(text)}"))
        if more := len(listed) - len(shown):
            blocks += say(f"{more:,} more values are in the JSON.", tone="quiet")
    return Section("Slices", blocks, judged_on(result)[0])


def _failed(value: SliceValue) -> bool:
    return "failed" in value.requirements.values()


def _shortlist(values: list[SliceValue], room: int) -> list[SliceValue]:
    """Those that fail a requirement are the last to be left out."""
    places = sorted(range(len(values)), key=lambda place: not _failed(values[place]))
    return [values[place] for place in sorted(places[:room])]


def _row(value: SliceValue, names: list[str], judged: bool) -> Row:
    found = value.evaluation
    name = "(all others)" if value.pooled else "(missing)" if value.value is None else value.value
    notes = [counted(found.rows, "row"), f"{count_text(found.tp + found.fn)} positive"]
    notes[-1] += " by weight" * is_weighted(found)
    notes += ["too few outcomes"] * value.too_few
    cells = [
        Cell(clipped(name, 80) if name.strip() else "(blank)", ", ".join(notes)),
        *(Cell("undefined") if found.metrics[n] is None else estimate(found, n) for n in names),
        *([_verdict(value)] if judged else []),
    ]
    return Row(cells, "bad" if _failed(value) else "quiet" if value.too_few else "")


def _verdict(value: SliceValue) -> Cell:
    worst = min(value.requirements.values(), key=_WORST_FIRST.index)
    texts = [text for text, verdict in value.requirements.items() if verdict == worst]
    named = worst == "failed" or len(texts) < len(value.requirements)
    return badge(worst, clipped(", ".join(texts), 80) * named)
