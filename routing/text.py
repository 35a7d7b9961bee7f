"""Text as people type it, and text as it may be shown."""

import re
import unicodedata

_TYPED = str.maketrans(
    dict.fromkeys("\u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))), " ")
    | dict.fromkeys("\u200b\u2060\ufeff\u00ad", "")
    | dict.fromkeys("\u2018\u2019\u201a", "'")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
)
_UNUSUAL = re.compile(r"[^\x20-\x7e\n\t]")
# Letters and marks by category that draw nothing: fillers and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0\ufe00-\ufe0d\U000e0100-\U000e01ef]"
)
QUOTED = re.compile(
    r"""(?<!\w)(?:```\n?(.+?)\n?```|`([^`]+)`|"([^"]*)"|'((?:[^']|(?<=\w)'(?=\w))+)'(?!\w))""",
    re.DOTALL,
)
"""A quoted stretch; `match[match.lastindex]` is what it holds."""


def normalise(text: str) -> str:
    """Undo what keyboards and pasting add: curly quotes, odd spaces, other kinds of line end.

    A tab is a space, except among several lines, where it may be indentation.
    """
    text = re.sub(r"\r\n?|[\u2028\u2029]", "\n", text.translate(_TYPED)).strip()
    return text if "\n" in text else text.replace("\t", " ")


def unquote(text: str) -> str:
    match = QUOTED.fullmatch(text)
    return match[match.lastindex or 0] if match else text


def is_hidden(character: str) -> bool:
    """Whether a character is invisible, or changes how its neighbours are drawn."""
    category = unicodedata.category(character)
    return category in {"Cc", "Cf", "Cs", "Zl", "Zp"} or bool(_BLANK.match(character))


def visible(text: str) -> str:
    """Spell out hidden characters as `<U+202E>`. Line breaks and tabs stay."""
    return _UNUSUAL.sub(lambda m: f"<U+{ord(m[0]):04X}>" if is_hidden(m[0]) else m[0], text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
