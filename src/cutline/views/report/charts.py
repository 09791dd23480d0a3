"""Charts as values. Only `drawing.py` knows how they are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Values = Sequence[float | None]
Colour = Literal["main", "second", "muted", "alarm", "allowed"]


@dataclass(frozen=True)
class Axis:
    """A linear axis, unless it has `ticks` or `log_from`.

    Attributes
    ----------
    ticks
        Labels by position.
    log_from
        The axis is linear up to this value and logarithmic past it, so that it can show zero.
    """

    label: str
    percent: bool = False
    low: float | None = None
    high: float | None = None
    ticks: dict[float, str] | None = None
    log_from: float | None = None


@dataclass(frozen=True)
class Mark:
    """One series. It is in the legend if it has a label.

    A "level" is a horizontal line at each `y`. "spans" shades from each even `x` to the next.
    "dotted" is a line with a dot at each point, and "target" a ring around each.
    """

    kind: Literal["line", "dotted", "dashed", "bars", "level", "spans", "target"]
    x: Values = ()
    y: Values = ()
    label: str = ""
    colour: Colour = "main"
    width: float = 0.8  # of bars


@dataclass(frozen=True)
class Chart:
    """A slider's cursor follows the points of the mark `followed`."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    followed: Mark | None = None


def spread_ticks(labels: Sequence[str], most: int) -> dict[float, str]:
    """Some of the labels of the positions 0, 1, 2 and so on, evenly spaced."""
    step = -(-len(labels) // most)
    first = (len(labels) - 1 - (len(labels) - 1) // step * step) // 2
    places = range(first, len(labels), step)
    return {place: labels[place] for place in places}
