"""What the conversation says besides the cards of calls, drafts and lists."""

from textwrap import shorten

from adapters.cards.model import Card, Code
from routing.calls import Call
from routing.confirmation.drafts import Draft

OUTCOME_UNKNOWN = (
    "The bot stopped while handling this. It may have taken effect, and won't be run again."
)
NOT_STARTED = "I was interrupted while handling this, before it had started anything. Try again."
UNKNOWN_BUTTON = "I don't know that button."
FORM_EXPIRED = "That form was open for too long. Open it again."
RESULT_GONE = "A result is kept for a day, and only for the person who asked."
OVER_RATE = "That is over {rate} requests in a minute. I'll listen again in the next one."
OVERLOADED = "I have too much running. Try again in a moment."
NOT_CONNECTED = "This process isn't connected to the platform."
WRONG_PERSON = "{error} You are {principal}."
OLDER_CARD = "That button is on this older card. Type {button} again to press it."
FORM_RUNS = "The last answer runs it. Ctrl-C leaves the form."
CHOOSE_FROM = "Choose from{options}."


def notice(text: str, title: str = "Nothing ran") -> Card:
    return Card(title, "failure", lines=((shorten(text, 1500, placeholder="…"),),))


CONTINUED = Card("Continued below")
NO_TYPED_YES = Card(
    "That takes a button", lines=(("Typing doesn't confirm or reject a call. Use its card.",),)
)
TOO_LATE_TO_SHOW = notice("I couldn't show this call's card in time. Ask again.")
INTERRUPTED = notice(NOT_STARTED, "Interrupted")
CLICK_CUT_SHORT = notice(
    "I was interrupted while handling a click. The card shows where the call stands.", "Interrupted"
)


def cancelled(draft: Draft) -> Card:
    if draft.asking == "action":
        line = ("Nothing ran. Try other words, or say ", Code("help"), ".")
        return Card("Cancelled", lines=(line,))
    return Card(f"Cancelled: {draft.reading.action}", lines=(("Nothing ran.",),))


def no_such_button(typed: str) -> Card:
    return notice(f'If you meant a path, quote it: "{typed}"', "No open card has that button")


def unreadable(hint: str) -> Card:
    return Card("I couldn't read that", lines=((hint,),))


def unavailable(error: Exception) -> Card:
    reason = f"{error} I can't run anything for now, and will recover when it's back."
    return notice(reason, "Unavailable")


def expired(error: Exception) -> Card:
    return notice(str(error), "Expired")


def could_not(error: Exception) -> Card:
    return notice(str(error), "I couldn't do that")


def outcome_unknown(action: str) -> Card:
    return notice(OUTCOME_UNKNOWN, f"Interrupted; outcome unknown: {action}")


def schedule_cancelled(call: Call) -> Card:
    return Card(f"Cancelled: {call.action}", "success")
