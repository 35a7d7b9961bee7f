"""What each thread has shown lately, for follow-ups to lean on."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from pydantic import JsonValue, TypeAdapter

from routing.earlier import KEPT_CALLS, EarlierCall
from routing.errors import UnreadableRecordError
from routing.interpretation.threads.borrowing import named_in, names_an_id
from routing.people import ChatUser, card_at
from routing.store.connection import Argument, Store
from routing.store.records import decode
from routing.store.sealing import digest

T = TypeVar("T")
CONTEXT_SECONDS = 24 * 3600
_RESULT_FIELDS = 20
_FIELD_CHARACTERS = 200

# Each item is a time of 13 digits and a sealed entry. A sorted set takes three times the memory.
_FUNCTIONS = """
local function stamp(moment) return string.format('%013d', moment * 1000) end
local function is_past(item) return string.sub(item, 1, 13) < stamp(now() - args.seconds) end
"""
_ADD = (
    _FUNCTIONS
    + """
if redis.call('RPUSH', keys.thread, stamp(now()) .. args.entry) > 1 then
  redis.call('LTRIM', keys.thread, -args.kept, -1)
  while is_past(redis.call('LINDEX', keys.thread, 0)) do redis.call('LPOP', keys.thread) end
end
redis.call('EXPIRE', keys.thread, args.seconds)
"""
)
_READ = (
    _FUNCTIONS
    + """
local entries = {}
for _, item in ipairs(redis.call('LRANGE', keys.thread, 0, -1)) do
  if not is_past(item) then table.insert(entries, string.sub(item, 14)) end
end
return entries
"""
)


@dataclass(frozen=True, repr=False)
class ShownCard:
    """One card of a thread. Stored, so its fields are a lasting format."""

    id: str
    """That of its held call or its draft, if it has one."""
    principal: str
    calls: Mapping[str, EarlierCall]
    """In order, by the id under which each one's result is kept."""
    waits_as: Literal["", "held", "draft"] = ""
    card: str = ""
    people: tuple[ChatUser, ...] = ()
    """Those among the values, which hold only their accounts."""


@dataclass(frozen=True, repr=False)
class _Result:
    """Stored, so its fields are a lasting format."""

    fields: Mapping[str, str] = field(default_factory=dict)
    only_for: str = ""


_ENTRY = TypeAdapter(ShownCard)
_RESULT = TypeAdapter(_Result)
_PINNED = TypeAdapter(EarlierCall)


class Threads:
    """What can't be opened, as when its key has been retired, counts as forgotten."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_addition: asyncio.Future[None] | None = None

    def add(self, thread: str, entry: ShownCard) -> asyncio.Future[None]:
        """Whether or not it is awaited, this process's later reads see it."""
        name = self._name("thread", thread)
        sealed = self._store.sealer.seal(name, _ENTRY.dump_json(entry, exclude_defaults=True))
        args: dict[str, Argument] = {
            "entry": sealed,
            "seconds": CONTEXT_SECONDS,
            "kept": KEPT_CALLS,
        }
        self._last_addition = self._store.lua(_ADD, {"thread": name}, args)
        return self._last_addition

    async def entries(self, thread: str) -> list[ShownCard]:
        """Oldest first."""
        if self._last_addition and not self._last_addition.done():
            await asyncio.wait([self._last_addition])
        name = self._name("thread", thread)
        entries = []
        stored = await self._store.lua(_READ, {"thread": name}, {"seconds": CONTEXT_SECONDS})
        for sealed in dict.fromkeys(stored):  # An addition that was sent twice is there twice.
            with suppress(UnreadableRecordError):
                entries.append(decode(_ENTRY, self._store.sealer.open(name, sealed)))
        return entries

    async def pin(
        self, thread: str, subject: EarlierCall, seconds: float = CONTEXT_SECONDS
    ) -> None:
        """Set what a thread is about, such as an alert. No number of calls pushes it out."""
        before = await self.pinned(thread)
        if before is None or before.request != subject.request:  # It takes its place in time.
            await self.add(thread, ShownCard(subject.request, "", {subject.request: subject}))
        name = self._name("thread-subject", thread)
        await self._store.put(name, _PINNED.dump_json(subject), seconds)

    async def pinned(self, thread: str) -> EarlierCall | None:
        return await self._get(_PINNED, self._name("thread-subject", thread))

    async def keep_result(self, call: str, result: JsonValue, *, only_for: str = "") -> None:
        """Kept by call, since the click that runs one may come from an approvers' channel."""
        fields = named_fields(result)
        if only_for:  # A borrowed value is shown on the next card, which others can read.
            fields = {name: value for name, value in fields.items() if names_an_id(name)}
        if fields:
            plain = _RESULT.dump_json(_Result(fields, only_for))
            await self._store.put(f"thread-result:{call}", plain, CONTEXT_SECONDS)

    async def results(self, calls: Sequence[str], principal: str) -> list[Mapping[str, str]]:
        """For each call, the fields of its result that this person may see."""
        found = await asyncio.gather(*(self._get(_RESULT, f"thread-result:{id}") for id in calls))
        return [r.fields if r and r.only_for in ("", principal) else {} for r in found]

    async def call_off(self, id: str) -> None:
        """Note that a held call ended without running."""
        await self._store.put(f"thread-called-off:{id}", b"1", CONTEXT_SECONDS)

    async def is_called_off(self, id: str) -> bool:
        with suppress(UnreadableRecordError):
            return await self._store.get(f"thread-called-off:{id}") is not None
        return False

    async def _get(self, adapter: TypeAdapter[T], name: str) -> T | None:
        with suppress(UnreadableRecordError):
            if plain := await self._store.get(name):
                return decode(adapter, plain)
        return None

    def _name(self, kind: str, thread: str) -> str:
        return f"{kind}:{digest(card_at(thread))}"


def named_fields(result: JsonValue) -> dict[str, str]:
    """The short texts and the numbers of a result that is one record, or one sentence."""
    if isinstance(result, str):
        result = {**named_in(result)}
    if isinstance(result, list) and len(result) == 1:
        result = result[0]
    if not isinstance(result, dict):
        return {}
    fields = [
        (name, str(value))
        for name, value in result.items()
        if type(value) in (str, int, float)
        if 0 < len(str(value)) <= _FIELD_CHARACTERS and len(name) <= _FIELD_CHARACTERS
    ]
    return dict(fields[:_RESULT_FIELDS])
