"""One score at every threshold, in-sample."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.counts.sweep import every_threshold
from cutline.data.arrays import SCORE, array_rows, one_of
from cutline.data.batch import Batch, concatenate
from cutline.errors import InputError
from cutline.metrics import COSTS, STANDARD, Counts, Floats, metric
from cutline.plan.sections import Direction, MissingScore

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Metrics(Mapping[str, Floats]):
    """Each metric at every threshold, computed when asked for. Any metric's name is a key."""

    def __init__(self, counts: Counts, *, costs: bool) -> None:
        self._counts, self._names = counts, [*STANDARD, *(COSTS if costs else ())]

    def __getitem__(self, name: str) -> Floats:
        try:
            found = metric(name)
        except InputError as error:
            raise KeyError(str(error)) from None
        if found.name in COSTS and found.name not in self._names:
            raise KeyError(f"{name!r} needs costs.")
        return np.asarray(found(self._counts))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@dataclass(frozen=True, eq=False)
class Sweep:
    """Counts and metrics at every distinct finite score, strictest first.

    An undefined metric is NaN in these arrays, and null in a Polars frame.
    """

    direction: Direction
    positive: str
    thresholds: Floats
    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    metrics: Metrics

    def __len__(self) -> int:
        return len(self.thresholds)

    def __repr__(self) -> str:
        sides = f"direction={self.direction!r}, positive={self.positive!r}"
        return f"Sweep({len(self):,} thresholds, {sides})"

    def columns(self) -> dict[str, Floats]:
        """The threshold, the confusion counts and every standard metric, by name."""
        counts = {name: getattr(self, name) for name in ("tp", "fp", "fn", "tn")}
        return {"threshold": self.thresholds, **counts, **self.metrics}

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self.columns(), copy=False)

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self.columns(), nan_to_null=True)

    def plot(self, *metrics: str, ax: "Axes | None" = None) -> "Axes":
        """Draw metrics against the threshold: precision, recall and F1 unless others are named."""
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots()[1]
        for name in metrics or ("precision", "recall", "f1"):
            ax.plot(self.thresholds, self.metrics[name], label=name, drawstyle="steps-pre")
        ax.set_xlabel(f"threshold ({self.direction} scores alert; in-sample)")
        ax.legend(loc="upper left", bbox_to_anchor=(0, 1.1), ncols=4, frameon=False)
        return ax


def sweep(
    labels: Any,
    scores: Any,
    *,
    weights: Any = None,
    costs: Mapping[str, Any] | None = None,
    positive: Any = None,
    negative: Any = None,
    direction: Direction = "higher",
    missing_score: MissingScore = "no_alert",
) -> Sweep:
    """Counts and metrics at every threshold. The parameters are those of `best_threshold`.

    Examples
    --------
    >>> curve = sweep([1, 0, 1], [0.9, 0.5, 0.2])
    >>> curve.thresholds.tolist(), curve.metrics["recall"].tolist()
    ([0.9, 0.5, 0.2], [0.5, 0.5, 1.0])
    """
    one_of("missing_score", missing_score, ("no_alert", "alert"))
    data = array_rows(
        labels,
        scores,
        weights=weights,
        costs=costs,
        positive=positive,
        negative=negative,
        direction=direction,
    )
    batch = concatenate(data.priced().batches)
    return sweep_batch(batch, SCORE, direction, data.positive, missing_score == "alert")


def sweep_batch(
    batch: Batch, score: str, direction: Direction, positive: str, missing_alerts: bool
) -> Sweep:
    thresholds, counts = every_threshold(batch, score, missing_alerts=missing_alerts)
    return Sweep(
        direction,
        positive,
        thresholds + 0.0 if direction == "higher" else 0.0 - thresholds,
        counts.tp,
        counts.fp,
        counts.fn,
        counts.tn,
        Metrics(counts, costs=batch.cost is not None),
    )
