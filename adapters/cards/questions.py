"""The card of a draft: what the bot asks, and the buttons that answer it. Pure functions."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten

from adapters.cards import help
from adapters.cards.calls import not_used, timetable
from adapters.cards.model import Button, Card, Code, Line, Select, Who
from routing import sentences
from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.confirmation.drafts import Draft
from routing.interpretation.binding import MISSING
from routing.interpretation.language.vocabulary import ARTICLES, GRAMMAR, is_prose
from routing.interpretation.language.words import split_words, words_of
from routing.interpretation.values import TEMPORAL
from routing.policy.rules import Policy
from routing.text import clip

_MOST_BUTTONS = 5
_MOST_IN_MENU = 25
_PROBLEM_CHARACTERS = 1600
"""For all of a card's problems together."""


def remark_card(draft: Draft, reason: str, catalog: Catalog, policy: Policy) -> Card | None:
    """For chatter and for "how do I", which are answered and leave nothing open."""
    if draft.reading.action:
        return None
    if draft.reading.why == "chatter":
        return Card(reason)
    if draft.reading.why == "howto":
        return help.action_card(catalog[draft.options[0]], policy)
    return None


def question_card(draft: Draft, reason: str, catalog: Catalog, calls: Sequence[Draft] = ()) -> Card:
    """The question alone. `calls` are all of the request's, if it asks for several."""
    action = catalog.get(draft.reading.action or "")
    lines: Sequence[Line]
    if reason == sentences.WHICH_ACTION:
        title, lines = reason, []
    elif action is None:
        title, lines = "Nothing ran", [(reason,)]
    elif draft.asking == "action":
        title, lines = f"Did you mean {action.name}?", [(clip(action.description, 200),)]
    elif draft.asking == "time":
        title = f"When should I run {action.name}?"
        problem = draft.reading.time_problem
        doubt = f", but {problem}." if problem else f". {reason}"
        lines = [("You said ", Code(draft.reading.time_words[:100]), doubt)]
    else:
        title, lines = _about_values(draft, action)
    if draft.reading.when and not draft.reading.later:
        lines = [*lines, *timetable(draft.reading.when, draft.asked_at)]
    if calls:
        lines = [*lines, (f"This is one of {len(calls)} calls. None has run yet.",)]
    if draft.origin.unseen:
        lines = [*lines, ("Asked by ", Who(draft.origin.account))]
    shown = tuple(draft.shown.items())
    return Card(title, "waiting", shown, (*not_used(draft.reading.unused), *lines))


def with_answers(card: Card, draft: Draft) -> Card:
    """The question with its buttons, and what they don't say themselves."""
    id = draft.id
    cancel = Button("Cancel", f"dismiss:{id}")
    if draft.asking == "action":
        return _with_actions(card, draft, cancel)
    if draft.asking == "time":
        then = Button("Run it then", f"later:{id}", "primary")
        buttons = (Button("Run it now", f"now:{id}"), cancel)
        hint = ("Reply to me with a time, or use a button.",)
        return replace(
            card,
            lines=(*card.lines, hint),
            buttons=buttons if draft.reading.time_problem else (then, *buttons),
        )
    return _with_values(card, draft, cancel)


def _with_actions(card: Card, draft: Draft, cancel: Button) -> Card:
    own, lines = draft.reading.action, card.lines
    buttons = []
    for index, name in enumerate(draft.options):
        button = Button(name, f"pick:{draft.id}:{index}")
        if name == own:
            button = replace(button, label="Run" if draft.runs else "Yes", style="primary")
        buttons.append(button)
    if own is None:
        lines = (*lines, ("If you meant one of these, pick it.",))
        cancel = replace(cancel, label="None of these")
    elif draft.shown or draft.problems:
        buttons.append(Button("Edit", f"form:{draft.id}"))
    return replace(card, lines=lines, buttons=(*buttons, cancel))


