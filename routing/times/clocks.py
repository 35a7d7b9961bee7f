"""A time of day, such as "5pm", "15h00" or "half past five in the evening"."""

import re
from datetime import time

from routing.errors import InvalidValueError
from routing.numbers import parse_number

PART = r"(?:morning|afternoon|evening|night)"
_DIGIT_WORD = "one|two|three|four|five|six|seven|eight|nine"
_HOUR_WORD = rf"(?:{_DIGIT_WORD}|ten|eleven|twelve)"
_MINUTE_WORDS = (
    rf"(?:oh?[ -](?:{_DIGIT_WORD})|(?:twenty|thirty|forty|fifty)(?:[ -](?:{_DIGIT_WORD}))?"
    r"|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen)"
)
HALF = rf"half (?=(?:1[0-2]|[1-9]|{_HOUR_WORD})(?:\b|[ap]m))"
"""As in "half three", which English and its neighbours put an hour apart."""
_OFFSET = (
    r"(?:half|(?:a )?quarter|(?:\d\d?|five|ten|twenty(?:[ -]five)?)(?: min(?:ute)?s?)?) past "
    r"|(?:(?:a )?quarter|\d\d? min(?:ute)?s?|(?<=at )(?:five|ten|twenty(?:[ -]five)?)) to "
    rf"|{HALF}"
)
_FACE = (
    r"(?:\d\d?:\d\d(?::\d\d)?|\d\d?[.h ][0-5]\d|[0-2]?\d[0-5]\d)(?: ?(?:hours|hrs|h))?"
    rf"|\d\d?(?: ?h)?|{_HOUR_WORD}(?:[ -]{_MINUTE_WORDS})?"
)
CLOCK = (
    rf"(?:(?:{_OFFSET})?(?:(?:12 )?(?:noon|midday|midnight)"
    rf"|(?:{_FACE})(?: ?o'? ?clock)?(?: ?(?:[ap]\.m\.?|[ap]m)|(?<=\d)[ap])?"
    rf"(?: in the {PART}| at night)?))"
)
"""A pattern for the lower-case text that `read_clock` takes."""

_HOURS = {
    "morning": range(12),
    "afternoon": range(12, 19),
    "evening": range(16, 24),
    "night": (*range(6), *range(17, 24)),
}


def is_bare(clock: str) -> bool:
    """Whether it could as well be a number or a length: "5", "1030", "5.30", "15h"."""
    return not re.search(rf":|[ap]\.?m|clock|noon|mid|past| to |\d\dh\d|{PART}", clock)


def read_clock(text: str, part: str = "", *, in_repeat: bool = False) -> time:
    """`part` is the part of the day, if that is named elsewhere."""
    if re.match(HALF, text):
        raise InvalidValueError(
            "it could be half past that hour or half an hour before it; write it like 3:30pm"
        )
    shift = 0
    if offset := re.match(r"(?:a )?(.+?)(?: min\w*)? (past|to) ", text):
        amount, direction = offset.groups()
        minutes = {"half": 30, "quarter": 15}.get(amount) or int(parse_number(amount))
        shift, text = (minutes if direction == "past" else -minutes), text[offset.end() :]
    hour, minute, second = _numbers(text)
    if hour > 23 or minute > 59 or second > 59 or abs(shift) > 59 or (shift and minute):
        raise InvalidValueError("no such time of day exists; write it like 5pm or 17:00")
    parts = {part, *re.findall(rf"\b{PART}", text)} - {""}
    hours = [h for h in _hours(hour, text) if all(h in _HOURS[name] for name in parts)]
    if not hours:
        raise InvalidValueError("its hour doesn't go with the rest; write it like 5pm or 17:00")
    # "9:30" and "every weekday at 9" mean the morning, but "2:30" as often means the afternoon.
    as_written = hour >= 7 and (in_repeat or bool(re.search(r"\d[:.]?\d\d", text)))
    if len(hours) > 1 and not as_written:
        raise InvalidValueError("it could be am or pm; write it like 5pm or 17:00")
    return time(*divmod((hours[0] * 60 + minute + shift) % (24 * 60), 60), second)


def _numbers(text: str) -> tuple[int, int, int]:
    if re.search(r"\b(?:noon|mid)", text):
        return (0 if "midnight" in text else 12), 0, 0
    if spoken := re.match(rf"({_HOUR_WORD})(?:[ -]({_MINUTE_WORDS})\b)?", text):
        minutes = re.sub("^oh?[ -]", "", spoken[2] or "0")
        return int(parse_number(spoken[1])), int(parse_number(minutes)), 0
    digits = re.findall(r"\d+", text)
    if len(digits[0]) > 2:
        digits = [digits[0][:-2], digits[0][-2:]]
    hour, minute, second, *_ = map(int, [*digits, 0, 0])
    return hour, minute, second


def _hours(hour: int, text: str) -> list[int]:
    """The hours of the day that it may be, the one as written first."""
    if re.search(r"(?<![a-z])a(?:\.?m|$| )|clockam", text):
        return [hour % 12] if hour <= 12 else []
    if re.search(r"p(?:\.?m|$| )", text):
        return [hour % 12 + 12] if hour else []
    if hour > 12 or re.search(r"^0|\d ?h|\bnoon|mid", text):
        return [hour]
    return [hour, (hour + 12) % 24]
