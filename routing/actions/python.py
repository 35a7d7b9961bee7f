"""Actions written as Python functions: the signature is the schema."""

import inspect
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from types import ModuleType, SimpleNamespace
from typing import Annotated, Any, Literal, TypeVar, cast

import docstring_parser
from pydantic.fields import FieldInfo

from routing.actions.choices import Choices, LiveValues
from routing.actions.model import Action, Context, Effect, Logins
from routing.actions.parameters import REQUIRED, Parameter, parameter, unwrap
from routing.actions.workers import Resource, Workers
from routing.errors import SetupError

F = TypeVar("F", bound=Callable[..., Any])
_MARK = "__sayso_action__"


@dataclass(frozen=True)
class _Declared:
    effect: Effect
    name: str
    examples: tuple[str, ...]
    modes: tuple[str, ...] | None
    private: bool | None
    exclusive: bool


def _with_usage(decorator: F) -> F:
    """Explains a bare `@action`, and leaves the signature strict for type checkers."""

    @wraps(decorator)
    def checked(*values: Any, **options: Any) -> Any:
        if values or "effect" not in options:
            raise TypeError('write @action(effect="read"), or "write" or "destructive".')
        return decorator(**options)

    return cast(F, checked)


@_with_usage
def action(
    *,
    effect: Literal["read", "write", "destructive"],
    examples: Sequence[str] = (),
    modes: Sequence[str] | None = None,
    private: bool | None = None,
    exclusive: bool = False,
    name: str | None = None,
) -> Callable[[F], F]:
    """Mark a function as an action. It stays callable as it was."""

    def mark(function: F) -> F:
        called = name or function.__name__.replace("_", "-")
        if effect not in tuple(Effect):
            raise SetupError(f"Action {called}: effect must be read, write or destructive.")
        if isinstance(examples, str):
            raise SetupError(f"Action {called}: examples must be a list of strings.")
        declared = _Declared(
            effect=Effect(effect),
            name=called,
            examples=tuple(examples),
            modes=None if modes is None else tuple(modes),
            private=private,
            exclusive=exclusive,
        )
        setattr(function, _MARK, declared)
        return function

    return mark


def functions_in(module: ModuleType) -> Iterator[Callable[..., Any]]:
    """The functions of a module that are marked with `@action`."""
    return (f for f in vars(module).values() if isinstance(getattr(f, _MARK, None), _Declared))


class PythonSource:
    """Turns marked functions into actions that run on the given workers."""

    def __init__(self, workers: Workers | None = None, logins: Logins | None = None) -> None:
        self._logins = logins or {}
        self._workers = workers or Workers()
        self._lists: dict[Choices, LiveValues] = {}

    def action(self, function: Callable[..., Any]) -> Action:
        declared: _Declared = getattr(function, _MARK)
        docstring = docstring_parser.parse(inspect.getdoc(function) or "")
        described = {p.arg_name: p.description or "" for p in docstring.params}
        try:
            if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
                raise SetupError("it yields. Return a result, and use Context.progress on the way.")
            hints = _hints(function)
            resources = self._resources(hints)
            contexts = [name for name, hint in hints.items() if unwrap(hint)[0] is Context]
            parameters = tuple(
                self._parameter(formal, hints.get(name), described.get(name, ""))
                for name, formal in inspect.signature(function).parameters.items()
                if name not in resources and name not in contexts
            )
        except SetupError as error:
            raise SetupError(f"Action {declared.name}: {error}") from None

        async def run(arguments: Mapping[str, Any], context: Context) -> Any:
            given = {**arguments, **{n: replace(context, logins=self._logins) for n in contexts}}
            return await self._workers.call(function, given, resources, to_the_end=True)

        return Action(
            description=" ".join((docstring.description or "").split()),
            parameters=parameters,
            run=run,
            cancellable=inspect.iscoroutinefunction(function),
            **vars(declared),
        )

    def _parameter(self, formal: inspect.Parameter, hint: Any, description: str) -> Parameter:
        if formal.kind not in (formal.POSITIONAL_OR_KEYWORD, formal.KEYWORD_ONLY):
            raise SetupError(
                f"parameter {formal.name} can't be passed by name. Make it a plain one."
            )
        if hint is None:
            raise SetupError(f"parameter {formal.name} has no type. Annotate it.")
        default = REQUIRED if formal.default is formal.empty else formal.default
        if isinstance(default, Choices | Resource):
            form = f"Annotated[TYPE, {type(default).__name__}(...)]"
            raise SetupError(f"parameter {formal.name} should be typed {form}, with no default.")
        if isinstance(default, FieldInfo):
            hint, default = Annotated[hint, default], REQUIRED
        live = None
        for note in unwrap(hint)[1]:
            if isinstance(note, Choices):
                live = self._live(note)
            elif isinstance(note, FieldInfo):
                description = description or note.description or ""
                if note.default_factory not in (None, list, set, frozenset):
                    fix = "Default to None, and work the value out in the action."
                    raise SetupError(f"parameter {formal.name} has a default_factory. {fix}")
                if default is REQUIRED and not note.is_required():
                    default = note.get_default(call_default_factory=True)
        return parameter(formal.name, " ".join(description.split()), hint, default, live)

    def _live(self, choices: Choices) -> LiveValues:
        if not callable(choices.source):
            raise SetupError("Choices takes a function, uncalled. For a fixed list, use Literal.")
        if choices not in self._lists:
            hints = _hints(choices.source) if inspect.isfunction(choices.source) else {}
            resources = self._resources(hints)
            needs = [name for name in _required(choices.source) if name not in resources]

            async def fetch(given: Mapping[str, Any]) -> Any:
                arguments = {name: given[name] for name in needs}
                return await self._workers.call(choices.source, arguments, resources)

            self._lists[choices] = LiveValues(fetch, choices.cache_seconds, needs)
        return self._lists[choices]

    def _resources(self, hints: Mapping[str, Any]) -> dict[str, Resource]:
        found = {
            name: note
            for name, hint in hints.items()
            for note in unwrap(hint)[1]
            if isinstance(note, Resource)
        }
        self._workers.declared.extend(found.values())
        return found


def _required(function: Callable[..., Any]) -> list[str]:
    try:
        # Not through a decorator, which may supply what the function inside it requires.
        formals = inspect.signature(function, follow_wrapped=False).parameters.values()
    except ValueError:  # Some built-in functions have no signature.
        return []
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return [f.name for f in formals if f.kind in named and f.default is f.empty]


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    try:
        # Never the result's type, which may be imported only under TYPE_CHECKING.
        written = {k: v for k, v in inspect.get_annotations(function).items() if k != "return"}
        names = getattr(inspect.unwrap(function), "__globals__", {})
        holder = SimpleNamespace(__annotations__=written)
        return typing.get_type_hints(holder, names, include_extras=True)
    except Exception as error:
        fix = "Import it" if isinstance(error, NameError) else "Correct it"
        raise SetupError(f"a type annotation can't be read ({error}). {fix}.") from None
