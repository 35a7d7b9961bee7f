"""Words that negate a request, exclude from it, or make it wait for something."""

from collections.abc import Iterator

from routing.actions.model import Effect
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.accounting.neighbours import Neighbours
from routing.interpretation.language import vocabulary
from routing.interpretation.language.vocabulary import (
    AUXILIARIES,
    CONDITIONS,
    DEGREES,
    EXCLUSIONS,
    GRAMMAR,
    LIMITS,
    NEGATIONS,
)
from routing.interpretation.language.words import stem, stems, words_of
from routing.interpretation.values import TEMPORAL

_ASKS_WHETHER = frozenset(stems("check see know me ask wonder confirm verify tell"))


def limited(text: Neighbours) -> Iterator[int]:
    """Each such word, and the rest of its clause up to the next value."""
    governs = False
    for index in range(len(text.words)):
        goes_on = governs and text.is_in_clause(index - 1, index) and not text.is_value(index)
        governs = goes_on or _limits(text, index)
        if governs:
            yield index


def excluded(text: Neighbours) -> Iterator[Parameter]:
    """The parameters whose values the message rules out, as in "all but Germany"."""
    for index, word in enumerate(text.words):
        is_bound = word.lower == "than" and text.lower(index - 1) not in ("other", "rather")
        narrows = word.lower in ("isn't", "aren't") and text.lower(index - 1) in ("that", "which")
        rules_out = narrows or (word.lower in EXCLUSIONS | {"not"} and not is_bound)
        if word.lower == "but" and text.lower(index - 1) in ("all", "everything", "everyone"):
            rules_out = text.owners[index] is None
        elif rules_out:
            rules_out = _limits(text, index)
        after = text.next_content(index) if rules_out else None
        owner = None if after is None else text.owners[after]
        if owner and not _is_replaced(text, index, owner):
            yield owner


def _is_replaced(text: Neighbours, index: int, parameter: Parameter) -> bool:
    """Whether the action puts one thing in another's place: "use b instead of a" gives both."""
    start = index - 1 if text.lower(index) == "than" else index
    if text.lower(start) not in ("instead", "rather") or not text.is_value(start - 1):
        return False
    twin = text.owners[start - 1]
    has_twin = twin is not None and twin is not parameter and twin.kind is parameter.kind
    return has_twin and "from" in vocabulary.leads(text.grounded.action, parameter)


def _limits(text: Neighbours, index: int) -> bool:
    """Whether the word negates, excludes or makes a condition of something in the request."""
    word = text.words[index]
    if word.lower not in LIMITS or text.owners[index]:
        return False
    if stem(word.lower) in stems(text.grounded.action.name):
        return False
    if leads_its_time(text, index):
        return False
    if word.lower in CONDITIONS:
        asks_when = word.lower == "when" and text.lower(index + 1) in AUXILIARIES
        asks_whether = word.lower == "if" and stem(text.lower(index - 1)) in _ASKS_WHETHER
        is_polite = word.lower == "if" and text.lower(index + 1) in ("you", "possible")
        return not (asks_when or asks_whether or is_polite or _is_the_authors(text, index))
    if word.lower in DEGREES and word.clause in text.stories:
        return word.clause > min(text.asking) or not text.is_in_clause(index - 1, index)
    is_read = text.grounded.action.effect is Effect.READ
    if word.lower in NEGATIONS and word.clause < min(text.asking, default=0) and is_read:
        return False  # "Don't touch it, just show me the logs."
    if word.lower in NEGATIONS and word.clause < min(text.asking, default=0):
        # "It isn't responding" tells a story, and "no," opens a correction.
        return not text.is_in_clause(index - 1, index) and text.is_in_clause(index + 1, index)
    return not (_is_the_authors(text, index) or _turns_off_a_flag(text, index))


def leads_its_time(text: Neighbours, index: int) -> bool:
    """Whether a time that is a value follows, and its parameter is declared with this word."""
    owner = text.owners[index + 1] if text.is_value(index + 1) else None
    if owner is None or owner.kind not in (*TEMPORAL, Kind.DURATION):
        return False
    if not any(text.declared.has(w.bare) for w in text.words[:index] if w.lower not in GRAMMAR):
        return False  # Ahead of the request it may put that off: "hold off until 5pm: …"
    word = "until" if text.lower(index) in ("till", "til") else text.lower(index)
    is_described = word in words_of(f"{owner.name} {owner.description}").split()
    lead = f"{word} {{{owner.name}}}"
    return is_described or any(lead in example for example in text.grounded.action.examples)


def _is_the_authors(text: Neighbours, index: int) -> bool:
    """Whether an example has this word and the next."""
    pair = f"{text.lower(index)} {text.lower(index + 1)}".strip()
    return any(f" {pair} " in f" {e.lower().rstrip('?.')} " for e in text.grounded.action.examples)


def _turns_off_a_flag(text: Neighbours, index: int) -> bool:
    after = text.next_content(index)
    for parameter in text.grounded.action.parameters:
        if parameter.kind is Kind.FLAG and after is not None:
            value = text.grounded.typed.get(parameter.name, parameter.default)
            is_off = value in ("no", False)
            if is_off and stem(text.lower(after)) in vocabulary.parameter_stems(parameter):
                return True
    return False
