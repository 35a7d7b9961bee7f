"""A server that the bot starts. The SDK's own transport would read a line of any length."""

import asyncio
import re
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from subprocess import PIPE
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from routing.sources.command.arguments import Launch
from routing.sources.command.process import signal_group
from routing.sources.mcp.answers import ANSWER_BYTES, too_long
from routing.sources.output import Output

_GRACE_SECONDS = 2
_SKIPPED_BYTES = 100 * ANSWER_BYTES
_EDGE_BYTES = 100
_VERSION = rb'\s*"jsonrpc"\s*:\s*"2\.0"\s*'
_ID = rb'\s*"id"\s*:\s*(\d+)\s*'
_ID_FIRST = re.compile(rb'\{(?:%s,)?%s,(?:%s,)?\s*"(?:result|error)"' % (_VERSION, _ID, _VERSION))
_ID_LAST = re.compile(rb",%s(?:,%s)?\}\s*$" % (_ID, _VERSION))


@asynccontextmanager
async def connect(launch: Launch, errors: Output) -> AsyncIterator[Any]:
    process = await asyncio.create_subprocess_exec(
        *launch.arguments,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=get_default_environment() | launch.environment,
        cwd=launch.folder,
        start_new_session=True,
        limit=ANSWER_BYTES,
    )
    assert process.stdin and process.stdout and process.stderr
    deliver, received = anyio.create_memory_object_stream[SessionMessage]()
    send, unsent = anyio.create_memory_object_stream[SessionMessage]()
    reading = asyncio.create_task(_read(process.stdout, deliver))
    writing = asyncio.create_task(_write(process.stdin, unsent, deliver))
    # The server's standard error can hold arguments and keys, so it stays out of the bot's log.
    noting = asyncio.create_task(_note(process.stderr, errors))
    try:
        with received, send:
            yield received, send
    finally:
        # A task of its own, since the SDK leaves by cancelling this one again and again.
        with anyio.CancelScope(shield=True):
            await asyncio.shield(asyncio.create_task(_stop(process, [reading, writing, noting])))


async def _read(
    stdout: asyncio.StreamReader, deliver: MemoryObjectSendStream[SessionMessage]
) -> None:
    with deliver, suppress(EOFError, anyio.BrokenResourceError, anyio.ClosedResourceError):
        while True:
            try:
                line = await stdout.readuntil()
            except asyncio.LimitOverrunError:
                line = too_long(await _skip_answer(stdout))
            try:
                message = jsonrpc_message_adapter.validate_json(line.decode(errors="replace"))
            except ValueError:
                continue  # Many servers print a banner or a log line here.
            await deliver.send(SessionMessage(message))
    while await stdout.read(ANSWER_BYTES):  # Or the server would block, and never see the end.
        pass


async def _skip_answer(stdout: asyncio.StreamReader) -> int:
    """Pass over a long line, and say which request it answers, so that the others go on."""
    start = end = await stdout.readexactly(_EDGE_BYTES)
    skipped = 0
    while not end.endswith(b"\n"):
        try:
            piece = await stdout.readuntil()
        except asyncio.LimitOverrunError as error:
            piece = await stdout.readexactly(error.consumed)
        end = (end + piece[-_EDGE_BYTES:])[-_EDGE_BYTES:]
        skipped += len(piece)
        if skipped > _SKIPPED_BYTES:
            raise EOFError
    found = _ID_FIRST.match(start) or _ID_LAST.search(end)
    if found is None:
        raise EOFError
    return int(found[1])


async def _write(
    stdin: asyncio.StreamWriter,
    unsent: MemoryObjectReceiveStream[SessionMessage],
    deliver: MemoryObjectSendStream[SessionMessage],
) -> None:
    try:
        async for each in unsent:
            line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            stdin.write(f"{line}\n".encode())
            await stdin.drain()
    except OSError:
        deliver.close()  # Fails the requests that wait.
    finally:
        unsent.close()
        stdin.close()


async def _note(stderr: asyncio.StreamReader, errors: Output) -> None:
    while written := await stderr.read(65_536):
        errors.add(written)


async def _stop(process: asyncio.subprocess.Process, pipes: list[asyncio.Task[None]]) -> None:
    """As the protocol asks: the end of its input, then SIGTERM, then SIGKILL."""
    tasks = [*pipes, asyncio.create_task(process.wait())]
    _, waiting = await asyncio.wait(tasks, timeout=_GRACE_SECONDS)
    for number in (signal.SIGTERM, signal.SIGKILL):
        if waiting:
            signal_group(process.pid, number)
            _, waiting = await asyncio.wait(waiting, timeout=_GRACE_SECONDS)
    for task in waiting:
        task.cancel()
