"""The name of a day, such as "friday", "25/12" or "a week from tomorrow", as a date."""

import calendar
import re
import string
from collections.abc import Callable
from datetime import date, timedelta

from routing.errors import InvalidValueError
from routing.numbers import NUMBER_WORD
from routing.times.durations import parse_duration

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
_MONTHS = (
    "jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? "
    "sep(?:tember|t)? oct(?:ober)? nov(?:ember)? dec(?:ember)?"
)
MONTH = rf"(?:{_MONTHS.replace(' ', '|')})"
_PLACES = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
ORDINAL = (
    rf"(?:\d\d?(?:st|nd|rd|th)|(?:twenty[ -]|thirty[ -])?(?:{_PLACES.replace(' ', '|')})|thirtieth)"
)
TOMORROW = r"(?:tomm?orr?ow?|tmrw?|tmw|2morr?ow?)"

_NTH = rf"(?:{ORDINAL}|\d\d?)(?!\d|[:.]\d| ?[ap]\.?m\b| o'?clock)"
_YEAR = r"(?:(?:[.,]? |[-/,])\d{4}(?! ?[ap]m))?"
_NAMED = (
    rf"(?:(?:the )?{_NTH}(?: of |\. |[ ./-])?{MONTH}{_YEAR}"
    rf"|{MONTH}(?:\.? (?:the )?|[/-])?{_NTH}{_YEAR}"
    rf"|20\d\d[ /-]{MONTH}[ /-]{_NTH})"
)
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?(?:/\d\d)?"
_DATE = rf"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}|the {ORDINAL})"
_IN_MONTH = (
    rf"(?:the )?({ORDINAL}|last)(?: (day|{WEEKDAY}))? (?:of|in) "
    rf"({MONTH}|(?:the|this|next) month)(?:,? (\d{{4}}))?"
)
_SHIFT = (
    rf"(?:the day|(?:\d{{1,3}}|a|{NUMBER_WORD}) (?:day|week|fortnight)s?) (?:from|after|before) "
)
DAY = (
    rf"(?:(?<!for ){_SHIFT}|day (?:after|before) )?"
    rf"(?:today|{TOMORROW}|yesterday|{_IN_MONTH}|(?:{WEEKDAY}\.?,? )?{_DATE}"
    rf"|(?:next|this) week,? (?:on )?{WEEKDAY}|{WEEKDAY},? (?:of )?(?:next|this) week"
    rf"|(?:(?:this coming|coming|this past|this|next|last) )?{WEEKDAY})"
)
"""A pattern for the lower-case text that `read_day` takes."""

_WEEK = timedelta(7)
_RECENT = timedelta(60)


def weekday_number(name: str) -> int:
    return [day[:3].lower() for day in WEEKDAYS].index(name[:3])


def read_ordinal(text: str) -> int:
    if text[0].isdigit():
        return int(text.rstrip(string.ascii_lowercase))
    if text == "thirtieth":
        return 30
    tens, _, place = text.replace("-", " ").rpartition(" ")
    return {"": 0, "twenty": 20, "thirty": 30}[tens] + _PLACES.split().index(place) + 1


def read_day(text: str, today: date, *, past: bool = False) -> date:
    """`past` says that a day which could lie either way lies behind us, as after "since"."""
    try:
        return _day(text, today, past)
    except (ValueError, OverflowError):
        raise InvalidValueError("no such date exists; write it like 2027-04-03") from None


def _day(text: str, today: date, past: bool) -> date:
    if shifted := re.fullmatch(r"(.+) (from|after|before) (.+)", text):
        length, direction, base = shifted.groups()
        shift = parse_duration(length)
        return _day(base, today, past) + (-shift if direction == "before" else shift)
    if re.fullmatch(rf"today|yesterday|{TOMORROW}", text):
        return today + timedelta({"today": 0, "yesterday": -1}.get(text, 1))
    if counted := re.fullmatch(_IN_MONTH, text):
        return _in_month(counted, today, past)
    dated = re.fullmatch(rf"(?:({WEEKDAY})\.?,? )?({_DATE})", text)
    if not dated:
        return _weekday(text, today, past)
    day = _dated(dated[2], today, past)
    if dated[1] and weekday_number(dated[1]) != day.weekday():
        raise InvalidValueError(f"that date is a {WEEKDAYS[day.weekday()]}; give one or the other")
    return day


