import asyncio

import pytest

from adapters.cards.model import Button, Card, Form, Input, Select
from adapters.platform import DeliveryError
from adapters.slack import intake
from tests.adapters.slack.harness import listening
from tests.fakes.office import until
from tests.fakes.slack_workspace import BOT, CONNECT, DANA, LEE, OPS, SAM, UNJOINED

CARD = Card(
    "Sure?",
    "waiting",
    buttons=(Button("Edit", "edit:1"),),
    select=Select("Or", "pick:1", ("a", "b")),
)
FORM = Form(
    "create-user",
    "form:1",
    "Run",
    (
        Input("name", "Who", "text", True, ("a&b <c>",)),
        Input("note", "", "text", False),
        Input("role", "", "one", True, ("admin",), ("viewer", "admin")),
        Input("teams", "", "many", False, (), ("x", "y", "z")),
        Input("boss", "", "user", False, (f"slack:{LEE}",)),
    ),
)


async def card_for(sent, slack, adapter, inbox):
    address = await adapter.post((await inbox.of(sent)).origin.address, CARD)
    return await slack.card(sent), address


@pytest.fixture
async def modal(slack, adapter, inbox):
    card, _ = await card_for(slack.mention("hi"), slack, adapter, inbox)
    click = slack.click(card, "Edit")
    await (await inbox.of(click)).interaction.open(FORM)
    return await slack.form(click)


async def test_a_mention_carries_its_sender_place_link_and_time(slack, inbox):
    sent = slack.mention("hi")
    message = await inbox.of(sent)
    origin = message.origin
    assert (origin.account, origin.channel, origin.shared) == (
        f"slack:{DANA}",
        f"slack:{OPS}",
        False,
    )
    assert origin.link == f"https://acme.slack.example/archives/{OPS}/p{sent.ts.replace('.', '')}"
    assert message.sent_at == float(sent.ts)


async def test_a_thread_or_a_dm_is_one_conversation(slack, inbox):
    first = slack.mention("a")
    start = await inbox.of(first)
    answer = await inbox.of(slack.mention("b", thread=first.ts))
    other = await inbox.of(slack.mention("c"))
    assert start.thread == answer.thread != other.thread
    assert answer.origin.link.endswith(f"?thread_ts={first.ts}&cid={OPS}")
    direct = await inbox.of(slack.dm("d"))
    command = await inbox.of(slack.command("e", channel=slack.dm_of(DANA)))
    assert direct.thread == command.thread != start.thread
    assert direct.origin.channel == command.origin.channel == "dm"


@pytest.mark.parametrize("how", ["mention", "dm", "command"])
async def test_clicks_forms_and_replies_share_the_thread_of_their_card(slack, adapter, inbox, how):
    card, _ = await card_for(getattr(slack, how)("hi"), slack, adapter, inbox)
    pressed = slack.click(card, "Edit")
    click = await inbox.of(pressed)
    await click.interaction.open(FORM)
    submission = await inbox.of(slack.submit(await slack.form(pressed)))
    typed = slack.dm if how == "dm" else slack.mention
    reply = await inbox.of(typed("again", thread=card.thread or card.ts))
    elsewhere = [await inbox.of(slack.mention("hi")), await inbox.of(slack.dm("hi", user=LEE))]
    assert click.thread == submission.thread == reply.thread
    assert len({reply.thread, *(message.thread for message in elsewhere), ""}) == 4


@pytest.mark.parametrize("how", ["mention", "command", "click", "submit"])
async def test_an_event_is_acknowledged_only_once_it_is_claimed(slack, inbox, modal, how):
    [card] = slack.messages.values()
    arguments = {"click": (card, "Edit"), "submit": (modal,)}.get(how, ("hi",))
    inbox.gate.clear()
    inbox.claims.clear()
    sent = getattr(slack, how)(*arguments)
    await until(lambda: inbox.claims)
    assert (await slack.event({"type": "reaction_added"})).ack == {}
    assert sent.ack is None
    inbox.gate.set()
    assert (await sent).ack == {}


async def test_an_event_that_could_not_be_claimed_is_left_for_slack_to_retry(slack, adapter):
    async def broken(*_):
        raise RuntimeError

    slack.ack_seconds, slack.retry_seconds = 0.2, ()
    async with listening(adapter, broken):
        assert (await slack.mention("hi")).ack is None


async def test_look_ups_do_not_hold_up_the_ack(slack, inbox):
    slack.fail("conversations.info", delay=60)
    assert (await slack.command("hi")).ack == {}
    assert inbox.events.empty()
    assert (await inbox.events.get()).origin.shared


@pytest.mark.parametrize(
    "fields",
    [
        {"bot_id": "B0OTHER"},
        {"subtype": "bot_message"},
        {"subtype": "channel_join"},
        {"user": BOT},
        {"user": "USLACKBOT"},
    ],
)
async def test_what_no_person_typed_is_acknowledged_and_ignored(slack, inbox, fields):
    event = slack.dm("first").payload["event"] | {"ts": slack.new_ts()} | fields
    assert (await slack.event(event)).ack == {}
    assert len(inbox.claims) == 1


@pytest.mark.parametrize("subtype", ["file_share", "thread_broadcast"])
async def test_text_sent_with_a_file_or_to_the_channel_too_is_a_request(slack, inbox, subtype):
    assert (await inbox.of(slack.dm("hi", subtype=subtype))).text == "hi"


