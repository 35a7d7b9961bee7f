"""An example of the text that a regular expression wants, for people who don't read them."""

import re
import string
from collections.abc import Iterator
from itertools import count

_LONGEST = 64
_PREFERRED = "abc123ABC-_. "
_WORD_LETTERS = 3
_TOKEN = re.compile(
    r"""
    (?P<item>
        \(\?[a-z]+\)                            # Flags.
      | (?P<group> \( (?: \?P?<\w+> | \?[a-z-]*: )? )
      | (?P<set> \[ \^? \]? (?: \\. | [^\]\\] )* \] | \\[dDsSwW] )
      | \\x.. | \\u.... | \\. | .
    )
    (?: (?P<times> [?*+] | \{ (?P<least>\d*) (?P<more>,\d*)? \} ) [?+]? )?
    """,
    re.VERBOSE | re.DOTALL,
)


def sample(pattern: str) -> str | None:
    """`None` if the pattern is beyond this: the result is always checked against it."""
    try:
        compiled = re.compile(pattern)
        text = _write(_TOKEN.finditer(pattern), count())
    except (re.error, OverflowError):
        return None
    return text if text.strip() and text.isprintable() and compiled.search(text) else None


def _write(tokens: Iterator[re.Match[str]], turns: Iterator[int]) -> str:
    """The first alternative, up to the end of the pattern or of the group that is open."""
    alternatives = [""]
    for token in tokens:
        if token["item"] == ")":
            return alternatives[0] * _times(token)
        if token["item"] == "|":
            alternatives.append("")
        elif token["group"]:
            alternatives[-1] += _write(tokens, turns)
        else:
            alternatives[-1] += _characters(token, turns)
        if len(alternatives[0]) > _LONGEST:
            raise OverflowError
    return alternatives[0]


def _characters(token: re.Match[str], turns: Iterator[int]) -> str:
    """Takes turns among a set's likeliest three, so that numbers read as 1.2.3 would."""
    item = token["item"]
    fitting = [c for c in _PREFERRED + item + string.printable if re.fullmatch(item, c)][:3]
    if not fitting:  # An anchor or a flag.
        return ""
    if not token["set"]:
        return fitting[0] * _times(token)
    # A run of letters reads as a name only if it has a few.
    times = _times(token, wanted=_WORD_LETTERS if fitting[0].isalpha() else 0)
    return "".join(fitting[next(turns) % len(fitting)] for _ in range(times))


def _times(token: re.Match[str], wanted: int = 0) -> int:
    """As near to `wanted` as the token's repeat allows."""
    match token["times"]:
        case None:
            return 1
        case "?":
            least, most = 0, 1
        case "*":
            least, most = 0, _LONGEST
        case "+":
            least, most = 1, _LONGEST
        case _:
            least = int(token["least"] or 0)
            most = int(token["more"][1:] or _LONGEST) if token["more"] else least
    if least > _LONGEST:
        raise OverflowError
    return max(least, min(most, wanted))
