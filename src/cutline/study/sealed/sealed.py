"""A plan's study, with every look at its rows going through the ledger."""

from collections.abc import Mapping
from os import PathLike

from cutline.data.dataset import Dataset
from cutline.data.table import Table
from cutline.errors import InputError, NoFeasibleRuleError
from cutline.ledger import history
from cutline.ledger.content import Contents
from cutline.ledger.records import Record, choice_of
from cutline.ledger.store import Ledger
from cutline.plan.plan import Plan
from cutline.plan.sections import SplitName
from cutline.results.final import TestResult
from cutline.results.seal import Verification
from cutline.results.selection import Selection
from cutline.study.sealed import refusals, selecting
from cutline.study.sealed.books import Books
from cutline.study.sealed.opening import Opening
from cutline.study.sealed.past import past_of
from cutline.study.sealed.verify import verify
from cutline.study.select import choose


class Sealed:
    """A plan, its data and its ledger.

    Parameters
    ----------
    tables, contents
        The data, and its digests.
    ledger
        The ledger's folder. By default CUTLINE_LEDGER, else `.cutline` at the root of the git
        repository that holds the plan, else beside the plan.
    """

    def __init__(
        self,
        plan: Plan,
        tables: Mapping[SplitName | None, Table],
        contents: Contents,
        *,
        ledger: str | PathLike[str] | None,
    ) -> None:
        self.plan, self.dataset = plan, Dataset(plan, tables)
        self._books = Books(self.dataset, Ledger.find(ledger, plan.folder), contents, tables)
        self.ledger = self._books.ledger.folder
        self._selection: Selection | None = None

    def select(self, *, volume: float | None = None, resplit: bool = False) -> Selection:
        """Choose a rule, and record which rows that took.

        Raises
        ------
        NotFreshError
            If the test rows took part in an earlier selection, unless `resplit` is set.
        """
        self._selection = selecting.select(self._books, volume=volume, resplit=resplit)
        return self._selection

    def preview(self) -> Selection:
        """The figures of `select`, without sealing a test or binding the plan to its split.

        Raises
        ------
        NotFreshError
            If the training or validation rows belong to a test that is sealed.
        """
        return selecting.preview(self._books)

    def open_test(self, *, reuse: str | None = None) -> TestResult:
        """Evaluate the selected rule on the test rows. The opening is recorded first.

        Raises
        ------
        NotFreshError
            If the rows were opened for something else, unless `reuse` gives a reason.
        """
        refusals.check_reason(reuse)
        if "test" not in self.dataset.parts:
            raise InputError(
                "There are no test rows. Give the test a share in split.sizes, or a file in "
                "data.test."
            )
        selection, of_this_data = self._selected()
        return Opening(self._books, selection).open(reuse, only_again=not of_this_data)

    def current(self) -> Selection | TestResult:
        """The test result if the selected decision has one, else the selection. Opens nothing."""
        selection, of_this_data = self._selected()
        if "test" in self.dataset.parts:
            opening = Opening(self._books, selection)
            if record := opening.recorded():
                return opening.shown(record, past_of(self._books), replayed=True)
        if not of_this_data:
            raise refusals.changed_since_test()
        return selection

    def verify(self) -> Verification:
        """Recompute the recorded result, and say what differs: plan, data, record or numbers."""
        return verify(self._books)

    def _selected(self) -> tuple[Selection, bool]:
        """The selection for this plan, and whether it was made on this data.

        Failing one, a decision that this plan has tested will do: late labels change the data.
        """
        books = self._books
        books.ledger.refresh()
        if self._selection:
            return self._selection, True
        records = books.ledger.records
        made = [each for each in history.selections(records).values() if books.is_own(each)]
        tested = [each for each in history.openings(records).values() if not each.follows]
        tested = [each for each in tested if each.plan_key == books.plan_key and each.choice]
        record = made[-1] if made else tested[-1] if tested else None
        if record and record.choice is None:
            raise InputError(
                "No rule met the requirements, so there is no decision. Change the plan, and run "
                "`cutline select` again."
            )
        if record is None or (selection := self._restored(record)) is None:
            known = (each for each in history.selections(records).values())
            changed = any(e.plan_key == books.plan_key and not books.is_own(e) for e in known)
            raise refusals.not_selected(data_changed=changed)
        return selecting.with_past(books, selection, past_of(books)), bool(made)

    def _restored(self, record: Record) -> Selection | None:
        """A record's whole selection: from the local cache, or else computed again."""
        books = self._books
        name = books.cache_name("selection", record.data_sha256)
        try:
            selection = books.ledger.load(name, Selection) or choose(self.dataset)
        except NoFeasibleRuleError:
            return None
        return selection if choice_of(selection) == record.choice else None
