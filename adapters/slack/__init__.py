"""Sayso in Slack."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adapters.slack.connection import Slack

__all__ = ["Slack"]


def __getattr__(name: str) -> object:
    # Lazily, so that `sayso init` can read the manifest without loading Bolt.
    if name != "Slack":
        raise AttributeError(name)
    from adapters.slack.connection import Slack

    return Slack
