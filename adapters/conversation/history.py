"""`history`, and questions about the past in a person's own words."""

from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import TypeAdapter

from adapters.cards import team
from adapters.cards.model import Card
from routing.actions.model import Effect
from routing.calls import Request, new_id
from routing.errors import ClassifierError, InvalidValueError
from routing.history.periods import Period, read_period
from routing.history.questions import HistoryQuestion, read_question
from routing.history.search import History, Search
from routing.interpretation.requests.classifying import SURE
from routing.people import Origin
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.store.audit import Audit
from routing.store.connection import Store
from routing.store.records import decode
from routing.text import normalise

_SEARCH = TypeAdapter(Search)
_KEPT_SECONDS = 86_400


@dataclass(frozen=True, kw_only=True)
class HistoryAnswers:
    gate: Gate
    pipeline: DispatchPipeline
    audit: Audit
    store: Store

    async def asked_for(self, request: Request, words: str) -> Card | None:
        question = read_question(words, self.gate.allowed)
        if question is None or (question.is_vague and await self._is_for_an_action(request)):
            return None
        try:
            search = await self._search(request, question)
        except InvalidValueError as error:
            return team.unreadable_period(str(error))
        return await self._page(search, request.origin)

    async def older(self, id: str, viewer: Origin) -> Card:
        kept = await self.store.get(f"history:{id}")
        if kept is None:
            return team.OLD_LIST
        return await self._page(decode(_SEARCH, kept), viewer)

    async def _is_for_an_action(self, request: Request) -> bool:
        try:
            reading = await self.pipeline.read(request)
        except ClassifierError:
            return False
        if reading.action is None or reading.action_confidence < SURE:
            return False
        return self.gate.catalog[reading.action].effect is Effect.READ

    async def _search(self, request: Request, question: HistoryQuestion) -> Search:
        period = Period()
        if question.time_words:
            now = datetime.fromtimestamp(request.sent_at, await self.gate.zone(request.origin))
            period = read_period(question.time_words, now)
        mentioned = {normalise(name).lower(): who for name, who in request.mentions.items()}
        people = [request.origin.principal] if question.own else []
        for name in mentioned.keys() & question.doers:
            people.append((await self.gate.identify(Origin(mentioned[name].account))).principal)
        unknown = [name for name in question.doers if name not in mentioned]
        return Search(question.actions, (*question.words, *unknown), tuple(people), period)

    async def _page(self, search: Search, viewer: Origin) -> Card:
        page = await History(self.audit, self.gate.catalog).page(search, viewer)
        id = new_id()
        if page.older:
            older = replace(search, period=replace(search.period, until=page.older))
            await self.store.put(f"history:{id}", _SEARCH.dump_json(older), _KEPT_SECONDS)
        return team.history_card(page, search, viewer, id)
