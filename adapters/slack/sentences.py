"""What the bot says only in Slack. `checks.py` has what it tells an operator."""

from adapters.cards.model import Card

IN_FILE = "The whole output is in {file}."
IN_FILE_IN_DM = "The whole output is in {file}, in your DM with me."
FILE_REFUSED = "This is only the start of the output: its file couldn't be sent. {error}"
FORM_TOO_SLOW = "Slack allows three seconds to open it, and that took longer."


def form_not_opened(reason: str) -> Card:
    return Card("The form didn't open", "failure", lines=((f"{reason} Press the button again.",),))
