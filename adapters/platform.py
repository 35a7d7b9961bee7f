"""The seam between the bot and a platform: what it declares, events in, and cards out."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from adapters.cards.model import Card, Form
from routing.errors import SaysoError
from routing.people import ChatUser, Directory, Origin, is_group, platform_of
from routing.store.connection import Store


class DeliveryError(SaysoError):
    """A card wasn't shown. It is tried again later unless the failure is `permanent`."""

    def __init__(self, message: str, *, permanent: bool = False) -> None:
        super().__init__(message)
        self.permanent = permanent


class Interaction(Protocol):
    """A click or a submission while it can still be answered. Failures raise `DeliveryError`."""

    async def notify(self, card: Card) -> None:
        """Show a card, whole, to this person alone, leaving the shared card as it is."""

    async def open(self, form: Form) -> None:
        """Open a form, in answer to a click whose control `opens_form`."""

    async def review(self, errors: Mapping[str, str]) -> bool:
        """Close a submitted form or, given errors by input, keep it open and show them.

        Returns whether errors were shown; if not, the conversation puts them on the card.
        """


@dataclass(frozen=True, repr=False)
class Message:
    """A mention, a direct message or a command. Its origin's address is the message's."""

    origin: Origin
    text: str
    """As the person typed it: no mention of the bot, no markup, and people as `@name`."""
    sent_at: float
    thread: str = ""
    """The same for a message and the typed answers to its card: a thread, a channel or a DM."""
    mentions: Mapping[str, ChatUser] = field(default_factory=dict)
    """The people in `text`, by their `@name`."""
    hint: str = ""
    """How to ask, where the platform withheld the text. It is the whole answer."""
    exchange: str = ""
    """Whose context a follow-up may borrow, if that isn't `thread`: its first message's address.

    In a Discord channel a typed answer may come anywhere, so `thread` is the channel, while an
    exchange is one request and the replies under it. Key context by `exchange or thread`.
    """


@dataclass(frozen=True)
class Click:
    """Its origin's address is the card's."""

    origin: Origin
    control: str
    interaction: Interaction
    thread: str = ""
    """As for a `Message` typed in reply to the card, and so is `exchange`."""
    exchange: str = ""


@dataclass(frozen=True, repr=False)
class Submission:
    """Its origin is the submitter, in the place and at the card from which the form opened."""

    origin: Origin
    control: str
    values: Mapping[str, tuple[str, ...]]
    """For every input, by name: its text, its account, or the *indexes* of the options chosen."""
    interaction: Interaction
    mentions: Mapping[str, ChatUser] = field(default_factory=dict)
    """The people chosen, by their `@name`, so that a card can name them."""
    thread: str = ""
    """As for a `Message` typed in reply to the card, and so is `exchange`."""
    exchange: str = ""


Event = Message | Click | Submission


class Receiver(Protocol):
    async def __call__(
        self, key: str, origin: Origin, read: Callable[[], Awaitable[Event]]
    ) -> asyncio.Task[None] | None:
        """Claim an event, and answer it in the task returned; `None` if another has claimed it.

        `key` is the same for every delivery of the event. This returns within about a second and
        never raises; acknowledge the event after it. `read` is awaited first in the task, so
        defer and look things up there.
        """


class Platform(Directory, Protocol):
    """An address starts with `<name>:` and works from any replica, also after a restart.

    Addresses that differ only after a `#` name the same card.
    """

    name: str
    max_inputs: int
    max_options: int

    async def post(self, beside: str, card: Card) -> str:
        """Post a card in reply to the message or card at an address; return its own address."""

    async def edit(self, address: str, card: Card) -> None:
        """Replace a card."""

    async def whisper(self, beside: str, account: str, card: Card) -> None:
        """Show a card to one person alone if the platform can do so unasked; else do nothing."""

    async def is_shared(self, origin: Origin) -> bool:
        """Whether outsiders can read the place by now. In doubt, they can."""

    def locate(self, channel: str) -> str:
        """An address for posting in a channel such as `slack:C123`."""


class Connection(Platform, Protocol):
    """A platform that `sayso serve` connects to."""

    @property
    def ready(self) -> bool:
        """Whether events are arriving now."""

    async def check(self) -> list[str]:
        """Verify tokens, and that the bot can post in `Setup.channels`; return warnings.

        Raises `SetupError`, naming the fix, for what is wrong and `DeliveryError` when the
        platform can't be reached. It takes no events.
        """

    async def own_account(self) -> str:
        """The bot's own account, which outlasts its tokens. Raises as `check` does."""

    async def listen(self, receive: Receiver) -> None:
        """Take events, reconnecting with backoff, until cancelled. Raises only `SetupError`.

        Cards can still be posted and edited afterwards, until `close`.
        """

    async def close(self) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What the environment and the settings say about one platform."""

    variable: Callable[[str], str | None]
    """Reads an environment variable. A blank one is unset."""
    store: Store
    options: Mapping[str, Any] = field(default_factory=dict)
    """The table of the settings that has the platform's name, if there is one."""
    groups: Sequence[str] = ()
    approvers: Sequence[str] = ()
    channels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Where the bot posts unasked, each with the accounts and groups that must read it there."""


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """All that the bot knows of a platform before it connects: its package's `PLATFORM`.

    Every command reads this, so the platform's library is imported only inside `connect`.
    """

    name: str
    accounts: Mapping[str, str]
    """Each form of id: an example for error messages, and its regular expression."""
    groups: Mapping[str, str]
    channels: Mapping[str, str]
    secrets: Sequence[str]
    """The variables that hold its tokens, the main one first. Masked, and never passed on."""
    connect: Callable[[Setup], Connection | None]
    """Makes no request yet. Returns `None` if the environment has no token for the platform."""
    secret_forms: Sequence[str] = ()
    """Regular expressions for secrets that arrive later, such as reply URLs. Masked in logs."""
    libraries: Sequence[str] = ()
    """The names of loggers that quote payloads, whose lines are cut short."""
    steps: Callable[[], Sequence[str]] = tuple
    """How to set it up, for `sayso init`."""
    admits_everyone: Callable[[str, Sequence[str]], bool] = lambda entry, groups: False
    """Whether an entry is too wide to be an approver, given all the groups in the settings."""

    def __post_init__(self) -> None:
        for example, form in (*self.accounts.items(), *self.groups.items(), *self.channels.items()):
            if platform_of(example) != self.name or not re.fullmatch(form, example):
                raise ValueError(f"{example} must start with {self.name}: and match {form}.")
            if is_group(example) != (example in self.groups):
                raise ValueError(
                    f"{example}: groups, and only groups, are written {self.name}:<kind>:<id> "
                    f"or {self.name}:members."
                )
