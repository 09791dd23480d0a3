"""Digests of whole columns: safe to commit, and equal for the same rows in any order."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from cutline.data.part import Part
from cutline.data.source import Source
from cutline.ledger.agreement import BEYOND_CHANCE, information
from cutline.ledger.cells import Hashes, added, cells_query, joined, sum_text, total
from cutline.ledger.witnesses import Witnesses, on_cells

Group = tuple[int, ...]
# Ids are often known, so the cells digested with them must be too many to guess: 2**64 ways.
_UNGUESSABLE = 64 * math.log(2)
_FEWEST_ROWS = 20


def digests_of_part(part: Part, own: Witnesses, names: Sequence[str]) -> list[str]:
    """Digests of these columns. `own` decides which of them say enough to be kept."""
    if len(own) == part.rows:
        groups = _groups(own, names)
        return _texts(_sums(groups, own.cells), part.rows) if groups else []
    return digests_of_table(part.source, part.table, part.rows, own, names)


def digests_of_table(
    source: Source, table: str, rows: int, own: Witnesses, names: Sequence[str]
) -> list[str]:
    if not (groups := _groups(own, names)):
        return []
    used = sorted({0, *(place for group in groups for place in group)})
    query = cells_query(source, [own.columns[place].name for place in used[1:]], table)
    renumbered = [tuple(map(used.index, group)) for group in groups]
    return _texts(
        source.engine.reduce(query, partial(on_cells, partial(_sums, renumbered)), added), rows
    )


def _groups(own: Witnesses, names: Sequence[str]) -> list[Group]:
    """Columns to digest together, such that unrelated data would not give the same digest."""
    places = [place for place, each in enumerate(own.columns) if place and each.name in names]
    if len(own) < _FEWEST_ROWS or not places:
        return []
    label, time = own.places("label"), own.places("time")
    serial = [p for p in places if own.distinct[p] == len(own) and not own.is_measured(p)]
    groups = [(place, *time) for place in places if own.is_measured(place)]
    if label and information(joined(own.cells[label])) >= _UNGUESSABLE:
        groups += [(place, *label) for place in places if own.is_measured(place)]
        if not own.places("id"):  # the labels at each value of a coarse column are all there is
            coarse = [
                p for p in places if not own.is_measured(p) and p not in serial + time + label
            ]
            tables = [(p, *time, *label) for p in coarse]
            # Twice the evidence, since a column's own counts may be fixed by design.
            groups += [each for each in tables if _count_evidence(own, each) >= 2 * BEYOND_CHANCE]
        named = serial + [0] * (not own.places("id", "time"))
        groups += [(p, *(t for t in time if t != p), *label) for p in named if p not in label]
    if ids := own.places("id"):
        coarse = [p for p in own.places("score") if p in places and not own.is_measured(p)]
        groups += [(*ids, *time, p) for p in coarse if information(own.cells[p]) >= _UNGUESSABLE]
    content = [place for place in places if place not in serial + time] or places
    if len(places) == len(own.names) and information(joined(own.cells[content])) >= _UNGUESSABLE:
        whole = tuple(sorted(places, key=lambda place: own.columns[place].name.casefold()))
        groups += [whole] * (_count_evidence(own, whole) >= BEYOND_CHANCE)
    return groups


def _count_evidence(own: Witnesses, group: Group) -> float:
    """Against another sample having the same count of every value, by Stirling's formula."""
    counts = np.unique_counts(joined(own.cells[list(group)])).counts
    return float(np.log(2 * np.pi * np.sort(counts)[:-1]).sum() / 2)


def _sums(groups: Sequence[Group], cells: Hashes) -> Hashes:
    return np.array([total(joined(cells[place] for place in group)) for group in groups])


def _texts(sums: Hashes, rows: int) -> list[str]:
    return sorted({sum_text(each, rows) for each in sums.tolist()})
