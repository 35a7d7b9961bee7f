"""A list as cards that fit a message, with buttons between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from adapters.cards.model import Button, Card, Code, Line

ROWS = 8
"""Each may have a button, and a card takes ten."""
_CHARACTERS = 2_200
_OTHER_PART = 25
"""About what a time, a name or a link takes."""


@dataclass(frozen=True)
class Row:
    line: Line
    button: Button | None = None

    @cached_property
    def size(self) -> int:
        texts = (part.code if isinstance(part, Code) else part for part in self.line)
        return sum(len(text) if isinstance(text, str) else _OTHER_PART for text in texts)


def paged(title: str, verb: str, rows: Sequence[Row], page: int, *footer: Line) -> Card:
    """One page, from 1. `verb` starts the controls that lead to the others."""
    pages = _pages(rows)
    page = min(max(page, 1), len(pages))
    shown = pages[page - 1]
    buttons = [row.button for row in shown if row.button]
    if page > 1:
        buttons.append(Button("Previous", f"{verb}:{page - 1}"))
    if page < len(pages):
        buttons.append(Button("Next", f"{verb}:{page + 1}"))
    if len(pages) > 1:
        title = f"{title} ({page} of {len(pages)})"
    return Card(title, lines=(*(row.line for row in shown), *footer), buttons=tuple(buttons))


def _pages(rows: Sequence[Row]) -> list[list[Row]]:
    pages: list[list[Row]] = [[]]
    used = 0
    for row in rows:
        if len(pages[-1]) == ROWS or (used and used + row.size > _CHARACTERS):
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += row.size
    return pages
