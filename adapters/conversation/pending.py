"""`pending`: a person's held calls and those that await their approval, each one click away."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from adapters.cards import calls, notices, team
from adapters.cards.model import Card
from adapters.conversation.confirmations import Confirmations
from adapters.conversation.reply import Turn
from adapters.platform import Platform
from routing.calls import Call
from routing.confirmation.held import HeldCall, State
from routing.confirmation.service import ConfirmationService
from routing.errors import Cause, RefusedError
from routing.held_calls import Decision
from routing.people import TERMINAL, Origin, is_everyone
from routing.policy.gate import Gate

_DECISIONS = (Decision.CONFIRM, Decision.APPROVE, Decision.DENY, Decision.REJECT)
"""A posted button names one by its index, so the order must stay."""


@dataclass(frozen=True, kw_only=True)
class Pending:
    gate: Gate
    service: ConfirmationService
    confirmations: Confirmations
    platforms: Mapping[str, Platform]

    async def page(self, viewer: Origin, page: int) -> Card:
        all_held = [] if viewer.mode == TERMINAL else await self.service.pending()
        theirs = [held for held in all_held if await self._awaits(held, viewer)]
        own = await self.service.pending(viewer.principal)
        return team.pending_card([*theirs, *own], viewer, page)

    async def review(self, id: str, viewer: Origin) -> Card:
        """A copy of a call's card for one person, with the buttons that are theirs."""
        held = await self.service.get(id)
        if held.call.origin.principal == viewer.principal:
            theirs = (Decision.CONFIRM, Decision.REJECT)
        elif await self._awaits(held, viewer):
            theirs = (Decision.APPROVE, Decision.DENY)
        else:
            raise RefusedError(Cause.WRONG_PERSON, team.NOT_YOURS)
        card = calls.held_card(held)
        controls = {f"{each}:{id}": f"decide:{id}:{_DECISIONS.index(each)}" for each in theirs}
        buttons = (
            replace(button, control=controls[button.control])
            for button in card.buttons
            if button.control in controls
        )
        return replace(card, buttons=tuple(buttons))

    async def decide(self, turn: Turn, id: str, index: int) -> Card:
        """Take a decision made on such a copy. The call's own cards show what follows."""
        if index >= len(_DECISIONS):
            raise RefusedError(Cause.INVALID, notices.UNKNOWN_BUTTON)
        held = await self.service.get(id)
        request = replace(turn.request, origin=replace(turn.origin, address=""))
        await self.confirmations.decide(replace(turn, request=request), _DECISIONS[index], id)
        return team.decided_card(held.call)

    async def _awaits(self, held: HeldCall, viewer: Origin) -> bool:
        if held.state is not State.AWAITING:
            return False
        if any(viewer.principal == each.principal for each in held.call.approved_by):
            return False
        try:
            theirs = await self.gate.approvable(held.call, viewer)
        except RefusedError as refusal:
            if refusal.cause.passing:  # Or the list would say that nothing waits.
                raise
            return False
        for call in held.unapproved:
            if call in theirs and await self._was_asked(held, call, viewer):
                return True
        return False

    async def _was_asked(self, held: HeldCall, call: Call, viewer: Origin) -> bool:
        """Where everybody may approve, that means those who can read one of its cards."""
        origin, rules = call.origin, self.gate.policy.rules_for(call)
        if not any(map(is_everyone, rules.approvers_for(origin))) or viewer.reads(origin):
            return True
        platform = self.platforms.get(origin.mode)
        if platform is None:
            return False
        places = [origin]
        channel = rules.approval_channel_for(origin)
        if channel and len(held.cards) > 1:
            places.append(Origin(origin.account, channel, platform.locate(channel)))
        return any([await platform.can_see(place, [viewer.account]) for place in places])
