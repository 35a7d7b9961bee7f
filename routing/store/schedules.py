"""Confirmed calls that wait for their time. Plain sealed data, with no scheduler's state."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from routing import limits
from routing.calls import Call
from routing.errors import RefusedError
from routing.store.connection import Store
from routing.store.records import Records, Stored

GRACE_SECONDS = 300
LAPSE_DAYS = 90


@dataclass(frozen=True)
class Schedule:
    """Stored, so its fields are a lasting format."""

    call: Call
    due: float | None
    """The next firing; `None` once the schedule is over."""
    lapses: float | None = None
    card: str = ""

    @property
    def firing(self) -> str:
        """Names the next firing, the same on every replica."""
        moment = datetime.fromtimestamp(self.due or 0, UTC)
        return f"schedule:{self.call.id}:{self.call.when and self.call.when.slot(moment)}"


def next_run(call: Call, after: float) -> float | None:
    moment = call.when and call.when.next_after(datetime.fromtimestamp(after, UTC))
    return moment.timestamp() if moment else None


class Schedules:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._records = Records(store, "schedule", Schedule)

    async def add(self, call: Call, card: str) -> Schedule:
        now = await self._store.now()
        # A single run whose time passed while its card waited is due at once, or reported missed.
        due = next_run(call, now) or next_run(call, call.asked_at)
        lapses = now + LAPSE_DAYS * 86_400 if call.when and call.when.recurring else None
        schedule, limit = Schedule(call, due, lapses, card), limits.SCHEDULES_PER_PERSON
        swapped = await self._records.swap(
            call.id, call.origin, None, schedule, due=due, ttl=None, limit=limit
        )
        if swapped != "ok":
            raise RefusedError("limit", f"You already have {limit} schedules. Cancel some first.")
        return schedule

    async def get(self, id: str) -> Schedule | None:
        stored = await self._records.get(id)
        return stored.record if stored and stored.record.due else None

    async def owned(self, principal: str | None = None) -> list[Schedule]:
        return [stored.record for stored in await self._records.owned(principal)]

    async def due(self, mode: str) -> list[Stored[Schedule]]:
        return [
            s for s in await self._records.due([mode]) if s.record.due and s.record.due <= s.now
        ]

    async def advance(self, stored: Stored[Schedule]) -> bool:
        """Move past the firing that is due. False if it was cancelled or another moved it."""
        return await self._move(stored, next_run(stored.record.call, stored.now))

    async def remove(self, id: str) -> Schedule | None:
        while (stored := await self._records.get(id)) and stored.record.due:
            if await self._move(stored, None):
                return stored.record
        return None

    async def _move(self, stored: Stored[Schedule], due: float | None) -> bool:
        call = stored.record.call
        kept = call if due else replace(call, arguments={}, shown=())
        new = replace(stored.record, call=kept, due=due)
        ttl = None if due else GRACE_SECONDS
        return await self._records.swap(call.id, call.origin, stored, new, due=due, ttl=ttl) == "ok"
