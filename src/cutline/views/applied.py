"""What `apply` did, for the terminal."""

from cutline.results.applied import Applied
from cutline.views.format import count_text, counted, percent_text
from cutline.views.page import Page

_MOST_PERIODS = 10


def applied_page(applied: Applied) -> Page:
    page = Page()
    page.heading(f"Applied: {applied.rule}")
    page.verbatim(applied.condition)
    page.say(
        f"{counted(applied.alerts, 'alert')} in {counted(applied.rows, 'row')}",
        f"({percent_text(applied.alerts / applied.rows)}), written to {applied.output}.",
        f"The score is missing in {counted(applied.missing_scores, 'row')}."
        * bool(applied.missing_scores),
    )
    if (capacity := applied.capacity) and applied.periods:
        over, per = applied.over_capacity, capacity.per
        mean = (applied.alerts + applied.dropped) / applied.periods
        page.heading("Capacity")
        page.say(
            f"The rule flags {count_text(round(mean, 1))} rows per {per} on average, against a cap",
            f"of {count_text(capacity.alerts)}. It is over the cap in {len(over):,} of",
            f"{counted(applied.periods, per)},",
            f"and the queue drops {counted(applied.dropped, 'alert')}."
            if capacity.queued
            else f'and under "{capacity.mode}" no alert is dropped.',
        )
        if busiest := sorted(sorted(over, key=over.__getitem__)[-_MOST_PERIODS:]):
            page.table([per, "flagged"], [[p, f"{over[p]:,}"] for p in busiest], align="<>")
            page.say("Those are the busiest; --json lists all." * (len(over) > len(busiest)))
    return page
