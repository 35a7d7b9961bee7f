"""Runs a command in a process group of its own."""

import asyncio
import errno
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from routing import limits
from routing.actions.model import Context
from routing.errors import ActionError
from routing.sources.command.arguments import Launch
from routing.sources.output import Output, readable
from routing.sources.secrets import Secrets

GRACE_SECONDS = 2.0
LINGER_SECONDS = 1.0
PROGRESS_SECONDS = 0.25


async def run(launch: Launch, secrets: Secrets, context: Context) -> str:
    """Standard output and standard error, interleaved as they were written."""
    caller = {"SAYSO_PRINCIPAL": context.principal, "SAYSO_CALL_ID": context.call_id}
    output = Output(secrets, limits.OUTPUT_BYTES)
    launch = replace(launch, environment=launch.environment | caller)
    await _execute(launch, _Child(output, output, context.progress))
    return output.text()


async def list_values(launch: Launch, secrets: Secrets) -> list[str]:
    """The lines of standard output."""
    output = Output(secrets, limits.CHOICES_BYTES)
    await _execute(launch, _Child(output, Output(secrets, limits.OUTPUT_BYTES), lambda text: None))
    if output.lost:
        raise ActionError(f"The list is over {limits.CHOICES_BYTES:,} bytes.")
    return list(filter(None, map(str.strip, readable(output.kept).split("\n"))))


class _Child(asyncio.SubprocessProtocol):
    """asyncio's own `Process.wait` also waits for the pipes, which a grandchild can keep open."""

    def __init__(self, output: Output, errors: Output, progress: Callable[[str], object]) -> None:
        self.output = output
        self.errors = errors
        self._progress = progress
        self._timer: asyncio.TimerHandle | None = None
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        (self.output if fd == 1 else self.errors).add(data)
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(PROGRESS_SECONDS, self._report)

    def _report(self) -> None:
        self._timer = None
        if not self.exited.is_set() and (latest := self.output.latest()):
            self._progress(latest)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def _execute(launch: Launch, child: _Child) -> None:
    program = PurePath(launch.arguments[0]).name
    try:
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: child,
            *launch.arguments,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT if child.errors is child.output else subprocess.PIPE,
            env=launch.environment,
            cwd=launch.folder,
            start_new_session=True,
        )
    except OSError as error:
        # For a script whose interpreter is missing, the system says that the script is.
        there = (launch.folder / launch.arguments[0]).is_file()
        script = there and error.errno in (errno.ENOENT, errno.ENOEXEC)
        fix = " A script needs a valid #! line and Unix line endings." if script else ""
        raise ActionError(f"{program} couldn't be started: {error.strerror}.{fix}") from None
    ended = False
    try:
        await child.exited.wait()
        # What it left in the background stays only if it has let go of the output, as daemons do.
        ended = await _within(LINGER_SECONDS, child.drained)
    finally:
        if not ended:
            await _stop(transport, child)
        transport.close()
    if status := transport.get_returncode():
        how = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        raise ActionError(f"{program} {how}.{child.errors.end()}")


async def _stop(transport: asyncio.SubprocessTransport, child: _Child) -> None:
    try:
        _signal_group(transport, signal.SIGTERM)
        await _within(GRACE_SECONDS, child.drained)
    finally:
        _signal_group(transport, signal.SIGKILL)
    await _within(GRACE_SECONDS, child.exited)


def _signal_group(transport: asyncio.SubprocessTransport, number: int) -> None:
    # macOS answers EPERM, not ESRCH, for a group of zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(transport.get_pid(), number)


async def _within(seconds: float, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
