"""What the author of an action imports."""

from routing.actions.choices import Choices, Labelled
from routing.actions.model import Context
from routing.actions.parameters import Aliases, Multiline
from routing.actions.python import action
from routing.actions.workers import Resource
from routing.errors import ActionError
from routing.people import ChatUser

__all__ = [
    "ActionError",
    "Aliases",
    "ChatUser",
    "Choices",
    "Context",
    "Labelled",
    "Multiline",
    "Resource",
    "action",
]
