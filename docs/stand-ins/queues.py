"""A small MCP server, for the recipe of that name."""

from pathlib import Path
from typing import Literal

from mcp.server.mcpserver import MCPServer

server = MCPServer("queues")
Queue = Literal["emails", "invoices"]


@server.tool()
def count_jobs(queue: Queue) -> str:
    """Count the jobs that wait in a queue. Changes nothing."""
    return f"{len(list(Path(queue).glob('*.job')))} waiting"


@server.tool()
def purge_queue(queue: Queue) -> str:
    """Throw away every job that waits in a queue."""
    for job in Path(queue).glob("*.job"):
        job.unlink()
    return f"{queue} is empty"


server.run()
