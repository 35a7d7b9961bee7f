"""The start and end of a run, each one atomic step with its audit entry; pauses; locks."""

import asyncio
from collections.abc import Sequence

from routing import limits
from routing.errors import RefusedError, StoreError
from routing.store.audit import ENTRY, STREAM, Entry
from routing.store.claims import work_name
from routing.store.connection import Argument, Store

EVERYTHING = "*"

_CHECK = """
local paused = redis.call('HGET', KEYS[1], '*') or redis.call('HGET', KEYS[1], ARGV[1])
if paused then return {'paused', paused} end
local holder = redis.call('GET', KEYS[2])
if holder and holder ~= ARGV[2] then return {'busy', holder} end
"""
_START = f"""
if redis.call('HGET', KEYS[3], 'owner') ~= ARGV[3] then return {{'lapsed', ''}} end
{_CHECK}
if redis.call('HEXISTS', KEYS[3], 'run') == 0 then
  redis.call('XADD', KEYS[4], '*', 'entry', ARGV[4])
end
redis.call('HSET', KEYS[3], 'run', ARGV[4])
if ARGV[5] ~= '0' then redis.call('SET', KEYS[2], ARGV[2], 'EX', ARGV[5]) end
"""
_UNLOCK = "if redis.call('GET', KEYS[2]) == ARGV[1] then redis.call('DEL', KEYS[2]) end"
_END = f"""
if redis.call('HGET', KEYS[3], 'ended') ~= ARGV[2] then
  redis.call('XADD', KEYS[4], '*', 'entry', ARGV[3])
end
if redis.call('EXISTS', KEYS[3]) == 1 then redis.call('HSET', KEYS[3], 'ended', ARGV[2]) end
{_UNLOCK}
"""
_RENEW = """
if redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('TTL', KEYS[1]) < tonumber(ARGV[2]) then
  redis.call('EXPIRE', KEYS[1], ARGV[2])
end
"""


def _names(action: str, claim: str) -> list[str]:
    return ["paused", f"lock:{action}", work_name(claim), STREAM]


def _holder(entry: Entry) -> str:
    return f"{entry.principal} (request {entry.request})"


def _refuse(action: str, obstacle: Sequence[bytes] | None) -> None:
    if obstacle:
        cause, who = (part.decode() for part in obstacle)
        reasons = {
            "paused": f"{action} is paused, by {who}.",
            "busy": f"{action} runs one at a time, and is running for {who}.",
            "lapsed": "The request waited too long and was given up. Ask again.",
        }
        raise RefusedError(cause, reasons[cause])


class Runs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._locks: dict[str, str] = {}
        self._unrecorded: list[tuple[list[str], tuple[Argument, ...]]] = []

    async def check(self, action: str, *, locks: bool) -> None:
        """Refuse a paused action and, if asked, one that is running exclusively."""
        obstacle = await self._store.script(_CHECK, _names(action, ""), action, "")
        if obstacle and (locks or obstacle[0] == b"paused"):
            _refuse(action, obstacle)

    async def start(self, claim: str, entry: Entry, exclusive_seconds: float | None) -> None:
        """Write the entry, or raise and the action must not start.

        A lock outlasts a crash by the action's time limit: what it started may still be running.
        """
        lock = int(exclusive_seconds + limits.LEASE_SECONDS) if exclusive_seconds else 0
        arguments = (entry.action, _holder(entry), claim, ENTRY.dump_json(entry), lock)
        names = _names(entry.action, claim)
        _refuse(entry.action, await self._store.script(_START, names, *arguments, durable=True))
        if lock:
            self._locks[entry.action] = _holder(entry)

    async def end(self, claim: str, entry: Entry, *, unlock: bool) -> None:
        """Record how a run ended. If Redis is away, `renew` tries again."""
        if unlock:
            self._forget(entry)
        arguments = (_holder(entry) if unlock else "", entry.outcome, ENTRY.dump_json(entry))
        await self._record(_names(entry.action, claim), arguments)

    async def unlock(self, entry: Entry) -> None:
        """Free the lock of a run that was recorded as interrupted and has now stopped."""
        self._forget(entry)
        await self._store.script(_UNLOCK, _names(entry.action, ""), _holder(entry))

    def _forget(self, entry: Entry) -> None:
        if self._locks.get(entry.action) == _holder(entry):
            del self._locks[entry.action]

    async def renew(self) -> None:
        for action, holder in list(self._locks.items()):
            await self._store.script(_RENEW, [f"lock:{action}"], holder, limits.LEASE_SECONDS)
        unrecorded, self._unrecorded = self._unrecorded, []
        await asyncio.gather(*(self._record(*step) for step in unrecorded))

    async def pause(self, action: str, by: str) -> None:
        await self._store.call("HSET", self._store.key("paused"), action, by, durable=True)

    async def resume(self, action: str) -> None:
        """Lift one pause or, given `EVERYTHING`, all of them."""
        command = ("DEL",) if action == EVERYTHING else ("HDEL", action)
        await self._store.call(command[0], self._store.key("paused"), *command[1:], durable=True)

    async def paused(self) -> list[str]:
        return sorted(
            name.decode() for name in await self._store.call("HKEYS", self._store.key("paused"))
        )

    async def _record(self, names: list[str], arguments: tuple[Argument, ...]) -> None:
        try:
            await self._store.script(_END, names, *arguments)
        except StoreError:
            self._unrecorded.append((names, arguments))
