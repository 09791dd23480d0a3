"""The JSON rule file."""

import math
from os import PathLike
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import duckdb
import msgspec

from cutline.data.expressions import parse
from cutline.decision import Decision, ExportedRule
from cutline.deploy.export.terms import Untranslatable
from cutline.errors import InputError

FORMAT = 1
MAX_BYTES = 10_000_000


class _Stamp(msgspec.Struct):
    format: int


def as_json(rule: ExportedRule) -> str:
    threshold = rule.decision.threshold
    if threshold is not None and not math.isfinite(threshold):
        raise Untranslatable(f"the threshold {threshold}", "Search finite thresholds only.")
    return msgspec.json.format(msgspec.json.encode(rule)).decode() + "\n"


def load_rule(path: str | PathLike[str]) -> ExportedRule:
    """Read a rule that `export` wrote as JSON.

    Raises
    ------
    InputError
        If the file is missing, damaged or in a newer format.
    """
    subject = f"The rule file {str(path)!r}"
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{subject} cannot be read: {error.strerror}.") from None
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES:,} bytes")
        written = msgspec.json.decode(content, type=_Stamp).format
        if written <= FORMAT:
            rule = msgspec.json.decode(content, type=ExportedRule)
            _check(rule.decision)
            return rule
    except (ValueError, RecursionError, msgspec.DecodeError, duckdb.Error) as error:
        raise InputError(
            f"{subject} is damaged, or is not a rule: {str(error).rstrip('.')}. "
            "Write it again with `cutline export PLAN --to json`."
        ) from None
    raise InputError(
        f"{subject} has format {written}, and this cutline reads up to format {FORMAT}. "
        "Upgrade cutline."
    )


def _check(decision: Decision) -> None:
    """The file may come from anyone, and its texts go into queries."""
    try:
        ZoneInfo(decision.timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{decision.timezone!r} is not a time zone") from None
    for kind in decision.columns.values():
        duckdb.sqltype(kind)
    for key, text in (("score", decision.score), ("time", decision.time), ("id", decision.id)):
        if text is not None:
            parse(key, text, decision.columns)
    if decision.capacity and decision.capacity.queued and decision.time is None:
        raise ValueError("it has a queue but no time")
