"""Whether a message asks what was done here, and about what. No model takes part."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from routing.actions.model import EXAMPLE_MARK, Action, Effect
from routing.interpretation.exact import canonical
from routing.interpretation.language.vocabulary import (
    AUXILIARIES,
    GRAMMAR,
    LIMITS,
    PLACES,
    declared,
    word_set,
)
from routing.interpretation.language.words import split_words, stem, stems
from routing.small_talk import without_opening
from routing.text import unquote
from routing.times.mentions import mentions

HISTORY = "history"
CHANGED, APPROVED = "changed", "approved"
_LONGEST = 200
_MOST_WORDS = 6
_SOMEONE = r"(?:any(?:one|body)|some(?:one|body)|i|we|you|@\S+)"
_ADVERBS = r"(?:(?:last|just|already|ever|all|recently) )*"
_WHEN = r"(?:when|why|what time|how many times|how often)"
_SHOW = re.compile(
    rf"^(?:(?:show|list|give)(?: me| us)? |(?:what's|what is) (?=the {HISTORY}))(?:the )?"
)
_AFTERTHOUGHT = re.compile(r",? (?:and )?(?:when|why|by whom?)$")
_FORMS = tuple(
    re.compile(rf"{opening} {_ADVERBS}(?P<verb>{verb})(?P<rest> .*)?")
    for opening, verb in (
        # Who restarted it? What has been deployed?
        (r"(?:who|what(?! did))(?:'s| has| have| was| were| got)?(?: been)?", r"\w+"),
        (r"what(?:'s| is)(?: been)?", "happening|going(?= on)"),
        # What did @lee restart? Has anyone restarted it?
        (rf"(?:(?:what|{_WHEN}) )?did (?P<doer>{_SOMEONE})", r"(?P<infinitive>\w+)"),
        (rf"(?:(?:what|{_WHEN}) )?ha(?:s|ve) (?P<doer>{_SOMEONE})", r"\w+"),
        # When was it restarted? Which ones were restarted?
        (rf"(?:{_WHEN} )?(?:was|were) (?P<thing>(?!you ).+?)", r"\w+ed|run|reset"),
        (rf"(?:{_WHEN} )?(?:ha(?:s|ve)|did) (?P<thing>.+?)(?: last)? (?:been|get)", r"\w+"),
        (r"(?:which|what) (?P<thing>\S+) (?:was|were|got|ha(?:s|ve) been)", r"\w+"),
    )
)
# Today's deploys. When was the last api restart? Any rollbacks this week?
_NOUN_FORM = re.compile(
    r"(?:(?:when|what)(?:'s| was| were| is| are) |(?:were there )?(?P<any>any|how many) )?(?:the )?"
    r"(?:(?P<latest>last|latest|(?:most )?recent) |(?P<day>today|yesterday)'?s )?"
    r"(?P<rest>[^\s,;]+(?: [^\s,;]+){0,6})"
)
# "What's silenced?" may ask how things are, where "what's been silenced?" asks what was done.
_MAY_BE_PRESENT = re.compile(r"\w+'s (?!been |happen|changed|going )")
_PRESENT = word_set("now currently still")
_IRREGULAR = {
    **{"ran": "run", "reran": "rerun", "did": "do", "done": "do", "made": "make", "sent": "send"},
    **{"took": "take", "taken": "take", "gave": "give", "given": "give", "built": "build"},
    **{"rebuilt": "rebuild", "wrote": "write", "froze": "freeze", "frozen": "freeze"},
    **{"brought": "bring", "paid": "pay", "spun": "spin", "went": "go", "going": "go"},
    **{"happening": "happen", "tried": "try", "denied": "deny"},
    **{verb: verb for verb in word_set("run rerun set reset put shut cut")},
}
_ANYTHING = frozenset(stems("happen do run go change touch try"))
"""Verbs that stand for any action."""
_STEPS = frozenset(stems("approve confirm schedule cancel deny trigger request ask kick start"))
"""Verbs for what people do to a call, as in "who approved the deploy?"."""
_MARKS = {
    stem("change"): CHANGED,
    stem("approve"): APPROVED,
    stem("deny"): "denied",
    stem("cancel"): "cancelled",
    stem("schedule"): "scheduled",
}
"""For a verb that fits only some calls, the word by which a search finds those."""
_DEEDS = {"changes": (CHANGED,), "activity": (), "actions": (), "approvals": (APPROVED,)}
"""The same for nouns that stand for any action."""
_FILLERS = GRAMMAR | word_set(
    "last latest recently recent lately already ever earlier time far all anybody somebody got get "
    "channel thread most"
)


@dataclass(frozen=True)
class HistoryQuestion:
    actions: tuple[str, ...] = ()
    """Empty for any."""
    words: tuple[str, ...] = ()
    """Each must be found in a call: in its action's name or its values."""
    time_words: str = ""
    doers: tuple[str, ...] = ()
    """The `@names` of the people whose calls it asks about."""
    own: bool = False
    """Whether it asks what the asker did."""
    is_vague: bool = False
    """Whether a read action might be what it asks for, which only a classifier can tell."""


