"""Undoing what Slack's and Discord's editors both add to what a person types."""

import re
from functools import cache

from routing.limits import MESSAGE_CHARACTERS
from routing.text import QUOTED

_MARKS = ("***", "**", "*", "_")
_FORMATTED = re.compile(
    rf"(?<!\w)```(?P<block>.+?)```|{QUOTED.pattern}|“[^”]*”|‘[^’]*’"
    r"|(?<![^\s=(])(?:"
    # `**/logs/**` and `*error.*` are patterns, and `__init__` is a name.
    r"""(?P<mark>\*{1,3}|__(?!\S*__))(?=[\w@#`<"“])(?![^\s*]*\.\*)"""
    r"""(?P<marked>(?:(?!(?P=mark))[^\n])+)(?<=[\w`>"”).!?])(?P=mark)"""
    r"|_(?=[^\W_]|[@#`*<])(?P<italic>(?:[^_\n]|(?<=\w)_(?=\w))+)(?<=[^\s_\\])_"
    r"|\|\|(?=\S)(?P<spoiler>[^|\n]+)(?<=\S)\|\|"
    r")(?=[.,;:!?)]*(?:\s|$))",
    re.DOTALL,
)
_LONG_DASH = re.compile(r"""(?<![^\s="'`“‘])—(?=\w)""")


def without_mention(text: str, token: str, *, anywhere: bool = True) -> str:
    """Drop the mention that addresses the bot. Any other may be a value, and stays.

    Where no mention is needed, only one at the start or the end addresses it.
    """
    found = _addressing(token, anywhere).search(text)
    if not found:
        return text
    before, after = text[: found.start()], text[found.end() :]
    if before in _MARKS or after in _MARKS:  # Marks around the whole must still touch its words.
        return f"{before}{after}".strip()
    gap = "\n" if "\n" in found[0] else " "
    return f"{before}{gap}{after}".strip()


@cache
def _addressing(token: str, anywhere: bool) -> re.Pattern[str]:
    forms = "|".join(f"{mark}{token}{mark}" for mark in map(re.escape, (*_MARKS, "")))
    mention = rf"\s?(?:{forms})(?:[:,](?!\S))?\s*+"
    return re.compile(rf"(?:{mention})+" if anywhere else rf"^(?:{mention})+|{mention}$")


def unformatted(text: str) -> str:
    """Drop bold, italic and spoiler marks around whole words, except in quotes and code."""

    def unwrap(match: re.Match[str]) -> str:
        if block := (match["block"] or "").strip("\n"):
            return f"```{block}```"
        inner = match["marked"] or match["italic"] or match["spoiler"]
        return unformatted(inner) if inner else match[0]

    # A longer one is about to be refused.
    return _FORMATTED.sub(unwrap, text) if len(text) <= MESSAGE_CHARACTERS else text


def with_hyphens(text: str) -> str:
    """Keyboards turn the `--` of an option into a dash."""
    return _LONG_DASH.sub("--", text)
