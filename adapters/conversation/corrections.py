"""A message such as "no, worker" takes the place of its sender's open card or question."""

from contextlib import suppress
from dataclasses import dataclass, replace

from adapters.conversation.answers import Answers
from adapters.conversation.held_cards import HeldCards
from adapters.conversation.reply import Turn
from routing.confirmation.draft_store import DraftStore
from routing.errors import ConfirmationError
from routing.held_calls import HeldCalls
from routing.interpretation.reading import Doubt, Reading
from routing.store.threads import ShownCard
from routing.times.when import When


@dataclass(frozen=True, kw_only=True)
class Corrections:
    held_calls: HeldCalls
    held_cards: HeldCards
    drafts: DraftStore
    answers: Answers

    async def withdraw(self, turn: Turn, wrong: ShownCard, correction: Reading) -> Reading:
        """End what is corrected before its correction is handled, so that both can't run."""
        with suppress(ConfirmationError):  # It was settled meanwhile.
            if wrong.waits_as == "held":
                when = await self._supersede(turn, wrong.id)
                if all(call.action != correction.action for call in wrong.calls.values()):
                    return correction
                same_action = replace(correction, picked=True)
                return _timed(same_action.doubted(Doubt.CORRECTS_HELD_CALL), when)
            draft = await self.drafts.get(wrong.id, turn.origin)
            await self.answers.close(turn, draft, wrong.card)
            if draft.reading.action == correction.action:
                return _timed(correction, draft.reading.when)
        return correction

    async def _supersede(self, turn: Turn, id: str) -> When | None:
        # The new call gets a new card, so that none changes under someone about to press it.
        async with self.held_cards.in_order(id):
            replaced = await self.held_calls.supersede(id, turn.origin)
            await self.held_cards.update(replaced)
        return replaced.call.when


def _timed(correction: Reading, when: When | None) -> Reading:
    """Correcting a value of a call for later leaves it one for later."""
    if correction.when or correction.later:
        return correction
    return replace(correction, when=when)
