"""An alert, and the card that shows it. Everything here is stored, so it is a lasting format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from routing.people import TERMINAL, platform_of

AlertValue = str | tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Alert:
    """What a sender last said of one thing that is wrong. All of it came from outside."""

    key: str
    """A digest that is the same for its repeats and its resolution."""
    title: str
    firing: bool = True
    since: float | None = None
    ended: float | None = None
    summary: str = ""
    labels: tuple[tuple[str, str], ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    """What each is, and its address."""
    values: Mapping[str, AlertValue] = field(default_factory=dict)
    """By parameter. One that the alert lacks is left out."""
    fired_again: bool = False
    """Whether it is over only in that it began anew, on another card."""


@dataclass(frozen=True)
class Destination:
    """What the settings say about a source's cards."""

    source: str
    channel: str
    buttons: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    """Those that are to be filled in from the alert."""

    @property
    def queue(self) -> str:
        """A platform's cards share its rate limits, while each terminal shows its own."""
        platform = platform_of(self.channel)
        return self.channel if platform == TERMINAL else platform


@dataclass(frozen=True, repr=False)
class CallNote:
    """A call that someone made about an alert."""

    account: str
    action: str
    values: Mapping[str, AlertValue]
    """Never a secret."""
    outcome: str
    at: float
    is_read: bool = False


@dataclass(frozen=True, kw_only=True, repr=False)
class AlertCard:
    id: str
    destination: Destination
    alerts: Sequence[Alert]
    """One, unless the card is a storm's."""
    is_storm: bool = False
    notes: Sequence[CallNote] = ()
    address: str = ""
    """Empty until it has been posted."""
    version: int = 0
    digest: str = ""
    """Of what the platform last took."""

    @property
    def firing(self) -> list[Alert]:
        return [alert for alert in self.alerts if alert.firing]

    @property
    def values(self) -> dict[str, AlertValue]:
        """Those on which its alerts agree, so that a button never picks one of several."""
        first, *others = self.firing or self.alerts
        return {
            name: value
            for name, value in first.values.items()
            if all(other.values.get(name) == value for other in others)
        }
