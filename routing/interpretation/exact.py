"""Exact commands: an action's name, then only values that bind. They never reach a model."""

import re
from collections.abc import Sequence

from routing.actions.catalog import Catalog
from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.errors import InvalidValueError, did_you_mean
from routing.interpretation.language.vocabulary import (
    ARTICLES,
    COURTESY,
    JOINERS,
    NEGATIONS,
    PLACES,
    PRONOUNS,
    is_id,
    is_phrase,
)
from routing.interpretation.reading import Reading, Typed
from routing.interpretation.values import could_be
from routing.text import QUOTED, normalise, unquote
from routing.times.pieces import may_name_time

_TOKEN = re.compile(rf"(?:[\w-]+[=:])?(?:{QUOTED.pattern})[,;]?(?!\S)|\S+", re.DOTALL)
_NAMED = re.compile(r"(?:--)?([A-Za-z_][\w-]*)=(?!=*$)(.*)", re.DOTALL)
"""Nothing but more of them after an `=` makes it a value's own, as in Base64."""
_BARE_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?[.,;:!?]*")
_OTHER_WORDS = (
    "it me is are was were be has have does did as if when now yet again instead help failed fails "
    "broken broke works worked"
)
_SENTENCE_WORDS = ARTICLES | PLACES | JOINERS | NEGATIONS | COURTESY | set(_OTHER_WORDS.split())
"""Words that make a sentence of what follows the name. To mean one as a value, quote it."""


def canonical(name: str) -> str:
    """Phones capitalise the first word, and Python has taught people underscores."""
    return name.lower().replace("_", "-")


def named_action(catalog: Catalog, text: str) -> Action | None:
    return catalog.get(canonical(re.split(r"\s", text, maxsplit=1)[0]))


def is_command(catalog: Catalog, text: str) -> bool:
    """Whether a message is meant as a command, well formed or not."""
    action = named_action(catalog, text)
    return action is not None and ("-" in action.name or read_exact(catalog, text) is not None)


def read_exact(catalog: Catalog, text: str) -> Reading | None:
    """The command that a chat message spells out, if it can't be taken for prose."""
    if (action := named_action(catalog, text)) is None:
        return None
    tokens = _tokens(action, text)
    bare = [token for token in tokens if not _NAMED.fullmatch(token) and unquote(token) == token]
    if "-" not in action.name and not all(map(_is_plainly_a_value, bare)):
        return None
    if any(_is_of_a_sentence(token) or canonical(token) == action.name for token in bare):
        return None
    if text.endswith(",") or any(token.endswith((",", ";")) for token in tokens[:-1]):
        return None
    try:
        typed = assign(action, tokens, quoted=True)
    except InvalidValueError:
        return None
    loose = [p for p in action.parameters if typed.get(p.name) in bare]
    if not all(could_be(parameter, typed[parameter.name]) for parameter in loose):
        return None
    texts = [str(typed[p.name]) for p in loose if p.kind is Kind.TEXT]
    if any(each.lower() in _SENTENCE_WORDS or _is_several(each) for each in texts):
        return None
    return Reading(action.name, typed, candidates=(action.name,))


def is_literal(text: str, command: Reading) -> bool:
    """Whether an exact command has no time and no pronoun, so that no other reader changes it."""
    words = (word for value in command.typed.values() for word in str(value).lower().split())
    return PRONOUNS.isdisjoint(words) and not may_name_time(normalise(text))


def _tokens(action: Action, text: str) -> list[str]:
    """The tokens after the name. `site:lab` is `site=lab`, and a comma may part two of those."""
    names = {canonical(parameter.name) for parameter in action.parameters}
    tokens: list[str] = []
    for match in list(_TOKEN.finditer(text))[1:]:
        token = match[0]
        label, _, value = token.partition(":")
        if value and not value.startswith("//") and canonical(label) in names:
            token = f"{label}={value}"
        if tokens and _NAMED.fullmatch(token) and _NAMED.fullmatch(tokens[-1]):
            tokens[-1] = re.sub(r"[,;]$", "", tokens[-1])
        tokens.append(token)
    return tokens


def _is_several(text: str) -> bool:
    """As `node-1,node-2` is."""
    return "," in text and "=" not in text and all(map(is_id, text.split(",")))


def _is_plainly_a_value(token: str) -> bool:
    """After a one-word name, a word, an emoji or a `<placeholder>` is more likely a remark."""
    if token in (".", "..", "/", "*", "~"):
        return True
    is_remark = _BARE_WORD.fullmatch(token) or is_phrase(token) or re.fullmatch(r"<\w+>", token)
    return not is_remark and any(character.isalnum() for character in token)


def _is_of_a_sentence(token: str) -> bool:
    """Whether it has a sentence's punctuation or a stray quote, or is written as an option."""
    return bool(
        token.strip(".") and re.search(r"""(?:[?!,;:]|(?<![./])\.+)$|^["'`=]|^--?[A-Za-z]""", token)
    )


def assign(action: Action, tokens: Sequence[str], *, quoted: bool) -> dict[str, Typed]:
    """Bind `name=value` tokens by name, and the rest in order to the parameters left."""
    names = {canonical(parameter.name): parameter.name for parameter in action.parameters}
    typed: dict[str, Typed] = {}
    loose = []
    for token in tokens:
        if token.endswith("=") and (name := names.get(canonical(token[:-1]))):
            typed[name] = ""
        elif not (match := _NAMED.fullmatch(token)):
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
