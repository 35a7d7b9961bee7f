"""Exact commands: an action's name, then only values that bind. They never reach a model."""

import re
from collections.abc import Sequence

from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.errors import InvalidValueError, did_you_mean
from routing.interpretation.reading import Reading, Typed
from routing.interpretation.values import could_be
from routing.text import QUOTED, unquote

_TOKEN = re.compile(rf"(?:[\w-]+=)?(?:{QUOTED.pattern})(?!\S)|\S+", re.DOTALL)
_NAMED = re.compile(r"(?:--)?([A-Za-z_][\w-]*)=(.*)", re.DOTALL)
_BARE_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?[.,;:!?]*")
_GRAMMAR_WORDS = (
    "a an the this that it my our your me is are was were be isn't has have does doesn't did "
    "didn't don't dont not no never yet to from in into on at for with of as by and or but if "
    "when then please pls thanks now again instead help failed fails broken broke works worked"
)
_GRAMMAR = frozenset(_GRAMMAR_WORDS.split())
"""Words that make a sentence of what follows the name. To mean one as a value, quote it."""


def canonical(name: str) -> str:
    """Phones capitalise the first word, and Python has taught people underscores."""
    return name.lower().replace("_", "-")


def named_action(catalog: Catalog, text: str) -> Action | None:
    return catalog.get(canonical(text.partition(" ")[0]))


def is_command(catalog: Catalog, text: str) -> bool:
    """Whether a message is meant as a command, well formed or not."""
    action = named_action(catalog, text)
    return action is not None and ("-" in action.name or read_exact(catalog, text) is not None)


def read_exact(catalog: Catalog, text: str) -> Reading | None:
    """The command that a chat message spells out, if it can't be taken for prose."""
    if (action := named_action(catalog, text)) is None:
        return None
    tokens = [match[0] for match in _TOKEN.finditer(text)][1:]
    bare = [token for token in tokens if not _NAMED.fullmatch(token) and unquote(token) == token]
    if "-" not in action.name and any(_BARE_WORD.fullmatch(token) for token in bare):
        return None
    if any(_is_prose(token) or canonical(token) == action.name for token in bare):
        return None
    try:
        typed = assign(action, tokens, quoted=True)
    except InvalidValueError:
        return None
    loose = [p for p in action.parameters if typed.get(p.name) in bare]
    if not all(could_be(parameter, typed[parameter.name]) for parameter in loose):
        return None
    if any(p.kind is Kind.TEXT and str(typed[p.name]).lower() in _GRAMMAR for p in loose):
        return None
    return Reading(action.name, typed, candidates=(action.name,))


def _is_prose(token: str) -> bool:
    """Whether it has a sentence's punctuation or a stray quote, or is written as an option."""
    return bool(token.strip(".") and re.search(r"""[?!,.;:]$|^["'`=]|^--?[A-Za-z]""", token))


def assign(action: Action, tokens: Sequence[str], *, quoted: bool) -> dict[str, Typed]:
    """Bind `name=value` tokens by name, and the rest in order to the parameters left."""
    names = {canonical(parameter.name): parameter.name for parameter in action.parameters}
    typed: dict[str, Typed] = {}
    loose = []
    for token in tokens:
        if not (match := _NAMED.fullmatch(token)):
            loose.append(unquote(token) if quoted else token)
        elif (name := names.get(canonical(match[1]))) is None:
            nearest = did_you_mean(match[1], names.values())
            raise InvalidValueError(
                f"{action.name} has no parameter {match[1]}.{nearest}"
                " To give a value that holds =, put its name first."
            )
        elif name in typed:
            raise InvalidValueError(f"{name} is given twice.")
        else:
            typed[name] = unquote(match[2]) if quoted else match[2]
    left = [name for name in names.values() if name not in typed]
    if len(loose) > len(left):
        takes = ", ".join(names.values()) or "no values"
        raise InvalidValueError(f"Too many values: {action.name} takes {takes}.")
    return typed | dict(zip(left, loose, strict=False))
