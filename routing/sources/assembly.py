"""Makes the actions that settings define."""

import asyncio
import hashlib
import json
import shlex
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from routing.actions.choices import LiveValues
from routing.actions.model import Action, Context
from routing.errors import ActionError, InvalidValueError, SetupError
from routing.sources.command import process
from routing.sources.command.arguments import Command
from routing.sources.parameters import declare
from routing.sources.secrets import Secrets
from routing.sources.settings import ActionSpec, ChoicesSpec, McpSpec, ParameterSpec, SourceSpec
from routing.sources.templates import Scope, Values

if TYPE_CHECKING:
    from routing.sources.http.endpoint import Pool


@contextmanager
def blaming(what: str) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        raise SetupError(f"{what}: {error}") from None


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


@dataclass(frozen=True)
class _Source:
    """A command or a request. `build` fills in values, and the other two take what it built."""

    build: Callable[[Values], Any]
    run: Callable[[Any, Context], Awaitable[Any]]
    list_values: Callable[[Any], Awaitable[list[str]]]
    label: str
    host: str = ""


class ActionBuilder:
    """Holds what the actions of one settings file share."""

    def __init__(self, folder: Path, environment: Mapping[str, str], stack: AsyncExitStack) -> None:
        self._folder = folder
        self._environment = environment
        self._stack = stack
        self._lists: dict[str, LiveValues] = {}

    def scope(self, parameters: Mapping[str, ParameterSpec] | None = None) -> Scope:
        return Scope(self._folder, Secrets(self._environment), parameters or {})

    def action(self, name: str, spec: ActionSpec) -> Action:
        scope = self.scope(spec.parameters)
        source = self._source(spec, scope)
        if unused := [each for each in spec.parameters if each not in scope.used]:
            raise SetupError(
                f"parameter {unused[0]} is never used. Write {{{unused[0]}}} where its value "
                "goes, or remove it."
            )

        def check(parameter: str, value: Any) -> None:
            """Try a value in its place beside harmless ones, to refuse it before any card."""
            source.build(
                {**dict.fromkeys(spec.parameters, "x"), **scope.values({parameter: value})}
            )

        async def run(arguments: Mapping[str, Any], context: Context) -> Any:
            try:
                built = source.build(scope.values(arguments))
            except InvalidValueError as error:
                raise ActionError(f"Nothing ran, because of a value: {error}.") from None
            return await source.run(built, context)

        parameters = tuple(
            declare(each, given, self.live(each, given), partial(check, each))
            for each, given in spec.parameters.items()
        )
        written = spec.model_dump(mode="json", include=set(SourceSpec.model_fields))
        forms = {each: [given.flag, given.join] for each, given in spec.parameters.items()}
        target = f"{source.label} #{digest(written, forms, source.host)}"
        return described(name, spec, parameters=parameters, run=run, target=target)

    def live(self, name: str, parameter: ParameterSpec) -> LiveValues | None:
        if not isinstance(spec := parameter.choices, ChoicesSpec):
            return None
        if (key := spec.model_dump_json()) not in self._lists:
            with blaming(f"the choices of {name}"):
                source = self._source(spec, self.scope())
            self._lists[key] = LiveValues(
                lambda given: source.list_values(source.build({})), spec.cache_seconds
            )
            self._stack.push_async_callback(self._lists[key].close)
        return self._lists[key]

    def _source(self, spec: SourceSpec, scope: Scope) -> _Source:
        if spec.http is None:
            return _Source(
                Command(spec, scope).build,
                lambda launch, context: process.run(launch, scope.secrets, context),
                lambda launch: process.list_values(launch, scope.secrets),
                shlex.join(item for item in (spec.command or ())[:1] if isinstance(item, str)),
            )
        from routing.sources.http.endpoint import Endpoint
        from routing.sources.http.request import Blueprint

        blueprint = Blueprint(spec.http, scope)
        endpoint = Endpoint(spec.http, scope, self._pool.get(spec.http, scope))
        host = blueprint.url.netloc.decode()
        return _Source(blueprint.build, endpoint.run, endpoint.list_values, spec.http.method, host)

    @cached_property
    def _pool(self) -> "Pool":
        from routing.sources.http.endpoint import Pool

        pool = Pool()
        self._stack.push_async_callback(pool.close)
        return pool


async def assemble(
    specs: Mapping[str, ActionSpec],
    servers: Mapping[str, McpSpec],
    folder: Path,
    environment: Mapping[str, str],
    stack: AsyncExitStack,
) -> tuple[list[Action], dict[str, str]]:
    builder = ActionBuilder(folder, environment, stack)
    actions = []
    for name, spec in specs.items():
        if spec.defines:
            with blaming(f"Action {name}"):
                actions.append(builder.action(name, spec))
    if not servers:
        return actions, {}
    if find_spec("mcp") is None:
        raise SetupError(
            f"[mcp.{next(iter(servers))}] needs the mcp extra. In a clone of Sayso, run: "
            'pip install ".[mcp]"'
        )
    from routing.sources.mcp.server import Server
    from routing.sources.mcp.tools import tool_actions

    started = []
    for name, server in servers.items():
        with blaming(f"[mcp.{name}]"):
            started.append(Server(name, server, builder.scope()))
        stack.push_async_callback(started[-1].close)
    # Every server gets to finish starting, so that none is left half open by another's failure.
    for failure in await asyncio.gather(*(s.start() for s in started), return_exceptions=True):
        if failure:
            raise failure
    tools, skipped = tool_actions(started, specs, builder)
    return actions + tools, skipped
