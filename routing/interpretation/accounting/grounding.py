"""Each value that was chosen, traced to its words in the message and made to agree with them."""

import re
from dataclasses import dataclass, field

from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.language import units
from routing.interpretation.language.members import NamedMember, member_names, squash
from routing.interpretation.language.spans import bracket_pairs
from routing.interpretation.language.vocabulary import (
    ARTICLES,
    COURTESY,
    GRAMMAR,
    NO_NAMES,
    PRONOUNS,
    declared,
    is_prose,
    is_wording,
    leads,
    parameter_stems,
    word_set,
)
from routing.interpretation.language.words import Word, split_words, stems
from routing.interpretation.reading import Typed
from routing.interpretation.values import FLAG_WORDS, NUMBERS
from routing.text import QUOTED, unquote
from routing.times.moments import UNTIL
from routing.times.phrases import time_stretches

_SWITCHING_VERBS = word_set("turn switch toggle flip shut power")
_ADVERB_ENDINGS = ("ly", "where")


@dataclass
class Grounded:
    """A message, and which of its words gave each value."""

    message: str
    action: Action
    words: list[Word]
    typed: dict[str, Typed]
    places: dict[Parameter, list[tuple[int, int]]] = field(default_factory=dict)
    unnamed: list[Parameter] = field(default_factory=list)
    """Those for which a member was chosen that the message doesn't name."""
    rivals: list[NamedMember] = field(default_factory=list)
    """Members that the message names, and that weren't chosen."""
    ruled_out: list[tuple[int, int]] = field(default_factory=list)
    """The places of what the message excludes, which no value may take."""

    def owner(self, word: Word) -> Parameter | None:
        """The parameter whose value takes some of the word."""
        for parameter, places in self.places.items():
            if any(start < word.end and word.start < end for start, end in places):
                return parameter
        return None

    def free_words(self) -> list[Word]:
        return [word for word in self.words if self.owner(word) is None]

    def place(self, parameter: Parameter, start: int, end: int) -> None:
        self.places.setdefault(parameter, []).append((start, end))

    def take(self, parameter: Parameter, start: int, end: int) -> None:
        """Make this stretch of the message the parameter's whole value."""
        self.typed[parameter.name] = self.message[start:end]
        self.places[parameter] = [(start, end)]

    def drop(self, parameter: Parameter) -> None:
        self.typed.pop(parameter.name, None)
        self.places.pop(parameter, None)

    def rule_out(self, parameter: Parameter) -> None:
        self.ruled_out += self.places.get(parameter, ())
        self.drop(parameter)

    def is_free(self, start: int, end: int, besides: Parameter | None = None) -> bool:
        others = (each for p, places in self.places.items() if p is not besides for each in places)
        return not any(first < end and start < last for first, last in others)


def ground(
    message: str, action: Action, typed: dict[str, Typed], *, takes_any_named: bool = False
) -> Grounded:
    """A named member fills a required parameter; with `takes_any_named`, an optional one too."""
    grounded = Grounded(message, action, split_words(message, declared(action).everything), typed)
    spans = [p for p in action.parameters if not p.members and p.kind is not Kind.FLAG]
    for parameter in spans:
        _take_labelled(grounded, parameter)
    for parameter in sorted(spans, key=lambda p: -len(typed.get(p.name, ""))):
        if parameter.name in typed and parameter not in grounded.places:
            _locate(grounded, parameter)
    for parameter in [p for p in spans if p in grounded.places]:
        if parameter.kind in NUMBERS:
            _take_unit(grounded, parameter)
        elif parameter.kind is Kind.TEXT:
            _take_whole(grounded, parameter)
        elif parameter.kind is Kind.DURATION:
            _take_until(grounded, parameter)
    closed = [p for p in action.parameters if p.members]
    _sort_twins(grounded, closed)
    for parameter in closed:
        _locate_members(grounded, parameter)
    for parameter in closed:
        _weigh_other_members(grounded, parameter, parameter.required or takes_any_named)
    for parameter in action.parameters:
        if parameter.kind is Kind.FLAG:
            _locate_flag(grounded, parameter)
    return grounded


def _take_labelled(grounded: Grounded, parameter: Parameter) -> None:
    """`site=lab` and `site:lab` say whose value it is, whatever the classifier made of them."""
    for label, value in zip(grounded.words, grounded.words[1:], strict=False):
        joint = grounded.message[label.end : value.start]
        if joint in ("=", ":") and squash(label.text) == squash(parameter.name):
            chosen = str(grounded.typed.get(parameter.name, ""))
            if not (chosen and grounded.message.startswith(chosen, value.start)):
                grounded.typed[parameter.name] = chosen = unquote(value.text)
            grounded.place(parameter, value.start, max(value.end, value.start + len(chosen)))


