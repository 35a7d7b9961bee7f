"""A repeat, such as "every weekday at 9" or "every 10 minutes for 2 hours", as a `When`."""

import re
from dataclasses import replace
from datetime import MAXYEAR, UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from routing.errors import InvalidValueError
from routing.numbers import parse_number
from routing.times.clocks import PART, read_clock
from routing.times.days import ORDINAL, WEEKDAY, WEEKDAYS, read_ordinal, weekday_number
from routing.times.durations import parse_duration
from routing.times.mentions import Mention
from routing.times.moments import (
    NO_CLOCK,
    TOO_FAR,
    parse_date,
    parse_datetime,
    part_of_day,
    shifted,
)
from routing.times.when import WORKING_DAYS, When
from routing.times.zones import read_zone

UNSUPPORTED = (
    "it can't repeat that way; write it like every 2 hours, every monday at 9am until 4 june, or "
    "on the 1st of every month at 9am"
)
_UNEVEN = "bi|semi|fortnightly|quarterly|yearly|annually"
_MOST_TIMES = 1000


def read_repeat(said: dict[str, str], now: datetime) -> When:
    """`said` comes from `account_for`."""
    zone = read_zone(said.get("zone", ""), now)
    if said.keys() - {"repeat", "clock", "part", "zone"} or re.match(_UNEVEN, said["repeat"]):
        raise InvalidValueError(UNSUPPORTED)
    if "zone" in said and not isinstance(zone, ZoneInfo):
        raise InvalidValueError("a repeat needs its time zone by name, like Asia/Kolkata")
    text = re.sub(r"^(?:every|each) ", "", said["repeat"].replace("hourly", "hour"))
    clock, part, weekdays = said.get("clock", ""), part_of_day(said), _weekdays(text)
    if text in ("week", "weekly"):
        raise InvalidValueError("it names no day; write it like every monday at 9am")
    month_day = _month_day(text) if re.search(r"month(?!s)", text) else ""
    if not (month_day or weekdays or re.match(rf"(?:1 |one |every)?day$|daily|{PART}", text)):
        if clock or part:
            raise InvalidValueError(UNSUPPORTED)
        return _interval(parse_duration(text), now.astimezone(zone))
    if not clock:
        raise InvalidValueError(NO_CLOCK)
    at = read_clock(clock, part, in_repeat=True)
    if at.second:
        raise InvalidValueError("a repeat starts on a whole minute; leave out the seconds")
    if (weekdays or month_day) and at.hour < 6 and "night" in part + clock:
        raise InvalidValueError("that night spans two days; name the day and a time like 00:30")
    return When(str(zone), clock=f"{at:%H:%M}", weekdays=weekdays, month_day=month_day)


def is_end(mention: Mention, when: When) -> bool:
    """Whether it ends the repeat. In "mute it every day at 9 for 2 hours", the length doesn't."""
    if mention.kinds == ["count"] or re.match("until|til|through|thru", mention.lead):
        return True
    if not mention.lead.startswith("for ") or mention.kinds == ["recent"]:
        return False
    if mention.kinds != ["length"]:
        return bool(re.search("next|rest of|few|couple|several|while|bit", mention.text))
    return parse_duration(mention.text).total_seconds() >= (when.every_seconds or 86_400)


def with_end(when: When, end: Mention, now: datetime) -> When:
    now = now.astimezone(ZoneInfo(when.zone))
    if end.kinds == ["count"]:
        last = _after_firings(when, end.text, now)
    elif end.lead.startswith("for "):
        last = shifted(now, parse_duration(end.text))
    elif end.kinds == ["day"] and not part_of_day({"day": end.text}):
        last = datetime.combine(parse_date(end.text, now), time(23, 59, 59), now.tzinfo)
    else:
        last = parse_datetime(end.text, now)
    when = replace(when, until=stored(last))
    if when.next_after(now) is None:
        raise InvalidValueError("it would end before its first run; give it a later end")
    return when


def stored(moment: datetime) -> str:
    """A moment as `When` keeps it."""
    if moment.year >= MAXYEAR:  # It has to be shown in any zone.
        raise InvalidValueError(TOO_FAR)
    return moment.astimezone(UTC).isoformat(timespec="seconds")


def _after_firings(when: When, count: str, now: datetime) -> datetime:
    times = 2 if count == "twice" else int(parse_number(count.rpartition(" ")[0]))
    if times > _MOST_TIMES:
        raise InvalidValueError(f"it counts more than {_MOST_TIMES} runs; give it an end date")
    if when.every_seconds:
        return shifted(now, timedelta(seconds=min(when.every_seconds * times, 10**12)))
    last = now
    for _ in range(times):
        last = when.next_after(last) or last
    return last


def _interval(step: timedelta, now: datetime) -> When:
    if step < timedelta(minutes=1):
        raise InvalidValueError("it repeats more often than once a minute; use a longer interval")
    if step.microseconds:
        raise InvalidValueError(UNSUPPORTED)
    return When(str(now.tzinfo), stored(shifted(now, step)), int(step.total_seconds()))


def _weekdays(text: str) -> tuple[str, ...]:
    if re.search("(?:week|work|working|business) ?day", text):
        return WORKING_DAYS
    numbers = {5, 6} if "weekend" in text else set()
    ranges = rf"\b({WEEKDAY})s?\b(?:(?: ?- ?| to | through | thru )({WEEKDAY}))?"
    for first, last in re.findall(ranges, text):
        start = weekday_number(first)
        length = (weekday_number(last or first) - start) % 7 + 1
        numbers.update((start + step) % 7 for step in range(length))
    return tuple(WEEKDAYS[number][:3].lower() for number in sorted(numbers))


def _month_day(text: str) -> str:
    named = re.search(rf"{ORDINAL}|last", text)
    if not named:
        raise InvalidValueError("it names no day; write it like on the 1st of every month at 9am")
    if named[0] == "last":
        return "last"
    if not 1 <= read_ordinal(named[0]) <= 28:
        raise InvalidValueError(
            "not every month has that day; use the 1st to the 28th, or the last day"
        )
    return str(read_ordinal(named[0]))
