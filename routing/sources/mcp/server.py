"""An MCP server: reconnected when it is lost, and sent each call at most once."""

import asyncio
from collections.abc import Mapping
from typing import Any

import structlog
from mcp import Client, MCPError
from mcp.types import (
    CONNECTION_CLOSED,
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ResourceLink,
    TextContent,
    TextResourceContents,
    Tool,
)
from pydantic import JsonValue

from routing.actions.model import Context
from routing.errors import ActionError, SetupError
from routing.sources.mcp.link import Link, transport
from routing.sources.output import Output
from routing.sources.settings import McpSpec
from routing.sources.templates import Scope

log = structlog.get_logger()
_ERROR_BYTES = 20_000


def definition(tool: Tool) -> list[Any]:
    return [tool.name, tool.description, tool.input_schema]


class Server:
    def __init__(self, name: str, spec: McpSpec, scope: Scope) -> None:
        self.name = name
        self.spec = spec
        self.tools: list[Tool] = []
        """As they were at start-up."""
        self._secrets = scope.secrets
        self._transport = transport(spec, scope)
        self._links: list[Link] = []

    async def start(self) -> None:
        link = self._link()
        try:
            self.tools = await self._list(await link.client())
        except Exception as error:
            key = "command" if self.spec.command else "url and headers"
            what = (
                f"didn't answer within {self.spec.start_seconds:g} seconds (start-seconds)"
                if isinstance(error, TimeoutError)
                else "couldn't be started"
                if self.spec.command
                else "couldn't be reached"
            )
            raise SetupError(
                f"[mcp.{self.name}]: the server {what}. Check its {key}.{link.errors.end()}"
            ) from None

    async def close(self) -> None:
        for link in self._links:
            link.retire(now=True)
        await asyncio.gather(*(link.task for link in self._links), return_exceptions=True)

    async def call(self, tool: Tool, arguments: Mapping[str, Any], context: Context) -> JsonValue:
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
                    raise ActionError(
                        f"The server {self.name} has changed or dropped this tool since the bot "
                        "started. Nothing ran. Restart the bot to take the new definition."
                    )
                return self._shown(await self._send(client, tool, arguments, context))
        raise ActionError(f"The server {self.name} couldn't be reached. Nothing ran.")

    def _link(self) -> Link:
        if not self._links or self._links[-1].retired:
            errors = Output(self._secrets, _ERROR_BYTES)
            self._links = [link for link in self._links if not link.task.done()]
            self._links.append(Link(self._transport, errors, self.spec.start_seconds))
        return self._links[-1]

    async def _list(self, client: Client) -> list[Tool]:
        async with asyncio.timeout(self.spec.start_seconds):
            pages = [await client.list_tools()]
            while cursor := pages[-1].next_cursor:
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
            if error.code != CONNECTION_CLOSED:
                raise ActionError(self._secrets.mask(error.message)) from None
            raise ActionError(
                f"The connection to the server {self.name} was lost. The call may have taken "
                "effect, and wasn't sent again."
            ) from None
        if not isinstance(result, CallToolResult):
            raise ActionError("The tool stopped to ask for more input, which the bot can't give.")
        return result

    def _shown(self, result: CallToolResult) -> JsonValue:
        text = self._secrets.mask("\n".join(map(_text, result.content)))
        if result.is_error:
            raise ActionError(text or "The tool failed, and didn't say why.")
        if (value := result.structured_content) is None:
            return text
        # The Python SDK wraps whatever is no object in this one key.
        wrapped = isinstance(value, dict) and list(value) == ["result"]
        return self._secrets.mask_all(value["result"] if wrapped else value)


def _text(block: ContentBlock) -> str:
    match block:
        case TextContent(text=text) | EmbeddedResource(resource=TextResourceContents(text=text)):
            return text
        case ResourceLink():
            return str(block.uri)
    return f"({block.type} not shown)"
