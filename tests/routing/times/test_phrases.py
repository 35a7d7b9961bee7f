from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routing.times.phrases import find_time
from routing.times.pieces import later_pieces, may_name_time

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 3, 2, 10, 0, tzinfo=BERLIN)  # A Tuesday.
PLACES = ["restart api {}", "{} restart api", "{}, restart api", "restart {} api"]


@pytest.mark.parametrize(
    ("phrase", "described", "first"),
    [
        ("in 20 minutes", "once", "03-02 10:20"),
        ("in an hour", "once", "03-02 11:00"),
        ("in 1.5 hours", "once", "03-02 11:30"),
        ("in 2 and a half hours", "once", "03-02 12:30"),
        ("20 minutes from now", "once", "03-02 10:20"),
        ("after 10 min", "once", "03-02 10:10"),
        ("wait 5 minutes", "once", "03-02 10:05"),
        ("in 2 days at 9am", "once", "03-04 09:00"),
        ("at 17:00 tomorrow", "once", "03-03 17:00"),
        ("At  5PM", "once", "03-02 17:00"),
        ("at 9am", "once", "03-03 09:00"),
        ("at 5pm UTC", "once", "03-02 18:00"),
        ("later today at 5pm", "once", "03-02 17:00"),
        ("tonight at 11", "once", "03-02 23:00"),
        ("on friday at noon", "once", "03-05 12:00"),
        ("sat 14:00", "once", "03-06 14:00"),
        ("on 2027-03-04 at 09:00", "once", "03-04 09:00"),
        ("at 2027-03-04T09:00:00Z", "once", "03-04 10:00"),
        ("on March 9 at 3pm", "once", "03-09 15:00"),
        ("every weekday at 9", "every weekday at 09:00", "03-03 09:00"),
        ("every mon-fri at 9am UTC", "every weekday at 09:00", "03-03 10:00"),
        ("on weekends at 8pm", "every Saturday and Sunday at 20:00", "03-06 20:00"),
        ("every monday and thursday at 14:30", "every Monday and Thursday at 14:30", "03-04 14:30"),
        ("on fridays at 4pm", "every Friday at 16:00", "03-05 16:00"),
        ("daily at 02:00", "every day at 02:00", "03-03 02:00"),
        ("every evening at 7", "every day at 19:00", "03-02 19:00"),
        ("every 2 hours", "every 2 hours", "03-02 12:00"),
        ("every 90 min", "every 90 minutes", "03-02 11:30"),
        ("every minute", "every minute", "03-02 10:01"),
        ("on the 1st of every month at 8am", "on the 1st of every month at 08:00", "04-01 08:00"),
        (
            "monthly on the last day at 8am",
            "on the last day of every month at 08:00",
            "03-31 08:00",
        ),
    ],
)
@pytest.mark.parametrize("place", PLACES)
def test_finds_a_later_time_anywhere(place, phrase, described, first):
    message = place.format(phrase)
    found = find_time(message, NOW)

    assert (message[found.start : found.end], found.rest) == (phrase, "restart api")
    assert (found.when.describe(), found.problem) == (described, "")
    assert f"{found.when.next_after(NOW).astimezone(BERLIN):%m-%d %H:%M}" == first


@pytest.mark.parametrize(
    ("message", "piece", "rest"),
    [
        ("tomorrow restart api at 5pm", "tomorrow", "restart api"),
        ("today restart api at 5pm", "today", "restart api"),
        ("daily restart api at 5pm", "daily", "restart api"),
        ("can you restart api at 5pm?", "at 5pm", "can you restart api?"),
        ("restart api (at 5pm) please", "at 5pm", "restart api please"),
        ("no rush restart api in 7 hours", "in 7 hours", "no rush restart api"),
        ("schedule a restart for 5pm", "5pm", "schedule a restart"),
        ("wait until 5pm then restart api", "5pm", "restart api"),
        ("mute api for 20 minutes at 5pm", "at 5pm", "mute api for 20 minutes"),
        ('İ: say "lunch  at 1pm" at 5pm', "at 5pm", 'İ: say "lunch  at 1pm"'),
    ],
)
def test_cuts_out_the_phrase_and_nothing_else(message, piece, rest):
    found = find_time(message, NOW)
    assert (message[found.start : found.end], found.rest) == (piece, rest)
    assert found.when.next_after(NOW).astimezone(BERLIN).hour == 17


