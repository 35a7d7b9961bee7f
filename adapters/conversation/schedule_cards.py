"""What happens on a schedule's card: each firing is answered beside it, and it can be cancelled."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from adapters.cards import calls, team
from adapters.conversation.outbox import Outbox, Outgoing
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Reply
from adapters.platform import Platform
from routing import sentences
from routing.calls import Request, Schedule
from routing.errors import ConfirmationConflictError, PrincipalMismatchError
from routing.outcomes import Refused
from routing.people import DIRECT, Origin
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
        card = calls.unscheduled_card(schedule, by.account)
        await self.outbox.send(Outgoing(schedule.card, edit=True, card=card))
        if by.principal != schedule.call.origin.principal:  # An edit notifies nobody.
            ping = calls.unscheduled_ping(schedule.call, by.account)
            await self.outbox.send(Outgoing(schedule.card, card=ping))
        return schedule

    async def listed_for(self, viewer: Origin) -> list[Schedule]:
        """The viewer's own, and those whose cards all in the viewer's place can read."""
        found = []
        owner = viewer.principal if viewer.channel == DIRECT else None
        for schedule in await self.schedules.owned(owner):
            origin = schedule.call.origin
            if origin.principal == viewer.principal or viewer.reads(origin):
                found.append(schedule)
        return sorted(found, key=lambda schedule: schedule.due or 0)

    async def move(self, id: str, by: Origin, *, in_channel: bool) -> None:
        """The owner's choice of where a repeat's results are posted."""
        schedule = await self.schedules.get(id)
        if schedule and by.principal != schedule.call.origin.principal:
            raise PrincipalMismatchError(team.ONLY_OWNER_MOVES)
        if schedule and schedule.may_leave_thread:
            schedule = await self.schedules.set_in_channel(id, in_channel)
        if schedule is None:
            raise ConfirmationConflictError(sentences.NO_SUCH_SCHEDULE)
        card = calls.schedule_card(schedule)
        await self.outbox.send(Outgoing(schedule.card, edit=True, card=card))

    async def fire(self, claim: Claim, stored: Stored[Schedule]) -> None:
        schedule = stored.record
        origin = schedule.call.origin
        address = schedule.card
        if platform := self.platforms.get(origin.mode):
            origin = replace(origin, shared=await platform.is_shared(origin))
            if schedule.in_channel:
                address = platform.locate(origin.channel)
        reply = Reply(self.outbox, self.claims, claim, address)
        turn = self.presenter.turn(Request(origin, id=claim.id), reply)
        try:
            outcome = await self.scheduler.fire(stored, turn.request)
            if outcome is None:
                return
            is_over = isinstance(outcome, Refused) and await self._is_over(schedule)
            if isinstance(outcome, Refused) and is_over:
                await reply.show(calls.stopped_card(schedule.call, outcome))
            else:
                await self.presenter.show(turn, outcome)
            if is_over or await self._is_over(schedule):
                await self.outbox.send(
                    Outgoing(schedule.card, edit=True, card=calls.over_card(schedule))
                )
        finally:
            await reply.stop_progress()

    async def _is_over(self, schedule: Schedule) -> bool:
        return await self.schedules.get(schedule.call.id) is None
