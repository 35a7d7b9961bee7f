"""What a message was understood to ask."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from routing.times.when import When

Typed = str | tuple[str, ...]
"""A value in a person's words; for a set, the members chosen."""


class Edit(StrEnum):
    """Something that a requester did to their draft. Stored."""

    CHANGED_ACTION = "changed action"
    GAVE_VALUE = "gave value"
    TYPED_TEXT = "typed text"
    TYPED_NOW = "typed now"
    FILLED_IN = "filled in"
    PRESSED_RUN = "pressed run"
    """Submitted a form that showed the whole call, by a button that says Run."""


class Doubt(StrEnum):
    """Why a call may not be what its requester means, where `unused` can't say. Stored."""

    TIME_AS_TEXT = "time as text"
    """A time's words are the whole of a text value."""
    NOT_REREAD = "not reread"
    """The action was changed, and the classifier gave no answer about the new one's values."""
    CORRECTS_HELD_CALL = "corrects held call"
    FROM_ALERT = "from alert"
    """The values are an alert's, and so nobody's who may use the bot."""


@dataclass(frozen=True)
class Reading:
    """Kept in drafts, so its fields are a lasting format."""

    action: str | None
    typed: Mapping[str, Typed] = field(default_factory=dict, repr=False)
    confidence: float = 1.0
    """The lowest probability among the answers used."""
    action_confidence: float = 1.0
    candidates: tuple[str, ...] = ()
    model: str = ""
    """Empty for an exact command."""
    why: str = "request"
    """With no action, what kind of message it is: an option of `WHY_QUESTION`."""
    needs_click: bool = False
    """Only read: format 1 stored the decision, where today's drafts have `doubts`."""
    doubts: tuple[Doubt, ...] = ()
    picked: bool = False
    """Whether the requester has seen and accepted the action."""
    edits: tuple[Edit, ...] = ()
    """What else they have done, in order."""
    when: When | None = None
    later: "Reading | None" = None
    """The same request as one for later, when it is unclear whether or when it is."""
    time_words: str = field(default="", repr=False)
    time_problem: str = field(default="", repr=False)
    unused: tuple[str, ...] = field(default=(), repr=False)
    """The stretches of the message that may matter, and that no value or time accounts for."""
    guessed: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The members chosen by meaning alone: by parameter, the words they were taken from, if any."""
    by_example: bool = False
    """Whether the message follows one of the action's examples, so the action isn't asked about."""
    borrowed: tuple[str, ...] = ()
    """The parameters whose values came from earlier in the thread."""
    either: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    """For a parameter with no value, the earlier values that could be meant."""
    corrects: bool = False
    """Whether it replaces the sender's open card or question."""
    then: "tuple[Reading, ...]" = ()
    """The further calls that the message asks for, in order."""
    before: "tuple[Reading, ...]" = ()
    """In a draft about one of several calls, the calls that come before it."""
    asked: tuple[str, ...] = ()
    """In such a draft, the parameters asked about. Their answers serve the other calls too."""

    def doubted(self, *doubts: Doubt) -> "Reading":
        return replace(self, doubts=(*self.doubts, *doubts))
