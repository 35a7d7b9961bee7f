"""Time zones as people name them, and the place of a wall time in one when clocks change."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from routing.errors import InvalidValueError

# A minus that touches a time with no seconds is a range's: "09:00-11:00".
_OFFSET = r"(?:\+|(?<= )-|(?<=:\d\d:\d\d)-)\d\d:?[0-5]\d|(?<=:\d\d)\+\d\d|(?<=:\d\d )[-+]0\d"
ZONE = (
    rf"(?:(?:utc|gmt)(?: ?[-+] ?\d\d?(?::?\d\d)?)?|{_OFFSET}|z|zulu"
    r"|(?:africa|america|antarctica|asia|atlantic|australia|europe|indian|pacific|us|etc)/[\w/+-]+"
    r"|[ecmp][sd]?t|[ce]es?t|a[ecwk][sd]t|nz[sd]t|[abijkh]st|sgt|hkt|msk|brt|sast|wib"
    r"|(?:eastern|mountain|pacific|(?<!in )(?:central|wes?t)|(?<=m )local)(?! time| standard)"
    r"|(?!(?:this|that|next|last|more|each|every|any|some|on|in|at|the|a|what|one|up)\b)"
    r"(?:new |hong |los |sao )?[a-z]{2,20}(?: european)?(?: standard| daylight| summer)? time)"
)
"""A pattern for the lower-case text that `read_zone` takes."""

UNCLEAR_ZONE = "its time zone isn't clear; name one like UTC or Europe/London"
_zone_names = cache(available_timezones)  # It opens every zone's file.
_SPOKEN = {
    "UTC": ("utc", "gmt", "z", "zulu"),
    "America/New_York": ("et", "est", "edt", "eastern"),
    "America/Los_Angeles": ("pt", "pst", "pdt", "pacific"),
    "Europe/Berlin": ("cet", "cest"),
    "Asia/Tokyo": ("jst",),
}


def read_zone(text: str, now: datetime | None) -> tzinfo | None:
    """The zone that is named, or else the requester's."""
    name = text.removesuffix(" time")
    if name in ("", "my", "local") or (now and name == f"{now:%Z}".lower() and name != "gmt"):
        return now.tzinfo if now else None
    for key, names in _SPOKEN.items():
        if name in names:
            return ZoneInfo(key)
    if offset := re.fullmatch(r"(?:utc|gmt)? ?([-+]) ?(0?\d|1[0-4])(?::?([0-5]\d))?", name):
        sign = -1 if offset[1] == "-" else 1
        hours, minutes = int(offset[2]), int(offset[3] or 0)
        if minutes or sign * hours < -12:
            return timezone(sign * timedelta(hours=hours, minutes=minutes))
        return ZoneInfo(f"Etc/GMT{-sign * hours:+}")  # These zones' signs are inverted.
    if "/" in name or name != text:
        keys = zones_named(name)
        if len(keys) == 1 or (keys and "/" in name):
            return ZoneInfo(keys[0])
    raise InvalidValueError(UNCLEAR_ZONE)


def zones_named(name: str) -> list[str]:
    """The zones whose keys end in a lower-case name, such as "new york" or "europe/paris"."""
    ending = "/" + name.replace(" ", "_")
    return sorted(key for key in _zone_names() if f"/{key.lower()}".endswith(ending))


def place(wall: datetime, zone: tzinfo | None, named: str = "") -> datetime:
    """The one moment at which the zone's clocks show `wall`. `named` is what it was called."""
    moment = wall.replace(tzinfo=zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        skipped = moment.astimezone(UTC).astimezone(zone).replace(tzinfo=None) != wall
        how = "skip that time" if skipped else "show that time twice"
        raise InvalidValueError(f"the clocks change and {how}; give it in UTC")
    # In July, "EST" may mean New York's clocks or the offset that they keep in winter.
    if re.fullmatch("(?!gmt)[a-z]{2,3}t", named) and named != f"{moment:%Z}".lower():
        raise InvalidValueError(f"that day's clocks show {moment:%Z}; write that, or use UTC")
    return moment
