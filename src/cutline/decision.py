"""A decision: everything that determines which rows alert."""

import re
from typing import Literal

from msgspec import Struct

from cutline.plan.sections import Capacity, Direction, FileOptions, MissingScore


def number_text(value: float) -> str:
    """The shortest text that reads back as the same double."""
    return repr(value + 0.0).removesuffix(".0")


def condition_text(score: str, direction: Direction, threshold: float | None) -> str:
    """A rule for people to read."""
    if threshold is None:
        return "alert on nothing"
    score = score.strip()
    loose = re.search(r"[<>=!]|\b(and|or|not|is|in|like|between)\b", score, re.I)
    operator = ">=" if direction == "higher" else "<="
    return f"{f'({score})' if loose else score} {operator} {number_text(threshold)}"


class Decision(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A row-wise condition, then an optional queue.

    A row alerts when `score >= threshold` (`<=` for direction "lower"). A threshold of None is
    reached by no score, not even an infinite one. A null or NaN score follows `missing_score`
    whatever the threshold.

    Under the capacity modes "first_come" and "top", each period keeps its first `capacity.alerts`
    alerts. "first_come" orders them by time, then `id`, or row position where there is no id. "top"
    orders by score first, and there a missing score that alerts comes before all others.

    Attributes
    ----------
    score, time, id
        DuckDB expressions in which decimal literals are doubles. They read `columns`, after floats
        and decimals are widened to DOUBLE, integers to BIGINT, and NaN has become null.
    columns
        The DuckDB type of each column that the expressions read.
    timezone
        Where periods begin for times with a zone, and the zone in which expressions run. Weeks
        begin on Monday. The hour repeated by daylight saving is a period of its own.
    model
        For a Python candidate, its fingerprint; `score` then only describes it.
    """

    score: str
    direction: Direction = "higher"
    threshold: float | None
    missing_score: MissingScore = "no_alert"
    columns: dict[str, str] = {}
    capacity: Capacity | None = None
    time: str | None = None
    id: str | None = None
    timezone: str = "UTC"
    model: str | None = None


class ExportedRule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A decision with what is needed to use it away from its plan and ledger.

    `where` is the plan's `data.where`. It says which rows were studied, and is no part of the
    decision, since it may read outcomes or confine the study to past dates.
    """

    format: int = 1
    rule: str
    status: Literal["untested", "final", "resplit", "development"]
    decision: Decision
    where: str | None = None
    files: FileOptions = FileOptions()
    version: str
    plan_sha256: str
    data_sha256: str
