"""Parts of dates, differences between them, and the order and periods of a queue."""

from cutline.deploy.export.terms import (
    TIMES,
    Term,
    Untranslatable,
    arithmetic,
    convert,
    predicate,
    whole,
)
from cutline.plan.sections import Per

_CLOCK = ("hour", "minute", "second")
_OWN_NAMES = ("year", "quarter", "month", "day", "dayofweek", "isodow", "dayofyear", *_CLOCK)
PARTS = {name: name for name in _OWN_NAMES} | {
    "dayofmonth": "day",
    "dow": "dayofweek",
    "weekday": "dayofweek",
    "doy": "dayofyear",
}
# Each unit as a count of the next larger one, and how many of it that one holds.
_WITHIN = {
    "quarter": ("year", 4),
    "month": ("year", 12),
    "hour": ("day", 24),
    "minute": ("hour", 60),
    "second": ("minute", 60),
}


def wall_clock(time: Term, zone: str) -> Term:
    """A time as a clock in `zone` shows it. Dates and times without a zone stay as they are."""
    if time.kind not in TIMES:
        time = convert(time, "timestamp")
    return Term("local", "timestamp", (time,), zone) if time.kind == "zoned" else time


def part(name: str, time: Term, zone: str) -> Term:
    name, local = _part_named(name), wall_clock(time, zone)
    if name == "quarter":
        return arithmetic("idiv", arithmetic("add", part("month", local, zone), whole(2)), whole(3))
    if name == "isodow":
        days = arithmetic("add", part("dayofweek", local, zone), whole(6))
        return arithmetic("add", arithmetic("imod", days, whole(7)), whole(1))
    return Term(name, "int", (convert(local, "timestamp") if name in _CLOCK else local,))


def difference(unit: str, start: Term, end: Term, zone: str) -> Term:
    """The number of `unit` boundaries between two times."""
    unit = _part_named(unit)
    if unit not in ("year", "day", *_WITHIN):
        raise Untranslatable(f"date_diff in {unit}")
    if unit in _CLOCK and "zoned" in (start.kind, end.kind):
        raise Untranslatable(f"date_diff in {unit}s between times with a zone")
    return arithmetic("sub", *(_count(unit, wall_clock(time, zone)) for time in (end, start)))


def shifted(time: Term, sign: str, seconds: Term) -> Term:
    seconds = seconds if sign == "+" else arithmetic("mul", seconds, whole(-1))
    if time.kind == "zoned":
        return Term("later_instant", "zoned", (time, seconds))
    return Term("later", "timestamp", (convert(time, "timestamp"), seconds))


def comparable(term: Term) -> Term:
    """A value fit for ordering: times may be held as text, and text may have a collation."""
    if term.kind in TIMES:
        return Term("moment", term.kind, (term,))
    return Term("bytewise", "text", (term,)) if term.kind == "text" else term


def period(time: Term, per: Per, zone: str) -> Term:
    """A value shared by exactly those times that `Calendar.periods` puts together."""
    local = wall_clock(time, zone)
    if per == "day":
        return convert(local, "date")
    if per == "week":
        return arithmetic("sub", _count("day", local), part("isodow", local, zone))
    if per == "month" or time.kind != "zoned" or zone == "UTC":
        return _count(per, local)
    # Counting in UTC keeps a repeated hour apart; the carry serves zones such as +05:30.
    carry = predicate("<", part("minute", time, zone), part("minute", time, "UTC"))
    return arithmetic("add", _count("hour", wall_clock(time, "UTC")), convert(carry, "int"))


def _part_named(name: str) -> str:
    if found := PARTS.get(name.lower().removesuffix("s")):
        return found
    raise Untranslatable(f"the date part {name!r}")


def _count(unit: str, local: Term) -> Term:
    """The number of whole units since a fixed origin."""
    if unit == "day":
        return Term("days", "int", (convert(local, "date"),))
    own = part(unit, local, "UTC")
    if unit == "year":
        return own
    larger, size = _WITHIN[unit]
    return arithmetic("add", arithmetic("mul", _count(larger, local), whole(size)), own)
