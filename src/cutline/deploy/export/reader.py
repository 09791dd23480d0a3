"""A decision's expressions, read from DuckDB's syntax tree into terms."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import cache, partial, reduce
from typing import Any

from cutline.data.connection import Database, explained, literal
from cutline.data.expressions import Node, as_sql, is_number, parse, tree, type_of, walk, widened
from cutline.decision import Decision
from cutline.deploy.export import numeric, text, times
from cutline.deploy.export.terms import (
    NUMBERS,
    TIMES,
    Kind,
    Opaque,
    Term,
    Untranslatable,
    arithmetic,
    constant,
    convert,
    predicate,
    shared,
    whole,
)

_TYPES: dict[Kind, str] = {
    "null": '"NULL"',
    "bool": "BOOLEAN",
    "int": "BIGINT",
    "float": "DOUBLE",
    "text": "VARCHAR",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "zoned": "TIMESTAMP WITH TIME ZONE",
}
_FROM_TEXT: dict[Kind, Callable[[str], Any]] = {
    "bool": "true".__eq__,
    "int": int,
    "float": float,
    "text": str,
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "zoned": lambda moment: datetime.fromisoformat(moment).astimezone(UTC),
}
_LITERALS: dict[str, Kind] = {"INTEGER": "int", "NUMERIC": "float", "STRING": "text"}
_UNITS = {"to_minutes": 60, "to_hours": 3600, "to_days": 86_400}
_COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_NOT_DISTINCT_FROM": "same",
}


@cache
def database(timezone: str = "UTC") -> Database:
    return Database(timezone=timezone)


class Reader:
    """Reads expressions over one decision's columns. DuckDB computes whatever is constant."""

    def __init__(self, decision: Decision) -> None:
        self._types = {name: widened("", kind)[1] for name, kind in decision.columns.items()}
        self._names = {name.casefold(): name for name in self._types}
        self._zone = decision.timezone
        self._database = database(decision.timezone)

    def read(self, key: str, sql: str) -> Term:
        expression = parse(key, sql, self._types)
        type_of(expression, self._types)  # from here on, the arguments are known to fit
        return self._term(tree(expression.sql))

    def score(self, sql: str) -> Term:
        term = self.read("score", sql)
        if term.kind in (*NUMBERS, "null"):
            return convert(term, "float")
        return self.read("score", f"CAST({parse('score', sql, self._types).sql} AS DOUBLE)")

    def _term(self, node: Node) -> Term:
        try:
            return self._translate(node) if _reads_a_column(node) else self._constant(node)
        except Untranslatable as refusal:
            expression = parse("part", as_sql(node), self._types)
            columns = tuple(self._column(name) for name in sorted(expression.columns))
            kind = _kind(type_of(expression, self._types))
            return Term("opaque", kind, columns, Opaque(expression.sql, refusal))

    def _column(self, name: str) -> Term:
        name = self._names[name.casefold()]
        return Term("column", _kind(self._types[name]), value=name)

    def _constant(self, node: Node) -> Term:
        written = node.get("literal", {})
        if (kind := _LITERALS.get(written.get("kind"))) and len(written["text"]) < 19:
            return constant(_FROM_TEXT[kind](written["text"]), kind)
        return self._computed(as_sql(node))

    def _computed(self, sql: str) -> Term:
        with explained(f"{sql[:200]} cannot be computed"):
            query = f"SELECT typeof({sql}), CAST({sql} AS VARCHAR)"
            [(name, value)] = self._database.connection.cursor().execute(query).fetchall()
        kind = _kind(name)
        try:
            return constant(None if value is None else _FROM_TEXT[kind](value), kind)
        except (KeyError, ValueError):
            raise Untranslatable(f"the {name} constant {value[:80]!r}") from None

    def _translate(self, node: Node) -> Term:
        form = node["type"]
        if form == "COLUMN_REF" and len(node["column_names"]) == 1:
            return self._column(node["column_names"][0])
        if form == "FUNCTION":
            *path, name = node["qualified_name"]["path"]
            arguments = [argument["expression"] for argument in node["arguments"]]
            if len(path) > 1 or any(part.get("class") == "LAMBDA" for part in arguments):
                raise Untranslatable(f"the function {name}")
            args = [self._column(column) for column in path if column != "main"]
            args += map(self._term, arguments)
            if name in ("+", "-") and args[0].kind in TIMES and args[-1].kind == "other":
                by_days = args[0].kind != "zoned" or self._zone == "UTC"
                return times.shifted(args[0], name, self._seconds(arguments[-1], by_days))
            return self._call(name.lower(), args)
        if form == "OPERATOR_CAST":
            return self._cast(node)
        if form == "CASE_EXPR":
            checks = node["case_checks"]
            conditions = [self._term(check["when_expr"]) for check in checks]
            results = [check["then_expr"] for check in checks] + [node["else_expr"]]
            return self._case(conditions, [self._term(result) for result in results])
        sides = [node[key] for key in ("left", "right", "input", "lower", "upper") if key in node]
        return self._operator(form, list(map(self._term, sides or node.get("children", []))))

    def _operator(self, form: str, args: list[Term]) -> Term:
        if form in _COMPARISONS:
            return _compare(_COMPARISONS[form], *self._alike(args))
        match form:
            case "COMPARE_DISTINCT_FROM":
                return predicate("not", _compare("same", *self._alike(args)))
            case "COMPARE_IN":
                return _compare("in", *self._alike(args))
            case "COMPARE_NOT_IN":
                return predicate("not", _compare("in", *self._alike(args)))
            case "COMPARE_BETWEEN":
                value, low, high = self._alike(args)
                within = predicate("and", _compare(">=", value, low), _compare("<=", value, high))
                return shared(value, within)
            case "CONJUNCTION_AND" | "CONJUNCTION_OR":
                op = form.removeprefix("CONJUNCTION_").lower()
                return reduce(partial(predicate, op), (convert(arg, "bool") for arg in args))
            case "OPERATOR_NOT":
                return predicate("not", convert(args[0], "bool"))
            case "OPERATOR_IS_NULL":
                return predicate("is_null", *self._alike(args))
            case "OPERATOR_IS_NOT_NULL":
                return predicate("not", predicate("is_null", *self._alike(args)))
            case "OPERATOR_COALESCE":
                return reduce(lambda a, b: Term("coalesce", a.kind, (a, b)), self._alike(args))
        raise Untranslatable(form.removeprefix("OPERATOR_").replace("_", " ").lower())

    def _call(self, name: str, args: list[Term]) -> Term:
        kinds = {arg.kind for arg in args} - {"null"}
        build = numeric.FUNCTIONS.get((name, len(args))) or numeric.FUNCTIONS.get((name, None))
        if build and kinds <= set(NUMBERS):
            return build(*args)
        for arg in args:
            if arg.kind == "other":
                raise arg.refusal
        match name, args:
            case "if", [condition, *results]:
                return self._case([condition], results)
            case "nullif", [value, unwanted]:
                equal = _compare("=", *self._alike([value, unwanted]))
                return shared(value, self._case([equal], [constant(None, "null"), value]))
            case "-", [end, start] if kinds == {"date"}:
                return times.difference("day", start, end, self._zone)
            case (("date_diff" | "datediff"), [Term("constant", "text", value=unit), *ends]):
                start, end = self._alike(ends)
                return times.difference(str(unit), start, end, self._zone)
            case (("date_part" | "datepart"), [Term("constant", "text", value=unit), time]):
                return times.part(str(unit), time, self._zone)
            case _, [time] if name in times.PARTS:
                return times.part(name, time, self._zone)
        if args and args[0].kind == "text" and (found := text.call(name, args)):
            return found
        what = "function" if name.isidentifier() else "operator"
        raise Untranslatable(f"the {what} {name} on {', '.join(arg.kind for arg in args)}")

    def _seconds(self, interval: Node, by_days: bool) -> Term:
        """An interval of fixed length. `by_days` says whether every day has 24 hours."""
        name = interval.get("function_name")
        parts = [argument["expression"] for argument in interval.get("arguments", [])]
        if not _reads_a_column(interval):
            sql = as_sql(interval)
            days = f"to_days(day({sql})::INTEGER)" if by_days else "INTERVAL 0 DAY"
            clock = f"to_seconds(hour({sql}) * 3600 + minute({sql}) * 60 + second({sql}))"
            if type_of(parse("interval", sql, ()), {}) == "INTERVAL":
                fixed = f"({sql})::VARCHAR = ({days} + {clock})::VARCHAR"
                seconds = self._computed(f"CASE WHEN {fixed} THEN epoch({sql})::BIGINT END")
                if seconds.value is not None:
                    return seconds
        elif name in _UNITS and (by_days or name != "to_days"):
            return arithmetic("mul", convert(self._term(parts[0]), "int"), whole(_UNITS[name]))
        elif name == "*":
            for count, unit in (parts, parts[::-1]):
                if (factor := self._term(count)).kind == "int":
                    return arithmetic("mul", factor, self._seconds(unit, by_days))
        raise Untranslatable("an interval that is not a fixed, whole number of seconds")

    def _cast(self, node: Node) -> Term:
        value = self._term(node["child"])
        null = {**node, "child": tree("NULL")}
        name = type_of(parse("cast", as_sql(null), ()), {})
        kind = _kind(name)
        if node["try_cast"] and kind != "float":
            raise Untranslatable(f"TRY_CAST to {name}")
        if kind == "other" or name.startswith("TIMESTAMP_"):
            raise Untranslatable(f"a cast to {name}", "Cast to DOUBLE, or compute it as a column.")
        if value.kind == "zoned" and kind in ("date", "timestamp"):
            value = times.wall_clock(value, self._zone)
        return convert(value, kind)

    def _case(self, conditions: list[Term], results: list[Term]) -> Term:
        *results, otherwise = self._alike(results)
        pairs = zip((convert(condition, "bool") for condition in conditions), results, strict=True)
        return Term("case", otherwise.kind, (*(term for pair in pairs for term in pair), otherwise))

    def _alike(self, args: list[Term]) -> list[Term]:
        """The arguments in their common type, which quoted constants take from the others."""
        kinds = [arg.kind for arg in args if (arg.op, arg.kind) != ("constant", "text")]
        if "other" in kinds:
            raise args[[arg.kind for arg in args].index("other")].refusal
        kind: Kind = max(kinds, key=list(_TYPES).index, default="null")
        if kind == "null":
            kind = "text" if len(kinds) < len(args) else "int"
        return [self._as(arg, kind) for arg in args]

    def _as(self, term: Term, kind: Kind) -> Term:
        quoted = term.op == "constant" and term.kind in ("text", *TIMES) and term.value is not None
        if quoted and term.kind != kind:
            return self._computed(f"CAST({literal(str(term.value))} AS {_TYPES[kind]})")
        return convert(term, kind)


def _kind(name: str) -> Kind:
    if name.startswith("TIMESTAMP_"):
        return "timestamp"
    if is_number(name) and name.endswith(("INT", "INTEGER")):
        return "int"
    return next((kind for kind, known in _TYPES.items() if known == name), "other")


def _reads_a_column(node: Node) -> bool:
    return any(
        part.get("class") == "COLUMN_REF" or part.get("schema") not in (None, "", "main")
        for part in walk(node)
    )


def _compare(op: str, *args: Term) -> Term:
    if args[0].kind == "text" and op in ("=", "<>", "same", "in"):
        fixed = [arg.value or "" for arg in args if arg.op == "constant"]
        if len(fixed) == len(args) - 1:
            args = tuple(text.against(arg, "".join(fixed)) for arg in args)
        return predicate(op, *args)
    return predicate(op, *map(times.comparable, args))
