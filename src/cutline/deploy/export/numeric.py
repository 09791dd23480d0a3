"""DuckDB's numeric functions, each as terms."""

import math
from collections.abc import Callable
from functools import partial, reduce

from cutline.deploy.export.terms import (
    LOGARITHMS,
    Term,
    Untranslatable,
    arithmetic,
    convert,
    predicate,
    real,
    shared,
    whole,
)

_MOST_PLACES = 11  # past this, half of a double times the power of ten is inexact


def _alike(*args: Term) -> list[Term]:
    kinds = {arg.kind for arg in args}
    return [convert(arg, "float" if "float" in kinds else "int") for arg in args]


def _plain(op: str, *args: Term) -> Term:
    return arithmetic(op, *_alike(*args))


def _floating(op: str, *args: Term) -> Term:
    return arithmetic(op, *(convert(arg, "float") for arg in args))


def _extreme(op: str, *args: Term) -> Term:
    return reduce(lambda a, b: Term(op, a.kind, (a, b)), _alike(*args))


def _null_at_zero(divisor: Term) -> Term:
    zero = convert(whole(0), divisor.kind)
    return divisor if divisor.number else Term("nullif", divisor.kind, (divisor, zero))


def _quotient(left: Term, right: Term) -> Term:
    left, right = _alike(left, right)
    return arithmetic("idiv" if left.kind == "int" else "div", left, _null_at_zero(right))


def _remainder(left: Term, right: Term) -> Term:
    left, right = _alike(left, right)
    if left.kind == "float":
        return arithmetic("fmod", left, right)
    return arithmetic("imod", left, _null_at_zero(right))


def _log(first: Term, second: Term | None = None) -> Term:
    if second is None:
        return _floating("log10", first)
    base = real(math.log10(first.value)) if first.positive and first.number else _log(first)
    return arithmetic("div", _log(second), base)


def _round(number: Term, digits: Term | None = None) -> Term:
    places = 0 if digits is None else digits.number
    if places is None or not 0 <= places <= _MOST_PLACES:
        raise Untranslatable(f"round to other than a fixed 0 to {_MOST_PLACES} places")
    if number.kind == "int":
        return number
    if places == 0:
        return _floating("round", number)
    return _floating("round_to", number, real(10**places))


def _trunc(number: Term) -> Term:
    return number if number.kind == "int" else _floating("trunc", number)


def _sign(number: Term) -> Term:
    number = convert(number, "float")
    above = predicate(
        "and", predicate(">", number, real(0)), predicate("<=", number, real(math.inf))
    )  # not NaN
    return shared(number, _plain("sub", above, predicate("<", number, real(0))))


def _size_against_infinity(op: str, number: Term) -> Term:
    return predicate(op, _floating("abs", number), real(math.inf))


# By name and number of arguments; None stands for any number.
FUNCTIONS: dict[tuple[str, int | None], Callable[..., Term]] = {
    ("+", 1): lambda number: number,
    ("+", 2): partial(_plain, "add"),
    ("-", 1): partial(_plain, "neg"),
    ("-", 2): partial(_plain, "sub"),
    ("*", 2): partial(_plain, "mul"),
    ("/", 2): partial(_floating, "div"),
    ("//", 2): _quotient,
    ("%", 2): _remainder,
    ("mod", 2): _remainder,
    ("abs", 1): partial(_plain, "abs"),
    ("least", None): partial(_extreme, "least"),
    ("greatest", None): partial(_extreme, "greatest"),
    ("log", 1): _log,
    ("log", 2): _log,
    ("ceiling", 1): partial(_floating, "ceil"),
    ("round", 1): _round,
    ("round", 2): _round,
    ("trunc", 1): _trunc,
    ("sign", 1): _sign,
    ("isfinite", 1): partial(_size_against_infinity, "<"),
    ("isinf", 1): partial(_size_against_infinity, "="),
    ("isnan", 1): partial(_size_against_infinity, ">"),
    **{(name, 2): partial(_floating, "pow") for name in ("**", "^", "pow", "power")},
    **{(op, 1): partial(_floating, op) for op in ("exp", "sqrt", "floor", "ceil", *LOGARITHMS)},
}
