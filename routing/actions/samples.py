"""An example of the text that a regular expression wants, for people who don't read them."""

import re
from re import _parser  # type: ignore[attr-defined]  # Python has no public one.
from typing import Any

_LONGEST = 64
_PREFERRED = "abc123ABC-_. "
_CATEGORIES = {"CATEGORY_DIGIT": r"\d", "CATEGORY_SPACE": r"\s", "CATEGORY_WORD": r"\w"}


def sample(pattern: str) -> str | None:
    """`None` if the pattern is beyond this: the result is always checked against it."""
    try:
        text = _Writer().write(_parser.parse(pattern))
    except (re.error, LookupError, OverflowError):
        return None
    return text if text.strip() and text.isprintable() and re.search(pattern, text) else None


class _Writer:
    def __init__(self) -> None:
        self._written = 0
        self._turn = -1

    def write(self, parts: Any) -> str:
        return "".join(self._part(str(kind), value) for kind, value in parts)

    def _part(self, kind: str, value: Any) -> str:
        match kind:
            case "AT":
                return ""
            case "SUBPATTERN":
                return self.write(value[-1])
            case "BRANCH":
                return self.write(value[1][0])
            case "MAX_REPEAT" | "MIN_REPEAT":
                return self._repeat(*value)
            case "LITERAL":
                return self._counted(chr(value))
            case "IN":
                return self._counted(self._member(value))
            case "ANY" | "NOT_LITERAL":
                return self._counted("x")
        raise LookupError(kind)

    def _repeat(self, least: int, most: int, parts: Any) -> str:
        if least > _LONGEST:
            raise OverflowError
        # A run of letters reads as a name only if it has a few.
        is_word = str(parts[0][0]) == "IN" and any(c.isalpha() for c in _fitting(parts[0][1]))
        return "".join(self.write(parts) for _ in range(max(least, min(most, 3 * is_word))))

    def _member(self, items: Any) -> str:
        """Takes turns among the likeliest three, so that numbers read as 1.2.3 would."""
        fitting = _fitting(items)[:3]
        if not fitting:
            first = items[0][1]
            return chr(first[0] if isinstance(first, tuple) else first)
        self._turn += 1
        return fitting[self._turn % len(fitting)]

    def _counted(self, character: str) -> str:
        self._written += 1
        if self._written > _LONGEST:
            raise OverflowError
        return character


def _fitting(items: Any) -> list[str]:
    is_negated = str(items[0][0]) == "NEGATE"
    return [
        character
        for character in _PREFERRED
        if any(_holds(kind, value, character) for kind, value in items) != is_negated
    ]


def _holds(kind: Any, value: Any, character: str) -> bool:
    match str(kind):
        case "LITERAL":
            return bool(ord(character) == value)
        case "RANGE":
            return bool(value[0] <= ord(character) <= value[1])
        case "CATEGORY":
            name = str(value).replace("NOT_", "")
            return bool(re.match(_CATEGORIES[name], character)) == (name == str(value))
    return False
