"""A time of day, such as "5pm" or "17:00 UTC", and its place on a day when clocks change."""

import re
from datetime import UTC, datetime, time, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from routing.errors import InvalidValueError
from routing.numbers import parse_number

PART = r"(?:morning|afternoon|evening|night)"
_HOUR_WORD = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_MERIDIEM = r"[ap]\.m\.?|[ap]m"
CLOCK = (
    rf"(?:(?:12 )?(?:noon|midday|midnight)|(?:\d\d?(?::\d\d){{0,2}}|{_HOUR_WORD}"
    rf"|\d\d?\.\d\d(?= ?[ap]m))(?: ?o'?clock)?(?: ?(?:{_MERIDIEM})| in the {PART}| at night)?)"
)
ZONE = (
    r"(?:(?:utc|gmt)(?: ?[-+]\d\d?(?::?\d\d)?)?|[-+]\d\d:\d\d|z"
    r"|(?:africa|america|antarctica|asia|atlantic|australia|europe|indian|pacific|us|etc)/[\w/+-]+"
    r"|[ecmp][sd]?t|[cew]es?t|a[ecw][sd]t|nz[sd]t|[bijkh]st|sgt|hkt|msk|brt|sast"
    r"|(?:eastern|central|mountain|pacific)(?: time)?"
    r"|(?!(?:this|next|last|more|each|every|any|on|in|the) )(?:new |hong |los )?[a-z]{2,20} time)"
)
"""Patterns for the lower-case text that `read_clock` and `read_zone` take."""

_zone_names = cache(available_timezones)  # It opens every zone's file.
_SPOKEN_ZONES = {
    "America/New_York": ("et", "eastern", "eastern time"),
    "America/Los_Angeles": ("pt", "pacific", "pacific time"),
    "UTC": ("utc", "gmt", "z"),
}


def read_clock(text: str, part: str = "", *, as_24_hour: bool = False) -> time:
    """`part` is the part of the day, if named elsewhere; `as_24_hour` reads a bare 9 as 09:00."""
    if re.search("noon|midday|midnight", text.replace("afternoon", "")):
        return time(0 if "midnight" in text else 12)
    digits = re.findall(r"\d+", text) or [str(parse_number(re.findall(_HOUR_WORD, text)[0]))]
    hour, *rest = map(int, digits)
    marks = re.findall(rf"{_MERIDIEM}|{PART}", text)
    mark = marks[0].replace(".", "") if marks else part
    plain = 1 <= hour <= 12 and not digits[0].startswith("0")
    if (mark == "am" and hour > 12) or (mark == "pm" and hour == 0):
        raise InvalidValueError("its hour doesn't go with am or pm; write it like 5pm or 17:00")
    if mark in ("am", "pm") and hour <= 12:
        hour = hour % 12 + 12 * (mark == "pm")
    elif plain and mark:
        early = mark == "morning" or (mark == "night" and hour % 12 < 6)
        hour = hour % 12 + 12 * (not early)
    # "9:30" is how many write 09:30, but "2:30" as often means the afternoon.
    elif plain and not as_24_hour and (not rest or hour < 7):
        raise InvalidValueError("it could be am or pm; write it like 5pm or 17:00")
    minute, second = (*rest, 0, 0)[:2]
    if hour > 23 or minute > 59 or second > 59:
        raise InvalidValueError("there is no such time of day; write it like 5pm or 17:00")
    return time(hour, minute, second)


def read_zone(text: str, now: datetime | None) -> tzinfo | None:
    """The zone that is named, or else the requester's."""
    for key, names in _SPOKEN_ZONES.items():
        if text in names:
            return ZoneInfo(key)
    if not text or text in ("my time", "local time") or (now and text == f"{now:%Z}".lower()):
        return now.tzinfo if now else None
    if offset := re.fullmatch(r"(?:utc|gmt)? ?([-+]\d\d?)(?::?00)?", text):
        text = f"etc/gmt{-int(offset[1]):+}"  # These zones' signs are inverted, as in POSIX.
    name = text.removesuffix(" time").replace(" ", "_")
    if "/" in name or name != text:
        keys = [key for key in _zone_names() if f"/{key.lower()}".endswith(f"/{name}")]
        if len(keys) == 1 or (keys and "/" in name):
            return ZoneInfo(keys[0])
    raise InvalidValueError("its time zone isn't clear; name one like UTC or Europe/London")


def place(wall: datetime, zone: tzinfo | None) -> datetime:
    """The one moment at which the zone's clocks show `wall`."""
    moment = wall.replace(tzinfo=zone)
    if moment.utcoffset() == moment.replace(fold=1).utcoffset():
        return moment
    skipped = moment.astimezone(UTC).astimezone(zone).replace(tzinfo=None) != wall
    how = "skip that time" if skipped else "show that time twice"
    raise InvalidValueError(f"the clocks change and {how}; give it in UTC")
