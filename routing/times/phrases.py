"""The later or recurring time that a request names, cut out of its message."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from routing.errors import InvalidValueError
from routing.text import QUOTED
from routing.times.clocks import PART, read_clock, read_zone
from routing.times.days import WEEKDAY, WEEKDAYS, weekday_number
from routing.times.durations import parse_duration
from routing.times.moments import parse_date, parse_datetime, read_moment, shifted
from routing.times.pieces import Piece, later_pieces, may_name_time, time_stretches
from routing.times.when import WORKING_DAYS, When

__all__ = ["TimePhrase", "When", "find_time", "may_name_time", "time_stretches"]

_LIMITED = re.compile(
    r"\b(?:until|till|except|excluding|but not|unless|between|starting|during|for the next"
    r"|\w+ times|for \w+ (?:days?|weeks?|months?)|from \S+ to)\b",
    re.IGNORECASE,
)
_LATER = {"later": "", "later on": "", "later today": "today", "later tonight": "tonight"}
_LEADS_IN = re.compile(r"\b(?:for|from|as of|starting|after|wait (?:until|till)) $", re.IGNORECASE)


@dataclass(frozen=True)
class TimePhrase:
    start: int
    end: int
    """The offsets of the phrase, or of its first piece if other words part it."""
    words: str
    """All of its pieces."""
    rest: str
    """The message without the phrase."""
    when: When | None
    problem: str
    """If `when` is `None`, a clause that says why and what would work."""
    stretches: tuple[tuple[int, int], ...] = ()
    """The offsets of all that was cut to make `rest`, with the words that lead into the time."""


def find_time(message: str, now: datetime) -> TimePhrase | None:
    """Find when a message wants something done, unless that is now.

    `now` is in the requester's `ZoneInfo`. A time that is later but unclear is still found, with
    its problem, so that the request doesn't run now.
    """
    pieces = later_pieces(message) if may_name_time(message) else []
    pieces = [piece for piece in pieces if len(pieces) > 1 or not _is_over(piece, now)]
    if not pieces:
        return None
    cuts = _cuts(message, pieces)
    words, rest = " ".join(message[start:end] for start, end in cuts), _without(message, cuts)
    stretches = tuple((_led_from(message, start), end) for start, end in cuts)
    try:
        when = _when(pieces, now)
        if any(piece.stated for piece in pieces):
            raise InvalidValueError(
                "it isn't clear whether that is when to act; leave the time out, or put it "
                "right after the request"
            )
        if when.recurring and _LIMITED.search(QUOTED.sub("", rest)):
            raise InvalidValueError(
                "a repeat can't have a start, an end or exceptions; leave them out, and cancel "
                "it when it's done"
            )
    except InvalidValueError as error:
        return TimePhrase(*cuts[0], words, rest, None, str(error), stretches)
    return TimePhrase(*cuts[0], words, rest, when, "", stretches)


def _is_over(piece: Piece, now: datetime) -> bool:
    """Whether a lone piece is a day that has passed, or today's date."""
    if piece.text == "this afternoon":
        return now.hour >= 18
    try:
        dated = piece.kind == "day" and re.search(r"\d", piece.text)
        return bool(dated) and parse_date(piece.text, now) <= now.date()
    except InvalidValueError:
        return False


def _cuts(message: str, pieces: list[Piece]) -> list[tuple[int, int]]:
    cuts: list[tuple[int, int]] = []
    for piece in pieces:
        if cuts and message[cuts[-1][1] : piece.start].strip(", ") in ("", "and", "or"):
            cuts[-1] = (cuts[-1][0], piece.end)
        else:
            cuts.append((piece.start, piece.end))
    return cuts


def _led_from(message: str, start: int) -> int:
    lead = _LEADS_IN.search(message, max(0, start - len("wait until ")), start)
    return lead.start() if lead else start


def _without(message: str, cuts: list[tuple[int, int]]) -> str:
    """Only the seams are tidied: the rest may hold values, which stay as typed."""
    for start, end in reversed(cuts):
        before, after = message[: _led_from(message, start)], message[end:]
        if before.endswith("(") and after.startswith(")"):
            before, after = before[:-1], after[1:]
        before = before.rstrip(", \t\n")
        after = re.sub(r"^(?: sharp\b)?[,\s]*", "", after)
        if not before:
            after = re.sub(r"^(?:[-:;.]|(?:and )?then)\s+", "", after)
        message = before + ("" if re.match(r"[.!?;:](?!\w)", after) else " ") + after
    return message.strip()


