"""Every error here has a message that is written for people and safe to show them."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self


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
    """A call may not go ahead. `cause` is one of a few fixed words, for the audit trail."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause

    @property
    def passing(self) -> bool:
        """Whether the same call may be allowed in a moment."""
        return self.cause in {"paused", "busy", "directory", "store"}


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
