"""The spellings of dates and times. Each pattern means the same to Python and to DuckDB."""

import re
from dataclasses import replace
from typing import Any

from cutline.data.connection import explained, literal
from cutline.data.files.reading import Reading, TextColumn, let, matches

_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"[ T](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?"
_ZONED = "TIMESTAMP WITH TIME ZONE"
# What a plain cast to each type reads correctly.
ISO = {
    "DATE": _DATE,
    "TIMESTAMP": _DATE + _CLOCK,
    _ZONED: _DATE + _CLOCK + "(?:Z|[-+][01][0-9](?::[0-5][0-9])?)",
}

_N, _YEAR = "[0-9]{1,2}", "(?:[0-9]{4}|[0-9]{2})"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = f"{_N}(?:st|nd|rd|th)?"
# With points, a short year needs two-digit neighbours: 1.2.10 is a version.
_YEAR_LAST = rf"{_N}[-/]{_N}[-/]{_YEAR}|{_N}\.{_N}\.[0-9]{{4}}|[0-9]{{2}}\.[0-9]{{2}}\.[0-9]{{2}}"

# Patterns, with their formats once each separator is a space. `%y` comes before `%Y`, which
# would take 24 for the year 24.
_CERTAIN = {
    f"[0-9]{{4}}[-/.]{_N}[-/.]{_N}": ["%Y %m %d"],
    "(?:19|20)[0-9]{6}": ["%Y%m%d"],
    f"{_DAY}[-/. ]*{_MONTH}[-/., ]*{_YEAR}": ["%d %b %y", "%d %b %Y", "%d%b%y", "%d%b%Y"],
    f"{_MONTH}[-/. ]+{_DAY}[-/, ]+{_YEAR}": ["%b %d %y", "%b %d %Y"],
    f"[0-9]{{4}}[-/ ]{_MONTH}[-/ ]{_N}": ["%Y %b %d"],
}
_ORDERS = {
    "dmy": {_YEAR_LAST: ["%d %m %y", "%d %m %Y"]},
    "mdy": {_YEAR_LAST: ["%m %d %y", "%m %d %Y"]},
    "ymd": {"[0-9]{2}[-/][0-9]{2}[-/][0-9]{2}": ["%y %m %d"]},
}
_PARTS = ["day", "hour", "minute", "second", "half", "zone", "sign", "hours", "minutes"]
TIME = (
    "(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    f"({'|'.join([*_CERTAIN, _YEAR_LAST])})"
    "(?:(?:T|,? +)([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?"
    "(?:[ \u202f]?([ap])\\.?m\\.?)?"
    " ?(z|utc|gmt|(?:utc|gmt)?([-+])([01][0-9])(?::?([0-5][0-9]))?)?)?$"
)
_TIME = re.compile(TIME)


def is_time(cell: str) -> bool:
    return bool(_TIME.fullmatch(cell))


def survey_times(column: TextColumn, date_format: str | None) -> Reading:
    """Find how a column spells times. `date_format` is the user's setting."""
    orders = list(_ORDERS)
    if date_format:  # it settles the order for columns that it does not fit to the letter, too
        stated = "".join(re.findall("%-?([dmy])", date_format.replace("%Y", "%y")))
        orders = [stated] if stated in orders else orders
    days = ", ".join(f"{_day('day', order)} AS {order}" for order in orders)
    # Taking a cell apart is slow, so all the standard times of a day go as one.
    alike = f"""
        SELECT CASE WHEN {matches("cell", ISO["TIMESTAMP"])} THEN left(cell, 10) || ' 00:00'
            WHEN {matches("cell", ISO[_ZONED])} THEN left(cell, 10) || ' 00:00Z'
            ELSE cell END AS cell, count(*) AS n
        FROM {column.values} GROUP BY 1
    """
    groups = column.partial(f"""
        SELECT timed, zoned, [{", ".join(f"{order} IS NOT NULL" for order in orders)}],
            list_unique([{", ".join(orders)}]) > 1, sum(n), min(cell)
        FROM (SELECT *, {days} FROM (
            SELECT p.day AS day, p.hour != '' AS timed, p.zone != '' AS zoned,
                sum(n) AS n, min(cell) AS cell
            FROM (SELECT *, {_parts("cell")} AS p FROM ({alike})) GROUP BY ALL
        )) GROUP BY ALL
    """)
    total = sum(group[4] for group in groups)
    reading, read = _best(column, orders, groups)
    if date_format:
        stated_reading = _formatted(column, date_format)
        with explained(f"data.date_format = {date_format!r} cannot be used"):
            counts = column.partial(f"SELECT count({stated_reading.sql}) FROM {column.table}")
        if (fitting := sum(count for (count,) in counts)) >= read:
            reading, read = stated_reading, fitting
    return replace(reading, complete=read == total)