def _locate(grounded: Grounded, parameter: Parameter) -> None:
    """Find a span's place: where it stands as whole words, if it does anywhere."""
    value = str(grounded.typed[parameter.name])
    found = [m.span() for m in re.finditer(re.escape(value), grounded.message)]
    free = [span for span in found if grounded.is_free(*span)]
    starts, ends = {w.start for w in grounded.words}, {w.end for w in grounded.words}
    if not free:
        if found:  # Its words are another parameter's.
            grounded.drop(parameter)
        return
    start, end = max(free, key=lambda span: (span[0] in starts) + (span[1] in ends))
    if value.lower() in COURTESY and start in starts and not is_prose(parameter):
        grounded.drop(parameter)
    else:
        grounded.place(parameter, start, end)


def _take_unit(grounded: Grounded, parameter: Parameter) -> None:
    """A sign or a unit that changes a number becomes part of its value, which is then refused."""
    start, end = grounded.places[parameter][0]
    message = grounded.message
    before = message[start - 1 : start] if start else ""
    # The letter that opens a rate such as "m/s" is no unit of its own.
    after = re.compile(r"[ -]?(?![a-z]/)([^\W\d_]+|[^\w\s])(?![\w=])").match(message, end)
    if before == "+" or units.changes_meaning(parameter, before):
        grounded.take(parameter, start - 1, end)
    elif after and units.changes_meaning(parameter, after[1]):
        grounded.take(parameter, start, after.end())
    elif after and units.names_unit(parameter, after[1]):
        grounded.place(parameter, end, after.end())
    if before and units.names_unit(parameter, before):
        grounded.place(parameter, start - 1, start)


def _take_until(grounded: Grounded, parameter: Parameter) -> None:
    """A time after "until" gives a length by its end, and all of that time counts."""
    start, end = grounded.places[parameter][0]
    for first, last in time_stretches(grounded.message):
        lead = UNTIL.search(grounded.message, first, last)
        if lead is None or start < lead.start() or last < end:
            continue
        if grounded.is_free(lead.start(), last, besides=parameter):
            grounded.take(parameter, lead.start(), last)


def _take_whole(grounded: Grounded, parameter: Parameter) -> None:
    """Text is never cut at an `=`, inside its brackets, or short of the end of what is said."""
    start, end = grounded.places[parameter][0]
    message = grounded.message
    if any(word.quoted and word.start <= start and end <= word.end for word in grounded.words):
        if is_prose(parameter):
            quoted = next(m for m in QUOTED.finditer(message) if m.end() >= end)
            grounded.places[parameter] = [quoted.span()]
            grounded.typed[parameter.name] = unquote(quoted[0])
        return
    # Among other pairs, as in a pasted log line, a key only labels its value.
    is_a_field = not is_prose(parameter) and sum("=" in w.text for w in grounded.words) > 1
    for word in grounded.words:
        if word.start < start < word.end and message[start - 1] == "=" and not is_a_field:
            key = message[word.start : start]
            if "://" not in key and parameter_stems(parameter).isdisjoint(stems(key)):
                start = word.start
        if word.start < end < word.end and message[end] == "=":
            end = word.end
    is_introduced = is_prose(parameter) and message[:start].rstrip().endswith(":")
    if is_introduced and grounded.is_free(start, len(message), besides=parameter):
        said = [word for word in grounded.words if word.start >= end]
        if not any(next(member_names(p).mentions(message, said), None) for p in _wanted(grounded)):
            end = len(message)
    start, end = _balanced(message, start, end)
    if grounded.is_free(start, end, besides=parameter):
        grounded.take(parameter, start, end)


def _wanted(grounded: Grounded) -> list[Parameter]:
    """The parameters for which a member was chosen, and has yet to be found."""
    return [p for p in grounded.action.parameters if p.members and p.name in grounded.typed]


def _balanced(message: str, start: int, end: int) -> tuple[int, int]:
    """The stretch, widened to hold both halves of every pair of brackets that it touches."""
    for first, last in bracket_pairs(message):  # Inner pairs close first, so one pass does.
        if (start <= first < end) != (start <= last < end):
            start, end = min(start, first), max(end, last + 1)
    return start, end


def _mentions(grounded: Grounded, parameter: Parameter) -> list[NamedMember]:
    found = member_names(parameter).mentions(grounded.message, grounded.words)
    return [mention for mention in found if grounded.is_free(mention.start, mention.end)]


def _chosen(grounded: Grounded, parameter: Parameter) -> tuple[str, ...]:
    value = grounded.typed.get(parameter.name, ())
    return (value,) if isinstance(value, str) else value


def _sort_twins(grounded: Grounded, closed: list[Parameter]) -> None:
    """Where two parameters have the same members, "from" and "to" say whose each one is."""
    choices = [p for p in closed if p.kind is Kind.CHOICE]
    for parameter in choices:
        twins = [p for p in choices if p is not parameter and p.choices == parameter.choices]
        if not twins:
            continue
        own = leads(grounded.action, parameter).difference(
            *(leads(grounded.action, twin) for twin in twins)
        )
        for mention in _mentions(grounded, parameter):
            if own.intersection(grounded.message[: mention.start].lower().split()[-1:]):
                grounded.typed[parameter.name] = mention.member
                grounded.places[parameter] = [(mention.start, mention.end)]
                for twin in (twin for twin in twins if twin not in grounded.places):
                    if grounded.typed.get(twin.name) == mention.member:
                        grounded.drop(twin)


