"""Sealed records that belong to someone, fall due, and change only by compare-and-swap."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

import structlog
from pydantic import TypeAdapter, ValidationError

from routing.errors import UnreadableRecordError
from routing.people import Origin
from routing.store.connection import Argument, Store

log = structlog.get_logger()
T = TypeVar("T")
Swapped = Literal["ok", "changed", "late", "full"]
PAGE = 200
_UNREADABLE_RETRY_SECONDS = 60
_FORMAT_1_PLATFORMS = {"slack", "discord", "cli"}
"""Those need no entry in the set of platforms that have records; format 1 had no such set."""

_READ = "return {tostring(now()), redis.call('GET', keys.record)}"
_SWAP = """
local current = redis.call('GET', keys.record) or ''
-- A repeat of our own write, known by its nonce, is written again so that WAIT covers it.
if current ~= args.new then
  if current ~= args.old then return 'changed' end
  if args.before and now() >= tonumber(args.before) then return 'late' end
  if args.limit and redis.call('ZCOUNT', keys.owned, now(), '+inf') >= tonumber(args.limit) then
    return 'full'
  end
end
local ttl = args.ttl and tonumber(args.ttl)
redis.call('SET', keys.record, args.new)
if ttl then redis.call('EXPIRE', keys.record, ttl) end
for _, index in ipairs({keys.due, keys.owned}) do
  if args.due then
    redis.call('ZADD', index, args.due, args.id)
    if ttl and redis.call('TTL', index) < ttl then redis.call('EXPIRE', index, ttl) end
  else
    redis.call('ZREM', index, args.id)
  end
end
if keys.platforms then redis.call('SADD', keys.platforms, args.platform) end
return 'ok'
"""
_DUE = "return redis.call('ZRANGEBYSCORE', keys.due, '-inf', now(), 'LIMIT', args.skip, args.count)"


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
        now, sealed = await self._store.lua(_READ, {"record": name})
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
        keys = {
            "record": name,
            "due": self._due_index(owner.mode),
            "owned": self._owner_index(owner.principal),
        }
        args: dict[str, Argument] = {"id": id, "old": old.sealed if old else "", "new": sealed}
        optional = {"due": due, "ttl": ttl and int(ttl), "before": before, "limit": limit}
        args |= {option: value for option, value in optional.items() if value}
        if owner.mode not in _FORMAT_1_PLATFORMS:
            keys["platforms"] = f"{self._kind}-platforms"
            args["platform"] = owner.mode
        reply = await self._store.lua(_SWAP, keys, args, durable=durable)
        swapped: Swapped = reply.decode()
        return swapped

    async def due(
        self, mode: str | None = None, wanted: Callable[[Stored[T]], bool] = bool
    ) -> list[Stored[T]]:
        """A page of what has fallen due on one platform, or on each."""
        found = []
        for index in [self._due_index(mode)] if mode else await self._due_indexes():
            found += await self._page_due(index, wanted)
        return found

    async def _page_due(self, index: str, wanted: Callable[[Stored[T]], bool]) -> list[Stored[T]]:
        """Reads on past what is left for another replica, so that it can't hide the rest."""
        found: list[Stored[T]] = []
        skip = 0
        while True:
            ids = await self._store.lua(_DUE, {"due": index}, {"skip": skip, "count": PAGE})
            found += filter(wanted, await self._load(index, ids))
            if len(ids) < PAGE or len(found) >= PAGE:
                return found
            skip += PAGE

    async def owned(self, principal: str | None) -> list[Stored[T]]:
        """A principal's records, or everyone's, soonest first."""
        found = []
        for index in [self._owner_index(principal)] if principal else await self._due_indexes():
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

    async def _due_indexes(self) -> list[str]:
        others = await self._store.call("SMEMBERS", self._store.key(f"{self._kind}-platforms"))
        modes = _FORMAT_1_PLATFORMS | {mode.decode() for mode in others}
        return [self._due_index(mode) for mode in sorted(modes)]

    def _due_index(self, mode: str) -> str:
        return f"{self._kind}-due:{mode}"

    def _owner_index(self, principal: str) -> str:
        return f"{self._kind}-of:{principal}"