def _best(
    column: TextColumn, orders: list[str], groups: list[tuple[Any, ...]]
) -> tuple[Reading, int]:
    """The order of day and month that reads the most cells, and how many that is."""
    read = {
        (order, zoned): sum(n for _, has, fits, _, n, _ in groups if has == zoned and fits[place])
        for zoned in (False, True)
        for place, order in enumerate(orders)
    }
    order, zoned = max(read, key=lambda key: read[key])
    tied = [other for other in orders if read[other, zoned] == read[order, zoned]]
    unclear = [cell for *_, differs, _, cell in groups if differs]
    doubt = None
    if len(tied) > 1 and unclear:
        formats = " or ".join(f'"{_suggested(min(unclear), other)}"' for other in tied)
        doubt = (
            f"Column {column.name!r} holds {min(unclear)!r}, and nothing shows which part is the "
            f"day. Set data.date_format to {formats}."
        )
    timed = any(has_clock for has_clock, *_ in groups)
    kind = _ZONED if zoned else "TIMESTAMP" if timed else "DATE"
    sql = (
        f"CASE WHEN {matches(column.sql, ISO[kind])} THEN TRY_CAST({column.sql} AS {kind}) "
        f"ELSE {_value(column.cell, order, zoned)}::{kind} END"
    )
    return Reading(sql, kind, complete=False, doubt=doubt), read[order, zoned]


def _suggested(cell: str, order: str) -> str:
    year = "%Y" if re.match(f"{_N}.{_N}.[0-9]{{4}}", cell) else "%y"
    separator = next(character for character in cell if character in "-/.")
    return separator.join(year if part == "y" else f"%{part}" for part in order)


def _formatted(column: TextColumn, date_format: str) -> Reading:
    kind = "TIMESTAMP" if re.search("%-?[HIMSTXc]", date_format) else "DATE"
    kind = _ZONED if re.search("%[zZ]", date_format) else kind
    parsed = f"try_strptime({column.cell}, {literal(date_format)})"
    # `%Y` would take 24 for the year 24.
    sql = let("cutline_time", parsed, "if(year(cutline_time) >= 1000, cutline_time, NULL)")
    return Reading(f"{sql}::{kind}", kind, complete=False)


def _parts(cell: str) -> str:
    return f"regexp_extract({cell}, {literal(TIME)}, {_PARTS})"


def _day(text: str, order: str) -> str:
    short = rf"regexp_replace(lower({text}), '([0-9])(?:st|nd|rd|th)', '\1')"
    short = rf"regexp_replace({short}, '([a-z]{{3}})[a-z]+', '\1')"
    spaced = f"regexp_replace({short}, '[-/., ]+', ' ', 'g')"
    branches = " ".join(
        f"WHEN {matches(text, f'(?i){pattern}')} THEN try_strptime({spaced}, {formats})"
        for pattern, formats in (_ORDERS[order] | _CERTAIN).items()
    )
    return f"CASE {branches} END"


def _value(cell: str, order: str, zoned: bool) -> str:
    part = {name: f"cutline_part['{name}']" for name in _PARTS}
    number = {name: f"('0' || {sql})::BIGINT" for name, sql in part.items()}
    hour = (
        f"CASE WHEN {part['half']} = '' OR {number['hour']} > 12 THEN {number['hour']} "
        f"ELSE {number['hour']} % 12 + if(lower({part['half']}) = 'p', 12, 0) END"
    )
    offset = f"if({part['sign']} = '-', -1, 1) * (60 * {number['hours']} + {number['minutes']})"
    second = f"left('0' || replace({part['second']}, ',', '.'), 10)::DECIMAL(18, 6)"
    micros = (
        f"epoch_us({_day(part['day'], order)}) + ({second} * 1000000)::BIGINT "
        f"+ 60000000 * (60 * ({hour}) + {number['minute']} - {offset})"
    )
    make = "make_timestamptz" if zoned else "make_timestamp"
    body = f"CASE WHEN ({part['zone']} != '') = {zoned} THEN {make}({micros}) END"
    return let("cutline_part", _parts(cell), body)
