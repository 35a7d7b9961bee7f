"""How a request ends."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from routing import sentences
from routing.calls import Call, Schedule
from routing.confirmation.drafts import Draft
from routing.confirmation.held import HeldCall
from routing.errors import (
    Cause,
    ClassifierError,
    ConfirmationError,
    PrincipalMismatchError,
    RefusedError,
    StoreError,
)

Refusal = RefusedError | StoreError | ClassifierError | ConfirmationError


@dataclass(frozen=True)
class Executed:
    call: Call
    result: Any = field(repr=False)
    """In JSON's types, with secrets masked."""
    cut: bool = False
    """Whether that is only the result's start."""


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
    calls: tuple[Draft, ...] = ()
    """With several calls, each as far as it is known. `draft` is about one of them."""


@dataclass(frozen=True)
class Refused:
    cause: Cause
    reason: str
    call: Call | None = None
    action: str | None = None
    draft: Draft | None = None
    """Offers the nearest actions when none applied."""
    actions: tuple[str, ...] = ()
    """With several calls that were never made, the action of each."""

    @classmethod
    def of(cls, error: Refusal, call: Call | None = None) -> "Refused":
        """Checks raise, and this is the one way from what they raise to an outcome."""
        reason = str(error)
        match error:
            case RefusedError():
                cause = error.cause
            case StoreError():
                cause, reason = Cause.STORE, sentences.NO_STORE.format(error=error)
            case ClassifierError():
                cause, reason = Cause.CLASSIFIER, sentences.NO_CLASSIFIER.format(error=error)
            case PrincipalMismatchError():
                cause = Cause.WRONG_PERSON
            case ConfirmationError():
                cause = Cause.CONFIRMATION
        return cls(cause, reason, call, error.action or None)


Ending = Executed | Failed | Interrupted | Refused


@dataclass(frozen=True)
class Several:
    """Calls that ran in order, up to the first that didn't succeed."""

    call: Call
    endings: tuple[Ending, ...]
    """Of the calls that were tried. The others never started."""

    @property
    def succeeded(self) -> bool:
        return len(self.endings) == len(self.call.each) and isinstance(self.endings[-1], Executed)


Outcome = Ending | Several | Planned | Held | Scheduled | NeedsInput
