"""The operator's controls. Each acts on every replica at once, and is audited."""

from contextlib import suppress
from dataclasses import replace

from adapters.terminal.operator import operator
from bot import platforms
from bot.app import Bot, open_bot
from bot.cli.session import Session
from routing.calls import Request
from routing.errors import ConfirmationError, SetupError, did_you_mean
from routing.held_calls import Decision
from routing.interpretation.exact import canonical
from routing.outcomes import Held
from routing.report import as_json
from routing.store.runs import EVERYTHING


async def reject(session: Session, id: str) -> None:
    async with open_bot(session.config, with_actions=False) as bot:
        held = await bot.held_calls.decide(Decision.REJECT, id, operator())
        await bot.held_cards.update(held)
    session.answer(f"Rejected {held.call.action}. Nothing ran.", as_json(Held(held)))


async def cancel(session: Session, id: str) -> None:
    async with open_bot(session.config, with_actions=False) as bot:
        schedule = await bot.schedule_cards.cancel(id, operator())
    session.answer(f"Cancelled {schedule.call.action}.", {"cancelled": id})


async def pause(session: Session, action: str | None) -> None:
    allowed = session.config.settings.routing.allowed_actions
    if action is not None and canonical(action) not in allowed:
        raise SetupError(f"{action} isn't an allowed action.{did_you_mean(action, allowed)}")
    async with open_bot(session.config, with_actions=False) as bot:
        await bot.runs.pause(canonical(action or EVERYTHING), operator().principal)
        await _switched(session, bot, "paused", action)


async def resume(session: Session, action: str | None) -> None:
    async with open_bot(session.config, with_actions=False) as bot:
        paused = await bot.runs.paused()
        if action is not None and canonical(action) not in paused:
            hint = "Everything is: `sayso resume` lifts that." if EVERYTHING in paused else ""
            raise SetupError(f"{action} isn't paused by name. {hint}{did_you_mean(action, paused)}")
        await bot.runs.resume(canonical(action or EVERYTHING))
        await _switched(session, bot, "resumed", action)


async def _switched(session: Session, bot: Bot, outcome: str, action: str | None) -> None:
    entry = bot.recorder.entry(outcome, Request(operator()))
    await bot.recorder.write(replace(entry, action=canonical(action or EVERYTHING)))
    paused = await bot.runs.paused()
    names = "everything" if EVERYTHING in paused else ", ".join(paused) or "nothing"
    session.answer(f"Now paused on {session.config.store_name}: {names}.", {"paused": paused})


async def revoke(session: Session, principal: str) -> None:
    is_account = platforms.account_form().fullmatch(principal)
    if not is_account and not session.config.settings.principal.resolver:
        raise SetupError("A principal looks like slack:U123 or discord:123.")
    async with open_bot(session.config, with_actions=False) as bot:
        calls = await bot.held_calls.revoke(principal, operator())
        for held in calls:
            await bot.held_cards.update(held)
        schedules = await bot.schedules.owned(principal)
        for schedule in schedules:
            with suppress(ConfirmationError):
                await bot.schedule_cards.cancel(schedule.call.id, operator(), "revoked")
        entry = bot.recorder.entry("revoked", Request(operator()), by=operator().principal)
        await bot.recorder.write(replace(entry, principal=principal))
    session.answer(
        f"Ended {len(calls)} held calls and {len(schedules)} schedules on "
        f"{session.config.store_name}. To keep {principal} from "
        "asking again, take them out of [access] or its groups.",
        {"held": len(calls), "schedules": len(schedules)},
    )
