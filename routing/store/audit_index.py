"""Finding and trimming the audit trail's entries, through an index that follows the stream.

The index takes the trail in blocks of 1,000 entries. For each field that is searched by, a stream
lists the values in each block, under the id of the block's first entry. A search reads only the
blocks that list what it wants, and what is in no block. Writers of entries know nothing of it.
"""

import json
import time
from collections.abc import AsyncIterator, Mapping
from typing import Any

from routing.store.connection import Argument, Store

STREAM = "audit"
CATCH_UP_RATE = 24
"""How much faster than real time the trail's clock may run."""
_FIELDS = ("request", "action", "principal", "channel", "outcome")
"""Those that usually rule out most blocks come first."""
_KEYS = {"audit": STREAM, "progress": "audit-progress"}
_KEYS |= {name: f"audit-index:{name}" for name in _FIELDS}
_BLOCK = 1000
_PAGE = 500
"""Redis answers nobody else while a script runs."""
_FIRST_PAGE = 100
_END_OF_TIME_MS = 10**14

_TERMS = """
local fields = cjson.decode(args.fields)

-- A value as a block lists it. Part of an id will do, if a schedule shares it with its firings.
local function term(name, value)
  if name == 'request' then value = string.sub(value, 13, 20) end
  return value .. '\\n'
end
"""
_CATCH_UP = """
local indexed = redis.call('HGET', keys.progress, 'blocks-end')
local block = redis.call('XRANGE', keys.audit, '(' .. (indexed or '0-0'), '+', 'COUNT', args.count)
if #block < tonumber(args.count) then return 0 end
local entries = {}
for _, item in ipairs(block) do
  local readable, entry = pcall(cjson.decode, item[2][2])
  if readable and type(entry) == 'table' then table.insert(entries, entry) end
end
for _, name in ipairs(fields) do
  local terms, seen = {}, {}
  for _, entry in ipairs(entries) do
    local listed = term(name, tostring(entry[name]))
    if not seen[listed] then table.insert(terms, listed) end
    seen[listed] = true
  end
  if not indexed then redis.call('DEL', keys[name]) end
  redis.call('XADD', keys[name], block[1][1], 'terms', '\\n' .. table.concat(terms))
end
redis.call('HSET', keys.progress, 'blocks-end', block[#block][1])
return #block
"""
# Entries age by the trail's own clock, which follows Redis's at a bounded speed. It starts at an
# entry that is recent, but too far back to have been written during a brief jump.
_TRIM = """
local clock = redis.call('HGET', keys.progress, 'clock')
if not clock then
  local recent = redis.call('XREVRANGE', keys.audit, '+', '-', 'COUNT', 100)
  if #recent == 0 then return 0 end
  clock = string.match(recent[#recent][1], '%d+') / 1000
end
clock = math.min(now(), clock + args.advance)
local cutoff = string.format('%d', math.max(clock - args.retention, 0) * 1000)
local page = redis.call('XRANGE', keys.audit, '-', cutoff, 'COUNT', args.count)
if #page > 0 then
  redis.call('XTRIM', keys.audit, 'MAXLEN', redis.call('XLEN', keys.audit) - #page)
  local first = redis.call('XRANGE', keys.audit, '-', '+', 'COUNT', 1)[1]
  for _, name in ipairs(fields) do
    if first then redis.call('XTRIM', keys[name], 'MINID', first[1]) else
      redis.call('DEL', keys[name])
    end
  end
end
-- Last, because a full Redis lets a script write only once it has deleted.
redis.call('HSET', keys.progress, 'clock', string.format('%.3f', clock))
return #page
"""
# Reads one page, back from `newest`. Returns the last id read, then each match's time and entry.
_FIND = """
local function is_before(id, other)
  local milliseconds, sequence = string.match(id, '(%d+)-(%d+)')
  local other_milliseconds, other_sequence = string.match(other, '(%d+)-(%d+)')
  local difference = milliseconds - other_milliseconds
  return difference < 0 or (difference == 0 and sequence - other_sequence < 0)
end

local wanted, names = cjson.decode(args.wanted), {}
for _, name in ipairs(fields) do
  if wanted[name] and (name ~= 'request' or #wanted[name] >= 20) then table.insert(names, name) end
end

local function lists_all(block)
  for n, name in ipairs(names) do
    if n > 1 then block = redis.call('XRANGE', keys[name], block[1], block[1])[1] end
    if not string.find(block[2][2], '\\n' .. term(name, wanted[name]), 1, true) then return end
  end
  return true
end

-- Where the page ends and starts; or only where to go on, past blocks that lack a wanted value.
local function bounds()
  local upper, indexed = args.newest, redis.call('HGET', keys.progress, 'blocks-end')
  local next = redis.call('XREVRANGE', keys.audit, '(' .. upper, '-', 'COUNT', 1)[1]
  if not (names[1] and indexed) or is_before(indexed, next[1]) then return upper, args.oldest end
  local blocks = redis.call('XREVRANGE', keys[names[1]], '(' .. upper, '-', 'COUNT', args.count)
  if #blocks == 0 then return upper, args.oldest end
  for _, block in ipairs(blocks) do
    if lists_all(block) then
      return upper, is_before(block[1], args.oldest) and args.oldest or block[1]
    end
    upper = block[1]
  end
  return upper
end

-- Asked for what lies before a stream's start, Redis walks back through all of it.
local first = redis.call('XRANGE', keys.audit, '-', '+', 'COUNT', 1)[1]
if not (first and is_before(first[1], args.newest)) then return {} end
if not is_before(args.oldest, args.newest) then return {} end

local upper, lower = bounds()
if not lower then return {upper} end
local page = redis.call('XREVRANGE', keys.audit, '(' .. upper, lower, 'COUNT', args.count)
if #page == 0 then return lower == args.oldest and {} or {lower} end
local found, needles = {page[#page][1]}, cjson.decode(args.needles)
for _, item in ipairs(page) do
  local entry, matches = item[2][2], true
  for _, needle in ipairs(needles) do matches = matches and string.find(entry, needle, 1, true) end
  if matches then
    table.insert(found, item[2][4] or tostring(string.match(item[1], '%d+') / 1000))
    table.insert(found, entry)
  end
end
return found
"""
_IDS_ARE_AHEAD = """
local newest = redis.call('XREVRANGE', keys.audit, '+', '-', 'COUNT', 1)[1]
return newest ~= nil and string.match(newest[1], '%d+') / 1000 > now()
"""


