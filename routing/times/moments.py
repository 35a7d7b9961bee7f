"""Dates, times and durations as people type them. What could mean two things is refused.

`now` is always an aware datetime in the requester's zone.
"""

import re
from datetime import UTC, date, datetime, time, timedelta

from routing.errors import InvalidValueError
from routing.times.clocks import CLOCK, PART, ZONE, place, read_clock, read_zone
from routing.times.days import DAY, read_day
from routing.times.durations import DURATION, parse_duration, show_duration

__all__ = ["parse_date", "parse_datetime", "parse_duration", "parse_time", "show_duration"]

ISO_CLOCK = r"\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:z|[-+]\d\d(?::?\d\d){0,2})?"
ISO_MOMENT = rf"\d{{4}}-\d\d-\d\d[t ]{ISO_CLOCK}"
DAY_AND_PART = rf"(?:tonight|last night|this {PART}|{DAY}(?: (?:in the )?{PART})?)"
_LEAD = re.compile(
    r"(?:(?:on|at|by|for|from|to|until|till|til|through|before|after|since|starting|as of|due) )*"
)
_AT = rf"(?P<clock>{CLOCK})(?:,? ?\(?(?P<zone>{ZONE})\)?)?"
_ORDERS = (
    rf"(?P<day>{DAY_AND_PART})(?:,? (?:at |@ ?)?{_AT})?",
    rf"{_AT}(?:,? (?:on )?(?P<day>{DAY_AND_PART}))?",
)
_RELATIVE = rf"(?:in )?(?P<length>{DURATION})(?: from (?:now|today)| (?P<ago>ago))?"


def _tidy(text: str) -> tuple[str, bool]:
    """The text without its leading words, and whether those point to the past."""
    text = " ".join(text.lower().split()).rstrip(".,!?")
    bare = _LEAD.sub("", text, count=1)
    return bare, "since" in text.removesuffix(bare)


def parse_date(text: str, now: datetime, *, past: bool = False) -> date:
    text, since = _tidy(text)
    past = past or since
    if re.fullmatch(DAY_AND_PART, text):
        return _day(text, now, past)
    if text == "now":
        return now.date()
    if (shift := _shift(text)) is not None:
        # Whole days count on the calendar, where a day may have 23 or 25 hours.
        return (shifted(now, shift) if shift.seconds else shifted(_wall(now), shift)).date()
    raise InvalidValueError("it doesn't name one day; write it like 2027-04-03, friday or tomorrow")


def parse_time(text: str) -> time:
    """A time of day, aware only if the text names a zone."""
    text, _ = _tidy(text)
    try:
        if re.fullmatch(ISO_CLOCK, text):
            return time.fromisoformat(text.upper())
    except ValueError:
        pass
    if not (match := re.fullmatch(_AT, text)):
        raise InvalidValueError("it isn't a time of day; write it like 5pm or 17:00")
    zone = read_zone(match["zone"] or "", None)
    if zone and zone.utcoffset(None) is None:
        raise InvalidValueError("that zone's offset depends on the date; leave it out or use UTC")
    return read_clock(match["clock"]).replace(tzinfo=zone)


def parse_datetime(text: str, now: datetime, *, past: bool = False) -> datetime:
    """An aware moment. A time of day alone is its next occurrence, or after "since" its last."""
    text, since = _tidy(text)
    past = past or since
    if re.fullmatch(rf"{ISO_MOMENT}|\d{{4}}-\d\d-\d\d", text):
        try:
            moment = datetime.fromisoformat(text.upper())
        except ValueError:
            raise InvalidValueError(
                "there is no such date or time; write it like 2027-04-03 17:00"
            ) from None
        return moment if moment.tzinfo else place(moment, now.tzinfo)
    if text == "now":
        return now
    if (shift := _shift(text)) is not None:
        return shifted(now, shift)
    for order in _ORDERS:
        if match := re.fullmatch(order, text):
            day, clock, zone = (match[name] or "" for name in ("day", "clock", "zone"))
            return read_moment(day, clock, now.astimezone(read_zone(zone, now)), past=past)
    raise InvalidValueError(
        "it isn't a date and time; write it like 2027-04-03 17:00 or tomorrow at 5pm"
    )


def read_moment(day: str, clock: str, now: datetime, *, past: bool = False) -> datetime:
    """Join text that matches `DAY_AND_PART` to text that matches `CLOCK`. One may be empty."""
    part = "".join(re.findall(PART, day))
    on = _day(day, now, past) if day else now.date()
    if not clock and (part or not past):
        raise InvalidValueError("it gives no time of day; add one, like at 9am or at 17:00")
    wall = datetime.combine(on, read_clock(clock, part) if clock else time())
    passed = wall <= now.replace(tzinfo=None)
    if not day:
        wall += timedelta(passed - past)
    elif wall.hour < 6 and "night" in part + clock.replace("midnight", ""):
        # A night's small hours fall on the next date, unless we are in them already.
        wall += timedelta(day != "tonight" or passed)
    elif "midnight" in clock:
        if day != "today":
            raise InvalidValueError("midnight could start or end that day; write 00:00 or 23:59")
        wall += timedelta(1)
    return place(wall, now.tzinfo)


def shifted(now: datetime, shift: timedelta) -> datetime:
    """Add time as it elapses; adding to `now` itself would go by the wall clock."""
    try:
        return (now.astimezone(UTC) + shift).astimezone(now.tzinfo)
    except OverflowError:
        raise InvalidValueError("it is too far away; use a nearer time") from None


def _wall(now: datetime) -> datetime:
    return now.replace(tzinfo=UTC)


def _day(text: str, now: datetime, past: bool) -> date:
    if text == "last night":
        return now.date() - timedelta(1)
    if re.fullmatch(rf"tonight|this {PART}", text):
        return now.date()
    return read_day(re.sub(rf" (?:in the )?{PART}$", "", text), now.date(), past=past)


def _shift(text: str) -> timedelta | None:
    if not (match := re.fullmatch(_RELATIVE, text)):
        return None
    if match["length"] == text:
        raise InvalidValueError("it could be ahead or ago; write it like in 2 days or 2 days ago")
    return parse_duration(match["length"]) * (-1 if match["ago"] else 1)
