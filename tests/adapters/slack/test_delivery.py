import pytest

from adapters.cards.model import Card, Who
from adapters.platform import DeliveryError
from adapters.slack import blocks
from tests.adapters.slack.harness import adapter_for, closing
from tests.fakes.slack_workspace import DANA, LEE, OPS, PRIVATE, SRE, UNJOINED

HELLO = Card("Hello")
LONG = Card("logs", output="née <line>\n" * 5_000)


@pytest.fixture
def ops(adapter):
    return adapter.locate(f"slack:{OPS}")


@pytest.fixture
async def unjoined(slack, inbox):
    """The address of a command where only its response URL reaches."""
    return (await inbox.of(slack.command("hi", channel=UNJOINED))).origin.address


async def test_a_plain_reply_is_one_call_and_goes_in_the_thread(slack, adapter, inbox):
    sent = slack.mention("hi")
    origin = (await inbox.of(sent)).origin
    slack.calls.clear()
    await adapter.post(origin.address, HELLO)
    assert slack.calls == {"chat.postMessage": 1}
    assert (await slack.card(sent)).thread == sent.ts


@pytest.mark.parametrize("thread", [None, "1790000000.000100"])
async def test_a_dm_is_answered_where_it_was_written(slack, adapter, inbox, thread):
    sent = slack.dm("hi", thread=thread)
    await adapter.post((await inbox.of(sent)).origin.address, HELLO)
    assert (await slack.card(sent)).thread == (thread or "")


async def test_a_reply_to_a_top_level_card_goes_in_its_thread(slack, adapter, ops):
    await adapter.post(await adapter.post(ops, HELLO), HELLO)
    first, second = slack.messages.values()
    assert (first.thread, second.thread) == ("", first.ts)


async def test_people_are_shown_by_name_or_else_by_id(slack, adapter, ops):
    slack.fail("users.info", "internal_error")
    card = Card("By", lines=((Who(f"slack:{DANA}"), " ", Who(f"slack:group:{SRE}")),))
    await adapter.post(ops, card)
    await adapter.post(ops, card)
    assert [m.text for m in slack.messages.values()] == [f"By\n@{DANA} @sre", "By\n@dana @sre"]


async def test_an_edit_never_pings(slack, adapter, ops):
    card = Card("Approve?", lines=((Who(f"slack:{LEE}"),),), ping=(f"slack:{LEE}",))
    await adapter.edit(await adapter.post(ops, HELLO), card)
    await adapter.post(ops, card)
    assert [m.pings for m in slack.messages.values()] == [set(), {LEE}]


async def test_long_output_arrives_whole_in_the_card_s_thread(slack, adapter, ops):
    await adapter.edit(await adapter.post(ops, HELLO), LONG)
    [card], [file] = slack.messages.values(), slack.files
    assert (file.content.decode(), file.channel, file.thread) == (LONG.output, OPS, card.ts)
    assert "output.txt" in card.text


async def test_long_private_output_goes_to_the_reader_s_dm(slack, adapter, ops):
    await adapter.whisper(ops, f"slack:{DANA}", LONG)
    assert [file.channel for file in slack.files] == [slack.dm_of(DANA)]
    assert [message.only_for for message in slack.messages.values()] == [DANA]


async def test_a_card_says_so_when_slack_forbids_its_file(slack, adapter, ops):
    slack.fail("files.getUploadURLExternal", "file_uploads_disabled")
    await adapter.post(ops, LONG)
    [card] = slack.messages.values()
    assert "only the start" in card.text
    assert "file_uploads_disabled" in card.text


async def test_a_failed_upload_can_be_retried_without_a_second_card(slack, adapter, ops):
    slack.fail("upload", status=503)
    with pytest.raises(DeliveryError) as failure:
        await adapter.post(ops, LONG)
    await adapter.post(ops, LONG)
    assert (failure.value.permanent, len(slack.messages), len(slack.files)) == (False, 1, 1)


@pytest.mark.parametrize(
    ("method", "show"),
    [
        ("chat.postMessage", lambda adapter, at: adapter.post(at, LONG)),
        ("chat.update", lambda adapter, at: adapter.edit(at, LONG)),
        ("chat.postEphemeral", lambda adapter, at: adapter.whisper(at, f"slack:{DANA}", LONG)),
    ],
)
async def test_a_card_retried_on_any_replica_sends_its_file_once(
    slack, store, adapter, ops, method, show
):
    address = await adapter.post(ops, HELLO)
    slack.fail(method, status=503, times=2)
    for _ in range(2):
        with pytest.raises(DeliveryError):
            await show(adapter, address)
    async with closing(adapter_for(slack, store)) as replica:
        await show(replica, address)
    assert len(slack.files) == 1
    assert sum("output.txt" in message.text for message in slack.messages.values()) == 1


