"""Numbers as people type them."""

import re
from decimal import Decimal

from routing.errors import InvalidValueError

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_BELOW_100 = {word: n for n, word in enumerate(_SMALL.split())}
for _tens, _word in enumerate(_TENS.split(), 2):
    _BELOW_100[_word] = _tens * 10
    _BELOW_100.update({f"{_word} {_SMALL.split()[n]}": _tens * 10 + n for n in range(1, 10)})
_SCALES = {"billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100, "dozen": 12}

NUMBER_WORD = "|".join([*_SMALL.split(), *_TENS.split(), *_SCALES])
"""A pattern for any one word of a spelled-out number."""

_DIGITS = re.compile(
    r"(?P<sign>[-+]?)#?"
    r"(?P<digits>(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,4})?)",
    re.ASCII,
)
_FLOAT_EXPONENT = 300


def parse_number(text: str) -> int | float:
    """Read digits or English words. A whole number comes back as an exact `int`."""
    text = " ".join(text.lower().replace("\u2212", "-").split())
    if match := _DIGITS.fullmatch(text):
        return _exact(Decimal(match["sign"] + match["digits"].replace(",", "")))
    if re.fullmatch(r"\D?[\d.]+,[\d,.]+\D?", text):
        raise InvalidValueError(
            "its comma could mark decimals or thousands; write it like 2.5 or 2500"
        )
    words = re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text).split()
    try:
        return -_spelled(words[1:]) if words[:1] == ["minus"] else _spelled(words)
    except KeyError:
        raise InvalidValueError("it isn't a number; write it like 42 or 2.5") from None


def is_number_word(word: str) -> bool:
    return word in _BELOW_100 or word in _SCALES


def _exact(number: Decimal) -> int | float:
    if abs(number.adjusted()) > _FLOAT_EXPONENT:
        raise InvalidValueError(f"it takes more than {_FLOAT_EXPONENT} digits; use fewer")
    return int(number) if number == int(number) else float(number)


def _spelled(words: list[str]) -> int:
    """Raises `KeyError` for words that don't make exactly one number, such as "one two"."""
    if words == ["half", "a", "dozen"]:
        return 6
    for name, scale in _SCALES.items():
        if words.count(name) == 1:
            head, tail = words[: words.index(name)], words[words.index(name) + 1 :]
            times = 1 if head in ([], ["a"]) else _spelled(head)
            more = _spelled(tail[1:] if tail[0] == "and" else tail) if tail else 0
            if more < scale:
                return times * scale + more
            break
    return _BELOW_100[" ".join(words)]
