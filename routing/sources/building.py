"""Makes actions and their parameters from tables of the settings."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import JsonValue

from routing.actions.choices import Labelled, LiveValues
from routing.actions.model import Action, Context
from routing.actions.parameters import Parameter
from routing.errors import ActionError, InvalidValueError, SetupError
from routing.sources import sentences
from routing.sources.listing import entries
from routing.sources.parameters import declare
from routing.sources.scope import Scope
from routing.sources.secrets import Secrets
from routing.sources.specs.actions import ActionSpec
from routing.sources.specs.parameters import ChoicesSpec, ParameterSpec
from routing.sources.specs.sharing import SharedSpecs
from routing.sources.specs.targets import McpSpec, SourceSpec
from routing.sources.templates import Values

if TYPE_CHECKING:
    from routing.sources.http.endpoint import ConnectionPool


@dataclass(frozen=True)
class SourcedActions:
    actions: list[Action] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why a tool can't be asked for, by the name that its action would have had."""
    down: dict[str, str] = field(default_factory=dict)
    """Why each MCP server that isn't up yet couldn't be used. It shrinks as they come up."""
    retry: Callable[[], Awaitable[list[Action]]] | None = None
    """Tries those servers again, and gives the actions of the ones that came up."""

    def joined(self, later: "SourcedActions") -> "SourcedActions":
        return SourcedActions(
            actions=self.actions + later.actions,
            skipped=self.skipped | later.skipped,
            down=later.down or self.down,
            retry=later.retry or self.retry,
        )


class Runnable(Protocol):
    """A command or a request."""

    label: str
    host: str

    def build(self, values: Values) -> Any:
        """Put each value in its place, or raise `InvalidValueError`. Nothing runs yet."""

    async def run(self, built: Any, context: Context) -> Any: ...

    async def records(self, built: Any, *, labelled: bool) -> Sequence[JsonValue]:
        """The answer as a list: of names, or of records that hold a label and a value."""


@dataclass(frozen=True)
class BuiltParameters:
    """What an action's tables of parameters come to."""

    parameters: tuple[Parameter, ...]
    """Those that people are asked for, each after the ones that its choices depend on."""
    used: set[str]
    definition: list[JsonValue]
    """What decides the values sent and isn't stored in a call. It belongs in the target."""
    scope: Scope

    def fixed(self, arguments: Mapping[str, Any], context: Context) -> dict[str, JsonValue]:
        with _before_running():
            values = self.scope.values(arguments, context)
        names = [name for name, spec in self.scope.declared.items() if spec.is_fixed]
        return {name: values[name] for name in names if values[name] is not None}


@contextmanager
def blaming(what: str) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        raise SetupError(f"{what}: {error}") from None


@contextmanager
def _before_running() -> Iterator[None]:
    try:
        yield
    except InvalidValueError as error:
        raise ActionError(sentences.BAD_VALUE.format(error=error)) from None


def digest(*definition: object) -> str:
    return hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()[:16]


def described(name: str, spec: ActionSpec, **source: Any) -> Action:
    """An action with everything that its section says of it."""
    return Action(
        name,
        " ".join(spec.description.split()),
        spec.effect,
        examples=spec.examples,
        modes=spec.modes,
        private=spec.private,
        exclusive=spec.exclusive,
        **source,
    )


