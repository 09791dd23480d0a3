"""What follows from the records alone, without any data."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from cutline.ledger.records import AnyRecord, Opened, Selected

Records = Mapping[str, AnyRecord]


def selections(records: Records) -> dict[str, Selected]:
    """Without the checks."""
    return {name: each for name, each in records.items() if type(each) is Selected}


def openings(records: Records) -> dict[str, Opened]:
    return {name: each for name, each in records.items() if isinstance(each, Opened)}


def spent_keys(records: Records) -> set[str]:
    return {key for each in openings(records).values() for key in (each.test.key, *each.spends)}


def still_sealed(records: Records) -> dict[str, Selected]:
    """For each test that nothing has opened or seen, the latest selection that held it back."""
    spent = spent_keys(records) | {key for e in selections(records).values() for key in e.ends}
    latest = {each.test.key: (n, each) for n, each in selections(records).items() if each.test}
    return dict(named for key, named in latest.items() if key not in spent)


def claims_fresh(opened: Opened) -> bool:
    """Whether an opening took itself for the first of its rows."""
    return opened.follows is None and opened.status != "development"


def conflicts(records: Records) -> list[list[str]]:
    """Groups of openings of the same rows, each of which took itself for the first."""
    by_mark: dict[str, list[str]] = defaultdict(list)
    opened = openings(records)
    keys = {each.test.key for each in opened.values()}
    for name, each in opened.items():
        if claims_fresh(each) or each.purpose:
            for mark in {each.test.key, *each.test.digests, *keys.intersection(each.spends)}:
                by_mark[mark].append(name)
    shared = {tuple(names) for names in by_mark.values() if len(names) > 1}
    fresh = {name for name, each in opened.items() if claims_fresh(each)}
    return [
        list(names)
        for names in sorted(shared)
        if fresh.intersection(names[1:]) and not any(set(names) < set(other) for other in shared)
    ]


def plan_changes(
    before: Mapping[str, Any], after: Mapping[str, Any]
) -> Iterator[tuple[str, Any, Any]]:
    """Each key that differs between two plans, with its two values. None stands for absent."""
    for table in sorted({*before, *after}):
        old, new = before.get(table, {}), after.get(table, {})
        for key in sorted({*old, *new}):
            if old.get(key) != new.get(key):
                yield f"{table}.{key}", old.get(key), new.get(key)
