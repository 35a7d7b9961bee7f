"""The seam between the conversation and a platform: events in, cards out."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from adapters.cards.model import Card, Form
from routing.errors import SaysoError
from routing.people import ChatUser, Directory, Origin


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


@dataclass(frozen=True)
class Click:
    """Its origin's address is the card's."""

    origin: Origin
    control: str
    interaction: Interaction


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
        """Verify tokens and permissions, without taking events, and return warnings.

        Raises `SetupError`, naming the fix, for what is wrong and `DeliveryError` when the
        platform can't be reached.
        """

    async def listen(self, receive: Receiver) -> None:
        """Take events, reconnecting with backoff, until cancelled. Raises only `SetupError`.

        Cards can still be posted and edited afterwards, until `close`.
        """

    async def close(self) -> None: ...
