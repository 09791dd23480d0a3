"""Which recorded rows are among a dataset's."""

from collections.abc import Mapping
from dataclasses import dataclass

from cutline.data.dataset import Dataset, Part
from cutline.data.table import Table
from cutline.ledger.content import Contents
from cutline.ledger.records import Record, RowSet, portable
from cutline.ledger.store import Ledger
from cutline.plan.plan import digest
from cutline.plan.sections import SplitName

LIMIT = 0.05


@dataclass(frozen=True)
class Overlap:
    of_old: float = 0.0
    of_new: float = 0.0
    doubt: str | None = None


class Recogniser:
    def __init__(
        self,
        ledger: Ledger,
        dataset: Dataset,
        contents: Contents,
        tables: Mapping[SplitName | None, Table],
    ) -> None:
        self._dataset, self._contents = dataset, contents

    def key(self, part: Part) -> str:
        plan = portable(self._dataset.plan)
        return digest(
            {"t": self._contents.of(part.source), "s": plan.get("split"), "p": part.splits}
        )

    def describe(self, parts: list[Part], *, thorough: bool = False) -> list[RowSet]:
        return [
            RowSet(
                key=self.key(p),
                splits=list(p.splits),
                rows=p.rows,
                table="",
                table_rows=0,
                columns="",
            )
            for p in parts
        ]

    def keep_witnesses(self) -> None:
        pass

    def overlaps(
        self, part: Part, earlier: Mapping[str, tuple[RowSet, Record]]
    ) -> dict[str, Overlap]:
        return {key: Overlap(1.0, 1.0) if key == self.key(part) else Overlap() for key in earlier}
