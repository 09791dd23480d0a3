"""What must hold between a plan's keys, and its limits."""

import math
import re
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from cutline.errors import InputError
from cutline.plan.sections import SPLITS, Grid, Sections, Split

MAX_RULES = 2_000
MAX_BASELINES = 100
MAX_THRESHOLDS = 100_000
MAX_SLICES = 100
LARGEST = 1e30  # of a weight or cost, so that products of their sums stay finite
CONSTANT = "constant"
RETUNED = " (retuned)"
_UNITS = {"m": "minutes", "min": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def split_kind(plan: Sections) -> str:
    """`split.by` with its default, or "files" where each split has its own."""
    data, split = plan.data, plan.split
    if data.validation or data.train or data.test:
        return "files"
    if split.by or split.column:
        return split.by or "column"
    return "time" if data.time else "entity" if data.entity else "random"


def duration(key: str, text: str) -> timedelta:
    """A length of time such as "7d", "12h" or "2 weeks"."""
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?)\s*([a-z]+)", text.strip().lower())
    unit = match and _UNITS.get(match[2], match[2].removesuffix("s") + "s")
    if not match or unit not in _UNITS.values():
        raise InputError(f'{key} is {text!r}, but must be a length such as "7d", "12h" or "2w".')
    return timedelta(**{str(unit): float(match[1])})


def listed_thresholds(given: str | tuple[float, ...] | Grid) -> list[float] | None:
    """The distinct thresholds of a list or grid, lowest first; None for exact search."""
    if isinstance(given, str):
        return None
    numbers = (given.start, given.to, given.step) if isinstance(given, Grid) else given
    if not numbers or not all(map(math.isfinite, numbers)):
        raise InputError(f"search.thresholds has {list(numbers)[:9]}. Give finite numbers.")
    if not isinstance(given, Grid):
        _at_most("search.thresholds", len(given), MAX_THRESHOLDS)
        return sorted(set(given))
    start, stop, step = (Decimal(repr(each)) for each in numbers)
    if start > stop:
        raise InputError(f"search.thresholds runs from {start} down to {stop}. Swap from and to.")
    count = int((stop - start) / step) + 1
    _at_most("search.thresholds", count, MAX_THRESHOLDS, ' Use a larger step, or "exact".')
    return sorted({float(start + place * step) for place in range(count)})


def check(plan: Sections) -> None:
    """Refuse a plan that contradicts itself or passes a limit."""
    if not plan.rules:
        raise InputError('The plan has no rules. Add one under [rules], such as model = "score".')
    _at_most("rules", len(plan.rules), MAX_RULES)
    _at_most("baselines", len(plan.baselines), MAX_BASELINES)
    _at_most("report.slices", len(plan.report.slices), MAX_SLICES)
    retuned = [f"{name}{RETUNED}" for name in plan.baselines]
    for name, uses in Counter(["", CONSTANT, *plan.rules, *plan.baselines, *retuned]).items():
        if uses > 1:
            raise InputError(
                f"The name {name!r} is empty, built in, or used for both a rule and a baseline. "
                "Give each a name of its own."
            )
    _check_data(plan)
    _check_split(plan)
    _check_capacity(plan)
    _check_search(plan)
    if plan.report.block is not None:
        block = duration("report.block", plan.report.block)
        if not plan.data.time or not block or block % timedelta(days=1):
            raise InputError(
                f"report.block is {plan.report.block!r}. It needs data.time, and a whole number "
                'of days such as "7d".'
            )


def _at_most(key: str, count: int, limit: int, remedy: str = "") -> None:
    if count > limit:
        shown = f"{count:,}" if count < 10**15 else "far too many"
        raise InputError(f"{key} has {shown} entries; the limit is {limit:,}.{remedy}")


def _check_data(plan: Sections) -> None:
    data = plan.data
    files = [name for name in SPLITS if getattr(data, name)]
    if files and data.path:
        raise InputError(f"The plan has both data.path and data.{files[0]}. Keep one of them.")
    if files and not data.validation:
        raise InputError(f"The plan has data.{files[0]} but no data.validation. Add that file.")
    try:
        ZoneInfo(data.timezone)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f'data.timezone is {data.timezone!r}, but must be a zone such as "America/New_York".'
        ) from None
    for cell, cost in plan.costs.cells.items() if plan.costs else ():
        if isinstance(cost, float) and not abs(cost) <= LARGEST:
            raise InputError(f"costs.{cell} is {cost}, but must be a number up to {LARGEST:g}.")


def _check_split(plan: Sections) -> None:
    split, kind = plan.split, split_kind(plan)
    if kind == "files":
        if split != Split(seed=split.seed):
            raise InputError("Each split has its own file, so [split] cannot apply. Remove it.")
        return
    needs = {"time": plan.data.time, "entity": plan.data.entity, "column": split.column}
    if kind in needs and not needs[kind]:
        key = "split.column" if kind == "column" else f"data.{kind}"
        raise InputError(f'split.by is "{kind}", but the plan has no {key}. Add it.')
    only_for = {"validation_from": "time", "test_from": "time", "gap": "time", "column": "column"}
    for key, home in (only_for | {"stratify": "random"}).items():
        value = getattr(split, key)
        if value is not None and value is not False and kind != home:
            raise InputError(
                f'split.{key} is {value!r}, which applies only to by = "{home}"; this split is by '
                f"{kind}. Remove it, or set split.by{' and data.time' * (home == 'time')}."
            )
    if split.gap is not None:
        duration("split.gap", split.gap)
    if split.sizes is None:
        return
    if kind == "column" or None not in (split.validation_from, split.test_from):
        raise InputError("split.sizes cannot apply, since the splits are already given. Remove it.")
    if min(split.sizes) < 0 or not split.sizes[1] or not math.isclose(sum(split.sizes), 1):
        raise InputError(
            f"split.sizes is {list(split.sizes)}. Give shares that add up to 1, with validation "
            "above 0, such as [0.6, 0.2, 0.2]."
        )


def _check_capacity(plan: Sections) -> None:
    capacity, kind = plan.capacity, split_kind(plan)
    if capacity is None:
        return
    if not plan.data.time:
        raise InputError("[capacity] counts alerts per period, so it needs data.time. Add it.")
    if kind in ("random", "entity"):
        raise InputError(
            f'[capacity] needs whole periods, but split.by is "{kind}": a part of each '
            f'{capacity.per}\'s rows would get the whole cap. Set split.by = "time".'
        )
    if capacity.queued and plan.data.weight:
        raise InputError(
            f'capacity.mode "{capacity.mode}" queues single rows, so it cannot use data.weight. '
            'Use unsampled rows, or the mode "average" or "every".'
        )
    if capacity.queued and capacity.alerts % 1:
        raise InputError(f"capacity.alerts is {capacity.alerts}, but a queue needs a whole number.")
    if capacity.share != 1 and capacity.mode != "every":
        raise InputError(
            f'capacity.share applies only to mode = "every", not "{capacity.mode}". Remove it.'
        )


def _check_search(plan: Sections) -> None:
    listed = listed_thresholds(plan.search.thresholds)
    if plan.search.method != "bagged":
        return
    for clash, what in (
        (listed, "a list or grid of search.thresholds"),
        (plan.goal.confidence, "goal.confidence"),
        (plan.capacity and plan.capacity.queued, "a capacity that drops alerts"),
    ):
        if clash:
            raise InputError(f'search.method = "bagged" cannot go with {what}. Remove one.')