class OutOfTimeError(Exception):
    """A search has read only what is newer than `reached`."""

    def __init__(self, reached: float) -> None:
        super().__init__()
        self.reached = reached


async def catch_up(store: Store) -> None:
    indexed = _BLOCK
    while indexed:
        indexed = await _run(store, _CATCH_UP, {"count": _BLOCK})


async def trim(store: Store, retention_seconds: float, elapsed_seconds: float) -> None:
    """`elapsed_seconds` is the time since the last trim, by a clock that can't jump."""
    advance, trimmed = elapsed_seconds * CATCH_UP_RATE, _PAGE
    while trimmed == _PAGE:
        step = {"retention": retention_seconds, "advance": advance, "count": _PAGE}
        advance, trimmed = 0, await _run(store, _TRIM, step)


async def find(
    store: Store,
    wanted: Mapping[str, str],
    since: float | None,
    until: float | None,
    seconds: float,
) -> AsyncIterator[tuple[float, bytes]]:
    """The time and JSON of each entry with the wanted values, newest first."""
    deadline = time.monotonic() + seconds
    newest_ms = _END_OF_TIME_MS
    if until is not None and not await store.lua(_IDS_ARE_AHEAD, _KEYS):
        newest_ms = max(int(until * 1000), 0) + 1
    query: dict[str, Argument] = {
        "wanted": _json(dict(wanted)),
        "needles": _json([_needle(name, value) for name, value in wanted.items()]),
        "newest": f"{newest_ms}-0",
        "oldest": f"{max(int((since or 0) * 1000), 0)}-0",
        "count": _FIRST_PAGE,
    }
    while page := await _run(store, _FIND, query):
        query |= {"newest": page[0], "count": _PAGE}
        for at, entry in zip(map(float, page[1::2]), page[2::2], strict=True):
            if (since is None or at >= since) and (until is None or at <= until):
                yield at, entry
        reached = int(page[0].partition(b"-")[0]) / 1000
        if time.monotonic() > deadline and (until is None or reached < until):
            raise OutOfTimeError(reached)


async def _run(store: Store, script: str, args: Mapping[str, Argument]) -> Any:
    return await store.lua(_TERMS + script, _KEYS, {**args, "fields": _json(_FIELDS)})


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _needle(name: str, value: str) -> str:
    """The text that an entry's JSON holds if it has this value."""
    needle = f'"{name}":{json.dumps(value, ensure_ascii=False)}'
    # Without its closing quote, a schedule's id also finds its firings.
    return needle.removesuffix('"') if name == "request" else needle
