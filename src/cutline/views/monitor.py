"""Monitoring, for the terminal, and the wording that its report shares."""

from collections.abc import Sequence

from cutline.results.monitor import Alarm, Monitoring, Window
from cutline.views.format import (
    count_text,
    counted,
    difference_text,
    interval_text,
    metric_text,
    percent_text,
)
from cutline.views.page import Page

_MOST_ALARMS = 12
_MOST_PERIODS = 31


def monitor_page(found: Monitoring) -> Page:
    page = Page()
    page.heading(f"{headline(found)}: {found.rule}")
    page.verbatim(found.condition)
    page.say(*extent(found))
    page.section("Alarms", alarm_lines(found, _MOST_ALARMS))
    page.heading("Against validation")
    page.table(*figure_rows(found), align="<><>")
    if verdicts := found.overall.requirements:
        page.heading("Requirements, on all the rows")
        rows = [[text, verdict or "needs labels"] for text, verdict in verdicts.items()]
        page.table(["requirement", "verdict"], rows, align="<<")
    if load := found.capacity:
        per = load.capacity.per
        page.heading("Capacity")
        page.say(
            f"The rule flags {count_text(round(load.mean, 1))} rows per {per} on average and",
            f"{count_text(load.most)} at most. The cap is {count_text(load.capacity.alerts)}.",
            f"It is over the cap in {load.periods_over:,} of {counted(len(load.flagged), per)}",
            f"and drops {counted(load.dropped, 'alert')}." if load.capacity.queued else "here.",
        )
    if len(found.periods) > 1:
        page.heading(f"By {found.per}")
        header, rows = period_rows(found, found.periods[-_MOST_PERIODS:])
        page.table(header, rows, align=period_alignment(found, header))
        if len(rows) < len(found.periods):
            page.say(f"Those are the last {len(rows)}. The report and --json have them all.")
    page.section("Notes", found.notes)
    return page


def headline(found: Monitoring) -> str:
    return counted(len(found.alarms), "alarm") if found.alarms else "No alarm"


def extent(found: Monitoring) -> list[str]:
    overall, periods = found.overall, found.periods
    span = ""
    if found.per:
        span = f" in {counted(len(periods), found.per)} from {periods[0].start}"
    return [
        f"{counted(overall.rows, 'row')}{span}, {overall.labelled:,} with a label.",
        f"data.where left out {found.filtered:,} more." * bool(found.filtered),
        "On unchanged rows that meet the requirements, at most "
        f"{percent_text(found.false_alarm_rate, 0)} of runs raise an alarm.",
    ]


def alarm_lines(found: Monitoring, most: int) -> list[str]:
    """Those on all the rows come first."""

    def line(alarm: Alarm) -> str:
        return f"{alarm.period or 'All rows'}: {alarm.message}"

    rest = len(found.alarms) - most
    return [*map(line, found.alarms[:most]), *[f"And {rest:,} more."] * (rest > 0)]


def rate_names(found: Monitoring) -> list[str]:
    """The metrics that have a value here, and do not grow with the number of rows."""
    known = (name for name, value in found.overall.metrics.items() if value is not None)
    return [name for name in known if name not in ("alerts", "cost")]


def figure_rows(found: Monitoring) -> tuple[list[str], list[list[str]]]:
    new, old = found.overall, found.validation
    rows = [
        [
            name,
            metric_text(name, new.metrics[name]),
            interval_text(name, new.intervals[name]),
            metric_text(name, old.metrics[name]),
        ]
        for name in rate_names(found)
    ]
    if new.missing_scores or old.missing_scores:
        now, then = (percent_text(each.missing_scores / each.rows) for each in (new, old))
        rows.append(["missing scores", now, "", then])
    rows.append(["score shift (points)", _shift(new), "", ""])
    return ["", "new rows", "95% interval", "validation"], rows


def period_rows(found: Monitoring, periods: Sequence[Window]) -> tuple[list[str], list[list[str]]]:
    names = [name for name in ("precision", "recall") if found.overall.metrics[name] is not None]
    judged = _judged(found)
    raised: dict[str | None, dict[str, None]] = {}
    for alarm in found.alarms:
        raised.setdefault(alarm.period, {})[alarm.check.replace("_", " ")] = None
    rows = [
        [
            str(each.start),
            f"{each.rows:,}",
            count_text(each.flagged),
            metric_text("alert_rate", each.flag_rate),
            _shift(each),
            *(
                "" if (at := each.metrics[name]) is None else metric_text(name, at)
                for name in names
            ),
            *(each.requirements[text] or "" for text in judged),
            ", ".join(raised.get(each.start, ())),
        ]
        for each in periods
    ]
    return [
        str(found.per),
        "rows",
        "flagged",
        "share",
        "score shift",
        *names,
        *judged,
        "alarms",
    ], rows


def period_alignment(found: Monitoring, header: Sequence[str]) -> str:
    words = len(_judged(found)) + 1
    return "<" + ">" * (len(header) - words - 1) + "<" * words


def _judged(found: Monitoring) -> list[str]:
    return [text for text in found.periods[0].requirements if found.overall.requirements[text]]


def _shift(window: Window) -> str:
    shift = window.score_shift
    return "undefined" if shift is None else difference_text("alert_rate", round(shift, 3))
