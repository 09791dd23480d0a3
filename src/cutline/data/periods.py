"""Hours, days, weeks and months, from times held as microseconds since 1970."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from cutline.metrics import Ints
from cutline.plan.sections import Per

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
_EPOCH = datetime(1970, 1, 1)
_THURSDAY = 3  # 1970-01-01, counting from Monday
_SPAN = 512 * DAY
_EARLIEST, _LATEST = -719_000 * DAY, 2_930_000 * DAY  # inside the years that `datetime` has


@dataclass(frozen=True)
class Calendar:
    """Times are instants to be read in `zone`, or wall-clock times already if it is None."""

    zone: str | None = None

    def periods(self, times: Ints, per: Per) -> Ints:
        """Each time's period, numbered so that neighbours differ by one. Weeks begin on Monday."""
        offsets = self._offsets(times)
        if per == "hour":  # whole hours of offset are left out, so a repeated hour counts twice
            return (times + offsets % HOUR) // HOUR
        days = (times + offsets) // DAY
        if per == "month":
            return days.astype("M8[D]").astype("M8[M]").astype(np.int64)
        return days if per == "day" else (days + _THURSDAY) // 7

    def period(self, time: int, per: Per) -> int:
        return int(self.periods(np.array([time]), per)[0])

    def start(self, period: int, per: Per) -> int:
        """The first time in a period."""
        if per == "hour":
            return period * HOUR - int(self._offsets(np.array([period * HOUR]))[0]) % HOUR
        if per == "month":
            day = int(np.datetime64(period, "M").astype("M8[D]").astype(np.int64))
        else:
            day = period if per == "day" else period * 7 - _THURSDAY
        return self.time(_EPOCH + timedelta(days=day))

    def time(self, moment: datetime) -> int:
        """A moment as the data holds it. One without a zone is on this calendar's clock."""
        if self.zone is None:
            return (moment.replace(tzinfo=None) - _EPOCH) // timedelta(microseconds=1)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(self.zone))
        return (moment - _EPOCH.replace(tzinfo=UTC)) // timedelta(microseconds=1)

    def text(self, time: int) -> str:
        """A time on this calendar's clock, as a date alone if it is midnight."""
        local = np.datetime64(time + int(self._offsets(np.array([time]))[0]), "us")
        return str(local.astype("M8[s]")).replace("T", " ").removesuffix(" 00:00:00")

    def names(self, periods: range, per: Per) -> list[str]:
        """When each period starts, on this calendar's clock."""
        numbers = np.arange(periods.start, periods.stop)
        if per == "hour":
            offsets = self._offsets(numbers * HOUR)
            starts = (numbers + offsets // HOUR).astype("M8[h]").astype("M8[m]")
        elif per == "month":
            starts = numbers.astype("M8[M]")
        else:
            starts = (numbers if per == "day" else numbers * 7 - _THURSDAY).astype("M8[D]")
        return [text.replace("T", " ") for text in np.datetime_as_string(starts).tolist()]

    def _offsets(self, times: Ints) -> Ints:
        if self.zone in (None, "UTC") or not len(times):
            return np.zeros(1, np.int64)[: len(times)]
        spans = np.unique(np.clip(times, _EARLIEST, _LATEST) // _SPAN)
        changes = [change for span in spans for change in _changes(str(self.zone), int(span))]
        starts, offsets = np.array(changes).T
        found: Ints = offsets[np.maximum(np.searchsorted(starts, times, "right") - 1, 0)]
        return found


@lru_cache(maxsize=1024)
def _changes(zone: str, span: int) -> list[tuple[int, int]]:
    """The instants in a span of days from which each UTC offset holds."""
    clock = ZoneInfo(zone)

    def offset(time: int) -> int:
        moment = _EPOCH.replace(tzinfo=UTC) + timedelta(microseconds=max(time, _EARLIEST))
        return (moment.astimezone(clock).utcoffset() or timedelta()) // timedelta(microseconds=1)

    first = span * _SPAN
    changes = [(first, offset(first))]
    for day in range(first + DAY, first + _SPAN + DAY, DAY):
        if offset(day) != changes[-1][1]:
            before, after = day - DAY, day
            while after - before > 1:
                middle = (before + after) // 2
                same = offset(middle) == changes[-1][1]
                before, after = (middle, after) if same else (before, middle)
            changes.append((after, offset(after)))
    return changes
