"""Claims: each event is taken once, and stays on the books until it has been answered.

A claim is a marker that outlives every retry, a work record, and a lease that its process
renews. The record's note says where to answer; when a lease lapses, any replica reads it.
"""

import asyncio
import hashlib
import secrets
from contextlib import suppress
from dataclasses import dataclass, field

import structlog

from routing import limits
from routing.errors import StoreError, UnreadableRecordError
from routing.people import platform_of
from routing.store.connection import NOW, TIMEOUT_SECONDS, UNREACHABLE, Argument, Store

log = structlog.get_logger()
WORK_SECONDS = 7 * 24 * 3600
OWED_WRITES = 10_000
"""How many writes a process keeps for when Redis is back."""

_OPEN = """
redis.call('HSET', KEYS[1], 'owner', ARGV[2], 'note', ARGV[3])
redis.call('EXPIRE', KEYS[1], ARGV[5])
redis.call('ZADD', KEYS[2], now + ARGV[4], ARGV[1])
redis.call('EXPIRE', KEYS[2], ARGV[5])
"""
_CLAIM = f"""{NOW}
local holder = redis.call('GET', KEYS[3])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[3], ARGV[1], 'EX', ARGV[6])
{_OPEN}
local count = redis.call('INCR', KEYS[4])
if count == 1 then redis.call('EXPIRE', KEYS[4], 60) end
return count
"""
_EDITOR = f"if KEYS[3] then redis.call('SET', KEYS[3], ARGV[1], 'EX', {WORK_SECONDS}) end"
_LEAVE = NOW + _OPEN + _EDITOR
_NOTE = f"""
if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('HSET', KEYS[1], 'note', ARGV[2]) end
{_EDITOR}
"""
_CLOSE = "redis.call('DEL', KEYS[1]) redis.call('ZREM', KEYS[2], ARGV[1])"
_RENEW = NOW + "for i = 2, #ARGV do redis.call('ZADD', KEYS[1], 'XX', now + ARGV[1], ARGV[i]) end"
_LAPSED = NOW + "return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'LIMIT', 0, 200)"
_ADOPT = f"""{NOW}
local lease = redis.call('ZSCORE', KEYS[2], ARGV[1])
if not lease or tonumber(lease) > now then return false end
local work = redis.call('HMGET', KEYS[1], 'note', 'run', 'ended')
if not work[1] then redis.call('ZREM', KEYS[2], ARGV[1]) return false end
redis.call('HDEL', KEYS[1], 'owner')
redis.call('ZADD', KEYS[2], now + ARGV[2], ARGV[1])
return work
"""


def new_id() -> str:
    """An unguessable id for a request, and so for the call or draft that it makes."""
    return secrets.token_hex(10)


def work_name(id: str) -> str:
    return f"work:{id}"


def _editor(card: str) -> list[str]:
    """The key, if there is a card, that names the claim with the latest word on it."""
    return [f"editor:{hashlib.sha256(card.encode()).hexdigest()[:40]}"] if card else []


@dataclass(frozen=True)
class Claim:
    id: str
    platform: str
    this_minute: int = 0
    """How many events its sender has had claimed in the current minute."""

    @property
    def names(self) -> list[str]:
        return [work_name(self.id), f"leases:{self.platform}"]


@dataclass(frozen=True)
class Lapsed:
    claim: Claim
    note: bytes = field(repr=False)
    run: bytes | None
    """The audit entry of the action that it started, if any."""
    ended: bool


class UnsureClaimError(StoreError):
    """The claim must not be acted on, though Redis may have it."""

    def __init__(self, message: str, claim: Claim) -> None:
        super().__init__(message)
        self.claim = claim


