from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from routing.errors import InvalidValueError
from routing.history.periods import read_period

NOW = datetime(2027, 3, 10, 15, 0, tzinfo=ZoneInfo("Europe/Berlin"))  # A Wednesday.


@pytest.mark.parametrize(
    ("text", "since", "until"),
    [
        ("in the last hour", "10 14:00", None),
        ("over the past 2 days", "08 15:00", None),
        ("2h", "10 13:00", None),
        ("in the last few minutes", "10 14:55", None),
        ("today", "10 00:00", None),
        ("yesterday", "09 00:00", "10 00:00"),
        ("on friday", "05 00:00", "06 00:00"),
        ("2 days ago", "08 00:00", "09 00:00"),
        ("this morning", "10 00:00", "10 12:00"),
        ("yesterday afternoon", "09 12:00", "09 18:00"),
        ("last night", "09 18:00", "10 09:00"),
        ("overnight", "09 18:00", "10 09:00"),
        ("over the weekend", "06 00:00", "08 00:00"),
        ("this week", "08 00:00", None),
        ("since 9am", "10 09:00", None),
        ("since 5pm", "09 17:00", None),
        ("since yesterday", "09 00:00", None),
        ("before noon", None, "10 12:00"),
        ("at 2am", "10 01:30", "10 02:30"),
        ("2 hours ago", "10 12:30", "10 13:30"),
        ("between 1pm and 2pm", "10 13:00", "10 14:00"),
        ("from 14:00 to 16:00", "10 14:00", "10 16:00"),
    ],
)
def test_a_period_is_read_in_the_asker_s_zone(text, since, until):
    period = read_period(text, NOW)
    ends = (period.since, period.until)
    shown = [at and f"{datetime.fromtimestamp(at, NOW.tzinfo):%d %H:%M}" for at in ends]
    assert shown == [since, until]


@pytest.mark.parametrize("text", ["last quarter", "in the last 99999999999 days", "since 31/31"])
def test_an_unreadable_period_is_refused_with_examples(text):
    with pytest.raises(InvalidValueError, match="Write it like"):
        read_period(text, NOW)
