"""Which card each alert is on, what each card holds, and which cards are behind.

A card is a hash of sealed parts, so that any number of replicas add to it without reading it.
"""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from pydantic import TypeAdapter

from routing import limits
from routing.alerts import Alert, AlertCard, CallNote, Destination
from routing.calls import new_id
from routing.errors import UnreadableRecordError
from routing.store.connection import Argument, Store
from routing.store.records import decode
from routing.store.sealing import digest

T = TypeVar("T")
KEPT_SECONDS = 30 * 86_400
CARDS_PER_MINUTE = 8
ALIKE_PER_MINUTE = 5
"""Fewer, so that a storm of one alert leaves room for a card about something else."""
STORM_SECONDS = 300
STORM_ALERTS = 2_000
LATE_SECONDS = 60
"""For this long after its resolution, the same firing is taken for a late delivery."""
_STORM = "storm"
_BATCH = 25
"""Alerts stored at a time, in all: people's requests share the connection, and wait for them."""
REST_SECONDS = 0.1
"""Between batches, so that in a storm people's requests find the loop and Redis mostly idle."""
PATIENCE_SECONDS = 5
"""Alerts that have waited this long take no more rests, or their sender would give up."""

_PLACE = """
local card, state, since, heard, former =
  unpack(redis.call('HMGET', keys.alert, 'card', 'state', 'since', 'heard', 'former'))
local function keep(state, since, seconds)
  redis.call('HSET', keys.alert, 'card', card, 'state', state, 'since', since, 'heard', now())
  redis.call('EXPIRE', keys.alert, seconds)
  return {card, since, former or ''}
end
local function over(counter, limit)
  local count = redis.call('INCR', counter)
  if count == 1 then redis.call('EXPIRE', counter, 60) end
  return count > tonumber(limit)
end
local function storm()
  local count = redis.call('HINCRBY', keys.storm, 'count', 1)
  if count == 1 or count > tonumber(args.storm_alerts) then
    redis.call('HSET', keys.storm, 'card', args.new_storm, 'count', 1)
    redis.call('EXPIRE', keys.storm, args.storm_seconds)
  end
  return redis.call('HGET', keys.storm, 'card')
end

if args.resolved then
  if not card or (args.ended and tonumber(args.ended) < tonumber(since)) then return false end
  return keep('resolved', since, args.late_seconds)
end
if state == 'resolved' and args.since == since then return false end
-- One that began after the last news of its key is a new one, whose end we were never told.
local began_again = card and args.since and args.since ~= since
  and tonumber(args.since) > tonumber(heard)
if state == 'firing' and not began_again then return keep('firing', since, args.kept_seconds) end
-- Kept with the alert, so that the sender's retry still ends the card that is left behind.
former = state == 'firing' and card or ''
redis.call('HSET', keys.alert, 'former', former)
card = args.new
if over(keys.alike, args.alike_per_minute) or over(keys.channel, args.cards_per_minute) then
  card = storm()
end
return keep('firing', args.since or args.arrived, args.kept_seconds)
"""
_ADD = """
redis.call('HSET', keys.card, args.part, args.sealed, 'destination', args.destination)
redis.call('HINCRBY', keys.card, 'version', 1)
redis.call('EXPIRE', keys.card, args.kept_seconds)
local address, rests_until = unpack(redis.call('HMGET', keys.card, 'address', 'rests_until'))
-- A card that nobody has seen goes before every edit.
local due = address and math.max(now(), rests_until) or now() - args.kept_seconds
redis.call('ZADD', keys.queue, 'NX', due, args.id)
redis.call('EXPIRE', keys.queue, args.kept_seconds)
"""
_TAKE = """
local holder = redis.call('GET', keys.turn)
if holder and holder ~= args.token then return {'', redis.call('PTTL', keys.turn)} end
local id = redis.call('ZRANGEBYSCORE', keys.queue, '-inf', now(), 'LIMIT', 0, 1)[1]
if not id then return {'', 0} end
redis.call('SET', keys.turn, args.token, 'EX', args.seconds)
return {id, 0}
"""
_KEEP_TURN = """
if redis.call('GET', keys.turn) == args.token then
  redis.call('PEXPIRE', keys.turn, args.milliseconds)
end
"""
_SHOWN = """
local rests_until = now() + args.rest
redis.call('HSET', keys.card, 'address', args.address, 'digest', args.digest)
redis.call('HSET', keys.card, 'rests_until', rests_until)
redis.call('EXPIRE', keys.card, args.kept_seconds)
if redis.call('HGET', keys.card, 'version') == args.version then
  redis.call('ZREM', keys.queue, args.id)
else
  redis.call('ZADD', keys.queue, rests_until, args.id)
end
"""
_PUT_OFF = """
if redis.call('EXISTS', keys.card) == 1 then
  redis.call('ZADD', keys.queue, now() + args.seconds, args.id)
else
  redis.call('ZREM', keys.queue, args.id)
end
"""
_READ_PART = "return redis.call('HGET', keys.card, args.part)"
_READ = "return redis.call('HGETALL', keys.card)"