def _when(pieces: list[Piece], now: datetime) -> When:
    said = {piece.kind: piece.text for piece in pieces}
    if "clock" in said and said.get("vague") in _LATER:
        days = [
            replace(p, kind="day", text=_LATER[p.text]) if p.text in _LATER else p for p in pieces
        ]
        return _when([piece for piece in days if piece.text], now)
    if "vague" in said:
        raise InvalidValueError(
            "it doesn't say exactly when; write it like in 20 minutes or tomorrow at 9am"
        )
    if len(said) < len(pieces) or (len(said) > 1 and (len(said) > 2 or "clock" not in said)):
        raise _several()
    now = now.astimezone(read_zone("".join(piece.zone for piece in pieces), now))
    clock = said.get("clock", "")
    if "repeat" in said:
        return _repeating(said["repeat"], clock, now)
    moment = _moment(said, clock, now).astimezone(UTC)
    if moment <= now:
        raise InvalidValueError("that time has passed; name a later one, like tomorrow at 9am")
    return When(str(now.tzinfo), moment.isoformat(timespec="seconds"))


def _several() -> InvalidValueError:
    return InvalidValueError("it names more than one time; give one, like tomorrow at 9am")


def _moment(said: dict[str, str], clock: str, now: datetime) -> datetime:
    if "iso" in said:
        if clock:
            raise _several()
        return parse_datetime(said["iso"], now)
    if "delay" not in said:
        return read_moment(said.get("day", ""), clock, now)
    if not clock:
        return shifted(now, parse_duration(said["delay"]))
    if parse_duration(said["delay"]).seconds:
        raise _several()
    return read_moment(parse_date(f"in {said['delay']}", now).isoformat(), clock, now)


def _repeating(text: str, clock: str, now: datetime) -> When:
    text = re.sub(r"^(?:every|each) ", "", text.replace("hourly", "hour"))
    monthly = "month" in text and not re.match(r"\S+ months", text)
    uneven = rf"other|few|quarter$|year|(?:first|second|third|last|\d\w\w) (?:{WEEKDAY}|\w*day$)"
    if not monthly and re.match(uneven, text):
        raise _unsupported()
    weekdays = _weekdays(text)
    if not (monthly or weekdays or re.match(rf"(?:1 |one |every)?day$|daily|week|{PART}", text)):
        return _interval(parse_duration(text), clock, now)
    if text in ("week", "weekly"):
        raise InvalidValueError("it names no day; write it like every monday at 9am")
    month_day = _month_day(text) if monthly else ""
    if not clock:
        raise InvalidValueError("it gives no time of day; add one, like at 9am or at 17:00")
    part = "".join(re.findall(PART, text))
    at = read_clock(clock, part, as_24_hour=True)
    if at.second:
        raise InvalidValueError("a repeat starts on a whole minute; leave out the seconds")
    if weekdays and at.hour < 6 and "night" in part + clock:
        raise InvalidValueError("that night spans two days; name the day and a time like 00:30")
    return When(str(now.tzinfo), clock=f"{at:%H:%M}", weekdays=weekdays, month_day=month_day)


def _unsupported() -> InvalidValueError:
    return InvalidValueError(
        "it can't repeat that way; write it like every 2 hours, every monday at 9am or on the "
        "1st of every month at 9am"
    )


def _interval(step: timedelta, clock: str, now: datetime) -> When:
    if clock or step.microseconds:
        raise _unsupported()
    if step < timedelta(minutes=1):
        raise InvalidValueError("it repeats more often than once a minute; use a longer interval")
    first = shifted(now, step).astimezone(UTC).isoformat(timespec="seconds")
    return When(str(now.tzinfo), first, int(step.total_seconds()))


def _weekdays(text: str) -> tuple[str, ...]:
    if re.search("(?:week|work|working |business )day", text):
        return WORKING_DAYS
    numbers = {5, 6} if "weekend" in text else set()
    for first, last in re.findall(
        rf"\b({WEEKDAY})s?\b(?:(?: ?- ?| to | through )({WEEKDAY}))?", text
    ):
        start = weekday_number(first)
        length = (weekday_number(last or first) - start) % 7 + 1
        numbers.update((start + step) % 7 for step in range(length))
    return tuple(WEEKDAYS[number][:3].lower() for number in sorted(numbers))


def _month_day(text: str) -> str:
    if not (named := re.search(r"\d+|first|last", text)):
        raise InvalidValueError("it names no day; write it like on the 1st of every month at 9am")
    if named[0] == "last":
        return "last"
    day = 1 if named[0] == "first" else int(named[0])
    if not 1 <= day <= 28:
        raise InvalidValueError(
            "not every month has that day; use the 1st to the 28th, or the last day"
        )
    return str(day)
