"""The later or recurring time that a request names, read whole and cut out of its message."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from routing.errors import InvalidValueError
from routing.text import QUOTED
from routing.times.mentions import Mention, mentions
from routing.times.moments import INEXACT, account_for, parse_date, read_moment
from routing.times.pieces import ADVERB
from routing.times.repeats import UNSUPPORTED, is_end, read_repeat, stored, with_end
from routing.times.when import When
from routing.times.zones import UNCLEAR_ZONE, zones_named

_INTRODUCTION = re.compile(r"(?:(?:for|from|as of|starting|beginning|wait|until|till?|only) )*")
_PLAIN_LEAD = re.compile(r"(?:(?:at|on|around|about|exactly|the|this|in the) |[@~] ?)*")
_REPEATS = re.compile(rf"\b(?:every|each|twice|once|times)\b|{ADVERB}")
_LIMITED = re.compile(
    r"\b(?:until|till?|except|excluding|but not|unless|between|starting|during|from \S+ to)\b"
)
_PLACE = re.compile(
    r"(?P<verb>(?:\band )?\b(?:post|send|put|report|reply)(?:ing)? "
    r"(?:(?:it|that|them|(?:the )?(?:results?|output)) )?)?"
    r"\b(?:in|to) (?:the|this) (?P<place>channel|thread)(?=[.!]?$)",
    re.IGNORECASE,
)
_NEXT_NAME = re.compile(r" (?:in |[(\[])?((?i:new |hong |los )?[A-Za-z]{3,20})(?![\w-])")


@dataclass(frozen=True)
class TimePhrase:
    start: int
    end: int
    """The offsets of the phrase, or of its first part if other words divide it."""
    words: str
    """All of its parts."""
    rest: str
    """The message without the phrase."""
    when: When | None
    problem: str
    """If `when` is `None`, a clause that says why and what would work."""
    stretches: tuple[tuple[int, int], ...] = ()
    """The offsets of all that was cut to make `rest`, with the words that lead into the time."""


def time_stretches(message: str) -> list[tuple[int, int]]:
    """The offsets of all that speaks of a time or a length of time, past ones and bounds too."""
    return [(found.start, found.end) for found in mentions(message) if found.role != "doubtful"]


def find_time(message: str, now: datetime) -> TimePhrase | None:
    """Find when a message wants something done, unless that is now.

    `now` is in the requester's `ZoneInfo`. A time that is later but unclear is still found, with
    its problem, so that the request doesn't run now.
    """
    everything = mentions(message)
    kinds = {kind for found in everything if found.role == "when" for kind in found.kinds}
    parts = [found for found in everything if found.role == "when" or _completes(found, kinds)]
    if not parts or (len(parts) == 1 and _is_over(parts[0], now)):
        return None
    ends: list[Mention] = []
    try:
        if "clock" in kinds and "zone" not in kinds and _may_name_zone(message, parts[-1]):
            raise InvalidValueError(UNCLEAR_ZONE)
        when = _when(parts, now)
        if when.recurring:
            ends = [other for other in everything if other.role != "when" and is_end(other, when)]
            when = _ended(when, ends, _without(message, _stretches(message, parts + ends)), now)
    except InvalidValueError as error:
        return _phrase(message, parts + ends, None, str(error))
    phrase = _phrase(message, parts + ends, when, "")
    return _with_place(message, phrase, when) if when.recurring else phrase


def _with_place(message: str, phrase: TimePhrase, when: When) -> TimePhrase:
    """A repeat may end with where its results go. Elsewhere those words may be the action's."""
    last_start, last_end = phrase.stretches[-1]
    place = _PLACE.search(message, last_end)
    if place is None:
        return phrase
    if not message[last_end : place.start()].strip(", "):
        stretches = (*phrase.stretches[:-1], (last_start, place.end()))
    elif place["verb"] and place["verb"].lower().startswith("and "):
        stretches = (*phrase.stretches, place.span())
    else:
        return phrase
    return replace(
        phrase,
        words=f"{phrase.words} {place[0]}",
        rest=_without(message, stretches),
        when=replace(when, in_channel=place["place"].lower() == "channel"),
        stretches=stretches,
    )


def _completes(found: Mention, kinds: set[str]) -> bool:
    """Whether a doubtful mention is the other half of a time, as in "today restart it at 5pm"."""
    if found.role == "doubtful" and found.kinds == ["clock"]:
        return ":" in found.text and "clock" not in kinds and bool(kinds & {"day", "repeat"})
    if "clock" not in kinds:
        return False
    if found.kinds == ["zone"]:
        return bool(re.match("utc|gmt", found.text))
    named = found.text in ("today", "this morning") and not found.lead
    opens = re.fullmatch(ADVERB, found.text) and not found.before + found.lead
    return bool(named or opens) and not kinds & {"day", "repeat"}


