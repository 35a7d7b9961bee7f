"""Sealed records that belong to someone, fall due, and change only by compare-and-swap."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

import structlog
from pydantic import TypeAdapter, ValidationError

from routing.errors import UnreadableRecordError
from routing.people import MODES, Origin
from routing.store.connection import NOW, Store

log = structlog.get_logger()
T = TypeVar("T")
Swapped = Literal["ok", "changed", "late", "full"]
PAGE = 200
_UNREADABLE_RETRY_SECONDS = 60

_READ = NOW + "return {tostring(now), redis.call('GET', KEYS[1])}"
_SWAP = (
    NOW
    + """
local id, old, new, due = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local ttl, before, limit = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local current = redis.call('GET', KEYS[1]) or ''
-- A repeat of our own write, known by its nonce, is written again so that WAIT covers it.
if current ~= new then
  if current ~= old then return 'changed' end
  if before and now >= before then return 'late' end
  if limit and redis.call('ZCOUNT', KEYS[3], now, '+inf') >= limit then return 'full' end
end
redis.call('SET', KEYS[1], new)
if ttl then redis.call('EXPIRE', KEYS[1], ttl) end
for i = 2, 3 do
  if due == '' then redis.call('ZREM', KEYS[i], id) else
    redis.call('ZADD', KEYS[i], due, id)
    if ttl and redis.call('TTL', KEYS[i]) < ttl then redis.call('EXPIRE', KEYS[i], ttl) end
  end
end
return 'ok'
"""
)
_DUE = NOW + "return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'LIMIT', 0, ARGV[1])"


def decode(adapter: TypeAdapter[T], plain: bytes) -> T:
    try:
        return adapter.validate_json(plain)
    except ValidationError:
        raise UnreadableRecordError("The record was written by a newer version.") from None


@dataclass(frozen=True)
class Stored(Generic[T]):
    record: T
    now: float
    """The server's clock when the record was read."""
    sealed: bytes = field(repr=False)


class Records(Generic[T]):
    def __init__(self, store: Store, kind: str, shape: type[T]) -> None:
        self._store = store
        self._kind = kind
        self._adapter = TypeAdapter(shape)

    async def get(self, id: str) -> Stored[T] | None:
        name = f"{self._kind}:{id}"
        now, sealed = await self._store.script(_READ, [name])
        if not sealed:
            return None
        record = decode(self._adapter, self._store.sealer.open(name, sealed))
        return Stored(record, float(now), sealed)

    async def swap(
        self,
        id: str,
        owner: Origin,
        old: Stored[T] | None,
        new: T,
        *,
        due: float | None,
        ttl: float | None,
        before: float | None = None,
        limit: int | None = None,
        durable: bool = True,
    ) -> Swapped:
        """Write `new` if `old` is still there, by the deadline and within the owner's limit.

        A record with no `due` leaves the lists.
        """
        name = f"{self._kind}:{id}"
        sealed = self._store.sealer.seal(name, self._adapter.dump_json(new))
        names = [name, self._due_index(owner.mode), self._owner_index(owner.principal)]
        options = (value or "" for value in (due, ttl and int(ttl), before, limit))
        reply = await self._store.script(
            _SWAP, names, id, old.sealed if old else "", sealed, *options, durable=durable
        )
        swapped: Swapped = reply.decode()
        return swapped

    async def due(self, modes: Sequence[str] = MODES) -> list[Stored[T]]:
        """A page of what has fallen due on each of these platforms."""
        found = []
        for index in map(self._due_index, modes):
            found += await self._load(index, await self._store.script(_DUE, [index], PAGE))
        return found

    async def owned(self, principal: str | None) -> list[Stored[T]]:
        """A principal's records, or everyone's, soonest first."""
        found = []
        for index in [self._owner_index(principal)] if principal else map(self._due_index, MODES):
            ids = await self._store.call("ZRANGE", self._store.key(index), 0, -1)
            for start in range(0, len(ids), PAGE):
                found += await self._load(index, ids[start : start + PAGE])
        return found

    async def _load(self, index: str, ids: Sequence[bytes]) -> list[Stored[T]]:
        loaded = await asyncio.gather(*(self._listed(index, id.decode()) for id in ids))
        return [stored for stored in loaded if stored]

    async def _listed(self, index: str, id: str) -> Stored[T] | None:
        key = self._store.key(index)
        try:
            stored = await self.get(id)
        except UnreadableRecordError as error:
            # Kept for a replica that has its key, and put off so that it can't hide the others.
            log.error("record.unreadable", kind=self._kind, id=id, reason=str(error))
            later = await self._store.now() + _UNREADABLE_RETRY_SECONDS
            await self._store.call("ZADD", key, "XX", "GT", later, id)
            return None
        if stored is None:
            await self._store.call("ZREM", key, id)
        return stored

    def _due_index(self, mode: str) -> str:
        return f"{self._kind}-due:{mode}"

    def _owner_index(self, principal: str) -> str:
        return f"{self._kind}-of:{principal}"
