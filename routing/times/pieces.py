"""A text's time vocabulary, in pieces: what the grammar can read, and the words that it can't."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from routing.numbers import NUMBER_WORD
from routing.times.clocks import CLOCK, HALF, PART, is_bare
from routing.times.days import DAY, MONTH, ORDINAL, TOMORROW, WEEKDAY
from routing.times.durations import DURATION, UNIT
from routing.times.zones import ZONE

ISO_CLOCK = r"\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:z|[-+]\d\d(?::?\d\d){0,2})?"
EPOCH = r"1[5-9]\d{8}(?:\d{3}|\.\d{1,9})?"
"""Unix time from 2017 to 2033, in seconds or milliseconds. Later ones look like phone numbers."""
ENDS = (
    r"(?= ?(?:$|[^\w\s\0#$])"
    r"| (?:please|pls|plz|thanks|thx|ok|then|and|or|but|if|so|because|when|with|for|on|in"
    r"|until|till)\b)"
)
"""Where the words before can't be describing the word after."""

ADVERB = (
    r"(?:daily|everyday|nightly|hourly|fortnightly|quarterly|yearly"
    r"|(?:bi-?|semi-?)?(?:weekly|monthly|annually))"
)
_PER_REPEAT = rf"(?:twice|\w+ times)(?= (?:every|each|{ADVERB}))"
PERIOD = (
    rf"(?:(?:sec(?:ond)?|min(?:ute)?|hour|hr|(?:week|work)?day|week(?:end)?|wk|fortnight|month"
    rf"|quarter|qtr|year|yr|decade|holiday|{PART})s?|spring|summer|autumn|fall|winter"
    rf"|{MONTH}(?! (?:i|we|you|be|not|have)\b))"
)
OCCASION = (
    r"(?:overnight|eo[dwmqy]|cob|close of business|(?:lunch|dinner|bed) ?time|weeknights?"
    rf"|overmorrow|tomoz|tomorrows|{_PER_REPEAT}"
    r"|(?:once|twice|\w+ times) (?:an?|per) (?:minute|hour|day|night|week|month|year)"
    r"|christmas|xmas|easter|thanksgiving|halloween|new year(?:'?s)?|[a-z]+'s (?:day|eve)"
    r"|(?:labou?r|memorial|boxing|(?<=\bon )(?!the |a |any |what |which )[a-z]+) day"
    r"|(?:(?<=\bat )|(?<=after ))(?:lunch|dinner|breakfast|dawn|dusk|sunrise|sunset)"
    r"|(?<=after )(?:work|stand-?up|the (?:meeting|stand-?up|freeze))"
    r"|(?:(?<=\bin a )|(?<=\bfor a ))(?:bit|sec|moment|(?:little )?while)"
    # Misspelt, unfinished or run together.
    rf"|(?:(?<=\bin )|(?<=every ))\d\d?{ENDS}(?![-./]\d| and a| or \d)"
    rf"|(?<=\bin )\d+ ?(?!{UNIT})(?:minu|mint|hou|mon)[a-z]{{0,4}}|\d{{4}}z"
    r"|(?<=\bat )(?:\d*:\d|:\d\d|[a-z]+teen (?:hundred|thirty|fifteen|forty))"
    r"|(?:noon|\d\d?(?::\d\d)?(?:[ap]m)?)-?ish|\d\d?(?::\d\d)?[ap]m(?:[a-z]{1,3}t|utc)"
    rf"|\d\d:\d\d:\d\d\.\d+|\d{{4}}-\d\d-\d\dt\d\d|\d\d/{MONTH}/\d{{4}}:[\d:]{{5,8}})"
)
"""Words that speak of a later time all by themselves, but that no grammar here reads."""

