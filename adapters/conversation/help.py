"""`help`: what the person who asks may run there."""

import re

from adapters.cards import help
from adapters.cards.model import Card
from adapters.cards.paging import ROWS
from routing.interpretation.exact import canonical
from routing.people import Origin
from routing.policy.gate import Gate
from routing.small_talk import without_opening

_HELP = re.compile(r"help(?: +(?:(\d{1,4})|([\w-]+)))?")
_CAPABILITIES = re.compile(r"|what (?:else )?can (?:you|i) (?:do|run)(?: here| for me)?|help me")


class Help:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    async def asked_for(self, origin: Origin, words: str) -> Card | None:
        """The help that a message asks for, if it does."""
        words = without_opening(words)
        if _CAPABILITIES.fullmatch(words):
            return await self.page(origin, 1)
        match = _HELP.fullmatch(words)
        if match is None:
            return None
        page, subject = match.groups()
        if subject is None:
            return await self.page(origin, int(page or 1))
        return await self._about(origin, canonical(subject))

    async def page(self, origin: Origin, page: int) -> Card:
        return help.help_card(await self._gate.permitted(origin), page)

    async def _about(self, origin: Origin, subject: str) -> Card:
        if found := await self._gate.permitted(origin, [subject]):
            return help.action_card(found[0], self._gate.policy)
        permitted = await self._gate.permitted(origin)
        alike = [action for action in permitted if subject in action.name]
        return help.help_card(alike[:ROWS] or permitted, 1)
