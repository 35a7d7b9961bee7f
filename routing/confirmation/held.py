"""A held call and the steps that it can take, as pure functions."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from enum import StrEnum

from routing import sentences
from routing.calls import Call
from routing.errors import (
    ConfirmationConflictError,
    ConfirmationExpiredError,
    PrincipalMismatchError,
)
from routing.people import Origin


class State(StrEnum):
    PENDING = "pending"
    AWAITING = "awaiting approval"
    CONFIRMED = "confirmed"
    """Handed to the runner, once."""
    REJECTED = "rejected"
    DENIED = "denied"
    EXPIRED = "expired"
    SUPERSEDED = "superseded"
    REVOKED = "revoked"
    REFUSED = "refused"


@dataclass(frozen=True)
class Approver(Origin):
    """Someone who approves several calls. A service passes it on as the `Origin` that it is."""

    calls: frozenset[str] = frozenset()
    """The ids of those calls that they may approve."""

    @classmethod
    def of(cls, origin: Origin, calls: Iterable[Call]) -> "Approver":
        return cls(**vars(origin), calls=frozenset(call.id for call in calls))

    @property
    def origin(self) -> Origin:
        return Origin(**{field.name: getattr(self, field.name) for field in fields(Origin)})


@dataclass(frozen=True)
class HeldCall:
    """Stored, so its fields are a lasting format."""

    call: Call
    deadline: float
    quorum: int = 0
    """With several calls, the largest of their own."""
    approval_seconds: float = 3600
    state: State = State.PENDING
    settled_by: str = ""
    """An account; empty when nobody did."""
    cards: tuple[str, ...] = ()
    """The addresses of its card and, if approvers are asked elsewhere, of theirs."""
    reason: str = ""
    """Why it was refused, for whoever took the step that ended it."""

    @property
    def is_open(self) -> bool:
        return self.state in (State.PENDING, State.AWAITING)

    @property
    def missing(self) -> int:
        """How many more people must approve, at the least."""
        return max(self._lacks(call) for call in self.call.each)

    @property
    def unapproved(self) -> list[Call]:
        return [call for call in self.call.each if self._lacks(call) > 0]

    def _lacks(self, call: Call) -> int:
        return (call.quorum if self.call.then else self.quorum) - len(call.approvers)

    def check_open(self, now: float) -> None:
        if self.state is State.EXPIRED or (self.is_open and now >= self.deadline):
            raise ConfirmationExpiredError(sentences.EXPIRED)
        if not self.is_open:
            raise ConfirmationConflictError(sentences.ALREADY_SETTLED.format(state=self.state))

    def check_requester(self, principal: str) -> None:
        if principal != self.call.origin.principal:
            error = PrincipalMismatchError(sentences.ONLY_REQUESTER)
            raise error.about(self.call.action, self.call.id)

    def confirmed(self, principal: str, now: float) -> "HeldCall":
        self.check_requester(principal)
        if self.state is not State.PENDING:
            raise ConfirmationConflictError(sentences.ALREADY_CONFIRMED)
        step = replace(self, call=replace(self.call, confirmed=True))
        if self.quorum:
            return replace(step, state=State.AWAITING, deadline=now + self.approval_seconds)
        return step.ended(State.CONFIRMED, self.call.origin.account)

    def approved(self, approver: Origin) -> "HeldCall":
        if approver.principal == self.call.origin.principal:
            raise PrincipalMismatchError(sentences.OWN_REQUEST)
        if self.state is not State.AWAITING:
            raise ConfirmationConflictError(sentences.NOT_YET_CONFIRMED)
        if any(approver.principal == earlier.principal for earlier in self.call.approved_by):
            raise ConfirmationConflictError(sentences.ALREADY_APPROVED)
        counted = {call.id for call in self.unapproved}
        if isinstance(approver, Approver):
            counted, approver = counted & approver.calls, approver.origin
        if not counted:
            raise ConfirmationConflictError(sentences.APPROVAL_NOT_NEEDED)
        calls = [
            replace(call, approvers=(*call.approvers, approver)) if call.id in counted else call
            for call in self.call.each
        ]
        step = replace(self, call=Call.joined(calls))
        if step.unapproved:
            return step
        return step.ended(State.CONFIRMED, approver.account)

    def rejected(self, principal: str) -> "HeldCall":
        self.check_requester(principal)
        return self.ended(State.REJECTED, self.call.origin.account)

    def ended(self, state: State, by: str) -> "HeldCall":
        return replace(self, state=state, settled_by=by)

    def without_arguments(self) -> "HeldCall":
        return replace(self, call=self.call.without_arguments())
