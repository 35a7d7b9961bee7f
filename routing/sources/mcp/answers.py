"""How much of a server's answer is read, and what of it is shown."""

import json
from typing import Any

from mcp import MCPError
from mcp.types import (
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ResourceLink,
    TextContent,
    TextResourceContents,
)

from routing.errors import ActionError
from routing.sources import sentences

ANSWER_BYTES = 5_000_000
"""Several times what is shown, since many servers send a result twice: as text and as data."""
TOO_LONG = sentences.ANSWER_UNREAD.format(limit=ANSWER_BYTES)
_INTERNAL_ERROR = -32603


def too_long(request_id: int | None) -> bytes:
    """The message that the SDK is given in place of an answer past the bound."""
    error = {"code": _INTERNAL_ERROR, "message": TOO_LONG}
    return json.dumps({"jsonrpc": "2.0", "id": request_id, "error": error}).encode()


def is_too_long(error: BaseException) -> bool:
    # An event stream is bounded by the SDK, which has no code for it.
    words = (TOO_LONG, "SSE stream failed: Server-sent event exceeded")
    return isinstance(error, MCPError) and error.message.startswith(words)


def shown(result: CallToolResult) -> Any:
    text = "\n".join(map(_text, result.content))
    if result.is_error:
        raise ActionError(text or sentences.TOOL_FAILED)
    value = result.structured_content
    if value is None:
        return text
    # A structured result had to be an object, so servers wrap text and lists in one key.
    if isinstance(value, dict) and len(value) == 1:
        [(key, inner)] = value.items()
        if inner == text or (key == "content" and inner == _as_sent(result.content)):
            return text
        if key == "result":
            return inner
    return value


def _as_sent(blocks: list[ContentBlock]) -> list[Any]:
    return [block.model_dump(mode="json", by_alias=True, exclude_unset=True) for block in blocks]


def _text(block: ContentBlock) -> str:
    match block:
        case TextContent(text=text) | EmbeddedResource(resource=TextResourceContents(text=text)):
            return text
        case ResourceLink():
            return str(block.uri)
    return f"({block.type} not shown)"
