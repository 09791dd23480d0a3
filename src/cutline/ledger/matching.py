"""What share of some witnesses is among other rows.

Witnesses are paired with rows through an anchor: an id, a varied column, several columns together
or the position. Unrelated data can share an anchor, so the pairs count only if the labels or scores
then agree too. A column of measurements that is found again speaks for itself. How often a row has
a duplicate within its own set tells how many pairs chance would give.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cutline.ledger.agreement import BEYOND_CHANCE, DIFFERENT, agreement, excess_evidence
from cutline.ledger.cells import Hashes, joined
from cutline.ledger.lookup import Anchor, Found, keys_of
from cutline.ledger.witnesses import Role, Witnesses
from cutline.metrics import Ints

POSITION: Anchor = (0,)
FEWEST_PAIRS = 3
# Other data from a shifted distribution can match more often than a set matches itself.
_TIMES_CHANCE = 2.5
_NEARLY_ALL = 0.95
_DECOYS = 200
_USELESS_CHANCE = 0.5
_TELLING_CHANCE = 0.02
_RENAMED: tuple[Role, ...] = ("label", "id", "score", "other")


@dataclass(frozen=True)
class Match:
    """The share of the witnesses that was found.

    Attributes
    ----------
    alike
        Whether the tables have enough column names in common for a doubt to be worth stating.
    blind
        Whether no column could have shown that some of the rows, reordered, are the same.
    by_scores
        Whether only the scores could have, so that new scores would hide it.
    same_outcomes
        Whether rows that were taken for others have the witnesses' ids and labels.
    """

    share: float
    alike: bool = False
    blind: bool = False
    by_scores: bool = False
    same_outcomes: bool = False


@dataclass(frozen=True)
class _Pairs:
    """The witnesses that one anchor can tell apart, and those of them that it finds."""

    usable: int
    found: int
    chance: float
    unique: bool
    witnesses: Ints
    partners: Hashes

    @property
    def share(self) -> float:
        chance = 0.0 if self.unique else self.chance
        return (self.found / self.usable - chance) / (1 - chance)

    @property
    def beyond_chance(self) -> bool:
        expected = self.chance * self.usable
        return _exceeds(self.found, expected, 1 if self.share >= _NEARLY_ALL else _TIMES_CHANCE)


class Comparison:
    """Old witnesses against a part's rows. Columns go by their places among the part's own."""

    def __init__(self, old: Witnesses, own: Witnesses, rows: int, *, same_table: bool) -> None:
        self._old, self._own, self._rows, self._same_table = old, own, rows, same_table
        self._places, self._named_alike = _paired_columns(old, own)
        self._roles: dict[int, Role] = {}
        for new, place in self._places.items():
            role = old.columns[place].role
            self._roles[new] = own.columns[new].role if role in ("other", "date") else role

    @cached_property
    def keys(self) -> dict[Anchor, Hashes]:
        """The witnesses' keys under each anchor, the narrowest anchors first."""
        anchors = [POSITION] if self._same_table else self._anchors()
        return {a: keys_of(self._old.cells, (self._places[c] for c in a)) for a in anchors}

    def decoys(self, anchor: Anchor) -> list[Hashes]:
        """For each column of a wide anchor, keys with that cell swapped for another row's.

        Columns that only fill a grid, such as shop and week, match such keys as often as real ones.
        """
        if len(anchor) < 2 or anchor in (self._with("id"), self._with("time", "entity")):
            return []
        step = max(len(self._old) // _DECOYS, 1)
        cells = self._old.cells[[self._places[column] for column in anchor], ::step]
        found = []
        for place, line in enumerate(cells):
            swapped = cells.copy()
            swapped[place] = np.roll(line, len(line) // 2)
            found.append(joined(swapped)[swapped[place] != line])
        return found

    def match(self, found: Mapping[Anchor, Found]) -> Match:
        if self._same_table:
            return Match(float(found[POSITION].at(self.keys[POSITION])[0].mean()))
        share, telling = 0.0, list[Anchor]()
        same_outcomes = False
        exhausted: list[set[int]] = []
        for anchor in self.keys:
            # Adding columns to an anchor that is already unique only picks out chance agreements.
            if not self._speaks(anchor) and any(each <= set(anchor) for each in exhausted):
                continue
            if (pairs := self._pairs(anchor, found[anchor])) is None:
                continue
            exhausted += [set(anchor)] * pairs.unique
            if anchor != POSITION and (pairs.unique or pairs.chance < _TELLING_CHANCE):
                telling.append(anchor)
            if pairs.found >= FEWEST_PAIRS and pairs.share > share:
                if pairs.share < _NEARLY_ALL and self._is_grid(anchor, pairs, found[anchor]):
                    continue
                verdict = self._are_same(anchor, pairs)
                if verdict:
                    share = pairs.share
                elif verdict is None and anchor in telling and pairs.share > 0.5:
                    telling.remove(anchor)
                same_outcomes |= not verdict and self._same_outcomes(anchor, pairs)
        if (time := self._with("time")) and not found[time].at(self.keys[time])[0].any():
            telling.append(time)  # they have no time in common
        scores = set(self._with("score"))
        by_scores = all(scores.intersection(anchor) for anchor in telling)
        return Match(share, self._named_alike > 1, not telling, by_scores, same_outcomes)

    def _same_outcomes(self, anchor: Anchor, pairs: _Pairs) -> bool:
        """Whether these ids all have the labels that they had, beyond chance."""
        for column in self._with("label") if anchor == self._with("id") else ():
            cells, partners = self._old.cells[self._places[column]], pairs.partners[column]
            if (cells[pairs.witnesses] == partners).all():
                return agreement(cells, pairs.witnesses, partners, label=True) >= BEYOND_CHANCE
        return False

    def _with(self, *roles: Role) -> Anchor:
        return tuple(place for place, role in self._roles.items() if role in roles)

    def _is_fractional(self, column: int) -> bool:
        return self._old.columns[self._places[column]].fractional

    def _is_measured(self, column: int) -> bool:
        return self._old.is_measured(self._places[column])

    def _speaks(self, anchor: Anchor) -> bool:
        """Whether finding these keys again is evidence in itself."""
        rest = [column for column in anchor if self._roles[column] != "label"]
        return bool(rest) and all(map(self._is_fractional, rest))

    def _anchors(self) -> list[Anchor]:
        content = self._with("time", "entity", "score", "date", "other")
        singles = self._with("id", "time", "score", "date", "other")
        varied = [(c,) for c in singles if self._old.is_varied(self._places[c])]
        fractions = tuple(filter(self._is_fractional, content))
        anchors = [
            POSITION,
            *varied,
            self._with("id"),
            self._with("time"),
            self._with("time", "entity"),
            self._with("time", "entity", "date", "other"),
            fractions and (*fractions, *self._with("label")),
            content,
        ]
        if sum(self._is_measured(column) for (column,) in varied) < 2:
            anchors += [tuple(c for c in content if c != changed) for changed in content]
        # Rows of one entity are not the same row.
        kept = (a for a in dict.fromkeys(anchors) if a and a != self._with("entity"))
        return sorted(kept, key=len)

    def _pairs(self, anchor: Anchor, found: Found) -> _Pairs | None:
        keys = self.keys[anchor]
        _, first, repeats = np.unique(keys, return_index=True, return_counts=True)
        usable = np.sort(first[repeats == 1])
        own_twins = int((found.at(keys_of(self._own.cells, anchor))[0] > 1).sum())
        twins = len(keys) - len(usable) + own_twins
        # Two twins are assumed besides those seen, since none seen does not mean none possible.
        per_row = (twins + 2) / (len(keys) ** 2 + len(self._own) * self._rows + 1)
        chance = max(per_row * self._rows, own_twins / max(len(self._own), 1))
        if not len(usable) or (twins and chance > _USELESS_CHANCE):
            return None
        counts, places = found.at(keys[usable])
        single = counts == 1
        partners = found.cells[:, places[single]]
        return _Pairs(
            len(usable), int((counts > 0).sum()), chance, not twins, usable[single], partners
        )

    def _is_grid(self, anchor: Anchor, pairs: _Pairs, found: Found) -> bool:
        rates = [(found.at(keys)[0] > 0).mean() for keys in self.decoys(anchor) if len(keys)]
        expected = float(max(rates, default=0.0)) * pairs.usable
        return expected > 0 and not _exceeds(pairs.found, expected)

    def _are_same(self, anchor: Anchor, pairs: _Pairs) -> bool | None:
        """None if nothing speaks for it or against it."""
        if not (pairs.unique or pairs.beyond_chance):
            return False
        evidence = {}
        for column, role in self._roles.items():
            votes = role not in ("position", "entity", "other") or self._is_measured(column)
            if votes and column not in anchor:
                cells = self._old.cells[self._places[column]]
                evidence[column] = agreement(
                    cells, pairs.witnesses, pairs.partners[column], label=role == "label"
                )
        # A handful of rows, all found and all unchanged, can only convince by all columns together.
        outcomes = sum(evidence.get(column, 0.0) for column in self._with("label", "score"))
        different = {column for column, each in evidence.items() if each == DIFFERENT}
        if pairs.share >= _NEARLY_ALL and not different and outcomes >= BEYOND_CHANCE:
            return True
        same = {column for column, each in evidence.items() if each >= BEYOND_CHANCE}
        same |= set(anchor) if self._speaks(anchor) and pairs.beyond_chance else set()
        return self._outweighs(anchor, same, different) or (False if different else None)

    def _outweighs(self, anchor: Anchor, same: set[int], different: set[int]) -> bool:
        """Whether the columns that agree make these the same rows, despite those that do not."""
        label, scores = set(self._with("label")), set(self._with("score"))
        evidence = scores | set(filter(self._is_measured, self._roles))
        moved = different.intersection(self._with("id", "time", "date"))
        by_content = len(anchor) > 1 and not set(anchor) & set(self._with("id"))
        if moved and not (by_content or any(map(self._is_measured, same))):
            return False
        if moved.intersection(self._with("time")):  # a later row, unless only the clock differs
            return bool(same & (label | evidence)) and not different & (label | evidence)
        if same & label - set(anchor):
            return True
        if different & label:  # other outcomes: the same rows only if they are scored the same
            margin = len(same & scores) - len(different & scores)
            return not moved and margin + any(map(self._is_measured, same & scores)) > 0
        return len(same & evidence) >= max(len(different & evidence - scores), 1)


def _exceeds(found: int, expected: float, times: float = _TIMES_CHANCE) -> bool:
    return found >= times * expected and excess_evidence(found, expected) >= BEYOND_CHANCE


def _paired_columns(old: Witnesses, new: Witnesses) -> tuple[dict[int, int], int]:
    """The old place of each new column: by name, or else by role. And how many go by name."""
    by_name = {_plain(column.name): place for place, column in enumerate(old.columns) if place}
    places = {0: 0}
    for place, column in enumerate(new.columns[1:], 1):
        if (name := _plain(column.name)) in by_name:
            places[place] = by_name.pop(name)
    named_alike = len(places) - 1
    for role in _RENAMED:
        unpaired = [place for place in new.places(role) if place not in places]
        spare = [place for place in old.places(role) if place not in places.values()]
        places |= dict(zip(unpaired, spare, strict=False))
    return dict(sorted(places.items())), named_alike


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
