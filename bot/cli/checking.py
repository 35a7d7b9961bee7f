"""`sayso check` tries all that `serve` will need and names each fix."""

from collections.abc import AsyncIterator, Awaitable, Collection, Sequence
from contextlib import AsyncExitStack

from adapters.platform import Connection
from bot import ownership
from bot.actions import LoadedActions
from bot.alerts import alert_sources, unfilled_buttons
from bot.app import open_bot
from bot.classifiers import ManagedClassifier
from bot.cli.session import Session
from bot.config import Config
from bot.platforms import connect, no_token
from bot.plugins import shadowing_files
from bot.redis_checks import check_writes
from bot.rules import check_live_values
from bot.serve import NO_ACCESS
from routing.actions.model import EXAMPLE_MARK, Action
from routing.errors import InvalidValueError, SaysoError, SetupError
from routing.interpretation.questions import OTHER, Classifier, tool_question
from routing.interpretation.requests.answers import ranked
from routing.policy.gate import Gate
from routing.store.connection import Store
from routing.store.runs import Runs

_RIVAL = 0.2


async def check(session: Session) -> int:
    async def step(name: str, work: Awaitable[Sequence[str]]) -> bool:
        try:
            warnings = await work
        except SaysoError as error:
            session.say(f"FAILED   {name}: {error}")
            return False
        session.say(f"ok       {name}")
        for warning in warnings:
            session.say(f"warning  {warning}")
        return True

    config, settings = session.config, session.config.settings
    async with open_bot(config) as bot, AsyncExitStack() as stack:
        allowed, provider = bot.gate.allowed, settings.classifier.provider
        passed = [
            await step("settings and Redis", _settings(config, bot.store, bot.runs)),
            await step(f"actions ({len(allowed)} allowed)", _actions(bot.actions, bot.gate)),
            await step(f"classifier ({provider})", _classifier(bot.classifier, allowed)),
        ]
        if not (platforms := connect(config, bot.store)):
            session.say(f"warning  {no_token()}")
        for platform in platforms:
            stack.push_async_callback(platform.close)
            passed.append(await step(platform.name, _platform(config, bot.store, platform)))
            if passed[-1]:
                bot.platforms[platform.name] = platform
        if names := ", ".join(settings.alerts):
            passed.append(await step(f"alerts ({names})", _alerts(config, bot.gate, bot.platforms)))
        passed.append(await step("schedules", bot.scheduler.would_stop()))
        if platforms and not settings.access.allow:
            raise SetupError(NO_ACCESS)
    return 0 if all(passed) else 2


async def _settings(config: Config, store: Store, runs: Runs) -> list[str]:
    paused = [f"{name} is paused. `sayso resume` lifts that." for name in await runs.paused()]
    nobody = [] if config.settings.access.allow else [NO_ACCESS]
    return [*await check_writes(store), *paused, *nobody, *shadowing_files(config.folder)]


async def _platform(config: Config, store: Store, platform: Connection) -> list[str]:
    warnings = await platform.check()
    await ownership.claim(config, store, [platform])
    return warnings


async def _alerts(config: Config, gate: Gate, connected: Collection[str]) -> list[str]:
    """Each platform's own step has tried the channels."""
    sources = config.settings.alerts
    if not config.is_demo:  # Its alert is fired in the terminal, with no secret or platform.
        alert_sources(config, gate, connected)
    return [
        warning
        for name, source in sources.items()
        for warning in unfilled_buttons(name, source, gate)
    ]


async def _actions(actions: LoadedActions, gate: Gate) -> list[str]:
    if down := actions.sourced.down:
        raise SetupError("\n".join(down.values()))
    await actions.workers.start()
    allowed = gate.allowed
    for action in allowed:
        for parameter in action.parameters:
            try:
                if parameter.live and not parameter.live.needs:
                    await parameter.live.get()
            except InvalidValueError as error:
                raise SetupError(f"{action.name}, {parameter.name}: {error}.") from None
    skipped = [
        f"The tool {name} is left out: {why}" for name, why in actions.sourced.skipped.items()
    ]
    nothing = [] if allowed else ["No action is in routing.allowed-actions, so none can run."]
    return [*skipped, *await check_live_values(gate.policy, allowed), *nothing]


async def _classifier(classifier: ManagedClassifier, allowed: Sequence[Action]) -> list[str]:
    await classifier.warm(allowed)
    return [warning async for warning in _confusions(classifier, allowed)]


async def _confusions(classifier: Classifier, actions: Sequence[Action]) -> AsyncIterator[str]:
    """Route each action's own description and examples, and report where else they lead."""
    question = tool_question(actions)

    async def route(text: str) -> list[tuple[str, float]]:
        return ranked(await classifier.classify(text, [question]), question)

    for action in actions:
        for name, probability in await route(action.summary):
            if name not in (action.name, OTHER) and probability >= _RIVAL:
                yield f"{action.name} is confused with {name}. Describe how they differ."
        for example in action.examples:
            winner, _ = (await route(EXAMPLE_MARK.sub(r"\1", example)))[0]
            if winner != action.name:
                elsewhere = "no action" if winner == OTHER else winner
                yield f"{action.name}'s example {example!r} routes to {elsewhere}. Reword it."
