"""What every command shares: settings, logs, output, and the exit code of an error."""

import asyncio
import json
import sys
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console

from adapters.cards.results import lay_out
from bot import logs
from bot.config import Config, load
from bot.secrets import secrets_of
from routing.errors import ConfirmationError, RefusedError, SaysoError, SetupError
from routing.report import Report, plain
from routing.text import visible


@dataclass(frozen=True)
class Session:
    config: Config
    as_json: bool
    out: TextIO

    @property
    def console(self) -> Console:
        return Console(file=self.out, highlight=False)

    def say(self, text: str) -> None:
        print(visible(text), file=self.out)

    def emit(self, value: object) -> None:
        print(json.dumps(plain(value)), file=self.out)

    def answer(self, text: str, value: Mapping[str, Any]) -> None:
        """One result: as words, or as an object."""
        if self.as_json:
            self.emit(value)
        else:
            self.say(text)

    def table(self, name: str, rows: Sequence[Mapping[str, Any]], empty: str) -> None:
        self.answer(lay_out(plain(rows))[0] if rows else empty, {name: rows})


Handler = Callable[[Session], Coroutine[Any, Any, int | None]]


def run(
    command: Handler, path: Path | None, *, as_json: bool = False, serving: bool = False
) -> int:
    out = sys.stdout
    try:
        session = Session(_configure(path, serving), as_json, out)
        # With --json, what an action prints must not land in the object.
        with redirect_stdout(sys.stderr if as_json else out):
            return asyncio.run(command(session)) or 0
    except SaysoError as error:
        print(visible(str(error)), file=sys.stderr)
        if as_json:
            refused = isinstance(error, ConfirmationError | RefusedError)
            print(json.dumps(plain(Report("rejected" if refused else "failed", reason=str(error)))))
        return 2 if isinstance(error, SetupError) else 1
    except KeyboardInterrupt:
        return 130


def _configure(path: Path | None, serving: bool) -> Config:
    config = load(path)
    if config.is_demo and serving:
        raise SetupError(
            "There is no sayso.toml here. Run `sayso init`, or name one with --config."
        )
    if config.is_demo:
        print("There is no sayso.toml here, so this is the built-in demo.", file=sys.stderr)
    settings = config.settings.logging
    level = settings.level or ("info" if serving else "warning")
    logs.configure(level, secrets_of(config), log_arguments=settings.log_arguments, final=serving)
    return config
