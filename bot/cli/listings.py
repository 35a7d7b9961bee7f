"""Commands that list: held calls, schedules, counters and actions."""

from datetime import UTC, datetime
from typing import Any

from adapters.cards.help import exceptions
from adapters.terminal.drawing import moment
from bot import platforms
from bot.actions import open_actions
from bot.app import open_bot
from bot.cli.session import Session
from bot.policy import policy_from
from routing.actions.model import Action, Effect
from routing.calls import Call
from routing.policy.rules import Policy


def _row(session: Session, id: str, call: Call, **more: Any) -> dict[str, Any]:
    """The calls of one card have a row each, under the one id that settles them all."""
    arguments = (
        call.public_arguments
        if session.as_json
        else [f"{name}={value}" for name, value in call.shown]
    )
    return {
        "id": id,
        "principal": call.origin.principal,
        "action": call.action,
        **more,
        "arguments": arguments,
    }


def _time(session: Session, at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat() if session.as_json else moment(at)


async def pending(session: Session) -> None:
    async with open_bot(session.config, with_actions=False) as bot:
        await bot.tidy()
        calls = await bot.confirmations.pending()
    rows = [
        _row(session, held.call.id, call, state=held.state, deadline=_time(session, held.deadline))
        for held in calls
        for call in held.call.each
    ]
    session.table("pending", rows, "Nothing is held.")


async def schedules(session: Session) -> None:
    async with open_bot(session.config, with_actions=False) as bot:
        found = await bot.schedules.owned()
    rows = [
        _row(
            session,
            s.call.id,
            call,
            runs=f"{when.describe()} ({when.zone})",
            next=_time(session, s.due or 0),
        )
        for s in found
        if (when := s.call.when)
        for call in s.call.each
    ]
    session.table("schedules", rows, "Nothing is scheduled.")


async def metrics(session: Session) -> None:
    async with open_bot(session.config, with_actions=False) as bot:
        totals = await bot.totals.read()
    lines = (f"{count:>10,}  {name}" for name, count in totals.items())
    session.answer("\n".join(lines) or "Nothing has been counted yet.", totals)


async def actions(session: Session) -> None:
    policy = policy_from(session.config.settings)
    async with open_actions(session.config) as loaded:
        found = [*loaded.catalog.values()]
    rows = [_described(action, policy) for action in found]
    if session.as_json:
        for action, row in zip(found, rows, strict=True):
            row["except"] = exceptions(action, policy)
    session.table("actions", rows, "There are no actions. List their files in routing.actions.")
    for action in found:
        sentences = exceptions(action, policy)
        if sentences and not session.as_json:
            session.say(
                "\n  ".join([f"\nThe rules of {action.name} depend on its values:", *sentences])
            )


def _described(action: Action, policy: Policy) -> dict[str, Any]:
    rules = policy.rules(action.name)
    who = [*policy.allow, "the terminal"] if rules.allow is None else [*rules.allow]
    approvals = f" + {rules.approvals} of {', '.join(rules.approvers)}" if rules.approvals else ""
    modes = action.modes or platforms.names()
    otherwise = "no" if action.effect is Effect.READ else "if unsure"
    return {
        "action": action.name,
        "effect": action.effect,
        "confirm": f"always{approvals}" if policy.always_confirms(action, rules) else otherwise,
        "who": who if action.name in policy.allowed_actions else ["nobody (not allowed)"],
        "where": [*(modes if rules.channels is None else rules.channels)],
        "parameters": [p.name if p.required else f"[{p.name}]" for p in action.parameters],
    }
