"""Which recorded rows are among a dataset's: by witnesses, and failing those by digests."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice

import msgspec
from msgspec import Struct

from cutline.data.dataset import Dataset
from cutline.data.part import Part
from cutline.data.table import Table
from cutline.errors import InputError
from cutline.ledger.cells import Hashes
from cutline.ledger.describe import Describer
from cutline.ledger.digests import digests_of_part
from cutline.ledger.lookup import Anchor, look_up
from cutline.ledger.matching import FEWEST_PAIRS, Comparison, Match
from cutline.ledger.records import Record, RowSet
from cutline.ledger.store import Ledger
from cutline.ledger.witnesses import Witnesses, roles_of, take
from cutline.plan.plan import Plan, digest
from cutline.plan.sections import SplitName
from cutline.version import VERSION

# Rows count as opened or seen when more than this share of a test is.
LIMIT = 0.05
_SETS_IN_A_PASS = 200
_PICKING_KEYS = ("label", "positive", "negative", "id", "time", "timezone", "entity", "where")

_NO_WITNESSES = (
    "The ledger has rows that were used on another machine. Their digests differ from these rows', "
    "but without their witnesses a partial overlap could not be checked."
)
_SAME_OUTCOMES = (
    "These rows have the ids and the very labels of rows used before, with other times and scores. "
    "They were taken for later rows; if they are the same ones re-dated, this test is not fresh."
)
_FEW_VALUES = (
    "These rows differ from those used before, both in order and as a whole. Their values are too "
    "few to tell single rows apart, so a partial overlap could not be checked."
)
_ONLY_SCORES = (
    "These rows' scores, and their labels in order, differ from those used before. With nothing "
    "else to go by, the same rows reordered and scored again could not be ruled out."
)
_TOO_FEW = (
    "These rows were not found among a sample of a much larger set that was used before. They are "
    "so few that an overlap with it could not be ruled out."
)


class Overlap(Struct, frozen=True):
    """The share of each set's rows that is in the other, and what could not be checked."""

    of_old: float = 0.0
    of_new: float = 0.0
    doubt: str | None = None


Earlier = Mapping[str, tuple[RowSet, Record]]


