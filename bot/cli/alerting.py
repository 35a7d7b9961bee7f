"""Trying an alert source with a saved body: `sayso alert`, and `/alert` in `sayso chat`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from adapters.cards.alerts import alert_card
from adapters.cards.model import Card, Code, Line
from adapters.conversation.alerts import Alerts, button_reading
from adapters.terminal.chat import Terminal, TypedCommand
from adapters.terminal.drawing import draw
from adapters.terminal.operator import operator
from adapters.webhooks.bodies import read_alerts
from adapters.webhooks.settings import AlertSettings
from bot.alerts import button_faults
from bot.app import open_bot
from bot.cli.session import Session
from bot.config import Config
from bot.settings_file import read_text
from routing.alerts import Alert, AlertCard
from routing.calls import Request
from routing.errors import SetupError, did_you_mean
from routing.masking import Masker
from routing.people import TERMINAL
from routing.pipeline import DispatchPipeline
from routing.policy.clicks import needs_click
from routing.policy.gate import Gate
from routing.proposing import call_of

_PREVIEWED = 10
_IGNORED = "Nothing in this body fires or resolves, by the source's state, firing and resolved."
_NO_CARD = "Nothing changed: these alerts have no card to resolve, or have only just resolved."


@dataclass(frozen=True)
class SavedAlerts:
    config: Config
    gate: Gate
    masker: Masker

    def read(self, name: str, body: Path | None) -> tuple[AlertSettings, list[Alert]]:
        """A source's settings, and the alerts that it makes of a file, or else of its sample."""
        sources = self.config.settings.alerts
        if name not in sources:
            raise SetupError(f"The settings have no [alerts.{name}].{did_you_mean(name, sources)}")
        settings = sources[name]
        if faults := list(button_faults(name, settings, self.gate)):
            raise SetupError("\n".join(faults))
        if body is None:
            if settings.sample is None:
                raise SetupError(f"Name a file with a saved body, or set alerts.{name}.sample.")
            body = self.config.folder / settings.sample
        return settings, read_alerts(read_text(body).encode(), settings, self.masker)


async def preview(session: Session, name: str, body: Path | None) -> None:
    async with open_bot(session.config) as bot:
        settings, alerts = SavedAlerts(session.config, bot.gate, bot.masker).read(name, body)
        for alert in alerts[:_PREVIEWED]:
            card = AlertCard(id="preview", destination=settings.destination(name), alerts=[alert])
            lacking = [
                (f"Nothing usable at {path}, for {value}.",)
                for value, path in settings.values.items()
                if value not in alert.values
            ]
            buttons = [await _button(bot.gate, bot.pipeline, card, b) for b in settings.buttons]
            drawn = alert_card(card)
            draw(session.console, replace(drawn, lines=(*drawn.lines, *lacking, *buttons)))
            session.say("")
    if len(alerts) > _PREVIEWED:
        session.say(f"And {len(alerts) - _PREVIEWED:,} more.")
    session.say("Nothing was posted or run." if alerts else _IGNORED)


def chat_commands(
    saved: SavedAlerts, alerts: Alerts, terminal: Terminal
) -> dict[str, TypedCommand]:
    """`/alert [SOURCE [FILE]]` shows a body's alerts in this chat, with buttons that work."""
    sources = saved.config.settings.alerts

    async def fire(words: Sequence[str]) -> None:
        name = words[0] if words else next(iter(sources))
        settings, found = saved.read(name, Path(words[1]).expanduser() if words[1:] else None)
        here = replace(settings.destination(name), channel=f"{TERMINAL}:{terminal.thread}")
        if not await alerts.accept(here, found, terminal.thread):
            await terminal.notify(Card(_NO_CARD if found else _IGNORED))

    return {"/alert": fire} if sources else {}


async def _button(gate: Gate, pipeline: DispatchPipeline, card: AlertCard, name: str) -> Line:
    """What pressing it would do, for someone who may."""
    request, action = Request(operator()), gate.catalog[name]
    reading = button_reading(card, action)
    binding = await pipeline.bind(request, action, reading)
    if binding.problems:
        problems = "; ".join(f"{each} ({why})" for each, why in binding.problems.items())
        return (Code(f"[{name}]"), f" asks for {problems}")
    call = call_of(gate.policy, request, action, reading, binding)
    waits = needs_click(gate.policy, action, call, reading, inexact=binding.inexact)
    values = " ".join(f"{each}={value}" for each, value in binding.shown.items())
    return (Code(f"[{name}]"), f" {'asks to confirm' if waits else 'reads'} {values}")
