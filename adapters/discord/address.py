"""Discord's ids, and where a message or a card is, as strings that any replica can use."""

import re
from datetime import timedelta
from typing import NamedTuple, Self

from discord.utils import snowflake_time, utcnow

_TOKEN_LIFE = timedelta(minutes=15)
_ENTRY = re.compile(r"discord:(?:(server|role):)?([0-9]{1,20})")


def parse_entry(entry: str) -> tuple[str, int]:
    """`user`, `server` or `role`, and its id; no kind for anything else."""
    match = _ENTRY.fullmatch(entry)
    if match is None:
        return "", 0
    return match[1] or "user", int(match[2])


class Address(NamedTuple):
    channel: int
    """The channel, thread or DM itself."""
    message: int = 0
    """Nothing for a bare channel, or for a command whose placeholder has yet to be filled."""
    request: bool = False
    """Whether this is a person's message or command, which is answered only once."""
    interaction: int = 0
    token: str = ""
    """Lets anyone edit the message for 15 minutes, so addresses stay out of logs."""

    @classmethod
    def parse(cls, address: str) -> Self:
        place, _, way_in = address.partition("#")
        _, channel, message, request = place.split(":")
        interaction, _, token = way_in.partition(":")
        return cls(int(channel), int(message), bool(request), int(interaction), token)

    def __str__(self) -> str:
        mark = "r" if self.request else ""
        return f"discord:{self.channel}:{self.message}:{mark}#{self.interaction}:{self.token}"

    @property
    def has_live_token(self) -> bool:
        return bool(self.token) and utcnow() - snowflake_time(self.interaction) < _TOKEN_LIFE

    def link(self, server: int | None) -> str:
        link = f"https://discord.com/channels/{server or '@me'}/{self.channel}"
        return f"{link}/{self.message}" if self.message else link
