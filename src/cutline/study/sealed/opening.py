"""Opening the test: the only place where its labels and scores are read for a result."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from cutline.data.part import Part
from cutline.ledger import history
from cutline.ledger.outcome import Positives, labels_arrived, outcome_of
from cutline.ledger.recognise import LIMIT
from cutline.ledger.records import AnyRecord, Opened, Outcome, choice_of, event_of, figures_of
from cutline.results.evaluation import Number
from cutline.results.final import TestResult
from cutline.results.seal import Seal, Status
from cutline.results.selection import Selection
from cutline.study.final import evaluate_test
from cutline.study.sealed import refusals
from cutline.study.sealed.books import Books
from cutline.study.sealed.past import Past, events, past_of
from cutline.study.sealed.selecting import resplit_limitation

_LABEL_KEYS = ("label", "positive", "negative")
_SEVERITY = ("met", "inconclusive", "failed")
_OTHER_DATA = "The data is not the copy that was opened, so the baselines were measured again."
_COPIED_ROWS = 20  # fewer could be the same by chance
_ADDABLE = {"goal.require": "requirement", "report.slices": "slice"}


class Opening:
    """One selection's decision on the dataset's test rows."""

    def __init__(self, books: Books, selection: Selection) -> None:
        self._books, self._selection = books, selection
        self._choice = choice_of(selection)
        self._evaluated: dict[Status, TestResult] = {}

    def recorded(self) -> Opened | None:
        """The record of this decision on this very data, found without reading a test row."""
        books = self._books
        key = books.rows.key(books.dataset.parts["test"])
        terms = (*_LABEL_KEYS, "weight", *(("time", "id") if books.plan.capacity else ()))
        for each in history.openings(books.ledger.records).values():
            same = each.test.key == key and each.choice and each.choice.key == self._choice.key
            if same and _agree(each.plan, books.portable, terms):
                return each
        return None

    def open(self, reuse: str | None, *, only_again: bool = False) -> TestResult:
        """Refuse, or record and then give the result. `only_again` allows no first opening."""
        books = self._books

        def judge() -> tuple[tuple[Opened, Past, bool], list[AnyRecord]]:
            past = past_of(books)
            if found := self.recorded():
                return (found, past, True), []
            record = self._again(past)
            if record is None and only_again:
                raise refusals.not_selected(data_changed=True)
            record = record or self._first(past, reuse)
            return (record, past, record.follows is not None and not record.revised), [record]

        record, past, replayed = books.settle(judge)
        return self.shown(record, past, replayed=replayed)

    def evaluate(self, status: Status) -> TestResult:
        """The result computed afresh. It must not be given out unless it has a record."""
        if status not in self._evaluated:
            dataset = self._books.dataset
            self._evaluated[status] = evaluate_test(dataset, self._part, self._selection, status)
        return self._evaluated[status]

    def shown(self, record: Opened, past: Past, *, replayed: bool) -> TestResult:
        """The result of a recorded opening, with the verdicts that it had then."""
        books, records = self._books, self._books.ledger.records
        name = next(name for name, each in records.items() if each is record)
        root = record.follows if record.follows in records else name
        first = records[root]
        assert isinstance(first, Opened) and record.figures is not None
        rivals = _rivals(past, root, first)
        beaten = any(other < root and not _alike(past.opened[other], first) for other in rivals)
        status: Status = "development" if beaten else record.status

        cache = books.cache_name(f"{self._choice.key[:16]}.{status}", books.data_sha256)
        result = None if self._evaluated else books.ledger.load(cache, TestResult)
        if result is None:
            result = self.evaluate(status)
            books.ledger.cache(cache, result)

        added, changed = _since(first.plan, books.portable)
        earlier = [other for other in past.opened if other < root and other not in rivals]
        labels_differ = first.outcome != record.outcome
        recosted = not labels_differ and _costs_differ(first, result.test.metrics)
        verdicts = result.requirements | _verdicts(first, record)
        if recosted:  # new costs can fail a requirement, but cannot rescue one
            known = (result.requirements, _verdicts(first, first))
            verdicts = {
                text: max((each.get(text, "met") for each in known), key=_SEVERITY.index)
                for text in verdicts
            }
        other_data = first.data_sha256 != books.data_sha256 and bool(books.plan.baselines)
        seal = replace(
            past.seal(records, books),
            opened=event_of(root, first),
            replayed=replayed,
            first=first.figures if labels_differ or recosted else None,
            recosted=recosted,
            added=added,
            changed=changed,
            seen_share=first.seen_share,
            seen_by=first.seen_by,
            opened_share=first.opened_share,
            openings=events(records, earlier),
            conflicts=events(records, rivals),
            notes=first.notes + [_OTHER_DATA] * other_data,
        )
        return replace(
            result,
            seal=seal,
            selection=replace(self._selection, test_status="spent"),
            requirements=verdicts,
            limitations=[*_limitations(status, seal), *result.limitations],
            plan_sha256=books.plan.sha256,
            data_sha256=books.data_sha256,
        )

    @cached_property
    def _part(self) -> Part:
        self._books.contents.check_unchanged()
        return self._books.dataset.unseal()

    @cached_property
    def _met(self) -> tuple[Outcome, Positives]:
        return outcome_of(self._part, self._selection)

    def _again(self, past: Past) -> Opened | None:
        """A record that repeats an opening on another copy of its data, or revises it."""
        known = [
            (name, each, each.outcome)
            for name, each in past.opened.items()
            if each.outcome and each.choice and each.choice.cut == self._choice.cut
        ]
        for name, each, outcome in known:
            if outcome == self._met[0]:
                return self._following(name, each, revised=False)
        for name, each, outcome in known:
            same_label = _agree(each.plan, self._books.portable, _LABEL_KEYS)
            positives = self._books.ledger.load(f"{outcome.labels}.positives", Positives)
            if same_label and labels_arrived((outcome, positives), self._met):
                return self._following(name, each, revised=True)
        return None

    def _following(self, name: str, earlier: Opened, *, revised: bool) -> Opened:
        record = self._record(earlier.status)
        assert record.figures is not None
        differs = revised or _costs_differ(earlier, record.figures.metrics)
        return replace(
            record,
            follows=earlier.follows or name,
            revised=revised,
            reason=earlier.reason,
            figures=record.figures if differs else earlier.figures,
        )

    def _first(self, past: Past, reuse: str | None) -> Opened:
        if past.spent and reuse is None:
            name = max(past.opened, key=lambda name: round(past.opened_shares[name], 1))
            earlier = past.opened[name]
            event = event_of(name, earlier)
            raise refusals.already_opened(event, past.opened_share, self._difference(earlier))
        seal = past.seal(self._books.ledger.records, self._books)
        if self._copies_another_split():
            seal = replace(seal, seen_share=1.0, seen_by=seal.seen_by + 1)
        seen = past.resplit or seal.seen_share == 1
        status: Status = "development" if past.spent else "resplit" if seen else "final"
        return replace(
            self._record(status),
            reason=reuse if past.spent else None,
            spends=sorted(past.spends),
            seen_share=seal.seen_share,
            seen_by=seal.seen_by,
            opened_share=seal.opened_share,
            notes=seal.notes + sorted(past.doubts) * (not past.spent),
        )

    def _copies_another_split(self) -> bool:
        dataset, digest = self._books.dataset, self._books.contents.of
        test = dataset.parts["test"]
        others = (source for source in dataset.sources if source is not test.source)
        return test.rows >= _COPIED_ROWS and any(digest(s) == digest(test.source) for s in others)

    def _record(self, status: Status) -> Opened:
        # Evaluating comes first, so that a bad value among the test rows spends nothing.
        books, result = self._books, self.evaluate(status)
        outcome, positives = self._met
        books.ledger.cache(f"{outcome.labels}.positives", positives)
        [test] = books.rows.describe([books.dataset.parts["test"]], thorough=True)
        return Opened(
            **books.heading(),
            choice=self._choice,
            figures=figures_of(result.test, result.requirements),
            test=test,
            status=status,
            outcome=outcome,
        )

    def _difference(self, earlier: Opened) -> str:
        if earlier.choice is None or earlier.choice.key != self._choice.key:
            return f"This is another decision ({self._choice.rule}: {self._choice.condition})."
        if not _agree(earlier.plan, self._books.portable, _LABEL_KEYS):
            return "The decision is the same, but the label is another."
        return (
            "The decision is the same, but the rows, scores, weights or known labels have changed."
        )


def _agree(plan: Mapping[str, Any], other: Mapping[str, Any], keys: tuple[str, ...]) -> bool:
    return all(plan["data"].get(key) == other["data"].get(key) for key in keys)


def _costs_differ(earlier: Opened, metrics: Mapping[str, Number | None]) -> bool:
    before = earlier.figures.metrics.get("cost") if earlier.figures else None
    now = metrics.get("cost")
    return before is not None and now is not None and not math.isclose(before, now, rel_tol=1e-6)


def _alike(one: Opened, other: Opened) -> bool:
    return one.outcome == other.outcome


def _rivals(past: Past, name: str, opened: Opened) -> list[str]:
    """Other openings of these rows that this one did not know of, or that did not know of it."""
    return [
        other
        for other, each in past.opened.items()
        if name not in (other, each.follows)
        and past.opened_shares[other] > LIMIT
        and opened.status != "development"
        and (other < name or (history.claims_fresh(each) and not each.opened_share))
    ]


def _verdicts(first: Opened, record: Opened) -> dict[str, Any]:
    """Dropping a requirement from the plan does not drop its verdict."""
    assert first.figures is not None and record.figures is not None
    return first.figures.requirements | record.figures.requirements


def _since(before: Mapping[str, Any], after: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """What a plan has gained since the opening, and which other keys have changed."""
    added, changed = [], []
    for key, old, new in history.plan_changes(before, after):
        table, _, name = key.partition(".")
        if key in _ADDABLE:
            added += [f"{_ADDABLE[key]} {each}" for each in _list(new) if each not in _list(old)]
            changed += [key] * any(each not in _list(new) for each in _list(old))
        elif table == "baselines" and new is not None:
            added.append(f"baseline {name}")
        elif table != "rules":  # the decision is the same, whatever its rivals
            changed.append(key)
    return added, changed


def _list(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def _limitations(status: Status, seal: Seal) -> Iterator[str]:
    if status == "development":
        yield "These test rows had been opened before, so this is a development result."
    if status == "resplit":
        yield resplit_limitation(seal.seen_share, seal.seen_by)
    if seal.conflicts:
        yield "These test rows were also opened elsewhere, as on another branch."
    if seal.first:
        what = "The costs changed" if seal.recosted else "Labels arrived"
        yield f"{what} after the test was opened, so this is a revision of the first result."
    if seal.added or seal.changed:
        yield (
            "The plan was edited after the test was opened, so these were not fixed in advance: "
            f"{', '.join([*seal.added, *seal.changed])}."
        )
    yield from seal.notes
