"""Where held calls are kept: the contract, and its implementation on Redis."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from routing import limits, sentences
from routing.calls import Call
from routing.confirmation.held import HeldCall, State
from routing.errors import Cause, ConfirmationConflictError, ConfirmationExpiredError, RefusedError
from routing.people import Origin
from routing.store.connection import Store
from routing.store.records import Records, Stored, Swapped


class ConfirmationService(Protocol):
    """Keeps held calls, and runs nothing itself.

    Each step is atomic, and returns the call as it now stands, arguments included. Exactly one
    caller ever gets a call back as `CONFIRMED`. A step on a call that is past its deadline or
    unknown raises `ConfirmationExpiredError`; on a settled one, `ConfirmationConflictError`.
    `HeldCall` has the rules of each step, and `routing.testing` a suite that checks them.
    """

    async def open(
        self, call: Call, seconds: float, quorum: int = 0, approval_seconds: float = 3600
    ) -> HeldCall:
        """Hold a call under its own id."""

    async def get(self, id: str) -> HeldCall: ...

    async def attach(self, id: str, card: str) -> HeldCall:
        """Remember the address of a card that shows the call."""

    async def confirm(self, id: str, principal: str) -> HeldCall: ...

    async def reject(self, id: str, principal: str) -> HeldCall: ...

    async def approve(self, id: str, approver: Origin) -> HeldCall:
        """Count an approval. The caller has checked that this is an approver."""

    async def end(self, id: str, state: State, by: str) -> HeldCall:
        """Settle a call without running it. The caller has checked who may."""

    async def pending(self, principal: str | None = None) -> list[HeldCall]:
        """The open calls of one principal, or of all."""

    async def expire(self) -> list[HeldCall]:
        """Settle some of the calls past their deadline; each is returned to one caller only."""


class RedisConfirmationService:
    """Each call is one sealed record, so none of it can be read or altered without the key."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._records = Records(store, "held", HeldCall)

    async def open(
        self, call: Call, seconds: float, quorum: int = 0, approval_seconds: float = 3600
    ) -> HeldCall:
        now = await self._store.now()
        held = HeldCall(call, now + seconds, quorum, approval_seconds)
        swapped = await self._write(None, held, now, limit=limits.PENDING_PER_PERSON)
        if swapped == "full":
            raise RefusedError(Cause.LIMIT, sentences.TOO_MANY_HELD)
        if swapped != "ok":
            raise ConfirmationConflictError(sentences.HELD_BEFORE)
        return held

    async def get(self, id: str) -> HeldCall:
        return (await self._open(id)).record

    async def attach(self, id: str, card: str) -> HeldCall:
        return await self._step(id, lambda held, _: replace(held, cards=(*held.cards, card)))

    async def confirm(self, id: str, principal: str) -> HeldCall:
        return await self._step(id, lambda held, now: held.confirmed(principal, now))

    async def reject(self, id: str, principal: str) -> HeldCall:
        return await self._step(id, lambda held, _: held.rejected(principal))

    async def approve(self, id: str, approver: Origin) -> HeldCall:
        return await self._step(id, lambda held, _: held.approved(approver))

    async def end(self, id: str, state: State, by: str) -> HeldCall:
        return await self._step(id, lambda held, _: held.ended(state, by))

    async def pending(self, principal: str | None = None) -> list[HeldCall]:
        found = await self._records.owned(principal)
        return [s.record for s in found if s.record.is_open and s.now < s.record.deadline]

    async def overdue(self) -> list[HeldCall]:
        """What `expire` is about to settle."""
        return [stored.record for stored in await self._overdue()]

    async def _overdue(self) -> list[Stored[HeldCall]]:
        due = await self._records.due()
        return [s for s in due if s.record.is_open and s.now >= s.record.deadline]

    async def expire(self) -> list[HeldCall]:
        due = await self._overdue()
        ended = [stored.record.ended(State.EXPIRED, "") for stored in due]
        writes = (self._write(old, new, old.now) for old, new in zip(due, ended, strict=True))
        swaps = await asyncio.gather(*writes)
        return [held for held, swapped in zip(ended, swaps, strict=True) if swapped == "ok"]

    async def _open(self, id: str) -> Stored[HeldCall]:
        if (stored := await self._records.get(id)) is None:
            raise ConfirmationExpiredError(sentences.NO_SUCH_CALL)
        stored.record.check_open(stored.now)
        return stored

    async def _step(self, id: str, step: Callable[[HeldCall, float], HeldCall]) -> HeldCall:
        # A lost swap means that another step won or time ran out, which the next read shows.
        while True:
            old = await self._open(id)
            new = step(old.record, old.now)
            if await self._write(old, new, old.now, before=old.record.deadline) == "ok":
                return new

    async def _write(
        self,
        old: Stored[HeldCall] | None,
        new: HeldCall,
        now: float,
        before: float | None = None,
        limit: int | None = None,
    ) -> Swapped:
        # The record outlives its deadline, for the sweep to find and for late clicks to be told.
        return await self._records.swap(
            new.call.id,
            new.call.origin,
            old,
            new if new.is_open else new.without_arguments(),
            due=new.deadline if new.is_open else None,
            ttl=limits.CLAIM_SECONDS + (new.deadline - now if new.is_open else 0),
            before=before,
            limit=limit,
            # The deadline holds without it, and a refusal would lose the update of the card.
            durable=new.state is not State.EXPIRED,
        )
