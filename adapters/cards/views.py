"""The old name of `calls.py`, until `bot/cli/requests.py` has moved."""

from adapters.cards.calls import ending_card, held_card, not_used, schedule_card

__all__ = ["ending_card", "held_card", "not_used", "schedule_card"]
