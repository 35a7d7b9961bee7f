"""The `sayso` program: running a command line, and exiting."""

import atexit
import os
import sys
import threading
from collections.abc import Sequence

from cyclopts import CycloptsError, UnknownOptionError

from bot.cli.commands import app


def execute(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit code."""
    words = list(arguments)
    # `--config FILE` may also come before the command.
    if words and words[0].startswith("--config"):
        size = 1 if "=" in words[0] else 2
        words = [*words[size : size + 1], *words[:size], *words[size + 1 :]]
    try:
        code = int(app(words) or 0)
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # As in `sayso audit | head`. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except CycloptsError as error:
        if isinstance(error, UnknownOptionError) and words[0] == "run":
            print("Give an action's values in order, or as NAME=VALUE.", file=sys.stderr)
        return 2


def main() -> None:
    code = execute(sys.argv[1:])
    # Python would wait for ever for the thread of an action that hangs. Exit handlers run after
    # that wait.
    sys.stdout.flush()
    watchdog = threading.Timer(1, os._exit, [code])
    watchdog.daemon = True
    watchdog.start()
    atexit.register(watchdog.cancel)
    sys.exit(code)
