import numpy as np
import pandas as pd
import pytest

from cutline.data.periods import Calendar

ZONES = ["UTC", "America/New_York", "Asia/Kathmandu", "America/Sao_Paulo", "Australia/Adelaide"]


def instants(zone):
    times = pd.date_range("2017-09-01", "2018-05-01", freq="37min", tz="UTC", unit="us")
    return times.asi8, times.tz_convert(zone).tz_localize(None)


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize(("per", "frequency"), [("day", "D"), ("week", "W-SUN"), ("month", "M")])
def test_periods_agree_with_pandas(zone, per, frequency):
    times, local = instants(zone)
    found, expected = Calendar(zone).periods(times, per), local.to_period(frequency).asi8
    assert (found - found[0] == expected - expected[0]).all()


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("per", ["hour", "day", "week", "month"])
def test_a_period_begins_at_its_start(zone, per):
    calendar = Calendar(zone)
    for period in np.unique(calendar.periods(instants(zone)[0], per))[::7].tolist():
        start = calendar.start(period, per)
        assert calendar.periods(np.array([start - 1, start]), per).tolist() == [period - 1, period]


@pytest.mark.parametrize(("day", "hours"), [("2024-03-10", 23), ("2024-11-03", 25)])
def test_daylight_saving_changes_the_hours_in_a_day(day, hours):
    calendar = Calendar("America/New_York")
    number = (pd.Timestamp(day) - pd.Timestamp(0)).days
    first, last = (calendar.period(calendar.start(n, "day"), "hour") for n in (number, number + 1))
    names = calendar.names(range(first, last), "hour")
    assert (len(names), names[0], names[-1]) == (hours, f"{day} 00:00", f"{day} 23:00")
