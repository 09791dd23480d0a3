"""Monitoring as a page, or as Markdown."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from cutline.atomic import replacing
from cutline.results.monitor import Monitoring
from cutline.views import monitor
from cutline.views.report import html
from cutline.views.report.blocks import (
    Block,
    Cell,
    Charts,
    Code,
    Document,
    Row,
    Section,
    Table,
    badge,
    bullets,
    say,
)
from cutline.views.report.charts import Axis, Chart, Mark, Values, spread_ticks
from cutline.views.report.load import load_chart
from cutline.views.report.markdown import markdown
from cutline.views.report.wording import metric_axis

_FIRST_ALARMS = 8
_VERDICTS = ("met", "inconclusive", "failed")


def write_report(found: Monitoring, path: Path, *, inputs: Iterable[Path] = ()) -> None:
    """Write one self-contained page, or Markdown if the name ends in `.md`."""
    document = _document(found)
    text = markdown(document) if path.suffix.lower() == ".md" else html.page(document)
    with replacing(path, inputs=inputs) as draft:
        draft.write_text(text, "utf-8")


def _document(found: Monitoring) -> Document:
    header, rows = monitor.figure_rows(found)
    summary: list[Block] = [
        Code(found.condition),
        *say("This rule is untested." * (found.status == "untested"), tone="unsure"),
        *bullets(monitor.alarm_lines(found, _FIRST_ALARMS), tone="bad"),
        Table(header, list(map(Row, rows)), "<><>"),
    ]
    if verdicts := found.overall.requirements:
        judged = [Row([text, badge(each or "needs labels")]) for text, each in verdicts.items()]
        summary.append(Table(["Requirement", "On all the rows"], judged, "<<"))
    every = monitor.alarm_lines(found, len(found.alarms)) * (len(found.alarms) > _FIRST_ALARMS)
    sections = [
        Section("Notes", bullets(found.notes)),
        Section("Capacity", [Charts([load_chart(found.capacity)])] if found.capacity else []),
        Section(f"By {found.per}", _periods(found) if len(found.periods) > 1 else []),
        Section("Every alarm", bullets(every)),
    ]
    return Document(
        "Monitoring report",
        found.rule,
        Cell(
            monitor.headline(found),
            " ".join(filter(None, monitor.extent(found))),
            "bad" if found.alarms else "good",
        ),
        summary,
        [each for each in sections if each.blocks],
        f"Written by cutline {found.version} for the plan with SHA-256 {found.plan_sha256}.",
    )


def _periods(found: Monitoring) -> list[Block]:
    periods, old = found.periods, found.validation
    flagged, shifts = [p.flag_rate for p in periods], [p.score_shift for p in periods]
    charts = [
        _chart(found, Axis("Rows flagged", percent=True, low=0), flagged, old.flag_rate),
        _chart(found, Axis("Score shift", percent=True), shifts, 0.0),
    ]
    for name in monitor.rate_names(found):
        if name != "alert_rate":
            values = [each.metrics[name] for each in periods]
            charts.append(_chart(found, metric_axis(name), values, old.metrics[name]))
    header, rows = monitor.period_rows(found, periods)
    return [
        Charts(charts),
        *say(
            "The score shift is the largest gap from validation in the share of scores past",
            "one of its quantiles; above zero, scores moved towards alerting. Each verdict rests",
            "on that period's own 95% interval, so some fail by chance. Alarms allow for that.",
        ),
        Table(header, list(map(_row, rows)), monitor.period_alignment(found, header)),
    ]


def _row(cells: Sequence[str]) -> Row:
    *figures, alarms = cells
    badged = [badge(each) if each in _VERDICTS else each for each in figures]
    return Row([*badged, Cell(alarms, tone="bad") if alarms else ""])


def _chart(found: Monitoring, axis: Axis, values: Values, reference: float | None) -> Chart:
    starts = [str(each.start) for each in found.periods]
    raised = {alarm.period for alarm in found.alarms}
    places = [place for place, start in enumerate(starts) if start in raised]
    marks = [Mark("dotted" if len(starts) <= 60 else "line", range(len(starts)), values)]
    if reference is not None:
        marks.append(Mark("level", y=[reference], label="validation", colour="muted"))
    if places:
        marks.append(Mark("target", places, [values[each] for each in places], "alarm", "alarm"))
    across = Axis(str(found.per).capitalize(), ticks=spread_ticks(starts, 3))
    return Chart(axis.label, across, axis, marks)
