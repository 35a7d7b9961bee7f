"""The stretches of a message that speak of a later time, told apart from look-alikes."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from routing.numbers import NUMBER_WORD
from routing.text import QUOTED
from routing.times.clocks import CLOCK, PART, ZONE
from routing.times.days import MONTH, ORDINAL, WEEKDAY, WEEKDAYS
from routing.times.durations import DURATION, UNIT
from routing.times.moments import DAY_AND_PART, ISO_MOMENT

_CUE_WORDS = (
    "once twice times before earlier sooner "
    "wait after every each everyday daily nightly hourly weekly monthly weekdays weekends "
    "weekend later tomorrow tommorow tomorow tmrw tmr tonight overnight next morning afternoon "
    "evening night noon midday midnight eod am pm clock oclock "
    "mon tue tues wed weds thu thur thurs fri sat sun"
)
_CUES = frozenset(
    _CUE_WORDS.split() + [day.lower() + plural for day in WEEKDAYS for plural in ("", "s")]
)
_PHRASE_CUE = re.compile(
    rf" (?:(?:in|at|around|about) (?:\d|(?:an?|half|quarter|(?:the )?end|{NUMBER_WORD}) |lunch)"
    rf"|from now |[ap] m |{MONTH} )"
)
_DIGIT_CUE = re.compile(r"[\d@](?: ?[ap]\.?m|[:/-]\d|st|nd|rd|th|\.\d\d?\.\d{4}|(?<=@) ?\w)")
_UNPUNCTUATED = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))

_ENDS = (
    r"(?= ?(?:$|[^\w\s\0#$])"
    r"| (?:please|pls|plz|thanks|thx|ok|sharp|then|and|but|if|so|because|when|with|for|on)\b)"
)
_DAY_LIST = rf"{WEEKDAY}s?(?:(?:,? and |, ?| ?[&/-] ?| to | through | ){WEEKDAY}s?){{0,6}}"
_MONTH_DAY = rf"(?:{ORDINAL}|first|last)(?: day)?"
_REPEAT = (
    rf"(?:on )?(?:the )?{_MONTH_DAY} of (?:every|each) month"
    rf"|(?:(?:every|each) month|monthly),? on the {_MONTH_DAY}"
    rf"|(?:every|each) {_MONTH_DAY} of the month"
    rf"|(?:(?:every|each) week|weekly),? on {_DAY_LIST}"
    rf"|(?:every|each) (?:(?:other|few|first|second|third|last|{ORDINAL}) )?"
    rf"(?:{DURATION}|(?:{_DAY_LIST}|(?:week|work|working |business )?day|weekend)(?: {PART})?"
    rf"|{PART}|(?:second|minute|hour|week|fortnight|month|quarter|year))"
    rf"|(?:on )?(?:weekdays|weekends|(?=[a-z]+days){_DAY_LIST})"
    r"|daily|everyday|nightly|hourly|weekly|monthly"
)
_VAGUE = (
    rf"later(?: on| today| tonight| this (?:week|month|{PART}))?|overnight|(?:at )?eod"
    rf"|next (?:week(?:end)?|month|quarter|year)|(?:this|over the|at the|on the) weekend"
    rf"|in the {PART}|at (?:the )?end of (?:the )?(?:day|week|month)|at (?:night|lunch(?:time)?)"
    rf"|in a (?:bit|sec|moment|(?:little )?while)|in a (?:few|couple(?: of)?) {UNIT}"
    rf"|in \d\d?(?!\.\d| and a half){_ENDS}"
    r"|after (?:lunch|dinner|work|(?:business |office )?hours|stand-?up"
    r"|the (?:weekend|meeting|stand-?up|freeze))"
    rf"|at (?:(?:half|quarter|\d\d?|five|ten|twenty) past|quarter to) {CLOCK}"
    rf"|at (?:0\d[0-5]\d|\d\d?h[0-5]\d|\d\d? ?ish|\d\d?[ap])"
    rf"|at (?:\d\d?\.[0-5]\d|(?:1[1-9]|2[1-3])(?:00|15|30|45)){_ENDS}"
    rf"|in \d\d?(?: ?- ?| or | to )\d\d? ?{UNIT}|in \d+ ?(?!{UNIT})(?:minu|mint|hou)[a-z]{{1,4}}"
    rf"|in \d\d?h[0-5]\d|{DURATION} later|at (?:\d\d?h|[0-2]\d[0-5]\d ?(?:hrs|hours|utc|gmt|z))"
    rf"|(?:not|no) (?:before|earlier than|sooner than) (?:{DAY_AND_PART}|{CLOCK})"
    r"|(?:once|twice|\w+ times) (?:an?|per) (?:minute|hour|day|night|week|month)"
)
_PIECE = (
    rf"(?<![^\s(,;*])(?:(?P<repeat>{_REPEAT})"
    rf"|(?P<vague>{_VAGUE})|(?P<ahead>{DURATION}) from now"
    rf"|(?:in|after|wait(?: for)?) (?:about |around |~)?(?P<delay>{DURATION})(?:'? time| from now)?"
    rf"|(?:(?:at|on) )?(?P<iso>(?=.{{10}}t){ISO_MOMENT})"
    rf"|(?:on |at (?={DAY_AND_PART},? (?:at )?\d))?(?P<day>{DAY_AND_PART})"
    rf"|(?:at |@ ?)?(?:around |about )?(?P<clock>{CLOCK})(?:,? ?\(?(?P<zone>{ZONE})\)?)?"
    r")(?![\w%'/=@]|[-.:,]\w)"
)
_KINDS = ("repeat", "delay", "ahead", "vague", "iso", "day", "clock")

# What stands before a time that bounds or describes something, and so isn't when to act.
_DESCRIBES = re.compile(
    r"(?<!\S)(?:since|(?<!wait )(?<!not )(?:until|till?)|through|thru|to|by|before|between|from"
    r"|(?<!as )of|than|within|the|my|our|your|their|his|last|past|black|cyber) $"
)
_MAY_DESCRIBE = re.compile(r"(?:(?<!\S)(?:an?|her)|'s) $")
_NOT_AN_HOUR = re.compile(
    r"\b(?:(?:look|looking|is|are|was|were|it's|stuck|sitting|still|only|stays?) "
    r"|(?:keep|hold|cap|capped|leave|pin) (?:\S+ ){0,3})$"
)
_HAPPENED = re.compile(
    r"\b(?:was|were|ended|expired|died|went|passed|began|happened|arrived|came|broke|crashed) $"
)
_NOTHING_SINCE = re.compile(
    r"\b(?:no(?! rush| hurry)|nobody|nothing|zero|ha(?:s|ve)n'?t)\b[^,.;:!?]*$"
)
_STATES = re.compile(
    r"(?:\b(?:is|are|its|due|starts|begins|ends|expires|arrives|leaves|closes|shuts|opens)|'s) $"
)
_ASKS_TO_SCHEDULE = re.compile(r"(?<!the )(?<!my )(?<!\w)(?:schedule|queue|plan) (?!for\b)")
_LOOK_BACK = 60


@dataclass(frozen=True)
class Piece:
    kind: str
    """`repeat`, `delay`, `vague`, `iso`, `day` or `clock`."""
    start: int
    end: int
    text: str
    """In lower case, without words such as "at" and "on"."""
    zone: str = ""
    stated: bool = False
    """Whether it is told as a fact ("the freeze ends at 5pm"), which may not be when to act."""


def may_name_time(message: str) -> bool:
    """A cheap test that most messages fail, and that all with a later time pass."""
    lower = message.lower()
    words = lower.encode(errors="replace").translate(_UNPUNCTUATED).decode().split()
    if not _CUES.isdisjoint(words):
        return True
    return bool(_PHRASE_CUE.search(f" {' '.join(words)} ") or _DIGIT_CUE.search(lower))


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_PIECE, re.ASCII)


def _plain(message: str) -> tuple[str, list[int]]:
    masked = QUOTED.sub(lambda match: "\0" * len(match[0]), message)
    # One character for each that is kept, so that offsets lead back to the message.
    kept = [m.start() for m in re.finditer(r"\S|\s+", masked)]
    return "".join(" " if masked[at].isspace() else masked[at].lower()[0] for at in kept), kept


def time_stretches(message: str) -> list[tuple[int, int]]:
    """The offsets of all that speaks of a time or a length of time, past ones and bounds too."""
    text, kept = _plain(message)
    spans = [(run[0].start, run[-1].end) for run in _runs(text) if _is_time(run, text)]
    lengths = rf"\b(?:(?:for|last|past) )*{DURATION}(?: ago)?\b|\blast {UNIT}"
    for match in re.finditer(lengths, text):
        if not any(start < match.end() and match.start() < end for start, end in spans):
            spans.append(match.span())
    return [(kept[start], kept[end - 1] + 1) for start, end in sorted(spans)]


def later_pieces(message: str) -> list[Piece]:
    """The pieces that say when to act, in order."""
    text, kept = _plain(message)
    runs = [run for run in _runs(text) if not _describes(run, text)]
    kinds = {piece.kind for run in runs if _is_time(run, text) for piece in run}
    return [
        replace(
            piece,
            start=kept[piece.start],
            end=kept[piece.end - 1] + 1,
            stated=bool(_STATES.search(_before(run, text))),
        )
        for run in runs
        if _is_time(run, text) or _completes(run, kinds, text)
        for piece in run
    ]


def _runs(text: str) -> Iterator[list[Piece]]:
    """Pieces that stand side by side, such as "tomorrow" and "at 5pm"."""
    run: list[Piece] = []
    for match in _pattern().finditer(text):
        kind = next(kind for kind in _KINDS if match[kind])
        piece = Piece(
            kind.replace("ahead", "delay"), *match.span(), match[kind], match["zone"] or ""
        )
        gap = text[run[-1].end : piece.start] if run else ""
        if run and gap not in (" ", ", ", " and ", " or "):
            yield run
            run = []
        if not _is_count(piece, text) or (run and _joins(run[-1], piece, text)):
            run.append(piece)
    if run:
        yield run


def _is_count(piece: Piece, text: str) -> bool:
    """Whether it is a small number with nothing to make it an hour, not even "at"."""
    if piece.kind != "clock" or not _is_bare(replace(piece, zone="")):
        return False
    return text[piece.start] not in "a@" or (piece.text.isdigit() and int(piece.text) > 24)


def _joins(before: Piece, number: Piece, text: str) -> bool:
    """Whether a bare number is a second hour, as in "at 9 and 17"."""
    return before.kind == "clock" and text[before.end : number.start] != " "


def _is_bare(piece: Piece) -> bool:
    return not piece.zone and bool(re.fullmatch(rf"\d+|{NUMBER_WORD}", piece.text))


def _before(run: list[Piece], text: str) -> str:
    return text[max(0, run[0].start - _LOOK_BACK) : run[0].start]


def _ends_clause(run: list[Piece], text: str) -> bool:
    return bool(re.compile(_ENDS).match(text, run[-1].end))


def _describes(run: list[Piece], text: str) -> bool:
    """Whether the run is past, a bound ("until 5pm") or an adjective ("the daily report")."""
    before, first = _before(run, text), run[0]
    if any(re.search("^last|yesterday", piece.text) and piece.kind == "day" for piece in run):
        return True
    if text.startswith(" ago", run[-1].end) or _HAPPENED.search(before):
        return True
    if first.kind == "delay" and re.search("day|week|month|year", first.text):
        return bool(_NOTHING_SINCE.search(before))
    if re.match("(?:at|on|in|after|wait|every|each) ", text[first.start : first.start + 6]):
        return False
    if first.text == "later":
        return bool(re.search(rf"\b(?:{UNIT}|or|no|the|a) $", before))
    if before.endswith("for "):
        return all(p.kind != "clock" for p in run) and not _ASKS_TO_SCHEDULE.search(before)
    ahead = first.text.startswith(("tom", "tonight", "next"))
    if before.endswith("from ") and ahead:
        return False
    if _MAY_DESCRIBE.search(before):
        return not ahead and not _ends_clause(run, text)
    return bool(_DESCRIBES.search(before) or re.search(r"\bbetween (?:\S+ ){1,4}and $", before))


def _is_time(run: list[Piece], text: str) -> bool:
    """Whether the run names a time with no help from the rest of the message."""
    if len(run) > 1:
        return True
    piece = run[0]
    led = text.startswith(("at ", "on ", "@", "around "), piece.start)
    ends = _ends_clause(run, text)
    if piece.kind == "repeat":
        return " " in piece.text or (ends and piece.start > 0) or text.startswith(",", piece.end)
    if piece.kind == "clock" and _is_bare(piece):
        return piece.start == 0 or (ends and not _NOT_AN_HOUR.search(_before(run, text)))
    if piece.kind == "clock":
        return led or ends or bool(piece.zone) or not re.fullmatch(r"[\d:]+", piece.text)
    if piece.kind == "day" and re.fullmatch(rf"[\d/]{{3,5}}|(?=.{{3,5}}$){WEEKDAY}", piece.text):
        return led
    if piece.kind == "day" and re.fullmatch(rf"the {ORDINAL}", piece.text):
        return led and ends
    return piece.text not in ("today", "this morning")


def _completes(run: list[Piece], kinds: set[str], text: str) -> bool:
    """Whether a doubtful piece is the other half of a time, as in "today restart it at 5pm"."""
    piece = run[0]
    if piece.kind == "clock":
        return ":" in piece.text and "clock" not in kinds and bool(kinds & {"day", "repeat"})
    named = piece.text in ("today", "this morning") or (piece.kind == "repeat" and not piece.start)
    return named and kinds == {"clock"}
