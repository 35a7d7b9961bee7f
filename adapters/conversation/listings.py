"""`help`, `pending` and `schedules`: what the person who asks may see there."""

import re

from adapters.cards import lists
from adapters.cards.model import Card
from routing.confirmation.service import ConfirmationService
from routing.interpretation.exact import canonical
from routing.people import Origin
from routing.policy.gate import Gate
from routing.store.schedules import Schedules

LISTS = ("help", "pending", "schedules")
_LIST_REQUEST = re.compile(r"(help|pending|schedules)(?: +(?:(\d{1,4})|([\w-]+)))?")
_CAPABILITIES = re.compile(r"|what (?:else )?can (?:you|i) (?:do|run)(?: here| for me)?|help me")


class Listings:
    def __init__(self, gate: Gate, service: ConfirmationService, schedules: Schedules) -> None:
        self._gate = gate
        self._service = service
        self._schedules = schedules

    async def asked_for(self, origin: Origin, words: str) -> Card | None:
        """The list that a message asks for, if it does."""
        if _CAPABILITIES.fullmatch(words):
            return await self.page(origin, "help", 1)
        match = _LIST_REQUEST.fullmatch(words)
        if match is None:
            return None
        name, page, subject = match.groups()
        if subject is None:
            return await self.page(origin, name, int(page or 1))
        if name == "help":
            return await self._help(origin, canonical(subject))
        return None

    async def page(self, origin: Origin, name: str, page: int) -> Card:
        if name == "pending":
            return lists.pending_card(await self._service.pending(origin.principal), origin, page)
        if name == "schedules":
            return lists.schedules_card(await self._schedules.owned(origin.principal), origin, page)
        return lists.help_card(await self._gate.permitted(origin), page)

    async def _help(self, origin: Origin, subject: str) -> Card:
        if found := await self._gate.permitted(origin, [subject]):
            return lists.action_card(found[0], self._gate.policy)
        permitted = await self._gate.permitted(origin)
        alike = [action for action in permitted if subject in action.name]
        return lists.help_card(alike[: lists.PAGE] or permitted, 1)
