"""The audit trail: a Redis Stream with one JSON entry for each decision and change of state."""

import base64
import json
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue, TypeAdapter

from routing.store.connection import NOW, Store
from routing.store.records import decode

STREAM = "audit"
OUTCOMES = (
    *("refused", "held", "confirmed", "approved", "denied", "rejected", "expired", "superseded"),
    *("started", "finished", "failed", "interrupted"),
    *("scheduled", "cancelled", "stopped", "paused", "resumed", "revoked"),
)
_PAGE = 5_000

# Filters in the server, which spares decoding the rest. Returns the last id read, then the hits.
_SEARCH = """
local page = redis.call('XREVRANGE', KEYS[1], ARGV[1], ARGV[2], 'COUNT', ARGV[3])
if #page == 0 then return {} end
local found = {page[#page][1]}
for _, item in ipairs(page) do
  local entry, matches = item[2][2], true
  for i = 4, #ARGV do matches = matches and string.find(entry, ARGV[i], 1, true) end
  if matches then found[#found + 1] = item[1] found[#found + 1] = entry end
end
return found
"""
_TRIM = NOW + "redis.call('XTRIM', KEYS[1], 'MINID', string.format('%d', (now - ARGV[1]) * 1000))"


@dataclass(frozen=True)
class Entry:
    outcome: str
    request: str
    principal: str
    action: str = ""
    by: str = ""
    """Who took this step, when not the requester."""
    approvers: tuple[str, ...] = ()
    channel: str = ""
    link: str = ""
    confidence: float | None = None
    model: str = ""
    cause: str = ""
    sealed: str = field(default="", repr=False)
    version: int = 1


ENTRY = TypeAdapter(Entry)


class Audit:
    def __init__(self, store: Store, *, retention_days: float = 90, arguments: bool = True) -> None:
        self._store = store
        self._retention_seconds = retention_days * 86_400
        self._keeps_arguments = arguments

    def seal(self, request: str, arguments: Mapping[str, JsonValue]) -> str:
        if not (self._keeps_arguments and arguments):
            return ""
        sealed = self._store.sealer.seal(f"{STREAM}:{request}", json.dumps(arguments).encode())
        return base64.b64encode(sealed).decode()

    def arguments(self, entry: Entry) -> dict[str, JsonValue] | None:
        if not entry.sealed:
            return None
        plain = self._store.sealer.open(f"{STREAM}:{entry.request}", base64.b64decode(entry.sealed))
        return dict(json.loads(plain))

    async def append(self, entry: Entry) -> None:
        await self._store.call(
            "XADD", self._store.key(STREAM), "*", "entry", ENTRY.dump_json(entry)
        )

    async def trim(self) -> None:
        await self._store.script(_TRIM, [STREAM], self._retention_seconds)

    async def search(
        self, *, since: float | None = None, until: float | None = None, **equal: str | None
    ) -> AsyncGenerator[tuple[float, Entry], None]:
        """Entries with these field values and their times, newest first."""
        needles = [
            f'"{name}":{json.dumps(value, ensure_ascii=False)}'
            for name, value in equal.items()
            if value
        ]
        # Without its closing quote, a schedule's id also finds its firings.
        needles = [n.removesuffix('"') if n.startswith('"request"') else n for n in needles]
        newest = "+" if until is None else str(max(int(until * 1000), 0))
        oldest = "-" if since is None else str(max(int(since * 1000), 0))
        while page := await self._store.script(_SEARCH, [STREAM], newest, oldest, _PAGE, *needles):
            newest = f"({page[0].decode()}"
            for id, entry in zip(page[1::2], page[2::2], strict=True):
                yield int(id.partition(b"-")[0]) / 1000, decode(ENTRY, entry)