def read_question(text: str, actions: Sequence[Action]) -> HistoryQuestion | None:
    """`actions` are all that are allowed. A question that one of them serves is left to it."""
    if len(text) > _LONGEST:
        return None
    said = without_opening(" ".join(text.lower().split()).rstrip("?.! "))
    text = _AFTERTHOUGHT.sub("", _SHOW.sub("", said))
    first, _, rest = text.partition(" ")
    if first == HISTORY:
        question = _command(rest, actions)
        # Within a sentence, it may be a thing's own history, which a read shows.
        return replace(question, is_vague=True) if question and text != said else question
    for form in _FORMS:
        match = form.fullmatch(text)
        if match and (question := _plain(match, actions)):
            return question
    return _by_noun(text, actions)


def _command(rest: str, actions: Sequence[Action]) -> HistoryQuestion | None:
    names = [action.name for action in actions]
    if HISTORY in names:
        return None
    words, time_words = _split(rest)
    if not AUXILIARIES.isdisjoint(words):  # A sentence, such as a ticket's title.
        return None
    named = [name for name in names if name in map(canonical, words)]
    doers = tuple(word for word in words if word.startswith("@"))
    others = [word for word in words if canonical(word) not in named and word not in doers]
    if not named:
        asked = {_root(word) for word in others if word not in _FILLERS}
        if any(_is_history_of(text, asked) for action in actions for text in _wordings(action)):
            return None
        named = _led_by(asked, actions)
        others = [word for word in others if not _led_by({_root(word)}, actions)]
    question = _question(named, others, time_words)
    return question and replace(question, doers=doers)


def _led_by(verbs: set[str], actions: Sequence[Action]) -> list[str]:
    """A verb narrows the search to its actions; a noun may as well be another action's value."""
    writes = [action for action in actions if action.effect is not Effect.READ]
    return [action.name for action in writes if stems(action.name)[0] in verbs]


def _is_history_of(wording: str, asked: set[str]) -> bool:
    """Whether an author's words offer a history of their own that the message may mean."""
    said = stems(wording)
    return stem(HISTORY) in said and (bool(asked) or said == [stem(HISTORY)])


def _plain(match: re.Match[str], actions: Sequence[Action]) -> HistoryQuestion | None:
    parts = match.groupdict("")
    word, doer = parts["verb"], parts.get("doer", "")
    is_ongoing = word.endswith("ing") and match.string.startswith(("who's been", "who has been"))
    if not (word in _IRREGULAR or word.endswith("ed") or is_ongoing or "infinitive" in parts):
        return None
    verb = _root(word)
    others, time_words = _split(parts.get("thing", "") + parts["rest"])
    question = _about(verb, word, others, actions)
    asking = re.split(r"\W", match.string)[0]
    if question is None or any(_serves(action, asking, verb) for action in actions):
        return None
    if word.endswith("ing") and not (is_ongoing or _FILLERS.issuperset(others)):
        return None  # It asks how a thing is now.
    # A thing's state seldom tells who acted on it, how often, or when that was last done.
    is_dated = asking != "why" and (bool(time_words) or " last " in match.string)
    is_about_deeds = asking in ("who", "how") or (is_dated and not _is_read_about(verb, actions))
    is_vague = bool(question.words) and not (question.actions and is_about_deeds)
    if _MAY_BE_PRESENT.match(match.string):
        if not _PRESENT.isdisjoint(others):
            return None
        is_vague = True
    mark = (_MARKS[verb],) if verb in _MARKS and not question.actions else ()
    return replace(
        question,
        words=(*question.words, *mark),
        time_words=time_words,
        doers=(doer,) if doer.startswith("@") else (),
        own=doer == "i",
        is_vague=is_vague,
    )


