"""What happens on a schedule's card: each firing is answered beside it, and it can be cancelled."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from adapters.cards import views
from adapters.conversation.outbox import Outbox, Outgoing
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Reply
from adapters.platform import Platform
from routing.calls import Request, Schedule
from routing.outcomes import Refused
from routing.people import Origin
from routing.scheduler import Scheduler
from routing.store.claims import Claim, Claims
from routing.store.records import Stored
from routing.store.schedules import Schedules


@dataclass(frozen=True, kw_only=True)
class ScheduleCards:
    scheduler: Scheduler
    schedules: Schedules
    claims: Claims
    presenter: Presenter
    outbox: Outbox
    platforms: Mapping[str, Platform]

    async def cancel(self, id: str, by: Origin, outcome: str = "cancelled") -> Schedule:
        schedule = await self.scheduler.cancel(id, by, outcome)
        card = views.unscheduled_card(schedule, by.account)
        await self.outbox.send(Outgoing(schedule.card, edit=True, card=card))
        if by.principal != schedule.call.origin.principal:  # An edit notifies nobody.
            ping = views.unscheduled_ping(schedule.call, by.account)
            await self.outbox.send(Outgoing(schedule.card, card=ping))
        return schedule

    async def fire(self, claim: Claim, stored: Stored[Schedule]) -> None:
        schedule = stored.record
        origin = schedule.call.origin
        if platform := self.platforms.get(origin.mode):
            origin = replace(origin, shared=await platform.is_shared(origin))
        reply = Reply(self.outbox, self.claims, claim, schedule.card)
        turn = self.presenter.turn(Request(origin, id=claim.id), reply)
        try:
            outcome = await self.scheduler.fire(stored, turn.request)
            if outcome is None:
                return
            is_over = isinstance(outcome, Refused) and await self._is_over(schedule)
            if isinstance(outcome, Refused) and is_over:
                await reply.show(views.stopped_card(schedule.call, outcome))
            else:
                await self.presenter.show(turn, outcome)
            if is_over or await self._is_over(schedule):
                await self.outbox.send(
                    Outgoing(schedule.card, edit=True, card=views.over_card(schedule))
                )
        finally:
            await reply.stop_progress()

    async def _is_over(self, schedule: Schedule) -> bool:
        return await self.schedules.get(schedule.call.id) is None
