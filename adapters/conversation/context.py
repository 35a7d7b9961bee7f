"""A thread's context: noting each card's calls, and recalling them for the next message."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import JsonValue

from routing.calls import Call, Request
from routing.confirmation.draft_store import DraftStore
from routing.confirmation.service import ConfirmationService
from routing.earlier import KEPT_CALLS, EarlierCall
from routing.errors import ConfirmationError, StoreError, UnreadableRecordError
from routing.interpretation.values import retype_all
from routing.outcomes import (
    Executed,
    Failed,
    Held,
    Interrupted,
    NeedsInput,
    Outcome,
    Refused,
    Several,
)
from routing.people import ChatUser, Origin
from routing.policy.gate import Gate
from routing.store.threads import ShownCard, Threads
from routing.times.when import When

Asked = Mapping[str, tuple[str, Mapping[str, JsonValue]]]
"""The action and the arguments of each call, by its id."""


@dataclass(frozen=True, kw_only=True)
class ThreadContext:
    """Notes are made once a card is shown, and one that Redis misses only costs a follow-up."""

    gate: Gate
    threads: Threads
    drafts: DraftStore
    held: ConfirmationService

    async def note(self, request: Request, card: str | None, outcome: Outcome) -> None:
        """Add what a card shows to its thread."""
        match outcome:
            case NeedsInput(draft) if draft.reading.action:
                drafts = outcome.calls or (draft,)
                asked = {
                    f"{draft.id}-{index}": (each.reading.action or "", each.arguments)
                    for index, each in enumerate(drafts)
                }
                self._note(request, card, asked, "draft")
            case Held(held):
                self._note(request, card, _asked(held.call), "held", held.call.when)
            case Executed(call) | Failed(call) | Interrupted(call) | Several(call):
                self._note_unless_held(request, card, call)
            case Refused(call=Call() as call):
                self._note_unless_held(request, card, call)

    def _note_unless_held(self, request: Request, card: str | None, call: Call) -> None:
        if call.id == request.id and call.when is None:
            self._note(request, card, _asked(call), "")

    async def note_result(self, outcome: Executed, *, private: bool) -> None:
        call = outcome.call
        if call.when is None:
            only_for = call.origin.principal if private else ""
            with suppress(StoreError):
                await self.threads.keep_result(call.id, outcome.result, only_for=only_for)

    async def recall(self, request: Request) -> tuple[Request, ShownCard | None]:
        """The request with its thread's calls; and the sender's latest card, if it is open."""
        thread = request.exchange or request.thread
        if not thread:
            return request, None
        entries, subject = await asyncio.gather(
            self.threads.entries(thread), self.threads.pinned(thread)
        )
        opened = await self._open_among(entries, request.origin)
        standing = await self._standing(entries, opened)
        kept = [(entry, id) for entry in standing for id in entry.calls][-KEPT_CALLS:]
        results = await self.threads.results([id for _, id in kept], request.origin.principal)
        earlier = []
        for (entry, id), fields in zip(kept, results, strict=True):
            earlier.append(replace(entry.calls[id], results=fields, is_open=entry in opened))
        if subject:
            earlier = _with_subject(earlier, subject)
        # By account, so that a name that is merely typed still means nobody.
        people = {person.account: person for entry in entries for person in entry.people}
        recalled = replace(request, earlier=tuple(earlier), mentions={**request.mentions, **people})
        own = [entry for entry in entries if entry.principal == request.origin.principal]
        return recalled, opened[-1] if opened and opened[-1] is own[-1] else None

    async def _standing(
        self, entries: Sequence[ShownCard], opened: Sequence[ShownCard]
    ) -> list[ShownCard]:
        """What was called off, or what a colleague only proposed, counts only while it is last."""
        doubtful = [entry for entry in entries[:-1] if entry.waits_as and entry not in opened]
        agreed = await asyncio.gather(*map(self._is_agreed, doubtful))
        passed = [entry for entry, is_agreed in zip(doubtful, agreed, strict=True) if not is_agreed]
        return [entry for entry in entries if entry not in passed]

    async def _is_agreed(self, entry: ShownCard) -> bool:
        if entry.waits_as == "draft":  # If it was answered, its call has a later card.
            return False
        try:
            return (await self.held.get(entry.id)).call.confirmed
        except (ConfirmationError, UnreadableRecordError):
            return not await self.threads.is_called_off(entry.id)

    async def _open_among(self, entries: Sequence[ShownCard], reader: Origin) -> list[ShownCard]:
        own = [e for e in entries if e.waits_as and e.principal == reader.principal]
        are_open = await asyncio.gather(*(self._is_open(entry, reader) for entry in own))
        return [entry for entry, is_open in zip(own, are_open, strict=True) if is_open]

    async def _is_open(self, entry: ShownCard, reader: Origin) -> bool:
        try:
            if entry.waits_as == "held":
                await self.held.get(entry.id)
            else:
                await self.drafts.get(entry.id, reader)
        except (ConfirmationError, UnreadableRecordError):
            return False
        return True

    def _note(
        self,
        request: Request,
        card: str | None,
        asked: Asked,
        waits_as: Literal["", "held", "draft"],
        when: When | None = None,
    ) -> None:
        # A request without a thread is followed up in the one that starts at its card.
        thread = request.exchange or request.thread or card
        if not thread:
            return
        calls, people = {}, []
        for id, (name, arguments) in asked.items():
            values = retype_all(self.gate.catalog[name], arguments)
            calls[id] = EarlierCall(request.id, name, values, when=when)
            for value in map(arguments.get, values):
                if isinstance(value, dict):
                    people.append(ChatUser.stored(value))
        entry = ShownCard(
            id=request.id,
            principal=request.origin.principal,
            calls=calls,
            waits_as=waits_as,
            card=card or "",
            people=tuple(people),
        )
        # Not waited for, so that it shares a round trip with the closing of the claim.
        self.threads.add(thread, entry).add_done_callback(asyncio.Future.exception)


def _with_subject(earlier: list[EarlierCall], subject: EarlierCall) -> list[EarlierCall]:
    """The subject as it now stands, in its own place; or first, once calls have pushed it out."""
    if all(call.request != subject.request for call in earlier):
        return [subject, *earlier]
    return [subject if call.request == subject.request else call for call in earlier]


def _asked(call: Call) -> Asked:
    return {each.id: (each.action, each.arguments) for each in call.each}
