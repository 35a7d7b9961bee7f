"""Names and descriptions, made from what a server or a document says."""

import re
import textwrap
from typing import Any

from routing.text import is_hidden


def kebab(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text)
    return "-".join(re.findall(r"[^\W_]+", spaced.lower()))


def brief(text: Any, characters: int) -> str:
    """A description on one line, or nothing if it is no text."""
    if not isinstance(text, str):
        return ""
    line = " ".join(text[: 20 * characters].split())
    if not line.isascii() or not line.isprintable():
        line = "".join(character for character in line if not is_hidden(character)).strip()
    if len(line) <= characters:
        return line
    return textwrap.shorten(line, characters, placeholder="…")
