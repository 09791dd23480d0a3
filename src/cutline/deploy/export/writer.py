"""Terms as SQL."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from cutline.deploy.export import quoting, text
from cutline.deploy.export.dialects import DUCKDB, DUCKDB_LET, POSTGRES, SQLITE, Dialect
from cutline.deploy.export.terms import Term, Untranslatable

MAX_LENGTH = 1_000_000
_SHORT = 80  # SQL up to this length reads better repeated than named
_CHAINS = (("add", "sub"), ("mul",), ("and",), ("or",))
_DESCRIPTIONS = {
    "fmod": "% on fractional numbers",
    "lower": "lower, unless it is compared with fixed text,",
    "upper": "upper, unless it is compared with fixed text,",
}
# What makes DuckDB's result depend on the session's time zone or its handling of zero divisors.
_SESSION_BOUND = re.compile(
    r"time ?zone|timestamptz|to_timestamp|%z| % | // |\b(mod|divide)\b", re.IGNORECASE
)


class Writer:
    """Writes terms in one dialect. `known` gives the SQL of terms that already have a name."""

    def __init__(
        self, dialect: Dialect, columns: Iterable[str] = (), known: dict[Term, str] | None = None
    ) -> None:
        self.dialect = dialect
        self._known = known or {}
        taken = {name.casefold() for name in columns}
        self._names = (name for n in count(1) if (name := f"cutline_{n}") not in taken)
        nan = "NULL" if dialect is SQLITE else quoting.double(float("nan"), dialect)
        self._words = {**dialect.types, "nan": nan, "inf": quoting.double(float("inf"), dialect)}

    def score(self, term: Term) -> str:
        """A double that is null where the term is null or NaN."""
        sql = self._loose(term)
        return sql if term.op == "to_float" else self._fill("without_nan", [sql])

    def write(self, term: Term) -> str:
        """The term's value, with NaN and null kept apart."""
        if term in self._known:
            return self._known[term]
        if term.op == "column" and term.kind == "float":
            return self.score(term)
        if self.dialect is SQLITE and term.strict and term.may_be_nan:
            return self._with_nan_as_text(term)
        return self._operation(term, self.write)

    def _loose(self, term: Term) -> str:
        """The term's value where it does not matter which of NaN and null it is."""
        if term not in self._known and (term.strict or term.op == "column"):
            return self._operation(term, self._loose)
        sql = self.write(term)
        return f"NULLIF({sql}, 'NaN')" if self.dialect is SQLITE and term.may_be_nan else sql

    def _with_nan_as_text(self, term: Term) -> str:
        """SQLite computes null for NaN. The text 'NaN' takes its place, and sorts as NaN must."""
        inputs, pending = {}, [term]
        while pending:
            part = pending.pop()
            if part.strict and part not in self._known:
                pending.extend(part.args)
            elif part.number is None:
                inputs[part] = self.write(part)

        def body(names: Sequence[str]) -> str:
            present = " AND ".join(f"{name} IS NOT NULL" for name in dict.fromkeys(names))
            return f"COALESCE({self._loose(term)}, CASE WHEN {present} THEN 'NaN' END)"

        return self._sharing(inputs, body)

    def _operation(self, term: Term, write: Callable[[Term], str]) -> str:
        op, dialect = term.op, self.dialect
        self._check(term)
        match op:
            case "constant":
                return quoting.literal(term, dialect)
            case "column":
                name = quoting.identifier(term.value, dialect)
                return self._fill("to_float", [name]) if term.kind == "float" else name
            case "let":
                value, body = term.args
                return self._sharing({value: write(value)}, lambda _: write(body))
        args = list(map(write, term.args))
        match op:
            case "opaque":
                return _opaque(term, args)
            case "case":
                pairs = zip(args[:-1:2], args[1::2], strict=True)
                whens = " ".join(f"WHEN {when} THEN {then}" for when, then in pairs)
                return f"CASE {whens} ELSE {args[-1]} END"
            case "in":
                return f"({args[0]} IN ({', '.join(args[1:])}))"
            case "like":
                return self._like(args[0], term.value)
            case "lower" | "upper" if term.value is not None and dialect is not DUCKDB:
                return self._recased(op, args[0], term.value)
            case "local":
                return self._fill(op, args, zone=quoting.string(term.value, dialect))
            case "div" if term.args[1].number or term.args[1].positive:
                op = "plain_div"
            case "pow" if dialect is POSTGRES:
                return self._format(_postgres_power(term), args)
        if f"nan{op}" in dialect.templates and any(arg.may_be_nan for arg in term.args):
            op = f"nan{op}"
        first = term.args[0].op
        if any(op in chain and first in chain for chain in _CHAINS) and _is_bracketed(args[0]):
            args[0] = args[0][1:-1]  # parsers limit nesting, and long sums are common
        return self._fill(op, args)

    def _check(self, term: Term) -> None:
        op, dialect = term.op, self.dialect
        if op == "opaque" and dialect is not DUCKDB:
            raise term.refusal
        if op in dialect.inexact:
            raise Untranslatable(
                f"{op}, whose last bit differs between engines,",
                "Write a square as x * x. Otherwise compute it as a column, or export to JSON "
                "and use `cutline apply`.",
            )
        if op == "pow" and not term.strict and dialect is not DUCKDB:
            raise Untranslatable("a power with neither a fixed base nor a fixed exponent")
        if op == "local" and dialect is SQLITE and term.value != "UTC":
            raise Untranslatable(
                f"the time zone {term.value}", "Store local times without a zone in a column."
            )
        if op == "in" and "nan=" in dialect.templates and any(a.may_be_nan for a in term.args[1:]):
            raise Untranslatable("IN with a list that may hold NaN")

    def _like(self, subject: str, pattern: str) -> str:
        op = "escaped_like" if "\\" in pattern else "like"
        if self.dialect is SQLITE:  # its LIKE ignores case
            op = "like"
            pattern = text.respell(
                pattern, {"%": "*", "_": "?"}, lambda c: f"[{c}]" if c in "*?[" else c
            )
        return self._fill(op, [subject, quoting.string(pattern, self.dialect)])

    def _recased(self, op: str, subject: str, table: dict[str, str]) -> str:
        def quoted(letters: Iterable[str]) -> str:
            return quoting.string("".join(letters), self.dialect)

        if self.dialect is not SQLITE:
            return f"TRANSLATE({subject}, {quoted(table)}, {quoted(table.values())})"
        for old, new in table.items():
            if not old.isascii():  # its own functions change ASCII only
                subject = f"REPLACE({subject}, {quoted(old)}, {quoted(new)})"
        return f"{op.upper()}({subject})"

    def _fill(self, op: str, args: Sequence[str], **words: str) -> str:
        if op not in self.dialect.templates:
            raise Untranslatable(_DESCRIPTIONS.get(op, op))
        return self._format(self.dialect.templates[op], args, **words)

    def _format(self, template: str, args: Sequence[str], **words: str) -> str:
        repeated = [n for n in range(len(args)) if template.count(f"{{{n}}}") > 1]

        def body(names: Sequence[str]) -> str:
            named = dict(enumerate(args)) | dict(zip(repeated, names, strict=True))
            return template.format(*named.values(), **self._words, **words)

        return self._let([args[n] for n in repeated], body)

    def _sharing(self, values: dict[Term, str], body: Callable[[Sequence[str]], str]) -> str:
        """`body`, written while the terms in `values` go by their names."""

        def scoped(names: Sequence[str]) -> str:
            outer = self._known
            named = zip(values, names, strict=True)
            self._known = outer | {term: name for term, name in named if term.op != "column"}
            sql = body(names)
            self._known = outer
            return sql

        return self._let(list(values.values()), scoped)

    def _let(self, values: Sequence[str], body: Callable[[Sequence[str]], str]) -> str:
        """Name the long values, so that nested guards grow by addition, not multiplication."""
        let = self.dialect.let
        names = [next(self._names) if let and len(value) > _SHORT else value for value in values]
        sql = body(names)
        for name, value in zip(names, values, strict=True):
            if let and name != value:
                sql = let.format(name=name, value=value, body=sql)
        if len(sql) > MAX_LENGTH:
            raise Untranslatable(f"an expression of over {MAX_LENGTH:,} characters of SQL")
        return sql


