"""One pass that applies fixed decisions and sums the outcome by cluster and period."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline.counts.groups import Groups, merge_clusters, merge_groups, sum_clusters, sum_groups
from cutline.data.batch import Batch, Rows
from cutline.metrics import Bools, Ints


@dataclass(frozen=True, eq=False)
class Cut:
    """A threshold on a batch's score, where higher alerts. None is reached by no score.

    Attributes
    ----------
    kept
        Under a queue, the sorted positions of the rows that it keeps.
    """

    score: str
    threshold: float | None
    missing_alerts: bool = False
    kept: Ints | None = None

    def flags(self, batch: Batch) -> Bools:
        """The rows that pass the threshold, before any queue."""
        scores = batch.score(self.score)
        if self.threshold is None:
            return np.isnan(scores) & self.missing_alerts
        return ~(scores < self.threshold) if self.missing_alerts else scores >= self.threshold

    def alerts(self, batch: Batch) -> Bools:
        flags = self.flags(batch)
        if self.kept is not None and batch.position is not None:
            flags[flags] = np.isin(batch.position[flags], self.kept, assume_unique=True)
        return flags


@dataclass(frozen=True, eq=False)
class Both:
    """Alerts where two cuts both do."""

    first: Cut
    second: Cut

    def alerts(self, batch: Batch) -> Bools:
        return self.first.alerts(batch) & self.second.alerts(batch)


@dataclass(frozen=True)
class Grouping:
    """A key for each row of a batch. `clusters` keys are hashes, and are pooled if very many."""

    keys: Callable[[Batch], NDArray[Any]]
    clusters: bool = False


def tally(
    rows: Rows, decisions: Sequence[Cut | Both], groupings: Mapping[str, Grouping]
) -> dict[str, Groups]:
    """Sums for each decision, under each grouping."""
    return rows.reduce(partial(_of_batch, decisions, groupings), partial(_merge, groupings))


def _of_batch(
    decisions: Sequence[Cut | Both], groupings: Mapping[str, Grouping], batch: Batch
) -> dict[str, Groups]:
    alerts = [np.flatnonzero(decision.alerts(batch)) for decision in decisions]
    return {
        name: (sum_clusters if each.clusters else sum_groups)(batch, each.keys(batch), alerts)
        for name, each in groupings.items()
    }


def _merge(groupings: Mapping[str, Grouping], parts: list[dict[str, Groups]]) -> dict[str, Groups]:
    return {
        name: (merge_clusters if each.clusters else merge_groups)([part[name] for part in parts])
        for name, each in groupings.items()
    }
