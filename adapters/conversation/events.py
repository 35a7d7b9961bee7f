"""The conversation: each event is claimed, handed to its handler, and answered."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import structlog

from adapters.cards import notices
from adapters.cards.model import Card
from adapters.conversation.handlers import Handlers
from adapters.conversation.outbox import Outbox, Outgoing
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Reply
from adapters.platform import Click, DeliveryError, Event, Message, Submission
from routing import limits
from routing.calls import Request
from routing.errors import (
    Cause,
    ConfirmationError,
    ConfirmationExpiredError,
    PrincipalMismatchError,
    RefusedError,
    SaysoError,
    StoreError,
)
from routing.people import Origin
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.store.claims import Claim, Claims, UnsureClaimError
from routing.store.connection import TIMEOUT_SECONDS, Store

log = structlog.get_logger()
STRANGER_SECONDS = 60
_RATE_WARNINGS = 3
Read = Callable[[], Awaitable[Event]]


@dataclass(kw_only=True)
class Conversation:
    gate: Gate
    handlers: Handlers
    presenter: Presenter
    outbox: Outbox
    claims: Claims
    recorder: Recorder
    store: Store
    requests_per_minute: int
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

    @property
    def in_flight(self) -> int:
        return len(self._tasks)

    async def receive(self, key: str, origin: Origin, read: Read) -> asyncio.Task[None] | None:
        """The `Receiver` that platforms call."""
        try:
            note = Outgoing(origin.address).dump()
            claim = await self.claims.claim(f"{origin.mode}:{key}", origin.account, note)
        except UnsureClaimError as unsure:
            self.recorder.count("unclaimed")
            return self.spawn(unsure.claim, self._turn_away(origin, read, unsure))
        return self.spawn(claim, self._answer(claim, read)) if claim else None

    def spawn(self, claim: Claim | None, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Do a claim's work in the background, and close the claim once it is answered."""
        task = asyncio.create_task(self._see_through(claim, work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def drain(self, seconds: float) -> None:
        """Let work in flight finish, then cancel what is left and give its claims to the sweep."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._tasks:
                    await asyncio.wait(self._tasks)
        if unfinished := list(self._tasks):
            for task in unfinished:
                task.cancel()
            await asyncio.wait(unfinished, timeout=TIMEOUT_SECONDS)
            with suppress(StoreError):
                await self.claims.abandon()

    async def _see_through(self, claim: Claim | None, work: Coroutine[Any, Any, None]) -> None:
        structlog.contextvars.bind_contextvars(event_id=claim and claim.id)
        try:
            await work
        except Exception as error:
            # Unanswered, so left for the sweep, which tells the person once the lease lapses.
            if isinstance(error, SaysoError):
                log.warning("request.unanswered", reason=str(error))
            else:
                log.exception("request.crashed")
            if claim:
                self.claims.release(claim)
        else:
            if claim:
                await self.claims.close(claim)

    async def _turn_away(self, origin: Origin, read: Read, error: StoreError) -> None:
        reply = Reply(self.outbox, self.claims, None, origin.address)
        await _tell(await read(), reply, notices.unavailable(error))

    async def _answer(self, claim: Claim, read: Read) -> None:
        event = await read()
        if claim.this_minute > self.requests_per_minute + _RATE_WARNINGS:
            self.recorder.count("dropped")
            return
        reply = Reply(self.outbox, self.claims, claim, event.origin.address)
        origin = event.origin
        try:
            self._check_load(claim)
            origin = await self.gate.identify(origin)
            await self.gate.admit(origin)
            request = _as_request(event, claim, origin, admitted=True)
            await self.handlers.handle(self.presenter.turn(request, reply), event)
        except DeliveryError as error:
            log.warning("interaction.undelivered", reason=str(error))
        except SaysoError as error:
            await self._refuse(event, _as_request(event, claim, origin), reply, error)
            if reply.is_deciding and isinstance(error, StoreError):
                raise  # Redis may have taken the step all the same, so a sweep checks the card.
        finally:
            await reply.stop_progress()

    def _check_load(self, claim: Claim) -> None:
        if claim.this_minute > self.requests_per_minute:
            raise RefusedError(Cause.RATE, notices.OVER_RATE.format(rate=self.requests_per_minute))
        if self.in_flight > limits.IN_FLIGHT:
            raise RefusedError(Cause.LOAD, notices.OVERLOADED)

    async def _refuse(
        self, event: Event, request: Request, reply: Reply, error: SaysoError
    ) -> None:
        if isinstance(error, PrincipalMismatchError):
            reason = notices.WRONG_PERSON.format(error=error, principal=request.origin.principal)
            error = PrincipalMismatchError(reason).about(error.action, error.call_id)
        if isinstance(error, RefusedError | PrincipalMismatchError):
            refused = await self.recorder.refuse(error, request)
            if refused.cause is Cause.STRANGER and isinstance(event, Message):
                name = f"told:{request.origin.account}"
                if not await self.store.once(name, STRANGER_SECONDS):
                    return
        elif not isinstance(error, ConfirmationError):
            log.error("request.failed", reason=str(error))
        if isinstance(error, ConfirmationExpiredError) and isinstance(event, Click):
            # Buttons that look live and aren't are taken away.
            reply.take_over(event.origin.address)
            await reply.show(notices.expired(error))
        await _tell(event, reply, notices.could_not(error))


def _as_request(event: Event, claim: Claim, origin: Origin, *, admitted: bool = False) -> Request:
    text, sent_at = (event.text, event.sent_at) if isinstance(event, Message) else ("", time.time())
    return Request(
        origin,
        text,
        id=claim.id,
        sent_at=sent_at,
        mentions={} if isinstance(event, Click) else event.mentions,
        thread=event.thread,
        exchange=event.exchange,
        admitted=admitted,
    )


async def _tell(event: Event, reply: Reply, card: Card) -> None:
    """Answer a message with a card; answer a click or a form privately."""
    if isinstance(event, Message):
        await reply.show(card)
        return
    with suppress(DeliveryError):
        if isinstance(event, Submission):
            await event.interaction.review({})
        await event.interaction.notify(card)
