"""Real engines that run exports, and a reference that owes nothing to the exporter."""

import math
import os
import sqlite3
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache
from itertools import product
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
import pytest
from spark_session import local_spark

from cutline.data.connection import Database, quote
from cutline.data.expressions import parse, widened
from cutline.decision import Decision, ExportedRule
from cutline.deploy.export import export

ZONED = "TIMESTAMP WITH TIME ZONE"
ELSEWHERE = "America/Los_Angeles"  # the sessions' zone, which must play no part
ARROW = {
    "DOUBLE": pa.float64(),
    "FLOAT": pa.float32(),
    "DECIMAL(9,2)": pa.decimal128(9, 2),
    "INTEGER": pa.int32(),
    "BIGINT": pa.int64(),
    "BOOLEAN": pa.bool_(),
    "VARCHAR": pa.string(),
    "DATE": pa.date32(),
    "TIMESTAMP": pa.timestamp("us"),
    ZONED: pa.timestamp("us", "UTC"),
}
# Around the changes of clock in New York and Los Angeles, a new year, and before 1970.
STARTS = [(2024, 3, 10, 1), (2024, 11, 3, 3), (2024, 12, 31, 21), (1969, 12, 31, 20)]
TIMES = [
    datetime(*start) + timedelta(minutes=30 * step, microseconds=-tick)
    for start, step, tick in product(STARTS, range(20), (0, 1))
]
TARGETS = [
    "duckdb",
    "sqlite",
    "python",
    pytest.param("postgres", marks=pytest.mark.postgres),
    pytest.param("spark", marks=pytest.mark.spark),
]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns as name: (type, values), after a first column `n` that numbers the rows."""

    name: str
    columns: dict

    @property
    def types(self):
        return {"n": "BIGINT"} | {name: kind for name, (kind, _) in self.columns.items()}

    @property
    def arrow(self):
        arrays = {
            name: pa.array(cells, ARROW[kind]) for name, (kind, cells) in self.columns.items()
        }
        return pa.table({"n": range(len(next(iter(arrays.values())))), **arrays})

    def rule(self, score, threshold, *, name="rule", studied_as=None, **settings):
        types = self.types | (studied_as or {})
        texts = [score, settings.get("time"), settings.get("id")]
        read = {column for text in texts if text for column in parse("", text, types).columns}
        decision = Decision(
            score=parse("score", score, types).sql,
            threshold=threshold,
            columns={column: types[column] for column in read},
            **settings,
        )
        return ExportedRule(
            rule=name,
            status="untested",
            decision=decision,
            version="0",
            plan_sha256="0" * 64,
            data_sha256="1" * 64,
        )


@cache
def _study(table, zone):
    database = Database(timezone=zone)
    database.connection.register("raw", table.arrow)
    cells = [f"{widened(quote(c), kind)[0]} AS {quote(c)}" for c, kind in table.types.items()]
    database.connection.execute(f"CREATE TABLE study AS SELECT {', '.join(cells)} FROM raw")
    return database


def true_scores(table, decision):
    query = f"SELECT CAST({decision.score} AS DOUBLE) FROM study ORDER BY n"
    found = _study(table, decision.timezone).connection.execute(query).fetchall()
    return [None if score is None or math.isnan(score) else score for (score,) in found]


def true_alerts(table, decision):
    """The numbers of the rows that alert."""
    scores = true_scores(table, decision)
    sign = 1 if decision.direction == "higher" else -1
    alerts = [
        n
        for n, score in enumerate(scores)
        if (score is None and decision.missing_score == "alert")
        or (None not in (score, decision.threshold) and sign * score >= sign * decision.threshold)
    ]
    capacity = decision.capacity
    if not (capacity and capacity.queued):
        return alerts
    rows = table.arrow.to_pylist()
    alerts.sort(key=lambda n: (rows[n][decision.time], rows[n][decision.id or "n"]))
    if capacity.mode == "top":
        alerts.sort(key=lambda n: (0, 0) if scores[n] is None else (1, -sign * scores[n]))
    load, kept = Counter(), []
    for n in alerts:
        period = _period(rows[n][decision.time], capacity.per, decision.timezone)
        load[period] += 1
        if load[period] <= capacity.alerts:
            kept.append(n)
    return sorted(kept)


def _period(time, per, zone):
    if not isinstance(time, datetime):
        time = datetime(time.year, time.month, time.day)
    if time.tzinfo:
        time = time.astimezone(ZoneInfo(zone))
    day = time.date()
    return {
        "hour": (day, time.hour, time.utcoffset()),
        "day": day,
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
    }[per]


def module_of(rule):
    names = {}
    exec(export(rule, to="python"), names)
    return names


def exported_alerts(target, table, rules):
    """For each rule, the numbers of the rows on which its export alerts."""
    if target == "python":
        rows = table.arrow.to_pylist()
        flags = [module_of(rule)["alerts"](iter(rows)) for rule in rules]
    else:
        texts = [export(rule, to="sql", dialect=target, table=table.name) for rule in rules]
        if rules[0].decision.capacity and rules[0].decision.capacity.queued:
            results = [run(target, table, text) for text in texts]
            assert {len(row) for rows in results for row in rows} <= {len(table.types)}
            return [sorted(row[0] for row in rows) for rows in results]
        cells = ", ".join(f"{text} AS alert_{n}" for n, text in enumerate(texts))
        rows = run(target, table, f"SELECT {cells} FROM {table.name} ORDER BY n")
        flags = list(zip(*rows, strict=True))
    assert {flag for column in flags for flag in column} <= {True, False}
    return [[n for n, flag in enumerate(column) if flag] for column in flags]


def run(dialect, table, sql):
    return _LOADERS[dialect](table)(sql)


@cache
def _duckdb(table):
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute(f"SET TimeZone = '{ELSEWHERE}'")
    connection.from_arrow(table.arrow).create(table.name)
    return lambda sql: [tuple(r.values()) for r in connection.sql(sql).to_arrow_table().to_pylist()]


@cache
def _sqlite(table):
    def stored(value):
        if isinstance(value, datetime) and value.tzinfo:  # with offsets that differ by row
            return value.astimezone(ZoneInfo(ELSEWHERE) if value.minute % 2 else UTC).isoformat()
        return str(value) if isinstance(value, date | Decimal) else value

    connection = sqlite3.connect(":memory:", check_same_thread=False)
    # With no declared type, SQLite keeps the sign of a zero.
    cells = [f"{quote(c)} {'NUMERIC' * ('DECIMAL' in kind)}" for c, kind in table.types.items()]
    connection.execute(f"CREATE TABLE {table.name} ({', '.join(cells)})")
    connection.executemany(
        f"INSERT INTO {table.name} VALUES ({', '.join('?' * len(cells))})",
        [list(map(stored, row.values())) for row in table.arrow.to_pylist()],
    )
    return lambda sql: connection.execute(sql).fetchall()


@cache
def _postgres(table):
    import psycopg

    connection = psycopg.connect(os.environ["CUTLINE_TEST_POSTGRES"], autocommit=True)
    names = {"DOUBLE": "float8", "FLOAT": "float4", "VARCHAR": 'text COLLATE "en-x-icu"'}
    cells = [f"{quote(c)} {names.get(kind, kind)}" for c, kind in table.types.items()]
    connection.execute(f"SET TimeZone = '{ELSEWHERE}'")
    connection.execute(f"CREATE TEMPORARY TABLE {table.name} ({', '.join(cells)})")
    with connection.cursor().copy(f"COPY {table.name} FROM STDIN") as copy:
        for row in table.arrow.to_pylist():
            copy.write_row(list(row.values()))
    return lambda sql: connection.execute(sql).fetchall()


@cache
def _spark(table):
    from pyspark.sql.pandas.types import from_arrow_schema

    session = local_spark().newSession()
    session.conf.set("spark.sql.session.timeZone", ELSEWHERE)
    schema = from_arrow_schema(table.arrow.schema, prefer_timestamp_ntz=True)
    frame = session.createDataFrame(table.arrow, schema)
    frame.coalesce(1).localCheckpoint().createOrReplaceTempView(table.name)
    return lambda sql: session.sql(sql).collect()


_LOADERS = {"duckdb": _duckdb, "sqlite": _sqlite, "postgres": _postgres, "spark": _spark}
