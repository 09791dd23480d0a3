"""Making a selection and recording which rows it saw."""

from msgspec.structs import replace

from cutline.errors import NoFeasibleRuleError
from cutline.ledger import history
from cutline.ledger.recognise import LIMIT
from cutline.ledger.records import AnyRecord, Checked, Selected, choice_of, event_of, figures_of
from cutline.results.selection import Selection
from cutline.study.sealed import refusals
from cutline.study.sealed.books import Books
from cutline.study.sealed.guard import sealed_among
from cutline.study.sealed.past import NEARLY_ALL, Past, past_of, percent
from cutline.study.select import choose


def select(books: Books, *, volume: float | None, resplit: bool) -> Selection:
    """Choose a rule. Nothing of it is given out unless the ledger allows and records it."""
    made = _attempt(books, volume)

    def judge() -> tuple[Past, list[AnyRecord]]:
        past = past_of(books)
        accepted = resplit or any(each.resplit for each in past.held.values())
        # Rows that are all spent can give no new final result, so there is nothing to protect.
        if past.resplit and not accepted and past.opened_share < NEARLY_ALL:
            name = max(past.seen, key=past.seen.__getitem__)
            seen_by = past.seal(books.ledger.records, books).seen_by
            event = event_of(name, books.ledger.records[name])
            raise refusals.already_seen(event, past.seen_share, seen_by)
        return past, [
            _ending(books, past, each)
            for each in _unless_recorded(books, Selected, made, resplit=past.resplit)
        ]

    past = books.settle(judge)
    books.rows.restore_witnesses(books.parts)
    if isinstance(made, NoFeasibleRuleError):
        raise made
    books.ledger.cache(books.cache_name("selection", books.data_sha256), made)
    return with_past(books, made, past)


def preview(books: Books) -> Selection:
    """Choose a rule without sealing a test, unless that would show another's sealed rows."""
    made = _attempt(books, None)

    def judge() -> tuple[Past, list[AnyRecord]]:
        past, records = past_of(books), books.ledger.records
        parts = books.dataset.development()
        seen = {rows.key for each in history.selections(records).values() for rows in each.seen}
        if not (unseen := [part for part in parts if books.rows.key(part) not in seen]):
            return past, []
        for name, overlap in sealed_among(books, unseen).items():
            if overlap.of_old > LIMIT and name not in past.held:
                raise refusals.would_peek(event_of(name, records[name]), overlap.of_old)
        return past, [*_unless_recorded(books, Checked, made, resplit=False)]

    past = books.settle(judge)
    if isinstance(made, NoFeasibleRuleError):
        raise made
    return with_past(books, made, past)


def with_past(books: Books, selection: Selection, past: Past) -> Selection:
    """A selection with what the ledger knows of its test rows."""
    seal = past.seal(books.ledger.records, books)
    limitations = []
    if past.spent:
        limitations.append(
            f"The test is spent: its rows were opened on {seal.openings[0].when}. Any other "
            "decision can get only development results from them."
        )
    elif past.resplit:
        limitations.append(resplit_limitation(seal.seen_share, seal.seen_by))
    return replace(
        selection,
        seal=seal,
        plan_sha256=books.plan.sha256,
        data_sha256=books.data_sha256,
        test_status="spent" if past.spent else selection.test_status,
        limitations=[*limitations, *selection.limitations],
    )


def resplit_limitation(share: float, count: int) -> str:
    others = f"{count:,} selection{'s' * (count != 1)}"
    return (
        f"{'At least' if count > 1 else 'About'} {percent(share)} of the test rows took part in "
        f"{others}, so the test may flatter choices made since."
    )


def _attempt(books: Books, volume: float | None) -> Selection | NoFeasibleRuleError:
    """The reasons why every rule failed are figures from these rows too."""
    books.ledger.refresh()  # a damaged ledger is reported before the slow work
    try:
        return choose(books.dataset, volume=volume)
    except NoFeasibleRuleError as error:
        return error


def _ending(books: Books, past: Past, record: Selected) -> Selected:
    """The record, with the tests that need no more guarding: none of them can be final now."""
    sealed = history.still_sealed(books.ledger.records)
    seen = sealed_among(books, books.dataset.development()) if sealed else {}
    tests = [sealed[name].test for name, overlap in seen.items() if overlap.of_old >= NEARLY_ALL]
    tests += [record.test] * (past.opened_share >= NEARLY_ALL)
    return replace(record, ends=sorted(each.key for each in tests if each))


def _unless_recorded(
    books: Books, kind: type[Selected], made: Selection | NoFeasibleRuleError, *, resplit: bool
) -> list[Selected]:
    chosen = made if isinstance(made, Selection) else None
    choice = choice_of(chosen) if chosen else None
    for each in books.ledger.records.values():
        if isinstance(each, Selected) and type(each) is kind and books.is_own(each):  # noqa: SIM102
            if (each.plan, each.choice, each.resplit) == (books.portable, choice, resplit):
                return []
    described = books.rows.describe(books.parts)
    record = kind(
        **books.heading(),
        choice=choice,
        figures=figures_of(chosen.validation, {}) if chosen else None,
        seen=[rows for rows in described if "test" not in rows.splits],
        test=next((rows for rows in described if "test" in rows.splits), None),
        resplit=resplit,
    )
    return [record]
