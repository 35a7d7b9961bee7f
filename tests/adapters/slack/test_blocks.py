from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.cards.model import Button, Card, Code, Form, Input, Moment, Select, Who
from adapters.slack import blocks
from routing.limits import CALL_CHARACTERS
from routing.text import is_hidden, visible
from tests.fakes.slack_blocks import label, pings, shown, validate_message, validate_view

PIECES = ["<!channel>", "<@U0LEE>", "@here", "<https://a.example|b>", "```", *"&<>*`\n\u202e\0é😀 "]
short = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map("".join)
texts = short | st.builds(lambda text, times: text * times, short, st.integers(0, 1_500))
parts = (
    texts
    | st.builds(Code, texts)
    | st.builds(Moment, st.floats(0, 4e9))
    | st.builds(Who, st.sampled_from(["slack:U1", "slack:group:S1", "slack:members", "cli:root"]))
)


def tuples(items, most, least=0):
    return st.lists(items, min_size=least, max_size=most).map(tuple)


def within_the_call_limit(fields):
    while sum(len(visible(name + value)) for name, value in fields) > CALL_CHARACTERS:
        fields = tuple((name[:-1], value[: len(value) * 3 // 4]) for name, value in fields)
    return fields


cards = st.builds(
    Card,
    title=texts,
    tone=st.sampled_from(["info", "waiting", "success", "failure"]),
    fields=tuples(st.tuples(short, texts), 21).map(within_the_call_limit),
    lines=tuples(tuples(parts, 4), 30),
    output=texts,
    monospace=st.booleans(),
    buttons=tuples(st.builds(Button, texts, st.just("x" * 80), st.just("danger")), 10),
    select=st.none() | st.builds(Select, texts, st.just("x" * 80), tuples(texts, 25, 1)),
)


@st.composite
def forms(draw):
    inputs = []
    for index, kind in enumerate(draw(tuples(st.sampled_from(["text", "one", "many", "user"]), 5))):
        options = draw(tuples(texts, 100, 1)) if kind in {"one", "many"} else ()
        values = {"text": (draw(texts),), "user": ("slack:U1",)}.get(kind, options[-2:])
        value = values[: draw(st.integers(0, 2 if kind == "many" else 1))]
        inputs.append(Input(f"p{index}", draw(texts), kind, draw(st.booleans()), value, options))
    return Form(draw(texts), "x" * 80, draw(texts), tuple(inputs))


@settings(derandomize=True, deadline=None)
@given(cards, short)
def test_any_card_fits_pings_nobody_and_shows_every_field_whole(card, name):
    body = blocks.message(card, {"U1": name}, "In a file." if blocks.overflows(card) else "")
    validate_message(body, text_limit=4_000)
    text = shown(body["blocks"])
    assert pings(body) == set()
    assert not any(is_hidden(character) for character in set(text + body["text"]) - set("\n\t"))
    assert all(f"{visible(name)}: {visible(value)}" in text for name, value in card.fields)
    assert blocks.overflows(card) or visible(card.output) in text


@settings(derandomize=True, deadline=None, max_examples=50)
@given(forms())
def test_any_form_fits(form):
    view = blocks.modal(form, "slack:C1")
    validate_view(view)
    assert [block["block_id"] for block in view["blocks"][1:]] == [i.name for i in form.inputs]


def test_the_largest_card_fits():
    card = Card(
        "&" * 5_000,
        fields=(("a", "&" * (CALL_CHARACTERS - 1)),),
        lines=(("\u202e" * 80, Moment(0)),) * 30,
        output="<" * 3_000,
    )
    body = blocks.message(card, {})
    validate_message(body, text_limit=4_000)
    assert card.output in shown(body["blocks"])


def test_only_those_listed_in_ping_are_mentioned():
    line = (Who("slack:U1"), " asks ", Who("slack:group:S1"), " and ", Who("slack:U3"))
    card = Card("Approve?", lines=(line,), ping=("slack:group:S1", "slack:U2", "slack:members"))
    body = blocks.message(card, {"U1": "dana", "S1": "sre"})
    assert pings(body) == {"S1", "U2"}
    assert shown(body["blocks"]) == "Approve?\n@dana asks @sre and @U3 <user U2>\n<!subteam^S1>"


def test_a_notification_says_what_the_card_is_about():
    card = Card("Confirm delete-user", fields=(("name", "<a>"),), lines=(("By ", Moment(60)),))
    text = blocks.message(card, {})["text"]
    assert text == "Confirm delete-user · name: &lt;a&gt; · By 1970-01-01 00:01 UTC"


def test_a_moment_is_left_for_the_reader_s_client_to_format():
    assert "<date 60>" in shown(blocks.message(Card("t", lines=((Moment(60.5),),)), {})["blocks"])


def test_nothing_unfurls():
    body = blocks.message(Card("https://a.example"), {})
    assert (body["unfurl_links"], body["unfurl_media"], body["parse"]) == (False, False, "none")


def test_long_options_keep_both_ends():
    select = Select("Pick", "pick:1", ("eu-" + "x" * 90 + "-1",))
    option = blocks.message(Card("t", select=select), {})["blocks"][1]["elements"][0]["options"][0]
    assert label(option) == "eu-" + "x" * 34 + "…" + "x" * 35 + "-1"


def test_an_input_for_several_lines_has_room_for_them_even_while_empty():
    inputs = tuple(Input(f"i{tall}", "", "text", True, multiline=tall) for tall in (True, False))
    view = blocks.modal(Form("Post", "form:1", "Run", inputs), "slack:C1")
    validate_view(view)
    assert [block["element"].get("multiline") for block in view["blocks"][1:]] == [True, None]
