"""The start and end of a run, each one atomic step with its audit entry; pauses; locks."""

from collections.abc import Sequence

import structlog

from routing import limits, sentences
from routing.errors import Cause, RefusedError, StoreError
from routing.store.audit import AUDIT_FUNCTION, ENTRY, STREAM, Entry
from routing.store.claims import WORK_SECONDS, work_name
from routing.store.connection import Argument, Store
from routing.store.owed import OwedWrites, Write

log = structlog.get_logger()
EVERYTHING = "*"

_FUNCTIONS = """
local function obstacle()
  local pauser = redis.call('HGET', keys.paused, '*')
    or redis.call('HGET', keys.paused, args.action)
  if pauser then return {'paused', pauser} end
  local holder = redis.call('GET', keys.lock)
  if holder and holder ~= args.holder then return {'busy', holder} end
end
local function unlock()
  if redis.call('GET', keys.lock) == args.holder then redis.call('DEL', keys.lock) end
end
-- A claim's first call has the fields `run` and `ended`; each later one adds its id to them.
local function field(name)
  redis.call('HSETNX', keys.work, 'first', args.call)
  if redis.call('HGET', keys.work, 'first') == args.call then return name end
  return name .. ':' .. args.call
end
"""
_CHECK = _FUNCTIONS + "return obstacle()"
_UNLOCK = _FUNCTIONS + "unlock()"
_START = (
    _FUNCTIONS
    + AUDIT_FUNCTION
    + """
if redis.call('HGET', keys.work, 'owner') ~= args.claim then return {'lapsed', ''} end
local in_the_way = obstacle()
if in_the_way then return in_the_way end
if redis.call('HEXISTS', keys.work, field('run')) == 0 then
  audit(args.entry)
end
redis.call('HSET', keys.work, field('run'), args.entry)
if args.lock_seconds then redis.call('SET', keys.lock, args.holder, 'EX', args.lock_seconds) end
"""
)
_END = (
    _FUNCTIONS
    + AUDIT_FUNCTION
    + """
local claimed = redis.call('EXISTS', keys.work) == 1
if not claimed or redis.call('HGET', keys.work, field('ended')) ~= args.outcome then
  audit(args.entry)
end
if claimed then redis.call('HSET', keys.work, field('ended'), args.outcome) end
unlock()
"""
)
_RENEW = """
local ours = redis.call('GET', keys.lock) == args.holder
if ours and redis.call('TTL', keys.lock) < tonumber(args.seconds) then
  redis.call('EXPIRE', keys.lock, args.seconds)
end
"""
_OBSTACLES = {
    Cause.PAUSED: sentences.PAUSED,
    Cause.BUSY: sentences.BUSY,
    Cause.CLAIM_LOST: sentences.GIVEN_UP,
}


def _keys(action: str, claim: str = "") -> dict[str, str]:
    return {"paused": "paused", "lock": f"lock:{action}", "work": work_name(claim), "audit": STREAM}


def _holder(entry: Entry) -> str:
    return f"{entry.principal} (request {entry.request})"


def _refusal(action: str, obstacle: Sequence[bytes]) -> RefusedError:
    cause = Cause(obstacle[0].decode())
    return RefusedError(cause, _OBSTACLES[cause].format(action=action, who=obstacle[1].decode()))


async def check_remembered(store: Store, moment: float) -> None:
    """Refuse what was asked or due before Redis last lost writes: it may have run already."""
    if not await store.remembers(moment):
        raise RefusedError(Cause.RESTARTED, sentences.RESTARTED)


class Runs:
    """A run is one call under a claim, which may have several. Its entry has the call's id."""

    def __init__(self, store: Store, owed: OwedWrites) -> None:
        self._store = store
        self._owed = owed
        self._locks: dict[str, str] = {}

    async def check(self, action: str, *, locks: bool) -> None:
        """Refuse a paused action and, if asked, one that is running exclusively."""
        obstacle = await self._store.lua(_CHECK, _keys(action), {"action": action})
        if obstacle and (locks or obstacle[0] == b"paused"):
            raise _refusal(action, obstacle)

    async def take_up(self, call: str, claim: str) -> None:
        """Name the claim that carries out a confirmed call, or a sweep may say that none did."""
        await self._store.put(f"carried:{call}", claim.encode(), WORK_SECONDS, durable=True)

    async def carrier(self, call: str) -> str | None:
        claim = await self._store.get(f"carried:{call}")
        return claim.decode() if claim else None

    async def start(
        self, claim: str, entry: Entry, asked_at: float, exclusive_seconds: float | None = None
    ) -> None:
        """Write the entry, or raise and the action must not start.

        A lock outlasts a crash by the action's time limit: what it started may still be running.
        """
        await check_remembered(self._store, asked_at)
        args: dict[str, Argument] = {
            "action": entry.action,
            "call": entry.request,
            "claim": claim,
            "holder": _holder(entry),
            "entry": ENTRY.dump_json(entry),
        }
        if exclusive_seconds:
            args["lock_seconds"] = int(exclusive_seconds + limits.LEASE_SECONDS)
        obstacle = await self._store.lua(_START, _keys(entry.action, claim), args, durable=True)
        if obstacle:
            raise _refusal(entry.action, obstacle)
        if exclusive_seconds:
            self._locks[entry.action] = _holder(entry)

    async def end(self, claim: str, entry: Entry, *, unlock: bool) -> None:
        """Record how a run ended, now or once Redis is back."""
        args: dict[str, Argument] = {
            "call": entry.request,
            "outcome": entry.outcome,
            "entry": ENTRY.dump_json(entry),
        }
        if unlock:
            self._forget(entry)
            args["holder"] = _holder(entry)
        subject = f"{entry.outcome}:{entry.request}"
        try:
            await self._owed.write(subject, Write(_END, _keys(entry.action, claim), args))
        except StoreError:
            log.error("audit.unwritten", request=entry.request, outcome=entry.outcome)

    async def unlock(self, entry: Entry) -> None:
        """Free the lock of a run that was recorded as interrupted and has now stopped."""
        self._forget(entry)
        await self._store.lua(_UNLOCK, _keys(entry.action), {"holder": _holder(entry)})

    def _forget(self, entry: Entry) -> None:
        if self._locks.get(entry.action) == _holder(entry):
            del self._locks[entry.action]

    async def renew(self) -> None:
        for action, holder in list(self._locks.items()):
            args: dict[str, Argument] = {"holder": holder, "seconds": limits.LEASE_SECONDS}
            await self._store.lua(_RENEW, _keys(action), args)

    async def pause(self, action: str, by: str) -> None:
        await self._store.call("HSET", self._store.key("paused"), action, by, durable=True)

    async def resume(self, action: str) -> None:
        """Lift one pause or, given `EVERYTHING`, all of them."""
        if action == EVERYTHING:
            await self._store.call("DEL", self._store.key("paused"), durable=True)
        else:
            await self._store.call("HDEL", self._store.key("paused"), action, durable=True)

    async def paused(self) -> list[str]:
        names = await self._store.call("HKEYS", self._store.key("paused"))
        return sorted(name.decode() for name in names)
