import contextlib
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routing.errors import InvalidValueError
from routing.times.durations import parse_duration, show_duration
from routing.times.moments import (
    parse_date,
    parse_datetime,
    parse_length,
    parse_time,
)

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 3, 2, 10, 0, tzinfo=BERLIN)  # A Tuesday.
seeded = settings(derandomize=True, deadline=None)
offsets = st.integers(-14 * 60, 14 * 60).map(lambda m: timezone(timedelta(minutes=m)))


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("today", "2027-03-02"),
        ("now", "2027-03-02"),
        ("until tomorrow", "2027-03-03"),
        ("the day after tomorrow", "2027-03-04"),
        ("last night", "2027-03-01"),
        ("on Friday", "2027-03-05"),
        ("by mon", "2027-03-08"),
        ("next monday", "2027-03-08"),
        ("next tuesday", "2027-03-09"),
        ("this tuesday", "2027-03-02"),
        ("friday next week", "2027-03-12"),
        ("last friday", "2027-02-26"),
        ("since monday", "2027-03-01"),
        ("25/12", "2027-12-25"),
        ("12/25", "2027-12-25"),
        ("since 25/12", "2026-12-25"),
        ("4/4", "2027-04-04"),
        ("25.12.2028", "2028-12-25"),
        ("4th of March", "2027-03-04"),
        ("Thursday, Mar 4", "2027-03-04"),
        ("sept 9", "2027-09-09"),
        ("February 29, 2028", "2028-02-29"),
        ("the 31st", "2027-03-31"),
        ("in 2 weeks", "2027-03-16"),
        ("3 days ago", "2027-02-27"),
    ],
)
def test_reads_dates(text, day):
    assert parse_date(text, NOW) == date.fromisoformat(day)


def test_a_date_just_past_new_year_is_in_the_coming_year():
    assert parse_date("Jan 3", NOW.replace(month=12, day=28)) == date(2028, 1, 3)


def test_a_date_just_before_new_year_is_last_years_in_the_past_and_otherwise_asked_about():
    now = NOW.replace(month=1)
    assert parse_date("on december 24", now, past=True) == date(2026, 12, 24)
    with pytest.raises(InvalidValueError, match="last year's or this year's"):
        parse_date("on december 24", now)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("5pm", "2027-03-01 17:00+01:00"),
        ("friday at 9am", "2027-02-26 09:00+01:00"),
        ("next monday at 9am", "2027-03-08 09:00+01:00"),
        ("tomorrow 17", "2027-03-03 17:00+01:00"),
    ],
)
def test_the_past_steers_only_what_could_lie_either_way(text, moment):
    assert parse_datetime(text, NOW, past=True) == datetime.fromisoformat(moment)


def test_days_ahead_count_on_the_calendar_when_clocks_change():
    assert parse_date("in 1 day", NOW.replace(day=27, hour=23, minute=30)) == date(2027, 3, 28)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("03/04", "^it could be 3 April or 4 March; write it like 2027-04-03$"),
        ("25/12/27", "could be the year"),
        ("tuesday", "2 March or 9 March"),
        ("next friday", "5 March or 12 March"),
        ("friday 4 march", "is a Thursday"),
        ("2 days", "ahead or ago"),
        ("in 999999999 days", "too far"),
        *[(text, "no such date") for text in ("2027-02-30", "31 feb", "march 45", "the 40th")],
        *[(text, "one day") for text in ("42", "may", "second", "a", "next week", "2027", "")],
    ],
)
def test_refuses_dates_with_the_reason(text, reason):
    with pytest.raises(InvalidValueError, match=reason):
        parse_date(text, NOW)


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        ("at 5pm", "17:00"),
        ("5:30 P.M.", "17:30"),
        ("5.30pm", "17:30"),
        ("12am", "00:00"),
        ("12pm", "12:00"),
        ("9:30", "09:30"),
        ("17", "17:00"),
        ("noon", "12:00"),
        ("midnight", "00:00"),
        ("three in the afternoon", "15:00"),
        ("11 at night", "23:00"),
        ("5pm UTC", "17:00+00:00"),
        ("5pm GMT+2", "17:00+02:00"),
    ],
)
def test_reads_times_of_day(text, clock):
    assert parse_time(text).isoformat() == time.fromisoformat(clock).isoformat()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *[(text, "could be am or pm") for text in ("5", "2:30", "five o'clock")],
        ("17am", "doesn't go with"),
        ("25:00", "no such time"),
        ("5pm IST", "zone isn't clear"),
        ("5pm Europe/London", "depends on the date"),
        ("soon", "isn't a time"),
    ],
)
def test_refuses_times_of_day_with_the_reason(text, reason):
    with pytest.raises(InvalidValueError, match=reason):
        parse_time(text)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("now", "2027-03-02 10:00+01:00"),
        ("2027-07-01 09:00", "2027-07-01 09:00+02:00"),
        ("2027-03-04", "2027-03-04 00:00+01:00"),
        ("until tomorrow 9am", "2027-03-03 09:00+01:00"),
        ("5pm on friday", "2027-03-05 17:00+01:00"),
        ("9am", "2027-03-03 09:00+01:00"),
        ("since 9am", "2027-03-02 09:00+01:00"),
        ("since 5pm", "2027-03-01 17:00+01:00"),
        ("since yesterday", "2027-03-01 00:00+01:00"),
        ("tonight at 1", "2027-03-03 01:00+01:00"),
        ("tonight at midnight", "2027-03-03 00:00+01:00"),
        ("today at midnight", "2027-03-03 00:00+01:00"),
        ("tomorrow morning at 6", "2027-03-03 06:00+01:00"),
        ("5pm CET", "2027-03-02 17:00+01:00"),
        ("5pm ET", "2027-03-02 17:00-05:00"),
        ("5pm new york time", "2027-03-02 17:00-05:00"),
        ("march 9 at 3pm Asia/Tokyo", "2027-03-09 15:00+09:00"),
        ("2 hours ago", "2027-03-02 08:00+01:00"),
        ("in 720 hours", "2027-04-01 11:00+02:00"),
    ],
)
def test_reads_moments_in_the_requesters_zone(text, moment):
    assert parse_datetime(text, NOW) == datetime.fromisoformat(moment)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("tomorrow", "no time of day"),
        ("friday at midnight", "start or end"),
        ("2027-03-28 02:30", "skip that time"),
        ("2027-10-31 02:30", "twice"),
        ("2027-13-01 09:00", "no such date"),
        ("9999-12-31T23:59-23:59", "too far"),
        ("9am next month", "isn't a date and time"),
        ("whenever", "isn't a date and time"),
    ],
)
def test_refuses_moments_with_the_reason(text, reason):
    with pytest.raises(InvalidValueError, match=reason):
        parse_datetime(text, NOW)


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("for 20 minutes", 20),
        ("1m", 1),
        ("1h30m", 90),
        ("1.5 hrs", 90),
        ("1 hour and 30 minutes", 90),
        ("an hour and a half", 90),
        ("two and a half hours", 150),
        ("half an hour", 30),
        ("a quarter of an hour", 15),
        ("twenty-five minutes", 25),
        ("the last hour", 60),
        ("a week", 10_080),
        ("1:30:00", 90),
        ("PT1H30M", 90),
    ],
)
def test_reads_durations(text, minutes):
    assert parse_duration(text) == timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *[(text, "vary in length") for text in ("2 months", "a year", "1y2d", "P1M")],
        *[(text, "no unit") for text in ("20", "twenty", "1h30", "1:30")],
        *[(text, "isn't a length") for text in ("a while", "5 apples", "", "P1H1")],
        ("3M", "minutes or months"),
        ("999999999999 weeks", "too long"),
    ],
)
def test_refuses_durations_with_the_reason(text, reason):
    with pytest.raises(InvalidValueError, match=reason):
        parse_duration(text)


