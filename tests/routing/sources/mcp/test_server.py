import asyncio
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
from routing.sources import McpSpec, open_sources
from tests.fakes import mcp_sdk


def reads(*names):
    return "".join(f'\n[actions.{name}]\neffect = "read"\n' for name in names)


@asynccontextmanager
async def serving(port=0):
    """The SDK's server over streamable HTTP, behind a check of the token."""
    app = mcp_sdk.build().streamable_http_app()

    async def guarded(scope, receive, send):
        if (
            scope["type"] == "http"
            and (b"authorization", b"Bearer tok-123") not in scope["headers"]
        ):
            await send({"type": "http.response.start", "status": 401})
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
    assert "parameter manifest" in bench.sourced.skipped["apply-manifest"]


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


async def test_a_wrong_token_stops_the_start_with_the_status(bench):
    async with serving() as port:
        with pytest.raises(SetupError, match=r"(?s)^\[mcp.fleet\].*HTTP 401"):
            await bench.load(remote(port), TOKEN="wrong")


async def test_a_redirect_takes_no_token_to_another_origin(bench, service, start_service):
    other = await start_service()
    service.answer = lambda request: web.Response(status=307, headers={"Location": other.url})
    with pytest.raises(SetupError, match="couldn't be reached"):
        await bench.load(remote(service.url.rpartition(":")[2]), TOKEN="tok-123")
    assert not other.requests


async def test_a_server_that_cannot_start_is_named_with_its_last_words(bench, offer):
    broken = """[mcp.broken]
        command = ["sh", "-c", 'echo "bad key $KEY" >&2']
        environment = ["KEY"]"""
    with pytest.raises(SetupError) as caught:
        await bench.load(offer(a={}) + broken, KEY="s3cret-value")
    assert str(caught.value) == (
        "[mcp.broken]: the server couldn't be started. Check its command.\nbad key ${KEY}"
    )
    with pytest.raises(ProcessLookupError):
        os.kill(int((bench.folder / "pid").read_text()), 0)


async def test_a_silent_server_is_given_up_on_and_ended(bench):
    silent = 'command = ["sh", "-c", "echo $$ > pid; cat > /dev/null"]\nstart-seconds = 0.3'
    with pytest.raises(SetupError, match=r"didn't answer within 0.3 seconds"):
        await bench.load(f"[mcp.silent]\n{silent}")
    with pytest.raises(ProcessLookupError):
        os.kill(int((bench.folder / "pid").read_text()), 0)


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


async def test_a_missing_extra_names_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    sources = open_sources({}, {"a": McpSpec(command=["true"])}, folder=tmp_path, environment={})
    with pytest.raises(SetupError, match=r'pip install "\.\[mcp\]"'):
        await sources.__aenter__()


async def test_stopping_during_the_start_ends_the_server_at_once(bench):
    silent = 'command = ["sh", "-c", "echo $$ > pid; cat > /dev/null"]\nstart-seconds = 3600'
    start = asyncio.create_task(bench.load(f"[mcp.silent]\n{silent}"))
    await bench.until(lambda: (pid := bench.folder / "pid").exists() and pid.read_text())
    start.cancel()
    await asyncio.wait([start])
    with pytest.raises(ProcessLookupError):
        os.kill(int((bench.folder / "pid").read_text()), 0)
