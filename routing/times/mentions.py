"""Where a message speaks of time, and whether that says when to act or describes something."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from routing.text import QUOTED
from routing.times.clocks import is_bare
from routing.times.days import MONTH, ORDINAL, WEEKDAY
from routing.times.pieces import ADVERB, ENDS, EPOCH, OCCASION, PERIOD, Piece, may_name_time, runs
from routing.times.zones import zones_named

TimeRole = Literal["when", "other", "doubtful"]
"""When to act; some other time (past, a bound, a length); or perhaps no time at all."""

_LOOK_BACK = 60
_BOUNDS = ("for", "until", "till", "til", "through", "thru", "since", "within")
_RANGES = ("-", "\u2013", "to", "or", "and", "/", "&", "after", "before", "of", "till")

# Unread words that still point ahead, such as "in a few days" or "the end of the month".
_AHEAD = (
    rf"(?<!\w)(?:{OCCASION}|(?<!or )later|(?:from|after) now"
    r"|at (?:half|(?:a )?quarter|night)|in \d+[h:]\d\d"
    r"|(?:next|coming|upcoming|following|every|each|(?:end|start|beginning|middle|top) of)"
    rf" (?:\S+ ){{0,4}}(?:{PERIOD}|{WEEKDAY}|{ORDINAL})"
    rf"|(?:in|after|wait) (?!the |this )(?:\S+ ){{1,6}}{PERIOD}|after (?:the )?{PERIOD}"
    rf"|{PERIOD} after|(?:early|late|mid)[ -]{PERIOD}|(?:in|this|week of) {MONTH}|{MONTH},? \d+"
    r"|(?:this|the) weekend|in the (?:morning|afternoon|evening))(?!\w)"
)
_SPOKEN_OF = (
    rf"\b(?:(?:this|last|past|previous|in|during|since|until|by|before|of) (?:the )?"
    rf"(?!(?:sec|min|hour|day)\w*s\b|hr){PERIOD}|{PERIOD} (?:ago|before)|in \d{{4}}|q[1-4]"
    rf"|(?=[a-z]{{4}}){MONTH}|weekend|\d\d?/\d{{4}})\b"
)
_PAST = re.compile(
    r"\b(?:ago|yesterday|earlier(?! than)|previous|this past|last(?!.{0,12} (?:of|in) ))\b"
)
_BOUND = re.compile(
    r"(?<!wait )(?<!not )\b(?:since|until|till?|through|thru|to|by|before|between|(?<!as )of|than"
    r"|within|from(?! tom| toni| next)) (?:the |about |around )?"
)
_LOOK_ALIKE = re.compile(r"a second|[45]\d\ds|\d{4}s")  # A second replica; 502s; the 1980s.
_OWNED = re.compile(r"(?<!\S)(?:my|our|your|their|his|black|cyber) $")
_MAY_BE_OWNED = re.compile(r"(?:(?<!\S)(?:the|an?|her)|'s) $")
_NOT_AN_HOUR = re.compile(
    r"\b(?:(?:look|looking|is|are|was|were|it's|stuck|sitting|still|only|stays?) "
    r"|(?:keep|hold|cap|capped|leave|pin) (?:\S+ ){0,3})(?:at|around) $"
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


@dataclass(frozen=True)
class Mention:
    """One time and all the time vocabulary that touches it, in lower case."""

    start: int
    end: int
    """Its offsets in the message, with its lead."""
    lead: str
    """The small words that lead into it, such as "at " or "until the "."""
    pieces: tuple[Piece, ...]
    text: str
    before: str
    """The words before its lead."""
    closes: bool
    """Whether no word follows that it might describe, as "daily" does in "daily report"."""

    @property
    def kinds(self) -> list[str]:
        return [piece.kind for piece in self.pieces if piece.kind != "link"]

    @property
    def stated(self) -> bool:
        """Whether it is told as a fact ("the freeze ends at 5pm"), which may not be when to act."""
        return bool(_STATES.search(self.before))

    @cached_property
    def role(self) -> TimeRole:
        if _names_a_time(self):
            return "other" if _describes(self) else "when"
        if _LOOK_ALIKE.fullmatch(self.text) and not self.lead.startswith("for "):
            return "doubtful"
        if re.fullmatch(ADVERB, self.text):
            return "doubtful" if _describes(self) else "other"
        spoken_of = re.search(_SPOKEN_OF, self.lead + self.text) or self.text == "this morning"
        return (
            "other" if spoken_of or {"length", "recent", "count"} & set(self.kinds) else "doubtful"
        )


def mentions(message: str) -> list[Mention]:
    """All of them, in order. What is quoted is passed over."""
    if not may_name_time(message):
        return []
    masked = QUOTED.sub(lambda match: "\0" * len(match[0]), message)
    # One character for each that is kept, so that offsets lead back to the message.
    kept = [match.start() for match in re.finditer(r"\S|\s+", masked)]
    text = "".join(" " if masked[at].isspace() else masked[at].lower()[0] for at in kept)
    found = []
    for run in runs(text):
        for lead, pieces in filter(None, map(_trimmed, _clauses(run))):
            first, end = pieces[0].start, pieces[-1].end
            start = lead[0].start if lead else first
            after = message[kept[end - 1] + 1 : kept[end - 1] + _LOOK_BACK]
            mention = Mention(
                start=kept[start],
                end=kept[end - 1] + 1,
                lead=text[start:first],
                pieces=tuple(pieces),
                text=text[first:end],
                before=text[max(0, start - _LOOK_BACK) : start],
                closes=bool(re.match(rf"[ \t]*[\r\n]|{ENDS}", after.lower())),
            )
            found.append(mention)
    return found


def _clauses(run: list[Piece]) -> Iterator[list[Piece]]:
    """Part what has another job, as in "for 20 minutes | at 5pm | until friday"."""
    clause: list[Piece] = []
    last = 0  # The length of the clause up to its last piece of a time.
    for piece in run:
        if last and _starts_anew(clause, last, piece):
            yield clause[:last]
            clause, last = clause[last:], 0
        clause.append(piece)
        if piece.kind not in ("link", "number"):
            last = len(clause)
    yield clause


def _starts_anew(clause: list[Piece], last: int, piece: Piece) -> bool:
    previous, links = clause[last - 1], {link.text for link in clause[last : last + 3]}
    if piece.kind == "link":
        return piece.text in _BOUNDS and last == len(clause)
    if {previous.kind, piece.kind} & {"recent", "count"}:
        return True
    opening = {first.text for first in clause[: min(last - 1, 3)]}
    if "the" in opening and re.fullmatch(ADVERB, previous.text):
        return True  # A name, as in "run the nightly at 5pm".
    if piece.kind in ("repeat", "delay") and opening & set(_BOUNDS):
        return True
    if previous.kind != "length" or piece.kind not in ("clock", "day", "delay", "repeat"):
        return False
    # A length may shift what follows it ("an hour before noon", "a week on friday").
    shifts = links - {"at", "on", ",", "starting"} or re.search("week|fortn|next", previous.text)
    alone = last <= 4 and all(p.kind in ("link", "number") for p in clause[: last - 1])
    return "for" in opening or (alone and not shifts)


def _trimmed(clause: list[Piece]) -> tuple[list[Piece], list[Piece]] | None:
    """The lead and the time, less the numbers at its edges that belong to the request."""
    places = [at for at, piece in enumerate(clause) if piece.kind not in ("link", "number")]
    if places and _is_noun(clause[places[0]]):
        del places[0]
    if not places:
        return None
    first, last = _counted_from(clause, places[0]), places[-1]
    while first >= 2 and _is_range(*clause[first - 2 : first + 1]):
        first -= 2
    for at in range(last + 1, min(last + 4, len(clause))):
        between = "".join(piece.text for piece in clause[last + 1 : at])
        trails = clause[at].kind == "number" or clause[at].text in ("sharp", "exactly")
        if trails and between in ("", "and", "or", "at", *"-/&,"):
            last = at
    bracket_follows = last + 1 < len(clause) and clause[last + 1].text == ")"
    if bracket_follows and any(piece.text == "(" for piece in clause[first:last]):
        last += 1
    start = first
    while start and first - start < 4 and _may_lead(clause[start - 1], clause[start]):
        start -= 1
    return clause[start:first], clause[first : last + 1]


def _is_noun(piece: Piece) -> bool:
    """Whether a run opens with the likes of "response time", not of "Tokyo time"."""
    return (
        piece.text.endswith(" time") and piece.kind == "zone" and not zones_named(piece.text[:-5])
    )


def _counted_from(clause: list[Piece], first: int) -> int:
    """Where the numbers start that count unread words, as in "in 3 business days"."""
    start = first
    while start and (clause[start - 1].kind == "number" or clause[start - 1].text in ("and", "a")):
        start -= 1
    led = start and clause[start - 1].text in ("in", "after", "wait", "for", "within")
    return start if led and clause[first].kind in ("word", "length") else first


def _is_range(number: Piece, link: Piece, time: Piece) -> bool:
    """Whether a number is the start of the time after it, as in "5 to 7pm"."""
    counted = time.kind in ("clock", "length", "number") or time.text[0].isdigit()
    return number.kind == "number" and link.text in _RANGES and counted


def _may_lead(link: Piece, following: Piece) -> bool:
    if link.kind != "link" or link.text in ("and", "or", "but", *",()*/&-\u2013\u2014"):
        return False
    if following.kind == "delay" or re.match(r"(?:at|on|every|each)\b", following.text):
        return link.text in ("starting", "beginning", "not", "except", "only", "for", "from")
    if link.text in ("in", "over", "on") and following.kind in ("day", "repeat"):
        # A verb's own word, as in "fail over tomorrow".
        return link.text == "on" and not re.match("to|this|next", following.text)
    return link.text not in ("a", "an") or following.kind == "word"


def _names_a_time(mention: Mention) -> bool:
    """Whether it is surely a time, and no mere length, with no help from other words."""
    kinds, text, lead = mention.kinds, mention.text, mention.lead
    if "recent" in kinds or (kinds == ["length"] and "next" in text):
        return False
    if re.search(_AHEAD, lead + text):
        return not re.search(r"\bin a? ?(?:sec(?:ond)?|day)\b", lead + text) or mention.closes
    if len(kinds) > 1:
        return any(map(_is_anchor, mention.pieces))
    led = bool(re.search(r"\b(?:at|on|around|since|until|by|before|after) |@", lead))
    opens = not mention.before and not lead
    match kinds[0]:
        case "repeat" if re.fullmatch(ADVERB, text):
            return mention.closes
        case "iso" if re.fullmatch(EPOCH, text):
            return not _NOT_AN_HOUR.search(mention.before + lead)
        case "clock" if is_bare(text):
            hour = re.fullmatch(r"(?:[01]?\d|2[0-4])(?:\D.*)?|\d{4}.*|\d[134][05]|[a-z].*", text)
            placed = mention.closes or not mention.before or text.endswith("p")
            return bool(hour) and placed and not _NOT_AN_HOUR.search(mention.before + lead)
        case "clock" if re.fullmatch(r"[\d:]+", text):
            return led or (mention.closes and bool(re.match(r"([01]?\d|2[0-3]):[0-5]", text)))
        case "day" if re.fullmatch(rf"[\d/]{{3,5}}|\d{{4}}\..*|(?!.*day){WEEKDAY}|\d+ may", text):
            return led or (
                mention.closes and text[-1].isalpha() and text not in ("mon", "sun", "sat")
            )
        case "day" if re.fullmatch(rf"the {ORDINAL}", text):
            return led and mention.closes
        case "part":
            return mention.closes and not (opens or lead or mention.before.endswith("good "))
    return _is_anchor(mention.pieces[0]) and text != "this morning"


def _is_anchor(piece: Piece) -> bool:
    return piece.kind in ("iso", "delay", "repeat", "day", "clock") and piece.text != "today"


def _describes(mention: Mention) -> bool:
    """Whether it is past, a bound ("until 5pm") or an adjective ("the daily report")."""
    before, lead, first = mention.before, mention.lead, mention.pieces[0]
    if _HAPPENED.search(before) or ("repeat" not in mention.kinds and _PAST.search(mention.text)):
        return True
    if first.kind == "delay" and re.search("day|week|month|year", first.text):
        return bool(_NOTHING_SINCE.search(before))
    if lead.startswith("for "):
        return "clock" not in mention.kinds and not _ASKS_TO_SCHEDULE.search(before)
    bound = _BOUND.search(lead + first.text)
    if bound and bound.start() < len(lead):
        return True
    if re.match(r"(?:at|on|in|after|wait|every|each|next)\b|tom|toni", lead + first.text):
        return False
    if first.text == "later":
        return bool(re.search(r"\b(?:or|no|the|a) $", before + lead))
    if _MAY_BE_OWNED.search(before + lead):
        return not mention.closes or bool(re.fullmatch(ADVERB, mention.text))
    return bool(_OWNED.search(before))
