"""Every action that the bot knows, each checked to be routable."""

import re
from collections.abc import Iterable, Mapping

from routing.actions.model import EXAMPLE_MARK, Action
from routing.errors import SetupError, did_you_mean

Catalog = Mapping[str, Action]
RESERVED = frozenset(
    {"help", "pending", "schedules", "cancel", "yes", "no", "__other__", "__tool__"}
)
MAX_PARAMETERS = 20


def build_catalog(actions: Iterable[Action]) -> Catalog:
    catalog: dict[str, Action] = {}
    for action in actions:
        if action.name in catalog:
            raise SetupError(f"Action {action.name} is defined twice. Rename one.")
        fault = _fault(action)
        if fault:
            raise SetupError(f"Action {action.name}: {fault}")
        catalog[action.name] = action
    return catalog


def _fault(action: Action) -> str | None:
    names = [parameter.name for parameter in action.parameters]
    if action.name in RESERVED:
        return "the name is reserved by the bot. Rename the action."
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,63}", action.name):
        return "a name is up to 64 lower-case letters, digits and hyphens. Rename the action."
    if not action.description.strip():
        return "it has no description. Say in a sentence what it does."
    if len(names) > MAX_PARAMETERS:
        return f"it has more than {MAX_PARAMETERS} parameters. Split it."
    if action.modes == ():
        return "modes can't be empty. Leave it out to allow every platform."
    for parameter in action.parameters:
        if not re.fullmatch(r"\w[\w-]{0,63}", parameter.name):
            return f"parameter {parameter.name!r} needs a name of letters, digits, _ and -."
        if not parameter.description.strip():
            return (
                f"parameter {parameter.name} has no description. Add one (under Args: in Python)."
            )
    for at, parameter in enumerate(action.parameters):
        for needed in parameter.live.needs if parameter.live else ():
            if needed not in names[:at]:
                return (
                    f"the choices of {parameter.name} need {needed}, which must be a parameter "
                    "that comes before it."
                )
    for mark in EXAMPLE_MARK.findall(" ".join(action.examples)):
        if mark not in names:
            return f"an example marks {{{mark}}}, which is no parameter.{did_you_mean(mark, names)}"
    return None
