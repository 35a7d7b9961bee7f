"""Free text, such as a comment: it is kept whole, and nothing in it is read as a request."""

import re
from dataclasses import dataclass, replace

from routing.actions.model import Action
from routing.interpretation.language.vocabulary import GRAMMAR, declared, is_prose
from routing.interpretation.reading import Reading
from routing.text import QUOTED

_COLON = re.compile(rf"{QUOTED.pattern}|(?P<colon>:\s+)", re.DOTALL)
_STAND_IN = "some problem with it"
_LEAST_WORDS = 2


@dataclass(frozen=True)
class Introduced:
    """A message of the form `head: text`."""

    head: str
    text: str

    @property
    def masked(self) -> str:
        """The message with harmless words in place of the text, to classify by its head alone."""
        return f'{self.head}"{_STAND_IN}"'

    def unmask(self, reading: Reading, action: Action) -> Reading | None:
        """The reading of `masked` with the text put back, if free text took its place."""
        own_words = [word for word in self.head.lower().split() if word not in GRAMMAR]
        if not any(declared(action).has(word.strip(":")) for word in own_words):
            return None
        for parameter in filter(is_prose, action.parameters):
            if reading.typed.get(parameter.name) == _STAND_IN:
                return replace(reading, typed={**reading.typed, parameter.name: self.text})
        return None


def introduced(message: str) -> Introduced | None:
    colon = next((match for match in _COLON.finditer(message) if match["colon"]), None)
    if colon is None:
        return None
    text = message[colon.end() :]
    if len(text.split()) < _LEAST_WORDS or QUOTED.match(text):
        return None
    return Introduced(message[: colon.end()], text)


def prose_values(action: Action, reading: Reading) -> list[str]:
    values = (reading.typed.get(p.name) for p in action.parameters if is_prose(p))
    return [value for value in values if isinstance(value, str)]
