"""Claims: each event is taken once, and stays on the books until it has been answered.

A claim is a marker that outlives every retry, a work record, and a lease that its process
renews. The record's note says where to answer; when a lease lapses, any replica reads it.
"""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field

import structlog

from routing import limits
from routing.calls import new_id
from routing.errors import StoreError, UnreadableRecordError
from routing.people import platform_of
from routing.store.connection import TIMEOUT_SECONDS, UNREACHABLE, Argument, Store
from routing.store.owed import OwedWrites, Write
from routing.store.sealing import digest

log = structlog.get_logger()
WORK_SECONDS = 7 * 24 * 3600

_FUNCTIONS = """
local function open(owner)
  redis.call('HSET', keys.work, 'owner', owner, 'note', args.note)
  redis.call('EXPIRE', keys.work, args.work_seconds)
  redis.call('ZADD', keys.leases, now() + args.lease_seconds, args.claim)
  redis.call('EXPIRE', keys.leases, args.work_seconds)
end
local function become_editor()
  if keys.editor then redis.call('SET', keys.editor, args.claim, 'EX', args.work_seconds) end
end
"""
_CLAIM = (
    _FUNCTIONS
    + """
local holder = redis.call('GET', keys.event)
if holder and holder ~= args.claim then return 0 end
redis.call('SET', keys.event, args.claim, 'EX', args.event_seconds)
open(args.claim)
local count = redis.call('INCR', keys.rate)
if count == 1 then redis.call('EXPIRE', keys.rate, 60) end
return count
"""
)
_LEAVE = _FUNCTIONS + "open('') become_editor()"
_NOTE = (
    _FUNCTIONS
    + """
if redis.call('EXISTS', keys.work) == 1 then redis.call('HSET', keys.work, 'note', args.note) end
become_editor()
"""
)
_CLOSE = "redis.call('DEL', keys.work) redis.call('ZREM', keys.leases, args.claim)"
_RENEW = """
local deadline = now() + args.seconds
for _, claim in ipairs(cjson.decode(args.claims)) do
  redis.call('ZADD', keys.leases, 'XX', deadline, claim)
end
"""
_LAPSED = "return redis.call('ZRANGEBYSCORE', keys.leases, '-inf', now(), 'LIMIT', 0, 200)"
_ADOPT = """
local deadline = redis.call('ZSCORE', keys.leases, args.claim)
if not deadline or tonumber(deadline) > now() then return false end
if redis.call('HEXISTS', keys.work, 'note') == 0 then
  redis.call('ZREM', keys.leases, args.claim)
  return false
end
redis.call('HDEL', keys.work, 'owner')
redis.call('ZADD', keys.leases, now() + args.lease_seconds, args.claim)
return redis.call('HGETALL', keys.work)
"""


def work_name(id: str) -> str:
    return f"work:{id}"


def _editor_name(card: str) -> str:
    """The key that names the claim with the latest word on a card."""
    return f"editor:{digest(card)}"


@dataclass(frozen=True)
class Claim:
    id: str
    platform: str
    this_minute: int = 0
    """How many events its sender has had claimed in the current minute."""

    def keys(self, edits: str = "") -> dict[str, str]:
        keys = {"work": work_name(self.id), "leases": f"leases:{self.platform}"}
        if edits:
            keys["editor"] = _editor_name(edits)
        return keys


@dataclass(frozen=True)
class Run:
    """A call that was started under a claim."""

    entry: bytes
    """Its audit entry."""
    outcome: str
    """How it ended; empty if nobody knows."""


@dataclass(frozen=True)
class Lapsed:
    claim: Claim
    note: bytes = field(repr=False)
    runs: tuple[Run, ...]


class UnsureClaimError(StoreError):
    """The claim must not be acted on, though Redis may have it."""

    def __init__(self, message: str, claim: Claim) -> None:
        super().__init__(message)
        self.claim = claim


