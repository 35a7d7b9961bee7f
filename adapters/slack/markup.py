"""Slack's message markup, turned back into what the person typed."""

import re
from collections import Counter
from collections.abc import Mapping

from adapters.common.formatting import unformatted, with_hyphens
from routing.people import ChatUser

LOOK_UPS = 20
"""The most names looked up for one message; further ones stay ids."""
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ENTITY = re.compile("|".join(_ENTITIES))
_MARKUP = re.compile(rf"<([^<>|]+)(?:\|([^<>]*))?>|{_ENTITY.pattern}")
# A user's label isn't used: whoever writes the token chooses it.
_UNNAMED = re.compile(r"<@(\w+)(?:\|[^<>]*)?>|<(?:#|!subteam\^)(\w+)\|?>")


def unnamed(raw: str) -> list[str]:
    """The ids whose names `typed` needs."""
    return list(dict.fromkeys(user or other for user, other in _UNNAMED.findall(raw)))[:LOOK_UPS]


def typed(raw: str, names: Mapping[str, str]) -> tuple[str, dict[str, ChatUser]]:
    """The text without markup, and the people in it by `@name`."""
    mentions: dict[str, ChatUser] = {}

    def resolve(match: re.Match[str]) -> str:
        if not match[1]:
            return _ENTITIES[match[0]]
        target, label = _decode(match[1]), _decode(match[2] or "")
        if not target.startswith("@"):
            return _token(target, label, names)
        id = target[1:]
        name = names.get(id, id)
        # Handles are unique only within a workspace.
        user = ChatUser(f"slack:{id}", name if Counter(names.values())[name] == 1 else id)
        mentions[str(user)] = user
        return str(user)

    return with_hyphens(unformatted(_MARKUP.sub(resolve, raw).strip())), mentions


def _decode(text: str) -> str:
    return _ENTITY.sub(lambda match: _ENTITIES[match[0]], text)


def _token(target: str, label: str, names: Mapping[str, str]) -> str:
    if target.startswith("#"):
        return "#" + (label or names.get(target[1:], target[1:]))
    if target.startswith("!"):
        kind, _, id = target[1:].partition("^")
        if kind == "date":
            return label
        return "@" + (label.removeprefix("@") or names.get(id, id) or kind)
    # The label is what people read in the message, so it is the value and a hidden target
    # never is. The exception is a pasted URL whose label Slack shortened after the host.
    start, shortened, _ = label.partition("…")
    host_and_path = start.split("://")[-1]
    if shortened and "/" in host_and_path and target.split("://", 1)[-1].startswith(host_and_path):
        return target
    return label or target.removeprefix("mailto:")
