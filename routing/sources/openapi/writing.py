"""Imported operations as TOML. No library for it writes comments and dotted keys quickly."""

import json
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from routing.schemas.values import ParameterKeys
from routing.sources.openapi.actions import ImportedAction
from routing.sources.openapi.services import BASIC, BEARER, Credential, variable
from routing.text import is_hidden

_WIDTH = 100
_LONGEST_REQUEST = 160
_INTRO = (
    "None of these can run until it is in routing.allowed-actions. One with no effect is "
    'destructive, and waits for Confirm: give it effect = "write" or "read" where that is right.'
)
_SHARED = 'What several actions take. One that is always the same can be { value = "…" } instead.'
_UNUSUAL = re.compile(r"[^ -~]")


def settings(
    imported: Sequence[ImportedAction], refused: Mapping[str, str], *, name: str, url: str
) -> str:
    # A service for each way to log in. What needs none uses the first.
    uses = Counter(each.credentials for each in imported if each.credentials)
    ways = [way for way, _ in uses.most_common()] or [()]
    services = {way: f"{name}-{n}" if n > 1 else name for n, way in enumerate(ways, 1)}
    service_of = [services.get(each.credentials, name) for each in imported]
    tables, shared = [_comment(_INTRO)], {}
    for way, service in services.items():
        tables.append("\n".join(_service(service, url, way)))
        served = [each for each, its in zip(imported, service_of, strict=True) if its == service]
        shared[service] = _repeated(served)
        if shared[service]:
            lines = (f"{_key(key)} = {_value(keys)}" for key, keys in shared[service].items())
            tables.append(
                "\n".join([_comment(_SHARED), f"[services.{service}.parameters]", *lines])
            )
    for each, service in zip(imported, service_of, strict=True):
        tables.append("\n".join(_action(each, service, shared[service])))
    if refused:
        reasons = (_comment(f"Not imported: {what}: {why}") for what, why in refused.items())
        tables.append("\n".join(reasons))
    return "\n\n".join(tables) + "\n"


def _service(name: str, url: str, credentials: Sequence[Credential]) -> Iterator[str]:
    yield f"[services.{name}]"
    yield f"url = {_value(url)}"
    if not credentials:
        yield f'# headers.Authorization = "Bearer ${{{variable(name, BEARER)}}}"'
    for number, each in enumerate(credentials, 1):
        secret = variable(name, each) + (f"_{number}" if number > 1 else "")
        if each == BASIC:
            yield f'username = "${{{secret.replace("_PASSWORD", "_USERNAME")}}}"'
            yield f'password = "${{{secret}}}"'
            continue
        if each.key == "Authorization" and not each.prefix:
            yield f'# {secret} is the whole header, with any word such as "Bearer" or "token".'
        yield f"{each.place}.{_key(each.key)} = {_value(f'{each.prefix}${{{secret}}}')}"


def _repeated(imported: Sequence[ImportedAction]) -> dict[str, ParameterKeys]:
    """The commonest definition of each name, if it is repeated and changes none of the others."""
    uses: dict[str, list[ParameterKeys]] = defaultdict(list)
    for each in imported:
        for name, keys in each.parameters.items():
            uses[name].append(keys)
    repeated = {}
    for name, definitions in uses.items():
        [(text, count)] = Counter(map(json.dumps, definitions)).most_common(1)
        common = json.loads(text)
        # An action's own definition gets any key that it lacks from a shared one of its type.
        alike = [keys for keys in definitions if keys.get("type") == common.get("type")]
        if count > 1 and all(common.keys() <= keys.keys() for keys in alike):
            repeated[name] = common
    return repeated


def _action(
    imported: ImportedAction, service: str, shared: Mapping[str, ParameterKeys]
) -> Iterator[str]:
    operation = imported.operation
    http = {"service": service, **imported.http}
    yield f"[actions.{operation.name}]"
    yield f"description = {_value(operation.description)}"
    if operation.method == "GET":
        del http["method"]
        yield 'effect = "read"'
    if len(line := f"http = {_value(http)}") <= _LONGEST_REQUEST:
        yield line
    else:
        yield from (f"http.{key} = {_value(value)}" for key, value in http.items())
    for name, keys in imported.parameters.items():
        if "type" in shared.get(name, ()) and "type" not in keys:
            keys = keys | {"type": "string"}
        if keys != shared.get(name):
            yield f"parameters.{_key(name)} = {_value(keys)}"
    yield from map(_comment, imported.notes)


def _comment(text: str) -> str:
    line = _UNUSUAL.sub(lambda found: " " if is_hidden(found[0]) else found[0], text)
    lines = textwrap.wrap(line, _WIDTH - 2, break_long_words=False, break_on_hyphens=False)
    return "\n".join(f"# {each}" for each in lines)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, str):
        # JSON's strings are TOML's too, once DEL is escaped. So is what a reader couldn't see.
        return _UNUSUAL.sub(_spelled, json.dumps(value, ensure_ascii=False))
    return json.dumps(value)


def _spelled(found: re.Match[str]) -> str:
    return f"\\U{ord(found[0]):08X}" if is_hidden(found[0]) else found[0]
