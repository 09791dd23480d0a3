"""The spellings of numbers. Each pattern means the same to Python and to DuckDB."""

import re
from collections import Counter
from collections.abc import Iterable

from cutline.data.connection import literal
from cutline.data.files.reading import Reading, TextColumn, let, matches

_GAP = "[ \u00a0\u202f\u2009]"
_MINUS = "-\u2212\u2013"
_CURRENCY = "(?:[A-Z]{0,2}[$]|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)"
_EXPONENT = f"[eE][{_MINUS}+]?[0-9]+"
_INFINITY = "[-+]?(?i:inf|infinity)"
# Codes, which a double would damage: leading zeros, or more digits than it holds.
CODE = r"[-+]?(?:0[0-9]+(?:\.[0-9]+)?|[0-9]{16,}(?:\.0*)?)"


def _digits(mark: str) -> str:
    thousands = f"(?:[{'.' if mark == ',' else ','}'\u2019]|{_GAP})"
    western = f"[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+"
    indian = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    return f"(?:(?:{western}{indian}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"


def _number(mark: str) -> str:
    digits, sign = _digits(mark), f"[{_MINUS}+]"
    before = f"{_CURRENCY}{_GAP}?"
    amount = f"(?:{before}{digits}|{digits}(?:{_EXPONENT}|{_GAP}?(?:%|{_CURRENCY}))?)"
    return (
        rf"{sign}?{amount}|\({amount}\)|{amount}[{_MINUS}]"
        rf"|{before}(?:{sign}{digits}|\({digits}\))|{_INFINITY}"
    )


NUMBER = {mark: _number(mark) for mark in ".,"}


def is_number(cell: str) -> bool:
    return any(re.fullmatch(pattern, cell) for pattern in NUMBER.values())


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some of these cells cannot be read without."""
    shown = set()
    for cell in cells:
        for mark, other in ((".", ","), (",", ".")):
            if mark in cell and mark not in shown and re.fullmatch(NUMBER[mark], cell):
                shown.update([] if re.fullmatch(NUMBER[other], cell) else [mark])
    return shown


def survey_numbers(
    column: TextColumn, decimal: str | None, *, usual: str | None = None, points: bool = False
) -> Reading:
    """Find how a column spells numbers.

    `decimal` is the user's setting. Failing that and any sign in the column itself, the mark is
    the one `usual` in its file. With `points`, the format says that 1.234 is a fraction.
    """
    groups = column.partial(f"""
        SELECT {matches("cell", NUMBER["."])}, {matches("cell", NUMBER[","])},
            contains(cell, '.'), contains(cell, ','),
            regexp_matches(cell, '(?i)%|inf|[0-9.,]e[^u]'),
            {matches("cell", CODE)}, coalesce(TRY_CAST(cell AS BIGINT)::VARCHAR = cell, false),
            regexp_extract(cell, {literal(_CURRENCY)}), count(*), min(cell)
        FROM {column.values} GROUP BY ALL
    """)
    read: Counter[str] = Counter()
    either, currencies, fractional = [], set(), set()
    total, codes, integers = 0, False, True
    for point, comma, has_point, has_comma, scaled, code, integer, currency, rows, cell in groups:
        total += rows
        read.update({".": rows * point, ",": rows * comma})
        codes, integers = codes or code, integers and integer
        fractional |= {mark for mark, has in ((".", has_point), (",", has_comma)) if has or scaled}
        if point and comma and (has_point or has_comma):
            either.append(cell)
        if currency and (point or comma):
            currencies.add(currency)

    if read["."] != read[","]:
        usual = max(".,", key=lambda mark: read[mark])
    elif points and any("." in cell for cell in either):
        usual = None if usual == "," else "."
    mark = decimal or usual or "."
    if total and integers and codes:  # too long for a double, and exact as they are
        return Reading(f"TRY_CAST({column.sql} AS BIGINT)", "BIGINT", complete=True)

    doubt = None
    if either and not (decimal or usual):
        doubt = (
            f"Column {column.name!r} holds {min(either)!r}, which may have a decimal mark or a "
            'thousands separator. Set data.decimal to "." or ",".'
        )
    elif len(currencies) > 1:
        doubt = (
            f"Column {column.name!r} mixes the currencies {' and '.join(sorted(currencies))}. "
            "Convert the amounts to one currency."
        )
    sql, complete = _value(column.cell, mark), read[mark] == total and not codes
    if total and mark not in fractional and not codes:
        long = f"SELECT 1 FROM {column.table} WHERE abs({sql}) >= 1e15 LIMIT 1"
        if complete and not column.partial(long):
            return Reading(f"({sql})::BIGINT", "BIGINT", complete, doubt)
    return Reading(sql, "DOUBLE", complete, doubt)


def _value(cell: str, mark: str) -> str:
    text = "cutline_cell"
    digits = f"regexp_extract({text}, {literal(f'{_digits(mark)}(?:{_EXPONENT})?')})"
    signed = f"regexp_replace({digits}, '[{_MINUS}]', '-')"
    bare = f"replace(regexp_replace({signed}, '[^-0-9eE{mark}]', '', 'g'), ',', '.')"
    # Moving the exponent makes 7.3% the same double as 0.073, which dividing by 100 does not.
    size = f"TRY_CAST({bare} || if(contains({text}, '%'), 'e-2', '') AS DOUBLE)"
    negative = f"regexp_matches({text}, '^[^0-9]*[{_MINUS}(]|[{_MINUS}]$')"
    plain = f"-?[0-9]+(?:[{mark}][0-9]+)?|{_INFINITY}"
    return let(
        text,
        cell,
        f"CASE WHEN {matches(text, plain)} THEN TRY_CAST(replace({text}, ',', '.') AS DOUBLE) "
        f"WHEN {matches(text, NUMBER[mark])} THEN if({negative}, -1, 1) * {size} END",
    )
