import duckdb
import pytest

from cutline import InputError
from cutline.data.connection import Database
from cutline.data.expressions import comparison, parse, type_of

TYPES = {"a": "DOUBLE", "n": "BIGINT", "t": "TIMESTAMP", "days 30-59": "BIGINT"}


def checked(text):
    expression = parse("rules.r", text, TYPES)
    type_of(expression, TYPES)
    return expression


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("(select max(a) from cutline_source)", "subquery"),
        ("a in (from 'other.csv')", "subquery"),
        ("lag(a) over ()", "window"),
        ("a - avg(a)", "aggregate"),
        ("wavg(a, n)", "aggregate"),
        ("a + random()", "random"),
        ("now() > t", "now"),
        ("current_date > t", "current_date"),
        ("age(t) > interval 1 day", "current_date"),
        ("t > ago(interval 1 day)", "ago"),
        ("unnest([1, 2])", "unnest"),
        ("columns('a')", "COLUMNS"),
        ("#1", "position"),
        ("cutline_source.a", "not a column"),
        ("cutline_row", "not a column"),
        ("read_text('plan.toml')", "table function"),
        ("a; copy (select 1) to 'x'", "neither a column"),
        ("a from t", "single SQL expression"),
        ("a, n", "single SQL expression"),
        ("a) , (n", "neither a column"),
        ("days 30-59 * 2", '"days 30-59" in double quotes'),
        ("aa * 2", "Did you mean 'a'"),
        ("+".join(["a"] * 5000), "nests over"),
        ("a" + " " * 200_000 + "+ 1", "limit"),
    ],
    ids=lambda each: each[:30],
)
def test_refused(text, says):
    with pytest.raises(InputError, match=r"rules\.r") as caught:
        checked(text)
    assert says in str(caught.value)


@pytest.mark.parametrize(
    ("text", "value", "columns"),
    [
        ("n * 0.1", 3 * 0.1, {"n"}),
        ("A + 1 -- a comment", 1.5, {"a"}),
        ("n.abs()", 3, {"n"}),
        (" Days 30-59", 7, {"days 30-59"}),
        ("list_sum(list_transform([1, 2], lambda x: x * n))", 9, {"n"}),
        (" + ".join(["n * 2"] * 150), 900, {"n"}),
    ],
    ids=lambda each: str(each)[:30],
)
def test_accepted(text, value, columns):
    expression = checked(text)
    row = '(SELECT 0.5::DOUBLE AS a, 3::BIGINT AS n, 7 AS "days 30-59")'
    assert duckdb.sql(f"SELECT {expression.sql} FROM {row}").fetchall() == [(value,)]
    assert expression.columns == columns


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a >= -0.5", ("a", ">=", -0.5)),
        ("10 > n", ("n", "<", 10)),
        ("a > n", None),
        ("n = 1", None),
    ],
)
def test_comparison(text, expected):
    assert comparison(checked(text)) == expected


def test_a_connection_reads_only_its_own_files(tmp_path):
    own, other = tmp_path / "own.csv", tmp_path / "other.csv"
    for path in (own, other):
        path.write_text("a\n1\n")
    connection = Database([own]).connection
    assert connection.sql(f"FROM '{own}'").fetchall() == [(1,)]
    with pytest.raises(duckdb.PermissionException):
        connection.sql(f"FROM '{other}'").fetchall()
