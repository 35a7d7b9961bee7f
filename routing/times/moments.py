"""Dates, times and durations as people type them. What could mean two things is refused.

`now` is always an aware datetime in the requester's zone. `past` says that the text is about the
past, so that a day or a time which could lie either way lies behind us.
"""

import contextlib
import math
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from routing.errors import InvalidValueError
from routing.times.clocks import CLOCK, PART, read_clock
from routing.times.days import read_day
from routing.times.durations import DURATION, parse_duration
from routing.times.pieces import EPOCH, ISO_CLOCK, Piece, runs
from routing.times.zones import ZONE, place, read_zone

_LEAD = re.compile(
    r"(?:(?:on|at|by|for|from|to|until|till|til|through|before|after|since|starting|as of|due) )*"
)
UNTIL = re.compile(r"\b(?:until|till?) ", re.IGNORECASE)
_READABLE = ("iso", "repeat", "day", "clock", "delay", "part", "zone")
_HARMLESS = {"at", "on", "in", "the", "of", "around", "about", "exactly", "sharp", *",@()*~-"}
INEXACT = "it doesn't say exactly when; write it like in 20 minutes or tomorrow at 9am"
NO_CLOCK = "it gives no time of day; add one, like at 9am or at 17:00"
_SEVERAL = "it names more than one time; give one, like tomorrow at 9am"
TOO_FAR = "it is too far away; use a nearer time"


def parse_date(text: str, now: datetime, *, past: bool = False) -> date:
    text, since = _tidy(text)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return read_day(text, now.date())
    if (shift := _shift(text)) is not None:
        return _date_after(shift, now)
    said = _whole(text)
    if said.keys() - {"part"} == {"day"}:
        return _day(said["day"], now, past or since)
    raise InvalidValueError("it doesn't name one day; write it like 2027-04-03, friday or tomorrow")


def parse_time(text: str) -> time:
    """A time of day, aware only if the text names a zone."""
    text, _ = _tidy(text)
    if re.fullmatch(ISO_CLOCK, text):
        with contextlib.suppress(ValueError):
            return time.fromisoformat(text.upper())
    match = re.fullmatch(rf"({CLOCK})(?:,? ?\(?({ZONE})\)?)?", text)
    if not match:
        raise InvalidValueError("it isn't a time of day; write it like 5pm or 17:00")
    zone = read_zone(match[2] or "", None)
    if zone and zone.utcoffset(None) is None:
        raise InvalidValueError("that zone's offset depends on the date; leave it out or use UTC")
    return read_clock(match[1]).replace(tzinfo=zone)


def parse_datetime(text: str, now: datetime, *, past: bool = False) -> datetime:
    """An aware moment. A time of day alone is its next occurrence, or in the past its last."""
    text, since = _tidy(text)
    if re.fullmatch(rf"\d{{4}}-\d\d-\d\d(?:[t ]{ISO_CLOCK})?", text):
        return read_moment({"iso": text}, now)
    if (shift := _shift(text)) is not None:
        return shifted(now, shift)
    # Here a bare number can only be an hour, as if it stood after "at".
    said = _whole(text) or _whole(re.sub(r"\b(?=\d\d?$)", "at ", text)) or _whole(f"at {text}")
    if not said or "repeat" in said or re.fullmatch(r"\d{4}", text):
        raise InvalidValueError(
            "it isn't a date and time; write it like 2027-04-03 17:00 or tomorrow at 5pm"
        )
    if since and said.keys() == {"day"} and not part_of_day(said):
        said["clock"] = "00:00"
    return read_moment(said, now, past=past or since)


def parse_length(text: str, now: datetime) -> timedelta:
    """A duration, or the whole minutes from now to the end that "until 9am" names."""
    if not UNTIL.match(text):
        return parse_duration(text)
    seconds = parse_datetime(text, now).timestamp() - now.timestamp()
    if seconds <= 0:
        raise InvalidValueError("that time has passed; name a later one, like until tomorrow 9am")
    return timedelta(minutes=math.ceil(seconds / 60))


def account_for(pieces: Iterable[Piece]) -> dict[str, str]:
    """The text of each kind of piece. A time with a piece left over is not read at all."""
    said: dict[str, str] = {}
    for piece in pieces:
        if piece.kind == "link" and piece.text in _HARMLESS:
            continue
        if piece.kind not in _READABLE:
            raise InvalidValueError(INEXACT)
        if piece.kind in said:
            raise InvalidValueError(_SEVERAL)
        said[piece.kind] = piece.text
    return said


def part_of_day(said: dict[str, str]) -> str:
    named = " ".join(said.get(kind, "") for kind in ("day", "repeat", "part"))
    parts: set[str] = set(re.findall(PART, named.replace("tonite", "night")))
    if len(parts) > 1:
        raise InvalidValueError(_SEVERAL)
    return "".join(parts)


