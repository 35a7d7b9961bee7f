"""The commands by which an operator ends, stops or takes over something."""

from adapters.terminal.operator import operator
from bot import platforms
from bot.app import open_bot
from bot.cli.session import Session
from bot.storage import open_store
from routing.calls import Request
from routing.errors import SetupError, did_you_mean
from routing.interpretation.exact import canonical
from routing.outcomes import Held
from routing.people import TERMINAL
from routing.report import as_json
from routing.store.audit import Audit, Entry
from routing.store.runs import EVERYTHING


async def reject(session: Session, id: str) -> None:
    async with open_bot(session.config, with_actions=False) as bot:
        held = await bot.controls.reject(id, operator())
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
        await bot.controls.pause(canonical(action or EVERYTHING), operator())
        _show_paused(session, await bot.runs.paused())


async def resume(session: Session, action: str | None) -> None:
    async with open_bot(session.config, with_actions=False) as bot:
        paused = await bot.runs.paused()
        if action is not None and canonical(action) not in paused:
            hint = "Everything is: `sayso resume` lifts that." if EVERYTHING in paused else ""
            raise SetupError(f"{action} isn't paused by name. {hint}{did_you_mean(action, paused)}")
        await bot.controls.resume(canonical(action or EVERYTHING), operator())
        _show_paused(session, await bot.runs.paused())


def _show_paused(session: Session, paused: list[str]) -> None:
    names = "everything" if EVERYTHING in paused else ", ".join(paused) or "nothing"
    session.answer(f"Now paused on {session.config.store_name}: {names}.", {"paused": paused})


async def revoke(session: Session, principal: str) -> None:
    is_account = platforms.account_form().fullmatch(principal)
    if not is_account and not session.config.settings.principal.resolver:
        raise SetupError(f"A principal looks like {' or '.join(platforms.account_examples())}.")
    async with open_bot(session.config, with_actions=False) as bot:
        calls, schedules = await bot.controls.revoke(principal, operator())
    session.answer(
        f"Ended {len(calls)} held calls and {len(schedules)} schedules on "
        f"{session.config.store_name}. To keep {principal} from "
        "asking again, take them out of [access] or its groups.",
        {"held": len(calls), "schedules": len(schedules)},
    )


async def take_over(session: Session) -> None:
    config = session.config
    async with open_store(config, take_over=True) as store:
        request = Request(operator())
        entry = Entry("taken-over", request.id, request.origin.principal, channel=TERMINAL)
        await Audit(store).append(entry)
    session.say(
        f'The namespace "{config.settings.redis.namespace}" on {config.store_name} is now this '
        "bot's. Stop the earlier bot if it still runs; `sayso schedules` lists what it left."
    )
