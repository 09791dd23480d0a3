"""The goal: one metric to optimize, and requirements on others."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from cutline.errors import InputError
from cutline.metrics import COSTS, MEAN_LOAD, OVERFLOW, STANDARD, Metric, metric
from cutline.plan.sections import Capacity

MAX_REQUIREMENTS = 50
_REQUIREMENT = re.compile(
    r"(.{1,80}?)(>=|<=|>|<)\s*([-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*(%?)", re.I
)


@dataclass(frozen=True)
class Requirement:
    """A floor or a ceiling on one metric. `text` is the user's own wording."""

    text: str
    metric: Metric
    is_floor: bool
    bound: float
    strict: bool = False

    def holds(self, value: Any, *, scale: float = 1.0, noise: float = 0.0) -> Any:
        """Whether `value` meets it; NaN never does.

        `scale` is this split's size over validation's, for totals. A value within `noise`, as a
        share of the bound, counts as equal to it.
        """
        bound = self.bound * scale if self.metric.total else self.bound
        slack = max(noise, 1e-15) * abs(bound)
        margin = value - bound if self.is_floor else bound - value
        return margin > slack if self.strict else margin >= -slack


@dataclass(frozen=True)
class Goal:
    """What a threshold is chosen for."""

    metric: Metric
    maximize: bool
    requirements: tuple[Requirement, ...] = ()
    confidence: float | None = None

    @property
    def sign(self) -> int:
        """Multiply the metric by this, and higher is better."""
        return 1 if self.maximize else -1

    @property
    def named(self) -> list[Metric]:
        return [self.metric, *(each.metric for each in self.requirements)]

    def reported(self, *, costs: bool) -> dict[str, Metric]:
        """The metrics that an evaluation shows."""
        return STANDARD | (COSTS if costs else {}) | {each.name: each for each in self.named}

    def __str__(self) -> str:
        return f"{'maximize' if self.maximize else 'minimize'} {self.metric.name}"


def parse_goal(
    *,
    maximize: str | None,
    minimize: str | None,
    require: str | Sequence[str] = (),
    confidence: float | None = None,
    costs: bool = False,
    prefix: str = "",
) -> Goal:
    """Check a goal as the user wrote it. `prefix` goes before the keys in messages."""
    if (maximize is None) == (minimize is None):
        raise InputError(
            f'Give exactly one of {prefix}maximize and {prefix}minimize, such as maximize = "f1".'
        )
    key, other = ("maximize", "minimize") if minimize is None else ("minimize", "maximize")
    target = _metric(prefix + key, maximize if minimize is None else minimize)
    if target.higher_is_better != (key == "maximize") and not target.load:
        raise InputError(
            f"{prefix}{key} = {target.name!r} asks for the worst rule. "
            f"Write {other} = {target.name!r}."
        )
    texts = list(dict.fromkeys(require)) if isinstance(require, list | tuple | set) else [require]
    if len(texts) > MAX_REQUIREMENTS:
        raise InputError(
            f"{prefix}require has {len(texts):,} entries; the limit is {MAX_REQUIREMENTS}."
        )
    requirements = tuple(parse_requirement(str(text), prefix + "require") for text in texts)
    goal = Goal(target, key == "maximize", requirements, confidence)
    if not costs and any(each.name in COSTS for each in goal.named):
        raise InputError("The goal uses cost, but no costs are given. Add costs, such as fp = 10.")
    if confidence is not None and not (isinstance(confidence, float) and 0.5 <= confidence < 1):
        raise InputError(
            f"{prefix}confidence is {confidence!r}. Give a number from 0.5 up to 1, such as 0.95."
        )
    if confidence is not None and not requirements:
        raise InputError(
            f"{prefix}confidence is set, but there is nothing to certify. "
            'Add a requirement, such as require = ["precision >= 0.8"].'
        )
    return goal


def parse_requirement(text: str, key: str = "require") -> Requirement:
    """Read a requirement such as `precision >= 0.8` or `fpr < 1%`."""
    match = _REQUIREMENT.fullmatch(str(text).replace("≥", ">=").replace("≤", "<=").strip())
    if not match:
        raise InputError(
            f"{key} has {text!r}, which is not a requirement. Write a metric, one of >= <= > <, "
            "and a number, such as 'precision >= 0.8'; list several separately."
        )
    name, operator, number, percent = match.groups()
    measured = _metric(key, name)
    bound = float(Decimal(number) / (100 if percent else 1))
    low, high = measured.bounds
    if not (low <= bound <= high and math.isfinite(bound)):
        raise InputError(
            f"{key} has {text!r}, but {measured.name} lies between {low:g} and {high:g}. "
            "Write a share as 0.8 or 80%."
        )
    return Requirement(text.strip(), measured, operator[0] == ">", bound, "=" not in operator)


def metric_requirements(texts: Iterable[str]) -> list[Requirement]:
    """A result's requirements, apart from capacity's."""
    return [parse_requirement(text) for text in texts if not text.startswith("alerts per ")]


def required_metrics(texts: Iterable[str]) -> list[str]:
    return [each.metric.name for each in metric_requirements(texts)]


def capacity_requirement(capacity: Capacity | None) -> Requirement | None:
    """What a capacity asks of the threshold. A queue asks nothing: it drops alerts instead."""
    if capacity is None or capacity.queued:
        return None
    cap = f"alerts per {capacity.per} <= {capacity.alerts:.15g}"
    if capacity.mode == "average":
        return Requirement(f"{cap} on average", MEAN_LOAD, False, capacity.alerts)
    share = f"{capacity.share * 100:.10g}% of {capacity.per}s"
    periods = f"every {capacity.per}" if capacity.share == 1 else share
    allowed = float(1 - Decimal(repr(capacity.share)))
    return Requirement(f"{cap} in {periods}", OVERFLOW, False, allowed)


def _metric(key: str, name: object) -> Metric:
    try:
        return metric(str(name))
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
