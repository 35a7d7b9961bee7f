"""A namespace belongs to one bot, which is known by the marks that its processes leave there.

No one mark will do: tokens and keys are rotated, actions come and go, two bots may share a key,
and a terminal may have no token.
"""

import asyncio
import hashlib
import os
import socket
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass, fields, replace

from adapters.platform import Connection, DeliveryError
from bot import platforms
from bot.config import Config, variable
from routing.errors import SetupError, StoreError, UnreadableRecordError
from routing.people import platform_of
from routing.store.audit import Audit
from routing.store.connection import Store

_OWNER = "owner"
_LOOK_UP_SECONDS = 5
_MOST_PLACES = 20
"""Each new container is a new place."""
_RECENT_ENTRIES = 1000

_ADD = """
if args.replace then redis.call('DEL', keys.owner) end
if redis.call('SCARD', keys.owner) ~= tonumber(args.seen) then return 0 end
for mark in string.gmatch(args.marks, '[^\\n]+') do redis.call('SADD', keys.owner, mark) end
return 1
"""


@dataclass(frozen=True)
class OwnerMarks:
    """Stored as a set of lines such as `actions deploy`, so its fields are a lasting format."""

    keys: frozenset[str] = frozenset()
    accounts: frozenset[str] = frozenset()
    """The bot's own, such as `slack:U123`."""
    tokens: frozenset[str] = frozenset()
    """Digests, after the platform's name, of tokens that were seen to be those accounts'."""
    places: frozenset[str] = frozenset()
    """Digests of a machine's name with the path to the settings."""
    actions: frozenset[str] = frozenset()

    @classmethod
    def from_lines(cls, lines: Iterable[str]) -> "OwnerMarks":
        pairs = [line.partition(" ") for line in lines]
        kinds = (field.name for field in fields(cls))
        return cls(**{kind: frozenset(v for k, _, v in pairs if k == kind) for kind in kinds})

    def lines(self) -> set[str]:
        return {f"{kind} {value}" for kind, values in vars(self).items() for value in values}


def difference(owner: OwnerMarks, ours: OwnerMarks) -> str | None:
    """What shows the owner to be another bot. The surest evidence comes first."""
    if not owner.keys & ours.keys:
        return "it uses another secret key (to change keys, list the old one beside the new)"
    for account in sorted(ours.accounts - owner.accounts):
        for theirs in sorted(owner.accounts):
            if platform_of(theirs) == platform_of(account):
                return f"it is {theirs} and this is {account}"
    if owner.accounts & ours.accounts or owner.tokens & ours.tokens or owner.places & ours.places:
        return None
    fewer = min(len(owner.actions), len(ours.actions))
    if fewer and len(owner.actions & ours.actions) <= fewer / 2:
        return _other_actions(owner.actions - ours.actions)
    return None


async def claim(config: Config, store: Store, connections: Sequence[Connection] = ()) -> set[str]:
    """Refuse a namespace that is another bot's, and otherwise leave this bot's marks there.

    Without `connections`, a platform is asked only if the owner is on it with another token.
    Returns the platforms that have yet to say whose token this is.
    """
    ours = _own_marks(config, store)
    while True:
        lines = {line.decode() for line in await store.call("SMEMBERS", store.key(_OWNER))}
        owner = OwnerMarks.from_lines(lines)
        new_tokens = _platforms(ours.tokens - owner.tokens) - _platforms(ours.accounts)
        if connections:
            ours = await _with_accounts(ours, [c for c in connections if c.name in new_tokens])
        elif doubtful := new_tokens & _platforms(owner.accounts):
            ours = await _look_up(ours, config, store, doubtful)
        reason = difference(owner, ours) if lines else await _difference_unmarked(store, ours)
        if reason:
            raise _taken(config, reason)
        new = _lasting(ours, owner).lines() - lines
        if not new or await _add(store, new, seen=len(lines)):
            return new_tokens - _platforms(ours.accounts)


