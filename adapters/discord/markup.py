"""From Discord's markup back to what the person typed."""

import re
from collections.abc import Mapping

import discord

from adapters.cards.model import Moment
from adapters.common.formatting import unformatted, with_hyphens
from routing.people import ChatUser

USER = re.compile(r"<@!?([0-9]{1,20})>")
_MARKUP = re.compile(
    r"""
      \\\\
    | \\(?P<escaped>[*_~|`<>])
    | ```.+?``` | ``.+?`` | `[^`]+`
    | <(?P<sigil>@[!&]?|\#)(?P<id>[0-9]{1,20})>
    | <a?(?P<emoji>:\w+:)[0-9]+>
    | <t:(?P<moment>[0-9]{1,10})(?::[a-zA-Z])?>
    | <(?P<url>[a-z][a-z0-9+.-]*://[^\s<>]+)>
    """,
    re.VERBOSE | re.DOTALL,
)
# Discord takes a lone word after the opening fence for the name of a language, and hides it.
_LANGUAGE = re.compile(r"```(?:[\w+#.-]+\n(?!\n*```))?(.+?```)", re.DOTALL)


def as_typed(
    text: str, usernames: Mapping[int, str], server: discord.Guild | None, *, markdown: bool
) -> tuple[str, dict[str, ChatUser]]:
    """The text and the people in it. A command's option has mentions, but no `markdown`."""
    people: dict[str, ChatUser] = {}

    def named(sigil: str, id: int) -> str | None:
        if sigil == "#":
            channel = server.get_channel_or_thread(id) if server else None
            return f"#{channel.name}" if channel else None
        if sigil == "@&":
            role = server.get_role(id) if server else None
            return f"@{role.name}" if role else None
        if id not in usernames:
            return None
        person = ChatUser(f"discord:{id}", usernames[id])
        people[str(person)] = person
        return str(person)

    def typed(match: re.Match[str]) -> str:
        if match["sigil"]:
            return named(match["sigil"], int(match["id"])) or match[0]
        if match["moment"]:
            return Moment(int(match["moment"])).in_utc
        if markdown and match["escaped"]:
            return match["escaped"]
        return match["emoji"] or match["url"] or match[0]

    if markdown:  # First, while an escaped mark can still be told from a real one.
        text = unformatted(_LANGUAGE.sub(r"```\1", text))
    return with_hyphens(_MARKUP.sub(typed, text)), people
