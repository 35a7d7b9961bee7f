"""Plain text written so that Discord shows it as it stands."""

import re
from urllib.parse import quote

from adapters.cards.model import Code, Line, Link, Moment, Part, Who
from adapters.discord.address import parse_entry
from routing.text import visible

# An escaped colon stops links and emoji; the second half stops lists, headings and quotes.
_SPECIAL = re.compile(r"[\\*_~`|<\[\]@]|:(?!\s)|^[ \t]*(?:[-+#>]|\d+\.)", re.MULTILINE)


def size(text: str) -> int:
    """In UTF-16 units, the stricter of the ways in which Discord counts."""
    return len(text.encode("utf-16-le")) // 2


def escape(text: str) -> str:
    """Takes at most two units for each visible character."""
    return _SPECIAL.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", visible(text))


def code(text: str) -> str | None:
    """The text as code; `None` if it would break out, since nothing is escaped inside code."""
    text = visible(text)
    if not text.strip() or "```" in text:
        return None
    if "`" in text or "\n" in text or text != text.strip():
        return f"```\n{text}\n```"
    return f"`{text}`"


def code_block(text: str) -> str:
    return escape(text) if "```" in text else f"```\n{visible(text)}\n```"


def mention(who: str) -> str | None:
    kind, id = parse_entry(who)
    return {"user": f"<@{id}>", "role": f"<@&{id}>"}.get(kind)


def line(parts: Line) -> str:
    lone_moment = sum(isinstance(part, Moment) for part in parts) == 1
    return "".join(_part(part, lone_moment) for part in parts)


def _part(part: Part, countdown: bool) -> str:
    match part:
        case Who(who):
            return mention(who) or escape(who)
        case Moment(at):
            return f"<t:{int(at)}:f>" + (f" (<t:{int(at)}:R>)" if countdown else "")
        case Code(text):
            return code(text) or escape(text)
        case Link():
            return _link(part)
    return escape(part)


def _link(link: Link) -> str:
    # A backslash can show in a link's text, so a plain host and port go without.
    text = link.text if re.fullmatch(r"[A-Za-z0-9 .-]+(:\d+)?", link.text) else escape(link.text)
    return f"[{text}](<{quote(link.url, safe='%/?#=&+,:;@!$[]')}>)"


def label(text: str, limit: int) -> str:
    """For buttons, menus and forms, which take no markdown. Keeps both ends of a long text."""
    text = " ".join(visible(text).split()) or "(empty)"
    kept = (limit - 1) // 2
    short = text
    while size(short) > limit:
        short = f"{text[:kept]}…{text[-kept:]}"
        kept -= 1
    return short
