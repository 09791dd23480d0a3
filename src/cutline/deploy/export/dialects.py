"""How each engine spells the operations, so that they give DuckDB's results.

A template names its arguments {0}, {1}, ... and may use {nan}, {inf}, {zone} and the dialect's
types. An operation with no template is refused. `inexact` lists those whose last bit depends on a
mathematical library other than the system's.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from cutline.deploy.export.terms import LOGARITHMS

COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
_APPROXIMATED = ("exp", "pow", *LOGARITHMS)


@dataclass(frozen=True)
class Dialect:
    """`let` binds {name} to {value} in {body}; `real` writes the {text} of any double."""

    name: str
    types: Mapping[str, str]
    templates: Mapping[str, str]
    real: str
    let: str | None
    inexact: tuple[str, ...] = ()


def _extract(**fields: str) -> dict[str, str]:
    return {op: f"CAST(EXTRACT({field} FROM {{0}}) AS {{int}})" for op, field in fields.items()}


def _logarithm(function: str) -> str:
    return (
        f"CASE WHEN {{0}} > 0 THEN {function}({{0}}) "
        "WHEN {0} = 0 THEN -{inf} WHEN {0} < 0 THEN {nan} END"
    )


def _division(signed_infinity: str) -> str:
    return f"CASE WHEN {{1}} = 0 THEN {{0}} * {signed_infinity} ELSE {{0}} / NULLIF({{1}}, 0) END"


def _round_to(nearest: str) -> str:
    """{0} to the nearest multiple of 1 / {1}. `nearest` need not get halves right.

    Where the scaled value is a half, Dekker's exact product says on which side the true one lies.
    """
    scaled, high = "({0} * {1})", "({0} * 134217729 - ({0} * 134217729 - {0}))"
    error = f"({high} * {{1}} - {scaled}) + ({{0}} - {high}) * {{1}}"
    rounded = nearest.format(scaled)
    return (
        f"CASE WHEN ABS({scaled}) = {{inf}} THEN {{0}} "
        f"WHEN ABS({scaled} - {rounded}) <> 0.5 THEN {rounded} / {{1}} "
        f"WHEN SIGN({{0}}) * ({error}) < 0 THEN SIGN({{0}}) * (ABS({scaled}) - 0.5) / {{1}} "
        f"ELSE SIGN({{0}}) * (ABS({scaled}) + 0.5) / {{1}} END"
    )


def _later(template: str) -> dict[str, str]:
    """{1} seconds after {0}, which may have a zone or not."""
    return {"later": template, "later_instant": template}


_TYPES = {
    "bool": "BOOLEAN",
    "int": "BIGINT",
    "float": "DOUBLE",
    "text": "TEXT",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "zoned": "TIMESTAMPTZ",
}
_STANDARD = {
    **{op: f"({{0}} {op} {{1}})" for op in COMPARISONS},
    **{op: f"{op.upper()}({{0}})" for op in ("abs", "floor", "ceil", "trunc", "round", "length")},
    **{op: f"{op.upper()}({{0}}, {{1}})" for op in ("coalesce", "nullif", "least", "greatest")},
    **{op: f"{op.upper()}({{0}}, {{1}})" for op in ("trim", "ltrim", "rtrim")},
    **_extract(year="YEAR", month="MONTH", day="DAY", hour="HOUR", minute="MINUTE"),
    **_extract(second="SECOND", dayofweek="DOW", dayofyear="DOY"),
    **_later("({0} + INTERVAL '1' SECOND * {1})"),
    "add": "({0} + {1})",
    "sub": "({0} - {1})",
    "mul": "({0} * {1})",
    "plain_div": "({0} / {1})",
    "div": _division("(ATAN2({1}, -1) * {inf})"),  # ATAN2 tells -0.0 from 0.0
    "idiv": "({0} / {1})",
    "imod": "MOD({0}, {1})",
    "neg": "(-{0})",
    "sqrt": "CASE WHEN {0} < 0 THEN {nan} ELSE SQRT({0}) END",
    "exp": "EXP({0})",
    "ln": _logarithm("LN"),
    "pow": "POWER({0}, {1})",
    "round_to": _round_to("ROUND({0})"),
    "and": "({0} AND {1})",
    "or": "({0} OR {1})",
    "not": "(NOT {0})",
    "same": "({0} IS NOT DISTINCT FROM {1})",
    "is_null": "({0} IS NULL)",
    "without_nan": "NULLIF({0}, {nan})",
    "widen": "CAST({0} AS {int})",
    "from_bool": "CAST({0} AS {int})",
    "to_float": "CAST({0} AS {float})",
    "rint": (  # halves go to the even neighbour
        "CAST(CASE WHEN ABS({0} - TRUNC({0})) = 0.5 THEN 2 * ROUND({0} / 2) "
        "ELSE TRUNC({0}) + TRUNC(2 * ({0} - TRUNC({0}))) END AS {int})"
    ),
    "concat": "({0} || {1})",
    "substring": "SUBSTR({0}, {1}, {2})",
    "like": "({0} LIKE {1})",
    "escaped_like": "({0} LIKE {1})",
    "bytewise": "{0}",
    "moment": "{0}",
    "to_date": "CAST({0} AS DATE)",
    "to_timestamp": "CAST({0} AS {timestamp})",
    "days": "({0} - DATE '1970-01-01')",
    "local": "({0} AT TIME ZONE {zone})",
}

DUCKDB_LET = "list_transform([{value}], lambda {name}: {body})[1]"
DUCKDB = Dialect(
    name="duckdb",
    types=_TYPES,
    real="'{text}'::DOUBLE",
    let=DUCKDB_LET,
    templates={
        **_STANDARD,
        **{op: f"{op.upper()}({{0}})" for op in ("sqrt", "lower", "upper", *LOGARITHMS)},
        "div": "({0} / {1})",
        "idiv": "({0} // {1})",
        "round_to": "ROUND({0}, CAST(LOG10({1}) AS INTEGER))",
        "fmod": "CASE WHEN {1} = 0 THEN {0} * {nan} ELSE {0} % {1} END",
        "rint": "CAST({0} AS BIGINT)",
        "escaped_like": r"({0} LIKE {1} ESCAPE '\')",
    },
)

POSTGRES = Dialect(
    name="postgres",
    types=_TYPES | {"float": "float8"},
    real="'{text}'::float8",
    # OFFSET stops the planner from copying the value back into each place that uses it.
    let="(SELECT {body} FROM (SELECT {value} AS {name} OFFSET 0) AS {name}_row)",
    templates={
        **_STANDARD,
        "exp": (  # past these bounds PostgreSQL raises
            "CASE WHEN {0} > 709.782712893384 THEN {0} * {inf} "
            "WHEN {0} < -745.1332191019411 THEN 0 ELSE EXP({0}) END"
        ),
        "log10": _logarithm("LOG"),
        "round": (
            "CASE WHEN ABS({0} - TRUNC({0})) = 0.5 THEN {0} + SIGN({0}) / 2 ELSE ROUND({0}) END"
        ),
        "rint": "CAST({0} AS BIGINT)",
        "from_bool": "{0}::int::bigint",
        "trim": "BTRIM({0}, {1})",
        "bytewise": '(CAST({0} AS TEXT) COLLATE "C")',
        "second": "CAST(FLOOR(EXTRACT(SECOND FROM {0})) AS BIGINT)",
    },
)

# SQLite rounds times to milliseconds, so the fraction of a second is handled apart.
_WHOLE_SECONDS = "SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')"
_FRACTION = "SUBSTR({0}, 20, LENGTH({0}) - LENGTH(" + _WHOLE_SECONDS + "))"
_SQLITE_ROUND = (  # its own rounds 0.49999999999999994 up
    "CASE WHEN ABS({0} - TRUNC({0})) >= 0.5 THEN TRUNC({0}) + SIGN({0}) ELSE TRUNC({0}) END"
)
_STRFTIME = {"year": "Y", "month": "m", "day": "d", "hour": "H", "minute": "M", "second": "S"}

SQLITE = Dialect(
    name="sqlite",
    types=dict.fromkeys(_TYPES, "TEXT") | {"bool": "INTEGER", "int": "INTEGER", "float": "REAL"},
    real="{text}",
    let="(SELECT {body} FROM (SELECT {value} AS {name}))",
    inexact=("log10", "log2"),
    templates={
        **_STANDARD,
        **{
            op: f"CAST(STRFTIME('%{code}', SUBSTR({{0}}, 1, 19)) AS INTEGER)"
            for op, code in (_STRFTIME | {"dayofweek": "w", "dayofyear": "j"}).items()
        },
        **_later(f"(DATETIME({_WHOLE_SECONDS}, {{1}} || ' seconds') || {_FRACTION})"),
        "neg": "({0} * -1)",  # its own minus sign never gives -0.0
        "abs": "(ABS({0}) + 0)",  # and its ABS keeps it
        "div": _division("POWER({1}, -1)"),
        "imod": "({0} % {1})",
        "fmod": "MOD({0}, {1})",
        "sqrt": "SQRT({0})",
        "round": _SQLITE_ROUND,
        "round_to": _round_to(_SQLITE_ROUND),
        "least": "COALESCE(MIN({0}, {1}), {0}, {1})",
        "greatest": "COALESCE(MAX({0}, {1}), {0}, {1})",
        "same": "({0} IS {1})",
        "without_nan": "{0}",
        "from_bool": "{0}",
        "like": "({0} GLOB {1})",
        "bytewise": "({0} COLLATE BINARY)",
        "moment": (
            f"(STRFTIME('%s', {_WHOLE_SECONDS}) * 1000000 "
            "+ CAST(ROUND(CAST('0' || SUBSTR({0}, 20) AS REAL) * 1000000) AS INTEGER))"
        ),
        "to_date": "SUBSTR({0}, 1, 10)",
        "to_timestamp": "{0}",
        "days": "(STRFTIME('%s', {0}) / 86400)",
        "local": f"DATETIME({_WHOLE_SECONDS})",
    },
)

# Spark's own FLOOR and CEIL give integers, which hold neither NaN nor large values.
_SPARK_FLOOR = "CASE WHEN RINT({0}) > {0} THEN RINT({0}) - 1 ELSE RINT({0}) END"
_SPARK_CEIL = "CASE WHEN RINT({0}) < {0} THEN -(-1 - RINT({0})) ELSE RINT({0}) END"

SPARK = Dialect(
    name="spark",
    types=_TYPES | {"text": "STRING", "timestamp": "TIMESTAMP_NTZ", "zoned": "TIMESTAMP_LTZ"},
    real="CAST('{text}' AS DOUBLE)",
    let="TRANSFORM(ARRAY({value}), {name} -> {body})[0]",
    inexact=_APPROXIMATED,
    templates={
        **_STANDARD,
        "div": _division("POWER({1}, -1)"),
        "idiv": "({0} DIV {1})",
        "fmod": "CASE WHEN {1} = 0 THEN {0} * {nan} ELSE {0} % NULLIF({1}, 0) END",
        "sqrt": "SQRT({0})",
        "floor": _SPARK_FLOOR,
        "ceil": _SPARK_CEIL,
        "trunc": f"CASE WHEN {{0}} < 0 THEN {_SPARK_CEIL} ELSE {_SPARK_FLOOR} END",
        "round": (
            "CASE WHEN ABS({0} - RINT({0})) = 0.5 THEN {0} + SIGN({0}) / 2 ELSE RINT({0}) END"
        ),
        "round_to": _round_to("RINT({0})"),
        "rint": "CAST(RINT({0}) AS BIGINT)",
        "trim": "TRIM(BOTH {1} FROM {0})",
        "ltrim": "TRIM(LEADING {1} FROM {0})",
        "rtrim": "TRIM(TRAILING {1} FROM {0})",
        "second": "SECOND({0})",
        "dayofweek": "(DAYOFWEEK({0}) - 1)",
        "days": "UNIX_DATE({0})",
        "later_instant": "TIMESTAMP_MICROS(UNIX_MICROS({0}) + 1000000L * {1})",
        "local": (  # by way of the epoch, so that the session's zone plays no part
            "CONVERT_TIMEZONE('UTC', {zone}, TIMESTAMP_NTZ '1970-01-01 00:00:00' "
            "+ INTERVAL '0.000001' SECOND * UNIX_MICROS({0}))"
        ),
    },
)

SNOWFLAKE = Dialect(
    name="snowflake",
    types=_TYPES | {"timestamp": "TIMESTAMP_NTZ", "zoned": "TIMESTAMP_TZ"},
    real="'{text}'::DOUBLE",
    let=None,
    inexact=_APPROXIMATED,
    templates={
        **_STANDARD,
        **_later("DATEADD(SECOND, {1}, {0})"),
        "idiv": "CAST(({0} - MOD({0}, {1})) / {1} AS BIGINT)",
        "least": "LEAST_IGNORE_NULLS({0}, {1})",
        "greatest": "GREATEST_IGNORE_NULLS({0}, {1})",
        "escaped_like": r"({0} LIKE {1} ESCAPE '\\')",
        "dayofweek": "MOD(DAYOFWEEKISO({0}), 7)",
        "local": "CAST(CONVERT_TIMEZONE({zone}, {0}) AS TIMESTAMP_NTZ)",
    },
)

BIGQUERY = Dialect(
    name="bigquery",
    types=_TYPES
    | {"bool": "BOOL", "int": "INT64", "float": "FLOAT64", "text": "STRING"}
    | {"timestamp": "DATETIME", "zoned": "TIMESTAMP"},
    real="CAST('{text}' AS FLOAT64)",
    let="(SELECT {body} FROM UNNEST([{value}]) AS {name})",
    inexact=_APPROXIMATED,
    templates={
        **_STANDARD,
        **{  # here every comparison with NaN is false
            f"nan{op}": f"IF(IS_NAN({{0}}) OR IS_NAN({{1}}), "
            f"IS_NAN({{0}}) {op} IS_NAN({{1}}), {{0}} {op} {{1}})"
            for op in COMPARISONS
        },
        **_extract(dayofyear="DAYOFYEAR"),
        **_later("({0} + INTERVAL {1} SECOND)"),
        "div": "IEEE_DIVIDE({0}, {1})",
        "idiv": "DIV({0}, {1})",
        "least": ("IF({1} < {0} OR {0} IS NULL OR (IS_NAN({0}) AND {1} IS NOT NULL), {1}, {0})"),
        "greatest": "COALESCE(GREATEST({0}, {1}), {0}, {1})",
        "without_nan": "IF(IS_NAN({0}), NULL, {0})",
        "dayofweek": "(EXTRACT(DAYOFWEEK FROM {0}) - 1)",
        "days": "UNIX_DATE({0})",
        "local": "DATETIME({0}, {zone})",
    },
)

BY_NAME = {d.name: d for d in (DUCKDB, POSTGRES, SQLITE, SPARK, SNOWFLAKE, BIGQUERY)}
