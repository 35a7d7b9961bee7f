import time
from datetime import datetime
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routing.times import mentions
from routing.times.phrases import find_time, time_stretches
from routing.times.pieces import may_name_time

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
        ("in another 10 minutes", "once", "03-02 10:10"),
        ("in 10 more minutes", "once", "03-02 10:10"),
        ("in 1/2 hour", "once", "03-02 10:30"),
        ("in three quarters of an hour", "once", "03-02 10:45"),
        ("at five thirty pm", "once", "03-02 17:30"),
        ("at half past 5 in the evening", "once", "03-02 17:30"),
        ("at quarter to midnight", "once", "03-02 23:45"),
        ("tomorrow at 1030", "once", "03-03 10:30"),
        ("15h00", "once", "03-02 15:00"),
        ("at 5p", "once", "03-02 17:00"),
        ("5p tomorrow", "once", "03-03 17:00"),
        ("friday 9a", "once", "03-05 09:00"),
        ("at 1804003200", "once", "03-02 17:00"),
        ("at epoch 1804003200000", "once", "03-02 17:00"),
        ("a week from tomorrow at 9am", "once", "03-10 09:00"),
        ("2 days before friday at 9am", "once", "03-03 09:00"),
        ("on the first monday of april at 9am", "once", "04-05 09:00"),
        ("on the last day of next month at noon", "once", "04-30 12:00"),
        ("on the twenty-first of april at 9am", "once", "04-21 09:00"),
        ("Tue, 10 Aug 2027 09:00:00 +0000", "once", "08-10 11:00"),
        ("at 9pm tomorrow UTC", "once", "03-03 22:00"),
        ("at 21:00 -0500", "once", "03-03 03:00"),
        ("at 5pm UTC+5:30", "once", "03-02 12:30"),
        ("at 5pm eastern time", "once", "03-02 23:00"),
        ("9 Mar. 2027 17:00h", "once", "03-09 17:00"),
        ("at 5pm (EST)", "once", "03-02 23:00"),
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
        ("mute api 2h at 5pm", "at 5pm", "mute api 2h"),
        ("mute api at 5pm until 7pm", "at 5pm", "mute api until 7pm"),
        ("scale api from 3 to 5 at 5pm", "at 5pm", "scale api from 3 to 5"),
        ("close 1030 at 1700", "at 1700", "close 1030"),
        ("retry 3 times at 5pm", "at 5pm", "retry 3 times"),
        ("restart mon-01 at 5pm", "at 5pm", "restart mon-01"),
        ("run the nightly at 5pm", "at 5pm", "run the nightly"),
        ("show response time at 5pm", "at 5pm", "show response time"),
        ("fail over tomorrow at 5pm", "tomorrow at 5pm", "fail over"),
        ("run a\n  b at 5pm\nc", "at 5pm", "run a\n  b\nc"),
        ("mute api every day at 5pm for 2 hours", "every day at 5pm", "mute api for 2 hours"),
        ("mute api for 20 minutes at 5pm", "at 5pm", "mute api for 20 minutes"),
        ('İ: say "lunch  at 1pm" at 5pm', "at 5pm", 'İ: say "lunch  at 1pm"'),
    ],
)
def test_cuts_out_the_phrase_and_nothing_else(message, piece, rest):
    found = find_time(message, NOW)
    assert (message[found.start : found.end], found.rest) == (piece, rest)
    assert found.when.next_after(NOW).astimezone(BERLIN).hour == 17


VAGUE = ["later", "next week", "after lunch", "in a few minutes", "in 5", "in a sec"]
HALF_KNOWN = [
    "in 3 business days",
    "in one hundred and twenty minutes",
    "an hour before noon",
    "friday after next at 9am",
    "tomorrow week at 9am",
    "at 9am next month",
    "at 9am on christmas day",
    "on 8-25 at 9am",
    "2027 03 09 09:00",
    "10 aug 28 at 9am",
    "august 10-22 at 9am",
    "end of the month",
    "not before 5pm",
]
NO_CLOCK = ["tomorrow", "tonight", "this evening", "every day", "nightly", "friday", "on the 9th"]


