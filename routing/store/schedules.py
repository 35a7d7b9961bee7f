"""Confirmed calls that wait for their time. Plain sealed data, with no scheduler's state."""

from collections.abc import Callable
from dataclasses import replace

from routing import limits, sentences
from routing.calls import Call, Schedule
from routing.errors import Cause, RefusedError
from routing.store.connection import Store
from routing.store.records import Records, Stored
from routing.store.runs import check_remembered

GRACE_SECONDS = 300
LAPSE_DAYS = 90


class Schedules:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._records = Records(store, "schedule", Schedule)

    async def add(self, call: Call, card: str) -> Schedule:
        await check_remembered(self._store, call.asked_at)
        now = await self._store.now()
        # A single run whose time passed while its card waited is due at once, or reported missed.
        due = call.next_run(now) or call.next_run(call.asked_at)
        lapses = now + LAPSE_DAYS * 86_400 if call.when and call.when.recurring else None
        schedule = Schedule(call, due, lapses, card)
        if schedule.may_leave_thread and call.when and call.when.posts_in_channel:
            schedule = replace(schedule, in_channel=True)
        limit = limits.SCHEDULES_PER_PERSON
        swapped = await self._records.swap(
            call.id, call.origin, None, schedule, due=due, ttl=None, limit=limit
        )
        if swapped != "ok":
            raise RefusedError(Cause.LIMIT, sentences.TOO_MANY_SCHEDULES.format(limit=limit))
        return schedule

    async def get(self, id: str) -> Schedule | None:
        stored = await self._records.get(id)
        return stored.record if stored and stored.record.due else None

    async def owned(self, principal: str | None = None) -> list[Schedule]:
        return [stored.record for stored in await self._records.owned(principal)]

    async def due(
        self, mode: str, wanted: Callable[[Stored[Schedule]], bool]
    ) -> list[Stored[Schedule]]:
        found = await self._records.due(mode, wanted)
        return [stored for stored in found if stored.record.due and stored.record.due <= stored.now]

    async def advance(self, stored: Stored[Schedule]) -> bool:
        """Move past the firing that is due. False if it was cancelled or another moved it."""
        call = stored.record.call
        current: Stored[Schedule] | None = stored
        # A swap can also be lost to a change that leaves this firing due.
        while current and current.record.due == stored.record.due:
            if await self._write(current, current.record.call, call.next_run(stored.now)):
                return True
            current = await self._records.get(call.id)
        return False

    async def set_in_channel(self, id: str, in_channel: bool) -> Schedule | None:
        while True:
            stored = await self._records.get(id)
            if stored is None or not stored.record.due:
                return None
            changed = replace(stored, record=replace(stored.record, in_channel=in_channel))
            if await self._write(changed, changed.record.call, changed.record.due):
                return changed.record

    async def replace_call(self, old: Call, new: Call) -> None:
        """Does nothing if the schedule has changed, or if a firing is near and could be lost."""
        stored = await self._records.get(old.id)
        if stored is None or stored.record.call != old:
            return
        due = stored.record.due
        if due and due > stored.now + limits.LEASE_SECONDS:
            await self._write(stored, new, due)

    async def remove(self, id: str) -> Schedule | None:
        while True:
            stored = await self._records.get(id)
            if stored is None or not stored.record.due:
                return None
            if await self._write(stored, stored.record.call, None):
                return stored.record

    async def _write(self, stored: Stored[Schedule], call: Call, due: float | None) -> bool:
        new = replace(stored.record, call=call if due else call.without_arguments(), due=due)
        ttl = None if due else GRACE_SECONDS
        return await self._records.swap(call.id, call.origin, stored, new, due=due, ttl=ttl) == "ok"
