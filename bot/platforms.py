"""The chat platforms: what each declares, and connecting to those that have a token."""

import re
from collections.abc import Iterable, Iterator
from importlib import import_module

from adapters.platform import Connection, Declaration, Setup
from bot.config import Config, variable
from bot.rules import variants
from bot.settings import ActionSettings, Settings
from routing.people import TERMINAL, is_group, platform_of
from routing.store.connection import Store

PACKAGES = [
    "adapters.slack",
    "adapters.discord",
]
"""Each has a `PLATFORM`, which is its `Declaration`."""


def declared() -> list[Declaration]:
    return [import_module(package).PLATFORM for package in PACKAGES]


def names() -> list[str]:
    """Everywhere that a request can come from, the terminal included."""
    return [*(platform.name for platform in declared()), TERMINAL]


def secrets() -> list[str]:
    """The variables that hold the platforms' tokens."""
    return [name for platform in declared() for name in platform.secrets]


def no_token() -> str:
    """What to say when `connect` finds nothing."""
    tokens = " or ".join(platform.secrets[0] for platform in declared() if platform.secrets)
    return f"There is no platform to connect to. Set {tokens} in .env."


def account_examples() -> list[str]:
    return [example for platform in declared() for example in platform.accounts]


def account_form() -> re.Pattern[str]:
    forms = [form for platform in declared() for form in platform.accounts.values()]
    return re.compile("|".join([*forms, rf"{TERMINAL}:\S+"]))


def rule_tables(settings: Settings) -> Iterator[tuple[str, ActionSettings]]:
    """Each table that can name people or channels, and its place: actions and their exceptions."""
    for name, own in settings.actions.items():
        yield from variants(f"actions.{name}", own, own.exceptions)


def groups_in(settings: Settings) -> list[str]:
    entries = {*settings.access.allow}
    for _, action in rule_tables(settings):
        entries.update(action.allow or (), action.approvers)
    return sorted(filter(is_group, entries))


def connect(config: Config, store: Store) -> list[Connection]:
    connections = (p.connect(_setup(p.name, config.settings, store)) for p in declared())
    return [connection for connection in connections if connection is not None]


def _setup(name: str, settings: Settings, store: Store) -> Setup:
    def own(entries: Iterable[str]) -> list[str]:
        return [entry for entry in entries if platform_of(entry) == name]

    channels: dict[str, list[str]] = {}
    for channel, readers in _posts(settings):
        if platform_of(channel) == name:
            channels.setdefault(channel, []).extend(own(readers))
    table = getattr(settings, name, None)
    return Setup(
        variable=variable,
        store=store,
        options=table.model_dump() if table else {},
        groups=own(groups_in(settings)),
        approvers=own(who for _, action in rule_tables(settings) for who in action.approvers),
        channels=channels,
    )


def _posts(settings: Settings) -> Iterator[tuple[str, Iterable[str]]]:
    """Each channel where the bot posts unasked, and who has to read it there."""
    for source in settings.alerts.values():
        yield source.channel, ()
    for channel in settings.confirmation.approval_channel:
        yield channel, ()
    for _, action in rule_tables(settings):
        for channel in action.approval_channel or settings.confirmation.approval_channel:
            yield channel, action.approvers
