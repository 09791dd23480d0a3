"""New rows, with their columns in the types that a study saw.

An expression can mean something else on another type: `n // 2` on floats, `code = '7'` on numbers.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

from cutline.data import cells
from cutline.data.connection import literal, quote
from cutline.data.engine import SOURCE, Arrays, Engine
from cutline.data.expressions import Expression, Node, is_number, tree, walk, widened
from cutline.data.files.missing import MISSING, is_missing, trimmed
from cutline.data.files.names import VERBATIM
from cutline.data.formulas import FALSE_WORDS, TRUE_WORDS, is_time, is_zoned
from cutline.errors import InputError, listing, nearest
from cutline.parallel import Merge
from cutline.plan.sections import FileOptions

T = TypeVar("T")

# These give the same for 3 as for 3.0.
_ARITHMETIC = re.compile(
    r"[-+*/%^]|\*\*|abs|ceil|exp|floor|greatest|if(null)?|least|ln|log(10|2)?|nullif|pow(er)?|round"
    r"|sign|sqrt"
)


def located(studied: Iterable[str], names: Collection[str], source: str) -> dict[str, str]:
    """The name that each of a study's columns has among `names`, whatever its case."""
    known = {name.casefold(): name for name in names}
    for name in studied:
        if name.casefold() not in known:
            raise InputError(
                f"The rule reads the column {name!r}, which is not in {source}."
                f"{nearest(name, names)} The columns are {listing(names, 30)}."
            )
    return {name: known[name.casefold()] for name in studied}


class Conformed:
    """An engine on which the `studied` columns have those types. A cell that cannot is an error.

    Whole numbers may since have gained fractions, where `expressions` only do arithmetic on them
    and they are not among `exact`. Text is taken from a column's `VERBATIM` copy if the reader took
    it for something else.
    """

    def __init__(
        self,
        engine: Engine,
        studied: Mapping[str, str],
        expressions: Iterable[Expression],
        options: FileOptions,
        *,
        exact: Collection[str] = (),
    ) -> None:
        self._engine, self._options = engine, options
        self.distributed = engine.distributed
        self.columns = {n: k for n, k in engine.columns.items() if not n.startswith(VERBATIM)}
        roots = [tree(each.sql) for each in expressions]
        changed = []
        for name, own in located(studied, self.columns, "the data").items():
            wanted = widened("", studied[name])[1]
            sql, found = widened(quote(own), self.columns[own])
            loose = wanted == "BIGINT" and found in ("DOUBLE", "VARCHAR")
            if loose and own not in exact and _only_arithmetic(name, roots):
                wanted = "DOUBLE"
            if found != wanted:
                self.columns[own] = wanted
                changed.append(f"{self._converted(own, sql, found, wanted)} AS {quote(own)}")
        replaced = f"SELECT * REPLACE ({', '.join(changed)}) FROM {SOURCE}"
        self._prefix = f"WITH {SOURCE} AS NOT MATERIALIZED ({replaced}) " if changed else ""

    def query(self, sql: str) -> str:
        """`sql` as it runs on the engine underneath."""
        return f"{self._prefix}FROM ({sql})" if self._prefix else sql

    def partial(self, sql: str) -> list[tuple[Any, ...]]:
        return self._engine.partial(self.query(sql))

    def reduce(self, sql: str, work: Callable[[Arrays], T], merge: Merge[T]) -> T:
        return self._engine.reduce(self.query(sql), work, merge)

    def repeated(self, value: str, table: str) -> str | None:
        return self._engine.repeated(value, f"({self.query(f'FROM {table}')})")

    def _converted(self, name: str, sql: str, found: str, wanted: str) -> str:
        if wanted == "VARCHAR" and self._engine.columns.get(VERBATIM + name) == "VARCHAR":
            text = trimmed(quote(VERBATIM + name))
            return f"CASE WHEN NOT {is_missing(text, MISSING)} THEN {text} END"
        digits = "NULL"
        if found == "VARCHAR" and is_number(wanted):
            if wanted != "DOUBLE":  # a double would round a long id
                whole = f"TRY_CAST({sql} AS {wanted})"
                digits = f"CASE WHEN {whole}::VARCHAR = {sql} THEN {whole} END"
            sql, found = cells.as_number(self._engine, name, self._options), "DOUBLE"
        elif found == "VARCHAR" and is_time(wanted):
            sql, found = cells.as_time(self._engine, name, self._options)
        before = f"Column {name!r} held {_described(wanted)} in the study, but here holds "
        shown = rf"regexp_replace(left({sql}::VARCHAR, 80), '\pC', ' ', 'g')"
        after = f" ({_described(found)}). Convert the column, or select on rows like these."
        failure = f"error({literal(before)} || {shown} || {literal(after)})"
        return (
            f"coalesce({digits}, {_cast(sql, found, wanted)}, "
            f"CASE WHEN {sql} IS NOT NULL THEN {failure} END)::{wanted}"
        )


def _cast(sql: str, found: str, wanted: str) -> str:
    """The same value in another type, or null if it has none there."""
    cast = f"TRY_CAST({sql} AS {wanted})"
    if wanted == "BOOLEAN":
        word = f"lower(trim({sql}::VARCHAR))"
        return f"CASE WHEN {word} IN {TRUE_WORDS + FALSE_WORDS} THEN {word} IN {TRUE_WORDS} END"
    if is_number(wanted) and (is_number(found) or found == "BOOLEAN"):
        if found == "DOUBLE" != wanted:
            return f"CASE WHEN {sql} = trunc({sql}) AND abs({sql}) < {2**53} THEN {cast} END"
        return cast
    if is_time(wanted) and is_time(found) and is_zoned(wanted) == is_zoned(found):
        return f"CASE WHEN {cast} = {sql} THEN {cast} END" if wanted == "DATE" else cast
    return "NULL"


def _described(kind: str) -> str:
    if is_time(kind):
        return "dates" if kind == "DATE" else f"times with{'out' * (not is_zoned(kind))} a zone"
    if is_number(kind):
        return "numbers" if kind == "DOUBLE" else "whole numbers"
    return {"VARCHAR": "text", "BOOLEAN": "true or false"}.get(kind, kind)


def _only_arithmetic(column: str, roots: Iterable[Node]) -> bool:
    def is_sensitive(node: Node) -> bool:
        if node.get("class") == "FUNCTION":
            return not _ARITHMETIC.fullmatch(node["qualified_name"]["path"][-1].lower())
        return node.get("class") == "CAST"

    return not any(
        below.get("column_names", [""])[0].casefold() == column.casefold()
        for root in roots
        for node in walk(root)
        if is_sensitive(node)
        for below in walk(node)
    )
