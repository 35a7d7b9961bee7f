"""Commands that make a request: `chat`, `ask`, `run` and `confirm`."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from adapters.cards import calls, help, parts, questions, several
from adapters.cards.model import Card, Code
from adapters.conversation.outbox import Outgoing
from adapters.terminal.drawing import draw
from adapters.terminal.operator import operator
from bot.app import Bot, open_bot
from bot.cli.session import Session
from routing.calls import Request, new_id
from routing.confirmation.drafts import Draft
from routing.errors import Cause, ConfirmationError, RefusedError, SetupError, StoreError
from routing.held_calls import Decision
from routing.outcomes import (
    Held,
    Interrupted,
    NeedsInput,
    Outcome,
    Planned,
    Refused,
    Scheduled,
    Several,
)
from routing.report import as_json, report
from routing.text import visible

_EXIT_CODES = {"executed": 0, "would_execute": 0, "needs_confirmation": 3, "needs_input": 3}


async def chat(session: Session) -> None:
    from adapters.terminal.chat import Terminal
    from bot.cli.alerting import chat_commands
    from bot.jobs import running

    async with open_bot(session.config) as bot, running(bot, wait_for_classifier=True):
        bot.platforms["cli"] = terminal = Terminal()
        session.say("Say what you want, or help. Press a button by typing it; /quit leaves.\n")
        await terminal.chat(bot.conversation.receive, chat_commands(bot, terminal))


async def ask(session: Session, text: str, dry_run: bool) -> int:
    if not text.strip():
        raise SetupError('Say what you want, as in: sayso ask "restart the api"')
    return await _once(
        session, lambda bot, r: bot.pipeline.dispatch(replace(r, text=text, dry_run=dry_run))
    )


async def run(session: Session, action: str, values: Sequence[str]) -> int:
    return await _once(session, lambda bot, request: bot.pipeline.command(request, action, values))


async def confirm(session: Session, id: str) -> int:
    return await _once(session, partial(confirmed, id))


async def confirmed(id: str, bot: Bot, request: Request) -> Outcome:
    try:
        held = await bot.held_calls.decide(Decision.CONFIRM, id, request.origin)
        return await bot.held_calls.carry_out(held, request)
    except (RefusedError, ConfirmationError, StoreError) as error:
        return await bot.recorder.refuse(error, request)


async def _once(session: Session, handle: Callable[[Bot, Request], Awaitable[Outcome]]) -> int:
    seen: list[str] = []

    def progress(text: str) -> None:
        # A command's progress is its last few lines, so each report overlaps the one before.
        lines = visible(str(text)).split("\n")
        known = max(n for n in range(len(seen) + 1) if seen[len(seen) - n :] == lines[:n])
        sys.stderr.writelines(f"{line}\n" for line in lines[known:])
        seen[:] = lines

    async with open_bot(session.config) as bot:
        origin = await bot.gate.identify(operator())
        claim = await bot.claims.claim(new_id(), origin.account, Outgoing("").dump())
        assert claim, "nobody else has a new key"
        request = Request(
            origin,
            id=claim.id,
            on_progress=progress,
            on_several=lambda call: bot.claims.note(claim, Outgoing("", running=call).dump()),
        )
        outcome = await handle(bot, request)
        last = outcome.endings[-1] if isinstance(outcome, Several) else outcome
        if isinstance(last, Interrupted):
            await asyncio.wait([last.late], timeout=2)  # Time for a cancelled action to tidy up.
        await bot.claims.close(claim)
        if session.as_json:
            session.emit(as_json(outcome))
        else:
            draw(session.console, _card(bot, outcome))
    return _EXIT_CODES.get(report(outcome).status, 1)


def _card(bot: Bot, outcome: Outcome) -> Card:
    """The chat's card, with commands where it has buttons."""
    match outcome:
        case Planned(call, needs_confirmation):
            title = "Would ask to confirm" if needs_confirmation else "Would run"
            when = f"; runs {call.when.describe()}" if call.when else ""
            lines = (*calls.not_used(call.unused), (f"Confidence {call.confidence:.2f}{when}.",))
            return Card(f"{title}: {parts.subject(call)}", fields=parts.fields(call), lines=lines)
        case Several():
            return several.ending_card(outcome)
        case Held(held) if not held.is_open:
            return calls.held_card(held)
        case Held(held):
            card, id = calls.held_card(held), held.call.id
            steps = (Code(f"sayso confirm {id}"), " or ", Code(f"sayso reject {id}"))
            return replace(card, lines=(*card.lines, steps))
        case Scheduled(schedule):
            card = calls.schedule_card(schedule)
            return replace(
                card, lines=(*card.lines, ("It needs ", Code("sayso serve"), " running."))
            )
        case NeedsInput(draft, reason) | Refused(_, reason, draft=Draft() as draft):
            return _question(bot, draft, reason)
        case Refused(Cause.NO_ACTION, reason):
            return Card("Nothing ran", lines=((reason, " See ", Code("sayso actions"), "."),))
        case _:
            return calls.ending_card(outcome)


def _question(bot: Bot, draft: Draft, reason: str) -> Card:
    catalog = bot.gate.catalog
    if remark := questions.remark_card(draft, reason, catalog, bot.gate.policy):
        return remark
    card = questions.question_card(draft, reason, catalog)
    names = draft.options if draft.asking == "action" else (draft.reading.action or "",)
    usages = [(Code(f"sayso run {help.usage(catalog[name])}"),) for name in names]
    values = ", ".join(draft.options) if draft.asking == "values" else ""
    offer = [(f"For {next(iter(draft.problems))}, try: {values}",)] if values else []
    return replace(card, lines=(*card.lines, *offer, *usages))
