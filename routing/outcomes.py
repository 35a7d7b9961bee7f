"""How a request ends."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from routing.calls import Call
from routing.confirmation.drafts import Draft
from routing.confirmation.held import HeldCall
from routing.store.schedules import Schedule


@dataclass(frozen=True)
class Executed:
    call: Call
    result: Any = field(repr=False)


@dataclass(frozen=True)
class Failed:
    call: Call
    reason: str = field(repr=False)


@dataclass(frozen=True)
class Interrupted:
    """The action passed its time limit. It may still be running, and is never run again."""

    call: Call
    reason: str
    late: "asyncio.Task[Executed | Failed | None]" = field(repr=False)
    """Ends when the action does, with its outcome if it had one."""


@dataclass(frozen=True)
class Planned:
    """What a dry run would have done."""

    call: Call
    needs_confirmation: bool


@dataclass(frozen=True)
class Held:
    held: HeldCall


@dataclass(frozen=True)
class Scheduled:
    schedule: Schedule


@dataclass(frozen=True)
class NeedsInput:
    draft: Draft
    reason: str


@dataclass(frozen=True)
class Refused:
    cause: str
    reason: str
    call: Call | None = None
    action: str | None = None
    draft: Draft | None = None
    """Offers the nearest actions when none applied."""


Outcome = Executed | Failed | Interrupted | Planned | Held | Scheduled | NeedsInput | Refused
