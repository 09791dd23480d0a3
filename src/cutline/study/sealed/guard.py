"""Keeping commands that have no split away from the rows of a sealed test."""

from collections.abc import Sequence
from os import PathLike

from cutline.data.dataset import Dataset
from cutline.data.part import Part
from cutline.ledger import history
from cutline.ledger.content import Contents
from cutline.ledger.recognise import LIMIT, Overlap
from cutline.ledger.records import AnyRecord, Opened, event_of
from cutline.ledger.store import Ledger
from cutline.study.sealed import refusals
from cutline.study.sealed.books import Books
from cutline.study.sealed.past import percent


def guard(
    dataset: Dataset, *, ledger: str | PathLike[str] | None, reuse: str | None, purpose: str
) -> list[str]:
    """Refuse rows that belong to a test that is still sealed, and give notes for the user.

    Parameters
    ----------
    dataset
        The rows to be used, as its validation split.
    reuse
        A reason to go on all the same, which is recorded as an opening of that test.
    purpose
        The command, such as "sweep".
    """
    refusals.check_reason(reuse)
    store = Ledger.find(ledger, dataset.plan.folder)
    store.refresh()
    if not history.still_sealed(store.records):
        return []
    books = Books(dataset, store, Contents([p for s in dataset.sources for p in s.paths]), {})

    def judge() -> tuple[list[str], list[AnyRecord]]:
        notes: list[str] = []
        records: list[AnyRecord] = []
        for name, overlap in sealed_among(books, dataset.development()).items():
            selected = store.records[name]
            event = event_of(name, selected)
            if not is_exposed(overlap):
                notes += _small(overlap)
                continue
            if reuse is None:
                raise refusals.still_sealed(event, overlap.of_old, f"`{purpose}`")
            assert selected.test is not None
            notes.append(f"This counts as opening the test that was sealed on {event.when}.")
            records.append(
                Opened(
                    **books.heading(),
                    choice=None,
                    figures=None,
                    test=selected.test,
                    status="development",
                    purpose=purpose,
                    reason=reuse,
                )
            )
        return list(dict.fromkeys(notes)), records

    return books.settle(judge)


def sealed_among(books: Books, parts: Sequence[Part]) -> dict[str, Overlap]:
    """How these parts overlap each sealed test, by the name of the selection that sealed it."""
    sealed = history.still_sealed(books.ledger.records)
    if books.test:
        own = books.rows.key(books.test)
        sealed = {name: each for name, each in sealed.items() if each.test and each.test.key != own}
    tests = {name: each.test for name, each in sealed.items() if each.test}
    earlier = {rows.key: (rows, sealed[name]) for name, rows in tests.items()}
    found = [books.overlaps(part, earlier) for part in parts]
    return {
        name: max((each[rows.key] for each in found), key=lambda overlap: overlap.of_old)
        for name, rows in tests.items()
    }


def is_exposed(overlap: Overlap) -> bool:
    return max(overlap.of_old, overlap.of_new) > LIMIT


def _small(overlap: Overlap) -> list[str]:
    if overlap.of_old:
        return [f"About {percent(overlap.of_old)} of a sealed test's rows are among these."]
    return [overlap.doubt] if overlap.doubt else []
