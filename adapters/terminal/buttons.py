"""Which button a `/name` or a `/number` typed in the terminal presses."""

from adapters.cards.model import Card
from routing.text import visible


class Buttons:
    """A name belongs to the last card drawn with it, and a number to the last with any buttons.

    Neither passes back to an older card unseen, so `/confirm` twice never confirms two calls.
    """

    def __init__(self) -> None:
        self._cards: dict[str, Card] = {}
        self._commands: dict[str, tuple[str, str]] = {}

    @property
    def names(self) -> list[str]:
        return [command for command in self._commands if not _is_number(command)]

    def show(self, address: str, card: Card) -> list[str]:
        """Take a card as it now stands, and return how to label its buttons."""
        self._cards.pop(address, None)
        self._commands = {
            command: button
            for command, button in self._commands.items()
            if button[0] != address and not (card.controls and _is_number(command))
        }
        if card.controls:
            self._cards[address] = card
        # Where the choices are numbers themselves, a second numbering would mislead.
        is_numbered = not any(_is_number(_command(label)) for label in card.controls)
        labels = []
        for number, (label, control) in enumerate(card.controls.items(), 1):
            self._commands[_command(label)] = (address, control)
            if is_numbered:
                self._commands[f"/{number}"] = (address, control)
            labels.append(f"/{number} {visible(label)}" if is_numbered else _command(label))
        return labels

    def find(self, typed: str) -> tuple[str, str] | None:
        """The address of the button's card, and its control."""
        return self._commands.get(_command(typed))

    def older_card_with(self, typed: str) -> tuple[str, Card] | None:
        for address, card in reversed(self._cards.items()):
            if _command(typed) in map(_command, card.controls):
                return address, card
        return None


def _command(label: str) -> str:
    return "/" + "-".join(visible(label).lower().replace("/", " ").split())


def _is_number(command: str) -> bool:
    return command[1:].isdigit()
