"""The rule file, the Python module's inputs, and what is refused."""

import json
import runpy
import sqlite3
import subprocess
import sys
from datetime import datetime
from math import inf, nan
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deploy.export_engines import ZONED, Table, module_of
from msgspec.structs import replace

from cutline.deploy.export import DIALECTS, export, load_rule
from cutline.deploy.export.dialects import BY_NAME
from cutline.errors import InputError
from cutline.plan.sections import Capacity

STORED = Path(__file__).parent / "fixtures" / "rule-format-1.json"
TYPES = {"a": "DOUBLE", "i": "BIGINT", "p": "BOOLEAN", "s": "VARCHAR", "t": "TIMESTAMP", "z": ZONED}
TABLE = Table("rows", {name: (kind, []) for name, kind in TYPES.items()})
ONE_A_DAY = Capacity(alerts=1, per="day", mode="first_come")


def test_a_rule_stored_in_format_1_opens_and_round_trips(tmp_path):
    rule = load_rule(STORED)
    assert (rule.rule, rule.status, rule.files.delimiter) == ("expected_loss", "final", ";")
    assert rule.decision.threshold == 0.1 + 0.2
    assert rule.decision.capacity == Capacity(alerts=40, per="day", mode="first_come")
    (tmp_path / "again.json").write_text(export(rule, to="json"))
    assert load_rule(tmp_path / "again.json") == rule


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2, "bands": []', "format 2.*Upgrade"),
        ('"format": 1,', "", "damaged.*format"),
        ('"files"', "", "damaged"),
        ('"threshold": 0.30000000000000004,', "", "damaged.*threshold"),
        ('"direction"', '"directoin"', "damaged.*directoin"),
        ("America/New_York", "../Mars", "not a time zone"),
        ('"FLOAT"', '"FLOAT AS x, 1"', "damaged"),
        ("model_score * amount", "SELECT 1", "subquery"),
        ('"\\"created_at\\""', "null", "no time"),
    ],
)
def test_a_damaged_or_newer_file_is_explained(tmp_path, old, new, message):
    path = tmp_path / "rule.json"
    path.write_text(STORED.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_rule(path)


@pytest.mark.parametrize("content", [b"", b"[]", b"\xff\xfe", b'{"x":' + b"[" * 10**5, None])
def test_a_file_that_is_no_rule_is_explained(tmp_path, content):
    path = tmp_path / "rule.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"rule\.json"):
        load_rule(path)


def test_json_needs_no_sqlglot():
    code = (
        "import sys; from cutline.deploy.export import export, load_rule;"
        "print(export(load_rule(sys.argv[1]), to='json')); assert 'sqlglot' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", code, STORED], capture_output=True, check=True)
    assert json.loads(done.stdout) == json.loads(STORED.read_text())


@pytest.mark.parametrize("to", ["json", "sql", "python"])
def test_python_candidates_are_refused(to):
    with pytest.raises(InputError, match="Python model"):
        export(TABLE.rule("a", 1, model="abc"), to=to)


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        (TABLE.rule("a", 1), {"to": "yaml"}, "format 'yaml'"),
        (TABLE.rule("a", 1), {"dialect": "postgresql"}, "Did you mean 'postgres'"),
        (TABLE.rule("a", inf), {"to": "json"}, "threshold inf"),
        (TABLE.rule("1 + levenshtein(s, 'x')", 1), {"to": "python"}, "function levenshtein"),
        (TABLE.rule("a::float / 2", 1), {"dialect": "postgres"}, "a cast to FLOAT"),
        (TABLE.rule("try_cast(i AS TINYINT)", 1), {"dialect": "sqlite"}, "TRY_CAST to TINYINT"),
        (TABLE.rule("ln(a) * i", 1), {"dialect": "spark"}, "ln, whose last bit"),
        (TABLE.rule("s", 1), {"dialect": "postgres"}, "from text to float"),
        (TABLE.rule("a", 1, capacity=ONE_A_DAY, time="i"), {}, "not a date or timestamp"),
        (TABLE.rule("a", 1, capacity=ONE_A_DAY, time="t"), {"table": "a..b"}, "the name ''"),
        (Table("", {"${x}": ("DOUBLE", [])}).rule("${x}", 1), {"dialect": "spark"}, "the name"),
    ],
)
def test_a_refusal_names_the_construct(rule, options, message):
    with pytest.raises(InputError, match=message):
        export(rule, **{"to": "sql", **options})


def test_every_dialect_is_offered():
    assert tuple(BY_NAME) == DIALECTS


