"""Payloads are held to simcord's validators, and read back by the rules of Discord's markdown."""

import asyncio
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from simcord.components import validate_components, validate_embeds, validate_modal

from adapters.cards.model import Button, Card, Code, Form, Input, Moment, Select, Who
from adapters.discord.markdown import size
from adapters.discord.render import modal, render
from routing.limits import CALL_CHARACTERS
from routing.text import is_hidden, visible

TRICKS = [
    *("`", "```", "*", "__", "||", "~~", "\\", "\n", "\n# ", "\n> ", "\n- ", "\n1. ", "-# ", " "),
    *("[a](https://example.com)", "https://example.com", "<@1>", "<@&1>", "@everyone", ":smile:"),
    *("<t:1>", "\u202e", "\u200b", "😀", "a", "\ud800"),
]
tricky = st.lists(st.sampled_from(TRICKS) | st.text(max_size=3), max_size=8).map("".join)
long = st.builds(str.__mul__, tricky, st.sampled_from([1, 1, 30, 400]))
_TOKEN = re.compile(r"```\n(.+?)\n```|`([^`]+)`|\\([^\w\s]|_)|([^\\`]+)", re.DOTALL)
_LIVE = re.compile(r"[*_~|<\[@]|://|:\w+:|^ *(?:[-+#>]|\d+\.) ", re.MULTILINE)


def as_read(markdown):
    """What a reader sees. Fails on anything that Discord would take for formatting."""
    seen, at = "", 0
    while at < len(markdown):
        token = _TOKEN.match(markdown, at)
        assert token
        assert not (token[4] and _LIVE.search(markdown, at, token.end()))
        assert "```" not in (token[1] or "")
        seen, at = seen + token[token.lastindex], token.end()
    assert not any(is_hidden(c) for c in seen if c not in "\n\t")
    return seen


def payload(card):
    sent = render(card).to_post()
    embeds = [embed.to_dict() for embed in sent["embeds"]]
    file = sent["files"][0].fp.read().decode() if sent["files"] else ""
    return embeds, sent["view"].to_components(), file


def body(embeds):
    return "".join(embed.get("description", "") for embed in embeds)


@st.composite
def calls(draw):
    fields, room = [], CALL_CHARACTERS
    for index in range(draw(st.integers(0, 21))):
        name = f"p_{index}"
        if room >= len(name):
            fields.append((name, visible(draw(long))[: room - len(name)]))
            room -= len("".join(fields[-1]))
    return tuple(fields)


parts = tricky | st.builds(Code, tricky) | st.builds(Who, tricky) | long
parts |= st.sampled_from([Moment(1.8e9), Who("discord:1")])
cards = st.builds(
    Card,
    title=long,
    fields=calls(),
    lines=st.lists(st.lists(parts, max_size=3).map(tuple), max_size=6).map(tuple),
    output=long,
    monospace=st.booleans(),
    ping=st.just(tuple(f"discord:role:{10**19 + number}" for number in range(20))),
    buttons=st.lists(long, max_size=10).map(
        lambda labels: tuple(Button(label, f"pick:a:{i}") for i, label in enumerate(labels))
    ),
    select=st.none()
    | st.builds(Select, long, st.just("value:a"), st.lists(long, min_size=1, max_size=25)),
)


@given(cards)
@example(Card("*" * 300, fields=(("a", "`" * 2499),), lines=(("*" * 80,),) * 30, output="x" * 99))
@example(Card("*" * 300, fields=tuple((f"p{i:02}", "😀" * 116) for i in range(21))))
def test_every_card_fits_and_keeps_all_of_its_fields(card):
    embeds, components, _ = payload(card)
    assert size(render(card).to_post()["content"] or "") <= 2000
    validate_embeds(embeds)
    validate_components(components)
    assert sum(size(e.get("title", "") + e.get("description", "")) for e in embeds) <= 6000
    assert all(size(e.get("description", "")) <= 4096 for e in embeds)
    for name, _ in card.fields:
        assert f"**{name}:**".replace("_", "\\_") in body(embeds)


