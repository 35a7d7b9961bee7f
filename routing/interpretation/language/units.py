"""Units beside a number, and whether its parameter counts in them."""

import re
from functools import lru_cache

from routing.actions.parameters import Parameter
from routing.errors import InvalidValueError
from routing.interpretation.language.words import words_of
from routing.numbers import is_number_word
from routing.times.durations import UNIT_NAMES

_MONEY = {
    "dollars": "$ usd dollar dollars bucks",
    "euros": "€ eur euro euros",
    "pounds": "£ gbp pound pounds quid",
    "yen": "¥ jpy yen",
    "rupees": "₹ inr rupee rupees",
    "cents": "¢ cent cents pence",
}
_FORMS = {
    "percent": "% pct percent percents percentage",
    **_MONEY,
    **UNIT_NAMES,
    "kilobytes": "kb kib kilobyte kilobytes",
    "megabytes": "mb mi mib meg megs megabyte megabytes",
    "gigabytes": "g gb gi gib gig gigs gigabyte gigabytes",
    "terabytes": "tb ti tib terabyte terabytes",
}
_UNITS = {form: unit for unit, forms in _FORMS.items() for form in forms.split()}
_WITH_UNIT = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[$€£¥₹]?)(?P<number>.*?(?:\d|[a-z](?= )))"
    r"(?:[ -]?(?P<after>[a-z]+|[%$€£¥₹¢]))?",
    re.IGNORECASE,
)


def without_unit(parameter: Parameter, text: str) -> str:
    """The number alone. Whatever else is written with it must be what the parameter counts in."""
    match = _WITH_UNIT.fullmatch(text)
    if match is None or is_number_word((match["after"] or "").lower()):
        return text
    if match["sign"] == "+":
        raise InvalidValueError("with + it could be a change or the new value; give the new value")
    for unit in filter(None, (match["before"], match["after"])):
        if not names_unit(parameter, unit):
            counted = " or ".join(sorted(counted_in(parameter))) or "a plain number"
            raise InvalidValueError(f"it takes {counted}, and that has another unit")
    return match["sign"] + match["number"]


def unit_of(word: str) -> str | None:
    return _UNITS.get(word.lower())


@lru_cache(1024)
def counted_in(parameter: Parameter) -> frozenset[str]:
    """The units that a parameter's name or description gives."""
    words = re.findall(r"[a-z']+|[^\w\s]", words_of(f"{parameter.name} {parameter.description}"))
    # In a description a lone letter is no unit, and "min" means the least.
    named = (word for word in words if word != "min" and not (len(word) == 1 and word.isalpha()))
    return frozenset(filter(None, map(unit_of, named)))


def names_unit(parameter: Parameter, word: str) -> bool:
    """Whether the parameter counts in this, be it a unit of ours or a word such as "replicas"."""
    if unit := unit_of(word):
        return unit in counted_in(parameter)
    declared = words_of(f"{parameter.name} {parameter.description}")
    return len(word) > 1 and word.lower() in re.findall("[a-z]+", declared)


def changes_meaning(parameter: Parameter, word: str) -> bool:
    """Whether the bare number would surely be wrong, as 2 is for "2 hours" of `minutes`."""
    unit = unit_of(word)
    if unit is None or unit in counted_in(parameter):
        return False
    if unit in _MONEY and counted_in(parameter) <= UNIT_NAMES.keys():
        return False  # A rent "per month" is no number of months.
    return bool(counted_in(parameter)) or unit == "percent"