_WORD = (
    rf"{OCCASION}|{PERIOD}|{ORDINAL}|(?:end|start|beginning|middle|top|rest) of|(?:from|after) now"
    r"|(?:not|no) (?:before|until|earlier than|sooner than)|(?:next|last)(?! time)|past|previous"
    r"|following|coming|upcoming|every|each|other|alternate|ago|hence|later|earlier|early|late"
    r"|mid|half|few|couple|several|business|working|office(?= hours)|eve|ish|o'?clock|q[1-4]"
    r"|[ap]\.m\.?|pm|(?<!\bi )am(?! i\b)|(?<=[ap]m )[-+]\d\d?|'\d\d|\d\d?h\d\d|x\d\d?"
    r"|\d\d?/\d{4}|\d\d?-\d\d?-\d\d|\d{4}-w?\d\d(?:-\d)?|20\d\d ?[01]\d ?[0-3]\d|0\d-\d\d"
    r"|\d\d?(?: | / )\d\d?(?: | / )20\d\d|\d\d\.\d\d\.\d\d|\d\d?\.\d\d?\.(?= \d)"
    r"|(?<=\bon )\d\d?[-.]\d\d?\.?|(?<=\bin )(?:19|20)\d\d"
)
_LINK = (
    r"at|on|in|of|the|an?|this|and|or|to|for|from|as of|after|before|by|until|till?|through|thru"
    r"|since|within|between|during|over|around|about|approx(?:imately)?|roughly|exactly|sharp"
    r"|starting|beginning|ending|wait|except|excluding|but|not|only|plus|minus|than|per"
)
_DAY_LIST = rf"{WEEKDAY}s?(?:(?:,? and |, ?| ?[&/-] ?| to | through | thru | ){WEEKDAY}s?){{0,6}}"
_MONTH_DAY = rf"(?:{ORDINAL}|last)(?: day)?"
_REPEAT = (
    rf"(?:the )?{_MONTH_DAY} of (?:every|each) month|(?:every|each) {_MONTH_DAY} of the month"
    rf"|(?:(?:every|each) month|monthly),? on the {_MONTH_DAY}"
    rf"|(?:(?:every|each) week|weekly),? on {_DAY_LIST}"
    rf"|(?:every|each) (?:{DURATION}|{_DAY_LIST}|(?:week ?|work ?|working |business )?day|weekend"
    rf"|{PART}|second|minute|hour|week|fortnight|month)"
    rf"|weekdays|weekends|(?=[a-z]+days){_DAY_LIST}|{ADVERB}"
)
_ROUGHLY = r"(?:(?:about|around|approx(?:imately)?|roughly|exactly|just|like|another) |~ ?)"
_KINDS = {
    "iso": (
        rf"\d{{4}}-\d\d-\d\dt{ISO_CLOCK}|\d{{8}}t\d{{4}}(?:\d\d)?z?"
        rf"|(?:(?<=\bat )|(?<=@)|(?<=since )|(?<=until )|epoch ){EPOCH}"
    ),
    "repeat": _REPEAT,
    "day": rf"(?:later )?(?:toni(?:ght|te)|today|this {PART})(?![a-z])|last night|{DAY}",
    "clock": CLOCK,
    "delay": (
        rf"(?:in|after|wait(?: for)?) (?!a sec\b){_ROUGHLY}{{0,2}}"
        rf"(?:{DURATION}|(?<=another )(?:minute|hour|day|week))"
        rf"(?:'?s?'? time| from now)?|{DURATION} (?:from now|later|hence)"
    ),
    "recent": (
        rf"(?:the (?:last|past|previous) {UNIT}|(?:the )?(?:last|past|previous) {DURATION})(?! of)"
    ),
    "length": rf"(?:(?:the )?next )?{DURATION}|the next {UNIT}",
    "count": rf"(?!{_PER_REPEAT})(?:(?:\d{{1,9}}|{NUMBER_WORD}) (?:times|occurrences)|twice)",
    "part": PART,
    "zone": ZONE,
    "word": _WORD,
    "number": rf"\d+(?:\.\d+)?|{NUMBER_WORD}",
    "link": _LINK,
}
"""The longest match names a piece's kind; of two as long, the first."""

