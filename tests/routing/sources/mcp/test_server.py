import asyncio
import json
import os
import signal
import socket
import sys
from contextlib import asynccontextmanager

import pytest
import uvicorn
from aiohttp import web

from routing.actions.model import Effect
from routing.errors import SetupError
from routing.sources.mcp.answers import ANSWER_BYTES, TOO_LONG
from tests.fakes import mcp_sdk


def reads(*names):
    return "".join(f'\n[actions.{name}]\neffect = "read"\n' for name in names)


@asynccontextmanager
async def serving(port=0, *, refuses_handshake=False, **options):
    """The SDK's server over streamable HTTP, behind a check of the token."""
    app = mcp_sdk.build().streamable_http_app(**options)

    async def guarded(scope, receive, send):
        if (
            scope["type"] == "http"
            and (b"authorization", b"Bearer tok-123") not in scope["headers"]
        ):
            await send({"type": "http.response.start", "status": 401})
            return await send({"type": "http.response.body"})
        versioned = any(name == b"mcp-protocol-version" for name, _ in scope.get("headers", ()))
        if scope["type"] == "http" and refuses_handshake and not versioned:
            await send({"type": "http.response.start", "status": 400})
            return await send({"type": "http.response.body"})
        return await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", port)) as listener:
        server = uvicorn.Server(uvicorn.Config(guarded, log_config=None, ws="none"))
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            await task


def remote(port):
    url = f"http://127.0.0.1:{port}/mcp"
    return f'[mcp.fleet]\nurl = "{url}"\nheaders.Authorization = "Bearer ${{TOKEN}}"\n'