@pytest.mark.parametrize(
    ("phrase", "problem"),
    [
        *[(phrase, "exactly when") for phrase in VAGUE],
        *[(phrase, "no time of day") for phrase in NO_CLOCK],
        *[(phrase, "exactly when") for phrase in ("in 10-15 minutes", "5-7pm", "in 1h30")],
        *[(phrase, "exactly when") for phrase in HALF_KNOWN],
        *[(phrase, "am or pm") for phrase in ("every friday at 5", "at half past 5", "at 530")],
        *[(f"at 5pm {zone}", "zone isn't clear") for zone in ("NPT", "in Tokyo", "your time")],
        *[(f"{name} tomorrow", "no time of day") for name in ("for her", "on node a", "on web-a")],
        ("from tomorrow", "no time of day"),
        ("at 5", "am or pm"),
        ("tomorrow at 9", "am or pm"),
        ("on 03/04 at 9:00", "3 April or 4 March"),
        ("today at 9am", "has passed"),
        ("in 0.2 seconds", "has passed"),
        ("on 2026-03-04 at 09:00", "has passed"),
        ("at 5pm IST", "zone isn't clear"),
        ("in 2 months", "vary in length"),
        ("every 30 seconds", "once a minute"),
        ("every day at 9 and 17", "can't repeat"),
        ("every 15 minutes on weekdays", "can't repeat"),
        ("in 2 hours at 5pm", "more than one"),
        ("every hour until the deploy ends", "takes one end"),
        ("every hour 3 times until friday", "takes one end"),
        ("every 15 minutes from 9 to 5", "takes one end"),
        ("every day at 9 until 5pm", "before its first run"),
        ("every hour 5000 times", "more than 1000"),
        ("every day at 9 starting monday", "can't repeat"),
        ("twice daily at 9am", "can't repeat"),
        ("biweekly on tuesday", "can't repeat"),
        ("every day at 9 +0530", "zone by name"),
        ("the first monday of april", "no time of day"),
        ("on the fifth monday of april at 9am", "no such date"),
        ("tomorrow morning at 5pm", "doesn't go with"),
        ("09:00-11:00", "more than one"),
        ("on july 4 at 5pm EST", "show EDT"),
        ("at 9999-12-31T23:59-23:59", "too far"),
        ("every day at 9 except sunday", "can't repeat"),
        ("every other friday at 9", "can't repeat"),
        ("every first monday at 9", "can't repeat"),
        ("every 2 days at 9", "can't repeat"),
        ("every week at 9", "names no day"),
        ("monthly", "names no day"),
        ("every friday at midnight", "two days"),
        ("every day at 09:00:30", "whole minute"),
        ("on the 31st of every month at 9", "not every month"),
        ("since the freeze ends at 5pm", "when to act"),
        ("at half three", "half past that hour or"),
        ("tomorrow half 3 pm", "half past that hour or"),
        ("every day at half three", "half past that hour or"),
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
        "close ticket 1030",
        "scale api to 5",
        "listen at 8080",
        "deploy 2027.03.18-2",
        "backfill 2026-08-01 to 2026-08-31",
        "ticket 5 may be closed",
        "sunset the old api",
        "take 1/2 of the nodes out",
        "ping db:5432 and 10.0.0.1:22",
        "use 1.2 or later",
        "run it one more time",
        "reboot each node",
        'post "back in 20 minutes"',
        "run `sleep until tomorrow at 5pm`",
        "drain rack 5a",
        "take a look at 1804003200",
        "show order 1804003200",
        "call her at 2025550143",
        "cut the pool in half 3 nodes are idle",
    ],
)
def test_other_times_and_numbers_are_left_alone(message):
    assert find_time(message, NOW) is None


@pytest.mark.parametrize(
    ("message", "runs", "end"),
    [
        ("restart api every 10 minutes for 2 hours", 12, "2 March 2027 at 12:00"),
        ("for 2 hours, restart api every 10 minutes", 12, "2 March 2027 at 12:00"),
        ("restart api every hour 3 times", 3, "2 March 2027 at 13:00"),
        ("restart api every hour until 5pm", 7, "2 March 2027 at 17:00"),
        ("restart api every day at 9 until friday", 3, "5 March 2027 at 23:59"),
        ("restart api every monday at 9, twice", 2, "15 March 2027 at 09:00"),
    ],
)
def test_a_repeat_stops_at_its_end(message, runs, end):
    found, firings = find_time(message, NOW), [NOW]
    while firing := found.when.next_after(firings[-1]):
        firings.append(firing)

    assert (found.rest, len(firings) - 1) == ("restart api", runs)
    assert found.when.describe().endswith(f" until {end}")