VAGUE = ["later", "next week", "after lunch", "in a few minutes", "in 5", "at half past 5"]
NO_CLOCK = ["tomorrow", "tonight", "this evening", "every day", "nightly", "friday", "on the 9th"]


@pytest.mark.parametrize(
    ("phrase", "problem"),
    [
        *[(phrase, "exactly when") for phrase in VAGUE],
        *[(phrase, "no time of day") for phrase in NO_CLOCK],
        *[(phrase, "exactly when") for phrase in ("at 17.30", "at 1730", "in 10-15 minutes")],
        *[(f"{name} tomorrow", "no time of day") for name in ("for her", "on node a", "on web-a")],
        ("from tomorrow", "no time of day"),
        ("at 5", "am or pm"),
        ("tomorrow at 9", "am or pm"),
        ("on 03/04 at 9:00", "3 April or 4 March"),
        ("today at 9am", "has passed"),
        ("on 2026-03-04 at 09:00", "has passed"),
        ("at 5pm IST", "zone isn't clear"),
        ("in 2 months", "vary in length"),
        ("every 30 seconds", "once a minute"),
        ("every day at 9 and 17", "more than one"),
        ("every 15 minutes on weekdays", "more than one"),
        ("in 2 hours at 5pm", "more than one"),
        ("every hour until 5pm", "start, an end"),
        ("every day at 9 except sunday", "more than one"),
        ("every other friday at 9", "can't repeat"),
        ("every first monday at 9", "can't repeat"),
        ("every 2 days at 9", "can't repeat"),
        ("every week at 9", "names no day"),
        ("monthly", "names no day"),
        ("every friday at midnight", "two days"),
        ("every day at 09:00:30", "whole minute"),
        ("on the 31st of every month at 9", "not every month"),
        ("since the freeze ends at 5pm", "when to act"),
    ],
)
def test_an_unclear_later_time_is_found_with_its_problem(phrase, problem):
    found = find_time(f"restart api {phrase}", NOW)
    assert found.when is None
    assert problem in found.problem


@pytest.mark.parametrize(
    "message",
    [
        "close-ticket 42",
        "mute alerts for 20 minutes",
        "errors in the last 2 hours",
        "logs since 5pm",
        "logs between 2pm and 4pm",
        "mute it until tomorrow at 9am",
        "what broke yesterday at 5pm",
        "it failed 20 minutes ago",
        "the freeze ended at 9, resume the job",
        "no commits in 3 years, archive it",
        "show the sales on 2026-03-04",
        "show tomorrow's schedule",
        "show the schedule for tomorrow",
        "who is on call today",
        "send the daily report",
        "run nightly-build",
        "disk is at 50%",
        "keep it at 5 replicas",
        "keep it at 5",
        "look at 42",
        "look at 12",
        "take 1/2 of the nodes out",
        "ping db:5432 and 10.0.0.1:22",
        "use 1.2 or later",
        "run it one more time",
        "reboot each node",
        'post "back in 20 minutes"',
        "run `sleep until tomorrow at 5pm`",
    ],
)
def test_other_times_and_numbers_are_left_alone(message):
    assert find_time(message, NOW) is None


WORDS = (
    "in at @ on every the of and from now a half one 0 5 17 99 5pm 9:30 1st 3/4 may sat day days "
    "month hour night tomorrow utc mars time other ( , ' restart 9999-12-31"
)


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join))
def test_any_message_gives_nothing_a_later_time_or_a_problem(message):
    assert may_name_time(message) or not later_pieces(message)
    if found := find_time(message, NOW):
        assert 0 <= found.start < found.end <= len(message)
        assert found.when.next_after(NOW) > NOW if found.when else found.problem
