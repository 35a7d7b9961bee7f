"""What the author of an action imports."""

from routing.actions.choices import Choices
from routing.actions.model import Context
from routing.actions.python import action
from routing.actions.workers import Resource
from routing.errors import ActionError
from routing.people import ChatUser

__all__ = ["ActionError", "ChatUser", "Choices", "Context", "Resource", "action"]
