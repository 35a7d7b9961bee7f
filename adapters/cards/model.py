"""What the bot says, in no platform's terms.

Every string is plain text: a platform must show it as it stands, never as markup.
Cards wait in Redis when they can't be posted, so their fields are a stored format.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal
from urllib.parse import urlsplit

from pydantic import JsonValue

Tone = Literal["info", "waiting", "success", "failure"]
Style = Literal["plain", "primary", "danger"]


@dataclass(frozen=True)
class Who:
    """An account or a group, shown by name. It pings only when it is in `Card.ping`."""

    who: str


@dataclass(frozen=True)
class Moment:
    """A Unix time, shown in the reader's time zone."""

    at: float

    @property
    def in_utc(self) -> str:
        """For where the reader's zone isn't known."""
        return f"{datetime.fromtimestamp(self.at, UTC):%Y-%m-%d %H:%M} UTC"


@dataclass(frozen=True)
class Code:
    code: str


@dataclass(frozen=True)
class Link:
    """An http(s) address. One from outside has no label, so that it shows where it goes."""

    url: str
    label: str = ""

    @property
    def text(self) -> str:
        return self.label or urlsplit(self.url).netloc


Part = str | Who | Moment | Code | Link
Line = tuple[Part, ...]


@dataclass(frozen=True)
class Button:
    label: str
    control: str
    """`<verb>:<id>`, perhaps with `:<number>`; at most 80 characters. It comes back in a click."""
    style: Style = "plain"


@dataclass(frozen=True)
class Select:
    """A menu of up to 25 options. Choosing one is a click on `<control>:<its index>`."""

    placeholder: str
    control: str
    options: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Card:
    title: str
    tone: Tone = "info"
    fields: tuple[tuple[str, str], ...] = ()
    """A call's arguments, under the title: up to 21, `limits.CALL_CHARACTERS` in all. Never cut."""
    lines: tuple[Line, ...] = ()
    """Up to 30 lines under the fields, about 2,500 characters in all."""
    output: str = ""
    """An action's result, last. What doesn't fit the message arrives whole as a file."""
    monospace: bool = False
    """Whether the output is laid out in columns or lines."""
    buttons: tuple[Button, ...] = ()
    """Up to 10."""
    select: Select | None = None
    ping: tuple[str, ...] = ()
    """The accounts and groups to notify. Only a posted card pings; an edit never does."""

    @property
    def controls(self) -> dict[str, str]:
        """What can be clicked or chosen, by its label."""
        menu = self.select or Select("", "", ())
        options = {label: f"{menu.control}:{index}" for index, label in enumerate(menu.options)}
        return options | {button.label: button.control for button in self.buttons}


@dataclass(frozen=True, repr=False)
class Input:
    name: str
    hint: str
    kind: Literal["text", "one", "many", "user"]
    required: bool
    value: tuple[str, ...] = ()
    """What it starts with: one text or account, or the options chosen."""
    options: tuple[str, ...] = ()
    """For `one` and `many`: up to `Platform.max_options`, of any length."""
    multiline: bool = False
    entries: Mapping[str, JsonValue] = field(default_factory=dict)
    """For a live choice, what the labels that it shows stand for. Platforms ignore it."""

    def answer(self, given: str | Sequence[str]) -> tuple[str, ...]:
        """A text, or options by their labels, as a submission carries them."""
        texts = (given,) if isinstance(given, str) else tuple(given)
        return tuple(str(self.options.index(t)) for t in texts if t) if self.options else texts


@dataclass(frozen=True)
class Form:
    title: str
    control: str
    """Comes back in the submission; at most 80 characters."""
    submit: str
    inputs: tuple[Input, ...] = field(repr=False)
    """Up to `Platform.max_inputs`."""


def opens_form(control: str) -> bool:
    """Whether a click may be answered with a form, which Discord allows only before a defer."""
    return control.startswith(("edit:", "form:"))
