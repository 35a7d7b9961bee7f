import pytest
from hypothesis import given
from hypothesis import strategies as st

from routing.interpretation.spans import candidate_spans


def texts(message):
    return {span.text for span in candidate_spans(message)}


@pytest.mark.parametrize(
    ("message", "value"),
    [
        ("ping db-7.eu.internal, please", "db-7.eu.internal"),
        ("fetch https://x.io/a?b=c.", "https://x.io/a?b=c"),
        ("mail ana@example.com!", "ana@example.com"),
        ("close #42.", "42"),
        ("grow it to 350gb", "350"),
        ("viewport 390x844", "844"),
        ("refund $1,250.50", "1,250.50"),
        ("remove Ana Lima's account", "Ana Lima"),
        ("name=web-1 now", "web-1"),
        ("move blue->green", "green"),
        ("find *.log files", "*.log"),
        ('call it "Down, again!" thanks', "Down, again!"),
        ("note: a b c d e f g h i j", "a b c d e f g h i j"),
        ("note a b c d e f g h i j, thanks", "a b c d e f g h i j"),
    ],
)
def test_a_value_is_offered_whole(message, value):
    assert value in texts(message)


@pytest.mark.parametrize(
    ("message", "part"),
    [("send 12,000", "12"), ("send 12,000", "000"), ("send 1,5", "1"), ("send 5k", "5")],
)
def test_part_of_a_number_is_not_offered(message, part):
    assert part not in texts(message)


def test_no_span_cuts_into_quoted_text():
    assert not {"big red", 'door" now', 'it "big'} & texts('call it "big red door" now')


def test_the_text_offered_grows_with_the_message_and_no_faster():
    def size(words):
        return sum(len(span.text) for span in candidate_spans("word " * words))

    assert size(800) < 2.5 * size(400)


@given(st.text(alphabet="ab1 '\"`#@,.:=->*/(\n", max_size=40) | st.text(max_size=40))
def test_every_span_is_a_verbatim_stretch_in_message_order(message):
    spans = candidate_spans(message)
    assert all(span.text and span.text == message[span.start : span.end] for span in spans)
    assert spans == sorted(set(spans))