def _locate_members(grounded: Grounded, parameter: Parameter) -> None:
    if parameter in grounded.places:
        return
    mentions = _mentions(grounded, parameter)
    for member in _chosen(grounded, parameter):
        if mention := next((each for each in mentions if each.member == member), None):
            grounded.place(parameter, mention.start, mention.end)
        elif parameter not in grounded.unnamed:
            grounded.unnamed.append(parameter)


def _weigh_other_members(grounded: Grounded, parameter: Parameter, is_wanted: bool) -> None:
    """A member that is named counts for more than one that was chosen by its meaning."""
    others = []
    for mention in _mentions(grounded, parameter):
        words = grounded.message[mention.start : mention.end].lower()
        if mention.member in _chosen(grounded, parameter):
            grounded.place(parameter, mention.start, mention.end)
        elif words not in GRAMMAR and not _is_in_name(grounded.action, words):
            others.append(mention)
    needed = is_wanted and parameter.name not in grounded.typed
    # A word such as "all" or "new" may be a member by chance.
    is_pointed = any(not is_wording(grounded.message[m.start : m.end].lower()) for m in others)
    is_overruled = (
        parameter in grounded.unnamed and is_pointed and not _is_left(grounded, parameter, others)
    )
    is_open = parameter.kind is Kind.CHOICE and (needed or is_overruled)
    if is_open and len({mention.member for mention in others}) == 1:
        grounded.typed[parameter.name] = others[0].member
        grounded.places[parameter] = [(mention.start, mention.end) for mention in others]
        grounded.unnamed = [each for each in grounded.unnamed if each is not parameter]
    else:
        grounded.rivals += others


def _is_left(grounded: Grounded, parameter: Parameter, mentions: list[NamedMember]) -> bool:
    """Whether a member is only where a change starts, as in "from large to XS"."""
    message = grounded.message.lower()
    starts = (
        message.endswith(" from ", 0, m.start) and " to " in message[m.end :] for m in mentions
    )
    return "from" not in leads(grounded.action, parameter) and any(starts)


def _is_in_name(action: Action, words: str) -> bool:
    return set(stems(action.name)).issuperset(stems(words))


def _locate_flag(grounded: Grounded, parameter: Parameter) -> None:
    """A flag that has no default is what one word such as "on" or "disable" says."""
    said = [word for word in grounded.free_words() if word.lower in FLAG_WORDS]
    valued = {word.clause for word in grounded.words if grounded.owner(word)}
    said = [word for word in said if word.clause in valued or not valued]
    said = [word for word in said if not _is_preposition(grounded, word)]
    meanings = {FLAG_WORDS[word.lower] for word in said}
    only_flag = sum(p.kind is Kind.FLAG for p in grounded.action.parameters) == 1
    if parameter.required and only_flag and len(meanings) == 1 and _is_switch(grounded, said[0]):
        grounded.typed[parameter.name] = "yes" if meanings.pop() else "no"
        grounded.place(parameter, said[0].start, said[0].end)


def _is_preposition(grounded: Grounded, word: Word) -> bool:
    """As in "shut the port on sw-1". A switch follows its verb, or has no noun after it."""
    clause = [each for each in grounded.words if each.clause == word.clause]
    before = [each for each in clause if each.end <= word.start and each.lower not in GRAMMAR]
    after = next((each for each in clause if each.start >= word.end), None)
    follows_verb = len(before) <= 1 and not any(map(grounded.owner, before))
    follows_verb = follows_verb or _follows_switching_verb(grounded, word)
    has_noun = after is not None and _may_open_a_noun(grounded, after)
    return word.lower in ("on", "off") and has_noun and not follows_verb


def _follows_switching_verb(grounded: Grounded, word: Word) -> bool:
    """As in "and then switch off", where "cut power on rack-1" has a noun."""
    *_, lead, verb = ["", "", *(w.lower for w in grounded.words if w.end <= word.start)]
    return verb in _SWITCHING_VERBS and lead in GRAMMAR - ARTICLES


def _may_open_a_noun(grounded: Grounded, word: Word) -> bool:
    if word.lower in ARTICLES | PRONOUNS or grounded.owner(word):
        return True
    return word.lower not in NO_NAMES and not word.lower.endswith(_ADVERB_ENDINGS)


def _is_switch(grounded: Grounded, word: Word) -> bool:
    """Whether the author describes the action with words such as this one."""
    described = declared(grounded.action).everything
    return word.lower not in ("yes", "no") and not described.isdisjoint(stems("off disable enable"))
