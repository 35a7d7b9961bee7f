"""Who is asking, from where, and what the platforms can say about them.

On every platform an account or a channel is written `<platform>:<id>`, a group
`<platform>:<kind>:<id>`, and the group of everyone `<platform>:members`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

TERMINAL = "cli"
DIRECT = "dm"
ANY_ACCOUNT = re.compile(r"cli:\S+|[a-z]+:(?!members$)[\w.-]+")
"""Stands in for the platforms' own id forms where none are given, as in a test."""


def platform_of(name: str) -> str:
    """The platform of an account, a group, a channel or an address."""
    return name.partition(":")[0]


def card_at(address: str) -> str:
    """Addresses that differ only after `#` are ways to reach one card."""
    return address.partition("#")[0]


def is_everyone(entry: str) -> bool:
    return entry.partition(":")[2] == "members"


def is_group(entry: str) -> bool:
    if platform_of(entry) == TERMINAL:
        return False
    return is_everyone(entry) or entry.count(":") > 1


@dataclass(frozen=True)
class ChatUser:
    """A person named in a request. `account` is like `slack:U123`; `name` is only for show."""

    account: str
    name: str

    @classmethod
    def stored(cls, argument: Mapping[str, object]) -> "ChatUser":
        """The person whom a call's argument names."""
        return cls(str(argument["account"]), str(argument["name"]))

    @property
    def id(self) -> str:
        return self.account.partition(":")[2]

    def __str__(self) -> str:
        return f"@{self.name}"


@dataclass(frozen=True)
class Origin:
    """Who sent something and where, taken from the platform's verified envelope."""

    account: str
    """`<platform>:<user id>`, or `cli:<account>` in the terminal."""
    channel: str = DIRECT
    """`<platform>:<channel id>` (for a thread, its parent's), `dm` or `cli`."""
    address: str = ""
    """`<platform>:<anything>`: lets that platform post beside the message, or edit the card."""
    link: str = ""
    shared: bool = False
    """Whether people from outside the organisation can read the channel."""
    resolved: str = ""
    """What a `PrincipalResolver` made of the account."""
    unseen: bool = False
    """Whether the channel doesn't show the request itself, as with a Slack command."""
    readers: str = ""
    """Who reads its cards: its `channel`, a private thread in it, or `dm` for the sender alone.

    Empty if the platform doesn't say, and in what version 0.1 stored.
    """

    @property
    def principal(self) -> str:
        return self.resolved or self.account

    @property
    def mode(self) -> str:
        return platform_of(self.account)

    @property
    def is_private(self) -> bool:
        """Whether it is a DM or the terminal, where nobody else reads along."""
        return self.channel in (DIRECT, TERMINAL)

    @property
    def is_in_channel_itself(self) -> bool:
        """Whether all of a channel reads its cards, and not in a thread with an id of its own."""
        if self.is_private or self.readers not in ("", self.channel):
            return False
        steps = self.link.split("/")
        if not self.readers:  # A command's link names no message, and its card may be private.
            steps = steps[:-1]
        return not self.link or self.channel.partition(":")[2] in steps

    def reads(self, other: "Origin") -> bool:
        """Whether all who read this place can read the cards of a request from the other."""
        if other.channel != self.channel:
            return False
        if self.channel == DIRECT:  # Everybody's DM has this one name.
            return other.principal == self.principal
        if self.channel == TERMINAL or other.is_in_channel_itself:
            return True
        return other.readers not in ("", DIRECT) and other.readers in (self.channel, self.readers)


class PrincipalResolver(Protocol):
    async def resolve(self, account: str) -> str:
        """The stable principal behind a verified account. Raising refuses the request."""


class Directory(Protocol):
    """What a platform knows of its people. A failed look-up raises `DirectoryError`."""

    async def belongs(self, account: str, group: str) -> bool:
        """Whether the account is in a group such as `slack:members` or `discord:role:1`.

        The answer is at most a minute old.
        """

    async def timezone(self, account: str) -> str | None:
        """The IANA name of the account's time zone, if the platform has one."""

    async def can_see(self, origin: Origin, approvers: Sequence[str], needed: int = 1) -> bool:
        """Whether that many people, of these accounts and groups, can read a request's place."""
