"""A form built from an action's signature, and what a submission of it says."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from adapters.cards.model import Form, Input
from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.errors import InvalidValueError
from routing.interpretation.reading import Reading, Typed
from routing.interpretation.values import Situation, parse, retype, show

WHEN = "run at"
"""An input that no parameter can be named."""
NOT_A_TIME = 'it should be a time, such as "tomorrow at 09:00"'
_LOOKUP_SECONDS = 1.5  # A form has to open within three seconds of the click.


def asks_when(action: Action, reading: Reading) -> bool:
    return reading.when is not None or not action.parameters


async def inputs_for(
    action: Action, reading: Reading, situation: Situation, max_options: int
) -> list[Input]:
    made = (_input(p, reading.typed.get(p.name), situation, max_options) for p in action.parameters)
    inputs = await asyncio.gather(*made)
    if asks_when(action, reading):
        hint = 'A time such as "in 20 minutes", or "now". Leave it empty to keep it as it is.'
        inputs.append(Input(WHEN, hint, "text", required=False))
    return inputs


async def _input(
    parameter: Parameter, typed: Typed | None, situation: Situation, max_options: int
) -> Input:
    hint = parameter.description
    if not parameter.required:
        hint += f" Default: {show(parameter, parameter.default)}."
    if typed is None:
        typed = retype(parameter, parameter.default)
    elif parameter.members or parameter.kind in (Kind.FLAG, Kind.USER):
        with suppress(InvalidValueError):
            typed = retype(parameter, parse(parameter, typed, situation))
    value = tuple(filter(None, [typed] if isinstance(typed, str) else typed))
    name, required = parameter.name, parameter.required
    if 0 < len(options := await _options(parameter)) <= max_options:
        chosen = tuple(option for option in value if option in options)
        many = parameter.kind is Kind.SET
        return Input(name, hint, "many" if many else "one", required, chosen, options)
    if parameter.kind is Kind.USER:
        return Input(name, hint, "user", required, tuple(v for v in value if ":" in v))
    return Input(name, hint, "text", required, (", ".join(value),) if value else ())


async def _options(parameter: Parameter) -> tuple[str, ...]:
    if parameter.live:
        with suppress(InvalidValueError, TimeoutError):
            return (await asyncio.wait_for(parameter.live.get(), _LOOKUP_SECONDS)).values
    return ("yes", "no") if parameter.kind is Kind.FLAG else tuple(parameter.choices.values())


def submitted(form: Form, values: Mapping[str, tuple[str, ...]]) -> dict[str, Typed | None]:
    """Each input's value; `None` for one left empty. Indexes refer to the form as it was shown."""
    found: dict[str, Typed | None] = {}
    for input in form.inputs:
        given = tuple(text for text in values.get(input.name, ()) if text.strip())
        if input.options:
            by_index = {str(index): option for index, option in enumerate(input.options)}
            given = tuple(by_index[index] for index in given if index in by_index)
        if input.kind == "many":
            found[input.name] = given or (None if input.required else ())
        else:
            found[input.name] = given[0] if given else None
    return found
