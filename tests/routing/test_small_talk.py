import pytest

from routing.small_talk import is_dissent, is_grateful, reply_to


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("Thank you so much!", "Any time."),
        ("great, thanks :tada:", "Any time."),
        ("good morning team", "Hi! What do you need?"),
        ("got it", "OK."),
        (":+1:", "OK."),
        ("👍", "OK."),
    ],
)
def test_small_talk_gets_a_short_reply(text, reply):
    assert reply_to(text) == reply


@pytest.mark.parametrize("text", ["thanks, now restart it", "hi-res", "all", "@hello", "*", "東京"])
def test_anything_more_is_no_small_talk(text):
    assert reply_to(text) is None


@pytest.mark.parametrize(
    ("text", "dissents"),
    [("never mind, cancel it", True), ("No. Stop!", True), ("no, stop api", False)],
)
def test_two_ways_to_say_no_are_still_a_no(text, dissents):
    assert is_dissent(text) == dissents


@pytest.mark.parametrize(
    ("text", "grateful"),
    [
        ("thanks, that fixed it", True),
        ("All green now. Thank you!", True),
        ("thanks, but it's down", False),
        ("thanks, that didn't help", False),
        ("still broken, thanks", False),
        ("thanks, what next?", False),
        ("that fixed it", False),
    ],
)
def test_thanks_with_no_complaint_or_question_are_grateful(text, grateful):
    assert is_grateful(text) == grateful
