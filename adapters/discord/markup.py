"""From Discord's markup back to what the person typed."""

import re
from collections.abc import Mapping

import discord

from routing.people import ChatUser

USER = re.compile(r"<@!?([0-9]{1,20})>")
_MARKUP = re.compile(
    r"""
      \\\\
    | \\(?P<escaped>[*_~|`<>])
    | ```.+?``` | ``.+?`` | `[^`]+`
    | <(?P<sigil>@[!&]?|\#)(?P<id>[0-9]{1,20})>
    | <a?(?P<emoji>:\w+:)[0-9]+>
    | <(?P<url>[a-z][a-z0-9+.-]*://[^\s<>]+)>
    """,
    re.VERBOSE | re.DOTALL,
)


def without_mention(text: str, mention: str) -> str | None:
    """The text without the first match of a pattern; `None` if there is none."""
    rest, found = re.subn(rf"\s*{mention}[:,]?\s*", " ", text, count=1)
    return rest.strip() if found else None


def as_typed(
    text: str, usernames: Mapping[int, str], server: discord.Guild | None, *, markdown: bool
) -> tuple[str, dict[str, ChatUser]]:
    """The text and the people in it. A command's option has mentions, but no `markdown`."""
    people: dict[str, ChatUser] = {}

    def named(sigil: str, id: int) -> str | None:
        if sigil == "#":
            return f"#{c.name}" if server and (c := server.get_channel_or_thread(id)) else None
        if sigil == "@&":
            return f"@{role.name}" if server and (role := server.get_role(id)) else None
        if id not in usernames:
            return None
        person = ChatUser(f"discord:{id}", usernames[id])
        people[str(person)] = person
        return str(person)

    def typed(match: re.Match[str]) -> str:
        if match["sigil"]:
            return named(match["sigil"], int(match["id"])) or match[0]
        return (markdown and match["escaped"]) or match["emoji"] or match["url"] or match[0]

    return _MARKUP.sub(typed, text), people
