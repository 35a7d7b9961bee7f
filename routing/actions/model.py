"""An action, whatever its source."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable, Container, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from routing import sentences
from routing.actions.parameters import Parameter
from routing.errors import ActionError
from routing.people import ChatUser

EXAMPLE_MARK = re.compile(r"\{(\w+)\}")
Logins = Mapping[str, Mapping[str, str]]
"""For each other system, people's names there by their account."""


class Effect(StrEnum):
    READ = "read"
    WRITE = "write"
    DESTRUCTIVE = "destructive"


@dataclass(frozen=True)
class Context:
    """What an action may know of its call. It holds nothing that the requester typed."""

    principal: str
    call_id: str
    """Unique to this run, so it serves as an idempotency key."""
    approvers: tuple[str, ...] = ()
    on_progress: Callable[[str], object] = field(default=lambda text: None, repr=False)
    logins: Logins = field(default_factory=dict, repr=False)

    def login(self, system: str, person: ChatUser | None = None) -> str:
        """The requester's or a person's name in another system, from `[logins.SYSTEM]`."""
        account = person.account if person else self.principal
        try:
            return self.logins[system][account]
        except KeyError:
            raise ActionError(sentences.NO_LOGIN.format(account=account, system=system)) from None

    def progress(self, text: str) -> None:
        """Show how far the action has come. Returns at once, and is safe from any thread."""
        self.on_progress(text)


@dataclass(frozen=True, eq=False)
class Action:
    name: str
    description: str
    effect: Effect
    parameters: tuple[Parameter, ...]
    run: Callable[[Mapping[str, Any], Context], Awaitable[Any]]
    """Takes every parameter's loaded value. Only the runner calls it."""
    examples: tuple[str, ...] = ()
    modes: tuple[str, ...] | None = None
    """The platforms that it runs from. `None` is all of them."""
    private: bool | None = None
    """`None` keeps a result private only in channels shared with outsiders."""
    exclusive: bool = False
    cancellable: bool = True
    """A thread can't be cancelled; at its time limit it is left to finish."""
    target: str = ""
    """What the action runs, where settings decide that: a command line, a URL, a tool."""
    run_target: str = ""
    """The target without how its answer is laid out, if that is part of it."""
    newer: frozenset[str] = frozenset()
    """Optional parameters that calls stored in format 1 don't have."""
    unavailable: str = ""
    """Why it can't be used now, if it only stands in for a tool whose server is down."""
    requester_logins: Logins = field(default_factory=dict, repr=False)
    """The tables of logins that must have the requester, since the action acts as them."""

    @cached_property
    def by_name(self) -> Mapping[str, Parameter]:
        return {parameter.name: parameter for parameter in self.parameters}

    @cached_property
    def secret_names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters if parameter.secret)

    @property
    def summary(self) -> str:
        """The description's first sentence."""
        return self.description.partition(". ")[0]

    def missing_login(self, principal: str) -> str:
        """Why the action can't act as this person, if it can't."""
        for system, logins in self.requester_logins.items():
            if principal not in logins:
                return sentences.NO_LOGIN.format(account=principal, system=system)
        return ""

    def missing(self, given: Container[str]) -> list[Parameter]:
        """The required parameters that aren't among these names."""
        return [p for p in self.parameters if p.required and p.name not in given]

    @cached_property
    def run_fingerprint(self) -> str:
        """Changes only with what a stored call would run. Stored, so the recipe must stay."""
        # Members and defaults don't count: a call holds every value, and each is validated again.
        parameters = sorted([p.name, p.kind.name] for p in self.parameters)
        definition = [self.name, self.effect, self.run_target or self.target, parameters]
        return hashlib.sha256(json.dumps(definition).encode()).hexdigest()[:32]

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the definition. Stored with calls, so the recipe must stay as it is."""
        parameters = [
            [p.name, p.kind.name, p.required, p.default, sorted(p.choices.values())]
            for p in self.parameters
            if p.name not in self.newer
        ]
        definition = [self.name, self.description, self.effect, self.target, parameters]
        return hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()[:32]