def test_a_simple_rule_reads_simply():
    assert export(TABLE.rule("a", 0.7, name="model"), to="sql") == (
        "/* cutline rule model (untested) */\n"
        """COALESCE(NULLIF(CAST("a" AS DOUBLE), 'NaN'::DOUBLE) >= 0.7e0, FALSE)\n"""
    )


def test_a_cap_that_drops_no_alerts_leaves_a_condition():
    capped = TABLE.rule("a", 1, capacity=replace(ONE_A_DAY, mode="every"), time="t")
    assert export(capped, to="sql") == export(TABLE.rule("a", 1), to="sql")


def nested(depth):
    return TABLE.rule("round(sqrt(1 / " * depth + "a" + "))" * depth, 1)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "spark", "bigquery"])
def test_nested_guards_grow_in_proportion(dialect):
    short, long = (len(export(nested(depth), to="sql", dialect=dialect)) for depth in (8, 16))
    assert long < 2.5 * short


def test_a_dialect_that_cannot_name_values_refuses_deep_nesting():
    with pytest.raises(InputError, match="1,000,000 characters"):
        export(nested(16), to="sql", dialect="snowflake")


def test_sqlite_raises_where_it_could_silently_answer_wrongly():
    connection = sqlite3.connect(":memory:")
    connection.executescript("""
        CREATE TABLE "my rows" AS SELECT 2.0 AS a, '2024-01-01' AS t;
        CREATE VIEW seen AS SELECT * FROM "my rows";
    """)
    rule = TABLE.rule("a", 1, capacity=ONE_A_DAY, time="t")
    query = export(rule, to="sql", dialect="sqlite", table="main.my rows")
    assert connection.execute(query).fetchall() == [(2.0, "2024-01-01")]
    with pytest.raises(sqlite3.OperationalError):
        connection.execute(export(rule, to="sql", dialect="sqlite", table="seen")).fetchall()
    absent = export(TABLE.rule("i", 1), to="sql", dialect="sqlite")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        connection.execute(f"SELECT * FROM seen WHERE {absent}")
    connection.close()


def test_the_module_runs_without_packages_and_says_what_it_is(tmp_path):
    path = tmp_path / "rule.py"
    path.write_text(export(TABLE.rule("a * 2", 1, name="coding: utf-16"), to="python"))
    assert "# Status: UNTESTED" in path.read_text()
    assert "# Rule: 'coding: utf-16'" in path.read_text()
    assert runpy.run_path(str(path))["score"]({"a": 2}) == 4.0
    code = "import rule; print(rule.alerts([{'a': 0.5}, {'a': 0.4}]))"
    done = subprocess.run([sys.executable, "-S", "-c", code], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"[True, False]"


@pytest.mark.parametrize(
    "gap", [None, nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "us")]
)
@pytest.mark.parametrize("score", ["a", "i + 1", "p", "length(s)", "hour(t)", "hour(z)"])
def test_the_module_knows_every_kind_of_missing_value(score, gap):
    module = module_of(TABLE.rule(score, 0, missing_score="alert"))
    row = dict.fromkeys(TYPES, gap)
    assert (module["score"](row), module["alert"](row)) == (None, True)


@pytest.mark.parametrize(
    ("score", "value", "expected"),
    [
        ("a", np.float32(0.7), 0.699999988079071),
        ("i * i", np.int32(2**30), 2.0**60),
        ("i // 2", np.float64(7), 3.0),
        ("p AND true", np.False_, 0.0),
        ("s = 'x'", np.str_("x"), 1.0),
        ("hour(t)", np.datetime64("2024-01-01T05:59:59.999999999"), 5.0),
        ("hour(z)", pd.Timestamp("2024-01-01 05:00", tz="Asia/Tokyo"), 20.0),
    ],
)
def test_the_module_takes_numpy_and_pandas_scalars(score, value, expected):
    module = module_of(TABLE.rule(score, 0.7))
    row = pd.Series(dict.fromkeys(TYPES, value), dtype=object)
    assert module["score"](row) == expected
    assert module["alert"](row) is (expected >= 0.7)


@pytest.mark.parametrize(
    ("score", "value"),
    [("p", "false"), ("i // 2", 2.5), ("s = '1'", 1), ("hour(z)", datetime(2024, 1, 1))],
)
def test_the_module_does_not_guess(score, value):
    with pytest.raises(ValueError, match="expected"):
        module_of(TABLE.rule(score, 1))["alert"](dict.fromkeys(TYPES, value))
