"""Finding and trimming the audit trail's entries, through an index that follows the stream.

The index is one sorted set, in the order of its members' text. An entry has a member such as
`action=deploy <position>` for each field that is searched by, so the entries with one value lie
together, in order of time. Writers of entries know nothing of it.
"""

import json
import time
from collections.abc import AsyncIterator, Mapping

from routing.store.connection import Argument, Store

STREAM = "audit"
CATCH_UP_RATE = 24
"""How much faster than real time the trail's clock may run."""
_KEYS = {"audit": STREAM, "index": "audit-index", "progress": "audit-progress"}
_PAGE = 500
"""Redis answers nobody else while a script runs."""
_FIRST_PAGE = 100
_END_OF_TIME_MS = 10**14

_MEMBERS = """
local function position(id)
  local milliseconds, sequence = string.match(id, '(%d+)-(%d+)')
  return string.format('%015d-%010d', milliseconds, sequence)
end

-- Starts and finishes are most of the trail, so reading it in order finds them as quickly.
local function terms(fields)
  local found = {}
  for _, name in ipairs({'principal', 'action', 'channel', 'request', 'outcome'}) do
    local value = fields[name]
    local common = name == 'outcome' and (value == 'started' or value == 'finished')
    if type(value) == 'string' and value ~= '' and not common then
      if name ~= 'request' then
        table.insert(found, name .. '=' .. value .. ' ')
      elseif #value >= 20 then  -- The ids of a schedule's firings start with its own.
        table.insert(found, name .. '=' .. string.sub(value, 1, 20) .. ' ')
      end
    end
  end
  return found
end

local function members(item)
  local readable, fields = pcall(cjson.decode, item[2][2])
  local found = readable and type(fields) == 'table' and terms(fields) or {}
  local at = position(item[1])
  for i, term in ipairs(found) do found[i] = term .. at end
  return found
end
"""
_CATCH_UP = """
local indexed = redis.call('HGET', keys.progress, 'indexed') or '0-0'
local page = redis.call('XRANGE', keys.audit, '(' .. indexed, '+', 'COUNT', args.count)
local scored = {}
for _, item in ipairs(page) do
  for _, member in ipairs(members(item)) do
    table.insert(scored, '0')
    table.insert(scored, member)
  end
end
if #scored > 0 then redis.call('ZADD', keys.index, unpack(scored)) end
if #page > 0 then redis.call('HSET', keys.progress, 'indexed', page[#page][1]) end
return #page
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
end
for _, item in ipairs(page) do
  local gone = members(item)
  if #gone > 0 then redis.call('ZREM', keys.index, unpack(gone)) end
end
-- Last, because a full Redis lets a script write only once it has deleted.
redis.call('HSET', keys.progress, 'clock', string.format('%.3f', clock))
return #page
"""
# Reads one page, back from `newest`. Returns the last id read, then each match's time and entry.
_FIND = """
local function rarest(choices)
  local chosen, least
  for _, term in ipairs(choices) do
    local count = redis.call('ZLEXCOUNT', keys.index, '[' .. term, '(' .. term .. ':')
    if not least or count < least then chosen, least = term, count end
  end
  return chosen
end

local function from_index(term)
  local page, last = {}, nil
  local newest, oldest = term .. position(args.newest), term .. position(args.oldest)
  local listed = redis.call(
    'ZREVRANGEBYLEX', keys.index, '(' .. newest, '[' .. oldest, 'LIMIT', 0, args.count)
  for _, member in ipairs(listed) do
    last = string.format('%d-%d', string.match(member, '(%d+)-(%d+)$'))
    page[#page + 1] = redis.call('XRANGE', keys.audit, last, last)[1]
  end
  return page, last
end

local function from_stream()
  local page = redis.call(
    'XREVRANGE', keys.audit, '(' .. args.newest, args.oldest, 'COUNT', args.count)
  return page, page[1] and page[#page][1]
end

local function is_indexed_so_far()
  local indexed = redis.call('HGET', keys.progress, 'indexed')
  local next = redis.call('XREVRANGE', keys.audit, '(' .. args.newest, '-', 'COUNT', 1)[1]
  return indexed and position(next[1]) <= position(indexed)
end

-- Asked for what lies before a stream's start, Redis walks back through all of it.
local first = redis.call('XRANGE', keys.audit, '-', '+', 'COUNT', 1)[1]
if not first or position(args.newest) <= position(first[1]) then return {} end

local term, page, last = rarest(terms(cjson.decode(args.wanted)))
if term and is_indexed_so_far() then page, last = from_index(term) else
  page, last = from_stream()
end
local found, needles = {last}, cjson.decode(args.needles)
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
    indexed = _PAGE
    while indexed == _PAGE:
        indexed = await store.lua(_MEMBERS + _CATCH_UP, _KEYS, {"count": _PAGE})


async def trim(store: Store, retention_seconds: float, elapsed_seconds: float) -> None:
    """`elapsed_seconds` is the time since the last trim, by a clock that can't jump."""
    advance, trimmed = elapsed_seconds * CATCH_UP_RATE, _PAGE
    while trimmed == _PAGE:
        step = {"retention": retention_seconds, "advance": advance, "count": _PAGE}
        advance, trimmed = 0, await store.lua(_MEMBERS + _TRIM, _KEYS, step)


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
    while page := await store.lua(_MEMBERS + _FIND, _KEYS, query):
        query |= {"newest": page[0], "count": _PAGE}
        for at, entry in zip(map(float, page[1::2]), page[2::2], strict=True):
            if (since is None or at >= since) and (until is None or at <= until):
                yield at, entry
        reached = int(page[0].partition(b"-")[0]) / 1000
        if time.monotonic() > deadline and (until is None or reached < until):
            raise OutOfTimeError(reached)


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _needle(name: str, value: str) -> str:
    """The text that an entry's JSON holds if it has this value."""
    needle = f'"{name}":{json.dumps(value, ensure_ascii=False)}'
    # Without its closing quote, a schedule's id also finds its firings.
    return needle.removesuffix('"') if name == "request" else needle
