"""A labelled message, and edits of its text that keep the labels true."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

Mark = tuple[str, str | None, int, int]
"""A parameter, the member that the words imply if they aren't copied, and their offsets."""


@dataclass(frozen=True)
class Sample:
    text: str
    about: str | None
    kind: str
    values: Mapping[str, Any] = field(default_factory=dict)
    marks: tuple[Mark, ...] = ()
    strays: tuple[tuple[int, int], ...] = ()
    """The offsets of values for which the action has no place. They are set after every edit."""

    @property
    def end(self) -> int:
        """Where words can be added: before the closing punctuation, and after every value."""
        return max([len(self.text.rstrip(".?!")), *(mark[3] for mark in self.marks)])

    @property
    def ends_in_text(self) -> bool:
        """Whether words added at the end would read as more of a free text."""
        return any(
            member is None and end == self.end and self.text.count(" ", start, end) > 1
            for _, member, start, end in self.marks
        )

    def edited(self, start: int, end: int, words: str) -> "Sample":
        """With these words in place of a stretch. Marks move with their text."""
        shift = len(words) - (end - start)
        marks = tuple(
            (name, member, first + shift * (first >= end), last + shift * (last > start))
            for name, member, first, last in self.marks
        )
        return replace(self, text=self.text[:start] + words + self.text[end:], marks=marks)

    def after(self, words: str) -> "Sample":
        return self.edited(0, 0, words)

    def before(self, words: str) -> "Sample":
        """With these words in place of its closing punctuation."""
        return self.edited(self.end, len(self.text), words)

    def without(self, name: str) -> "Sample":
        """With the same text, in which nothing gives this parameter."""
        values = {other: value for other, value in self.values.items() if other != name}
        return replace(self, values=values, marks=tuple(m for m in self.marks if m[0] != name))

    def with_value(self, name: str, value: str, place: tuple[int, int], frame: str) -> "Sample":
        """With `frame` in that place, and the parameter's value where the frame has `SLOT`."""
        edited = self.without(name).edited(*place, frame.replace(SLOT, value))
        start = place[0] + frame.index(SLOT)
        marks = (*edited.marks, (name, None, start, start + len(value)))
        return replace(edited, values={**self.values, name: value}, marks=marks)


SLOT = "\0"
