"""Alerts in each period against the capacity, and overflow as volume grows."""

from cutline.results.capacity import Load
from cutline.results.selection import Selection
from cutline.views.format import count_text, counted, percent_text
from cutline.views.report.blocks import Cell, Charts, Figures, Section, say
from cutline.views.report.charts import Axis, Chart, Mark, spread_ticks
from cutline.views.report.wording import Result, judged_on, share_text
from cutline.views.sentences import forecast_lines

_MOST_BARS = 200


def capacity(result: Result) -> Section:
    load = result.capacity
    if load is None:
        return Section("Capacity", [])
    per, cap = load.capacity.per, count_text(load.capacity.alerts)
    figures = {
        f"Flagged per {per}": Cell(
            count_text(round(load.mean, 1)), f"{count_text(load.most)} at most"
        ),
        f"Over the cap of {cap}": Cell(
            f"{load.periods_over:,}", f"of {counted(len(load.flagged), per)}"
        ),
    }
    if load.capacity.queued:
        figures["Alerts dropped"] = Cell(f"{load.dropped:,}", "counted as not alerting")
    figures["Recall ceiling"] = Cell(share_text(load.recall_ceiling), "for a perfect rule")
    usual, doubled = (percent_text(load.overflow[volume], 0) for volume in ("1", "2"))
    blocks = [
        Figures(figures),
        *say(
            f"At this volume, about {usual} of {per}s are forecast to go over the cap; "
            f"at twice the volume, {doubled}."
        ),
    ]
    if isinstance(result, Selection) and (forecast := result.forecast):
        blocks += say(
            f"At {forecast.volume:g} times the volume:", *forecast_lines(forecast, result)
        )
    blocks.append(Charts([load_chart(load), _overflow_chart(load)]))
    return Section("Capacity", blocks, judged_on(result)[0])


def load_chart(load: Load) -> Chart:
    """With very many periods, each bar is the busiest of several."""
    per, cap = load.capacity.per, load.capacity.alerts
    step = -(-len(load.flagged) // _MOST_BARS)
    bars = [max(load.flagged[at : at + step]) for at in range(0, len(load.flagged), step)]
    starts = load.starts[::step]
    if len(load.flagged) > 100:
        starts = [each[:10] for each in starts]
    places, width = range(len(bars)), 0.8 if len(bars) < 100 else 1.0
    marks = [
        Mark("bars", places, bars, "over the cap" * (max(bars) > cap), "second", width),
        Mark(
            "bars",
            places,
            [min(each, cap) for each in bars],
            "within it" if max(bars) > cap else "flagged",
            "main",
            width,
        ),
        Mark("level", y=[cap], label=f"cap of {count_text(cap)}", colour="alarm"),
    ]
    across = per.capitalize() if step == 1 else f"The busiest of every {step:,} {per}s"
    return Chart(
        f"Load per {per}",
        Axis(across, ticks=spread_ticks(starts, 3 if len(starts[0]) <= 10 else 2)),
        Axis("Rows flagged", low=0),
        marks,
    )


def _overflow_chart(load: Load) -> Chart:
    return Chart(
        "Overflow as volume grows",
        Axis("Volume, as a multiple of this split's"),
        Axis(f"{load.capacity.per.capitalize()}s over the cap", percent=True, low=0, high=1),
        [Mark("dotted", list(map(float, load.overflow)), list(load.overflow.values()), "forecast")],
    )