_ALERT = TypeAdapter(Alert)
_NOTE = TypeAdapter(CallNote)
_DESTINATION = TypeAdapter(Destination)
_ADDRESS = TypeAdapter(str)


class AlertStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._adding = asyncio.Semaphore(_BATCH)
        self._latest: dict[str, asyncio.Event] = {}
        """For each key that is being stored, when the last body that has it is done."""

    async def add(self, destination: Destination, alerts: Sequence[Alert]) -> list[str]:
        """Put each alert on its card, and return those cards' ids. Safe to repeat."""
        # A resolution that overtook its alert would find no card, and leave it firing for good.
        keys, done = {alert.key for alert in alerts}, asyncio.Event()
        earlier = {self._latest[key] for key in keys if key in self._latest}
        self._latest.update(dict.fromkeys(keys, done))
        try:
            for body in earlier:
                await body.wait()
            return await self._add_in_batches(destination, alerts)
        finally:
            done.set()
            for key in keys:
                if self._latest.get(key) is done:
                    del self._latest[key]

    async def _add_in_batches(self, destination: Destination, alerts: Sequence[Alert]) -> list[str]:
        loop = asyncio.get_running_loop()
        rests_until = loop.time() + PATIENCE_SECONDS

        async def add_one(alert: Alert) -> str | None:
            await self._adding.acquire()
            try:
                return await self._add(destination, alert)
            finally:
                rest = REST_SECONDS if loop.time() < rests_until else 0
                loop.call_later(rest, self._adding.release)

        ids: list[str | None] = []
        for start in range(0, len(alerts), _BATCH):
            ids += await asyncio.gather(*map(add_one, alerts[start : start + _BATCH]))
        return [id for id in ids if id]

    async def note(self, card: AlertCard, call: str, note: CallNote) -> None:
        await self._add_part(card.id, card.destination, f"note:{call}", _NOTE.dump_json(note))

    async def get(self, id: str) -> AlertCard | None:
        """`None` once it has expired, or if none of today's keys opens it."""
        reply = await self._store.lua(_READ, {"card": _card_name(id)})
        parts = {name.decode(): part for name, part in zip(reply[::2], reply[1::2], strict=True)}
        if len(parts) > _BATCH:
            return await asyncio.to_thread(self._open, id, parts)
        return self._open(id, parts)

    async def take_turn(self, queue: str, token: str) -> tuple[str, float]:
        """A card that only this caller may now show; or none, and how long another's turn lasts."""
        keys = {"turn": f"alert-turn:{queue}", "queue": _queue_name(queue)}
        args: dict[str, Argument] = {"token": token, "seconds": limits.LEASE_SECONDS}
        id, milliseconds = await self._store.lua(_TAKE, keys, args)
        return id.decode(), milliseconds / 1000

    async def keep_turn(self, queue: str, token: str, seconds: float) -> None:
        """Have the turn end that long from now."""
        args: dict[str, Argument] = {"token": token, "milliseconds": int(seconds * 1000)}
        await self._store.lua(_KEEP_TURN, {"turn": f"alert-turn:{queue}"}, args)

    async def shown(self, card: AlertCard, rest_seconds: float) -> None:
        """Record its address and digest. It stays queued if it has changed since it was read."""
        keys = {"card": _card_name(card.id), "queue": _queue_name(card.destination.queue)}
        args: dict[str, Argument] = {
            "id": card.id,
            "address": self._seal(card.id, "address", _ADDRESS.dump_json(card.address)),
            "digest": card.digest,
            "version": card.version,
            "rest": rest_seconds,
            "kept_seconds": KEPT_SECONDS,
        }
        await self._store.lua(_SHOWN, keys, args, durable=True)

    async def put_off(self, queue: str, id: str, seconds: float) -> None:
        keys = {"card": _card_name(id), "queue": _queue_name(queue)}
        await self._store.lua(_PUT_OFF, keys, {"id": id, "seconds": seconds})

    async def _add(self, destination: Destination, alert: Alert) -> str | None:
        place = f"{destination.source}:{destination.channel}"
        # Not blinded: an alert must find its card after the sealing key has changed.
        name = digest(f"{place}:{alert.key}")
        keys = {
            "alert": f"alert:{name}",
            "alike": f"alert-rate:{self._store.sealer.blind(f'{place}:{alert.title}')}",
            "channel": f"alert-rate:{destination.channel}",
            "storm": f"alert-storm:{place}",
        }
        arrived = time.time()
        given = {"since": alert.since, "ended": alert.ended, "resolved": int(not alert.firing)}
        new = new_id()
        args: dict[str, Argument] = {
            "new": new,
            "new_storm": _STORM + new,
            "arrived": arrived,
            "alike_per_minute": ALIKE_PER_MINUTE,
            "cards_per_minute": CARDS_PER_MINUTE,
            "storm_alerts": STORM_ALERTS,
            "storm_seconds": STORM_SECONDS,
            "late_seconds": LATE_SECONDS,
            "kept_seconds": KEPT_SECONDS,
        }
        args |= {option: value for option, value in given.items() if value}
        placed = await self._store.lua(_PLACE, keys, args, durable=True)
        if not placed:
            return None
        id: str = placed[0].decode()
        ended = None if alert.firing else alert.ended or arrived
        dated = replace(alert, since=float(placed[1]), ended=ended)
        await self._add_part(id, destination, f"alert:{name}", _ALERT.dump_json(dated))
        former = placed[2].decode()
        if former and former != id:
            await self._end_former(former, destination, f"alert:{name}")
        return id

    async def _end_former(self, id: str, destination: Destination, part: str) -> None:
        sealed = await self._store.lua(_READ_PART, {"card": _card_name(id)}, {"part": part})
        if not sealed:
            return
        with suppress(UnreadableRecordError):
            alert = decode(_ALERT, self._store.sealer.open(f"{_card_name(id)}:{part}", sealed))
            if alert.firing:
                over = replace(alert, firing=False, fired_again=True)
                await self._add_part(id, destination, part, _ALERT.dump_json(over))

    async def _add_part(self, id: str, destination: Destination, part: str, plain: bytes) -> None:
        keys = {"card": _card_name(id), "queue": _queue_name(destination.queue)}
        args: dict[str, Argument] = {
            "id": id,
            "part": part,
            "sealed": self._seal(id, part, plain),
            "destination": self._seal(id, "destination", _DESTINATION.dump_json(destination)),
            "kept_seconds": KEPT_SECONDS,
        }
        await self._store.lua(_ADD, keys, args, durable=True)

    def _seal(self, id: str, part: str, plain: bytes) -> bytes:
        return self._store.sealer.seal(f"{_card_name(id)}:{part}", plain)

    def _open(self, id: str, parts: Mapping[str, bytes]) -> AlertCard | None:
        def opened(kind: str, adapter: TypeAdapter[T]) -> list[T]:
            found = []
            for part in (part for part in parts if part.partition(":")[0] == kind):
                with suppress(UnreadableRecordError):
                    plain = self._store.sealer.open(f"{_card_name(id)}:{part}", parts[part])
                    found.append(decode(adapter, plain))
            return found

        destinations, alerts = opened("destination", _DESTINATION), opened("alert", _ALERT)
        if not (destinations and alerts):
            return None
        return AlertCard(
            id=id,
            destination=destinations[0],
            alerts=sorted(alerts, key=lambda alert: (alert.since, alert.key)),
            is_storm=id.startswith(_STORM),
            notes=sorted(opened("note", _NOTE), key=lambda note: note.at),
            address="".join(opened("address", _ADDRESS)),
            version=int(parts["version"]),
            digest=parts.get("digest", b"").decode(),
        )


def _card_name(id: str) -> str:
    return f"alert-card:{id}"


def _queue_name(queue: str) -> str:
    return f"alert-queue:{queue}"
