import pytest
from hypothesis import given
from hypothesis import strategies as st

from routing.interpretation.language.spans import candidate_spans


def texts(message):
    return {span.text for span in candidate_spans(message)}


@pytest.mark.parametrize(
    ("message", "value"),
    [
        ("ping db-7.eu.internal, please", "db-7.eu.internal"),
        ("fetch https://x.io/a?b=c.", "https://x.io/a?b=c"),
        ("mail ana@example.com!", "ana@example.com"),
        ("close #42.", "42"),
        ("can't reach db-2.c9x.example.com:5432", "db-2"),
        ("parents of model.acme.orders", "orders"),
        ("enable rules/linux/cron_write.yml", "cron_write"),
        ("restore fs3:/home/ana/notes.tex", "/home/ana/notes.tex"),
        ("error in apps/geo/values.yaml:14:3", "apps/geo/values.yaml"),
        ("whose is sip:+15550100@example.net", "+15550100"),
        ("grow it to 350gb", "350"),
        ("viewport 390x844", "844"),
        ("refund $1,250.50", "1,250.50"),
        ("remove Ana Lima's account", "Ana Lima"),
        ("name=web-1 now", "web-1"),
        ("move blue->green", "green"),
        ("find *.log files", "*.log"),
        ("evict /img/* now", "/img/*"),
        ('send {"id": 7, "to": "eu"} again', '{"id": 7, "to": "eu"}'),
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
    assert list(spans) == sorted(set(spans))


@pytest.mark.parametrize(
    ("message", "value"),
    [
        ("drain https://lb.example.com/pools/web-eu/members?page=2", "web-eu"),
        ("drain https://lb.example.com/view?page=2&pool=web-eu#top", "web-eu"),
        ("probe https://lb.example.com:8443/health", "lb.example.com"),
        ("probe https://acme.lb.example.com/health", "acme"),
        ("evict https://lb.example.com/css/site.css?v=2", "/css/site.css"),
        ("clone https://git.example.com/tools/linter/tree/main", "tools/linter"),
        ("probe db-7.internal:5432", "db-7.internal"),
        ("probe 192.0.2.7:5432", "192.0.2.7"),
        ("probe db-7:5432", "5432"),
        ("merge tools/linter#12", "tools/linter"),
        ("merge tools/linter#12", "12"),
        ("empty arn:aws:sqs:eu-north-1:123456789012:mail-out", "mail-out"),
        ("empty arn:aws:sqs:eu-north-1:123456789012:mail-out", "eu-north-1"),
        ("retry `mail-out|failed|3`", "mail-out"),
        ('retry "mail-out   failed   3"', "mail-out"),
        ('retry {"queue":"mail-out"}', "mail-out"),
        ("lock owner=7(ana)", "ana"),
    ],
)
def test_a_part_of_something_pasted_is_offered(message, value):
    assert value in texts(message)


@pytest.mark.parametrize(
    "text", ["it broke (twice)", "[eu] disk is full", "no key named 'id'", "bad call (of 'run')"]
)
def test_free_text_keeps_the_brackets_and_quotes_at_its_edges(text):
    assert text in texts(f"note {text}")


def test_a_pasted_blob_adds_few_options():
    assert len(texts("open https://example.com/" + "/".join(f"part{n}" for n in range(400)))) < 100
