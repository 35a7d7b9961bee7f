from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from routing.times.when import When

CHANGES = [
    ("America/New_York", "2027-03-14"),
    ("America/New_York", "2027-11-07"),
    ("Europe/London", "2027-03-28"),
    ("Europe/London", "2027-10-31"),
    ("Europe/Berlin", "2027-03-28"),
    ("Europe/Berlin", "2027-10-31"),
    ("Australia/Lord_Howe", "2027-04-04"),
    ("Australia/Lord_Howe", "2027-10-03"),
    ("America/Santiago", "2027-04-04"),
    ("America/Santiago", "2027-09-05"),
]


def firings(when, moment, count):
    return [moment := when.next_after(moment) for _ in range(count)]


@pytest.mark.parametrize(("zone", "change"), CHANGES)
@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.sampled_from(["00:00", "00:30", "01:30", "02:00", "02:30", "23:30"]), st.integers(0, 1440)
)
def test_a_daily_rule_fires_once_a_day_when_clocks_change(zone, change, clock, minutes):
    when, zone = When(zone, clock=clock), ZoneInfo(zone)
    start = datetime.fromisoformat(change).replace(tzinfo=zone) - timedelta(days=2, seconds=1)
    runs = firings(when, start, 5)

    days = [run.astimezone(zone).date() for run in runs]
    assert days == [start.date() + timedelta(n) for n in range(1, 6)]
    assert sum(when.slot(run).endswith(clock) for run in runs) >= 4
    for moment in (runs[1] + timedelta(minutes=minutes), runs[2] + timedelta(minutes=minutes % 90)):
        assert when.next_after(moment.astimezone(zone)) == min(r for r in runs if r > moment)


def test_both_passes_of_a_repeated_hour_share_a_calendar_slot_but_not_an_intervals():
    passes = [datetime(2027, 11, 7, hour, 30, tzinfo=UTC) for hour in (5, 6)]
    daily = When("America/New_York", clock="01:30")
    hourly = When("America/New_York", passes[0].isoformat(), 3600)

    assert {daily.slot(moment) for moment in passes} == {"2027-11-07T01:30"}
    assert hourly.next_after(passes[0]) == passes[1]
    assert hourly.slot(passes[0]) != hourly.slot(passes[1])


def test_weekdays_go_by_name():
    when = When("UTC", clock="09:00", weekdays=("mon", "sun"))
    runs = firings(when, datetime(2027, 3, 2, tzinfo=UTC), 3)
    assert [f"{run:%a %d}" for run in runs] == ["Sun 07", "Mon 08", "Sun 14"]


def test_the_last_day_follows_the_month():
    when = When("UTC", clock="09:00", month_day="last")
    assert [run.day for run in firings(when, datetime(2027, 1, 2, tzinfo=UTC), 2)] == [31, 28]


def test_one_moment_fires_once():
    moment = datetime(2027, 3, 2, tzinfo=UTC)
    when = When("UTC", moment.isoformat())
    assert not when.recurring
    assert firings(when, moment - timedelta(microseconds=1), 2) == [moment, None]


def test_an_interval_keeps_its_phase_after_a_long_gap():
    when = When("UTC", "2027-03-02T10:07:00+00:00", 900)
    assert when.next_after(datetime(2029, 1, 1, tzinfo=UTC)).minute == 7


def test_the_stored_format_still_loads():
    stored = (
        b'{"zone":"UTC","first":"","every_seconds":0,"clock":"09:00","weekdays":["mon"],'
        b'"month_day":""}'
    )
    when = TypeAdapter(When).validate_json(stored)
    assert (when.recurring, when.describe()) == (True, "every Monday at 09:00")
    assert TypeAdapter(When).dump_json(when) == stored[:-1] + b',"until":"","in_channel":null}'
