"""Sayso in Discord."""

from collections.abc import Sequence

from adapters.discord.install import STEPS
from adapters.platform import Connection, Declaration, Setup


def _connect(setup: Setup) -> Connection | None:
    token = setup.variable("DISCORD_TOKEN")
    if not token:
        return None
    from adapters.discord.connection import Discord

    return Discord(
        token=token,
        store=setup.store,
        groups=setup.groups,
        approvers=setup.approvers,
        channels=setup.channels,
    )


def _is_whole_server(entry: str, groups: Sequence[str]) -> bool:
    """The role that has its server's id is @everyone."""
    return f"discord:server:{entry.rpartition(':')[2]}" in groups


PLATFORM = Declaration(
    name="discord",
    accounts={"discord:123": r"discord:\d+"},
    groups={"discord:role:123": r"discord:role:\d+", "discord:server:123": r"discord:server:\d+"},
    channels={"discord:123": r"discord:\d+"},
    secrets=["DISCORD_TOKEN"],
    connect=_connect,
    libraries=["discord"],
    steps=lambda: STEPS,
    admits_everyone=_is_whole_server,
)
