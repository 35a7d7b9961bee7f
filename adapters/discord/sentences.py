"""What the bot says only in Discord. `checks.py` has what it tells an operator."""

from adapters.cards.model import Card

ROLE_HINT = (
    "That mentioned my role, and Discord doesn't let me read such messages. "
    "Choose the entry with my picture from the list, or use /sayso."
)
# Discord withholds the text of a reply to a command's card, and of any reply with its ping off.
REPLY_HINT = "Discord didn't show me that reply's text. Send it again with a mention of me in it."
IN_FILE = "The rest is in the attached file."
NO_FILES = "The rest needs a file, and I lack the Attach Files permission here."
NO_EMBEDS = "I can't show the card: I need the Embed Links permission in this channel."
TOO_SLOW = Card("The form didn't open in time", "failure", lines=(("Press the button again.",),))
