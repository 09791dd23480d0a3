"""Which split each row belongs to, as SQL."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np

from cutline.data.batch import CLASSES, mix
from cutline.data.connection import literal
from cutline.data.engine import ROW
from cutline.data.formulas import number_scale
from cutline.data.ranks import Ranks
from cutline.data.source import Source
from cutline.errors import InputError
from cutline.plan.checks import duration
from cutline.plan.sections import SPLITS, SplitName

PART = "cutline_part"
# After the three splits' own numbers: rows in a gap, rows that fail `where`, rows with no time.
GAP, FILTERED, UNTIMED = 3, 4, 5
_HASH = "cutline_hash"
_DEFAULT_SIZES = (0.6, 0.2, 0.2)
_NEVER = 2**63 - 1
_WORDS = (
    ("train", "training"),
    ("validation", "valid", "val", "validate", "dev"),
    ("test", "testing"),
)


@dataclass(frozen=True)
class Assignment:
    """`table` has the source's columns and `PART`."""

    table: str
    notes: list[str] = field(default_factory=list)


def whole_table(source: Source, split: SplitName) -> Assignment:
    """For a table that is one split."""
    return _assignment(source, source.binder.table, str(SPLITS.index(split)))


def assign(source: Source, classes: Callable[[str], str]) -> Assignment:
    """Divide a table. `classes(table)` gives SQL for each row's class, for stratify."""
    plan, table = source.plan, source.binder.table
    shares = _shares(plan.split.sizes or _DEFAULT_SIZES)
    if plan.split_kind == "column":
        return _assignment(source, table, _by_column(source))
    if plan.split_kind == "time":
        return _by_time(source, shares)
    if plan.split_kind == "order":
        return _assignment(source, table, _by_rank(source, ROW, _kept(source, table), shares))
    key = source.entity_sql if plan.split_kind == "entity" else source.key_sql
    table = _hashed(table, key, plan.split.seed)
    if not plan.split.stratify:
        first, second = (int(share * 2**62) for share in shares)
        return _assignment(source, table, _between(_HASH, first, second))
    kept = _kept(source, table)
    label = classes(kept)
    strata = [
        f"WHEN {each} THEN "
        + _by_rank(source, _HASH, f"(SELECT * FROM {kept} WHERE {label} = {each})", shares)
        for each in range(CLASSES)
    ]
    return _assignment(source, table, f"CASE {label} {' '.join(strata)} END")


def _assignment(
    source: Source, table: str, part: str, notes: list[str] | None = None
) -> Assignment:
    if source.time:
        part = f"CASE WHEN {source.time_sql} IS NULL THEN {UNTIMED} ELSE {part} END"
    if source.where:
        part = f"CASE WHEN {source.where.sql} THEN {part} ELSE {FILTERED} END"
    return Assignment(f"(SELECT *, ({part})::TINYINT AS {PART} FROM {table})", notes or [])


def _kept(source: Source, table: str) -> str:
    return f"(SELECT * FROM {table} WHERE {source.where.sql})" if source.where else table


def _shares(sizes: tuple[float, float, float]) -> tuple[Decimal, Decimal]:
    """The share of rows before validation, and before the test."""
    train, validation, test = (Decimal(repr(size)) for size in sizes)
    whole = train + validation + test
    return train / whole, (train + validation) / whole


def _between(key: str, validation_from: int, test_from: int) -> str:
    return f"(({key} >= {validation_from})::TINYINT + ({key} >= {test_from})::TINYINT)"


def _hashed(table: str, key: str, seed: int) -> str:
    """The table with the top 62 bits of SplitMix64(key XOR SplitMix64(seed))."""
    salt = int(mix(np.array([seed])).view(np.uint64)[0])

    def low_bits(sql: str) -> str:
        return f"(({sql}) & {2**64 - 1}::UHUGEINT)::UBIGINT"

    start = low_bits(f"xor({key}, {salt}::UBIGINT)::UHUGEINT + {0x9E3779B97F4A7C15}::UHUGEINT")
    table = f"(SELECT *, {start} AS {_HASH} FROM {table})"
    for step in (
        low_bits(f"xor({_HASH}, {_HASH} >> 30)::UHUGEINT * {0xBF58476D1CE4E5B9}::UHUGEINT"),
        low_bits(f"xor({_HASH}, {_HASH} >> 27)::UHUGEINT * {0x94D049BB133111EB}::UHUGEINT"),
        f"(xor({_HASH}, {_HASH} >> 31) >> 2)::BIGINT",
    ):
        table = f"(SELECT * REPLACE ({step} AS {_HASH}) FROM {table})"
    return table


