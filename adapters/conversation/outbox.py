"""Getting cards to people: now if the platform takes them, else by a later sweep."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import structlog
from pydantic import Field, TypeAdapter

from adapters.cards import notices
from adapters.cards.model import Card
from adapters.platform import DeliveryError, Platform
from routing import limits
from routing.calls import Call, new_id
from routing.people import card_at, platform_of
from routing.store.claims import Claim, Claims
from routing.store.records import decode

log = structlog.get_logger()


@dataclass(frozen=True)
class Outgoing:
    """A card to show, and where. Stored as a claim's note, so its fields are a lasting format."""

    address: str
    edit: bool = False
    card: Card | None = None
    """`None` until there is something better to say than that the request was interrupted."""
    held: str = ""
    """The id of an open call that the card shows; by the time of a sweep it may have moved on."""
    deciding: Annotated[Call | None, Field(alias="settling")] = None
    step: str = ""
    """A decision on that held call which may or may not have been taken."""
    running: Call | None = None
    """Several calls that were about to run. The claim's record says how far they got."""
    if_refused: "Outgoing | None" = None
    """Sent instead if the platform will never take the card."""

    @property
    def edits(self) -> str:
        return card_at(self.address) if self.edit else ""

    def dump(self) -> bytes:
        return _OUTGOING.dump_json(self, by_alias=True)

    @staticmethod
    def load(note: bytes) -> "Outgoing":
        return decode(_OUTGOING, note)


_OUTGOING = TypeAdapter(Outgoing)


class Outbox:
    def __init__(self, platforms: Mapping[str, Platform], claims: Claims) -> None:
        self._platforms = platforms
        self._claims = claims

    async def send(self, outgoing: Outgoing) -> str | None:
        """Show a card, or leave it for a sweep. Returns the card's address if it was shown."""
        if not outgoing.edits:
            return await self.send_noted(outgoing)
        # Noted first, so that it outlives a crash and no older edit is retried on top of it.
        claim = await self.note(outgoing)
        address = await self.send_noted(outgoing)
        await self._claims.close(claim)
        return address

    async def note(self, outgoing: Outgoing) -> Claim:
        """Have a sweep make this edit after one lease, unless a newer edit comes first."""
        claim = Claim(new_id(), platform_of(outgoing.address))
        await self._claims.leave(claim, outgoing.dump(), outgoing.edits, limits.LEASE_SECONDS)
        return claim

    async def send_noted(self, outgoing: Outgoing) -> str | None:
        """`send`, for a caller whose own claim covers a crash."""
        try:
            return await self.deliver(outgoing)
        except DeliveryError as error:
            platform = platform_of(outgoing.address)
            if platform in self._platforms:
                log.warning("card.undelivered", reason=str(error), permanent=False)
            await self._claims.leave(Claim(new_id(), platform), outgoing.dump(), outgoing.edits)
            return None

    async def deliver(self, outgoing: Outgoing) -> str | None:
        """Try once. Raises `DeliveryError` if it is worth trying again."""
        if outgoing.card is None or not outgoing.address:
            return None
        try:
            return await self.attempt(outgoing.address, outgoing.card, edit=outgoing.edit)
        except DeliveryError as error:
            if not error.permanent:
                raise
            log.warning("card.undelivered", reason=str(error), permanent=True)
        if outgoing.if_refused:
            await self.send(outgoing.if_refused)
        return None

    async def attempt(self, address: str, card: Card, *, edit: bool) -> str:
        """Show a card and return its address, or raise `DeliveryError`."""
        platform = self._platforms.get(platform_of(address))
        if platform is None:
            raise DeliveryError(notices.NOT_CONNECTED)
        if edit:
            try:
                await platform.edit(address, card)
            except DeliveryError as error:
                if not error.permanent:
                    raise
            else:
                return address
        # Also the way round a card that has been deleted, or can no longer be edited.
        return await platform.post(address, card)