async def test_a_stdio_server_gets_only_a_minimal_environment(bench, monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", "the-bots-own")
    settings = f'[mcp.fleet]\ncommand = ["PYTHON", "{mcp_sdk.__file__}"]\nenvironment = ["KEY"]'
    await bench.load(settings + reads("show-environment"), KEY="s3cret-value", OTHER="1")
    seen = await bench.result(action="show-environment")
    assert seen["KEY"] == "${KEY}"
    assert not {"DISCORD_TOKEN", "OTHER"} & set(seen)


async def test_the_sdks_schemas_become_typed_parameters(bench):
    async with serving() as port:
        await bench.load(remote(port) + reads("scale-service"), TOKEN="tok-123")
        action = bench.actions["scale-service"]
        assert action.description == "Scale a service."
        assert action.parameters[0].description == "The service's name."
        values = ["api", "region=EU", "tiers=db,web", "until=2031-05-04"]
        assert await bench.result(*values, action="scale-service") == {
            "name": "api",
            "replicas": 2,
            "in": "eu",
            "tiers": ["web", "db"],
            "until": "2031-05-04",
        }
        assert "9" in await bench.question("api", "10", action="scale-service")
    assert list(bench.sourced.skipped) == ["apply-manifest"]
    assert "manifest is required" in bench.sourced.skipped["apply-manifest"]


async def test_a_read_only_hint_is_not_trusted(bench):
    async with serving() as port:
        await bench.load(remote(port), TOKEN="tok-123")
    assert bench.actions["scale-service"].effect is Effect.DESTRUCTIVE


async def test_errors_images_and_progress_reach_the_requester(bench):
    async with serving() as port:
        await bench.load(
            remote(port) + reads("refuse-it", "draw-graph", "wait-for"), TOKEN="tok-123"
        )
        assert (await bench.failure("bad tok-123", action="refuse-it")).endswith("bad ${TOKEN}")
        assert await bench.result(action="draw-graph") == "(image not shown)"
        call = asyncio.create_task(bench.result(str(bench.folder / "go"), action="wait-for"))
        await bench.until(lambda: bench.progress == ["1 of 2"])
        (bench.folder / "go").touch()
        assert await call == "there"


async def test_a_cancelled_call_leaves_the_server_usable(bench):
    async with serving() as port:
        await bench.load(remote(port) + reads("wait-for"), TOKEN="tok-123")
        call = asyncio.create_task(bench.call(str(bench.folder / "never"), action="wait-for"))
        await bench.until(lambda: bench.progress)
        call.cancel()
        assert await bench.result(str(bench.folder), action="wait-for") == "there"


async def test_an_http_server_that_comes_back_is_used_again(bench):
    async with serving() as port:
        await bench.load(remote(port) + reads("wait-for"), TOKEN="tok-123")
    failure = await bench.failure(".", action="wait-for")
    assert failure == "The server fleet couldn't be reached. Nothing ran."
    async with serving(port):
        assert await bench.result(".", action="wait-for") == "there"


async def test_a_wrong_token_is_reported_with_the_status(bench):
    async with serving() as port:
        await bench.load(remote(port), TOKEN="wrong")
    assert bench.sourced.down["fleet"].startswith("[mcp.fleet]")
    assert "HTTP 401" in bench.sourced.down["fleet"]


async def test_a_redirect_takes_no_token_to_another_origin(bench, service, start_service):
    other = await start_service()
    service.answer = lambda request: web.Response(status=307, headers={"Location": other.url})
    await bench.load(remote(service.url.rpartition(":")[2]), TOKEN="tok-123")
    assert "couldn't be reached" in bench.sourced.down["fleet"]
    assert not other.requests


async def test_an_address_of_the_older_transport_is_called_that(bench, service):
    service.answer = lambda request: web.Response(status=405)
    await bench.load('[mcp.old]\nurl = "${URL}/sse/"', URL=service.url)
    assert "older HTTP+SSE transport" in bench.sourced.down["old"]


async def test_a_server_with_only_the_newer_protocol_is_reached(bench):
    async with serving(refuses_handshake=True) as port:
        await bench.load(remote(port) + reads("wait-for"), TOKEN="tok-123")
        assert await bench.result(".", action="wait-for") == "there"


async def test_a_server_that_cannot_start_is_named_and_costs_only_its_own_tools(bench, offer):
    broken = """[mcp.broken]
        command = ["sh", "-c", 'echo "bad key $KEY" >&2']
        environment = ["KEY"]"""
    await bench.load(offer(do_it={}) + broken + reads("do-it"), KEY="s3cret-value")
    assert bench.sourced.down == {
        "broken": "[mcp.broken]: the server couldn't be started. Check its command.\nbad key ${KEY}"
    }
    assert await bench.result() == "{}"


async def test_a_silent_server_is_given_up_on_and_ended(bench):
    silent = 'command = ["sh", "-c", "echo $$ > pid; exec sleep 600"]\nstart-seconds = 0.3'
    await bench.load(f"[mcp.silent]\n{silent}")
    assert "didn't answer within 0.3 seconds" in bench.sourced.down["silent"]
    with pytest.raises(ProcessLookupError):
        os.kill(int((bench.folder / "pid").read_text()), 0)


@pytest.mark.parametrize("json_response", [False, True])
async def test_an_answer_over_http_is_read_only_up_to_the_bound(bench, json_response):
    async with serving(json_response=json_response) as port:
        await bench.load(remote(port) + reads("dump-rows"), TOKEN="tok-123")
        assert TOO_LONG in await bench.failure(str(ANSWER_BYTES), action="dump-rows")
        assert len(await bench.result("900000", action="dump-rows")) == 900_000


@pytest.mark.parametrize("order", ["id-first", "id-last"])
async def test_a_long_answer_over_stdio_fails_its_own_call_and_no_other(bench, offer, order):
    (bench.folder / order).touch()
    content = [{"type": "text", "text": "x" * 3 * ANSWER_BYTES}]
    (bench.folder / "answer.json").write_text(json.dumps({"content": content}))
    await bench.load(offer(answer_with={}, do_it={}) + reads("answer-with", "do-it"))
    pid = (bench.folder / "pid").read_text()
    failure, result = await asyncio.gather(bench.failure(action="answer-with"), bench.result())
    assert TOO_LONG in failure
    assert (result, (bench.folder / "pid").read_text()) == ("{}", pid)


async def test_an_endless_answer_ends_the_connection(bench, offer):
    await bench.load(offer(never_end={}, do_it={}) + reads("never-end", "do-it"))
    assert "may have taken effect" in await bench.failure(action="never-end")
    assert await bench.result() == "{}"


@pytest.mark.parametrize(
    ("structured", "shown"),
    [
        ({"content": "a\nb"}, "a\nb"),
        ({"content": [{"type": "text", "text": "a\nb"}]}, "a\nb"),
        ({"result": [1, 2]}, [1, 2]),
        ({"count": 2}, {"count": 2}),
    ],
)
async def test_a_key_that_only_wraps_the_result_is_not_shown(bench, offer, structured, shown):
    answer = {"content": [{"type": "text", "text": "a\nb"}], "structuredContent": structured}
    (bench.folder / "answer.json").write_text(json.dumps(answer))
    await bench.load(offer(answer_with={}) + reads("answer-with"))
    assert await bench.result(action="answer-with") == shown


async def test_a_server_that_died_is_started_again_once_for_all_callers(bench, offer):
    await bench.load(offer(do_it={}) + reads("do-it"))
    os.kill(int((bench.folder / "pid").read_text()), signal.SIGKILL)
    assert await asyncio.gather(*(bench.result() for _ in range(5))) == ["{}"] * 5
    assert (bench.folder / "calls").read_text() == "do_it\n" * 5


async def test_a_call_is_not_sent_again_after_the_connection_is_lost(bench, offer):
    await bench.load(offer(do_it={}, crash_now={}) + reads("do-it", "crash-now"))
    assert "may have taken effect" in await bench.failure(action="crash-now")
    await bench.result()
    assert (bench.folder / "calls").read_text() == "crash_now\ndo_it\n"


async def test_a_tool_that_changed_does_not_run_on_its_old_definition(bench, offer):
    await bench.load(offer(do_it={}, crash_now={}) + reads("do-it", "crash-now"))
    before = bench.actions["do-it"].fingerprint
    settings = offer(do_it={"scope": {"type": "object"}}, crash_now={})
    await bench.failure(action="crash-now")
    assert "has changed or dropped this tool" in await bench.failure()
    assert "do_it" not in (bench.folder / "calls").read_text()
    await bench.load(settings + reads("do-it"))
    assert bench.actions["do-it"].fingerprint != before


async def test_a_protocol_error_is_shown(bench, offer):
    await bench.load(offer(object_now={}) + reads("object-now"))
    assert await bench.failure(action="object-now") == "Invalid arguments"


async def test_a_missing_extra_names_the_install_command(bench, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(SetupError, match=r'pip install "\.\[mcp\]"'):
        await bench.load('[mcp.a]\ncommand = ["true"]')


async def test_stopping_during_the_start_ends_the_server_at_once(bench):
    silent = 'command = ["sh", "-c", "echo $$ > pid; cat > /dev/null"]\nstart-seconds = 3600'
    start = asyncio.create_task(bench.load(f"[mcp.silent]\n{silent}"))
    await bench.until(lambda: (pid := bench.folder / "pid").exists() and pid.read_text())
    start.cancel()
    await asyncio.wait([start])
    with pytest.raises(ProcessLookupError):
        os.kill(int((bench.folder / "pid").read_text()), 0)
