"""A plan's expressions, bound to one table's types."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice, product

from cutline.data import cells
from cutline.data.connection import literal, quote
from cutline.data.engine import ROW, SOURCE, Engine
from cutline.data.expressions import Expression, is_number, substitute, type_of, widened
from cutline.errors import InputError
from cutline.plan.sections import FileOptions

TRUE_WORDS = ("1", "1.0", "true", "t", "yes", "y")
FALSE_WORDS = ("0", "0.0", "false", "f", "no", "n")
_MOST_READINGS = 200


@dataclass(frozen=True)
class Formula:
    """SQL over `Binder.table`, its type, and the type as which it reads each column."""

    expression: Expression
    sql: str
    kind: str
    columns: dict[str, str]


def is_time(kind: str) -> bool:
    return kind == "DATE" or kind.startswith("TIMESTAMP")


def is_zoned(kind: str) -> bool:
    return kind.startswith("TIMESTAMPTZ") or kind.endswith("WITH TIME ZONE")


class Binder:
    """Makes formulas for an engine. A text column is read as numbers or times where one needs that.

    Conversions happen cell by cell, so a bad cell is an error only once its row is used.
    """

    def __init__(self, engine: Engine, options: FileOptions) -> None:
        self._engine, self._options = engine, options
        wide = {name: widened(quote(name), kind) for name, kind in engine.columns.items()}
        self.types = {name: kind for name, (_, kind) in wide.items()}
        selected = [f"{sql} AS {quote(name)}" for name, (sql, _) in wide.items()]
        self.table = f"(SELECT {', '.join([*selected, ROW])} FROM {SOURCE})"
        self._converted: dict[tuple[str, str], tuple[str, str]] = {}

    def value(self, expression: Expression) -> Formula:
        """Of any type."""
        return self._bind(expression, "a value", lambda kind: True)

    def number(self, expression: Expression) -> Formula:
        """A DOUBLE, with true as 1."""
        found = self._bind(expression, "a number", lambda k: is_number(k) or k == "BOOLEAN")
        return replace(found, sql=f"{found.sql}::DOUBLE", kind="DOUBLE")

    def condition(self, expression: Expression) -> Formula:
        """A BOOLEAN. A flag such as 0/1 or yes/no will do."""
        found = self.value(expression)
        if found.kind == "BOOLEAN":
            return found
        word = f"lower(trim({found.sql}::VARCHAR))"
        complaint = literal(f"{expression} must be a condition, such as x >= 0.5, but gives ")
        sql = (
            f"CASE WHEN {word} IN {TRUE_WORDS} THEN true WHEN {word} IN {FALSE_WORDS} THEN false "
            f"WHEN {word} <> '' THEN error({complaint} || {word}) END"
        )
        return replace(found, sql=f"({sql})", kind="BOOLEAN")

    def time(self, expression: Expression) -> Formula:
        """A date, a timestamp, or a number that only gives the order."""
        return self._bind(
            expression,
            "a date, a time or a number",
            lambda kind: is_time(kind) or is_number(kind),
            ("TIMESTAMP", "DOUBLE"),
        )

    def _bind(
        self,
        expression: Expression,
        wanted: str,
        accepts: Callable[[str], bool],
        targets: tuple[str, str] = ("DOUBLE", "TIMESTAMP"),
    ) -> Formula:
        own = {name: self.types[name] for name in sorted(expression.columns)}
        texts = [name for name, kind in own.items() if kind == "VARCHAR"]
        problem = None
        for reading in islice(_readings(texts, targets), _MOST_READINGS):
            try:
                kind = type_of(expression, own | reading)
            except InputError as error:
                problem = problem or error
                continue
            if accepts(kind):
                converted = {name: self._convert(name, to) for name, to in reading.items()}
                types = own | {name: to for name, (_, to) in converted.items()}
                sql = substitute(expression, {name: sql for name, (sql, _) in converted.items()})
                return Formula(
                    expression, sql, type_of(expression, types) if reading else kind, types
                )
            problem = problem or InputError(f"{expression} gives {kind}, but must give {wanted}.")
        assert problem is not None
        raise problem

    def _convert(self, column: str, target: str) -> tuple[str, str]:
        if (column, target) not in self._converted:
            self._converted[column, target] = (
                (cells.as_number(self._engine, column, self._options), target)
                if target == "DOUBLE"
                else cells.as_time(self._engine, column, self._options)
            )
        return self._converted[column, target]


def _readings(texts: list[str], targets: tuple[str, str]) -> Iterator[dict[str, str]]:
    """Ways to read text columns as other types, those that change the fewest first."""
    for count in range(len(texts) + 1):
        if count == 4:  # past this there are too many to try them all
            yield dict.fromkeys(texts, targets[0])
        for names in combinations(texts, count):
            for kinds in product(targets, repeat=count):
                yield dict(zip(names, kinds, strict=True))


def microseconds(time: Formula) -> str:
    """A time as a BIGINT. A fractional number is counted in millionths."""
    if is_time(time.kind):
        return f"epoch_us({time.sql}::{'TIMESTAMPTZ' if is_zoned(time.kind) else 'TIMESTAMP'})"
    return f"({time.sql} * {number_scale(time)})::BIGINT"


def number_scale(time: Formula) -> int:
    return 1 if time.kind.endswith(("INT", "INTEGER")) else 1_000_000


def identity(value: Formula) -> str:
    """A UBIGINT that stands for an id or entity: 1, 1.0 and "1" get the same.

    A whole number is its own 64 bits. Anything else is the first 8 bytes of its text's SHA-256.
    """
    sql = value.sql
    if value.kind == "BIGINT":
        return unsigned(sql)
    text = f"trim({sql}::VARCHAR)"
    if value.kind == "DOUBLE":
        whole = f"TRY_CAST({sql} AS BIGINT)"
        is_whole = f"{sql} = {whole}"
    else:
        whole = f"TRY_CAST({text} AS BIGINT)"
        is_whole = f"regexp_full_match({text}, '-?(0|[1-9][0-9]*)([.]0+)?') AND {whole} IS NOT NULL"
    digest = f"('0x' || left(sha256(nullif({text}, '')), 16))::UBIGINT"
    return f"(CASE WHEN {is_whole} THEN {unsigned(whole)} ELSE {digest} END)"


def sortable(value: Formula) -> str:
    """A value in a type that NumPy can take, and that sorts as the value does."""
    if value.kind in ("DOUBLE", "UBIGINT"):
        return value.sql
    return f"{value.sql}::{'BIGINT' if is_number(value.kind) else 'VARCHAR'}"


def unsigned(whole: str) -> str:
    """The low 64 bits of an integer."""
    return f"(({whole})::HUGEINT & {2**64 - 1})::UBIGINT"