class Recogniser:
    """With the dataset's `tables`, an earlier split of the same table can be made again."""

    def __init__(
        self,
        ledger: Ledger,
        plan: Plan,
        describer: Describer,
        tables: Mapping[SplitName | None, Table],
    ) -> None:
        self._ledger, self._plan, self._own, self._tables = ledger, plan, describer, tables
        self._known: dict[str, dict[str, Overlap]] = {}

    def overlaps(self, part: Part, earlier: Earlier) -> dict[str, Overlap]:
        """How a part overlaps each of these sets, by their keys."""
        key = self._own.key(part)
        if earlier.keys() <= {key}:
            return dict.fromkeys(earlier, Overlap(1.0, 1.0))
        name = f"{digest({key: roles_of(part.source), 'version': VERSION})[:32]}.overlaps"
        if name not in self._known:
            self._known[name] = self._ledger.load(name, dict[str, Overlap]) or {}
        known = self._known[name]
        # A set that is opened later gains digests and columns, and is then compared again.
        slots = {k: f"{k} {len(rows.digests)}" for k, (rows, _) in earlier.items() if k != key}
        if new := {k: earlier[k] for k, slot in slots.items() if slot not in known}:
            known |= {slots[k]: overlap for k, overlap in self._compare(part, new)}
            lasting = {slot: each for slot, each in known.items() if each.doubt != _NO_WITNESSES}
            self._ledger.cache(name, lasting)
        return {k: known[slots[k]] if k in slots else Overlap(1.0, 1.0) for k in earlier}

    def _compare(self, part: Part, earlier: Earlier) -> Iterator[tuple[str, Overlap]]:
        waiting = iter(earlier.items())
        table = self._own.table(part.source)
        while some := dict(islice(waiting, _SETS_IN_A_PASS)):
            held = {k: w for k in some if (w := self._own.stored_witnesses(k)) is not None}
            same_table = {key for key, (rows, _) in some.items() if rows.table == table}
            matches = self._match(part, held, same_table)
            for key, (rows, record) in some.items():
                yield (
                    key,
                    self._overlap(part, rows, record, matches.get(key), len(held.get(key, ()))),
                )

    def _match(
        self, part: Part, held: Mapping[str, Witnesses], same_table: set[str]
    ) -> dict[str, Match]:
        if not held:
            return {}
        if held.keys() <= same_table:  # positions settle it, so no column need be read
            own = self._own.witnesses(part, thorough=False)
            own = Witnesses(own.columns[:1], own.cells[:1])
        else:
            own = self._own.witnesses(part, thorough=True)
        comparisons = {
            key: Comparison(old, own, part.rows, same_table=key in same_table)
            for key, old in held.items()
        }
        wanted: dict[Anchor, list[Hashes]] = defaultdict(list)
        for comparison in comparisons.values():
            for anchor, keys in comparison.keys.items():
                # Rows that are all witnesses are all found, whichever keys are asked for.
                wanted[anchor] += [keys, *comparison.decoys(anchor)] if len(own) < part.rows else []
        found = look_up(part, own, wanted)
        return {key: comparison.match(found) for key, comparison in comparisons.items()}

    def _overlap(
        self, part: Part, rows: RowSet, record: Record, match: Match | None, witnesses: int
    ) -> Overlap:
        if match and match.share:
            return _of_old(match.share, rows, part)
        few = witnesses < rows.rows and LIMIT * part.rows * witnesses < FEWEST_PAIRS * rows.rows
        if match is None or match.blind:
            if rows.rows == part.rows and _meet(rows.digests, self._own.all_digests(part)):
                return Overlap(1.0, 1.0)
            if self._is_same_table(part, rows):
                return self._within_table(part, rows, record)
        if match is None:
            alike = record.plan["data"]["label"] == self._plan.data.label
            return Overlap(doubt=_NO_WITNESSES if alike else None)
        if match.same_outcomes:
            return Overlap(doubt=_SAME_OUTCOMES)
        if not match.alike:
            return Overlap()
        if match.blind:
            return Overlap(doubt=_FEW_VALUES)
        similar = math.isclose(rows.table_rows, self._own.table_rows(part.source), rel_tol=0.1)
        if match.by_scores and similar:
            return Overlap(doubt=_ONLY_SCORES)
        return Overlap(doubt=_TOO_FEW if few else None)

    def _is_same_table(self, part: Part, rows: RowSet) -> bool:
        source = part.source
        if rows.table == self._own.table(source):
            return True
        same_size = rows.table_rows == self._own.table_rows(source)
        return same_size and _meet(rows.table_digests, self._own.table_digests(source))

    def _within_table(self, part: Part, rows: RowSet, record: Record) -> Overlap:
        """The overlap of two sets from the same rows, by making the earlier split again."""
        again = self._split_again(rows, record) if rows.rows < rows.table_rows else None
        if again is not None and again.rows == rows.rows:
            [old] = take([again], list(roles_of(again.source)))
            exact = rows.table == self._own.table(part.source) or not rows.digests
            if exact or _meet(rows.digests, digests_of_part(again, old, old.names)):
                return _of_old(self._match(part, {"": old}, {""})[""].share, rows, part)
        # The split went by position, and the order has changed: expect an even spread.
        return _of_old(part.rows / rows.table_rows, rows, part)

    def _split_again(self, rows: RowSet, record: Record) -> Part | None:
        if None not in self._tables:
            return None
        tables = msgspec.to_builtins(self._plan.sections)
        data = {k: v for k, v in tables["data"].items() if k not in _PICKING_KEYS}
        data |= {k: v for k, v in record.plan["data"].items() if k in _PICKING_KEYS}
        split = {k: record.plan[k] for k in ("split", "capacity") if k in record.plan}
        try:
            plan = Plan(data=data, rules=tables["rules"], goal={"maximize": "f1"}, **split)
            dataset = Dataset(plan, self._tables)
        except InputError:  # a column that it went by is gone
            return None
        parts = [*dataset.development(), *dataset.parts.values()]
        return next((part for part in parts if list(part.splits) == rows.splits), None)


def _of_old(share: float, rows: RowSet, part: Part) -> Overlap:
    share = min(share, 1.0)
    return Overlap(share, min(round(share * rows.rows / part.rows, 12), 1.0))


def _meet(digests: list[str], others: list[str]) -> bool:
    return not set(digests).isdisjoint(others)