def _may_name_zone(message: str, found: Mention) -> bool:
    """Whether the word after a time looks like a zone that isn't read, as "NPT" and "Tokyo" do."""
    name = _NEXT_NAME.match(message, found.end)
    if not name:
        return False
    cities = [
        key for key in zones_named(name[1].lower()) if key.startswith(("Eu", "As", "Au", "Am"))
    ]
    return bool(cities or re.fullmatch("[A-Z]{2,3}T|UTC", name[1]))


def _is_over(found: Mention, now: datetime) -> bool:
    """Whether a lone mention has only dates that have passed, or today's."""
    if found.text == "this afternoon":
        return now.hour >= 18
    if set(found.kinds) != {"day"} or not re.search(r"\d", found.text):
        return False
    try:
        days = [parse_date(piece.text, now) for piece in found.pieces if piece.kind == "day"]
        return max(days) <= now.date()
    except InvalidValueError:
        return False


def _when(parts: list[Mention], now: datetime) -> When:
    pieces = [piece for part in parts for piece in part.pieces]
    if any(piece.kind == "clock" for piece in pieces):
        pieces = [piece for piece in pieces if piece.text != "later"]
    try:
        said = account_for(pieces)
        for part in parts:
            if part.kinds != ["zone"] and not _PLAIN_LEAD.fullmatch(
                _INTRODUCTION.sub("", part.lead, 1)
            ):
                raise InvalidValueError(INEXACT)
    except InvalidValueError:
        if any(_REPEATS.search(part.text) for part in parts):
            raise InvalidValueError(UNSUPPORTED) from None
        raise
    when = read_repeat(said, now) if "repeat" in said else _once(said, now)
    if any(part.stated for part in parts):
        raise InvalidValueError(
            "it isn't clear whether that is when to act; leave the time out, or put it right "
            "after the request"
        )
    return when


def _once(said: dict[str, str], now: datetime) -> When:
    moment = read_moment(said, now)
    zone = moment.tzinfo if isinstance(moment.tzinfo, ZoneInfo) else now.tzinfo
    when = When(str(zone), stored(moment))
    if when.next_after(now) is None:
        raise InvalidValueError("that time has passed; name a later one, like tomorrow at 9am")
    return when


def _ended(when: When, ends: list[Mention], rest: str, now: datetime) -> When:
    if len(ends) > 1 or _LIMITED.search(QUOTED.sub("", rest).lower()):
        raise InvalidValueError(
            "a repeat can't have a start or exceptions, and takes one end, like for 2 hours, "
            "until friday or 3 times"
        )
    return with_end(when, ends[0], now) if ends else when


def _phrase(message: str, parts: list[Mention], when: When | None, problem: str) -> TimePhrase:
    stretches = _stretches(message, parts)
    words = [message[start:end] for start, end in stretches]
    end = stretches[0][1]
    if min(parts, key=lambda part: part.start).lead:
        words[0] = _INTRODUCTION.sub("", words[0], 1)
    rest = _without(message, stretches)
    return TimePhrase(end - len(words[0]), end, " ".join(words), rest, when, problem, stretches)


def _stretches(message: str, parts: list[Mention]) -> tuple[tuple[int, int], ...]:
    stretches: list[tuple[int, int]] = []
    for part in sorted(parts, key=lambda part: part.start):
        if stretches and not message[stretches[-1][1] : part.start].strip(", "):
            stretches[-1] = (stretches[-1][0], part.end)
        else:
            stretches.append((part.start, part.end))
    return tuple(stretches)


def _without(message: str, stretches: tuple[tuple[int, int], ...]) -> str:
    """Only the seams are tidied: the rest may hold values, which stay as typed."""
    rest = message[: stretches[0][0]]
    next_starts = [start for start, _ in stretches[1:]] + [len(message)]
    for (_, end), next_start in zip(stretches, next_starts, strict=True):
        after = message[end:next_start]
        if rest.endswith("(") and after.startswith(")"):
            rest, after = rest[:-1], after[1:]
        rest, after = rest.rstrip(", \t"), after.lstrip(", \t")
        if not rest:
            after = re.sub(r"^(?:[-:;.]|(?:and )?then)\s+", "", after)
        touches = rest.endswith("\n") or re.match(r"[\r\n]|[.!?;:](?!\w)", after)
        rest += after if touches else f" {after}"
    return rest.strip()