class Claims:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._held: dict[str, str] = {}
        self._owed: dict[str, tuple[str, list[str], tuple[Argument, ...]]] = {}

    async def claim(self, key: str, account: str, note: bytes, id: str = "") -> Claim | None:
        """Take an event, unless someone already has. `id` repeats an attempt that was unsure."""
        claim = Claim(id or new_id(), platform_of(account))
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                count = await self._store.script(
                    _CLAIM,
                    [*claim.names, f"claim:{key}", f"rate:{account}"],
                    *(claim.id, claim.id, self._seal(claim, note), limits.LEASE_SECONDS),
                    *(WORK_SECONDS, limits.CLAIM_SECONDS),
                    durable=True,
                )
        except (StoreError, TimeoutError) as error:
            raise UnsureClaimError(str(error) or UNREACHABLE, claim) from None
        if not count:
            return None
        self._held[claim.id] = claim.platform
        return Claim(claim.id, claim.platform, count)

    async def is_live(self, key: str) -> bool:
        """Whether whoever claimed an event can still start something."""
        holder = await self._store.call("GET", self._store.key(f"claim:{key}"))
        work = self._store.key(work_name((holder or b"").decode()))
        return not holder or bool(await self._store.call("HEXISTS", work, "owner"))

    async def leave(self, claim: Claim, note: bytes, edits: str = "", after: float = 0) -> None:
        """Leave a note, under a new claim, for a sweep by any replica that is on its platform."""
        arguments = (claim.id, "", self._seal(claim, note), after, WORK_SECONDS)
        await self._write(_LEAVE, [*claim.names, *_editor(edits)], arguments)

    async def note(self, claim: Claim, note: bytes, edits: str = "") -> None:
        """Replace a claim's note. With `edits`, older notes about that card become stale."""
        names = [*claim.names, *_editor(edits)]
        await self._store.script(_NOTE, names, claim.id, self._seal(claim, note))

    async def is_stale(self, claim: Claim, card: str) -> bool:
        editor = await self._store.call("GET", *map(self._store.key, _editor(card)))
        return editor not in (None, claim.id.encode())

    def release(self, claim: Claim) -> None:
        """Stop renewing an unanswered claim, so that a sweep takes it up."""
        self._held.pop(claim.id, None)

    async def close(self, claim: Claim) -> None:
        """Take an answered claim off the books."""
        self.release(claim)
        with suppress(StoreError):  # A sweep then answers it a second time.
            await self._write(_CLOSE, claim.names, (claim.id,))

    async def abandon(self) -> None:
        """Let every claim still held lapse at once, as the process stops."""
        await self._extend(-1)
        self._held.clear()

    async def renew(self) -> None:
        await self._extend(limits.LEASE_SECONDS)
        await asyncio.gather(*map(self._repay, list(self._owed)))

    async def _repay(self, work: str) -> None:
        if write := self._owed.get(work):
            with suppress(StoreError):
                await self._write(*write)

    async def _write(self, script: str, names: list[str], arguments: tuple[Argument, ...]) -> None:
        """If Redis is away, `renew` tries again, unless a later write to the claim replaces it."""
        self._owed.pop(names[0], None)
        try:
            await self._store.script(script, names, *arguments)
        except StoreError:
            if len(self._owed) >= OWED_WRITES:
                raise
            self._owed[names[0]] = (script, names, arguments)

    async def _extend(self, seconds: float) -> None:
        for platform in set(self._held.values()):
            ids = [id for id, held_on in self._held.items() if held_on == platform]
            await self._store.script(_RENEW, [f"leases:{platform}"], seconds, *ids)

    async def lapsed(self, platform: str) -> list[Lapsed]:
        """Take over claims whose process has gone. They can start nothing now."""
        ids = [id.decode() for id in await self._store.script(_LAPSED, [f"leases:{platform}"])]
        claims = [Claim(id, platform) for id in ids if id not in self._held]
        return [lapsed for lapsed in await asyncio.gather(*map(self._adopt, claims)) if lapsed]

    async def _adopt(self, claim: Claim) -> Lapsed | None:
        work = await self._store.script(_ADOPT, claim.names, claim.id, limits.LEASE_SECONDS)
        if not work:
            return None
        try:
            note = self._store.sealer.open(work_name(claim.id), work[0])
        except UnreadableRecordError as error:
            log.error("record.unreadable", kind="work", id=claim.id, reason=str(error))
            return None
        self._held[claim.id] = claim.platform
        return Lapsed(claim, note, work[1] or None, bool(work[2]))

    def _seal(self, claim: Claim, note: bytes) -> bytes:
        return self._store.sealer.seal(work_name(claim.id), note)
