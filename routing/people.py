"""Who is asking, from where, and what the platforms can say about them.

On every platform an account or a channel is written `<platform>:<id>`, a group
`<platform>:<kind>:<id>`, and the group of everyone `<platform>:members`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

TERMINAL = "cli"
ANY_ACCOUNT = re.compile(r"cli:\S+|[a-z]+:(?!members$)[\w.-]+")
"""Stands in for the platforms' own id forms where none are given, as in a test."""


def platform_of(name: str) -> str:
    """The platform of an account, a group, a channel or an address."""
    return name.partition(":")[0]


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
    channel: str = "dm"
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

    @property
    def principal(self) -> str:
        return self.resolved or self.account

    @property
    def mode(self) -> str:
        return platform_of(self.account)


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

    async def can_see(self, origin: Origin, approvers: Sequence[str]) -> bool:
        """Whether any of these accounts or groups can read the place of a request."""
