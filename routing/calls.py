"""A request, and the call that it becomes."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue

from routing.actions.model import Effect
from routing.people import ChatUser, Origin
from routing.store.claims import new_id
from routing.times.phrases import When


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
