"""The name of a day, such as "friday", "25/12" or "4 march", as a date."""

import re
from datetime import date, timedelta

from routing.errors import InvalidValueError

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
ORDINAL = r"\d\d?(?:st|nd|rd|th)"
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_NTH = rf"(?:{ORDINAL}|\d\d?)(?![\d:]| ?[ap]m\b)"
_NAMED = rf"(?:(?:the )?{_NTH}(?: of)? {MONTH}|{MONTH}\.? (?:the )?{_NTH})(?:,? \d{{4}})?"
_YEAR_FIRST = r"\d{4}[-/]\d\d?[-/]\d\d?"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?(?:/\d\d)?"
_DATE = rf"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}|the {ORDINAL})"
_OFFSETS = {
    "today": 0,
    "tomorrow": 1,
    "tommorow": 1,
    "tomorow": 1,
    "tmrw": 1,
    "tmr": 1,
    "yesterday": -1,
    "the day after tomorrow": 2,
    "day after tomorrow": 2,
    "the day before yesterday": -2,
}
DAY = (
    rf"(?:{'|'.join(_OFFSETS)}|(?:{WEEKDAY},? )?{_DATE}"
    rf"|(?:(?:this coming|this|next week|next|last) )?{WEEKDAY}(?: next week)?)"
)
"""A pattern for the lower-case text that `read_day` takes."""


def weekday_number(name: str) -> int:
    return [day[:3].lower() for day in WEEKDAYS].index(name[:3])


def read_day(text: str, today: date, *, past: bool = False) -> date:
    """`past` says that the day lies behind us, as after "since"."""
    if text in _OFFSETS:
        return today + timedelta(_OFFSETS[text])
    dated = re.fullmatch(rf"(?:({WEEKDAY}),? )?({_DATE})", text)
    if not dated:
        return _weekday(text, today, past)
    try:
        day = _dated(dated[2], today, past)
    except ValueError:
        raise InvalidValueError("there is no such date; write it like 2027-04-03") from None
    if dated[1] and weekday_number(dated[1]) != day.weekday():
        raise InvalidValueError(f"that date is a {WEEKDAYS[day.weekday()]}; give one or the other")
    return day


def _weekday(text: str, today: date, past: bool) -> date:
    wanted = weekday_number(re.findall(WEEKDAY, text)[0])
    this_week = today + timedelta(wanted - today.weekday())
    week = timedelta(7)
    if "next week" in text:
        return this_week + week
    if text.startswith("last") or (past and this_week != today):
        return this_week if this_week < today else this_week - week
    if text.startswith("next") and this_week == today:
        return today + week
    if text.startswith("next") and this_week > today:
        raise _either(this_week, this_week + week)
    if this_week == today and not text.startswith("this"):
        raise _either(today, today - week if past else today + week)
    return this_week if this_week >= today else this_week + week


def _dated(text: str, today: date, past: bool) -> date:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if re.fullmatch(_YEAR_FIRST, text):
        return date(*numbers)
    if re.fullmatch(rf"the {ORDINAL}", text):
        days = (today + timedelta(-n if past else n) for n in range(63))
        return next((day for day in days if day.day == numbers[0]), None) or date(1, 1, numbers[0])
    if re.fullmatch(_NAMED, text):
        return _in_year(*_named(text), numbers[1:], today, past)
    first, second, *year = numbers
    if year and year[0] < 100:
        raise InvalidValueError("any of its numbers could be the year; write it like 2027-04-03")
    if first != second and max(first, second) <= 12:
        orders = ((second, first), (first, second))
        raise _either(*(_in_year(month, day, year, today, past) for month, day in orders))
    return _in_year(min(first, second), max(first, second), year, today, past)


def _named(text: str) -> tuple[int, int]:
    """The month and the day. dateparser guesses wildly, so it sees only text shaped like these."""
    import dateparser

    leap_year = re.sub(r",? \d{4}$", "", text) + " 2000"
    found = dateparser.parse(
        leap_year,
        languages=["en"],
        settings={"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "TIMEZONE": "UTC"},
    )
    if not found or found.year != 2000:
        raise ValueError
    return found.month, found.day


def _in_year(month: int, day: int, year: list[int], today: date, past: bool) -> date:
    """With no year given it is this year's date, unless that is over half a year ago."""
    if year:
        return date(year[0], month, day)
    if past:
        return date(today.year - ((month, day) > (today.month, today.day)), month, day)
    return date(today.year + ((month + 6, day) < (today.month, today.day)), month, day)


def _either(*days: date) -> InvalidValueError:
    readings = " or ".join(f"{day.day} {day:%B}" for day in days)
    return InvalidValueError(f"it could be {readings}; write it like {days[0]}")
