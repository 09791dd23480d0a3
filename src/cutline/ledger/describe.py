"""A dataset's own rows, as the ledger keeps them: keys, digests and witnesses."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby

import msgspec

from cutline.data.dataset import Dataset
from cutline.data.engine import SOURCE
from cutline.data.part import Part
from cutline.data.source import Source
from cutline.ledger.content import Contents
from cutline.ledger.digests import digests_of_part, digests_of_table
from cutline.ledger.records import RowSet
from cutline.ledger.store import Ledger
from cutline.ledger.witnesses import StoredWitnesses, Witnesses, key_columns, roles_of, take
from cutline.plan.plan import digest
from cutline.plan.sections import FileOptions

# Of a larger table, fewer columns are read. An opening takes witnesses of all of them.
DIGEST_ALL_COLUMNS_UP_TO = 50_000
DIGEST_UP_TO = 1_000_000
DIGEST_OPENED_UP_TO = 250_000
WITNESS_ALL_COLUMNS_UP_TO = 2_000_000


class Describer:
    """Reads no more of the rows than it is asked for, and nothing twice."""

    def __init__(self, ledger: Ledger, dataset: Dataset, contents: Contents) -> None:
        self._ledger, self._dataset, self._contents = ledger, dataset, contents
        self._witnesses: dict[str, Witnesses] = {}
        self._unsaved: set[str] = set()
        self._summed: dict[tuple[str, frozenset[str]], list[str]] = {}
        self.table_rows = cache(_count)
        self.table_digests = cache(self._table_digests)

    def table(self, source: Source) -> str:
        """The same for two sources only if they have the same rows in the same order."""
        data = self._dataset.plan.data
        options = {name: getattr(data, name) for name in FileOptions.__struct_fields__}
        given = {name: value for name, value in options.items() if value is not None}
        return digest(given | {"content": self._contents.of(source)})[:32]

    def key(self, part: Part) -> str:
        """The same for two parts only if they have the same rows."""
        plan = self._dataset.plan
        picks: dict[str, object] = {"table": self.table(part.source), "splits": part.splits}
        picks |= {"where": plan.data.where}
        if self._dataset.kind != "files":
            keys = ["id", "time", "entity", "timezone"]
            keys += ["label", "positive", "negative"] * plan.split.stratify
            picks |= {key: getattr(plan.data, key) for key in keys}
            picks |= {"split": msgspec.to_builtins(plan.split)}
            picks |= {"per": plan.capacity and plan.capacity.per}
        return digest(picks)[:32]

    def describe(self, parts: Sequence[Part], *, thorough: bool = False) -> list[RowSet]:
        """What a record says of these parts. `keep_witnesses` must follow before it is written."""
        for _, together in groupby(parts, lambda part: part.source):
            self._gather(list(together), thorough=thorough)
        return [
            RowSet(
                key=self.key(part),
                splits=list(part.splits),
                rows=part.rows,
                table=self.table(part.source),
                table_rows=self.table_rows(part.source),
                digests=self._recorded_digests(part, thorough=thorough),
                table_digests=self.table_digests(part.source),
            )
            for part in parts
        ]

    def keep_witnesses(self) -> None:
        for key in sorted(self._unsaved):
            self._ledger.keep(f"{key}.witnesses", self._witnesses[key].stored())
        self._unsaved.clear()

    def restore_witnesses(self, parts: Sequence[Part]) -> None:
        """Take witnesses of rows that were recorded elsewhere, as in a teammate's clone."""
        for part in parts:
            if self.stored_witnesses(key := self.key(part)) is None:
                self._ledger.cache(
                    f"{key}.witnesses", self.witnesses(part, thorough=False).stored()
                )

    def stored_witnesses(self, key: str) -> Witnesses | None:
        stored = self._ledger.load(f"{key}.witnesses", StoredWitnesses)
        return Witnesses.restored(stored) if stored else None

    def witnesses(self, part: Part, *, thorough: bool) -> Witnesses:
        self._gather([part], thorough=thorough)
        return self._witnesses[self.key(part)]

    def all_digests(self, part: Part) -> list[str]:
        """Of every column, to set against a record whose plan may have read others."""
        return self._digests(part, self.witnesses(part, thorough=True).names)

    def _recorded_digests(self, part: Part, *, thorough: bool) -> list[str]:
        if not thorough:
            return self._digests(part, self._digested(part.source))
        if part.rows <= DIGEST_OPENED_UP_TO:
            return self.all_digests(part)
        return self._digests(part, key_columns(part.source))

    def _digests(self, part: Part, names: list[str]) -> list[str]:
        if (slot := (self.key(part), frozenset(names))) not in self._summed:
            own = self.witnesses(part, thorough=False)
            self._summed[slot] = digests_of_part(part, own, names)
        return self._summed[slot]

    def _table_digests(self, source: Source) -> list[str]:
        if not (names := self._digested(source)):
            return []
        parts = [*self._dataset.development(), *self._dataset.parts.values()]
        own = self.witnesses(next(p for p in parts if p.source is source), thorough=False)
        return digests_of_table(source, source.binder.table, self.table_rows(source), own, names)

    def _digested(self, source: Source) -> list[str]:
        rows = self.table_rows(source)
        if rows <= DIGEST_ALL_COLUMNS_UP_TO:
            return list(source.binder.types)
        return key_columns(source) if rows <= DIGEST_UP_TO else []

    def _gather(self, parts: list[Part], *, thorough: bool) -> None:
        """Have witnesses of one table's parts, reading it only if those on the disk will not do."""
        source = parts[0].source
        wide = thorough or self.table_rows(source) <= WITNESS_ALL_COLUMNS_UP_TO
        roles = roles_of(source)
        names = list(roles) if wide else key_columns(source)
        lacking = {}
        for part in parts:
            key = self.key(part)
            held = self._witnesses.get(key) or self.stored_witnesses(key)
            own = {c.name: c.role for c in held.columns[1:]} if held else {}
            if held and own.keys() >= set(names) and own.items() <= roles.items():
                self._witnesses[key] = held
            else:
                lacking[key] = part
                # Witnesses that an opening took are not given up for fewer columns.
                self._unsaved.update([key] * (wide or len(own) <= len(names)))
        if lacking:
            self._witnesses |= zip(lacking, take(list(lacking.values()), names), strict=True)


def _count(source: Source) -> int:
    return sum(rows for (rows,) in source.engine.partial(f"SELECT count(*) FROM {SOURCE}"))