def _with_values(card: Card, draft: Draft, cancel: Button) -> Card:
    id = draft.id
    names = {person.account: str(person) for person in draft.mentions.values()}
    labels = tuple(names.get(option, option) for option in draft.options)
    form = Button("Continue" if draft.page else "Fill in", f"form:{id}")
    if not 0 < len(labels) <= _MOST_IN_MENU:
        hint = [("Reply to me, or use the form.",)] if draft.problems else []
        buttons = (replace(form, style="primary"), cancel)
        return replace(card, lines=(*card.lines, *hint), buttons=buttons)
    if draft.runs:
        card = replace(card, lines=(*card.lines, ("Picking one runs it.",)))
    if len(labels) <= _MOST_BUTTONS and all(len(label) <= 60 for label in labels):
        values = (Button(label, f"value:{id}:{index}") for index, label in enumerate(labels))
        return replace(card, buttons=(*values, form, cancel))
    return replace(card, buttons=(form, cancel), select=Select("Choose one", f"value:{id}", labels))


def _about_values(draft: Draft, action: Action) -> tuple[str, list[Line]]:
    """It asks for the first value that is missing or wrong, and mentions the others."""
    room = max(_PROBLEM_CHARACTERS // max(len(draft.problems), 1) - 60, 30)
    problems = {name: shorten(text, room, placeholder="…") for name, text in draft.problems.items()}
    # An alert that lacks a value gives an empty one, which is nobody's mistake.
    problems |= {name: MISSING for name in problems if draft.reading.typed.get(name) == ""}
    name = next(iter(problems), "")
    parameter = action.by_name.get(name)
    title = f"There is more to fill in for {action.name}"
    lines: list[Line] = []
    if parameter:
        title, lines = _about_value(draft, action, parameter, problems.pop(name))
    for other, problem in problems.items():
        if problem != MISSING:
            lines.append(("I can't use the value for ", Code(other), f": {problem}."))
    if missing := [words_of(other) for other, problem in problems.items() if problem == MISSING]:
        lines.append((f"Also needed: {clip(', '.join(missing), 300)}.",))
    return title, lines


def _about_value(
    draft: Draft, action: Action, parameter: Parameter, problem: str
) -> tuple[str, list[Line]]:
    question = question_about(parameter)
    if named := draft.unknown.get(parameter.name):
        lines: list[Line] = [("Which one should I use for ", Code(action.name), "?")]
        if len(draft.options) > _MOST_IN_MENU:
            lines.append((f"There are {clip(', '.join(draft.options), 300)}.",))
        return f"There is no {named}.", lines
    lines = [] if problem == MISSING else [(f"I can't use what you gave: {problem}.",)]
    description = clip(parameter.description, 300)
    if description[1:2].islower() or description[1:2] == " ":  # Not an acronym.
        description = description[0].lower() + description[1:]
    if _only_repeats(description, question):
        lines.append(("For ", Code(action.name), "."))
    else:
        lines.append(("For ", Code(action.name), f": {description}"))
    if parameter.kind is Kind.SET:
        lines.append((f"Any of {clip(', '.join(parameter.choices.values()), 300)}.",))
    return question, lines


def _only_repeats(description: str, question: str) -> bool:
    """As "The service." does under "Which service?"."""
    said = {word.lower for word in split_words(question)} | ARTICLES | {"for"}
    return all(word.lower in said for word in split_words(description))


def question_about(parameter: Parameter) -> str:
    words = words_of(parameter.name).split()
    if len(words) > 1 and words[-1] in ("id", "number", "name"):
        return f"Which {' '.join(words[:-1])}?"
    noun = " ".join(words)
    if parameter.kind is Kind.USER:
        return "Who?"
    if parameter.kind is Kind.DURATION:
        return "How long?"
    if parameter.kind in TEMPORAL:
        return "When?"
    if parameter.kind is Kind.FLAG or noun in ("who", "what", "when", "where", "why"):
        return f"{noun.capitalize()}?"
    if noun in GRAMMAR:
        return f'What goes in "{noun}"?'
    if parameter.kind is Kind.INTEGER and noun.endswith("s") and not noun.endswith(("ss", "us")):
        return f"How many {noun}?"
    if parameter.kind is Kind.NUMBER or noun == "name" or is_prose(parameter):
        return f"What {noun}?"
    return f"Which {noun}?"
