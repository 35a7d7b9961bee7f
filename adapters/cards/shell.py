"""An outcome for a shell: the chat's card, with commands where that has buttons."""

from dataclasses import replace

from adapters.cards import calls, help, parts, questions, several
from adapters.cards.model import Card, Code
from routing.actions.catalog import Catalog
from routing.confirmation.drafts import Draft
from routing.errors import Cause
from routing.outcomes import Held, NeedsInput, Outcome, Planned, Refused, Scheduled, Several
from routing.policy.rules import Policy


def outcome_card(outcome: Outcome, catalog: Catalog, policy: Policy) -> Card:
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
            return _question(draft, reason, catalog, policy)
        case Refused(Cause.NO_ACTION, reason):
            return Card("Nothing ran", lines=((reason, " See ", Code("sayso actions"), "."),))
        case _:
            return calls.ending_card(outcome)


def _question(draft: Draft, reason: str, catalog: Catalog, policy: Policy) -> Card:
    if remark := questions.remark_card(draft, reason, catalog, policy):
        return remark
    card = questions.question_card(draft, reason, catalog)
    names = draft.options if draft.asking == "action" else (draft.reading.action or "",)
    usages = [(Code(f"sayso run {help.usage(catalog[name])}"),) for name in names]
    values = ", ".join(draft.options) if draft.asking == "values" else ""
    offer = [(f"For {next(iter(draft.problems))}, try: {values}",)] if values else []
    return replace(card, lines=(*card.lines, *offer, *usages))
