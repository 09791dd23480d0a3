"""A decision as an SQL condition, or as a ranked query where it has a queue."""

import sqlite3
from contextlib import closing

from cutline.decision import Decision, ExportedRule
from cutline.deploy.export import quoting
from cutline.deploy.export.cut import Cut, cut
from cutline.deploy.export.dialects import BY_NAME, POSTGRES, SPARK, SQLITE
from cutline.deploy.export.queues import Queue, queue_of
from cutline.deploy.export.reader import Reader
from cutline.deploy.export.terms import Term, Untranslatable
from cutline.deploy.export.writer import Writer

_ROW_POSITIONS = {
    "duckdb": "rowid",
    # Some builds give a view's rows a null position. Overflow is the only way to raise an error.
    "sqlite": f"COALESCE(_rowid_, /* a view needs data.id */ ABS({-(2**63)}))",
}
_QUALIFIED = """\
SELECT *
FROM {table}
WHERE {condition}
QUALIFY {place} <= {size}"""
_QUERIES = {
    POSTGRES.name: """\
SELECT (cutline_row).*
FROM (
  SELECT cutline_row, {place} AS cutline_place
  FROM {table} AS cutline_row
  WHERE {condition}
) AS cutline_ranked
WHERE cutline_place <= {size}""",
    SPARK.name: """\
SELECT * EXCEPT (cutline_place)
FROM (
  SELECT *, {place} AS cutline_place
  FROM {table}
  WHERE {condition}
)
WHERE cutline_place <= {size}""",
    SQLITE.name: """\
SELECT *
FROM {table}
WHERE {key} IN (
  SELECT cutline_key
  FROM (
    SELECT {key} AS cutline_key, {place} AS cutline_place
    FROM {table}
    WHERE {condition}
  )
  WHERE cutline_place <= {size}
)""",
}


def as_sql(rule: ExportedRule, dialect: str, table: str) -> str:
    decision = rule.decision
    reader, writer = Reader(decision), Writer(BY_NAME[dialect], decision.columns)
    score = reader.score(decision.score)
    solved = cut(score, decision)
    sql = _condition(solved, decision, writer)
    if writer.dialect is SQLITE:
        _check_depth(sql, decision)
    if queue := queue_of(decision, reader):
        sql = _ranked(queue, score, sql, decision, writer, table)
    about = f"cutline rule {rule.rule} ({rule.status})"
    if solved.through and decision.threshold is not None:
        about += f", threshold {decision.threshold!r} solved for the argument of {solved.through}"
    return f"{quoting.comment(about)}\n{sql}\n"


def _condition(solved: Cut, decision: Decision, writer: Writer) -> str:
    missing = "TRUE" if decision.missing_score == "alert" else "FALSE"
    if solved.threshold is None:
        return f"({writer.score(solved.score)} IS NULL)" if missing == "TRUE" else "(1 = 0)"
    threshold = quoting.double(float(solved.threshold), writer.dialect)
    return f"COALESCE({writer.score(solved.score)} {solved.sign} {threshold}, {missing})"


def _ranked(
    queue: Queue, score: Term, condition: str, decision: Decision, writer: Writer, table: str
) -> str:
    dialect = writer.dialect
    key = writer.write(queue.id) if queue.id else _ROW_POSITIONS.get(dialect.name)
    if key is None:
        raise Untranslatable(
            "the order of rows with equal times", "Declare data.id in the plan, and select again."
        )
    order = [writer.write(queue.time), key]
    if queue.top:
        way = "DESC" if decision.direction == "higher" else "ASC"
        order.insert(0, f"{writer.score(score)} {way} NULLS FIRST")
    window = f"PARTITION BY {writer.write(queue.period)}\n    ORDER BY {', '.join(order)}"
    return _QUERIES.get(dialect.name, _QUALIFIED).format(
        table=".".join(quoting.identifier(part, dialect) for part in table.split(".")),
        condition=condition,
        place=f"ROW_NUMBER() OVER (\n    {window}\n  )",
        key=key,
        size=queue.size,
    )


def _check_depth(condition: str, decision: Decision) -> None:
    """Before version 3.46, SQLite's parser has a small stack, which guards use up quickly."""
    cells = "".join(f", 0 AS {quoting.identifier(name, SQLITE)}" for name in decision.columns)
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute(f"EXPLAIN SELECT 1 FROM (SELECT 1{cells}) WHERE {condition}")
        except sqlite3.OperationalError as error:
            raise Untranslatable(f"an expression that SQLite rejects ({error})") from None
