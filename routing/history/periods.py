"""The stretch of the past that a question names."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from routing import sentences
from routing.errors import InvalidValueError
from routing.times.clocks import PART
from routing.times.durations import parse_duration
from routing.times.moments import parse_date, parse_datetime, shifted

_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 33)}
"""From the start of a day. They are generous, since a row too many misleads nobody."""
_AROUND = timedelta(minutes=30)
_LEAD = re.compile(r"^(?:(?:in|over|during|within|on|earlier|the) )+")
_RANGE = re.compile(r"(?:between|from) (.+) (?:and|to|until|till) (.+)")
_BOUND = re.compile(r"(?:(since|after|from)|before|until|till) (.+)")

Bounds = tuple[datetime, datetime]


@dataclass(frozen=True)
class Period:
    """Unix times; `None` leaves that end open."""

    since: float | None = None
    until: float | None = None


def read_period(text: str, now: datetime) -> Period:
    """`now` is in the asker's zone."""
    text = " ".join(text.lower().split())
    try:
        return _period(text, now)
    except (InvalidValueError, OverflowError):
        raise InvalidValueError(sentences.UNCLEAR_PERIOD) from None


def _period(text: str, now: datetime) -> Period:
    if ends := _RANGE.fullmatch(text):
        start = _bounds(ends[1], now)[0]
        # "From 2pm to 4pm", asked at 3pm, ends today.
        end = _bounds(ends[2], now)[1]
        if end < start:
            end = _bounds(ends[2], shifted(start, timedelta(days=1)))[1]
        return Period(start.timestamp(), end.timestamp())
    if bound := _BOUND.fullmatch(text):
        start, end = _bounds(bound[2], now)
        if bound[1]:
            return Period(since=(end if bound[1] == "after" else start).timestamp())
        return Period(until=start.timestamp())
    start, end = _bounds(text, now)
    if start == end:
        start, end = shifted(start, -_AROUND), shifted(end, _AROUND)
    return Period(start.timestamp(), end.timestamp() if end < now else None)


def _bounds(text: str, now: datetime) -> Bounds:
    """Both ends are the same for a moment."""
    text = _LEAD.sub("", text)
    if named := _named(text, now):
        return named
    with suppress(InvalidValueError):
        return shifted(now, -abs(parse_duration(text))), now
    day, _, part = text.rpartition(" ")
    if day and re.fullmatch(PART, part):
        today = now.date()
        on = {"this": today, "last": today - timedelta(1)}.get(day)
        return _hours(on or parse_date(day, now, past=True), *_HOURS[part], now)
    if not text.endswith(" ago") or re.search("day|week", text):
        with suppress(InvalidValueError):
            return _hours(parse_date(text, now, past=True), 0, 24, now)
    moment = parse_datetime(text, now, past=True)
    return moment, moment


def _named(text: str, now: datetime) -> Bounds | None:
    today = now.date()
    monday, first = today - timedelta(today.weekday()), today.replace(day=1)
    saturday = today - timedelta((today.weekday() + 2) % 7)
    match text:
        case "overnight" | "night":
            return _hours(today - timedelta(1), *_HOURS["night"], now)
        case "weekend" | "this weekend" | "last weekend":
            return _hours(saturday, 0, 48, now)
        case "this week":
            return _hours(monday, 0, 0, now)[0], now
        case "this month":
            return _hours(first, 0, 0, now)[0], now
        # These may mean the calendar's last, or the days up to now, so both are covered.
        case "last week":
            return _hours(monday - timedelta(7), 0, 0, now)[0], now
        case "last month" | "past month":
            return _hours((first - timedelta(1)).replace(day=1), 0, 0, now)[0], now
    if vague := re.fullmatch(r"(?:last|past) (?:few|couple(?: of)?) (\w+)", text):
        return shifted(now, -parse_duration(f"5 {vague[1]}")), now
    return None


def _hours(day: date, first: int, last: int, now: datetime) -> Bounds:
    midnight = datetime.combine(day, time(), now.tzinfo)
    return midnight + timedelta(hours=first), midnight + timedelta(hours=last)
