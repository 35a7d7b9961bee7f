"""An MCP server of the 2025-06-18 protocol, over stdio, that starts in milliseconds.

It lists `tools.json` one tool a page, notes calls in `calls`, and answers with the arguments.
Like servers on the Python SDK up to 1.9.3, it dies of a method that it doesn't know.
"""

import json
import os
import sys
from pathlib import Path

tools = json.loads(Path("tools.json").read_text())
Path("pid").write_text(str(os.getpid()))
print("Listening on stdio.", flush=True)


def answer(method, params):
    if method == "initialize":
        about = {"serverInfo": {"name": "plain", "version": "1"}, "capabilities": {"tools": {}}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        at = int(params.get("cursor") or 0)
        more = {"nextCursor": str(at + 1)} if at + 1 < len(tools) else {}
        return {"result": {"tools": tools[at : at + 1], **more}}
    if method != "tools/call":
        sys.exit(f"Unknown method {method}")
    with Path("calls").open("a") as calls:
        print(params["name"], file=calls)
    if params["name"] == "crash_now":
        sys.exit(1)
    if params["name"] == "object_now":
        return {"error": {"code": -32602, "message": "Invalid arguments"}}
    if params["name"] == "answer_with":
        return {"result": json.loads(Path("answer.json").read_text())}
    if params["name"] == "never_end":
        while True:
            sys.stdout.write("x" * 1_000_000)
    return {"result": {"content": [{"type": "text", "text": json.dumps(params["arguments"])}]}}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        reply = answer(request["method"], request.get("params") or {})
        head = {"jsonrpc": "2.0", "id": request["id"]}
        # The TypeScript SDK writes the id last.
        print(json.dumps(reply | head if Path("id-last").exists() else head | reply), flush=True)
