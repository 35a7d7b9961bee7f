"""Opens each source of actions that the settings use. The others are never imported."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from routing.sources.building import ActionBuilder, Sourced
from routing.sources.secrets import Secrets
from routing.sources.settings import ActionSpec, McpSpec
from routing.sources.sharing import Shared


async def _commands_and_requests(builder: ActionBuilder) -> Sourced:
    return Sourced([builder.action(name, s) for name, s in builder.specs.items() if s.defines])


async def _mcp_tools(builder: ActionBuilder) -> Sourced:
    if not builder.servers:
        return Sourced()
    from routing.sources.mcp.source import load

    return await load(builder)


SOURCES: list[Callable[[ActionBuilder], Awaitable[Sourced]]] = [_commands_and_requests, _mcp_tools]


@asynccontextmanager
async def open_sources(
    actions: Mapping[str, ActionSpec],
    servers: Mapping[str, McpSpec],
    *,
    folder: Path,
    secrets: Secrets,
    shared: Shared,
) -> AsyncIterator[Sourced]:
    """Make the actions, and keep their connections and servers until the block ends.

    A section that neither defines an action nor names a tool is passed over.
    """
    async with AsyncExitStack() as stack:
        builder = ActionBuilder(actions, servers, folder, secrets, shared, stack)
        sourced = Sourced()
        for source in SOURCES:
            sourced = sourced.joined(await source(builder))
        yield sourced