def _by_column(source: Source) -> str:
    assert source.column is not None
    word = f"lower(trim({source.column.sql}::VARCHAR))"
    known = " ".join(f"WHEN {word} IN {words} THEN {part}" for part, words in enumerate(_WORDS))
    complaint = literal(f"{source.column.expression} must be train, validation or test, but has ")
    remedy = literal(". Correct those rows, or leave them out with data.where.")
    value = f"coalesce('''' || {word} || '''', 'an empty cell')"
    return f"CASE {known} ELSE error({complaint} || {value} || {remedy}) END"


def _by_rank(source: Source, key: str, table: str, shares: tuple[Decimal, Decimal]) -> str:
    ranks = Ranks(source.engine, key, table)
    places = [round(share * len(ranks)) for share in shares]
    if key == ROW and not source.where:
        return _between(key, *places)
    return _between(key, *(ranks.at(p)[0] if p < len(ranks) else _NEVER for p in places))


def _by_time(source: Source, shares: tuple[Decimal, Decimal]) -> Assignment:
    split, time = source.plan.split, source.time_sql
    ranks = Ranks(source.engine, time, _kept(source, source.binder.table))
    notes: list[str] = []
    first = _given_time(source, "validation_from", split.validation_from, notes)
    second = _given_time(source, "test_from", split.test_from, notes)
    if first is None:
        rows = len(ranks) if second is None else ranks.below(second) / shares[1]
        first = _cut_near(source, ranks, round(shares[0] * rows))
        if second is None:
            second = _cut_near(source, ranks, round(shares[1] * rows), test=True)
    elif second is None:
        later = len(ranks) - ranks.below(first)
        second = _cut_near(
            source, ranks, len(ranks) - round(later * (1 - shares[1]) / (1 - shares[0])), test=True
        )
    elif first >= second:
        raise InputError(
            f"split.validation_from is {split.validation_from}, which is not before "
            f"split.test_from, {split.test_from}. Swap or correct them."
        )
    part = _between(time, first, second)
    if split.gap:
        gap = duration("split.gap", split.gap)
        gaps = [
            f"({time} >= {_before(source, cut, gap)} AND {time} < {cut})"
            for cut in (first, second)
            if abs(cut) != _NEVER
        ]
        part = f"CASE WHEN {' OR '.join(gaps) or 'false'} THEN {GAP} ELSE {part} END"
    return _assignment(source, source.binder.table, part, notes)


def _period_around(source: Source, time: int) -> tuple[int, int]:
    """The nearest times at or before, and after, this one at which a split may begin."""
    capacity, calendar = source.plan.capacity, source.calendar
    if not capacity or not calendar:
        return time, time + 1
    period = calendar.period(time, capacity.per)
    return calendar.start(period, capacity.per), calendar.start(period + 1, capacity.per)


def _cut_near(source: Source, ranks: Ranks, rank: int, *, test: bool = False) -> int:
    """The time at which a split begins, so that about `rank` rows come before it.

    A capacity never moves the test's start earlier if it can help it, since a selection made
    without that capacity has seen those rows.
    """
    if not 0 < rank < len(ranks):
        return _NEVER if rank else -_NEVER
    time, below, equal = ranks.at(rank)
    through = below + equal
    earlier = rank - below <= through - rank
    start, end = _period_around(source, time)
    if source.plan.capacity:
        uncapped = below if earlier else through
        below, through = ranks.below(start), ranks.below(end)
        earlier = below == uncapped if test else rank - below <= through - rank
    if through == len(ranks) or (below and earlier):
        return start
    return _period_around(source, ranks.at(through)[0])[0]


def _before(source: Source, cut: int, gap: timedelta) -> int:
    """Where the gap before a cut begins. Days are those of the clock, whatever their length."""
    assert source.calendar is not None
    start = cut - gap // timedelta(microseconds=1)
    if gap.days and source.calendar.zone:
        start = source.calendar.time(datetime.fromisoformat(source.calendar.text(cut)) - gap)
    return _period_around(source, start)[0]


def _given_time(
    source: Source, key: str, given: str | float | None, notes: list[str]
) -> int | None:
    assert source.time is not None
    if given is None:
        return None
    try:
        if source.calendar:
            time = source.calendar.time(datetime.fromisoformat(str(given).strip()))
        else:
            time = int(np.ceil(float(given) * number_scale(source.time)))
    except (ValueError, OverflowError):
        wanted = "a date such as 2024-07-01" if source.calendar else "a number, as data.time is"
        raise InputError(f"split.{key} is {given!r}, but must be {wanted}.") from None
    start, end = _period_around(source, time)
    if start == time:
        return time
    notes.append(
        f"split.{key} fell inside a capacity period, so that split begins with the next, "
        f"on {source.time_text(end)}."
    )
    return end