async def test_a_payload_that_makes_no_sense_is_acknowledged(slack, inbox):
    assert (await slack.event({"type": "app_mention", "user": DANA})).ack == {}
    assert inbox.claims == []


@pytest.mark.parametrize(("channel", "shared"), [(OPS, False), (CONNECT, True)])
async def test_every_kind_of_event_knows_whether_outsiders_are_reading(
    slack, adapter, inbox, channel, shared
):
    mention = slack.mention("hi", channel=channel)
    events = [await inbox.of(mention), await inbox.of(slack.command("hi", channel=channel))]
    unmarked = mention.payload["event"] | {"ts": slack.new_ts()}
    events.append(await inbox.of(slack.event(unmarked, is_ext_shared_channel=None)))
    await adapter.post(events[0].origin.address, CARD)
    click = slack.click(await slack.card(mention), "Edit")
    events.append(await inbox.of(click))
    await events[-1].interaction.open(FORM)
    events.append(await inbox.of(slack.submit(await slack.form(click))))
    assert {(e.origin.channel, e.origin.shared) for e in events} == {(f"slack:{channel}", shared)}


async def test_a_channel_that_cannot_be_looked_up_counts_as_shared(slack, inbox):
    slack.fail("conversations.info", status=503)
    assert (await inbox.of(slack.command("hi"))).origin.shared
    assert (await inbox.of(slack.command("hi", channel="C0HIDDEN"))).origin.shared


async def test_a_command_in_a_dm_between_people_is_not_a_dm_with_the_bot(slack, adapter, inbox):
    sent = slack.command("hi", channel="D0DANAANDLEE")
    card, _ = await card_for(sent, slack, adapter, inbox)
    origin = (await inbox.of(slack.click(card, "Edit"))).origin
    assert (origin.channel, origin.shared, card.only_for) == ("slack:D0DANAANDLEE", True, DANA)


@pytest.mark.parametrize("how", ["mention", "dm", "command"])
async def test_a_click_comes_from_the_address_of_its_card(slack, adapter, inbox, how):
    card, address = await card_for(getattr(slack, how)("hi"), slack, adapter, inbox)
    click = await inbox.of(slack.click(card, "b"))
    assert (click.origin.address, click.control) == (address, "pick:1:1")
    assert click.origin.channel == ("dm" if how == "dm" else f"slack:{OPS}")


async def test_a_click_is_the_clicker_s(slack, adapter, inbox):
    card, _ = await card_for(slack.mention("hi"), slack, adapter, inbox)
    assert (await inbox.of(slack.click(card, "Edit", user=LEE))).origin.account == f"slack:{LEE}"


async def test_a_click_on_an_ephemeral_card_can_replace_it(slack, adapter, inbox):
    card, _ = await card_for(slack.command("hi", channel=UNJOINED), slack, adapter, inbox)
    click = await inbox.of(slack.click(card, "Edit"))
    await adapter.edit(click.origin.address, Card("Done"))
    assert (card.text, card.buttons) == ("Done", [])


async def test_a_form_starts_with_what_was_understood(modal):
    assert modal.values == {
        "name": "a&b <c>",
        "note": None,
        "role": ["admin"],
        "teams": None,
        "boss": LEE,
    }


async def test_a_submission_gives_texts_accounts_and_indexes(slack, inbox, modal):
    submission = await inbox.of(slack.submit(modal, teams=["x", "z"], boss=SAM))
    assert submission.control == "form:1"
    assert submission.values == {
        "name": ("a&b <c>",),
        "note": (),
        "role": ("1",),
        "teams": ("0", "2"),
        "boss": (f"slack:{SAM}",),
    }


@pytest.mark.parametrize(
    ("errors", "ack"),
    [
        ({"name": "Taken."}, {"response_action": "errors", "errors": {"name": "Taken."}}),
        ({}, {}),
        ({"not_an_input": "Missing."}, {}),
    ],
)
async def test_errors_keep_a_form_open_if_it_can_show_them(slack, inbox, modal, errors, ack):
    inbox.answer = lambda submission: submission.interaction.review(errors)
    assert (await slack.submit(modal)).ack == ack
    assert await inbox.tasks[-1] == bool(ack)


async def test_a_form_closes_when_its_review_is_late(slack, inbox, modal, monkeypatch):
    monkeypatch.setattr(intake, "REVIEW_SECONDS", 0.05)
    inbox.answer = lambda _: asyncio.Event().wait()
    sent = slack.submit(modal)
    submission = await inbox.of(sent)
    assert sent.ack == {}
    assert not await submission.interaction.review({"name": "Taken."})


async def test_a_form_that_is_too_late_to_open_is_explained_to_the_clicker(slack, adapter, inbox):
    card, _ = await card_for(slack.mention("hi"), slack, adapter, inbox)
    click = await inbox.of(slack.click(card, "Edit"))
    slack.skip(4)
    with pytest.raises(DeliveryError, match="expired_trigger_id"):
        await click.interaction.open(FORM)
    [told] = slack.ephemeral[DANA]
    assert "three seconds" in told.text
    assert (told.thread, card.earlier) == (card.thread, [])


async def test_a_submitter_can_be_answered_privately(slack, inbox, modal):
    await (await inbox.of(slack.submit(modal))).interaction.notify(Card("Too late"))
    assert (await slack.private(DANA, "Too late")).thread