def test_shows_only_the_units_that_a_duration_has():
    assert [show_duration(timedelta(minutes=m)) for m in (0, 90, 1441)] == ["0s", "1h 30m", "1d 1m"]


@seeded
@given(st.timedeltas())
def test_a_shown_duration_reads_back_exactly(duration):
    assert parse_duration(show_duration(duration)) == duration


@seeded
@given(
    st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=offsets | st.just(UTC)),
    st.sampled_from("T "),
)
def test_iso_forms_read_back_exactly(moment, separator):
    assert parse_datetime(moment.isoformat(separator), NOW).isoformat() == moment.isoformat()
    assert parse_date(moment.date().isoformat(), NOW) == moment.date()
    assert parse_time(moment.time().isoformat()) == moment.time()
    assert parse_time(moment.timetz().isoformat()) == moment.timetz()


WORDS = (
    "in at ago 0 5 12 31 99 pm : / - . h m half a and feb fri next night utc +99 0000 9999-12-31"
)


@settings(seeded, max_examples=400)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=5), st.sampled_from(["", " "]))
def test_any_text_gives_a_value_or_a_reason(words, glue):
    text = glue.join(words)
    for parse, kind, arguments in [
        (parse_date, date, [NOW]),
        (parse_datetime, datetime, [NOW]),
        (parse_time, time, []),
        (parse_duration, timedelta, []),
    ]:
        with contextlib.suppress(InvalidValueError):
            assert type(parse(text, *arguments)) is kind


def test_iso_forms_and_plain_messages_import_nothing_heavy():
    script = """
import sys
from datetime import UTC, datetime
from routing.times import moments as times, phrases as when
now = datetime.now(UTC)
times.parse_date("2027-03-04", now), times.parse_datetime("2027-03-04T09:00:00", now)
when.find_time("close ticket 42", now)
print(sorted({"apscheduler"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize("text", ["1804003200", "@1804003200", "1804003200123", "1804003200.5"])
def test_reads_unix_time(text):
    assert parse_datetime(text, NOW).isoformat() == "2027-03-02T16:00:00+00:00"


@pytest.mark.parametrize(
    ("text", "hours"), [("2h", 2), ("until 5pm", 7), ("till tomorrow 9am", 23)]
)
def test_a_length_may_be_given_by_its_end(text, hours):
    assert parse_length(text, NOW + timedelta(seconds=20)) == timedelta(hours=hours)


def test_a_length_by_its_end_counts_the_hour_that_the_clocks_skip():
    saturday = datetime(2027, 3, 27, 9, 0, tzinfo=BERLIN)
    assert parse_length("until tomorrow 9am", saturday) == timedelta(hours=23)


@pytest.mark.parametrize("text", ["until 5", "until friday", "until yesterday 5pm", "5pm"])
def test_a_length_needs_a_clear_end_that_lies_ahead(text):
    with pytest.raises(InvalidValueError):
        parse_length(text, NOW)
