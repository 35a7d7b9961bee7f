"""Of a parameter with very many members, the head sees only those that a message may mean."""

from dataclasses import replace

import numpy as np

from routing.actions.model import Action
from routing.actions.parameters import Parameter
from routing.classifiers.local.inputs import Array, items_of
from routing.classifiers.local.network import EncodedAction, EncodedMessage, unit
from routing.interpretation.language.members import member_names
from routing.interpretation.language.vocabulary import is_wording
from routing.interpretation.language.words import split_words

MOST_MEMBERS = 24


def is_crowded(action: Action) -> bool:
    return any(len(parameter.members) > MOST_MEMBERS for parameter in action.parameters)


class Crowd:
    """A crowded action, ready to be cut down for each message. Numbers are those of its items."""

    def __init__(self, action: Action, declared: EncodedAction) -> None:
        self._action = action
        self._declared = declared
        self._items = items_of(action)
        self._members: dict[Parameter, dict[str, int]] = {p: {} for p in action.parameters}
        for number, item in enumerate(self._items):
            if item.parameter and item.member is not None:
                self._members[item.parameter][item.parameter.choices[item.member]] = number
        self._owners = declared.words[:, -1] - 1
        self._directions = unit(
            np.add.reduceat(declared.states, np.unique(self._owners, return_index=True)[1])
        )
        self._is_word = declared.words[:, 0] > 0
        self._word_counts = np.bincount(self._owners, self._is_word).clip(min=1)

    def thinned(self, message: EncodedMessage) -> tuple[Action, EncodedAction]:
        """A stand-in for the action that has few members, and what that declares."""
        likeness = self._likeness(message)
        words = split_words(message.text)
        kept = np.ones(len(self._items), dtype=bool)
        parameters = []
        for parameter, members in self._members.items():
            if len(members) > MOST_MEMBERS:
                numbers = np.array([*members.values()])
                mentions = list(member_names(parameter).mentions(message.text, words))
                # Beside a member that is named, those with names like it only sow doubt.
                is_named = any(
                    not is_wording(message.text[m.start : m.end].lower()) for m in mentions
                )
                nearest = 0 if is_named else MOST_MEMBERS
                kept[numbers[np.argsort(-likeness[numbers])[nearest:]]] = False
                kept[[members[mention.member] for mention in mentions]] = True
                names = (str(self._items[number].member) for number in numbers[kept[numbers]])
                parameter = replace(parameter, members={n: parameter.members[n] for n in names})
            parameters.append(parameter)
        return replace(self._action, parameters=tuple(parameters)), self._only(kept)

    def _likeness(self, message: EncodedMessage) -> Array:
        """For each item, its cosine with the message plus the share of its words found there."""
        is_said = np.isin(self._declared.words[:, 0], message.tokens.keys[:, 0]) & self._is_word
        shares = np.bincount(self._owners, is_said) / self._word_counts
        return np.asarray(shares + np.einsum("id,d->i", self._directions, message.direction))

    def _only(self, kept: Array) -> EncodedAction:
        renumbered = np.cumsum(kept) - 1
        tokens = np.flatnonzero(kept[self._owners])
        layout, words = self._declared.layout[kept], self._declared.words[tokens]
        layout[:, -1] = renumbered[layout[:, -1]]
        words[:, -1] = renumbered[self._owners[tokens]] + 1
        return self._declared._replace(
            states=self._declared.states[tokens], words=words, layout=layout
        )
