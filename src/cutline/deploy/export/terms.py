"""Typed expression trees: the few operations from which every export is written.

Each operation means what it does in DuckDB. In particular NaN is not null, equals itself and is
greater than infinity.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

Kind = Literal["null", "bool", "int", "float", "text", "date", "timestamp", "zoned", "other"]
NUMBERS: tuple[Kind, ...] = ("bool", "int", "float")
TIMES: tuple[Kind, ...] = ("date", "timestamp", "zoned")
LOGARITHMS = ("ln", "log10", "log2")

_KEEP_NAN = ("neg", "abs", "exp", "floor", "ceil", "trunc", "round", "round_to")
_MAKE_NAN = ("add", "sub", "mul", "div", "fmod", "sqrt", "pow", *LOGARITHMS)


class Untranslatable(Exception):
    """A construct that the target would not compute as cutline does."""

    def __init__(self, construct: str, remedy: str = "") -> None:
        remedy = remedy or "Compute it as a column, or export to JSON and use `cutline apply`."
        super().__init__(f"{construct} cannot be carried over exactly. {remedy}")


@dataclass(frozen=True)
class Opaque:
    """The value of a term that only DuckDB can compute, and why the others cannot."""

    sql: str
    refusal: Untranslatable


@dataclass(frozen=True, eq=False)
class Term:
    """An operation on `args`. `value` holds a constant, a column's name or a fixed setting."""

    op: str
    kind: Kind
    args: tuple["Term", ...] = ()
    value: Any = None

    @property
    def number(self) -> float | None:
        """The value of a finite numeric constant."""
        known = self.op == "constant" and self.kind in NUMBERS and self.value is not None
        return self.value if known and math.isfinite(self.value) else None

    @property
    def refusal(self) -> Untranslatable:
        """Why an opaque term, or a column of some other kind, cannot be translated."""
        if isinstance(self.value, Opaque):
            return self.value.refusal
        return Untranslatable(f"the type of the column {self.value!r}")

    @property
    def strict(self) -> bool:
        """Whether a null argument gives null, and otherwise a NaN argument gives NaN."""
        if self.op == "pow":  # NaN ** 0 and 1 ** NaN are 1
            return self.args[0].number not in (None, 1) or bool(self.args[1].number)
        return self.kind == "float" and self.op in _KEEP_NAN + _MAKE_NAN

    @cached_property
    def may_be_nan(self) -> bool:
        if self.kind != "float":
            return False
        if self.op == "constant":
            return self.value is not None and math.isnan(self.value)
        if self.op in ("add", "sub"):
            safe = any(arg.number is not None or arg.op == "to_float" for arg in self.args)
        elif self.op == "mul":
            safe = any(arg.number for arg in self.args)
        elif self.op == "div":
            safe = bool(self.args[1].number)
        else:
            safe = self.op not in (*_MAKE_NAN, "opaque")
        return not safe or any(arg.may_be_nan for arg in self.args)

    @cached_property
    def positive(self) -> bool:
        """Whether the value is known to be above zero, as `1 + exp(x)` is."""
        if self.op == "add":
            signed = [arg for arg in self.args if arg.op not in ("exp", "abs")]
            return bool(signed) and all(arg.positive for arg in signed)
        return (self.number or 0) > 0


def constant(value: Any, kind: Kind) -> Term:
    return Term("constant", kind, value=value)


def real(value: float) -> Term:
    return constant(float(value), "float")


def whole(value: int) -> Term:
    return constant(value, "int")


def predicate(op: str, *args: Term) -> Term:
    """An operation that is true, false or null."""
    return Term(op, "bool", args)


def arithmetic(op: str, *args: Term) -> Term:
    """An operation on numbers of one kind. Integers are computed in 64 bits."""
    if args[0].kind == "int":
        wide = ("constant", "add", "sub", "mul", "neg", "from_bool", "rint")
        args = tuple(arg if arg.op in wide else Term("widen", "int", (arg,)) for arg in args)
    return Term(op, args[0].kind, args)


def shared(term: Term, body: Term) -> Term:
    """`body`, marked so that `term` is written once however often `body` uses it."""
    return Term("let", body.kind, (term, body))


def convert(term: Term, kind: Kind) -> Term:
    """DuckDB's cast, among numbers and from times to dates and wall-clock times."""
    if term.kind == kind:
        return term
    if term.kind == "other":
        raise term.refusal
    if term.kind == "null":
        return constant(None, kind)
    if kind == "float" and term.number is not None:
        return real(term.number)
    match term.kind, kind:
        case "int", "float" if term.op == "column":  # frames turn integers with gaps into floats
            return Term("column", "float", value=term.value)
        case "int" | "bool", "float":
            return Term("to_float", "float", (convert(term, "int"),))
        case "bool", "int":
            return Term("from_bool", "int", (term,))
        case "float", "int":
            return Term("rint", "int", (term,))
        case "int" | "float", "bool":
            return predicate("<>", term, convert(whole(0), term.kind))
        case ("timestamp", "date") | ("date", "timestamp"):
            return Term(f"to_{kind}", kind, (term,))
    raise Untranslatable(f"a conversion from {term.kind} to {kind}")
