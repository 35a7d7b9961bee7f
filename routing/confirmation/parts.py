"""A reading of several calls, taken apart to be checked and put together for a question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from routing.actions.model import Action
from routing.interpretation.binding import Binding
from routing.interpretation.reading import Reading


@dataclass(frozen=True)
class Part:
    """One of a request's calls, as far as it is known."""

    action: Action
    reading: Reading
    binding: Binding


def split(reading: Reading) -> list[Reading]:
    """Each call's own reading, in order. They run together, so they share one time."""
    return [replace(part, then=(), when=reading.when) for part in (reading, *reading.then)]


def asking_about(parts: Sequence[Part], index: int) -> Reading:
    """One call's reading, for a draft. It carries the others through every edit."""
    others = (*parts[:index], *parts[index + 1 :])
    return replace(parts[index].reading, then=tuple(part.reading for part in others))
