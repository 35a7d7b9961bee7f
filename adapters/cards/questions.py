"""The card of a draft: what the bot asks, and the buttons that answer it. Pure functions."""

from dataclasses import replace
from textwrap import shorten

from adapters.cards.model import Button, Card, Code, Line, Select
from adapters.cards.views import not_used
from routing.confirmation.drafts import Draft


def nearest_card(draft: Draft, reason: str) -> Card:
    """For a message to which no action applies."""
    return draft_card(draft, f"{reason} If you meant one of these, pick it.")


def draft_card(draft: Draft, reason: str) -> Card:
    card = _question_card(draft, reason)
    return replace(card, lines=(*not_used(draft.reading.unused), *card.lines))


def _question_card(draft: Draft, reason: str) -> Card:
    id, reading = draft.id, draft.reading
    fields = tuple(draft.shown.items())
    cancel = Button("Cancel", f"dismiss:{id}")
    if draft.asking == "action":
        buttons = [Button(name, f"pick:{id}:{index}") for index, name in enumerate(draft.options)]
        if reading.action and (draft.shown or draft.problems):
            buttons.append(Button("Edit", f"form:{id}"))
        buttons.append(replace(cancel, label="None of these"))
        title = f"Did you mean {reading.action}?" if reading.action else "Nothing ran"
        return Card(title, "waiting", fields, ((reason,),), buttons=tuple(buttons))
    if draft.asking == "time":
        later = (
            [Button("Run it then", f"later:{id}", "primary")] if not reading.time_problem else []
        )
        lines: tuple[Line, ...] = (("You said ", Code(reading.time_words[:100]), ". ", reason),)
        lines += (("You can answer with a time, such as ", Code("tomorrow at 09:00"), "."),)
        choices = (*later, Button("Run it now", f"now:{id}"), cancel)
        return Card(f"When: {reading.action}", "waiting", fields, lines, buttons=choices)
    return _values_card(draft, fields, cancel)


def _values_card(draft: Draft, fields: tuple[tuple[str, str], ...], cancel: Button) -> Card:
    id, options = draft.id, draft.options
    room = 2000 // max(len(draft.problems), 1)
    lines: list[Line] = [
        (Code(name), shorten(f": {problem}.", max(room - len(name), 30), placeholder="…"))
        for name, problem in draft.problems.items()
    ]
    if draft.page:
        lines.append(("The form has another page.",))
    elif draft.problems:
        lines.append(
            ("Answer me with the ", Code(next(iter(draft.problems))), ", or use a button.")
        )
    values = [Button(value, f"value:{id}:{index}") for index, value in enumerate(options[:6])]
    few = len(options) <= 5 and all(len(value) <= 60 for value in options)
    form = Button("Continue" if draft.page else "Fill in", f"form:{id}", "primary")
    return Card(
        f"More needed: {draft.reading.action}",
        "waiting",
        fields,
        tuple(lines),
        buttons=(*(values if few else ()), form, cancel),
        select=None if few or len(options) > 25 else Select("Choose one", f"value:{id}", options),
    )
