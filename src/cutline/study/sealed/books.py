"""A dataset together with its ledger."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

from cutline.data.dataset import Dataset
from cutline.data.table import Table
from cutline.ledger.content import Contents, combined
from cutline.ledger.describe import Describer
from cutline.ledger.recognise import Recogniser
from cutline.ledger.records import AnyRecord, Record, now, portable
from cutline.ledger.store import Ledger
from cutline.plan.plan import digest
from cutline.plan.sections import SplitName
from cutline.version import VERSION

T = TypeVar("T")


class Books:
    """What selecting, testing, guarding and verifying share."""

    def __init__(
        self,
        dataset: Dataset,
        ledger: Ledger,
        contents: Contents,
        tables: Mapping[SplitName | None, Table],
    ) -> None:
        self.dataset, self.plan, self.ledger = dataset, dataset.plan, ledger
        self.rows = Describer(ledger, dataset, contents)
        self.overlaps = Recogniser(ledger, self.plan, self.rows, tables).overlaps
        self.portable, self.plan_key = portable(self.plan), self.plan.selection_key
        self.contents = contents
        self.test = dataset.parts.get("test")
        self.parts = [*dataset.development(), *([self.test] if self.test else [])]

    @cached_property
    def data_sha256(self) -> str:
        return combined([self.contents.of(source) for source in self.dataset.sources])

    def heading(self) -> dict[str, Any]:
        """The fields that say when a new record was made, and from what."""
        return {
            "time": now(),
            "version": VERSION,
            "plan_name": self.plan.path.name if self.plan.path else None,
            "plan_key": self.plan_key,
            "plan_sha256": self.plan.sha256,
            "data_sha256": self.data_sha256,
            "plan": self.portable,
        }

    def is_own(self, record: Record) -> bool:
        """Whether a record is of this data, and of a plan that makes the same choice."""
        return record.plan_key == self.plan_key and record.data_sha256 == self.data_sha256

    def cache_name(self, kind: str, data_sha256: str) -> str:
        plan = self.plan
        shown = [list(plan.baselines.items()), self.portable.get("report"), plan.report.notes]
        key = {"plan": self.plan_key, "shown": shown, "data": data_sha256, "version": VERSION}
        return f"{digest(key)[:32]}.{kind}"

    def settle(self, judge: Callable[[], tuple[T, list[AnyRecord]]]) -> T:
        """Give `judge`'s answer once the records that it asks for are on the disk.

        The slow work is done without the lock. If another process wrote in the meantime, the
        matter is judged again, so that of two that race only one is first.
        """
        self.ledger.refresh()
        answer, records = judge()
        if records:
            with self.ledger.locked():
                if self.ledger.refresh():
                    answer, records = judge()
                self.rows.keep_witnesses()
                for record in records:
                    self.ledger.append(record)
        return answer
