"""A draft: a request that waits for its requester to pick an action, or give a time or a value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import JsonValue

from routing.calls import Request
from routing.interpretation.reading import Reading
from routing.people import ChatUser, Origin


@dataclass(frozen=True, repr=False)
class Draft:
    """Stored, so its fields are a lasting format."""

    id: str
    origin: Origin
    asking: Literal["action", "time", "values"]
    reading: Reading
    text: str = ""
    asked_at: float = 0.0
    mentions: Mapping[str, ChatUser] = field(default_factory=dict)
    arguments: Mapping[str, JsonValue] = field(default_factory=dict)
    """The valid values so far, with secrets hidden, and the same as cards show them."""
    shown: Mapping[str, str] = field(default_factory=dict)
    problems: Mapping[str, str] = field(default_factory=dict)
    unknown: Mapping[str, str] = field(default_factory=dict)
    """For a problem that is a name which doesn't exist, what was named: "service checkout"."""
    options: tuple[str, ...] = ()
    """What the card offers: actions, or values for the first problem."""
    page: int = 0
    """The next page of a form that has several."""
    thread: str = ""
    exchange: str = ""
    runs: bool = False
    """Whether its card says that accepting the call, or picking its last value, runs it."""
    offered: Mapping[str, Mapping[str, JsonValue]] = field(default_factory=dict)
    """As in `Request`."""

    def resumed_by(self, answer: Request) -> Request:
        """An answer as a continuation of the request that was asked about."""
        return replace(
            answer,
            origin=self.origin,
            text=self.text,
            mentions={**self.mentions, **answer.mentions},
            thread=self.thread or answer.thread,
            exchange=self.exchange or answer.exchange,
            offered=self.offered,
        )
