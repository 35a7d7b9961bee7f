"""The alert sources that the settings describe: checking them, and listening for them."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import asynccontextmanager

import structlog

from adapters.webhooks.server import Source, Webhooks
from adapters.webhooks.settings import AlertSettings
from bot.app import Bot
from bot.config import Config
from bot.secrets import secrets_of
from routing.actions.model import Action
from routing.errors import SetupError, did_you_mean
from routing.people import platform_of
from routing.policy.gate import Gate
from routing.sources.templates import MARK

log = structlog.get_logger()
SECRET_CHARACTERS = 16
_LAST_CARD_SECONDS = 5


def alert_sources(config: Config, gate: Gate, connected: Collection[str]) -> dict[str, Source]:
    """Raises `SetupError` with all that keeps a source from working."""
    sources: dict[str, Source] = {}
    faults: list[str] = []
    for name, settings in config.settings.alerts.items():
        faults += button_faults(name, settings, gate)
        if platform_of(settings.channel) not in connected:
            platform = platform_of(settings.channel)
            faults.append(f"alerts.{name}.channel is on {platform}, which isn't connected.")
        try:
            sources[name] = Source(name, settings, _secret(config, settings.secret))
        except SetupError as error:
            faults.append(f"alerts.{name}.secret: {error}")
    if faults:
        raise SetupError("\n".join(faults))
    return sources


def button_faults(name: str, settings: AlertSettings, gate: Gate) -> Iterator[str]:
    allowed = {action.name: action for action in gate.allowed}
    for button in settings.buttons:
        place = f"alerts.{name}.buttons names {button}, which"
        if button in allowed:
            if not _runs_from(allowed[button], settings.channel, gate):
                yield f"{place} can't be asked for in {settings.channel}. See its rules."
        elif button in gate.catalog:
            yield f"{place} isn't in routing.allowed-actions."
        else:
            yield f"{place} is no action.{did_you_mean(button, allowed)}"
    # The parameters of an action whose server is down aren't known.
    if not any(action.unavailable for action in allowed.values()):
        yield from _value_faults(name, settings, allowed)


def unfilled_buttons(name: str, settings: AlertSettings, gate: Gate) -> Iterator[str]:
    """Warnings for the buttons that take none of the source's values."""
    for button in settings.buttons:
        names = [parameter.name for parameter in gate.catalog[button].parameters]
        if names and settings.values.keys().isdisjoint(names):
            yield (
                f"alerts.{name}.values fills nothing in for the button {button}, "
                f"which takes {', '.join(names)}."
            )


def _runs_from(action: Action, channel: str, gate: Gate) -> bool:
    own = gate.policy.rules(action.name)
    in_channel = any(r.channels is None or channel in r.channels for r in (own, *own.exceptions))
    return in_channel and (action.modes is None or platform_of(channel) in action.modes)


def _value_faults(
    name: str, settings: AlertSettings, allowed: Mapping[str, Action]
) -> Iterator[str]:
    """A value may be for a button, or for anything that is typed in the alert's thread."""
    known = {p.name for action in allowed.values() for p in action.parameters if not p.secret}
    for value in settings.values:
        if value not in known:
            yield (
                f"alerts.{name}.values names {value}, which is no parameter of an allowed action, "
                f"or only a secret one.{did_you_mean(value, known)}"
            )


def _secret(config: Config, written: str) -> str:
    secrets = secrets_of(config)
    secrets.check_braces(written)
    secret = MARK.sub(lambda m: secrets.read(m["secret"]) if m["secret"] else m[0], written).strip()
    if len(secret) < SECRET_CHARACTERS:
        raise SetupError(
            f"it needs {SECRET_CHARACTERS} characters or more. Make one with: openssl rand -hex 32"
        )
    return secret


@asynccontextmanager
async def receiving(bot: Bot, sources: Mapping[str, Source]) -> AsyncIterator[None]:
    """Listen, and show what arrives here or at any other replica."""
    if not sources:
        yield
        return
    settings, cards = bot.config.settings.webhooks, bot.alert_cards
    webhooks = Webhooks(sources, bot.alerts.accept, bot.masker, bot.metrics)
    queues = {source.settings.destination(name).queue for name, source in sources.items()}
    showing = [asyncio.create_task(cards.keep_showing(queue)) for queue in queues]
    try:
        async with webhooks.listening(settings.host, settings.port) as port:
            log.info("webhooks.listening", host=settings.host, port=port, sources=[*sources])
            yield
    finally:
        # A card on its way is waited for, or the next process would post it again.
        cards.stop()
        _, unfinished = await asyncio.wait(showing, timeout=_LAST_CARD_SECONDS)
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*showing, return_exceptions=True)