def test_stretches_hold_all_that_was_cut():
    message = "tomorrow, schedule a restart for 5pm please"
    cut = [message[start:end] for start, end in find_time(message, NOW).stretches]
    assert cut == ["tomorrow", "for 5pm"]


@pytest.mark.parametrize(
    "words",
    [
        *("yesterday", "since 5pm", "for 2 hours", "last week", "until friday", "by 5pm"),
        *("3 days ago", "in the last hour", "this month", "between 5 and 7pm", "on 2026-03-04"),
    ],
)
def test_a_time_that_is_not_when_to_act_is_still_a_stretch(words):
    message = f"show logs {words} please"
    assert find_time(message, NOW) is None
    assert [message[start:end] for start, end in time_stretches(message)] == [words]


@pytest.mark.parametrize(
    "message",
    [
        *("do it right now", "who is on call today", "scale api to 5", "we see 502s"),
        *("add a second replica", "good morning", "send the daily report", 'say "at 5pm"'),
    ],
)
def test_look_alikes_are_no_stretch(message):
    assert time_stretches(message) == []


seeded = settings(derandomize=True, deadline=None, max_examples=600)
CLOCKS = st.sampled_from(["at 9am", "at 17:30", "at noon", "at five thirty pm", "at 21h15"])
DAYS = st.sampled_from(["tomorrow", "on friday", "on 9 april", "every day", "every monday"])
READABLE = st.one_of(
    CLOCKS,
    st.tuples(DAYS, CLOCKS).flatmap(st.permutations).map(" ".join),
    st.sampled_from(["in 10 minutes", "in 2 days", "every 2 hours"]),
)
EXTRAS = (
    "tomorrow,yesterday,saturday,next week,week,next,in june,2029,evening,utc,pst,+0300,ago,"
    "at 4pm,or 11,and sunday,in 3 days,every other week,weekly,on the 20th,eod,christmas,early,"
    "the day before,an hour earlier,for 5 weeks,until april,4 times,except holidays,q3"
)


@seeded
@given(READABLE, st.sampled_from(EXTRAS.split(",")), st.booleans())
def test_a_time_word_beside_a_time_is_never_lost(phrase, extra, leads):
    if leads and extra.split()[0] in ("2029", "or", "and", "except"):
        return  # Before a time, these belong to the request.
    message = f"restart api {extra} {phrase}" if leads else f"restart api {phrase} {extra}"
    found, stretches = find_time(message, NOW), time_stretches(message)

    if found and found.when and found.rest == "restart api":
        alone = find_time(f"restart api {phrase}", NOW).when
        # Some add nothing: "at 9am" is tomorrow's already.
        assert found.when != alone or extra in ("tomorrow", "evening")
    elif not (found and found.problem):
        named = " ".join(message[start:end] for start, end in stretches)
        assert extra in named


WORDS = (
    "in at @ on every the of and from now a half one 0 5 17 99 5pm 9:30 1st 3/4 may sat day days "
    "month hour night tomorrow utc mars time other ( , ' restart 9999-12-31 "
    "for until times last next ago - 1030 2h past to -0500 march first twenty"
)


MESSAGES = st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join)


@seeded
@given(MESSAGES)
def test_any_message_gives_nothing_a_later_time_or_a_problem(message):
    if found := find_time(message, NOW):
        assert 0 <= found.start < found.end <= len(message)
        assert found.when.next_after(NOW) > NOW if found.when else found.problem


@seeded
@given(MESSAGES)
def test_the_cheap_test_passes_every_message_with_a_time(message):
    with patch.object(mentions, "may_name_time", return_value=True):
        stretches = time_stretches(message)
    assert may_name_time(message) or not stretches


@pytest.mark.parametrize("unit", ["at 5pm ", "1 or ", "in 1 ", "tomorrow x ", "1-", "("])
def test_a_longer_message_takes_only_as_much_longer(unit):
    def seconds(repeats):
        started = time.process_time()
        find_time(f"at 5pm {unit * repeats} 5pm", NOW)
        return time.process_time() - started

    assert seconds(1600) < 24 * seconds(200) + 0.1


def test_a_name_before_a_day_is_no_hour():
    assert find_time("drain rack 5a tomorrow at 9am", NOW).rest == "drain rack 5a"
