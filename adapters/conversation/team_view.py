"""The team's view: which message or click asks for `pending`, `schedules` or `history`."""

import re
from dataclasses import dataclass

from adapters.cards import team
from adapters.cards.model import Card
from adapters.conversation.history import HistoryAnswers
from adapters.conversation.pending import Pending
from adapters.conversation.reply import Turn
from adapters.conversation.schedule_cards import ScheduleCards
from adapters.platform import Click
from routing.calls import Request
from routing.history.lists import cancelled_subject, is_about, list_asked_for
from routing.people import Origin
from routing.policy.gate import Gate
from routing.small_talk import without_opening

TEAM_BUTTONS = ("pending", "schedules", "review", "decide", "older", "postin")
_LIST_REQUEST = re.compile(r"(pending|schedules)(?: +(\d{1,4}))?")


@dataclass(frozen=True, kw_only=True)
class TeamView:
    gate: Gate
    pending: Pending
    history: HistoryAnswers
    schedule_cards: ScheduleCards

    async def asked_for(self, request: Request, words: str) -> Card | None:
        """The list that a message asks for, if it does. `words` is its text, in lower case."""
        words = without_opening(words)
        if match := _LIST_REQUEST.fullmatch(words):
            return await self._page(request.origin, match[1], int(match[2] or 1))
        if name := list_asked_for(words, self.gate.allowed):
            return await self._page(request.origin, name, 1)
        if subject := cancelled_subject(words, self.gate.allowed):
            viewer = request.origin
            listed = await self.schedule_cards.listed_for(viewer)
            own = (each.call for each in listed if each.call.origin.principal == viewer.principal)
            if any(is_about(subject, call) for call in own):
                return team.schedules_card(listed, viewer, 1)
        return await self.history.asked_for(request, words)

    async def click(self, turn: Turn, click: Click, verb: str, id: str, index: int) -> None:
        """What these buttons show depends on who reads it, so it goes to the clicker alone."""
        match verb:
            case "postin":
                await self.schedule_cards.move(id, turn.origin, in_channel=bool(index))
                return
            case "review":
                card = await self.pending.review(id, turn.origin)
            case "decide":
                card = await self.pending.decide(turn, id, index)
            case "older":
                card = await self.history.older(id, turn.origin)
            case _:
                card = await self._page(turn.origin, verb, int(id))
        await click.interaction.notify(card)

    async def _page(self, viewer: Origin, name: str, page: int) -> Card:
        if name == "pending":
            return await self.pending.page(viewer, page)
        return team.schedules_card(await self.schedule_cards.listed_for(viewer), viewer, page)