class Claims:
    def __init__(self, store: Store, owed: OwedWrites) -> None:
        self._store = store
        self._owed = owed
        self._held: dict[str, str] = {}

    async def claim(self, key: str, account: str, note: bytes, id: str = "") -> Claim | None:
        """Take an event, unless someone already has. `id` repeats an attempt that was unsure."""
        claim = Claim(id or new_id(), platform_of(account))
        keys = claim.keys() | {"event": f"claim:{key}", "rate": f"rate:{account}"}
        args = self._noted(claim, note) | {
            "lease_seconds": limits.LEASE_SECONDS,
            "event_seconds": limits.CLAIM_SECONDS,
        }
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                count = await self._store.lua(_CLAIM, keys, args, durable=True)
        except (StoreError, TimeoutError) as error:
            raise UnsureClaimError(str(error) or UNREACHABLE, claim) from None
        if not count:
            return None
        self._held[claim.id] = claim.platform
        return Claim(claim.id, claim.platform, count)

    async def is_live(self, key: str) -> bool:
        """Whether whoever claimed an event can still start something."""
        holder = await self._store.call("GET", self._store.key(f"claim:{key}"))
        if not holder:
            return True
        work = self._store.key(work_name(holder.decode()))
        return bool(await self._store.call("HEXISTS", work, "owner"))

    async def leave(self, claim: Claim, note: bytes, edits: str = "", after: float = 0) -> None:
        """Leave a note, under a new claim, for a sweep by any replica that is on its platform."""
        args = self._noted(claim, note) | {"lease_seconds": after}
        await self._owed.write(claim.id, Write(_LEAVE, claim.keys(edits), args))

    async def note(self, claim: Claim, note: bytes, edits: str = "") -> None:
        """Replace a claim's note. With `edits`, older notes about that card become stale."""
        await self._store.lua(_NOTE, claim.keys(edits), self._noted(claim, note))

    async def is_stale(self, claim: Claim, card: str) -> bool:
        editor = await self._store.call("GET", self._store.key(_editor_name(card)))
        return editor not in (None, claim.id.encode())

    def release(self, claim: Claim) -> None:
        """Stop renewing an unanswered claim, so that a sweep takes it up."""
        self._held.pop(claim.id, None)

    async def close(self, claim: Claim) -> None:
        """Take an answered claim off the books."""
        self.release(claim)
        with suppress(StoreError):  # A sweep then answers it a second time.
            await self._owed.write(claim.id, Write(_CLOSE, claim.keys(), {"claim": claim.id}))

    async def abandon(self) -> None:
        """Let every claim still held lapse at once, as the process stops."""
        await self._extend(-1)
        self._held.clear()

    async def renew(self) -> None:
        await self._extend(limits.LEASE_SECONDS)

    async def _extend(self, seconds: float) -> None:
        for platform in set(self._held.values()):
            ids = [id for id, held_on in self._held.items() if held_on == platform]
            args: dict[str, Argument] = {"seconds": seconds, "claims": json.dumps(ids)}
            await self._store.lua(_RENEW, {"leases": f"leases:{platform}"}, args)

    async def lapsed(self, platform: str) -> list[Lapsed]:
        """Take over claims whose process has gone. They can start nothing now."""
        ids = [
            id.decode() for id in await self._store.lua(_LAPSED, {"leases": f"leases:{platform}"})
        ]
        claims = [Claim(id, platform) for id in ids if id not in self._held]
        return [lapsed for lapsed in await asyncio.gather(*map(self._adopt, claims)) if lapsed]

    async def _adopt(self, claim: Claim) -> Lapsed | None:
        args: dict[str, Argument] = {"claim": claim.id, "lease_seconds": limits.LEASE_SECONDS}
        fields = await self._store.lua(_ADOPT, claim.keys(), args)
        if not fields:
            return None
        work = dict(zip(fields[::2], fields[1::2], strict=True))
        try:
            note = self._store.sealer.open(work_name(claim.id), work[b"note"])
        except UnreadableRecordError as error:
            log.error("record.unreadable", kind="work", id=claim.id, reason=str(error))
            return None
        self._held[claim.id] = claim.platform
        runs = tuple(
            Run(entry, work.get(name.replace(b"run", b"ended", 1), b"").decode())
            for name, entry in work.items()
            if name.startswith(b"run")
        )
        return Lapsed(claim, note, runs)

    def _noted(self, claim: Claim, note: bytes) -> dict[str, Argument]:
        sealed = self._store.sealer.seal(work_name(claim.id), note)
        return {"claim": claim.id, "note": sealed, "work_seconds": WORK_SECONDS}