class ActionBuilder:
    """Holds what the actions of one bot's settings share."""

    def __init__(
        self,
        specs: Mapping[str, ActionSpec],
        servers: Mapping[str, McpSpec],
        folder: Path,
        secrets: Secrets,
        shared: SharedSpecs,
        stack: AsyncExitStack,
    ) -> None:
        self.specs: dict[str, ActionSpec] = {}
        for name, spec in specs.items():
            with blaming(f"Action {name}"):
                self.specs[name] = shared.complete(spec)
        self.servers = servers
        self.stack = stack
        self._folder = folder
        self._secrets = secrets
        self._logins = shared.logins
        self._lists: dict[str, LiveValues] = {}

    def scope(self, parameters: Mapping[str, ParameterSpec] | None = None) -> Scope:
        return Scope(self._folder, self._secrets, parameters or {}, self._logins)

    def action(self, name: str, spec: ActionSpec) -> Action:
        with blaming(f"Action {name}"):
            scope = self.scope(spec.parameters)
            operation = self._operation(spec, scope)
            inputs = self._inputs(scope, operation.build)
            _check_all_used(spec.parameters, inputs.used)

        async def run(arguments: Mapping[str, Any], context: Context) -> Any:
            with _before_running():
                built = operation.build(scope.values(arguments, context))
            return await operation.run(built, context)

        forms = {each: [given.flag, given.join] for each, given in spec.parameters.items()}
        rest = [forms, operation.host, *inputs.definition]
        return described(
            name,
            spec,
            parameters=inputs.parameters,
            run=run,
            target=f"{operation.label} #{digest(spec.definition(), *rest)}",
            run_target=digest(spec.definition(with_layout=False), *rest),
            requester_logins=scope.requester_logins,
        )

    def inputs(self, specs: Mapping[str, ParameterSpec]) -> BuiltParameters:
        """For a source that sends its arguments by name, with no templates of its own."""
        scope = self.scope(specs)
        for name, spec in specs.items():
            if spec.is_fixed:
                scope.define_fixed(name)
        return self._inputs(scope, build=lambda values: None)

    def _inputs(self, scope: Scope, build: Callable[[Values], object]) -> BuiltParameters:
        def check(name: str, value: Any) -> None:
            """Try a value in its place beside harmless ones, to refuse it before any card."""
            build(scope.trial(name, value))

        parameters = {
            name: declare(name, spec, self._live(name, spec, scope), partial(check, name))
            for name, spec in scope.declared.items()
            if not spec.is_fixed
        }
        hidden: dict[str, JsonValue] = {
            name: spec.definition() for name, spec in scope.declared.items() if spec.definition()
        }
        return BuiltParameters(_in_order(parameters), scope.used, [hidden] if hidden else [], scope)

    def _live(self, name: str, parameter: ParameterSpec, outer: Scope) -> LiveValues | None:
        spec = parameter.choices
        if not isinstance(spec, ChoicesSpec):
            return None
        scope = self.scope({n: other for n, other in outer.declared.items() if n != name})
        with blaming(f"the choices of {name}"):
            operation = self._operation(spec, scope)
            if scope.names_requester:
                raise SetupError(
                    "a list is looked up once for everyone, so it can't name the requester. "
                    "Give it a service or headers without {requester}."
                )
        outer.used.update(scope.used)
        used = {each: scope.declared[each] for each in sorted(scope.used)}
        numbers = [parameter.minimum, parameter.maximum] if parameter.is_whole else None
        key = repr([spec, used, numbers])
        if key not in self._lists:
            self._lists[key] = LiveValues(
                partial(_look_up, parameter, spec, operation, scope),
                spec.cache_seconds,
                needs=[each for each, other in used.items() if not other.is_fixed],
                default_is_label=bool(spec.label),
            )
            self.stack.push_async_callback(self._lists[key].close)
        return self._lists[key]

    def _operation(self, spec: SourceSpec, scope: Scope) -> Runnable:
        if spec.http is None:
            from routing.sources.command.process import Program

            return Program(spec, scope)
        from routing.sources.http.endpoint import Endpoint

        return Endpoint(spec.http, scope, self._pool)

    @cached_property
    def _pool(self) -> "ConnectionPool":
        from routing.sources.http.endpoint import ConnectionPool

        pool = ConnectionPool()
        self.stack.push_async_callback(pool.close)
        return pool


def _check_all_used(specs: Mapping[str, ParameterSpec], used: set[str]) -> None:
    for name in specs:
        if name not in used:
            raise SetupError(
                f"parameter {name} is never used. Write {{{name}}} where its value goes, "
                "or remove it."
            )


def _in_order(parameters: Mapping[str, Parameter]) -> tuple[Parameter, ...]:
    """As declared, except that what a list depends on moves ahead of it."""
    ordered: dict[str, Parameter] = {}

    def add(name: str, waiting: tuple[str, ...]) -> None:
        if name in waiting:
            raise SetupError(f"the choices of {' and '.join(waiting)} depend on each other.")
        live = parameters[name].live
        for needed in live.needs if live else ():
            add(needed, (*waiting, name))
        ordered.setdefault(name, parameters[name])

    for name in parameters:
        add(name, ())
    return tuple(ordered.values())


async def _look_up(
    parameter: ParameterSpec,
    spec: ChoicesSpec,
    operation: Runnable,
    scope: Scope,
    given: Mapping[str, Any],
) -> Sequence[str | Labelled]:
    arguments = {name: value for name, value in given.items() if name in scope.used}
    built = operation.build(scope.values(arguments, Context(principal="", call_id="")))
    records = await operation.records(built, labelled=bool(spec.label))
    return await asyncio.to_thread(entries, parameter, spec, records)
