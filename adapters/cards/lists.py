"""The old name of `help.py`, until `bot/cli/requests.py` has moved."""

from adapters.cards.help import usage

__all__ = ["usage"]
