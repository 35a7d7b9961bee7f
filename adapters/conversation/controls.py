"""The operator's controls. Each acts on every replica at once, is audited, and keeps cards true."""

from contextlib import suppress
from dataclasses import dataclass, replace

from adapters.conversation.held_cards import HeldCards
from adapters.conversation.schedule_cards import ScheduleCards
from routing.calls import Request, Schedule
from routing.confirmation.held import HeldCall
from routing.errors import ConfirmationError
from routing.held_calls import Decision, HeldCalls
from routing.people import Origin
from routing.recorder import Recorder
from routing.store.runs import Runs
from routing.store.schedules import Schedules


@dataclass(frozen=True, kw_only=True)
class Controls:
    held_calls: HeldCalls
    held_cards: HeldCards
    schedules: Schedules
    schedule_cards: ScheduleCards
    runs: Runs
    recorder: Recorder

    async def reject(self, id: str, operator: Origin) -> HeldCall:
        held = await self.held_calls.decide(Decision.REJECT, id, operator)
        await self.held_cards.update(held)
        return held

    async def pause(self, action: str, operator: Origin) -> None:
        await self.runs.pause(action, operator.principal)
        entry = self.recorder.entry("paused", Request(operator))
        await self.recorder.write(replace(entry, action=action))

    async def resume(self, action: str, operator: Origin) -> None:
        await self.runs.resume(action)
        entry = self.recorder.entry("resumed", Request(operator))
        await self.recorder.write(replace(entry, action=action))

    async def revoke(
        self, principal: str, operator: Origin
    ) -> tuple[list[HeldCall], list[Schedule]]:
        calls = await self.held_calls.revoke(principal, operator)
        for held in calls:
            await self.held_cards.update(held)
        schedules = await self.schedules.owned(principal)
        for schedule in schedules:
            with suppress(ConfirmationError):
                await self.schedule_cards.cancel(schedule.call.id, operator, "revoked")
        entry = self.recorder.entry("revoked", Request(operator), by=operator.principal)
        await self.recorder.write(replace(entry, principal=principal))
        return calls, schedules
