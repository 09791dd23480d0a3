"""Charts as inline SVG, drawn by Matplotlib. Titles and legends are left to the page."""

import io
import re
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cutline.metrics import Floats
from cutline.views.format import plain
from cutline.views.report.charts import Axis, Chart, Mark, Values

COLOURS = {
    "main": "#1f5c99",
    "second": "#c26a13",
    "muted": "#8b95a1",
    "alarm": "#b3261e",
    "allowed": "#dcefe2",
}
# In points. At this width the text is full size on a phone.
_WIDTH, _HEIGHT = 370, 225
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 20, 8, 44
_LINE, _CHARACTER = 14, 7
_INK = "#1b2430"
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "cutline",
    "text.parse_math": False,
    "font.size": 12,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": "#8b95a1",
    "axes.labelcolor": "#4a5563",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": "line",
    "axes.xmargin": 0.02,
    "grid.color": "#e3e7ec",
    "xtick.color": "#8b95a1",
    "xtick.labelcolor": "#4a5563",
    "ytick.labelcolor": "#4a5563",
    "ytick.major.size": 0,
    "ytick.major.pad": 6,
    "xtick.major.pad": 5,
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
}


@dataclass(frozen=True)
class Drawing:
    """`cursor` has each followed point in percent of the width and height; None if undefined."""

    svg: Markup
    cursor: list[list[float] | None]


def draw(chart: Chart) -> Drawing:
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(_WIDTH / 72, _HEIGHT / 72), dpi=72)
        axes = figure.add_axes((0, 0, 1, 1))
        if chart.x.log_from:
            axes.set_xscale("symlog", linthresh=chart.x.log_from, linscale=0.7)
        if chart.y.log_from:
            axes.set_yscale("symlog", linthresh=chart.y.log_from, linscale=0.7)
        for mark in chart.marks:
            _add(axes, mark)
        _label(axes.xaxis, chart.x, axes.set_xlim(chart.x.low, chart.x.high))
        _label(axes.yaxis, chart.y, axes.set_ylim(chart.y.low, chart.y.high))
        _place(axes)
        out = io.StringIO()
        figure.savefig(out, format="svg", transparent=True)
        return Drawing(_inline(out.getvalue()), _cursor(axes, chart.followed))


def _place(axes: Axes) -> None:
    """Fixed places spare Matplotlib measuring every label, which is most of its time."""
    longest = max((len(each.get_text()) for each in axes.get_yticklabels()), default=0)
    left = _LEFT + _CHARACTER * max(longest - 4, 0)
    width, height = _WIDTH - left - _RIGHT, _HEIGHT - _TOP - _BOTTOM
    axes.set_position((left / _WIDTH, _BOTTOM / _HEIGHT, width / _WIDTH, height / _HEIGHT))
    axes.xaxis.set_label_coords(0.5, (_LINE - _BOTTOM) / height)
    axes.yaxis.set_label_coords((_LINE - left) / width, 0.5)
    axes.set_title("", y=1)


def _numbers(values: Values) -> Floats:
    return np.array(values, np.float64)


def _add(axes: Axes, mark: Mark) -> None:
    x, y, colour = _numbers(mark.x), _numbers(mark.y), COLOURS[mark.colour]
    match mark.kind:
        case "line":
            axes.plot(x, y, color=colour, zorder=3)
        case "dotted":
            axes.plot(x, y, "o-", color=colour, zorder=3, clip_on=False)
        case "dashed":
            axes.plot(x, y, "--", color=colour, linewidth=1.2)
        case "target":
            axes.plot(
                x, y, "o", color=_INK, fillstyle="none", ms=12, mew=1.5, zorder=4, clip_on=False
            )
        case "level":
            for each in y:
                axes.axhline(each, linestyle="--", color=colour, linewidth=1.2, zorder=3)
        case "spans":
            for start, stop in x.reshape(-1, 2):
                axes.axvspan(start, stop, color=colour, linewidth=1.5, zorder=0)
        case "bars":  # one path, since a patch for each bar is slow
            edges = np.stack([x - mark.width / 2, x + mark.width / 2], axis=1).ravel()
            heights = np.stack([y, np.zeros_like(y)], axis=1).ravel()[:-1]
            axes.stairs(heights, edges, fill=True, color=colour, linewidth=0, zorder=2)


def _label(drawn: XAxis | YAxis, axis: Axis, limits: tuple[float, float]) -> None:
    drawn.set_label_text(plain(axis.label))
    if axis.ticks is not None:
        drawn.set_ticks(list(axis.ticks), [plain(each) for each in axis.ticks.values()])
        return
    if axis.log_from:
        powers = axis.log_from * 10.0 ** np.arange(12)
        ticks = np.append(0, powers)
    else:
        ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(*limits))
    slack = 1e-9 * (limits[1] - limits[0])
    ticks = ticks[(ticks >= limits[0] - slack) & (ticks <= limits[1] + slack)]
    ticks = np.where(np.abs(ticks) < slack, 0.0, ticks)
    drawn.set_ticks(ticks, [_tick(each, axis.percent) for each in ticks])


def _tick(value: float, percent: bool) -> str:
    if percent:
        return f"{value * 100:.6g}%"
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12:
            return f"{value / size:.6g}{suffix}"
    return f"{value:.6g}"


def _cursor(axes: Axes, mark: Mark | None) -> list[list[float] | None]:
    if mark is None:
        return []
    points = axes.transData.transform(np.stack([_numbers(mark.x), _numbers(mark.y)], axis=1))
    shares = np.round([0, 100] + points * [100 / _WIDTH, -100 / _HEIGHT], 2)
    return [each.tolist() if np.isfinite(each).all() else None for each in shares]


def _inline(svg: str) -> Markup:
    """Without the file's preamble, its fonts, and the ids that every chart would repeat."""
    body = svg[svg.index("</metadata>") + len("</metadata>") :]
    body = re.sub(r"""(?<=<g) id="[^"]*"|font-family: [^;"]*;?""", "", body)
    body = re.sub(r">\s+<", "><", body)
    return Markup(f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" aria-hidden="true">{body}')
