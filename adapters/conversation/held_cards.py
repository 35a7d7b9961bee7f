"""Keeping the cards of a held call true to its state, wherever they were posted."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

from adapters.cards import calls
from adapters.conversation.outbox import Outbox, Outgoing
from routing.confirmation.held import HeldCall, State
from routing.confirmation.service import ConfirmationService, RedisConfirmationService
from routing.errors import ConfirmationError, StoreError
from routing.people import Origin, card_at
from routing.store.connection import Store
from routing.store.threads import Threads

_LOCK_SECONDS = 10


@dataclass(frozen=True, kw_only=True)
class HeldCards:
    service: ConfirmationService
    store: Store
    threads: Threads
    outbox: Outbox

    async def update(self, held: HeldCall) -> None:
        id = held.call.id if held.is_open else ""
        for address in held.cards:
            card = calls.held_card(held, for_approvers=address in held.cards[1:])
            await self.outbox.send(Outgoing(address, edit=True, card=card, held=id))
        if not held.is_open and held.state is not State.CONFIRMED:
            with suppress(StoreError):
                await self.threads.call_off(held.call.id)

    async def note_overdue(self) -> None:
        """Before calls are expired, so that a crash just after can't leave their buttons."""
        if isinstance(self.service, RedisConfirmationService):
            for held in await self.service.overdue():
                card = calls.held_card(held.ended(State.EXPIRED, ""))
                for address in held.cards:
                    await self.outbox.note(Outgoing(address, edit=True, card=card))

    async def attach(self, id: str, card: str | None) -> None:
        # A quick click can settle the call first, and knows its own card's address.
        with suppress(ConfirmationError, StoreError):
            if card:
                await self.service.attach(id, card)

    async def still_open(self, id: str) -> HeldCall | None:
        try:
            return await self.service.get(id)
        except ConfirmationError:
            return None

    @asynccontextmanager
    async def in_order(self, id: str) -> AsyncIterator[HeldCall]:
        """Several people act on a call with approvals; their edits must land in their order."""
        held, lock = await self.service.get(id), f"editing:{id}"
        while held.quorum and not await self.store.once(lock, _LOCK_SECONDS):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        try:
            yield held
        finally:
            if held.quorum:
                with suppress(StoreError):
                    await self.store.delete(lock)


def with_clicked(held: HeldCall, clicker: Origin) -> HeldCall:
    """A click brings the freshest address of its card, which may not have been attached yet."""
    if not clicker.address:  # From a list, which is none of the call's cards.
        return replace(held, cards=held.cards or (held.call.origin.address,))
    # A private thread shares its channel with an approval channel that is its parent.
    theirs = card_at(clicker.address) in map(card_at, held.cards[1:])
    if clicker.channel == held.call.origin.channel and not theirs:
        return replace(held, cards=(clicker.address, *held.cards[1:]))
    own = held.cards[0] if held.cards else held.call.origin.address
    others = [card for card in held.cards[1:] if card_at(card) != card_at(clicker.address)]
    return replace(held, cards=(own, *others, clicker.address))
