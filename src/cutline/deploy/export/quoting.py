"""Names and constants in each dialect. Text stays text, and doubles keep their last bit."""

import math
import re
from decimal import Decimal

from sqlglot import exp

from cutline.deploy.export.dialects import (
    BIGQUERY,
    DUCKDB,
    POSTGRES,
    SNOWFLAKE,
    SPARK,
    SQLITE,
    Dialect,
)
from cutline.deploy.export.terms import TIMES, Term, Untranslatable

_EXACT_INTEGERS = 2**53
_LARGEST_SHIFT = 62
_POSTGRES_NAME_BYTES = 63


def identifier(name: str, dialect: Dialect) -> str:
    if (
        not name
        or "\0" in name
        or (dialect is SPARK and "${" in name)  # Spark would substitute a variable
        or (dialect is BIGQUERY and re.search(r"[`\\\n\r]", name))
        or (dialect is POSTGRES and len(name.encode()) > _POSTGRES_NAME_BYTES)
    ):
        raise Untranslatable(f"the name {name!r}", "Rename it.")
    if dialect is SQLITE:  # it takes an unknown name in double quotes for a string
        return "`" + name.replace("`", "``") + "`"
    if dialect is SNOWFLAKE and name.isascii() and name.isidentifier():
        name = name.upper()  # as it stores names written without quotes
    return exp.to_identifier(name, quoted=True).sql(dialect.name)


def string(text: str, dialect: Dialect) -> str:
    if "\0" in text:
        raise Untranslatable("a null character in text")
    quoted = exp.Literal.string(text).sql(dialect.name)
    return quoted.replace("${", r"$\u007B") if dialect is SPARK else quoted


def comment(text: str) -> str:
    """A comment that `text` cannot end, and in which no driver finds a parameter."""
    return "/* " + re.sub(r"[^\w ,.()+-]", "_", text) + " */"


def double(value: float, dialect: Dialect) -> str:
    if dialect is SQLITE:
        return _sqlite_double(value)
    text = repr(value)
    if not math.isfinite(value):
        text = text.replace("nan", "NaN")
        text = text.replace("inf", "Infinity") if dialect is SPARK else text
    elif text != "-0.0" and dialect in (DUCKDB, SPARK, BIGQUERY):
        return text if "e" in text else f"{text}e0"
    return dialect.real.format(text=text)


def literal(term: Term, dialect: Dialect) -> str:
    value, kind = term.value, dialect.types.get(term.kind)
    if value is None:
        return f"CAST(NULL AS {kind})"
    if term.kind == "float":
        return double(value, dialect)
    if term.kind in TIMES:
        return f"CAST('{value}' AS {kind})"
    return string(value, dialect) if term.kind == "text" else str(value).upper()


def _sqlite_double(value: float) -> str:
    """SQLite misreads the last bit of some decimals, but divides whole numbers correctly."""
    if math.isnan(value):
        return "'NaN'"
    if math.isinf(value):
        return "9e999" if value > 0 else "-9e999"
    text = repr(value)
    top, bottom = Decimal(text).as_integer_ratio()
    if "e" not in text and len(text) < 10 and (top, bottom) == value.as_integer_ratio():
        return text
    places = max(0, -int(Decimal(text).as_tuple().exponent))
    top = top * 10**places // bottom
    if max(abs(top), 10**places) <= _EXACT_INTEGERS:
        return f"({top}.0 / {10**places})"
    fraction, exponent = math.frexp(value)
    shift = exponent - 53
    whole_steps, rest = divmod(abs(shift), _LARGEST_SHIFT)
    steps = [f"{'/' if shift < 0 else '*'} {2**n}" for n in [rest] + [_LARGEST_SHIFT] * whole_steps]
    return f"({comment(text)} CAST({int(fraction * _EXACT_INTEGERS)} AS REAL) {' '.join(steps)})"
