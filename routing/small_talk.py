"""Thanks, greetings and nods: they ask for nothing, and answer no question."""

import re

from routing import sentences

_THANKS = {"thanks", "thank", "thx", "ty", "cheers", "ta", "tysm", "appreciated"}
_GREETINGS = {"hi", "hello", "hey", "hiya", "yo", "morning", "afternoon", "evening"}
_NODS = {
    *("ok", "okay", "k", "ack", "cool", "great", "nice", "perfect", "good", "awesome", "got"),
    *("noted", "lol", "haha", "hmm", "wow", "oops", "sorry", "bye", "sec", "moment", "hang"),
}
_PADDING = {
    *("you", "so", "very", "much", "a", "lot", "many", "it", "that", "that's", "there", "all"),
    *("team", "bot", "sayso", "one", "just", "on", "oh", "ah", "job", "work", "looks", "sounds"),
}
_RESERVATIONS = re.compile(r"\?|n['\u2019]t\b|\b(?:but|still|though|however|no|not|nothing)\b")
_WORD = re.compile(r"[\w'@#/-]+")
_EMOJI_NAME = re.compile(r":[a-z0-9_+-]+:")
_OPENING = re.compile(
    rf"^(?:(?:(?:good )?(?:{'|'.join(_GREETINGS)})(?: there| all| team)?|so|ok|okay|and|btw|please"
    r"|pls|can you|could you|do you know|tell me|remind me)[,.!:]* )+"
)


def reply_to(text: str) -> str | None:
    """What to say back, if the message is small talk and nothing else."""
    spoken = _EMOJI_NAME.sub("👍", text.lower())
    words = set(_WORD.findall(spoken)) - _PADDING
    if not words:
        is_emoji = not spoken.isascii() and not re.search(r"\w", spoken)
        return sentences.NODDED if is_emoji else None
    if not words <= _THANKS | _GREETINGS | _NODS:
        return None
    if words & _THANKS:
        return sentences.THANKED
    return sentences.GREETED if words & _GREETINGS else sentences.NODDED


def is_grateful(text: str) -> bool:
    """Whether a remark thanks the bot, and neither complains nor asks."""
    text = text.lower()
    return not (_THANKS.isdisjoint(_WORD.findall(text)) or _RESERVATIONS.search(text))


def is_assent(text: str) -> bool:
    words = {"yes", "y", "yep", "yeah", "yes please", "ok", "okay", "sure", "do it", "go ahead"}
    decisions = {"confirm", "confirmed", "approve", "approved", "lgtm", "go for it"}
    return text.lower().rstrip(".!") in words | decisions


def is_dissent(text: str) -> bool:
    words = r"no|nope|no thanks|stop|abort|nvm|never ?mind|(?:cancel|forget|scratch)(?: it| that)?"
    return bool(re.fullmatch(rf"(?:{words})(?:[,.!]? (?:{words}))?", text.lower().rstrip(".!")))


def without_opening(text: str) -> str:
    """A lower-case message less the greeting and courtesy in front of what it asks."""
    return _OPENING.sub("", text, count=1)
