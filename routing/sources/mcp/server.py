"""An MCP server: reconnected when it is lost, and sent each call at most once."""

import asyncio
from collections.abc import Mapping
from typing import Any

import structlog
from mcp import Client, MCPError
from mcp.types import CONNECTION_CLOSED, CallToolResult, Tool

from routing.actions.model import Context
from routing.errors import ActionError
from routing.sources import sentences
from routing.sources.mcp.answers import ANSWER_BYTES, TOO_LONG, is_too_long, shown
from routing.sources.mcp.link import ServerLink, transport
from routing.sources.output import Output
from routing.sources.scope import Scope
from routing.sources.specs.targets import McpSpec

log = structlog.get_logger()
_ERROR_BYTES = 20_000


def definition(tool: Tool) -> list[Any]:
    return [tool.name, tool.description, tool.input_schema]


class McpServer:
    def __init__(self, name: str, spec: McpSpec, scope: Scope) -> None:
        self.name = name
        self.spec = spec
        self.tools: list[Tool] = []
        """As they were when the bot first reached it."""
        self._secrets = scope.secrets
        self._transport = transport(spec, scope)
        self._links: list[ServerLink] = []
        address = scope.fixed(spec.url or "", "url").partition("?")[0]
        self._is_sse = address.strip().rstrip("/").endswith("/sse")

    async def start(self) -> str | None:
        """List the tools, or say to an operator why that failed."""
        link = self._link()
        try:
            self.tools = await self._list(await link.client())
        except Exception as error:
            link.retire()
            return f"[mcp.{self.name}]: {self._why(error)}{link.errors.end()}"
        return None

    def _why(self, error: Exception) -> str:
        if is_too_long(error):
            return f"the server's list of tools is over {ANSWER_BYTES:,} bytes."
        key = "command" if self.spec.command else "url and headers"
        if isinstance(error, TimeoutError):
            seconds = f"{self.spec.start_seconds:g} seconds (start-seconds)"
            why = f"the server didn't answer within {seconds}. Check its {key}."
        elif self.spec.command:
            why = f"the server couldn't be started. Check its {key}."
        else:
            why = f"the server couldn't be reached. Check its {key}."
        if self._is_sse:
            why += (
                " An address that ends in /sse is for the older HTTP+SSE transport, which the bot "
                "doesn't speak. Use the server's streamable HTTP address, which often ends in /mcp."
            )
        return why

    async def close(self) -> None:
        for link in self._links:
            link.retire(now=True)
        await asyncio.gather(*(link.task for link in self._links), return_exceptions=True)

    async def call(self, tool: Tool, arguments: Mapping[str, Any], context: Context) -> Any:
        # Listing first finds a dead connection while nothing is at stake, and a changed tool.
        for _ in range(2):
            with (link := self._link()).in_use():
                try:
                    client = await link.client()
                    offered = await self._list(client)
                except Exception as error:
                    log.warning("mcp.lost", server=self.name, error=type(error).__name__)
                    link.retire()
                    continue
                if definition(tool) not in map(definition, offered):
                    raise ActionError(sentences.TOOL_CHANGED.format(server=self.name))
                return shown(await self._send(client, tool, arguments, context))
        raise ActionError(sentences.SERVER_UNREACHED.format(server=self.name))

    def _link(self) -> ServerLink:
        if not self._links or self._links[-1].retired:
            errors = Output(self._secrets, _ERROR_BYTES)
            self._links = [link for link in self._links if not link.task.done()]
            self._links.append(ServerLink(self._transport, errors, self.spec.start_seconds))
        return self._links[-1]

    async def _list(self, client: Client) -> list[Tool]:
        async with asyncio.timeout(self.spec.start_seconds):
            pages = [await client.list_tools()]
            size = 0
            while cursor := pages[-1].next_cursor:
                size += len(pages[-1].model_dump_json())
                if size > ANSWER_BYTES:
                    raise MCPError(CONNECTION_CLOSED, TOO_LONG)
                pages.append(await client.list_tools(cursor=cursor))
        return [tool for page in pages for tool in page.tools]

    async def _send(
        self, client: Client, tool: Tool, arguments: Mapping[str, Any], context: Context
    ) -> CallToolResult:
        async def progress(progress: float, total: float | None, message: str | None) -> None:
            count = f"{progress:g} of {total:g}" if total else f"{progress:g}"
            context.progress(self._secrets.mask(message or count))

        try:
            # The session's method, because the client's sends some calls a second time.
            result = await client.session.call_tool(
                tool.name, dict(arguments), progress_callback=progress, allow_input_required=True
            )
        except MCPError as error:
            if is_too_long(error):
                raise ActionError(sentences.RESULT_UNREAD.format(limit=ANSWER_BYTES)) from None
            if error.code != CONNECTION_CLOSED:
                raise ActionError(self._secrets.mask(error.message)) from None
            raise ActionError(sentences.SERVER_LOST.format(server=self.name)) from None
        if not isinstance(result, CallToolResult):
            raise ActionError(sentences.TOOL_ASKED)
        return result
