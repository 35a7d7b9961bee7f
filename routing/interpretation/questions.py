"""The typed questions that a classifier answers, and the seam to it."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from routing.actions.model import EXAMPLE_MARK, Action
from routing.actions.parameters import Kind, Parameter

TOOL = "__tool__"
WHY = "__why__"
OTHER = "__other__"
NONE = "__none__"
YES = "yes"
NO = "no"

Answers = Mapping[str, Mapping[str, float]]
"""By answer key, the probability of each option (`yes` and `no` for a yes/no question).

Unlikely options may be left out.
"""


@dataclass(frozen=True, eq=False)
class Question:
    key: str
    instructions: str
    options: Mapping[str, str | None] | None = None
    """Each option and what it means; `None` for a yes/no question."""
    actions: tuple[Action, ...] = ()
    """The actions offered, or the one whose parameter is asked about."""
    parameter: Parameter | None = None
    member: str | None = None

    @cached_property
    def digest(self) -> bytes:
        """Stands for everything that a classifier may read from this question."""
        declared = [
            (a.fingerprint, a.examples, [p.description for p in a.parameters]) for a in self.actions
        ]
        whole = (self.key, self.instructions, self.options, declared)
        return hashlib.sha256(repr(whole).encode(errors="replace")).digest()


class Classifier(Protocol):
    @property
    def model(self) -> str:
        """Names what answers, precisely enough to key a cache."""

    @property
    def auto_confidence(self) -> float:
        """The default level from which a write runs without a click; above 1 for never."""

    def takes_at_once(self, message: str, questions: Iterator[Question]) -> bool:
        """Whether asking all of these together beats asking for the action first."""

    async def classify(self, message: str, questions: Sequence[Question]) -> Answers:
        """Answer the questions about the message, or raise `ClassifierError`."""


WHY_QUESTION = Question(
    WHY,
    "What kind of message is `message`?",
    {
        "request": "It asks for one thing to be done or shown.",
        "negated": "It says not to do something, or takes a request back.",
        "mention": "It reports or discusses something, and asks for nothing.",
        "howto": "It asks how something is done, or what would happen.",
        "two": "It asks for two or more separate things.",
    },
)
"""Only words a refusal, so a classifier need not answer it."""


def tool_question(actions: Sequence[Action]) -> Question:
    options: dict[str, str | None] = {action.name: _describe(action) for action in actions}
    options[OTHER] = (
        "None of the actions: the message asks for something else, says not to act, only talks "
        "about an action, asks how one is done, or asks for two at once."
    )
    return Question(TOOL, "Which one action does `message` ask for?", options, tuple(actions))


def _describe(action: Action) -> str:
    examples = "; ".join(EXAMPLE_MARK.sub(r"<\1>", example) for example in action.examples)
    return f"{action.description} For example: {examples}" if examples else action.description


def argument_key(action: Action, parameter: Parameter) -> str:
    return f"{action.name}.{parameter.name}"


def span_options(spans: Sequence[str]) -> Mapping[str, str | None]:
    """The options of every open parameter's question for one message."""
    return {**dict.fromkeys(spans), NONE: "The message doesn't give it."}


def argument_questions(action: Action, spans: Mapping[str, str | None]) -> Iterator[Question]:
    for parameter in action.parameters:
        key = argument_key(action, parameter)
        subject = f"{parameter.name} ({parameter.description})"
        lead = f"Suppose that `message` asks for this: {action.description}"
        about = ((action,), parameter)
        if parameter.kind is Kind.FLAG:
            yield Question(key, f"{lead} Does it want {subject}?", None, *about)
        elif parameter.kind is Kind.SET:
            for name, label in parameter.choices.items():
                text = f"{lead} Does it include {label} in {subject}?"
                yield Question(f"{key}.{name}", text, None, *about, name)
        elif parameter.kind is Kind.CHOICE:
            members = {n: None if n == label else label for n, label in parameter.choices.items()}
            options = {**members, **span_options(())}
            yield Question(key, f"{lead} Which {subject} does it want?", options, *about)
        else:
            text = f"{lead} Which words are exactly the {parameter.kind} for {subject}?"
            yield Question(key, text, spans, *about)
        if not parameter.required:
            yield Question(f"{key}?", f"{lead} Does it say anything of {subject}?", None, *about)