async def test_a_second_card_with_the_same_output_gets_its_own_file(slack, adapter, ops):
    await adapter.post(ops, LONG)
    await adapter.post(ops, LONG)
    assert len(slack.files) == 2


async def test_a_card_says_so_when_its_file_s_content_is_refused(slack, adapter, ops):
    slack.fail("upload", status=413)
    await adapter.post(ops, LONG)
    assert ["only the start" in card.text for card in slack.messages.values()] == [True]


async def test_refused_blocks_are_explained_without_what_they_hold(adapter, ops, monkeypatch):
    monkeypatch.setattr(
        blocks, "message", lambda *_: {"text": "a", "blocks": [{"type": "hunter2"}]}
    )
    with pytest.raises(DeliveryError) as failure:
        await adapter.post(ops, HELLO)
    assert str(failure.value).endswith("invalid_blocks. At /blocks/0: unsupported type.")


async def test_a_whisper_is_seen_before_the_thread_has_a_reply(slack, adapter, inbox):
    origin = (await inbox.of(slack.mention("hi"))).origin
    await adapter.whisper(origin.address, origin.account, HELLO)
    assert [message.only_for for message in slack.messages.values()] == [DANA]


async def test_a_whisper_to_someone_who_left_the_channel_becomes_a_dm(slack, adapter):
    await adapter.whisper(adapter.locate(f"slack:{PRIVATE}"), f"slack:{LEE}", HELLO)
    assert [message.channel for message in slack.messages.values()] == [slack.dm_of(LEE)]


async def test_a_command_is_answered_privately_where_the_bot_is_no_member(slack, adapter, unjoined):
    await adapter.post(unjoined, LONG)
    assert [(m.channel, m.only_for) for m in slack.messages.values()] == [(UNJOINED, DANA)]
    assert [file.channel for file in slack.files] == [slack.dm_of(DANA)]


async def test_progress_leaves_a_response_url_room_for_the_result(slack, adapter, unjoined):
    address = await adapter.post(unjoined, Card("Running", "waiting"))
    for step in range(10):
        await adapter.edit(address, Card(f"Step {step}", "waiting"))
    await adapter.edit(address, Card("Done"))
    assert slack.ephemeral[DANA][-1].text == "Done"


async def test_a_card_goes_to_the_dm_once_its_response_url_has_expired(slack, adapter, unjoined):
    address = await adapter.post(unjoined, HELLO)
    slack.skip(31 * 60)
    await adapter.edit(address, Card("Done"))
    assert [card.text for card in slack.threads[slack.dm_of(DANA), ""]] == ["Done"]


async def test_a_rate_limit_is_waited_out(slack, adapter, ops):
    slack.fail("chat.postMessage", status=429, times=2)
    await adapter.post(ops, HELLO)
    assert (slack.calls["chat.postMessage"], len(slack.messages)) == (3, 1)


@pytest.mark.parametrize(
    ("fault", "permanent"),
    [
        ({"error": "is_archived"}, True),
        ({"error": "not_in_channel"}, True),
        ({"error": "internal_error"}, False),
        ({"error": "token_revoked"}, False),
        ({"status": 502}, False),
        ({"status": 429, "retry_after": 3_600}, False),
    ],
)
async def test_a_failure_is_permanent_only_if_retrying_cannot_help(
    slack, adapter, ops, fault, permanent
):
    slack.fail("chat.postMessage", **fault)
    with pytest.raises(DeliveryError) as failure:
        await adapter.post(ops, HELLO)
    assert failure.value.permanent == permanent


async def test_a_dropped_connection_is_reported_and_not_resent(slack, adapter, ops):
    await adapter.post(ops, HELLO)
    slack.fail("chat.postMessage", drop=True)
    with pytest.raises(DeliveryError, match="No answer"):
        await adapter.post(ops, HELLO)
    assert len(slack.messages) == 2


async def test_an_error_never_holds_the_response_url(slack, adapter, unjoined):
    slack.fail("respond", drop=True)
    with pytest.raises(DeliveryError) as failure:
        await adapter.post(unjoined, HELLO)
    assert "secret" not in str(failure.value)
