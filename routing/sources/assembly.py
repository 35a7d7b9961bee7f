"""Starts the MCP servers, and makes actions of their tools."""

import asyncio
from importlib.util import find_spec

from routing.errors import SetupError
from routing.sources.building import ActionBuilder, Sourced, blaming, described, digest

__all__ = ["ActionBuilder", "blaming", "described", "digest"]


async def load(builder: ActionBuilder) -> Sourced:
    if find_spec("mcp") is None:
        raise SetupError(
            f"[mcp.{next(iter(builder.servers))}] needs the mcp extra. In a clone of Sayso, run: "
            'pip install ".[mcp]"'
        )
    from routing.sources.mcp.server import Server
    from routing.sources.mcp.tools import tool_actions

    started = []
    for name, server in builder.servers.items():
        with blaming(f"[mcp.{name}]"):
            started.append(Server(name, server, builder.scope()))
        builder.stack.push_async_callback(started[-1].close)
    # Every server gets to finish starting, so that none is left half open by another's failure.
    for failure in await asyncio.gather(*(s.start() for s in started), return_exceptions=True):
        if failure:
            raise failure
    return Sourced(*tool_actions(started, builder.specs, builder))
