"""Users' SQL, checked to be one row-wise, deterministic expression."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb

from cutline.data.connection import Database, explained, literal, quote
from cutline.errors import InputError, listing, nearest

MAX_LENGTH = 100_000
MAX_DEPTH = 200  # of operators and calls inside each other; a sum of n terms has n
_WRITABLE_DEPTH = 60
Node = dict[str, Any]

_REFUSED = {
    "SUBQUERY": "a subquery",
    "WINDOW": "a window function",
    "STAR": "* or COLUMNS",
    "POSITIONAL_REFERENCE": "a column given by position",
    "PARAMETER": "a parameter",
}
# DuckDB's own stability flags miss the clock macros, and mark `+` and `hour` as unstable.
_UNREPEATABLE = re.compile(
    r"random|setseed|(gen_random_)?uuid(v\d)?|now|today|ago|current_\w+|get_current_\w+"
    r"|localtime(stamp)?|transaction_timestamp|txid_current|(next|curr|set)val|getvariable|getenv"
    r"|sleep_ms|pg_\w+|write_log|stats|vector_type|version|(session_)?user|in_search_path"
    r"|unnest|unlist|generate_subscripts|regexp_split_to_table"
)
_WHOLE = re.compile(r"U?(TINYINT|SMALLINT|INTEGER)|BIGINT")
_FRACTIONAL = re.compile(r"FLOAT|DOUBLE|DECIMAL\([\d, ]+\)")
_COMPARISONS = {
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_LESSTHAN": "<",
}


@dataclass(frozen=True)
class Expression:
    """`text` as the user wrote it at the plan's `key`, and `sql` as it runs."""

    key: str
    text: str
    sql: str
    columns: frozenset[str]

    def __str__(self) -> str:
        return f"{self.key} = {self.text[:200]!r}"


