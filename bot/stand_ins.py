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
from routing.sources.building import Sourced
from routing.sources.json_schema import kebab

FIRST_WAIT_SECONDS = 2
_LONGEST_WAIT_SECONDS = 30


def stand_ins(settings: Settings, actions: Sequence[Action], sourced: Sourced) -> list[Action]:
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
    sourced: Sourced, settings: Settings, gate: Gate, pipeline: DispatchPipeline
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


def _servers(action: str, settings: Settings, sourced: Sourced) -> list[str]:
    return [name for name in sourced.down if action.startswith(kebab(settings.mcp[name].prefix))]


def _why(action: str, settings: Settings, sourced: Sourced) -> str:
    # Not the server's own words, which are for the operator.
    if servers := _servers(action, settings, sourced):
        return (
            f"{action} can't be used now, because the MCP server {' or '.join(servers)} is down. "
            "A running bot keeps trying it, and `sayso check` says what is wrong."
        )
    return f"{action} is no usable tool of any MCP server. `sayso check` says what is wrong."


async def _never(arguments: Mapping[str, Any], context: Context) -> None:
    raise ActionError("Its server is down. Nothing ran.")