def _is_bracketed(sql: str) -> bool:
    return sql.startswith("(") and not sql.startswith("(SELECT ")


def _opaque(term: Term, columns: list[str]) -> str:
    """DuckDB's own SQL, over columns as cutline presents them."""
    if _SESSION_BOUND.search(term.value.sql) or any(arg.kind == "zoned" for arg in term.args):
        raise term.refusal
    sql: str = term.value.sql
    for column, value in zip(term.args, columns, strict=True):
        value = f"CAST({value} AS BIGINT)" if column.kind == "int" else value
        name = quoting.identifier(column.value, DUCKDB)
        sql = DUCKDB_LET.format(name=name, value=value, body=sql)
    return sql


def _postgres_power(term: Term) -> str:
    """A template that steps around the bases for which PostgreSQL raises."""
    base, exponent = (arg.number for arg in term.args)
    if exponent is None:
        if base is None or base <= 0:
            raise Untranslatable("a power of a base that is not above zero")
        return "POWER({0}, {1})"
    guards = []
    if exponent < 0:
        sign = "ATAN2({0}, -1) * " if exponent % 2 == 1 else ""
        guards.append(f"WHEN {{0}} = 0 THEN {sign}{{inf}}")
    if exponent % 1:
        guards.append("WHEN {0} = -{inf} THEN POWER({inf}, {1}) WHEN {0} < 0 THEN {nan}")
    return f"CASE {' '.join(guards)} ELSE POWER({{0}}, {{1}}) END" if guards else "POWER({0}, {1})"