def _by_noun(text: str, actions: Sequence[Action]) -> HistoryQuestion | None:
    """An action's verb as a noun, with a word that puts it in the past."""
    match = _NOUN_FORM.fullmatch(text)
    if match is None or not (match["any"] or match["latest"] or match["day"]):
        return None
    words, time_words = _split(match["rest"])
    time_words = time_words or match["day"] or ""
    subject = list(takewhile(lambda word: word not in PLACES, words))
    if not (subject and (time_words or match["latest"])) or not AUXILIARIES.isdisjoint(words):
        return None
    noun = subject[-1]
    named = _led_by({_root(noun)}, actions)
    # "The latest release" is a thing as well as a deed, and a read may show it.
    if not (named or noun in _DEEDS) or _is_read_about(_root(noun), actions):
        return None
    others = [word for word in words if word != noun]
    if named:
        return _question(named, others, time_words)
    question = _question((), [*others, *_DEEDS[noun]], time_words)
    return question and replace(question, is_vague=True)


def _about(
    verb: str, word: str, others: list[str], actions: Sequence[Action]
) -> HistoryQuestion | None:
    # "Rolled api back" asks about `rollback`.
    forms = {verb, *(stem(word.removesuffix("ed") + other) for other in others if other in GRAMMAR)}
    if verb not in _ANYTHING and (named := _with_verb(forms, actions)):
        return _question(named, others, "")
    if verb not in _ANYTHING | _STEPS:
        return None
    question = _question((), others, "")
    if question is None:
        return None
    exact = [action.name for action in actions if action.name in question.words]
    led = _led_by(set(map(_root, question.words)), actions)
    if exact or (led and verb != stem("happen")):
        words = [w for w in question.words if w not in exact and not _led_by({_root(w)}, actions)]
        return HistoryQuestion(tuple(exact or led), tuple(words))
    return question


def _with_verb(forms: set[str], actions: Sequence[Action]) -> list[str]:
    writes = [action for action in actions if action.effect is not Effect.READ]
    return [action.name for action in writes if not forms.isdisjoint(declared(action).verbs)]


def _question(
    actions: Sequence[str], words: Sequence[str], time_words: str
) -> HistoryQuestion | None:
    wanted = tuple(word for word in words if word not in _FILLERS)
    if len(wanted) > _MOST_WORDS or not LIMITS.isdisjoint(wanted):
        return None
    return HistoryQuestion(tuple(actions), wanted, time_words)


def _root(word: str) -> str:
    """The stem of a verb's plain form, from any of its forms."""
    return stem(_IRREGULAR.get(word) or re.sub(r"(?<=y)(?:ed|s|ing|ments?)$", "", word))


def _split(text: str) -> tuple[list[str], str]:
    """The words of a text, and apart from them the last time that it names."""
    times = [
        found
        for found in mentions(text)
        if not found.lead.startswith("for ") or "recent" in found.kinds
        if found.role != "doubtful" or re.search("today|last|past", found.text)
    ]
    time_words = ""
    if times:
        start, end = times[-1].start, times[-1].end
        text, time_words = f"{text[:start]} {text[end:]}", text[start:end].removeprefix("for ")
    return [unquote(word.bare) for word in split_words(text)], time_words


def _wordings(action: Action) -> list[str]:
    examples = (EXAMPLE_MARK.sub(" ", example) for example in action.examples)
    return [action.name, action.summary, *examples]


def _serves(action: Action, asking: str, verb: str) -> bool:
    """Whether an author describes their action by such a question about this verb."""
    marks = {"did", "was", "were", "has"} if asking in AUXILIARIES else {asking}
    if action.effect is Effect.READ:
        marks |= {HISTORY, "last"} if "when" in marks else {HISTORY}
    for wording in _wordings(action):
        words = re.findall(r"[^\W_]+", wording.lower())
        verbs = set(map(_root, words))
        if verb in verbs and not marks.isdisjoint(words):
            return True
    return False


def _is_read_about(verb: str, actions: Sequence[Action]) -> bool:
    reads = (action for action in actions if action.effect is Effect.READ)
    wordings = " ".join(wording for action in reads for wording in _wordings(action))
    return verb in map(_root, set(re.findall("[a-z]+", wordings.lower())))
