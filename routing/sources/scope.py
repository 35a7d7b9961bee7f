"""What the placeholders of one definition stand for: arguments, fixed values, who asks, and now."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from routing.actions.model import Context, Logins
from routing.errors import ActionError, InvalidValueError, SetupError, did_you_mean
from routing.people import ChatUser
from routing.sources import embedding
from routing.sources.secrets import Secrets
from routing.sources.specs.parameters import ParameterSpec
from routing.sources.templates import (
    MARK,
    NOW,
    Template,
    Values,
    fill_tree,
    joined,
    strings_in,
)
from routing.times.durations import parse_duration

_REQUESTER = "requester"
_ACCOUNT = re.compile(r"[\w.@:+-]+")  # Anyone can type `cli:` and a name, and no place guards it.
_CLOCK = "(clock)"  # Read once for a call, so that its times agree. No placeholder has this name.


@dataclass(frozen=True)
class _Computed:
    """A value that nobody types. `needs` names the placeholders that it is made from."""

    value: Callable[[Values, Context], JsonValue]
    needs: tuple[str, ...] = ()


class Scope:
    """What the templates of one definition may refer to, and what they did refer to."""

    def __init__(
        self, folder: Path, secrets: Secrets, declared: Mapping[str, ParameterSpec], logins: Logins
    ) -> None:
        self.folder = folder
        self.secrets = secrets
        self.declared = declared
        self.parameters = dict(declared)
        """What kind of value each placeholder has, declared or not."""
        self.used: set[str] = set()
        self.names_requester = False
        self.requester_logins: dict[str, Mapping[str, str]] = {}
        self._logins = logins
        self._computed: dict[str, _Computed] = {}
        self._defining = ""

    def template(self, text: str, *, secrets: bool = True) -> Template:
        texts, names, end = [""], [], 0
        for mark in MARK.finditer(text):
            texts[-1] += text[end : mark.start()]
            end = mark.end()
            if mark["name"] and self._resolve(mark["name"]):
                names.append(mark["name"])
                texts.append("")
            elif mark["secret"] and not secrets:
                raise SetupError(self._why_no_secret(mark["secret"]))
            elif mark["secret"]:
                value = self.secrets.read(mark["secret"])
                # A base URL is as often saved with its last slash as without.
                joins = text.startswith("/", end) and value.startswith(("http://", "https://"))
                texts[-1] += value.rstrip("/") if joins else value
            else:
                texts[-1] += mark["escaped"] or mark[0]
        texts[-1] += text[end:]
        return Template(tuple(texts), tuple(names))

    def tree(self, node: Any) -> Any:
        """JSON with a template in place of each string."""
        match node:
            case str():
                return embedding.in_text(self.template(node), self.parameters)
            case list():
                return [self.tree(item) for item in node]
            case dict():
                return {self.fixed(key, "a JSON key"): self.tree(v) for key, v in node.items()}
        return node

    def fixed(self, text: str, what: str) -> str:
        """Text that may hold secrets, but no placeholder."""
        template = self.template(text)
        if template.names:
            raise SetupError(f"{what} can't hold a placeholder. Write it out.")
        return template.texts[0]

    def repeated(self, *templates: Template) -> str | None:
        """The set or list for whose every member these templates are filled once."""
        names = {name for template in templates for name in template.names}
        sets = sorted(name for name in names if self.parameters[name].repeats)
        if len(sets) > 1:
            raise SetupError(f"the sets {' and '.join(sets)} share one place. Give each its own.")
        return sets[0] if sets else None

    def values(self, loaded: Mapping[str, Any], context: Context) -> Values:
        values = {name: _as_sent(self.declared[name], value) for name, value in loaded.items()}
        context = replace(context, logins=self._logins)
        now = datetime.now(UTC).timestamp()
        for name, computed in self._computed.items():
            values[name] = computed.value(values | {_CLOCK: now}, context)
        return values

    def trial(self, name: str, loaded: Any) -> Values:
        """One argument and what is made from it, with a harmless word for everything else."""
        values: dict[str, JsonValue] = dict.fromkeys(self.parameters, "x")
        values[name] = _as_sent(self.declared[name], loaded)
        values[_CLOCK] = datetime.now(UTC).timestamp()
        context = Context(principal="", call_id="", logins=self._logins)
        changed = {name}
        for each, computed in self._computed.items():
            if changed.intersection(computed.needs):
                values[each] = computed.value(values, context)
                changed.add(each)
        return values

    def define_fixed(self, name: str) -> None:
        if self._defining:
            raise SetupError(
                f"the value of {self._defining} can't name {{{name}}}, which is fixed too. "
                "Write it out."
            )
        if name in self._computed:
            return
        spec, self._defining = self.declared[name], name
        tree = self.tree(spec.value)
        self._defining = ""
        marks = [mark for text in strings_in(spec.value) for mark in MARK.finditer(text)]
        needs = tuple(mark["name"] for mark in marks if mark["name"] in self.parameters)
        parts = [self.parameters[each] for each in needs]
        kind: dict[str, Any] = {
            "secret": any(mark["secret"] for mark in marks) or any(p.secret for p in parts),
            "optional": isinstance(spec.value, str) and any(p.may_vanish for p in parts),
        }
        if isinstance(spec.value, list):
            kind["type"] = "list"
        if not all(part.listed for part in parts):
            kind["value"] = None  # It holds what someone typed, so it is guarded as free text is.
        self.parameters[name] = spec.model_copy(update=kind)
        self._computed[name] = _Computed(
            lambda values, _: _as_sent(spec, fill_tree(tree, values)), needs
        )

    def _resolve(self, name: str) -> bool:
        """Take note of a placeholder. Braces that turn out to be text give `False`."""
        if name in self.declared:
            self.used.add(name)
            if self.declared[name].is_fixed:
                self.define_fixed(name)
        elif name == _REQUESTER:
            self.names_requester = True
            self._define(name, _Computed(lambda _, context: context.principal))
        elif NOW.fullmatch(name):
            self._define_time(name)
        elif "." in name:
            return self._define_login(name)
        else:
            fix = did_you_mean(name, self.declared) or f" Describe it as parameters.{name}."
            raise SetupError(
                f"{{{name}}} is no parameter.{fix} "
                f"If the braces are meant as text, write \\{{{name}}}."
            )
        return True

    def _define(self, name: str, computed: _Computed) -> None:
        self.used.update(computed.needs)
        optional = any(self.declared[each].may_vanish for each in computed.needs)
        self.parameters[name] = ParameterSpec(value=name, optional=optional)
        self._computed[name] = computed

    def _has_type(self, name: str, type: str) -> bool:
        spec = self.declared.get(name)
        return spec is not None and spec.type == type and not spec.is_fixed

    def _define_login(self, name: str) -> bool:
        person, _, system = name.partition(".")
        is_argument = self._has_type(person, "user")
        if not is_argument and person != _REQUESTER:
            return False
        if system not in self._logins:
            raise SetupError(
                f"{{{name}}} needs a table [logins.{system}], of accounts and their logins there."
                f"{did_you_mean(system, self._logins)}"
            )

        def login(values: Values, context: Context) -> str | None:
            account = values[person] if is_argument else context.principal
            try:
                return context.login(system, ChatUser(str(account), "")) if account else None
            except ActionError:
                whose = "that person" if is_argument else account
                raise InvalidValueError(f"[logins.{system}] has no entry for {whose}") from None

        if not is_argument:
            self.names_requester = True
            self.requester_logins[system] = self._logins[system]
        self._define(name, _Computed(login, (person,) if is_argument else ()))
        return True

    def _define_time(self, name: str) -> None:
        match = NOW.fullmatch(name)
        assert match
        sign, amount, unix = match.groups(default="")
        is_argument = self._has_type(amount, "duration")
        try:
            written = 0.0 if is_argument or not amount else parse_duration(amount).total_seconds()
        except InvalidValueError:
            raise SetupError(
                f"in {{{name}}}, {amount} should be a parameter of type duration, or a length "
                "such as 2h."
            ) from None

        def moment(values: Values, _: Context) -> JsonValue:
            seconds: Any = values[amount] if is_argument else written
            if seconds is None:
                return None
            offset = -seconds if sign == "-" else seconds
            return _moment(values[_CLOCK] + offset, unix=bool(unix))

        self._define(name, _Computed(moment, (amount,) if is_argument else ()))

    def _why_no_secret(self, name: str) -> str:
        if name in self.declared:
            return f"write the parameter as {{{name}}}, or text as \\${{{name}}}."
        return (
            f"${{{name}}} is in an argument, where anyone on the machine could read it. "
            f"Pass it under environment. If it is meant as text, write \\${{{name}}}."
        )


def _moment(timestamp: float, *, unix: bool) -> str | int:
    try:
        written = datetime.fromtimestamp(int(timestamp), UTC).isoformat()
    except (OverflowError, ValueError, OSError):
        raise InvalidValueError("it is too long; use a shorter time") from None
    return int(timestamp) if unix else written.replace("+00:00", "Z")


def _as_sent(spec: ParameterSpec, value: Any) -> JsonValue:
    match value:
        case bool() if spec.flag:
            return spec.flag if value else None
        case list() if spec.join:
            return joined(value, spec.join) or None
        case ChatUser() if not _ACCOUNT.fullmatch(value.account):
            raise InvalidValueError("it should be a person: mention them with @")
        case ChatUser():
            return value.account
        case timedelta():
            return _as_sent(spec, value.total_seconds())
        case float() if value.is_integer():
            return int(value)
    sent: JsonValue = to_jsonable_python(value)
    return sent