@given(long.map(lambda text: visible(text)[: CALL_CHARACTERS - 1]))
@example("`" * (CALL_CHARACTERS - 1))
@example("😀" * (CALL_CHARACTERS - 1))
def test_a_value_is_shown_whole_and_as_text(value):
    embeds, _, file = payload(Card("Confirm", fields=(("a", value),)))
    shown = as_read(body(embeds).removeprefix("**a:**"))
    assert "".join(shown.replace("⏎", "").split()) == "".join(value.replace("⏎", "").split())
    assert not file


@given(long, st.booleans())
def test_output_is_shown_as_text_or_arrives_whole_as_a_file(output, monospace):
    embeds, _, file = payload(Card("Done", output=output, monospace=monospace))
    if file:
        assert file == output.encode(errors="replace").decode()
    else:
        assert as_read(body(embeds)).split() == visible(output).split()


@given(tricky, tricky, tricky)
def test_titles_and_lines_stay_text(title, words, code):
    (embed,), _, _ = payload(Card(f"a{title}", lines=((words, " ", Code(code)),)))
    as_read(embed["title"])
    assert as_read(body([embed])).split() == visible(f"{words} {code}").split()


@pytest.mark.parametrize("value", ["x\nrole: admin", "```\nrole: admin"])
def test_a_line_break_in_a_value_cannot_pass_for_another_argument(value):
    embeds, _, _ = payload(Card("Confirm", fields=(("name", value),)))
    assert "\n" not in re.sub(r"```\n.*\n```", "", body(embeds), flags=re.DOTALL)


def test_lines_that_do_not_fit_beside_the_fields_go_to_the_file():
    lines = (("*" * 900, Who("discord:1"), " by ", Moment(0)),)
    _, _, file = payload(Card("More needed", fields=(("a", "`" * 2499),), lines=lines))
    assert file.strip() == "*" * 900 + "discord:1 by 1970-01-01 00:00 UTC"


def test_lines_that_name_people_stand_above_the_embed_unless_they_could_unfurl():
    bob, invite = Who("discord:1"), " discord.gg/abc"
    card = Card("Done", lines=(("Asked by ", bob), (bob, invite)), ping=(bob.who,))
    assert render(card).to_post()["content"] == "Asked by <@1>"
    assert body(payload(card)[0]) == f"<@1>{invite}"


def test_only_people_and_roles_can_be_pinged():
    ping = ("discord:1", "discord:role:2", "discord:server:3", "@everyone")
    sent = render(Card("Approval needed", ping=ping)).to_post()
    assert sent["content"] == "<@1> <@&2>"
    assert sent["allowed_mentions"].to_dict() == {"parse": [], "users": [1], "roles": [2]}


@st.composite
def inputs(draw, name):
    kind = draw(st.sampled_from(["text", "one", "many", "user"]))
    if kind in {"text", "user"}:
        return Input(name, draw(long), kind, draw(st.booleans()), (draw(long),))
    options = tuple(draw(st.lists(long, min_size=1, max_size=25, unique=True)))
    return Input(name, draw(long), kind, draw(st.booleans()), options[:1], options)


@given(long, st.tuples(inputs("a"), inputs("b" * 64)))
def test_every_form_fits(title, inputs):
    async def build():
        return modal(Form(title, "form:a:b", "Run", inputs)).to_dict()

    assert len(validate_modal(asyncio.run(build()))["components"]) == 2


async def test_an_input_for_several_lines_is_a_paragraph_even_while_empty():
    inputs = tuple(Input(f"i{tall}", "", "text", True, multiline=tall) for tall in (True, False))
    payload = modal(Form("Post", "form:1", "Run", inputs)).to_dict()
    validate_modal(payload)
    short, paragraph = 1, 2
    assert [label["component"]["style"] for label in payload["components"]] == [paragraph, short]
