"""Every error here has a message that is written for people and safe to show them."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum
from typing import Self


class Cause(StrEnum):
    """Why a call didn't run, or was cut short. The audit trail stores the values."""

    STRANGER = "stranger"
    ALLOWLIST = "allowlist"
    MODE = "mode"
    CHANNEL = "channel"
    ACCESS = "access"
    APPROVAL = "approval"
    APPROVAL_LAPSED = "lapse"
    REDEFINED = "changed"

    PAUSED = "paused"
    BUSY = "busy"
    DIRECTORY = "directory"
    STORE = "store"
    SERVER_DOWN = "down"

    NO_ACTION = "no action"
    INVALID = "invalid"
    CLASSIFIER = "classifier"
    UNCONFIRMED = "unconfirmed"
    CONFIRMATION = "confirmation"
    WRONG_PERSON = "principal"
    FORM_EXPIRED = "late"
    LIMIT = "limit"
    RATE = "rate"
    LOAD = "load"
    MISSED = "missed"
    RESTARTED = "restarted"
    CLAIM_LOST = "lapsed"
    PROCESS_GONE = "lease"
    TIME_LIMIT = "time"
    EARLIER_CALL = "earlier call"

    @property
    def passing(self) -> bool:
        """Whether the same call may be allowed in a moment, so that a held one stays open."""
        return self in {Cause.PAUSED, Cause.BUSY, Cause.DIRECTORY, Cause.STORE, Cause.SERVER_DOWN}

    @property
    def lasting(self) -> bool:
        """Whether only a change of rules could allow the call, so that its schedule stops."""
        return self in {
            Cause.STRANGER,
            Cause.ALLOWLIST,
            Cause.MODE,
            Cause.CHANNEL,
            Cause.ACCESS,
            Cause.APPROVAL,
            Cause.APPROVAL_LAPSED,
            Cause.REDEFINED,
        }


class SaysoError(Exception):
    """The root of our errors."""

    action = ""
    call_id = ""

    def about(self, action: str, call_id: str = "") -> Self:
        """Say what was refused, for the audit trail."""
        self.action, self.call_id = action, call_id
        return self


class SetupError(SaysoError):
    """Settings or actions that the bot can't start with. The message names the fix."""


class ActionError(SaysoError):
    """Raise this in an action to fail with a message that the requester sees."""


class InvalidValueError(SaysoError):
    """A value doesn't fit its parameter. The message says why and never repeats the value."""


class ClassifierError(SaysoError):
    """The classifier gave no usable answer."""


class DirectoryError(SaysoError):
    """A platform couldn't say who someone is."""


class StoreError(SaysoError):
    """Redis didn't answer, or didn't take a write."""


class UnreadableRecordError(SaysoError):
    """A stored record was sealed with an unknown key or format, or was tampered with."""


class RefusedError(SaysoError):
    """A call may not go ahead. It ends as the outcome `Refused`."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = Cause(cause)


class ConfirmationError(SaysoError):
    """A held call couldn't take the step asked of it, and nothing changed."""


class PrincipalMismatchError(ConfirmationError):
    """The step isn't this person's to take."""


class ConfirmationExpiredError(ConfirmationError):
    """The deadline has passed, or there is no such call."""


class ConfirmationConflictError(ConfirmationError):
    """The call has already moved on."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that suggests the nearest name; or nothing."""
    nearest = get_close_matches(name, list(known), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""
