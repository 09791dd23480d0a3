"""Moving a threshold from a score such as `ln(1 + x)` to the function's argument.

Engines disagree on the last bit of exp and ln, and a threshold is usually some row's very score.
Where the score only rises or only falls with that argument, the function need not be exported.
"""

import math
import struct
from bisect import bisect_left
from dataclasses import dataclass

from cutline.decision import Decision
from cutline.deploy.export.dialects import DUCKDB
from cutline.deploy.export.reader import database
from cutline.deploy.export.terms import LOGARITHMS, Term, constant, predicate, real, shared
from cutline.deploy.export.writer import Writer

_INFINITY = 0x7FF0_0000_0000_0000


@dataclass(frozen=True)
class Cut:
    """The condition `score sign threshold`. `through` is the function that it stepped inside."""

    score: Term
    sign: str
    threshold: float | None
    through: str | None = None


def cut(score: Term, decision: Decision) -> Cut:
    """A condition that the same rows meet, and for which the same rows are missing."""
    sign = ">=" if decision.direction == "higher" else "<="
    function = _innermost(score)
    if function is None:
        return Cut(score, sign, decision.threshold)
    [argument] = function.args
    logarithm = function.op in LOGARITHMS
    threshold = None
    if decision.threshold is not None:
        writer = Writer(DUCKDB, known={argument: "$1::DOUBLE"})
        condition = writer.write(predicate(sign, score, real(decision.threshold)))
        sign, threshold = _solve(condition, 0 if logarithm else -_INFINITY)
    # A negative argument is a missing score, which the comparison alone may put on the wrong side.
    negatives_alert = sign == "<=" and threshold is not None
    if logarithm and negatives_alert != (decision.missing_score == "alert"):
        choices = (predicate(">=", argument, real(0)), argument, constant(None, "float"))
        argument = shared(argument, Term("case", "float", choices))
    return Cut(argument, sign, threshold, function.op)


def _innermost(term: Term) -> Term | None:
    """The deepest exp or logarithm on whose argument the term depends monotonically."""
    found = None
    while term.strict:
        varying = [arg for arg in term.args if not arg.number]
        if len(varying) != 1:
            break
        if term.op in ("exp", *LOGARITHMS):
            found = term
            if term.op != "exp" and not varying[0].positive:
                break
        elif term.op == "div":
            if not (term.args[1].number or term.args[1].positive):
                break
        elif term.op not in ("neg", "add", "sub", "mul"):
            break
        term = varying[0]
    return found


def _solve(condition: str, lowest: int) -> tuple[str, float | None]:
    """Bisect the doubles from `lowest` up, for the last one at which `condition` holds."""
    cursor = database().connection.cursor()

    def holds(rank: int) -> bool:
        rows = cursor.execute(f"SELECT {condition}", [_double(rank)]).fetchall()
        return bool(rows[0][0])

    rising = holds(_INFINITY)
    if holds(lowest) == rising:
        return ">=", _double(lowest) if rising else None
    half = range(lowest, 1) if holds(0) == rising else range(_INFINITY + 1)  # a length must fit
    change = half[bisect_left(half, True, key=lambda rank: holds(rank) == rising)]
    return (">=", _double(change)) if rising else ("<=", _double(change - 1))


def _double(rank: int) -> float:
    """Doubles of one sign are in the order of their bits."""
    return math.copysign(struct.unpack("<d", struct.pack("<q", abs(rank)))[0], rank)
