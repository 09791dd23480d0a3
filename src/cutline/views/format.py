"""Numbers and users' text as people should read them, in any view."""

import math
import re

from cutline.results.evaluation import Gain, Interval

PERCENT = {
    "accuracy",
    "balanced_accuracy",
    "precision",
    "recall",
    "specificity",
    "npv",
    "fpr",
    "fnr",
    "alert_rate",
}
_AMOUNTS = {"alerts", "cost", "cost_per_row", "lift"}
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, *, lines: bool = False) -> str:
    """Text that cannot steer a terminal or reorder what is shown. It is one line unless `lines`."""
    text = _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], re.sub("\r\n?", "\n", text))
    return text if lines else re.sub(r"\s*\n\s*", " ", text)


def count_text(count: float) -> str:
    """A count, weight or cost, to about four digits."""
    if count % 1 == 0 or abs(count) >= 1000:
        return f"{count:,.0f}"
    return f"{count:.4g}"


def percent_text(share: float, digits: int = 1) -> str:
    """A share, with more digits where it would otherwise look like none or all."""
    edge = min(abs(share), abs(1 - share))
    if 0 < edge < 0.01:
        digits = max(digits, min(-math.floor(math.log10(edge)) - (2 if share > 0.5 else 1), 8))
    return f"{share:.{digits}%}"


def metric_text(name: str, value: float | None, *, digits: int = 1) -> str:
    """`digits` is the number of decimals in a percentage."""
    if value is None:
        return "undefined"
    if name in PERCENT:
        return percent_text(value, digits)
    if name in _AMOUNTS:
        return count_text(value)
    return f"{value:.{digits + 2}f}" if abs(value) >= 0.01 or not value else f"{value:.2g}"


def interval_text(name: str, interval: Interval | None) -> str:
    if interval is None:
        return ""
    low, high = interval
    if name in PERCENT:  # an end that is all but 0 or 1 is shown as that
        low, high = low * (low > 1e-3 * high), high if 1 - high > 1e-3 * (1 - low) else 1.0
    if name == "alerts" and high > 10:
        low, high = math.floor(low), math.ceil(high)
    return f"{metric_text(name, low)} to {metric_text(name, high)}"


def difference_text(name: str, value: float) -> str:
    """A change in a metric, with its sign; in points for a percentage."""
    if name in PERCENT:
        return f"{'+' * (value >= 0)}{percent_text(value)[:-1]}"
    return f"{'+' * (value >= 0)}{metric_text(name, value)}"


def points(name: str) -> str:
    """The unit that follows a `difference_text`."""
    return " points" if name in PERCENT else ""


def gain_text(gain: Gain) -> str:
    """Such as "+18.5 points (+9.6 to +27.1)"."""
    if gain.estimate is None:
        return "undefined"
    text = difference_text(gain.metric, gain.estimate) + points(gain.metric)
    if gain.interval is None:
        return text
    low, high = (difference_text(gain.metric, end) for end in gain.interval)
    return f"{text} ({low} to {high})"


def counted(count: float, noun: str) -> str:
    """Such as "1 row" or "2,000 rows"."""
    return f"{count_text(count)} {noun}{'s' * (count != 1)}"


def score_texts(scores: list[float]) -> list[str]:
    """Scores with the fewest digits that tell them apart."""
    for digits in range(3, 18):
        rounded = [float(f"{each:.{digits}g}") for each in scores]
        if len(set(rounded)) == len(set(scores)):
            break
    return [f"{each:.{max(digits, 7)}g}" for each in rounded]
