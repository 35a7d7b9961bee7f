"""Actions that settings define: commands, HTTP requests and the tools of MCP servers."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from routing.actions.model import Action
from routing.sources.settings import ActionSpec, McpSpec


@dataclass(frozen=True)
class Sourced:
    actions: list[Action] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why a tool can't be asked for, by the name that its action would have had."""


@asynccontextmanager
async def open_sources(
    actions: Mapping[str, ActionSpec],
    servers: Mapping[str, McpSpec],
    *,
    folder: Path,
    environment: Mapping[str, str],
) -> AsyncIterator[Sourced]:
    """Make the actions, and keep their connections and servers until the block ends.

    A section that neither defines an action nor names a tool is passed over.
    """
    if not servers and not any(spec.defines for spec in actions.values()):
        yield Sourced()
        return
    from routing.sources.assembly import assemble

    async with AsyncExitStack() as stack:
        yield Sourced(*await assemble(actions, servers, folder, environment, stack))
