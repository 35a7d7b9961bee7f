"""What a thread already shows, on which a follow-up may lean."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from routing.times.when import When

KEPT_CALLS = 12
"""How many of a thread's calls are remembered."""


@dataclass(frozen=True, repr=False)
class EarlierCall:
    """Stored, so its fields are a lasting format."""

    request: str
    """The id of the message that asked for it. Several calls of one message share it."""
    action: str
    """Empty for values that no call gave, as an alert's are."""
    values: Mapping[str, str | tuple[str, ...]]
    """By parameter, in words that parse back to them. Never a secret."""
    results: Mapping[str, str] = field(default_factory=dict)
    """The named fields of its result."""
    is_open: bool = False
    """Whether it is the reader's own, and its card or question still waits."""
    when: When | None = None