def _weekday(text: str, today: date, past: bool) -> date:
    this_week = today + timedelta(weekday_number(re.findall(WEEKDAY, text)[0]) - today.weekday())
    behind = this_week if this_week < today else this_week - _WEEK
    ahead = this_week if this_week > today else this_week + _WEEK
    if "week" in text:
        return this_week + _WEEK if "next" in text else this_week
    if "last" in text or "past" in text:
        return behind
    if "next" in text and this_week > today:
        raise _either(this_week, this_week + _WEEK)
    if "next" in text or "coming" in text:
        return ahead
    if this_week != today:
        return behind if past else ahead
    if "this" in text:
        return today
    raise _either(today, behind if past else ahead)


def _in_month(counted: re.Match[str], today: date, past: bool) -> date:
    """A day such as "the first monday of april" or "the last day of the month"."""
    place, weekday, month_name, year = counted.groups()

    def find(year: int, month: int) -> date:
        days = [date(year, month, n + 1) for n in range(calendar.monthrange(year, month)[1])]
        if weekday and weekday != "day":
            days = [day for day in days if day.weekday() == weekday_number(weekday)]
        number = len(days) if place == "last" else read_ordinal(place)
        if not 1 <= number <= len(days):
            raise ValueError
        return days[number - 1]

    if "month" not in month_name:
        month = _month_number(month_name)
        return find(int(year), month) if year else _in_year(lambda y: find(y, month), today, past)
    within = (today.replace(day=1) + timedelta(31)) if "next" in month_name else today
    return find(int(year or within.year), within.month)


def _dated(text: str, today: date, past: bool) -> date:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if re.fullmatch(_YEAR_FIRST, text):
        return date(*numbers)
    if re.fullmatch(_YEAR_LAST, text):
        first, second, *year = numbers
        if year and year[0] < 100:
            raise InvalidValueError("any number in it could be the year; write it like 2027-04-03")
        if first != second and max(first, second) <= 12:
            in_year = year[0] if year else today.year
            raise _either(date(in_year, second, first), date(in_year, first, second))
        month, day = sorted((first, second))
    else:
        day = read_ordinal(re.findall(rf"(?<!\d)(?:{ORDINAL}|\d\d?(?!\d))", text)[0])
        if not (named := re.search(MONTH, text)):
            return _nearest(day, today, past)
        month, year = _month_number(named[0]), [int(y) for y in re.findall(r"\d{4}", text)]
    if year:
        return date(year[0], month, day)
    return _in_year(lambda year: date(year, month, day), today, past)


def _month_number(name: str) -> int:
    return [month[:3] for month in _MONTHS.split()].index(name[:3]) + 1


def _nearest(month_day: int, today: date, past: bool) -> date:
    for distance in range(63):
        day = today + timedelta(-distance if past else distance)
        if day.day == month_day:
            return day
    raise ValueError


def _in_year(find: Callable[[int], date], today: date, past: bool) -> date:
    """A date with no year is this year's, unless that is over half a year ago."""
    day = find(today.year)
    if past:
        return day if day <= today else find(today.year - 1)
    if today - day > timedelta(183):
        return find(today.year + 1)
    if day - today > timedelta(365) - _RECENT:
        raise InvalidValueError(f"it could be last year's or this year's; write it like {day}")
    return day


def _either(*days: date) -> InvalidValueError:
    readings = " or ".join(f"{day.day} {day:%B}" for day in days)
    return InvalidValueError(f"it could be {readings}; write it like {days[0]}")