_WHOLE = r"(?:(?<=\d)(?=z\b|utc|gmt)|(?!\w|(?<=\d)(?:[.:]\d|,\d{3}\b)))"
_MARK = re.compile(r"[-,/@&+~()*\u2013\u2014]")
_EDGE = re.compile(r"(?![\w%'/=@+]|[-.:\u2013]\w)|(?=' |'$)|(?<=[,()*])")
_WORDS = re.compile(r"[(),;*]|[^\s(),;*]+")
_MOST_JOINED = 8
_SAYS_AT = re.compile(r"(?:\b(?:at|around) (?:about |exactly |~)?|@ ?)$")
_DAY_NAME = rf"(?:{WEEKDAY}|{TOMORROW}|[a-z]*day|toni(?:ght|te))"
_LEADS_TO_HOUR = re.compile(rf"\b(?:{_DAY_NAME}|since|until|till) $")
_SHORT_HOUR = re.compile(rf"\d\d?[ap]\b|{HALF}")
_HOUR_THEN_DAY = re.compile(rf"\d\d?p {_DAY_NAME}\b")  # "5a" there is as often a rack's name.
_LONGEST_LEAD = len("around exactly ")
_CUE = (
    rf"\b(?:{PERIOD}|{OCCASION}|{WEEKDAY}s?|{TOMORROW}|{ADVERB}|toni(?:ght|te)|today|yesterday"
    rf"|later|noon|midday|midnight|[ap]m|o?clock|past|quarter|twice|times|occurrences|q[1-4]|ms|mos?"
    rf"|(?:at|around|in|the|after) (?:about |exactly |~)?(?:\d+|{NUMBER_WORD}|half|{ORDINAL}))\b"
    rf"|\b[ap]\.m|\b\d+(?:[:/-]\d| ?{UNIT}|[ap]m?\b|st|nd|rd|th|t\d|[ap]m|o'?clock|{MONTH})"
    rf"|\b{MONTH}\d|\b\d{{4}}\.\d+\.\d|\.\d+\.\d{{4}}|@ ?(?:\d|{NUMBER_WORD})|\b{EPOCH}"
)


@dataclass(frozen=True)
class Piece:
    kind: str
    start: int
    end: int
    text: str


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {kind: re.compile(f"(?:{shape}){_WHOLE}", re.ASCII) for kind, shape in _KINDS.items()}


def may_name_time(message: str) -> bool:
    """A cheap test that most messages fail, and that all with a time pass."""
    return bool(re.search(_CUE, " ".join(message.lower().split())))


def runs(text: str) -> Iterator[list[Piece]]:
    """Each longest row of pieces in a lower-case text with single spaces."""
    run: list[Piece] = []
    position = 0
    for word in _WORDS.finditer(text):
        if word.end() <= position:
            continue
        pieces = _joined(text, max(position, word.start()))
        run += pieces
        position = pieces[-1].end if pieces else word.end()
        if run and (not pieces or position < word.end()):
            yield run
            run = []
    if run:
        yield run


def _joined(text: str, position: int) -> list[Piece]:
    """The pieces up to a word's end, as in "5pm-7pm"; none for a name like "nightly-build"."""
    pieces: list[Piece] = []
    while not pieces or not _EDGE.match(text, position):
        piece = _piece_at(text, position)
        if piece is None or len(pieces) > _MOST_JOINED:
            return []
        pieces.append(piece)
        position = piece.end
    kinds = {piece.kind for piece in pieces}
    spaced = any(" " in piece.text for piece in pieces)
    if kinds > {"number", "link"} and not (spaced or kinds & {"clock", "length"}):
        return []  # A name such as "mon-01" or "2027.03.04-2".
    return pieces


def _piece_at(text: str, position: int) -> Piece | None:
    found = [
        Piece(kind, position, match.end(), match[0])
        for kind, pattern in _patterns().items()
        if (match := pattern.match(text, position))
    ]
    if not _expects_hour(text, position):
        found = [piece for piece in found if piece.kind != "clock" or not is_bare(piece.text)]
    if not found and _MARK.match(text, position):
        return Piece("link", position, position + 1, text[position])
    return max(found, key=lambda piece: piece.end, default=None)


def _expects_hour(text: str, position: int) -> bool:
    """Whether the words around make a time of what could be a number or a name, as "5" or "5p"."""
    start = max(0, position - _LONGEST_LEAD)
    if _SAYS_AT.search(text, start, position) or _HOUR_THEN_DAY.match(text, position):
        return True
    return bool(_SHORT_HOUR.match(text, position) and _LEADS_TO_HOUR.search(text, start, position))
