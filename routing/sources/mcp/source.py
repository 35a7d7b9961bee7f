"""Starts the servers. One that is down keeps only its own tools from the bot."""

import asyncio
from importlib.util import find_spec

import structlog

from routing.actions.model import Action
from routing.errors import SetupError
from routing.sources.building import ActionBuilder, SourcedActions, blaming

log = structlog.get_logger()


async def load(builder: ActionBuilder) -> SourcedActions:
    if find_spec("mcp") is None:
        raise SetupError(
            f"[mcp.{next(iter(builder.servers))}] needs the mcp extra. In a clone of Sayso, run: "
            'pip install ".[mcp]"'
        )
    from routing.sources.mcp.server import McpServer
    from routing.sources.mcp.tools import tool_actions

    servers: dict[str, McpServer] = {}
    for name, spec in builder.servers.items():
        with blaming(f"[mcp.{name}]"):
            servers[name] = McpServer(name, spec, builder.scope())
        builder.stack.push_async_callback(servers[name].close)
    owners = {name: f"[actions.{name}]" for name, spec in builder.specs.items() if spec.defines}
    down: dict[str, str] = {}

    async def start(names: list[str]) -> list[McpServer]:
        """Those of the named servers that came up."""
        reasons = await asyncio.gather(*(servers[name].start() for name in names))
        started = []
        for name, reason in zip(names, reasons, strict=True):
            if reason is None:
                started.append(servers[name])
            elif name not in down:
                log.warning("mcp.down", server=name, reason=reason)
                down[name] = reason
        return started

    async def retry() -> list[Action]:
        actions = []
        for server in await start(list(down)):
            try:
                actions += tool_actions(server, builder, owners).actions
            except SetupError as error:  # It would have stopped the start, but the bot runs now.
                if down[server.name] != str(error):
                    log.error("mcp.unfit", server=server.name, reason=str(error))
                down[server.name] = str(error)
            else:
                log.info("mcp.up", server=server.name)
                del down[server.name]
        return actions

    sourced = SourcedActions(down=down, retry=retry)
    for server in await start(list(servers)):
        made = tool_actions(server, builder, owners)
        sourced.actions.extend(made.actions)
        sourced.skipped.update(made.skipped)
    return sourced
