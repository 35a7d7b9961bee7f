"""Which inputs of a tool or an operation become parameters: each named, and sure to load."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from routing.actions.catalog import MAX_PARAMETERS
from routing.errors import SetupError
from routing.schemas.inputs import InputPath, SchemaInput, SchemaInputs, dotted
from routing.schemas.reader import UnaskableError, without
from routing.schemas.values import ParameterKeys
from routing.sources.naming import kebab
from routing.sources.parameters import declare
from routing.sources.specs.parameters import ParameterSpec

_NAME = re.compile(r"\w[\w-]{0,63}")
_PROSE = re.compile(r"body|comment|content|description|message|notes?|query|sql|text")
_DISPENSABLE = (
    (),
    ("default",),
    ("pattern",),
    ("default", "pattern", "max-length", "minimum", "maximum"),
)


@dataclass(frozen=True)
class ChosenInputs:
    inputs: dict[str, SchemaInput]
    """By the parameter's name, the required ones first."""
    left_out: list[InputPath]


def choose(
    found: SchemaInputs, *, wanted: Collection[str] = (), room: int = MAX_PARAMETERS
) -> ChosenInputs:
    """Every required input, and as many optional ones as fit: the wanted, then the plainest."""
    if len(found.required) > room:
        raise UnaskableError(f"it requires more than {MAX_PARAMETERS} parameters.")
    groups = sorted(found.optional, key=_intricacy)
    everything = [*found.required, *(each for group in groups for each in group)]
    names = _names([each.path for each in everything])
    taken = {each.path: _loadable(each, optional=False) for each in found.required}
    left_out = []
    for group in sorted(groups, key=lambda g: not any(names[i.path] in wanted for i in g)):
        if len(taken) + len(group) <= room:
            with suppress(UnaskableError):
                taken |= {each.path: _loadable(each, optional=True) for each in group}
        left_out += [each.path for each in group if each.path not in taken]
    inputs = {names[each.path]: taken[each.path] for each in everything if each.path in taken}
    return ChosenInputs(inputs, left_out + found.left_out)


def _intricacy(group: list[SchemaInput]) -> tuple[bool, int, bool]:
    first = group[0]
    return "pairs" in first.keys, len(first.path), first.keys["type"] == "list"


def _names(paths: Sequence[InputPath]) -> dict[InputPath, str]:
    """A field's own name, if that is fit and unique; or else with the names around it."""
    keys = {path: [key for key in path if isinstance(key, str)] for path in paths}
    uses = Counter(_as_name(own[-1]) for own in keys.values())
    # Plain inputs come first, so that nothing nested or renamed takes their names.
    names: dict[InputPath, str] = {}
    used: Counter[str] = Counter()
    for path in sorted(paths, key=lambda p: (len(p) > 2, not _NAME.fullmatch(keys[p][-1]))):
        name = _as_name(keys[path][-1])
        if used[name] or (len(keys[path]) > 2 and uses[name] > 1):
            name = _as_name("_".join(map(_as_name, keys[path][-2:])))
        stem = name
        while used[name]:
            used[stem] += 1
            name = f"{stem[:56]}_{used[stem]}"
        names[path] = name
        used[name] += 1
    return names


def _as_name(key: str) -> str:
    if _NAME.fullmatch(key):
        return key
    return "_".join(re.findall(r"\w+", key))[:56] or "value"


def _loadable(found: SchemaInput, *, optional: bool) -> SchemaInput:
    """Less a pattern, bound or default that we can't use, which is left to the server."""
    keys = without(found.keys, "description")
    for dropped in _DISPENSABLE:
        kept = {key: value for key, value in keys.items() if key not in dropped}
        if optional:
            kept["optional"] = True
        if _loads(json.dumps(kept)):
            return replace(found, keys={"description": found.keys.get("description"), **kept})
    raise UnaskableError(f"the schema of {dotted(found.path)} can't be used.")


@lru_cache(maxsize=4_096)
def _loads(keys: str) -> bool:
    try:
        declare("x", ParameterSpec.model_validate(json.loads(keys)))
    except (SetupError, ValueError, TypeError, OverflowError):
        return False
    return True


def with_lines(found: SchemaInput) -> ParameterKeys:
    """A schema doesn't say which texts have several lines, so the usual names of prose do."""
    words = kebab(str(found.path[-1])).split("-")
    is_free = found.keys["type"] == "string" and not found.keys.keys() & {"pattern", "secret"}
    if is_free and _PROSE.fullmatch(words[-1]):
        return found.keys | {"multiline": True}
    return found.keys
