"""Finding, in the audit trail, the calls that a question means and that its place may see."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field

from routing.actions.catalog import Catalog
from routing.actions.model import Action, Effect
from routing.errors import UnreadableRecordError
from routing.history.periods import Period
from routing.history.questions import APPROVED, CHANGED
from routing.interpretation.language.words import stem, stems
from routing.interpretation.values import show
from routing.people import DIRECT, Origin
from routing.store.audit import Audit, Entry
from routing.store.audit_index import OutOfTimeError

PAGE = 10
SEARCH_SECONDS = 0.5
"""How long a page may take. The asker is told how far back it got."""
_RUN = ("started", "finished", "failed", "interrupted")
_LISTED = (*_RUN, "scheduled", "cancelled", "stopped", "denied")
_LATEST_END_SECONDS = 86_400


@dataclass(frozen=True)
class Search:
    """Kept, for a day, for the button that leads to its next page."""

    actions: tuple[str, ...] = ()
    words: tuple[str, ...] = field(default=(), repr=False)
    people: tuple[str, ...] = ()
    """Principals who each took part."""
    period: Period = field(default_factory=Period)


@dataclass(frozen=True)
class Happening:
    at: float
    entry: Entry
    values: Mapping[str, str] | None = field(repr=False)
    """As its card showed them; `None` if the trail doesn't keep them."""


@dataclass(frozen=True)
class Page:
    happenings: tuple[Happening, ...]
    """Newest first."""
    older: float | None
    """The time from which a next page goes back, if there may be more."""


class History:
    def __init__(self, audit: Audit, catalog: Catalog) -> None:
        self._audit = audit
        self._catalog = catalog

    async def page(self, search: Search, viewer: Origin) -> Page:
        """The index finds one action's entries at a time, so each has a search of its own."""
        names = search.actions or ("",)
        pages = await asyncio.gather(*(self._page_of(name, search, viewer) for name in names))
        older = max((page.older for page in pages if page.older), default=None)
        found = [each for page in pages for each in page.happenings if each.at > (older or 0)]
        found.sort(key=lambda each: -each.at)
        return _cut(found, older)

    async def _page_of(self, action: str, search: Search, viewer: Origin) -> Page:
        found: list[Happening] = []
        ended: set[str] = set()
        is_direct = viewer.channel == DIRECT
        entries = self._audit.search(
            since=search.period.since,
            until=search.period.until,
            seconds=SEARCH_SECONDS,
            channel=None if is_direct else viewer.channel,
            action=action,
            principal=viewer.principal if is_direct else None,
        )
        try:
            async with aclosing(entries):
                async for at, entry in entries:
                    if len(found) > PAGE and at < found[-1].at:
                        return _cut(found, at)
                    if entry.outcome not in _LISTED or not _may_see(viewer, entry):
                        continue
                    if entry.outcome in _RUN:
                        if entry.request in ended:
                            continue
                        ended.add(entry.request)
                    happening = Happening(at, entry, self._values(entry))
                    if self._matches(happening, search) and await self._is_latest(at, entry):
                        found.append(happening)
        except OutOfTimeError as error:
            return _cut(found, error.reached)
        return _cut(found, None)

    async def _is_latest(self, at: float, entry: Entry) -> bool:
        """A run is listed once, by its end, which may lie on an earlier page."""
        if entry.outcome not in ("started", "interrupted"):
            return True
        later = self._audit.search(since=at, until=at + _LATEST_END_SECONDS, request=entry.request)
        async with aclosing(later):
            async for _, other in later:
                if other.request == entry.request and other.outcome in _RUN:
                    return other.outcome == entry.outcome
        return True

    def _values(self, entry: Entry) -> dict[str, str] | None:
        action = self._catalog.get(entry.action)
        if action is None:  # Nothing says any more which of its values are secret.
            return None
        if not action.parameters:
            return {}
        try:
            stored = self._audit.arguments(entry)
        except UnreadableRecordError:
            return None
        if stored is None:
            return None
        return {
            parameter.name: show(parameter, stored[parameter.name])
            for parameter in action.parameters
            if not parameter.secret and stored.get(parameter.name) not in (None, "", [])
        }

    def _matches(self, happening: Happening, search: Search) -> bool:
        entry, values = happening.entry, happening.values
        if not {entry.principal, entry.by, *entry.approvers}.issuperset(search.people):
            return False
        if values is None and search.actions:  # It may be the one, and its link will tell.
            return True
        action = self._catalog.get(entry.action)
        return all(
            _names(word, entry, action) or _is_among(word, values or {}, action)
            for word in search.words
        )


def _may_see(viewer: Origin, entry: Entry) -> bool:
    """A place lists its own calls, and a DM its owner's, wherever they were asked for."""
    if viewer.channel == DIRECT:
        return entry.principal == viewer.principal
    return viewer.reads(entry.origin)


def _cut(found: list[Happening], older: float | None) -> Page:
    """A page ends between two moments, so that the next repeats and skips nothing."""
    for index in range(PAGE, len(found)):
        if found[index].at < found[index - 1].at:
            return Page(tuple(found[:index]), found[index].at)
    return Page(tuple(found), older)


def _names(word: str, entry: Entry, action: Action | None) -> bool:
    """Whether a word says which action it was, or how it ended."""
    if word == CHANGED:
        return action is None or action.effect is not Effect.READ
    if word == APPROVED:
        return bool(entry.approvers)
    names = f"{entry.action} {entry.outcome}"
    if action:
        names += " " + " ".join(parameter.name for parameter in action.parameters)
        values = " ".join(label for p in action.parameters for label in p.choices.values())
        described = set(stems(action.summary)) - set(stems(values))
        if stem(word) in described:
            return True
    parts = stems(word)
    return bool(parts) and set(stems(names)).issuperset(parts)


def _is_among(word: str, values: Mapping[str, str], action: Action | None) -> bool:
    """Whether a word starts a word of a value, as "prod" does. A number has to be whole."""
    meant = {word.lstrip("#")}
    for parameter in action.parameters if action else ():
        meant |= {value.lower() for alias, value in parameter.aliases.items() if alias == word}
    text = " ".join(values.values()).lower()
    for each in meant:
        end = r"(?!\.?\d)" if each[-1:].isdigit() else ""
        if re.search(rf"(?<![^\W_])v?{re.escape(each)}{end}", text):
            return True
    return False
