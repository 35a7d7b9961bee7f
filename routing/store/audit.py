"""The audit trail: a Redis Stream with one JSON entry for each decision and change of state."""

import base64
import json
import math
import re
import time
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue, TypeAdapter

from routing.people import Origin
from routing.store import audit_index
from routing.store.connection import Store
from routing.store.records import decode

STREAM = audit_index.STREAM
OUTCOMES = (
    *("refused", "held", "confirmed", "approved", "denied", "rejected", "expired", "superseded"),
    *("started", "finished", "failed", "interrupted"),
    *("scheduled", "cancelled", "stopped", "paused", "resumed", "revoked"),
    "taken-over",
)

# An entry has its own time, because a stream's ids stay ahead once the clock has been ahead.
AUDIT_FUNCTION = """
local function audit(entry)
  redis.call('XADD', keys.audit, '*', 'entry', entry, 'at', string.format('%.3f', now()))
end
"""
"""Gives a script `audit(entry)`. Its `keys.audit` is `STREAM`."""
_APPEND = AUDIT_FUNCTION + "audit(args.entry)"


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
    readers: str = ""
    """As in `Origin`."""
    confidence: float | None = None
    model: str = ""
    cause: str = ""
    sealed: str = field(default="", repr=False)
    version: int = 1

    @property
    def is_firing(self) -> bool:
        """Whether a schedule ran it: its id is then the schedule's and ten digits of a claim's."""
        return bool(re.match(r"[0-9a-f]+_[0-9a-f]{10}", self.request))

    @property
    def origin(self) -> Origin:
        """As much of the request's as is kept."""
        return Origin(self.principal, self.channel, link=self.link, readers=self.readers)


ENTRY = TypeAdapter(Entry)


class Audit:
    def __init__(self, store: Store, *, retention_days: float = 90, arguments: bool = True) -> None:
        self._store = store
        self._retention_seconds = retention_days * 86_400
        self._keeps_arguments = arguments
        self._maintained_at = time.monotonic()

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
        await self._store.lua(_APPEND, {"audit": STREAM}, {"entry": ENTRY.dump_json(entry)})

    async def maintain(self) -> None:
        """Drop what is past retention, and index what is new. A running bot does this often."""
        before, self._maintained_at = self._maintained_at, time.monotonic()
        await audit_index.trim(self._store, self._retention_seconds, self._maintained_at - before)
        await self.index()

    async def index(self) -> None:
        """Catch the index up. A search is right without this, but reads all that is newer."""
        await audit_index.catch_up(self._store)

    async def search(
        self,
        *,
        since: float | None = None,
        until: float | None = None,
        seconds: float | None = None,
        **equal: str | None,
    ) -> AsyncGenerator[tuple[float, Entry], None]:
        """Entries with these field values and their times, newest first. Changes nothing.

        After `seconds` it raises `OutOfTimeError`.
        """
        wanted = {name: value for name, value in equal.items() if value}
        async for at, entry in audit_index.find(
            self._store, wanted, since, until, seconds or math.inf
        ):
            yield at, decode(ENTRY, entry)
