"""`[[actions.NAME.except]]`: rules that depend on a call's arguments. See `docs/security.md`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Annotated, Any, TypeVar

from pydantic import Field, PlainValidator

from routing.actions.arguments import valid_values
from routing.actions.catalog import Catalog
from routing.actions.choices import KEPT_LISTS, ValueList
from routing.actions.model import Action, Effect
from routing.actions.parameters import Kind, Parameter
from routing.errors import InvalidValueError, SetupError, did_you_mean
from routing.interpretation.values import NUMBERS
from routing.policy.conditions import Between, Condition, OneOf, Value
from routing.policy.rules import Policy, Rules
from routing.sources.settings import Names, Section

Table = TypeVar("Table", bound=Section)
Approvals = Annotated[int, Field(strict=True, ge=0, le=10)]


def _is_number(value: object) -> bool:
    return type(value) in (int, float) and value == value  # TOML has nan.


def _condition(written: Any) -> Condition:
    if isinstance(written, dict):
        if not written or written.keys() - {"minimum", "maximum"}:
            raise ValueError("a range takes minimum, maximum or both")
        if not all(map(_is_number, written.values())):
            raise ValueError("minimum and maximum should be numbers")
        if len(written) == 2 and written["minimum"] > written["maximum"]:
            raise ValueError("minimum should not be above maximum")
        return Between(**written)
    values = written if isinstance(written, list) else [written]
    if not values or not all(isinstance(v, str | bool) or _is_number(v) for v in values):
        raise ValueError("it should be a value, a list of values, or { minimum, maximum }")
    return OneOf(tuple(values))


class ExceptionSettings(Section):
    """What is left out stays as the action has it."""

    when: Annotated[dict[str, Annotated[Any, PlainValidator(_condition)]], Field(min_length=1)]
    allow: Names | None = None
    channels: Names | None = None
    approvals: Approvals | None = None
    approvers: Names | None = None
    confirm: Annotated[bool, Field(strict=True)] | None = None

    @property
    def changes(self) -> dict[str, Any]:
        changes = self.model_dump(exclude={"when"}, exclude_none=True)
        if self.approvals == 0:
            changes.setdefault("approvers", ())
        return changes


def with_exceptions(rules: Rules, exceptions: Sequence[ExceptionSettings]) -> Rules:
    made = tuple(replace(rules, when=each.when, **each.changes) for each in exceptions)
    return replace(rules, exceptions=made)


def variants(
    place: str, table: Table, exceptions: Sequence[ExceptionSettings]
) -> Iterator[tuple[str, Table]]:
    """An action's table, then the same as each exception leaves it, so that all are checked."""
    yield place, table
    for number, exception in enumerate(exceptions, 1):
        yield f"{place}.except[{number}]", table.model_copy(update=exception.changes)


def exception_faults(policy: Policy, catalog: Catalog) -> Iterator[str]:
    """Exceptions that could never match, or that another spelling of a value would get round."""
    for name in sorted(policy.by_action.keys() & catalog.keys()):
        for index in range(len(policy.rules(name).exceptions)):
            for fault in _faults(policy, catalog[name], index):
                yield f"actions.{name}.except[{index + 1}]: {fault}"


async def check_live_values(policy: Policy, actions: Sequence[Action]) -> list[str]:
    """Look up the live choices that exceptions name, and return warnings.

    A value that isn't listed raises if the calls that it was meant for would get a weaker rule.
    """
    warnings = []
    for action in actions:
        for index, exception in enumerate(policy.rules(action.name).exceptions):
            for problem in await _unlisted(action, exception):
                sentence = f"actions.{action.name}.except[{index + 1}]: {problem}"
                if _tightens(policy, action, index):
                    raise SetupError(f"{sentence} The stricter rule would not apply.")
                warnings.append(sentence)
    return warnings


async def _unlisted(action: Action, exception: Rules) -> list[str]:
    tested = {name: test.values for name, test in exception.when.items() if isinstance(test, OneOf)}
    problems = []
    for parameter in action.parameters:
        if parameter.live is None or parameter.name not in tested:
            continue
        lists = await _possible_lists(action, parameter, tested)
        labels = [label for listed in lists for label in listed.values]
        for value in tested[parameter.name]:
            if lists and value not in labels and value != parameter.default:
                nearest = did_you_mean(str(value), labels)
                problems.append(f"{value!r} isn't among the values of {parameter.name}.{nearest}")
    return problems


