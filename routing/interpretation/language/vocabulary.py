"""Which words say nothing that a call could leave out. Any other word has to be accounted for.

The lists here are the closed classes of English. `wording.txt` has the open ones, verbs above all,
and `python -m training.wording` learns it.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA

from routing.actions.model import EXAMPLE_MARK, Action
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.language.words import stem, stems, words_of

WORDING_FILE = Path(__file__).with_name("wording.txt")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PLACES = word_set("in on at for of from to into onto by with against under")
"""Prepositions after which a name is expected."""
ARTICLES = word_set("a an the my our your his her their its this that these those any some")
PRONOUNS = word_set("it this that them him her these those he she they there one")
JOINERS = word_set("and or then plus but & +")
COURTESY = word_set("please pls plz kindly thanks thx ty tia cheers asap")
AUXILIARIES = word_set(
    "is are was were be been being am has have had do does did can could will would may might "
    "shall should must"
)
GRAMMAR = (
    PLACES
    | ARTICLES
    | PRONOUNS
    | JOINERS
    | COURTESY
    | AUXILIARIES
    | word_set(
        "i me we us you u i'm i'd i'll i've we're we'd we'll we've you're they're he's she's it's "
        "that's there's here's let's what's who's how's where's whats im what which who whose how "
        "why where whether as so up down out off over about back now here just also too again "
        "they've you've still yet right currently today anyone anything someone something because "
        "since thank hi hey hello yo ok okay sorry oops hmm hm ugh oof yikes wow lol btw fyi "
        "whom yep yeah cool quick quickly"
    )
)

NEGATIONS = word_set(
    "not no never nor dont don't doesn't didn't isn't aren't wasn't can't cannot won't "
    "shouldn't mustn't couldn't wouldn't hasn't haven't"
)
EXCLUSIONS = word_set(
    "except excepting excluding exclude excl without w/o besides minus sans barring ignoring "
    "omitting skipping outside apart aside than instead non"
)
CONDITIONS = word_set(
    "when whenever once if unless after before until till til while soon provided"
)
DEGREES = word_set("half halve twice double triple dry simulate pretend preview partially later")
LIMITS = NEGATIONS | EXCLUSIONS | CONDITIONS | DEGREES
"""Words that change what the rest of a request means."""
NO_NAMES = GRAMMAR | LIMITS
"""Words that are never taken for a value."""
RELATIVES = word_set(
    "by more less fewer another extra additional over under above below least most up down add "
    "remove plus per first + < > <= >="
)
"""Words that make the number beside them a change or a bound."""

LOOKS = word_set("check show see look give get tell")
"""Verbs that ask for any read."""
PEOPLE = frozenset(stems("user username member person assignee who login account owner"))
_DIRECTIONS = {
    "from": word_set("from source src origin old"),
    "to": word_set("to target destination dest dst"),
}
_ID_MARK = re.compile(r"[\d@#/]|\w[-_.:]\w")
_ID = re.compile(r"(?=.*(?:\d|\w[-_./:@]\w|^[@#/]))[\w@#/~.][\w@#/~.:+='%?&-]*")
_PROSE = frozenset(
    stems(
        "title text message reason note query comment body summary description details subject "
        "content expression statement sql command question announcement why say says said"
    )
)


@cache
def _learnt() -> frozenset[str]:
    return word_set(WORDING_FILE.read_text(encoding="utf-8"))


def is_wording(word: str) -> bool:
    """Whether a lower-case word is English that requests use only to phrase themselves."""
    return word in GRAMMAR or word in LOOKS or (word in _learnt() and word not in LIMITS)


def is_phrase(word: str) -> bool:
    """Whether a hyphenated word is English, as "dry-run" and "right-now" are, and so no id."""
    parts = word.lower().split("-")
    is_joined = len(parts) > 1 and all(part.isalpha() for part in parts)
    return is_joined and (parts[0] in LIMITS or GRAMMAR.issuperset(parts))


def may_hold_id(text: str) -> bool:
    """A cheap test that every text passes if one of its words `is_id`."""
    return bool(_ID_MARK.search(text))


def is_id(word: str) -> bool:
    """Whether a word is shaped as no English one is, like `web-3`, `v1.4.2` or `fix/login`."""
    return bool(_ID.fullmatch(word)) and not is_phrase(word)


def is_slip(typed: str, meant: str) -> bool:
    """One slip of the finger. Digits are never slips, and short words only swap two letters."""
    if not typed.isalpha() or typed[0] != meant[0] or OSA.distance(typed, meant) != 1:
        return False
    return len(meant) >= (4 if sorted(typed) == sorted(meant) else 5)


def is_shortening(typed: str, meant: str) -> bool:
    """Its first letters, as "prod" is, or its consonants in their order, as "stg" is."""
    if len(typed) >= 3 and meant.startswith(typed):
        return True
    if len(typed) < 2 or typed[0] != meant[0] or re.search("[aeiou]", typed[1:]):
        return False
    letters = iter(meant)
    return all(letter in letters for letter in typed)


def is_prose(parameter: Parameter) -> bool:
    """Whether a parameter takes sentences, such as a comment, and not a name."""
    if parameter.kind is not Kind.TEXT or parameter.live or parameter.has_pattern:
        return False
    opening = stems(parameter.description)[:4]
    named = stems(parameter.name)[-1:]
    return not _PROSE.isdisjoint(named) or ("nam" not in opening and not _PROSE.isdisjoint(opening))


@dataclass(frozen=True)
class ActionWords:
    """The stems of the words with which an author describes an action."""

    verbs: frozenset[str]
    """Those of its name, and the first of each example."""
    asking: frozenset[str]
    """Those of its name and its examples: the ways to ask for it."""
    described: frozenset[str]
    """Those of its name, description and parameters. Unlike examples, these hold no values."""
    everything: frozenset[str]
    spellings: tuple[str, ...]

    def has(self, word: str) -> bool:
        """Whether the author uses this word, or one that it is a slip or a shortening of."""
        parts = stems(word)
        if stem(word.replace("-", "")) in self.everything:
            return True
        if parts and self.everything.issuperset(parts):
            return True
        near = process.extract(word, self.spellings, scorer=OSA.distance, score_cutoff=1)
        if any(is_slip(word, meant) for meant, _, _ in near):
            return True
        return len(word) >= 3 and any(is_shortening(word, meant) for meant in self.spellings)


@lru_cache(256)
def declared(action: Action) -> ActionWords:
    asking = " ".join([action.name, *(EXAMPLE_MARK.sub(" ", e) for e in action.examples)])
    # Later sentences of a description say what the action doesn't do.
    texts = [action.name, action.summary]
    for parameter in action.parameters:
        texts += [parameter.name, parameter.description.partition(". ")[0]]
    # "on-call" is written "oncall" too.
    texts += [word.replace("-", "") for word in re.findall(r"\w+-\w+", " ".join([asking, *texts]))]
    everything = " ".join([asking, *texts])
    spellings = {word for word in words_of(everything).split() if word.isalpha()}
    opening = [example.partition(" ")[0] for example in action.examples if example[:1] != "{"]
    verbs = [
        word for word in [*words_of(action.name).split(), *opening] if word.lower() not in GRAMMAR
    ]
    return ActionWords(
        verbs=frozenset(stems(" ".join(verbs))),
        asking=frozenset(stems(asking)),
        described=frozenset(stems(" ".join(texts))),
        everything=frozenset(stems(everything)),
        spellings=tuple(spellings),
    )


def leads(action: Action, parameter: Parameter) -> set[str]:
    """The prepositions that the author puts before a parameter's value."""
    phrasings = " ".join([action.name, *action.examples]).lower()
    name = re.escape(parameter.name.lower())
    found = set(re.findall(rf"(\w+)(?: (?:the )?\{{{name}\}}|-{name}\b)", phrasings))
    own = set(words_of(parameter.name).split())
    found |= {lead for lead, names in _DIRECTIONS.items() if own & names}
    return found & PLACES


def names_a_person(parameter: Parameter) -> bool:
    return parameter.kind is Kind.USER or not PEOPLE.isdisjoint(stems(parameter.name))


def parameter_stems(parameter: Parameter) -> frozenset[str]:
    """The words of a parameter's name and description, less mere grammar."""
    words = words_of(f"{parameter.name} {parameter.description}").split()
    return frozenset(stems(" ".join(word for word in words if word not in NO_NAMES)))
