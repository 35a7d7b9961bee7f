"""Whether a message asks, in its sender's own words, what is waiting or what is scheduled."""

import re
from collections.abc import Sequence
from typing import Literal

from routing.actions.model import Action
from routing.calls import Call
from routing.interpretation.language.vocabulary import GRAMMAR, LOOKS, declared, word_set
from routing.interpretation.language.words import stems

ListName = Literal["pending", "schedules"]

_ASKS = re.compile(
    r"(?:what|what's|whats|which|is|are|do|does|any|anything|my|our|show|list|cancel) "
)
_TOPICS: dict[ListName, frozenset[str]] = {
    "pending": word_set(
        "pending waiting waits awaiting approve approval approvals confirm confirmation"
    ),
    "schedules": word_set("schedule schedules scheduled upcoming recurring"),
}
_NOUNS = word_set("run runs call calls request requests stuff things")
_WORDING = GRAMMAR | LOOKS | _NOUNS | word_set("list cancel all need needs got open")
_PAST = word_set("was were did had been")


def list_asked_for(text: str, actions: Sequence[Action]) -> ListName | None:
    """`text` is in lower case. A topic that one of the actions speaks of is left to it."""
    words = set(text.split())
    if not _ASKS.match(text) or words & _PAST:
        return None
    topic = words - _WORDING
    if text.startswith("cancel ") and topic & {"schedule", "scheduled"}:
        # Which one is meant is left to the list, which has a button for each.
        topic = {word for word in topic if not _tells_which(word, actions)}
    for name, known in _TOPICS.items():
        if topic and topic <= known:
            asked = set(stems(" ".join(topic)))
            return None if any(_speaks_of(action, asked) for action in actions) else name
    return None


def cancelled_subject(text: str, actions: Sequence[Action]) -> set[str]:
    """The stems that say what "cancel …" is about; none if an action may be what cancels it."""
    if not text.startswith("cancel "):
        return set()
    words = set(text.split()) - _WORDING - _TOPICS["schedules"]
    subject = set(stems(" ".join(words)))
    cancelling = (action for action in actions if _speaks_of(action, set(stems("cancel"))))
    return set() if any(_speaks_of(action, subject) for action in cancelling) else subject


def is_about(subject: set[str], call: Call) -> bool:
    """Whether the stems name the call's action, and otherwise only its values."""
    for each in call.each:
        name = set(stems(each.action))
        if subject & name and subject <= name | set(stems(each.in_one_line)):
            return True
    return False


def _tells_which(word: str, actions: Sequence[Action]) -> bool:
    """Whether it is a row's number, an action's verb or a member."""
    if word in _TOPICS["schedules"]:
        return False
    for action in actions:
        members = (member for each in action.parameters for member in each.choices.values())
        if word == action.name.partition("-")[0] or word in members:
            return True
    return word.isdigit()


def _speaks_of(action: Action, asked: set[str]) -> bool:
    members = (label for parameter in action.parameters for label in parameter.choices.values())
    return not asked.isdisjoint({*declared(action).everything, *stems(" ".join(members))})
