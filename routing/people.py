"""Who is asking, from where, and what the platforms can say about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

MODES = ("slack", "discord", "cli")


def platform_of(name: str) -> str:
    """The platform of an account, a group, a channel or an address."""
    return name.partition(":")[0]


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
    """`slack:<user id>`, `discord:<user id>` or `cli:<account>`."""
    channel: str = "dm"
    """`slack:<channel id>`, `discord:<channel id>` (a thread's parent) or `dm`."""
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
