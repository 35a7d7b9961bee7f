"""The actions of the bot under test. Each writes its tag to a ledger as it starts."""

import asyncio
import time
from pathlib import Path

from routing import action

FOLDER = Path(__file__).parent


def _enter(tag):
    with (FOLDER / "ledger").open("a") as ledger:
        ledger.write(f"{tag}\n")


def _wait(tag):
    while not (FOLDER / f"release-{tag}").exists():
        time.sleep(0.05)


@action(effect="write")
async def add_note(tag: str, seconds: float = 0) -> str:
    """Add a note.

    Args:
        tag: Names this call.
        seconds: How long it takes.
    """
    _enter(tag)
    await asyncio.sleep(seconds)
    return f"added {tag}"


@action(effect="destructive")
async def drop_note(tag: str, seconds: float = 0) -> str:
    """Drop a note.

    Args:
        tag: Names this call.
        seconds: How long it takes.
    """
    _enter(tag)
    await asyncio.sleep(seconds)
    return f"dropped {tag}"


@action(effect="destructive")
def drop_slowly(tag: str) -> str:
    """Drop a table, which takes until the test says.

    Args:
        tag: Names this call.
    """
    _enter(tag)
    _wait(tag)
    return f"dropped {tag}"


@action(effect="write")
def hang_thread(tag: str) -> str:
    """Wait in a thread.

    Args:
        tag: Names this call.
    """
    _enter(tag)
    _wait(tag)
    return f"released {tag}"


@action(effect="write")
def overrun_limit(tag: str) -> str:
    """Wait in a thread, past a short time limit.

    Args:
        tag: Names this call.
    """
    return hang_thread(tag)


@action(effect="write")
async def block_loop(tag: str) -> str:
    """Block the event loop.

    Args:
        tag: Names this call.
    """
    return hang_thread(tag)


@action(effect="write")
async def hang_helper(tag: str) -> str:
    """Wait in a thread that the action starts itself.

    Args:
        tag: Names this call.
    """
    return await asyncio.to_thread(hang_thread, tag)


@action(effect="read")
def read_log(size: int) -> str:
    """Read a long log.

    Args:
        size: Its length.
    """
    return "x" * size


@action(effect="write")
def crash_badly(tag: str) -> str:
    """Raise an error that repeats the argument.

    Args:
        tag: Names this call.
    """
    raise ValueError(tag)
