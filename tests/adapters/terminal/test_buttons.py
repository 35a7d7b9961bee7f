from adapters.cards.model import Button, Card
from adapters.terminal.buttons import Buttons


def card(id, *labels):
    return Card(id, buttons=tuple(Button(label, f"{label}:{id}") for label in labels))


def test_the_newest_cards_buttons_go_by_number_or_name():
    buttons = Buttons()
    buttons.show("a", card("a", "Confirm", "Edit", "Reject"))
    assert buttons.show("b", card("b", "Fill in", "Cancel")) == ["/1 Fill in", "/2 Cancel"]
    buttons.show("result", card("result"))
    found = {buttons.find(typed) for typed in ("/1", "/fill-in", "/Fill in")}
    assert found == {("b", "Fill in:b")}
    assert (buttons.find("/3"), buttons.find("/confirm")) == (None, ("a", "Confirm:a"))


def test_a_button_never_passes_to_an_older_card_that_is_not_shown_again():
    buttons, older = Buttons(), card("a", "Confirm")
    buttons.show("a", older)
    buttons.show("b", card("b", "Confirm"))
    buttons.show("b", card("b"))
    assert (buttons.find("/confirm"), buttons.find("/1")) == (None, None)
    assert buttons.older_card_with("/confirm") == ("a", older)


def test_choices_that_are_numbers_are_not_numbered_again():
    buttons = Buttons()
    assert buttons.show("a", card("a", "2", "1", "Cancel")) == ["/2", "/1", "/cancel"]
    assert buttons.find("/1") == ("a", "1:a")
