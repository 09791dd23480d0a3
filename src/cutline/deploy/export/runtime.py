"""DuckDB's operations in plain Python. An exported module holds a copy of those that it uses.

None is SQL's null. NaN is a value, equal to itself and greater than infinity.
"""

import math
import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo


def _missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _float(value: Any) -> float | None:
    return None if _missing(value) or math.isnan(float(value)) else float(value)


def _int(value: Any) -> int | None:
    if _missing(value):
        return None
    if not isinstance(value, str) and value != int(value):
        raise ValueError(f"expected a whole number, not {value!r}")
    return int(value)


def _bool(value: Any) -> bool | None:
    if _missing(value):
        return None
    if value not in (True, False):
        raise ValueError(f"expected true or false, not {value!r}")
    return bool(value)


def _text(value: Any) -> str | None:
    if _missing(value):
        return None
    if not isinstance(value, str):
        raise ValueError(f"expected text, not {value!r}")
    return value


def _other(value: Any) -> Any:
    return None if _missing(value) else value


def _timestamp(value: Any, zoned: bool = False) -> datetime | None:
    if _missing(value):
        return None
    # NumPy, pandas and the standard library all print ISO 8601.
    moment = datetime.fromisoformat(str(value))
    if zoned != (moment.tzinfo is not None):
        raise ValueError(f"expected a time {'with' if zoned else 'without'} a zone, not {value!r}")
    return moment


def _zoned(value: Any) -> datetime | None:
    moment = _timestamp(value, zoned=True)
    return moment and moment.astimezone(UTC)


def _date(value: Any) -> date | None:
    moment = _timestamp(value)
    return moment and moment.date()


def _strict(function: Callable[..., Any]) -> Callable[..., Any]:
    """Null in, null out."""
    return lambda *args: None if any(arg is None for arg in args) else function(*args)


def _rank(value: Any) -> tuple[bool, Any]:
    return (True, 0) if value != value else (False, value)


@_strict
def _div(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


@_strict
def _idiv(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


@_strict
def _fmod(a: float, b: float) -> float:
    return math.fmod(a, b) if b and math.isfinite(a) else math.nan


@_strict
def _exp(x: float) -> float:
    try:
        return math.exp(x)
    except OverflowError:
        return math.inf


@_strict
def _pow(x: float, y: float) -> float:
    try:
        return math.pow(x, y)
    except (OverflowError, ValueError):
        if x < 0 and y % 1:
            return math.nan
        return math.copysign(math.inf, x) if y % 2 == 1 else math.inf


@_strict
def _round_to(x: float, scale: float) -> float:
    if not abs(x * scale) < 2**52:  # there are no halves from here on
        return x * scale / scale if math.isfinite(x * scale) else x
    top, bottom = abs(x).as_integer_ratio()
    return math.copysign((2 * top * int(scale) + bottom) // (2 * bottom) / scale, x)


def _logarithm(function: Callable[[float], float]) -> Callable[..., Any]:
    return _strict(lambda x: function(x) if x > 0 else -math.inf if x == 0 else math.nan)


def _rounding(function: Callable[[float], float]) -> Callable[..., Any]:
    return _strict(lambda x: math.copysign(function(x), x) if math.isfinite(x) else x)


def _and(a: bool | None, b: bool | None) -> bool | None:
    return False if a is False or b is False else a and b


def _or(a: bool | None, b: bool | None) -> bool | None:
    return True if a or b else None if a is None else b


def _in(value: Any, *choices: Any) -> bool | None:
    if value is None:
        return None
    return _rank(value) in map(_rank, choices) or (None if None in choices else False)


def _same(a: Any, b: Any) -> bool:
    return _rank(a) == _rank(b)


def _is_null(value: Any) -> bool:
    return value is None


def _coalesce(a: Any, b: Any) -> Any:
    return b if a is None else a


def _nullif(a: Any, b: Any) -> Any:
    return None if a == b else a


def _least(*values: Any) -> Any:
    return min((value for value in values if value is not None), key=_rank, default=None)


def _greatest(*values: Any) -> Any:
    return max((value for value in values if value is not None), key=_rank, default=None)


def _case(*parts: Any) -> Any:
    """Conditions and results in turn, then the result if no condition holds."""
    return next((parts[n + 1] for n in range(0, len(parts) - 1, 2) if parts[n]), parts[-1])


def _queue(entries: Iterable[tuple[Any, ...] | None], size: int) -> list[bool]:
    """Keep each period's first `size` entries. An entry is its period, then its order."""
    places = list(entries)
    kept = [False] * len(places)
    counts: dict[Any, int] = {}
    for (period, *_), position in sorted((e, n) for n, e in enumerate(places) if e is not None):
        counts[period] = counts.get(period, 0) + 1
        kept[position] = counts[period] <= size
    return kept


_add = _strict(lambda a, b: a + b)
_sub = _strict(lambda a, b: a - b)
_mul = _strict(lambda a, b: a * b)
_neg = _strict(lambda x: -x)
_abs = _strict(abs)
_imod = _strict(lambda a, b: a - b * _idiv(a, b))
_sqrt = _strict(lambda x: math.sqrt(x) if x >= 0 else math.nan)
_ln = _logarithm(math.log)
_log10 = _logarithm(math.log10)
_log2 = _logarithm(math.log2)
_floor = _rounding(math.floor)
_ceil = _rounding(math.ceil)
_trunc = _rounding(math.trunc)
_round = _rounding(lambda x: math.floor(abs(x)) + (abs(x) % 1 >= 0.5))
_rint = _strict(lambda x: round(x) if math.isfinite(x) else None)
_from_bool = _strict(int)
_to_float = _strict(float)
_not = _strict(lambda a: not a)
_eq = _strict(_same)
_ne = _strict(lambda a, b: not _same(a, b))
_lt = _strict(lambda a, b: _rank(a) < _rank(b))
_le = _strict(lambda a, b: _rank(a) <= _rank(b))
_gt = _strict(lambda a, b: _rank(a) > _rank(b))
_ge = _strict(lambda a, b: _rank(a) >= _rank(b))
_length = _strict(len)
_trim = _strict(str.strip)
_ltrim = _strict(str.lstrip)
_rtrim = _strict(str.rstrip)
_concat = _strict(lambda a, b: a + b)
_substring = _strict(lambda text, start, length: text[start - 1 : start - 1 + length])
_recase = _strict(lambda text, old, new: text.translate(str.maketrans(old, new)))
_like = _strict(lambda text, pattern: bool(re.fullmatch(pattern, text, re.DOTALL)))
_local = _strict(lambda time, zone: time.astimezone(ZoneInfo(zone)).replace(tzinfo=None))
_to_date = _strict(datetime.date)
_to_timestamp = _strict(lambda day: datetime(day.year, day.month, day.day))
_later = _strict(lambda time, seconds: time + timedelta(seconds=seconds))
_later_instant = _later  # times with a zone are held in UTC
_days = _strict(date.toordinal)
_year = _strict(lambda time: time.year)
_month = _strict(lambda time: time.month)
_day = _strict(lambda time: time.day)
_hour = _strict(lambda time: time.hour)
_minute = _strict(lambda time: time.minute)
_second = _strict(lambda time: time.second)
_dayofweek = _strict(lambda time: time.isoweekday() % 7)
_dayofyear = _strict(lambda time: time.timetuple().tm_yday)
