"""Bringing alerts' cards up to date: one at a time on each platform, whatever the replicas.

An alert is only ever stored, and its card is drawn from the store when its turn comes. So a
thousand changes make one edit, and an outage ends with each card as it should then be.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import structlog

from adapters.cards.alerts import alert_card
from adapters.conversation.outbox import Outbox, Outgoing
from adapters.platform import DeliveryError, Platform
from routing import limits
from routing.alerts import AlertCard
from routing.calls import new_id
from routing.earlier import EarlierCall
from routing.errors import StoreError
from routing.people import TERMINAL, platform_of
from routing.store.alerts import KEPT_SECONDS, AlertStore
from routing.store.connection import Store
from routing.store.threads import Threads

log = structlog.get_logger()
# Slack allows a post a second in a channel, and 50 edits a minute. People's cards need them too.
POST_SECONDS = 1.5
EDIT_SECONDS = 2.0
STORM_EDIT_SECONDS = 5.0
POLL_SECONDS = 1.0
RETRY_SECONDS = 5.0
REFUSED_RETRY_SECONDS = 300.0


@dataclass(kw_only=True)
class AlertCards:
    alert_store: AlertStore
    store: Store
    threads: Threads
    outbox: Outbox
    platforms: Mapping[str, Platform]
    _changed: dict[str, asyncio.Event] = field(default_factory=lambda: defaultdict(asyncio.Event))
    _stopping: bool = False

    async def changed(self, queue: str) -> None:
        """Have a queue's cards shown without waiting for the next look at it."""
        if platform_of(queue) == TERMINAL:  # Before the prompt comes back.
            await self.show_due(queue)
        else:
            self._changed[queue].set()

    async def keep_showing(self, queue: str) -> None:
        """Until `stop`."""
        changed = self._changed[queue]
        was_away = False
        while not self._stopping:
            changed.clear()
            try:
                if was_away:  # Whoever posted a card just as Redis went gets the time to say so.
                    await self.store.now()
                    await asyncio.sleep(POLL_SECONDS)
                wait, was_away = await self.show_due(queue), False
            except StoreError:
                wait, was_away = POLL_SECONDS, True
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), wait)

    def stop(self) -> None:
        self._stopping = True
        for changed in self._changed.values():
            changed.set()

    async def show_due(self, queue: str) -> float:
        """Show cards while it is this process's turn. Returns the seconds until another look."""
        while not self._stopping:
            token = new_id()
            id, wait = await self.alert_store.take_turn(queue, token)
            if not id:
                return min(wait or POLL_SECONDS, POLL_SECONDS)
            renewing = asyncio.create_task(self._renew(queue, token))
            pause = 0.0
            try:
                pause = await self._try_showing(queue, id)
            finally:
                renewing.cancel()
                await self.alert_store.keep_turn(queue, token, _paced(queue, pause))
        return 0

    async def pin(self, thread: str, card: AlertCard) -> None:
        """Make the card's values the context of a thread."""
        await self.threads.pin(thread, EarlierCall(card.id, "", card.values), KEPT_SECONDS)

    async def _renew(self, queue: str, token: str) -> None:
        while True:
            await asyncio.sleep(limits.LEASE_SECONDS / 10)
            with suppress(StoreError):
                await self.alert_store.keep_turn(queue, token, limits.LEASE_SECONDS)

    async def _try_showing(self, queue: str, id: str) -> float:
        """Returns how long the platform is then left alone."""
        retry = REFUSED_RETRY_SECONDS
        try:
            if card := await self.alert_store.get(id):
                return await self._show(card)
            log.error("record.unreadable", kind="alert-card", id=id)
        except StoreError:
            raise
        except DeliveryError as error:
            log.warning("alert.undelivered", card=id, reason=str(error), permanent=error.permanent)
            if not error.permanent:
                retry = RETRY_SECONDS
        except Exception:
            log.exception("alert.crashed", card=id)
        await self.alert_store.put_off(queue, id, retry)
        return POST_SECONDS

    async def _show(self, card: AlertCard) -> float:
        destination, drawn = card.destination, alert_card(card)
        digest = self.store.sealer.blind(Outgoing("", card=drawn).dump().decode())
        address, pause = card.address, 0.0
        if not address:
            channel = self.platforms[platform_of(destination.channel)].locate(destination.channel)
            address, pause = await self.outbox.attempt(channel, drawn, edit=False), POST_SECONDS
        elif digest != card.digest or platform_of(address) == TERMINAL:  # There it has scrolled.
            address, pause = await self.outbox.attempt(address, drawn, edit=True), EDIT_SECONDS
        await self._record(replace(card, address=address, digest=digest))
        return pause

    async def _record(self, card: AlertCard) -> None:
        """Waits for Redis, since a card that it doesn't know of would be posted again."""
        rest = _paced(card.destination.queue, STORM_EDIT_SECONDS if card.is_storm else 0)
        while True:
            with suppress(StoreError):
                await self.pin(card.address, card)
                await self.alert_store.shown(card, rest)
                return
            await asyncio.sleep(POLL_SECONDS / 10)


def _paced(queue: str, seconds: float) -> float:
    return 0 if platform_of(queue) == TERMINAL else seconds