def read_moment(said: dict[str, str], now: datetime, *, past: bool = False) -> datetime:
    """The one moment that the pieces from `account_for` name together."""
    kinds, zone = said.keys() - {"zone"}, said.get("zone", "")
    now = now.astimezone(read_zone(zone, now))
    if kinds == {"delay"}:
        return shifted(now, _delay(said["delay"]))
    if ("iso" in kinds and len(kinds) > 1) or {"delay", "day"} <= kinds:
        raise InvalidValueError(_SEVERAL)
    try:
        wall = _iso(said["iso"]) if "iso" in kinds else _wall(said, now, past)
        moment = wall if wall.tzinfo else place(wall, now.tzinfo, zone)
        if zone and moment.utcoffset() != moment.astimezone(now.tzinfo).utcoffset():
            raise InvalidValueError(_SEVERAL)
        moment.astimezone(UTC)
    except OverflowError:
        raise InvalidValueError(TOO_FAR) from None
    return moment


def shifted(now: datetime, shift: timedelta) -> datetime:
    """Add time as it elapses; adding to `now` itself would go by the wall clock."""
    try:
        return (now.astimezone(UTC) + shift).astimezone(now.tzinfo)
    except OverflowError:
        raise InvalidValueError(TOO_FAR) from None


def _wall(said: dict[str, str], now: datetime, past: bool) -> datetime:
    day, clock, part = said.get("day", ""), said.get("clock", ""), part_of_day(said)
    on = _day(day, now, past) if day else now.date()
    if "delay" in said:
        delay = _delay(said["delay"])
        if delay.seconds:
            raise InvalidValueError(_SEVERAL)
        day, on = said["delay"], _date_after(delay, now)
    if not clock:
        raise InvalidValueError(NO_CLOCK)
    wall = datetime.combine(on, read_clock(clock, part))
    passed = wall <= now.replace(tzinfo=None)
    one_day = timedelta(1)
    if not day and past:
        return wall if passed else wall - one_day
    if not day:
        return wall + one_day if passed else wall
    if wall.hour < 6 and (part == "night" or "at night" in clock):
        # A night's small hours fall on the next date, unless we are in them already.
        return wall if "toni" in day and not passed else wall + one_day
    if wall.hour == 0 and "midnight" in clock:
        if "today" not in day:
            raise InvalidValueError("midnight could start or end that day; write 00:00 or 23:59")
        return wall + one_day
    return wall


def _iso(text: str) -> datetime:
    if epoch := re.fullmatch(rf"(?:epoch )?({EPOCH})", text):
        return datetime.fromtimestamp(int(epoch[1][:10]), UTC)
    try:
        return datetime.fromisoformat(text.upper())
    except ValueError:
        raise InvalidValueError(
            "no such date or time exists; write it like 2027-04-03 17:00"
        ) from None


def _day(text: str, now: datetime, past: bool) -> date:
    if text == "last night":
        return now.date() - timedelta(1)
    if re.match(rf"later|toni|this {PART}", text):
        return now.date()
    return read_day(text, now.date(), past=past)


def _date_after(shift: timedelta, now: datetime) -> date:
    """Whole days count on the calendar, where a day may have 23 or 25 hours."""
    return shifted(now if shift.seconds else now.replace(tzinfo=UTC), shift).date()


def _delay(text: str) -> timedelta:
    length = re.search(rf"(?<![a-z]){DURATION}|(?<=another )(?:minute|hour|day|week)", text)
    return parse_duration(length[0] if length else text)


def _tidy(text: str) -> tuple[str, bool]:
    """The text without its leading words, and whether "since" was one of them."""
    text = " ".join(text.lower().split()).rstrip(".,!?")
    bare = _LEAD.sub("", text, count=1)
    return bare, "since" in text.removesuffix(bare)


def _whole(text: str) -> dict[str, str]:
    """What a text says, if all of it is one time; otherwise nothing."""
    run = next(runs(text), [])
    if not run or (run[0].start, run[-1].end) != (0, len(text)):
        return {}
    try:
        return account_for(run)
    except InvalidValueError:
        return {}


def _shift(text: str) -> timedelta | None:
    if text == "now":
        return timedelta()
    match = re.fullmatch(rf"(?:in )?(?P<length>{DURATION})(?: from now| (?P<ago>ago))?", text)
    if not match:
        return None
    if match["length"] == text:
        raise InvalidValueError("it could be ahead or ago; write it like in 2 days or 2 days ago")
    return parse_duration(match["length"]) * (-1 if match["ago"] else 1)
