"""Runs a command, and makes a result or a list of values of what it writes."""

import asyncio
import os
import shlex
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from pydantic import JsonValue

from routing import limits
from routing.actions.model import Context
from routing.errors import ActionError
from routing.sources import sentences
from routing.sources.command import watchdog
from routing.sources.command.arguments import CommandTemplate, Launch
from routing.sources.output import Output, readable
from routing.sources.scope import Scope
from routing.sources.specs.targets import SourceSpec

GRACE_SECONDS = 2.0
LINGER_SECONDS = 1.0
PROGRESS_SECONDS = 0.25


class Program(CommandTemplate):
    host = ""

    def __init__(self, spec: SourceSpec, scope: Scope) -> None:
        super().__init__(spec, scope)
        self.label = shlex.join(item for item in (spec.command or ())[:1] if isinstance(item, str))
        self._secrets = scope.secrets
        self._exit_codes = spec.exit_codes

    async def run(self, built: Launch, context: Context) -> str:
        """Standard output and standard error, interleaved as they were written."""
        caller = {"SAYSO_PRINCIPAL": context.principal, "SAYSO_CALL_ID": context.call_id}
        output = Output(self._secrets, limits.OUTPUT_BYTES)
        launch = replace(built, environment=built.environment | caller)
        status = await self._complete(launch, _Child(output, output, context.progress))
        if status and not output.kept.strip():
            return sentences.NO_OUTPUT.format(status=status)
        return output.text()

    async def records(self, built: Launch, *, labelled: bool) -> list[JsonValue]:
        """The lines of standard output; for labels, each as its columns between tabs."""
        output = Output(self._secrets, limits.CHOICES_BYTES)
        errors = Output(self._secrets, limits.OUTPUT_BYTES)
        await self._complete(built, _Child(output, errors, lambda text: None))
        if output.lost:
            raise ActionError(f"The list is over {limits.CHOICES_BYTES:,} bytes.")
        lines = [line for line in readable(output.kept).split("\n") if line.strip()]
        if labelled:
            return [[column.strip() for column in line.split("\t")] for line in lines]
        return [line.strip() for line in lines]

    async def _complete(self, launch: Launch, child: "_Child") -> int:
        program = PurePath(launch.arguments[0]).name
        try:
            status = await _execute(launch, child)
        except OSError as error:
            raise ActionError(
                sentences.NOT_STARTED.format(program=program, why=f"{error.strerror}.")
            ) from None
        if watchdog.never_started(status, child.errors.kept):
            raise ActionError(
                sentences.NOT_STARTED.format(program=program, why=_why_not_started(launch))
            )
        if status < 0:
            raise ActionError(
                sentences.SIGNALLED.format(
                    program=program, signal=-status, errors=child.errors.end()
                )
            )
        if status not in self._exit_codes:
            raise ActionError(
                sentences.EXITED.format(program=program, status=status, errors=child.errors.end())
            )
        return status


def _why_not_started(launch: Launch) -> str:
    program = launch.folder / launch.arguments[0]
    if not program.is_file():
        return sentences.NO_FILE
    if not os.access(program, os.X_OK):
        return sentences.NOT_EXECUTABLE
    # For a script whose interpreter is missing, the system says that the script is.
    return sentences.BAD_SCRIPT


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


async def _execute(launch: Launch, child: _Child) -> int:
    async with watchdog.watching(GRACE_SECONDS) as lifeline:
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: child,
            *watchdog.reporting(launch),
            stdin=lifeline,
            stderr=subprocess.STDOUT if child.errors is child.output else subprocess.PIPE,
            env=launch.environment,
            cwd=launch.folder,
            start_new_session=True,
        )
        ended = False
        try:
            await child.exited.wait()
            # What it left in the background stays only if it let go of the output, as daemons do.
            ended = await _within(LINGER_SECONDS, child.drained)
        finally:
            if not ended:
                await _stop(transport, child)
            transport.close()
    return transport.get_returncode() or 0


async def _stop(transport: asyncio.SubprocessTransport, child: _Child) -> None:
    try:
        signal_group(transport.get_pid(), signal.SIGTERM)
        await _within(GRACE_SECONDS, child.drained)
    finally:
        signal_group(transport.get_pid(), signal.SIGKILL)
    await _within(GRACE_SECONDS, child.exited)


def signal_group(leader: int, number: int) -> None:
    # macOS answers EPERM, not ESRCH, for a group of zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


async def _within(seconds: float, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
