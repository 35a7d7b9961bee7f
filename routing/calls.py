"""A request, the call that it becomes, and a call that waits for its time."""

import json
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from pydantic import JsonValue

from routing import sentences
from routing.actions.model import Action, Effect
from routing.earlier import EarlierCall
from routing.people import ChatUser, Origin
from routing.times.when import When


def new_id() -> str:
    """An unguessable id for a request, and so for the call or draft that it makes."""
    return secrets.token_hex(10)


@dataclass(frozen=True)
class Call:
    """An action with every argument resolved. Stored, so its fields are a lasting format."""

    id: str
    origin: Origin
    action: str
    effect: Effect
    fingerprint: str
    arguments: Mapping[str, JsonValue] = field(default_factory=dict, repr=False)
    shown: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Each argument as cards show it."""
    confidence: float = 1.0
    model: str = ""
    """Empty when no model took part."""
    asked_at: float = 0.0
    when: When | None = None
    confirmed: bool = False
    approvers: tuple[Origin, ...] = ()
    unused: tuple[str, ...] = field(default=(), repr=False)
    """Words of the request that may matter, and that the call doesn't reflect."""
    run_fingerprint: str = ""
    """Empty in format 1, where `fingerprint` decides."""
    secret: tuple[str, ...] = field(default=(), repr=False)
    """The arguments that nobody but the action may see."""
    exception: str = field(default="", repr=False)
    """The condition, in words, of the exception to the action's rules that it came under."""
    then: "tuple[Call, ...]" = ()
    """The further calls on its card, in order. They share its origin, time and confirmation."""
    quorum: int = 0
    """Among several calls, the approvals that this one needed when it was held."""
    entries: Mapping[str, JsonValue] = field(default_factory=dict, repr=False)
    """By argument, what a live choice's label stood for when the call was held."""

    @staticmethod
    def joined(calls: "Sequence[Call]") -> "Call":
        first, *then = calls
        return replace(first, then=tuple(then))

    @property
    def each(self) -> "tuple[Call, ...]":
        """This call and those that follow it, singly."""
        if not self.then:
            return (self,)
        further = (replace(call, confirmed=self.confirmed) for call in self.then)
        return (replace(self, then=()), *further)

    @property
    def approved_by(self) -> tuple[Origin, ...]:
        """Everyone who has approved this call or one that follows it."""
        everyone = (approver for call in self.each for approver in call.approvers)
        return tuple({approver.principal: approver for approver in everyone}.values())

    @property
    def in_one_line(self) -> str:
        """The arguments as shown, quoted where one could pass for the start of another."""
        given = ((name, text) for name, text in self.shown if self.arguments.get(name) is not None)
        return "  ".join(f"{name}={_unmistakable(text)}" for name, text in given)

    def out_of_thread(self) -> "Call":
        """As it is shown away from its thread, where "from earlier" would point at nothing."""
        mark = sentences.BORROWED.format(value="")
        shown = tuple(
            (name, text if mark in str(self.arguments.get(name)) else text.removesuffix(mark))
            for name, text in self.shown
        )
        return replace(self, shown=shown)

    def numbered(self, id: str) -> "Call":
        """The same calls under a new id. Each further one adds its number to that."""
        then = (replace(call, id=f"{id}_{number}") for number, call in enumerate(self.then, 2))
        return replace(self, id=id, then=tuple(then))

    @property
    def public_arguments(self) -> dict[str, JsonValue]:
        return {**self.arguments, **dict.fromkeys(self.secret, sentences.HIDDEN)}

    def matches(self, action: Action) -> bool:
        """Whether the action still runs what it did when this was asked."""
        if self.run_fingerprint:
            return self.run_fingerprint == action.run_fingerprint
        return self.fingerprint == action.fingerprint

    def next_run(self, after: float) -> float | None:
        moment = self.when and self.when.next_after(datetime.fromtimestamp(after, UTC))
        return moment.timestamp() if moment else None

    def without_arguments(self) -> "Call":
        then = tuple(call.without_arguments() for call in self.then)
        return replace(
            self, arguments={}, shown=(), unused=(), secret=(), exception="", entries={}, then=then
        )


def _unmistakable(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if re.search(r'[=\n]|^"', text) else text


@dataclass(frozen=True)
class Schedule:
    """Stored, so its fields are a lasting format."""

    call: Call
    due: float | None
    """The next firing; `None` once the schedule is over."""
    lapses: float | None = None
    card: str = ""
    in_channel: bool = False
    """Whether each firing is a new message in the channel, and no reply to `card`."""

    @property
    def may_leave_thread(self) -> bool:
        when = self.call.when
        return bool(when and when.recurring) and self.call.origin.is_in_channel_itself

    @property
    def firing(self) -> str:
        """Names the next firing, the same on every replica."""
        moment = datetime.fromtimestamp(self.due or 0, UTC)
        return f"schedule:{self.call.id}:{self.call.when and self.call.when.slot(moment)}"


@dataclass(frozen=True)
class Request:
    """Something that a person sent: a message, or a click, which has no text."""

    origin: Origin
    text: str = field(default="", repr=False)
    id: str = field(default_factory=new_id)
    sent_at: float = field(default_factory=time.time)
    mentions: Mapping[str, ChatUser] = field(default_factory=dict, repr=False)
    dry_run: bool = False
    on_start: Callable[[Call], object] = lambda call: None
    on_progress: Callable[[str], object] = lambda text: None
    on_several: Callable[[Call], Awaitable[object]] | None = None
    """Awaited before the first of several calls. If it raises `StoreError`, none starts."""
    thread: str = ""
    """Where typed answers to its card arrive: a thread, a channel, a DM or the terminal."""
    exchange: str = ""
    """The part of the thread that it belongs to, where a thread has several."""
    earlier: tuple[EarlierCall, ...] = field(default=(), repr=False)
    """What the sender can see in the thread, for a follow-up to lean on."""
    admitted: bool = False
    """Whether its origin has just passed `Gate.admit`, which only the runner asks again."""
    offered: Mapping[str, Mapping[str, JsonValue]] = field(default_factory=dict, repr=False)
    """By parameter, what each live choice's label stood for on the card that this answers."""
