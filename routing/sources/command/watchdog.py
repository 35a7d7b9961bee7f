"""Ends a command's process group if the bot dies first, even by `kill -9`.

Each command has a watchdog that reads a pipe. The command writes its group's id there before it
starts, and the bot keeps the pipe open: its closing is what tells the watchdog to act.
"""

import asyncio
import math
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from subprocess import DEVNULL

from routing.sources.command.arguments import Launch

_NAME = "sayso-watchdog"
_WATCH = """
read -r group || exit
read -r finished && exit
kill -s TERM -- "-$group" && sleep "$1" && kill -s KILL -- "-$group"
"""
_REPORT = 'echo $$ >&0 && exec "$@" </dev/null'


def reporting(launch: Launch) -> list[str]:
    """The command, behind a shell that reports to the watchdog and then becomes the program.

    The shell gets the arguments as parameters, so it reads none of them.
    """
    added = [name for name in ("PWD", "OLDPWD", "SHLVL") if name not in launch.environment]
    return ["/bin/sh", "-c", f"unset {' '.join(added)}; {_REPORT}", _NAME, *launch.arguments]


def never_started(status: int, errors: bytearray) -> bool:
    return status in (126, 127) and errors.startswith(f"{_NAME}:".encode())


@asynccontextmanager
async def watching(grace_seconds: float) -> AsyncIterator[int]:
    """Yields the standard input for a command made by `reporting`."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as far_end, os.fdopen(writing, "wb", buffering=0) as lifeline:
        watchdog = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _WATCH, _NAME, str(math.ceil(grace_seconds))),
            stdin=far_end,
            stdout=DEVNULL,
            stderr=DEVNULL,
            env={"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath},
            start_new_session=True,  # Out of reach of what is sent to the bot's own group.
        )
        try:
            yield lifeline.fileno()
        finally:
            lifeline.write(b"finished\n")
            lifeline.close()
            await watchdog.wait()
