"""Opens each source of actions that the settings use. The others are never imported."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from routing.sources.building import ActionBuilder, SourcedActions
from routing.sources.secrets import Secrets
from routing.sources.specs.actions import ActionSpec
from routing.sources.specs.sharing import SharedSpecs
from routing.sources.specs.targets import McpSpec


async def _commands_and_requests(builder: ActionBuilder) -> SourcedActions:
    return SourcedActions(
        [builder.action(name, s) for name, s in builder.specs.items() if s.defines]
    )


async def _mcp_tools(builder: ActionBuilder) -> SourcedActions:
    if not builder.servers:
        return SourcedActions()
    from routing.sources.mcp.source import load

    return await load(builder)


SOURCES: list[Callable[[ActionBuilder], Awaitable[SourcedActions]]] = [
    _commands_and_requests,
    _mcp_tools,
]


@asynccontextmanager
async def open_sources(
    actions: Mapping[str, ActionSpec],
    servers: Mapping[str, McpSpec],
    *,
    folder: Path,
    secrets: Secrets,
    shared: SharedSpecs,
) -> AsyncIterator[SourcedActions]:
    """Make the actions, and keep their connections and servers until the block ends.

    A section that neither defines an action nor names a tool is passed over.
    """
    async with AsyncExitStack() as stack:
        builder = ActionBuilder(actions, servers, folder, secrets, shared, stack)
        sourced = SourcedActions()
        for source in SOURCES:
            sourced = sourced.joined(await source(builder))
        yield sourced