async def _possible_lists(
    action: Action, parameter: Parameter, tested: Mapping[str, Sequence[Value]]
) -> list[ValueList]:
    """One for each way to give the arguments that it depends on; none if one is free text."""
    needs = parameter.live.needs if parameter.live else ()
    options: dict[str, Sequence[Value]] = {}
    for other in action.parameters:
        if other.name in needs:
            lists = await _possible_lists(action, other, tested) if other.live else []
            live = [label for listed in lists for label in listed.values]
            options[other.name] = tested.get(other.name) or live or [*other.choices.values()]
    ways = [*islice(product(*options.values()), KEPT_LISTS + 1)]
    if len(ways) > KEPT_LISTS:
        return []
    found = []
    for way in ways:
        try:
            listed = await valid_values(action, parameter, dict(zip(options, way, strict=True)))
        except InvalidValueError:  # Some of the lists could show only that a value is there.
            return []
        if listed:
            found.append(listed)
    return found


def _tightens(policy: Policy, action: Action, index: int) -> bool:
    base = policy.rules(action.name)
    exception, *later = base.exceptions[index:]
    # A call that misses this exception gets one of these instead.
    fallbacks = [base, *(other for other in later if not _exclusive(exception, other))]
    return any(
        policy.is_stricter(action.name, action.effect, exception, than=other) for other in fallbacks
    )


def _faults(policy: Policy, action: Action, index: int) -> Iterator[str]:
    exception = policy.rules(action.name).exceptions[index]
    if exception.confirm is False and action.effect is Effect.DESTRUCTIVE:
        yield "a destructive action always gets its card. Remove confirm."
    elif exception.confirm is False and exception.approvals:
        yield "a call that needs approval gets a card. Set approvals = 0, or remove confirm."
    tightens = _tightens(policy, action, index)
    parameters = action.by_name
    for name, condition in exception.when.items():
        if name not in parameters:
            yield f"{action.name} has no parameter {name}.{did_you_mean(name, parameters)}"
        elif fault := _condition_fault(parameters[name], condition, tightens):
            yield f"{name} {fault}"


def _condition_fault(parameter: Parameter, condition: Condition, tightens: bool) -> str | None:
    is_live_choice = parameter.live and parameter.kind is Kind.TEXT
    closed = is_live_choice or parameter.kind in (Kind.CHOICE, Kind.FLAG, *NUMBERS)
    if parameter.secret or not (closed or parameter.kind in (Kind.TEXT, Kind.SET)):
        return "can't be tested: only choices, flags, numbers and text that isn't secret can."
    if tightens and not closed:
        what = "free text" if parameter.kind is Kind.TEXT else "several choices"
        return (
            f"takes {what}, which can be written in many ways, so it can't make a rule stricter. "
            "Put the strict rule on the action, and make the lenient one the exception."
        )
    if isinstance(condition, Between):
        return None if parameter.kind in NUMBERS else "isn't a number, so it can't have a range."
    for value in condition.values:
        if problem := _value_problem(parameter, value):
            return f"can never be {value!r}: {problem}."
    return None


def _value_problem(parameter: Parameter, value: Value) -> str | None:
    if parameter.kind in NUMBERS and not _is_number(value):
        return "it should be a number, without quotes"
    if parameter.kind is Kind.FLAG and not isinstance(value, bool):
        return "it should be true or false"
    if parameter.kind is Kind.TEXT and not isinstance(value, str):
        return "it should be text, in quotes"
    if parameter.members:
        labels = parameter.choices.values()
        is_member = any(map(OneOf((value,)).holds, labels))
        return None if is_member else f"it should be one of {', '.join(labels)}"
    try:
        parameter.load(value)
    except InvalidValueError as error:
        return str(error)
    return None


def _exclusive(first: Rules, second: Rules) -> bool:
    """Whether no call can match both."""
    for name, condition in first.when.items():
        other = second.when.get(name)
        if other and isinstance(condition, OneOf) and not any(map(other.holds, condition.values)):
            return True
    return False
