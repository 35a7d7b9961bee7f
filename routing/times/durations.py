"""Lengths of time, read and written."""

import re
from datetime import timedelta
from fractions import Fraction

from pydantic import TypeAdapter, ValidationError

from routing.errors import InvalidValueError
from routing.numbers import NUMBER_WORD, parse_number

UNIT_NAMES = {
    "milliseconds": "ms millis millisecond milliseconds",
    "seconds": "s sec secs second seconds",
    "minutes": "m min mins minute minutes",
    "hours": "h hr hrs hour hours",
    "days": "d day days",
    "weeks": "w wk wks week weeks",
    "fortnights": "fortnight fortnights",
    "months": "mo mos month months",
    "years": "y yr yrs year years",
}
"""Each unit of time, and the ways to write it."""
_UNIT_SECONDS = {
    "milliseconds": Fraction(1, 1000),
    "seconds": Fraction(1),
    "minutes": Fraction(60),
    "hours": Fraction(3600),
    "days": Fraction(86_400),
    "weeks": Fraction(7 * 86_400),
    "fortnights": Fraction(14 * 86_400),
}
_SECONDS = {
    name: seconds for unit, seconds in _UNIT_SECONDS.items() for name in UNIT_NAMES[unit].split()
}
_UNEVEN = "|".join([*UNIT_NAMES["months"].split(), *UNIT_NAMES["years"].split()])
UNIT = rf"(?:{'|'.join(_SECONDS)}|{_UNEVEN})(?![a-z])"
_WORDS = rf"(?:{NUMBER_WORD})(?:[ -](?:{NUMBER_WORD})){{0,3}}"
_AMOUNT = (
    r"(?:(?:[0-9]{1,3} )?(?:[1-3]/[2-4]|½)(?: of)?(?: an?)?"
    r"|[0-9]{1,3}(?:,[0-9]{3}){1,3}|[0-9]{1,12}(?:\.[0-9]{1,9})?|\.[0-9]{1,9}"
    rf"|(?:(?:a |three[ -])?(?:half|quarters?)(?: of)?(?: an?)?|{_WORDS}|an?)"
    r"(?=[ -](?:a |[a-z]{2})))"
)
_HALF = " and a half"
_TERM = rf"({_AMOUNT})({_HALF})?(?: more)?[ -]?({UNIT})({_HALF})?"
DURATION = rf"{_TERM}(?:,? ?(?:and )?{_TERM}){{0,5}}"
"""A pattern for lower-case text."""

_LEAD = re.compile(r"^(?:(?:for|by|in|after|every|over|within|the|next|last|past|another) )+")


def parse_duration(text: str) -> timedelta:
    """Read "20 minutes", "1h30m", "an hour and a half", "1:30:00" or ISO 8601's "PT90M"."""
    if re.fullmatch(r"\d+ ?M", text.strip()):
        raise InvalidValueError("it could be minutes or months; write it like 5 minutes or 30 days")
    text = _LEAD.sub("", " ".join(text.lower().split()).rstrip("."))
    try:
        return -_unsigned(text[1:]) if text.startswith("-") else _unsigned(text)
    except OverflowError:
        raise InvalidValueError("it is too long; use a shorter time") from None


def _unsigned(text: str) -> timedelta:
    if re.search(r"^p[\dy]*\dm" if text[:1] == "p" else rf"(?<![a-z])(?:{_UNEVEN})(?![a-z])", text):
        raise InvalidValueError("months and years vary in length; write it in days, like 30 days")
    if re.fullmatch(r"pt?\d[\d.ywdthms]*|\d+:\d\d:\d\d", text):
        written = text.zfill(len("hh:mm:ss")) if ":" in text else text.upper()
        try:
            return TypeAdapter(timedelta).validate_python(written)
        except ValidationError:
            pass
    if text in ("minute", "hour", "day", "week", "fortnight"):
        text = f"1 {text}"
    if re.fullmatch(DURATION, text):
        seconds = sum(_seconds(*term) for term in re.findall(_TERM, text))
        return timedelta(microseconds=round(seconds * 10**6))
    if re.fullmatch(rf"(?:{DURATION} ?)?(?:[\d.,:]+|{_WORDS})", text):
        raise InvalidValueError("a number in it has no unit; write it like 20 minutes or 1h 30m")
    raise InvalidValueError("it isn't a length of time; write it like 20 minutes or 1h 30m")


def _seconds(amount: str, half_before: str, unit: str, half_after: str) -> Fraction:
    count = _count(amount)
    if half_before or half_after:
        count += Fraction(1, 2)
    return count * _SECONDS[unit]


def _count(amount: str) -> Fraction:
    amount = amount.replace("½", "1/2")
    if "/" in amount:
        return sum(map(Fraction, re.findall(r"[\d/]+", amount)), Fraction())
    if "half" in amount or "quarter" in amount:
        return Fraction(3 if "three" in amount else 1, 2 if "half" in amount else 4)
    return Fraction(1 if amount in ("a", "an") else str(parse_number(amount)))


def show_duration(duration: timedelta) -> str:
    """Write a duration like "1h 30m", in a form that `parse_duration` reads back exactly."""
    if duration < timedelta(0):
        return f"-{show_duration(-duration)}"
    minutes, seconds = divmod(duration.seconds, 60)
    exact = f"{seconds}.{duration.microseconds:06}".rstrip("0").rstrip(".")
    parts = zip((duration.days, *divmod(minutes, 60), exact), "dhms", strict=True)
    return " ".join(f"{amount}{unit}" for amount, unit in parts if str(amount) != "0") or "0s"
