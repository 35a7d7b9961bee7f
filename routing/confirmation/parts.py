"""A reading of several calls, taken apart to be checked and put together for a question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.binding import Binding
from routing.interpretation.reading import Reading


@dataclass(frozen=True)
class BoundReading:
    """One of a request's calls, as far as it is known."""

    action: Action
    reading: Reading
    binding: Binding


def split(reading: Reading) -> list[Reading]:
    """Each call's own reading, in order. They run together, so they share one time."""
    if not (reading.before or reading.then or reading.asked):
        return [reading]
    each = (*reading.before, reading, *reading.then)
    return [
        replace(_answered(part, reading), before=(), then=(), asked=(), when=reading.when)
        for part in each
    ]


def asking_about(parts: Sequence[BoundReading], index: int) -> Reading:
    """One call's reading, for a draft. It carries the others through every edit."""
    asked = parts[index]
    before = tuple(part.reading for part in parts[:index])
    then = tuple(
        replace(part.reading, asked=_same_questions(part, asked)) for part in parts[index + 1 :]
    )
    return replace(asked.reading, before=before, then=then)


def _same_questions(part: BoundReading, asked: BoundReading) -> tuple[str, ...]:
    """The parameters that both calls lack, or for which they have the same wrong words."""
    theirs = {p.name: p for p in asked.action.parameters if p.name in asked.binding.problems}
    return tuple(
        p.name
        for p in part.action.parameters
        if p.name in part.binding.problems
        and p.name in theirs
        and part.reading.typed.get(p.name) == asked.reading.typed.get(p.name)
        and (part.action is asked.action or _are_alike(p, theirs[p.name]))
    )


def _are_alike(one: Parameter, other: Parameter) -> bool:
    """Two actions mean the same by an `environment` from a list, but not by a free `name`."""
    is_listed = one.kind is Kind.CHOICE or one.live is not None
    is_secret = one.secret or other.secret
    is_described_alike = bool(one.description) and one.description == other.description
    return one.kind is other.kind and not is_secret and (is_listed or is_described_alike)


def _answered(part: Reading, asked: Reading) -> Reading:
    answers = {name: asked.typed[name] for name in part.asked if name in asked.typed}
    borrowed = tuple(name for name in part.borrowed if name not in answers)
    return replace(part, typed={**part.typed, **answers}, borrowed=borrowed)
