"""The actions of MCP servers that were down at the start, until their servers come up."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.settings import Settings
from routing.actions.model import Action, Context, Effect
from routing.errors import ActionError
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.sources import sentences
from routing.sources.building import SourcedActions
from routing.sources.naming import kebab

FIRST_WAIT_SECONDS = 2
_LONGEST_WAIT_SECONDS = 30


def stand_ins(
    settings: Settings, actions: Sequence[Action], sourced: SourcedActions
) -> list[Action]:
    """One for each name that nothing defines, and that a server which is down may have.

    They stay in the catalog, so that a request for one isn't taken for some other action.
    """
    routing = settings.routing
    named = dict.fromkeys([*routing.allowed_actions, *routing.confirm_actions, *settings.actions])
    known = {action.name for action in actions}.union(sourced.skipped)
    found = []
    for name in named:
        if name not in known and _servers(name, settings, sourced):
            own = settings.actions.get(name)
            description = (own and own.description) or f"{name.replace('-', ' ').capitalize()}."
            why = _why(name, settings, sourced)
            found.append(Action(name, description, Effect.DESTRUCTIVE, (), _never, unavailable=why))
    return found


async def keep_trying(
    sourced: SourcedActions, settings: Settings, gate: Gate, pipeline: DispatchPipeline
) -> None:
    """Replace each stand-in with its tool, as its server comes up."""
    seconds = FIRST_WAIT_SECONDS
    while sourced.down and sourced.retry:
        await asyncio.sleep(seconds)
        seconds = min(2 * seconds, _LONGEST_WAIT_SECONDS)
        down = len(sourced.down)
        tools = {action.name: action for action in await sourced.retry()}
        if len(sourced.down) < down:
            pipeline.replace_actions(
                [
                    tools.get(name) or replace(action, unavailable=_why(name, settings, sourced))
                    for name, action in gate.catalog.items()
                    if action.unavailable
                ]
            )


def _servers(action: str, settings: Settings, sourced: SourcedActions) -> list[str]:
    return [name for name in sourced.down if action.startswith(kebab(settings.mcp[name].prefix))]


def _why(action: str, settings: Settings, sourced: SourcedActions) -> str:
    # Not the server's own words, which are for the operator.
    if servers := _servers(action, settings, sourced):
        return sentences.SERVER_DOWN.format(action=action, servers=" or ".join(servers))
    return sentences.NO_SUCH_TOOL.format(action=action)


async def _never(arguments: Mapping[str, Any], context: Context) -> None:
    raise ActionError(sentences.STOOD_IN)