async def _add(store: Store, lines: set[str], *, seen: int) -> bool:
    """False if another process has left marks meanwhile."""
    step = {"seen": str(seen), "marks": "\n".join(lines)}
    try:
        return bool(await store.lua(_ADD, {"owner": _OWNER}, step))
    except StoreError:
        return True  # A Redis that takes no writes can still be read, and runs nothing.


async def take_over(config: Config, store: Store) -> None:
    """Forget the owner, and put this bot in its place."""
    ours = await _look_up(_own_marks(config, store), config, store, set(platforms.names()))
    step = {"replace": "yes", "seen": "0", "marks": "\n".join(_lasting(ours, OwnerMarks()).lines())}
    await store.lua(_ADD, {"owner": _OWNER}, step, durable=True)


def _own_marks(config: Config, store: Store) -> OwnerMarks:
    tokens = set()
    for platform in platforms.declared():
        secrets = [variable(name) or "" for name in platform.secrets]
        if any(secrets):
            tokens.add(f"{platform.name}:{_digest(*secrets)}")
    # Only a Redis of one's own is reached from other machines.
    machine = socket.gethostname() if config.redis_url else ""
    return OwnerMarks(
        keys=store.sealer.key_ids,
        tokens=frozenset(tokens),
        places=frozenset(_digest(machine, str(path)) for path in config.aliases or [config.path]),
        actions=frozenset(config.settings.routing.allowed_actions),
    )


def _lasting(ours: OwnerMarks, owner: OwnerMarks) -> OwnerMarks:
    """The marks that are worth storing."""
    verified = frozenset(t for t in ours.tokens if platform_of(t) in _platforms(ours.accounts))
    places = ours.places if len(owner.places) < _MOST_PLACES else frozenset()
    return replace(ours, tokens=verified, places=places)


async def _look_up(ours: OwnerMarks, config: Config, store: Store, names: set[str]) -> OwnerMarks:
    async with AsyncExitStack() as stack:
        try:
            connections = platforms.connect(config, store)
            for connection in connections:
                stack.push_async_callback(connection.close)
            return await _with_accounts(ours, [c for c in connections if c.name in names])
        except SetupError:  # An operator's commands work whatever is wrong with the tokens.
            return ours


async def _with_accounts(ours: OwnerMarks, connections: Sequence[Connection]) -> OwnerMarks:
    accounts = set(ours.accounts)
    for connection in connections:
        with suppress(DeliveryError, TimeoutError):  # The other marks then decide.
            accounts.add(await asyncio.wait_for(connection.own_account(), _LOOK_UP_SECONDS))
    return replace(ours, accounts=frozenset(accounts))


async def _difference_unmarked(store: Store, ours: OwnerMarks) -> str | None:
    """Version 0.1 left no marks, but its audit trail shows which actions it took up."""
    used, read = set(), 0
    with suppress(UnreadableRecordError):
        async with aclosing(Audit(store).search()) as entries:
            async for _, entry in entries:
                if entry.outcome in ("started", "held"):
                    used.add(entry.action)
                read += 1
                if read == _RECENT_ENTRIES or used & ours.actions:
                    break
    if used and ours.actions and not used & ours.actions:
        return _other_actions(used)
    return None


def _other_actions(theirs: Iterable[str]) -> str:
    return f"it has other actions, such as {', '.join(sorted(theirs)[:3])}"


def _taken(config: Config, reason: str) -> SetupError:
    own = "redis.namespace" if config.redis_url else "SAYSO_STATE_DIR"
    return SetupError(
        f'The namespace "{config.settings.redis.namespace}" on {config.store_name} belongs to '
        f"another bot: {reason}. Give this bot its own {own}. If it is that bot, or replaces it, "
        "run `sayso take-over`; the schedules, pauses and audit trail are kept."
    )


def _platforms(marks: Iterable[str]) -> set[str]:
    return set(map(platform_of, marks))


def _digest(*parts: str) -> str:
    return hashlib.sha256(os.fsencode("\n".join(parts))).hexdigest()[:20]
