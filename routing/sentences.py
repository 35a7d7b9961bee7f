"""What routing tells people about a request. Cards add their own words: see `adapters/cards`."""

from routing import limits

# Reading a message
TOO_LONG = f"That message is over {limits.MESSAGE_CHARACTERS:,} characters long."
NO_CLASSIFIER = "{error} Exact commands, forms and buttons still work."
NO_ACTION = {
    "request": "I have no action for that.",
    "negated": "I took that as something not to do.",
    "mention": "I took that as a remark, not a request.",
    "howto": "I took that as a question about how something works.",
    "chatter": "I'm not sure what you need. Say help to see what I can do.",
    "alone": "There is nothing earlier in this thread to repeat. Say what you want in full.",
    "two": "I can't do those together. Send them one at a time.",
    "many": "That is more than ten calls. Ask for fewer at a time.",
}
THANKED = "Any time."
GREETED = "Hi! What do you need?"
NODDED = "OK."
WHICH_ACTION = "I'm not sure what you mean."
THIS_ACTION = "I'm not sure that I understood."
TIME_OR_VALUE = "Is that when to run it, or part of a value?"
UNCLEAR_TIME = "I can't tell when that is: {problem}."
NOT_A_TIME = 'it should be a time, such as "tomorrow at 09:00"'
VALUE_MISSING = "{name} is missing."
TIME_PASSED = "That time has already passed."
SAME_DAY_EACH_RUN = "{name} would be the same day at every run. Write it with its year."
LENGTH_FOR_LATER = "In a request for later, write {name} as a length, like 2 hours."
UNCLEAR_PERIOD = (
    "I can't tell when that was. Write it like in the last 2 hours, yesterday or since 9am."
)
GUESSED_FROM = '{value} (from "{words}")'
GUESSED = "{value} (my guess)"
BORROWED = "{value} (from earlier)"
HIDDEN = "(hidden)"
TOO_LONG_TOGETHER = "These calls are too long for one card. Ask for fewer at a time."
NONE_OF_SEVERAL = "{reason} None of the {count} calls ran."
NO_EDIT_OF_SEVERAL = "A card of several calls can't be edited. Reject it and ask again."

# Who may do what
UNRESOLVED = "I couldn't work out who {account} is."
STRANGER = "You aren't allowed to use this bot. An admin can allow you: {principal}"
NO_SUCH_ACTION = "There is no such action.{nearest}"
NOT_ALLOWED = "{action} isn't among the allowed actions."
WRONG_PLATFORM = "{action} runs only from {modes}."
WRONG_CHANNEL = "{action} can't be run from here."
NO_ACCESS = "You may not run {action}. An admin can allow you: {principal}"
WITH_THESE_VALUES = "{action} with these values"
REDEFINED = "{action} has been redefined since this was asked. Ask again."
LOOKUP_FAILED = "I couldn't look up who is allowed, so nothing ran. Try again in a moment."
ZONE_FAILED = "I couldn't look up your time zone, so nothing ran. Try again in a moment."

# Approvals
NO_APPROVAL_IN_TERMINAL = "{action} needs approval, which the terminal can't get. Ask in chat."
TOO_FEW_APPROVERS = "{action} has too few approvers besides you on this platform."
APPROVERS_CANNOT_SEE = (
    "{action} needs approval, and too many of its approvers can't see this conversation. "
    "Ask in a channel that they are in."
)
NOT_FOR_REQUESTER = "Someone other than the requester has to decide this."
OWN_REQUEST = "You can't approve your own request."
NOT_AN_APPROVER = "{principal} isn't an approver of {action}."
NO_LONGER_APPROVER = "{principal} approved this, but is no longer an approver."
MORE_APPROVALS = "{action} now needs {count} approvals. Ask again."
APPROVAL_NOT_NEEDED = "The calls that you can approve have their approvals."
ALREADY_APPROVED = "You have already approved this."

# Held calls and drafts
NOWHERE_TO_HOLD = "This needs confirming, and there is nowhere to hold it."
TOO_MANY_HELD = (
    f"You already have {limits.PENDING_PER_PERSON} calls waiting. Confirm or reject some."
)
HELD_BEFORE = "This call has been held before."
NO_SUCH_CALL = "There is no such call, or it expired long ago."
EXPIRED = "This has expired, so nothing ran. Ask again if you need it."
ALREADY_SETTLED = "This was already {state}; nothing more ran."
SETTLED = "The call was {state}."
ALREADY_CONFIRMED = "You have confirmed this; it now needs approval."
NOT_YET_CONFIRMED = "The requester hasn't confirmed this yet."
ONLY_REQUESTER = "Only the person who asked for this can do that."
ALREADY_ANSWERED = "This has already been answered."

# Running
NO_LOGIN = "{account} has no {system} login. An operator can add it to [logins.{system}]."
UNCONFIRMED = "{action} needs confirming."
PAUSED = "{action} is paused, by {who}."
BUSY = "{action} runs one at a time, and is running for {who}."
GIVEN_UP = "The request waited too long and was given up. Ask again."
NO_STORE = "{error} Nothing ran."
RESTARTED = (
    "Redis restarted after this was asked or due, and may have forgotten that it already ran. "
    "Nothing ran now. Check, then ask again."
)
TIMED_OUT = "It had not finished within {limit}. It may yet take effect, and won't be run again."
CRASHED = "It failed unexpectedly. The log has reference {id}."
RESULT_CUT = "The result is too long; this is its start."

# Schedules
SCHEDULED = "Scheduled as {id}."
TOO_MANY_SCHEDULES = "You already have {limit} schedules. Cancel some first."
ONLY_OWNER = "Only the owner of a schedule can cancel it."
NO_SUCH_SCHEDULE = "There is no such schedule; it may already be over."
MISSED = "The scheduled run was missed by {minutes:.0f} minutes, so it wasn't run."
LAPSED = "Its approval lapsed after {days} days. Ask again to renew it."
STOPPED = "The schedule has been stopped. {reason}"
WOULD_STOP = "Schedule {id} ({action}, for {principal}) will stop at its next run: {reason}"
PERHAPS_REWORDED = (
    "It was made by version 0.1: if only its description changed, put the old one back, "
    "start the bot once, and then reword it."
)
ENTRY_REPLACED = (
    "The {name} of that name has been replaced since this was asked. Ask again for the new one."
)