def parse(key: str, text: str, columns: Iterable[str]) -> Expression:
    """Check `text` against a table's column names. Text that is a column's name is that column."""
    known = {name.strip().casefold(): name for name in columns}
    if column := known.get(text.strip().casefold()):
        return Expression(key, text, quote(column), frozenset([column]))
    subject = f"{key} = {text[:200]!r}"
    if len(text) > MAX_LENGTH:
        raise InputError(f"{key} has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    try:
        root = tree(text)
        if _depth(root) > MAX_DEPTH:
            raise RecursionError
        read = frozenset(_reads(root, known, frozenset()))
        return Expression(key, text, f"({as_sql(root)})", read)
    except RecursionError:
        raise InputError(
            f"{subject} nests over {MAX_DEPTH} operations. Group a long sum in brackets, as in "
            "(a + b) + (c + d), or compute it as a column."
        ) from None
    except InputError as error:
        spaced = [c for c in known.values() if not c.isidentifier() and c.lower() in text.lower()]
        hint = f" In an expression, write {quote(spaced[0])} in double quotes." if spaced else ""
        if not hint and "Did you mean" not in str(error):
            hint = nearest(text, known.values())
        raise InputError(f"{subject} {error}{hint}") from None


def type_of(expression: Expression, types: Mapping[str, str]) -> str:
    """The expression's type, where it can see no columns but those it names."""
    cells = ", ".join(f"NULL::{types[name]} AS {quote(name)}" for name in expression.columns)
    sql = expression.sql
    with explained(f"{expression} cannot be computed"):
        try:
            # WHERE takes no aggregates.
            bound = _parser().sql(f"SELECT {sql} FROM (SELECT {cells or 1}) WHERE {sql} IS NULL")
        except duckdb.BinderException as error:
            if "aggregate" not in str(error):
                raise
            raise InputError(
                f"{expression} holds an aggregate, which reads other rows. "
                "Compute it beforehand, from training rows only."
            ) from None
        return str(bound.types[0])


def comparison(expression: Expression) -> tuple[str, str, float] | None:
    """The score, operator and number of a condition such as `amount >= 5000`."""
    node = tree(expression.sql)
    if (operator := _COMPARISONS.get(node["type"])) is None:
        return None
    mirrored = operator.translate(str.maketrans("<>", "><"))
    for score, number, sign in (
        (node["left"], node["right"], operator),
        (node["right"], node["left"], mirrored),
    ):
        if number.get("literal", {}).get("kind") in ("INTEGER", "NUMERIC"):
            return as_sql(score), sign, float(number["literal"]["text"])
    return None


def substitute(expression: Expression, columns: Mapping[str, str]) -> str:
    """The expression's SQL, with some of its columns replaced by other SQL."""
    if not columns:
        return expression.sql
    trees = {name.casefold(): tree(sql) for name, sql in columns.items()}
    root = tree(expression.sql)
    for node in list(walk(root)):
        if other := trees.get(node.get("column_names", [""])[0].casefold()):
            node.clear()
            node.update(other)
    return f"({as_sql(root)})"


def widened(sql: str, kind: str) -> tuple[str, str]:
    """A column as expressions see it, and its type: 64 bits wide, with NaN as null."""
    if _WHOLE.fullmatch(kind):
        return f"{sql}::BIGINT", "BIGINT"
    if _FRACTIONAL.fullmatch(kind):
        return f"nullif({sql}::DOUBLE, 'nan'::DOUBLE)", "DOUBLE"
    if kind == '"NULL"':
        return f"{sql}::DOUBLE", "DOUBLE"
    if kind.startswith("ENUM("):
        return f"{sql}::VARCHAR", "VARCHAR"
    return sql, kind


def is_number(kind: str) -> bool:
    return kind.endswith("INT") or bool(_WHOLE.fullmatch(kind) or _FRACTIONAL.fullmatch(kind))


def _parser() -> duckdb.DuckDBPyConnection:
    return Database.any().connection.cursor()


def _serialize(sql: str) -> Node:
    if "\0" in sql:
        raise InputError("holds a null character.")
    parsed: Node = json.loads(
        _parser().execute(f"SELECT json_serialize_sql({literal(sql)})").fetchall()[0][0]
    )
    return parsed


@cache
def _empty_select() -> Node:
    return _serialize("SELECT 1")


def tree(text: str) -> Node:
    parsed = _serialize(f"SELECT {text}")
    if parsed["error"]:
        problem = parsed["error_message"].split("\n")[0]
        if "depth limit" in problem:
            raise RecursionError
        raise InputError(f"is neither a column nor an SQL expression: {problem}.")
    nodes = [statement["node"] for statement in parsed["statements"]]
    empty = _empty_select()["statements"][0]["node"]
    if (
        len(nodes) != 1
        or {**nodes[0], "select_list": None} != {**empty, "select_list": None}
        or len(nodes[0]["select_list"]) != 1
        or nodes[0]["select_list"][0]["alias"]
    ):
        raise InputError("is neither a column nor a single SQL expression.")
    root: Node = nodes[0]["select_list"][0]
    return root


def as_sql(root: Node) -> str:
    """The expression without comments, and with decimal literals as doubles."""
    for node in walk(root):
        if node.get("kind") == "NUMERIC" and "e" not in node["text"].lower():
            node["text"] = _double(node["text"])
    return _written(root)


def _written(root: Node) -> str:
    """DuckDB writes only shallow trees, so deep branches are written apart and pasted in."""
    branches: dict[str, str] = {}

    def pruned(node: Any, depth: int) -> Any:
        if isinstance(node, list):
            return [pruned(each, depth + 1) for each in node]
        if not isinstance(node, dict):
            return node
        if depth > _WRITABLE_DEPTH and node.get("class") in ("FUNCTION", "CASE", "OPERATOR"):
            name = f"cutline_branch_{len(branches)}_"
            branches[name] = _written(node)
            return tree(name)
        return {key: pruned(each, depth + 1) for key, each in node.items()}

    empty = _empty_select()
    statement = empty["statements"][0]
    select = {**statement, "node": {**statement["node"], "select_list": [pruned(root, 0)]}}
    whole = literal(json.dumps({**empty, "statements": [select]}))
    sql: str = _parser().execute(f"SELECT json_deserialize_sql({whole})").fetchall()[0][0]
    for name, branch in branches.items():
        sql = sql.replace(name, branch)
    return sql.removeprefix("SELECT ")


def _double(decimal: str) -> str:
    text = repr(float(decimal))
    return text if "e" in text else f"{text}e0"


def _children(node: Any) -> list[Any]:
    values = node.values() if isinstance(node, dict) else node
    return [value for value in values if isinstance(value, dict | list)]


def walk(root: Node) -> Iterator[Node]:
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        pending.extend(_children(node))
        if isinstance(node, dict):
            yield node


def _depth(root: Node) -> int:
    deepest, pending = 0, [(root, 0)]
    while pending:
        node, depth = pending.pop()
        depth += isinstance(node, dict) and "class" in node
        deepest = max(deepest, depth)
        pending += [(child, depth) for child in _children(node)]
    return deepest


def _reads(root: Node, known: Mapping[str, str], bound: frozenset[str]) -> Iterator[str]:
    """The columns read, refusing on the way whatever is not row-wise and repeatable."""
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        kind = node.get("class") if isinstance(node, dict) else None
        if kind in _REFUSED:
            raise InputError(f"holds {_REFUSED[kind]}. An expression may read only its own row.")
        if kind == "LAMBDA" and node.get("syntax_type") == "LAMBDA_KEYWORD":
            names = {n["column_names"][0] for n in walk(node["lhs"]) if "column_names" in n}
            yield from _reads(node["expr"], known, bound | names)
            continue
        pending.extend(_children(node))
        if kind == "FUNCTION":
            *path, function = node["qualified_name"]["path"]
            if function.lower() == "age" and len(node["arguments"]) + len(path) < 2:
                function = "current_date"
            _check_repeatable(function)
            name = path[0] if path and path[0] != "main" else None  # `y.abs()` reads y
        else:
            name = node["column_names"][0] if kind == "COLUMN_REF" else None
        if name is None or name in bound:
            continue
        if name.casefold() not in known:
            _check_repeatable(name)
            raise InputError(
                f"reads {name!r}, which is not a column."
                f"{nearest(name, known.values())} The columns are {listing(known.values(), 30)}."
            )
        yield known[name.casefold()]


def _check_repeatable(name: str) -> None:
    if _UNREPEATABLE.fullmatch(name.lower()):
        raise InputError(
            f"uses {name}, which is not fixed by the row, so the result could not be repeated. "
            "Use columns and constants."
        )
