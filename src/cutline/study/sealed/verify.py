"""Recomputing a recorded result, to say what is no longer as it was."""

import json
import math
from collections.abc import Iterator
from typing import Any

import msgspec

from cutline.errors import NoFeasibleRuleError
from cutline.ledger import history
from cutline.ledger.records import AnyRecord, Checked, Opened, choice_of, event_of, figures_of
from cutline.results.seal import Difference, Figures, Verification
from cutline.study.sealed import refusals
from cutline.study.sealed.books import Books
from cutline.study.sealed.opening import Opening
from cutline.study.select import choose
from cutline.version import VERSION


def verify(books: Books) -> Verification:
    """Compare the record that is nearest to this plan and data. Nothing is written."""
    ledger = books.ledger
    ledger.refresh(allow_edits=True)
    name = _nearest(books)
    record = ledger.records[name]
    differences = [
        Difference(kind="record", detail=f"{each} was changed after it was written")
        for each in sorted(ledger.edited)
    ]
    differences += [
        Difference(kind="plan", detail=f"{key} was {_value(old)}, and is now {_value(new)}")
        for key, old, new in history.plan_changes(record.plan, books.portable)
    ]
    if record.data_sha256 != books.data_sha256:
        detail = f"its SHA-256 was {record.data_sha256}, and is now {books.data_sha256}"
        differences.append(Difference(kind="data", detail=detail))
    # With another plan or other data, the figures would be a look that nothing records.
    if recomputed := books.is_own(record):
        since = f" (recorded by cutline {record.version})" * (record.version != VERSION)
        differences += [Difference(kind="numbers", detail=d + since) for d in _redo(books, record)]
    return Verification(
        same=not differences,
        event=event_of(name, record),
        recomputed=recomputed,
        differences=differences,
    )


def _nearest(books: Books) -> str:
    name = books.plan.path.name if books.plan.path else None
    ranks = {
        each: (
            books.is_own(record),
            (record.plan_key == books.plan_key)
            + (record.data_sha256 == books.data_sha256)
            + (record.plan_name == name),
            isinstance(record, Opened),
            record.plan == books.portable,
            each,
        )
        for each, record in books.ledger.records.items()
        if record.choice and not isinstance(record, Checked)
    }
    if not ranks or not max(ranks.values())[1]:
        raise refusals.not_selected(data_changed=False)
    return max(ranks.values())[-1]


def _redo(books: Books, record: AnyRecord) -> Iterator[str]:
    assert record.choice is not None and record.figures is not None
    try:
        selection = choose(books.dataset)
    except NoFeasibleRuleError:
        yield f"the decision was {record.choice.condition}, and now no rule meets the requirements"
        return
    if choice_of(selection).key != record.choice.key:
        yield f"the decision was {record.choice.condition}, and is now {selection.condition}"
    elif isinstance(record, Opened):
        result = Opening(books, selection).evaluate(record.status)
        yield from _unequal("test", record.figures, figures_of(result.test, result.requirements))
    else:
        yield from _unequal("validation", record.figures, figures_of(selection.validation, {}))


def _unequal(split: str, recorded: Figures, found: Figures) -> Iterator[str]:
    before, after = _flat(recorded), _flat(found)
    for name in (name for name in before if name in after):
        old, new = before[name], after[name]
        numbers = isinstance(old, int | float) and isinstance(new, int | float)
        if not (math.isclose(old, new, rel_tol=1e-11) if numbers else old == new):
            yield f"{split} {name} is {_value(old)} in the record, and {_value(new)} recomputed"


def _flat(figures: Figures) -> dict[str, Any]:
    counts = msgspec.structs.asdict(figures)
    del counts["metrics"], counts["requirements"]
    return counts | figures.metrics | figures.requirements


def _value(value: object) -> str:
    return "absent" if value is None else json.dumps(value, ensure_ascii=False)[:200]
