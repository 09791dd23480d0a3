"""What has happened to a dataset's test rows before."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from cutline.ledger import history
from cutline.ledger.recognise import LIMIT, Overlap
from cutline.ledger.records import AnyRecord, Checked, Opened, Record, RowSet, Selected, event_of
from cutline.results.seal import Event, Seal
from cutline.study.sealed.books import Books

_LISTED = 20
# Past this share two tests count as one: a few rows more or fewer.
NEARLY_ALL = 0.9


@dataclass
class Past:
    """Records by name. `seen`, `checked` and `opened_shares` give shares of this test's rows.

    Attributes
    ----------
    seen
        Selections that used some of these rows for training or validation.
    held
        Selections that held these rows back as their test.
    spends
        The keys of the sealed tests that opening this one would open too.
    doubts
        What could not be checked. It can depend on the test's scores, so only an opening says it.
    """

    seen: dict[str, float] = field(default_factory=dict)
    checked: dict[str, float] = field(default_factory=dict)
    held: dict[str, Selected] = field(default_factory=dict)
    opened: dict[str, Opened] = field(default_factory=dict)
    opened_shares: dict[str, float] = field(default_factory=dict)
    spends: set[str] = field(default_factory=set)
    doubts: set[str] = field(default_factory=set)

    @property
    def seen_share(self) -> float:
        return max(self.seen.values(), default=0.0)

    @property
    def opened_share(self) -> float:
        """Tests that were each fresh have no rows in common, so their shares add up."""
        fresh = {
            each.test.key: self.opened_shares[name]
            for name, each in self.opened.items()
            if history.claims_fresh(each)
        }
        return min(1.0, max([round(math.fsum(fresh.values()), 12), *self.opened_shares.values()]))

    @property
    def spent(self) -> bool:
        return self.opened_share > LIMIT

    @property
    def resplit(self) -> bool:
        return self.seen_share > LIMIT

    def seal(self, records: Mapping[str, AnyRecord], books: Books) -> Seal:
        others = [name for name, each in self.held.items() if each.plan_key != books.plan_key]
        return Seal(
            seen_share=round(self.seen_share, 4),
            seen_by=_distinct(records, self.seen),
            opened_share=round(self.opened_share, 4),
            selections=events(records, others),
            selection_count=_distinct(records, others),
            openings=events(records, list(self.opened)),
            notes=list(self._notes()),
        )

    def _notes(self) -> Iterator[str]:
        allowed = f"Up to {LIMIT:.0%} is allowed."
        if self.opened and not self.spent:
            yield f"About {percent(self.opened_share)} of the test rows had been opened. {allowed}"
        if self.seen and not self.resplit:
            share = percent(self.seen_share)
            yield f"About {share} of the test rows took part in an earlier selection. {allowed}"
        if self.checked and not (self.resplit or self.spent):
            yield (
                f"About {percent(max(self.checked.values()))} of the test rows were training or "
                "validation rows when `check` ran with another split."
            )


def past_of(books: Books) -> Past:
    """Look for every recorded set of rows among the test rows."""
    past, records = Past(), books.ledger.records
    if (part := books.test) is None or not records:
        return past
    own = books.rows.key(part)
    earlier: dict[str, tuple[RowSet, Record]] = {}
    for record in records.values():
        # What was seen beside this very test is known not to be in it.
        beside = record.test is not None and record.test.key == own
        seen = record.seen if isinstance(record, Selected) and not beside else []
        tested = isinstance(record, Opened) and record.choice is not None
        for rows in (*seen, *([record.test] if record.test else [])):
            if rows.key not in earlier or tested:  # an opening has the most digests
                earlier[rows.key] = rows, record
    found = books.overlaps(part, earlier)
    for name, record in records.items():
        test = found[record.test.key] if record.test else Overlap()
        if isinstance(record, Opened):
            past.doubts.update([test.doubt] if test.doubt else [])
            if test.of_new:
                past.opened[name], past.opened_shares[name] = record, test.of_new
        else:
            _add_selection(past, name, record, test, found)
    past.spends -= {own, *history.spent_keys(records)}
    return past


def _add_selection(
    past: Past, name: str, record: Selected, test: Overlap, found: Mapping[str, Overlap]
) -> None:
    checked = isinstance(record, Checked)
    if record.test and not checked:
        if test.of_old > LIMIT:
            past.spends.add(record.test.key)
        if test.of_new >= NEARLY_ALL:
            past.held[name] = record
    if test.of_new < 1:
        seen = [found[rows.key] for rows in record.seen]
        # A row that was held back was not seen, even if it has a duplicate that was.
        if share := min(sum(each.of_new for each in seen), 1 - test.of_new):
            (past.checked if checked else past.seen)[name] = share
        elif not checked and test.of_new < NEARLY_ALL:
            past.doubts.update(each.doubt for each in seen if each.doubt)


def _distinct(records: Mapping[str, AnyRecord], names: list[str] | dict[str, float]) -> int:
    return len({(records[name].plan_key, records[name].data_sha256) for name in names})


def events(records: Mapping[str, AnyRecord], names: list[str]) -> list[Event]:
    """The first of these records and the latest few."""
    listed = names if len(names) <= _LISTED else [names[0], *names[1 - _LISTED :]]
    return [event_of(name, records[name]) for name in listed]


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{max(share, 0.001):.1%}"
