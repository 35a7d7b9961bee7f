"""Sayso in Discord."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adapters.discord.connection import Discord

__all__ = ["Discord"]


def __getattr__(name: str) -> object:
    # Lazily, so that `sayso init` can print the steps without loading discord.py.
    if name != "Discord":
        raise AttributeError(name)
    from adapters.discord.connection import Discord

    return Discord
