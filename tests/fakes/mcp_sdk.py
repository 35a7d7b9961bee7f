"""An MCP server built with the official SDK. Run as a script, it serves over stdio."""

import asyncio
import os
from datetime import date
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field


class Region(Enum):
    EU = "eu"
    US = "us"


def build():
    server = MCPServer("fleet", log_level="CRITICAL")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def scale_service(
        name: str,
        replicas: Annotated[int, Field(ge=0, le=9)] = 2,
        region: Region | None = None,
        tiers: list[Literal["web", "db"]] | None = None,
        until: date | None = None,
        labels: dict[str, str] | None = None,
    ) -> dict[str, object]:
        """Scale a service.

        Args:
            name: The service's name.
        """
        return {"name": name, "replicas": replicas, "in": region, "tiers": tiers, "until": until}

    @server.tool()
    def apply_manifest(manifest: dict[str, list[int]]) -> str:
        """Apply a manifest."""
        return str(len(manifest))

    @server.tool()
    def show_environment() -> dict[str, str]:
        """Show the environment."""
        return dict(os.environ)

    @server.tool()
    def draw_graph() -> Image:
        """Draw a graph."""
        return Image(data=b"x", format="png")

    @server.tool()
    def dump_rows(characters: int) -> str:
        """Dump rows."""
        return "x" * characters

    @server.tool()
    def refuse_it(why: str) -> str:
        """Fail."""
        raise ToolError(why)

    @server.tool()
    async def wait_for(path: str, context: Context) -> str:
        """Wait until a file exists."""
        await context.report_progress(1, 2)
        while not Path(path).exists():
            await asyncio.sleep(0.01)
        return "there"

    return server


if __name__ == "__main__":
    build().run()
