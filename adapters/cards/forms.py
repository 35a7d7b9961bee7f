"""A form built from an action's signature, and what a submission of it says."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

from pydantic import JsonValue

from adapters.cards.model import Form, Input
from routing.actions.arguments import valid_values
from routing.actions.choices import ValueList
from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.confirmation.drafts import Draft
from routing.errors import InvalidValueError
from routing.interpretation.reading import Reading, Typed
from routing.interpretation.values import retype, show

WHEN = "run at"
"""An input that no parameter can be named."""
RUN = "Run"
NEXT = "Next"
_LOOKUP_SECONDS = 1.5  # A form has to open within three seconds of the click.


def asks_when(action: Action, reading: Reading) -> bool:
    return reading.when is not None or not action.parameters


async def inputs_for(action: Action, draft: Draft, max_options: int) -> list[Input]:
    inputs = await asyncio.gather(
        *(_input(action, p, draft, max_options) for p in action.parameters)
    )
    if asks_when(action, draft.reading):
        hint = 'A time such as "in 20 minutes", or "now". Leave it empty to keep it as it is.'
        inputs.append(Input(WHEN, hint, "text", required=False))
    return inputs


async def _input(action: Action, parameter: Parameter, draft: Draft, max_options: int) -> Input:
    name, hint, required = parameter.name, parameter.description, parameter.required
    if parameter.secret:
        if name in draft.reading.typed and name not in draft.problems:
            return Input(name, f"{hint} Leave it empty to keep it as it is.", "text", False)
        return Input(name, hint, "text", required)
    if parameter.default not in (None, "", []):
        hint += f" Default: {show(parameter, parameter.default)}."
    value = _prefilled(parameter, draft)
    listed = await _listed(action, parameter, draft)
    options = listed.values if listed else _members(parameter)
    if 0 < len(options) <= max_options:
        chosen = tuple(option for option in value if option in options)
        many = parameter.kind in (Kind.SET, Kind.LIST)
        entries = listed.entries(options) if listed else {}
        kind: Literal["many", "one"] = "many" if many else "one"
        return Input(name, hint, kind, required, chosen, options, entries=entries)
    if parameter.kind is Kind.USER:
        return Input(name, hint, "user", required, tuple(v for v in value if ":" in v))
    text = (", ".join(value),) if value else ()
    entries = listed.entries(value) if listed else {}
    return Input(name, hint, "text", required, text, multiline=parameter.multiline, entries=entries)


def _prefilled(parameter: Parameter, draft: Draft) -> tuple[str, ...]:
    typed = draft.reading.typed.get(parameter.name)
    is_chosen = parameter.members or parameter.live or parameter.kind in (Kind.FLAG, Kind.USER)
    if typed is None:
        typed = retype(parameter, parameter.default)
    elif is_chosen and parameter.name in draft.arguments:  # As the options spell it.
        typed = retype(parameter, draft.arguments[parameter.name])
    return tuple(filter(None, [typed] if isinstance(typed, str) else typed))


async def _listed(action: Action, parameter: Parameter, draft: Draft) -> ValueList | None:
    secret = action.secret_names
    known = {name: value for name, value in draft.arguments.items() if name not in secret}
    with suppress(InvalidValueError, TimeoutError):
        return await asyncio.wait_for(valid_values(action, parameter, known), _LOOKUP_SECONDS)
    return None


def _members(parameter: Parameter) -> tuple[str, ...]:
    return ("yes", "no") if parameter.kind is Kind.FLAG else tuple(parameter.choices.values())


def submitted(
    action: Action, form: Form, values: Mapping[str, tuple[str, ...]]
) -> dict[str, Typed | None]:
    """Each input's value; `None` for one left empty. Indexes refer to the form as it was shown."""
    found: dict[str, Typed | None] = {}
    for input in form.inputs:
        given = tuple(text for text in values.get(input.name, ()) if text.strip())
        if input.options:
            by_index = {str(index): option for index, option in enumerate(input.options)}
            given = tuple(by_index[index] for index in given if index in by_index)
        if input.kind == "many":
            found[input.name] = given or (None if input.required else ())
        elif given:
            found[input.name] = given[0]
        elif input.name not in action.secret_names:
            found[input.name] = None
    return found


def outdated(
    action: Action, form: Form, before: Mapping[str, object], after: Mapping[str, object]
) -> list[str]:
    """Required selects whose options were listed for arguments that the form has changed."""
    changed = {name for name in before if before[name] != after.get(name)}
    selects = {input.name for input in form.inputs if input.options and input.required}
    found = []
    for parameter in action.parameters:
        needs = parameter.live.needs if parameter.live else ()
        if parameter.name in selects and changed.intersection(needs):
            found.append(parameter.name)
            changed.add(parameter.name)
    return found


def offered(
    action: Action, form: Form, before: Mapping[str, object], after: Mapping[str, object]
) -> dict[str, Mapping[str, JsonValue]]:
    """What its labels stood for, except in lists that depend on an argument that it changed."""
    entries = {input.name: input.entries for input in form.inputs}
    return {
        parameter.name: entries[parameter.name]
        for parameter in action.parameters
        if parameter.live and parameter.name in entries
        if all(before.get(name) == after.get(name) for name in parameter.live.needs)
    }


def as_sentences(problems: Mapping[str, str]) -> dict[str, str]:
    return {name: f"{text[0].upper()}{text[1:]}." for name, text in problems.items()}
