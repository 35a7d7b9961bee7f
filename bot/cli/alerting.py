"""Trying an alert source with a saved body: `sayso alert`, and `/alert` in `sayso chat`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path

from adapters.cards.alerts import alert_card
from adapters.cards.model import Card, Code, Line
from adapters.conversation.alerts import button_reading
from adapters.terminal.chat import Terminal
from adapters.terminal.drawing import draw
from adapters.terminal.operator import operator
from adapters.webhooks.bodies import read_alerts
from adapters.webhooks.settings import AlertSettings
from bot.alerts import button_faults
from bot.app import Bot, open_bot
from bot.cli.session import Session
from bot.settings_file import read_text
from routing.actions.model import Action, Effect
from routing.alerts import Alert, AlertCard
from routing.calls import Request
from routing.errors import SetupError, did_you_mean
from routing.people import TERMINAL

_PREVIEWED = 10
_IGNORED = "Nothing in this body fires or resolves, by the source's state, firing and resolved."
_NO_CARD = "Nothing changed: these alerts have no card to resolve, or have only just resolved."


async def preview(session: Session, name: str, body: Path | None) -> None:
    async with open_bot(session.config) as bot:
        settings, alerts = _read(bot, name, body)
        for alert in alerts[:_PREVIEWED]:
            card = AlertCard(id="preview", destination=settings.destination(name), alerts=[alert])
            lacking = [
                (f"Nothing usable at {path}, for {value}.",)
                for value, path in settings.values.items()
                if value not in alert.values
            ]
            buttons = [await _button(bot, card, bot.gate.catalog[b]) for b in settings.buttons]
            drawn = alert_card(card)
            draw(session.console, replace(drawn, lines=(*drawn.lines, *lacking, *buttons)))
            session.say("")
    if len(alerts) > _PREVIEWED:
        session.say(f"And {len(alerts) - _PREVIEWED:,} more.")
    session.say("Nothing was posted or run." if alerts else _IGNORED)


def chat_commands(
    bot: Bot, terminal: Terminal
) -> dict[str, Callable[[Sequence[str]], Awaitable[None]]]:
    """`/alert [SOURCE [FILE]]` shows a body's alerts in this chat, with buttons that work."""
    sources = bot.config.settings.alerts

    async def fire(words: Sequence[str]) -> None:
        name = words[0] if words else next(iter(sources))
        settings, alerts = _read(bot, name, Path(words[1]).expanduser() if words[1:] else None)
        here = replace(settings.destination(name), channel=f"{TERMINAL}:{terminal.thread}")
        if not await bot.alerts.accept(here, alerts, terminal.thread):
            await terminal.notify(Card(_NO_CARD if alerts else _IGNORED))

    if not sources:
        return {}
    bot.alerts.start_noting()
    return {"/alert": fire}


def _read(bot: Bot, name: str, body: Path | None) -> tuple[AlertSettings, list[Alert]]:
    sources = bot.config.settings.alerts
    if name not in sources:
        raise SetupError(f"The settings have no [alerts.{name}].{did_you_mean(name, sources)}")
    settings = sources[name]
    if faults := list(button_faults(name, settings, bot.gate)):
        raise SetupError("\n".join(faults))
    if body is None:
        if settings.sample is None:
            raise SetupError(f"Name a file with a saved body, or set alerts.{name}.sample.")
        body = bot.config.folder / settings.sample
    return settings, read_alerts(read_text(body).encode(), settings, bot.actions.masker)


async def _button(bot: Bot, card: AlertCard, action: Action) -> Line:
    """What pressing it would do, for someone who may."""
    binding = await bot.pipeline.bind(Request(operator()), action, button_reading(card, action))
    if binding.problems:
        problems = "; ".join(f"{name} ({why})" for name, why in binding.problems.items())
        return (Code(f"[{action.name}]"), f" asks for {problems}")
    may_run = action.effect is Effect.READ and not binding.inexact
    values = " ".join(f"{name}={value}" for name, value in binding.shown.items())
    return (Code(f"[{action.name}]"), f" {'reads' if may_run else 'asks to confirm'} {values}")
