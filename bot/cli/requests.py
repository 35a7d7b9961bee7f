"""Commands that make a request: `chat`, `ask`, `run` and `confirm`."""

import sys
from collections.abc import Sequence

from adapters.cards.shell import outcome_card
from adapters.terminal.drawing import draw
from adapters.terminal.operator import operator
from bot.app import open_bot
from bot.cli.session import Session
from routing.calls import Request
from routing.errors import SetupError
from routing.outcomes import Outcome
from routing.people import TERMINAL
from routing.policy.gate import Gate
from routing.report import as_json, report
from routing.text import visible

_EXIT_CODES = {"executed": 0, "would_execute": 0, "needs_confirmation": 3, "needs_input": 3}


async def chat(session: Session) -> None:
    from adapters.terminal.chat import Terminal
    from bot.cli.alerting import SavedAlerts, chat_commands
    from bot.jobs import running

    async with open_bot(session.config) as bot, running(bot, wait_for_classifier=True):
        bot.platforms[TERMINAL] = terminal = Terminal()
        saved = SavedAlerts(session.config, bot.gate, bot.masker)
        session.say("Say what you want, or help. Press a button by typing it; /quit leaves.\n")
        await terminal.chat(bot.conversation.receive, chat_commands(saved, bot.alerts, terminal))


async def ask(session: Session, text: str, dry_run: bool) -> int:
    if not text.strip():
        raise SetupError('Say what you want, as in: sayso ask "restart the api"')
    async with open_bot(session.config) as bot:
        return _show(session, bot.gate, await bot.shell.ask(_request(text, dry_run=dry_run)))


async def run(session: Session, action: str, values: Sequence[str]) -> int:
    async with open_bot(session.config) as bot:
        return _show(session, bot.gate, await bot.shell.run(_request(), action, values))


async def confirm(session: Session, id: str) -> int:
    async with open_bot(session.config) as bot:
        return _show(session, bot.gate, await bot.shell.confirm(_request(), id))


def _request(text: str = "", *, dry_run: bool = False) -> Request:
    seen: list[str] = []

    def progress(latest: str) -> None:
        # A command's progress is its last few lines, so each report overlaps the one before.
        lines = visible(str(latest)).split("\n")
        known = max(n for n in range(len(seen) + 1) if seen[len(seen) - n :] == lines[:n])
        sys.stderr.writelines(f"{line}\n" for line in lines[known:])
        seen[:] = lines

    return Request(operator(), text, dry_run=dry_run, on_progress=progress)


def _show(session: Session, gate: Gate, outcome: Outcome) -> int:
    """Returns the exit code."""
    if session.as_json:
        session.emit(as_json(outcome))
    else:
        draw(session.console, outcome_card(outcome, gate.catalog, gate.policy))
    return _EXIT_CODES.get(report(outcome).status, 1)
