"""From Slack's wire, through Bolt, the conversation and Redis, and back."""

import asyncio
from datetime import date

import pytest

from routing import ChatUser, action
from routing.policy.rules import Rules
from tests.fakes.office import Role
from tests.fakes.slack_blocks import escape
from tests.fakes.slack_workspace import (
    BOT,
    CONNECT,
    DANA,
    GUEST,
    LEE,
    OPS,
    OUTSIDER,
    SAM,
    SRE,
    TEAM,
    UNJOINED,
    Channel,
)

pytestmark = pytest.mark.usefixtures("bots")
both_transports = pytest.mark.parametrize("transport", ["socket", "http"])
LOG = "".join(f"line {number}\n" for number in range(5_000))
DELETED = [("delete-user", "John", False)]


@pytest.fixture
def office(office):
    @action(effect="read")
    async def show_log():
        """Show the log."""
        return LOG

    office.actions.append(show_log)
    return office


def approvals(count=1, **rules):
    rules = Rules(approvals=count, approvers=(f"slack:group:{SRE}",), **rules)
    return {"by_action": {"delete-user": rules}}


def public(slack):
    return " ".join(str(m.body) + str(m.earlier) for m in slack.messages.values() if not m.only_for)


@both_transports
@pytest.mark.parametrize("how", ["mention", "dm", "command"])
async def test_a_request_is_held_survives_a_restart_and_runs_once(slack, bots, office, how):
    card = await slack.card(getattr(slack, how)("delete-user John"), button="Confirm")
    assert card.buttons == ["Confirm", "Edit", "Reject"]
    assert "name: John\nkeep_files: no\nAsked by @dana\nExpires <date" in card.text
    await bots.restart()
    assert office.ran == []
    slack.click(card, "Confirm")
    await slack.card(card, "Deleted John.")
    assert (office.ran, card.buttons, card.pings) == (DELETED, [], set())
    assert list(slack.messages.values()) == [card]


async def test_plain_language_becomes_a_call(slack, bots, office):
    bots.classifier.choose("__tool__", "create-user").choose("create-user.name", "John")
    bots.classifier.choose("create-user.role", "ADMIN").yes("create-user.role?")
    await slack.card(slack.mention("create an admin account for *John*"), "Created John.")
    assert office.ran == [("create-user", "John", Role.ADMIN)]


async def test_a_bare_mention_is_answered_with_help_whose_pages_are_private(slack):
    card = await slack.card(slack.mention(""), "What you can run here (1 of 2)")
    slack.click(card, "Next")
    await slack.private(DANA, "(2 of 2)")


async def test_rejecting_updates_the_card(slack, office):
    card = await slack.card(slack.mention("delete-user John"))
    slack.click(card, "Reject")
    await slack.card(card, "Rejected by @dana")
    assert (card.buttons, office.ran) == ([], [])


async def test_an_expired_card_loses_its_buttons(slack, bots):
    await bots.restart(confirm_seconds=1)
    card = await slack.card(slack.mention("delete-user John"))
    await asyncio.sleep(1)
    await bots.sweeps.sweep()
    assert (await slack.card(card, "Expired")).buttons == []


async def test_a_command_s_card_says_who_asked(slack):
    assert "Asked by @lee" in (await slack.card(slack.command("close-ticket 1", user=LEE))).text


@pytest.mark.parametrize(
    ("user", "words", "answer"),
    [
        (OUTSIDER, "close-ticket 1", OUTSIDER),
        (DANA, "help", "can run"),
        (DANA, "yes", "takes a button"),
    ],
)
async def test_a_command_s_refusal_or_list_is_for_its_sender_alone(slack, user, words, answer):
    card = await slack.card(slack.command(words, user=user), answer)
    assert card.only_for == user


async def test_a_command_s_question_is_asked_in_the_channel(slack):
    assert (await slack.card(slack.command("close-ticket"), button="Fill in")).only_for is None


async def test_a_command_works_where_the_bot_has_not_joined(slack, bots, office):
    card = await slack.card(slack.command("delete-user John", channel=UNJOINED))
    await bots.restart()
    slack.click(card, "Confirm")
    await slack.card(card, "Deleted John.")
    assert (card.only_for, card.buttons, office.ran) == (DANA, [], DELETED)


async def test_an_unsure_request_offers_actions_to_pick(slack, bots, office):
    bots.classifier.choose("__tool__", "delete-user", 0.5).choose("__tool__", "create-user", 0.4)
    for name in "delete-user", "create-user":
        bots.classifier.choose(f"{name}.name", "John")
    bots.classifier.choose("create-user.role", "__none__").yes("create-user.role?", 0)
    bots.classifier.yes("delete-user.keep_files", 0).yes("delete-user.keep_files?", 0)
    card = await slack.card(slack.mention("sort out John"), button="create-user")
    await bots.restart()
    slack.click(card, "create-user")
    slack.click(await slack.card(card, button="Confirm"), "Confirm")
    await slack.card(card, "Created John.")
    assert office.ran == [("create-user", "John", Role.VIEWER)]


async def test_a_missing_choice_is_picked_from_a_menu(slack, office):
    office.services += ["mail", "queue", "cache"]
    card = await slack.card(slack.mention("restart-service"))
    slack.click(card, "queue")
    await slack.card(card, "Done")
    assert office.ran == [("restart-service", "queue")]


@pytest.mark.parametrize("how", ["mention", "dm", "command"])
async def test_missing_values_can_be_typed(slack, bots, office, how):
    card = await slack.card(getattr(slack, how)("assign-ticket"), button="Fill in")
    for value in "7", f"<@{LEE}>", "high":
        await bots.idle()
        await (
            slack.dm(value) if how == "dm" else slack.mention(value, thread=card.thread or card.ts)
        )
    await bots.idle()
    assert [call[:4] for call in office.ran] == [
        ("assign-ticket", 7, ChatUser(f"slack:{LEE}", "lee"), "high")
    ]


@both_transports
async def test_a_form_shows_errors_by_field_and_survives_a_restart(slack, bots, office):
    card = await slack.card(slack.mention(f"assign-ticket to=<@{LEE}>"), button="Fill in")
    modal = await slack.form(slack.click(card, "Fill in"))
    assert modal.values["to"] == LEE
    await bots.restart()
    refused = await slack.submit(modal, ticket_id="the last one", priority="low", due="never ever")
    assert (set(refused.ack["errors"]), office.ran) == ({"ticket_id", "due"}, [])
    values = {"priority": "high", "due": "2031-05-06", "labels": ["vip"], "note": "a&b <c>"}
    assert (await slack.submit(modal, ticket_id="7", to=SAM, **values)).ack == {}
    await slack.card(card, "Done")
    [(_, ticket, to, *rest)] = office.ran
    assert (ticket, to.id, rest) == (7, SAM, ["high", date(2031, 5, 6), {"vip"}, "a&b <c>"])
    assert "@sam" in card.text


async def test_editing_voids_the_old_card_and_holds_the_new_call(slack, office):
    sent = slack.mention("delete-user John")
    old = await slack.card(sent)
    stale = old.body
    await slack.submit(await slack.form(slack.click(old, "Edit")), name="Jane", keep_files="yes")
    new = await slack.card(sent, "Jane", button="Confirm")
    assert (new is not old, old.buttons) == (True, [])
    slack.click(old, "Confirm", body=stale)
    await slack.private(DANA)
    slack.click(new, "Confirm")
    await slack.card(new, "Deleted Jane.")
    assert office.ran == [("delete-user", "Jane", True)]


async def test_a_private_result_reaches_only_its_requester(slack, bots):
    card = await slack.card(slack.mention("show-secret"), button="Show result")
    assert (await slack.private(DANA, "code 7731")).thread == card.thread
    await slack.click(card, "Show result", user=LEE)
    await bots.idle()
    assert "7731" not in public(slack) + slack.ephemeral[LEE][0].text


async def test_long_output_arrives_whole_in_the_thread(slack):
    sent = slack.mention("show-log")
    await slack.card(sent, "output.txt")
    file = await slack.file()
    assert (file.content.decode(), file.channel, file.thread) == (LOG, OPS, sent.ts)


@pytest.mark.parametrize("how", ["mention", "command"])
async def test_output_stays_out_of_a_channel_shared_with_outsiders(slack, bots, how):
    await getattr(slack, how)("show-log", channel=CONNECT)
    await slack.private(DANA, "line 1")
    assert [file.channel for file in slack.files] == [slack.dm_of(DANA)]
    assert "line 1" not in public(slack)


async def test_a_slow_action_shows_its_progress_on_one_message(slack, office):
    card = await slack.card(slack.mention("slow-job"), "halfway")
    office.release.set()
    await slack.card(card, "Finished.")
    assert len(slack.messages) == 1


async def test_what_a_user_types_or_an_action_returns_pings_nobody(slack):
    text = "<!channel> @here <@U0LEE> <https://evil.example|docs> ``` *x*"
    card = await slack.card(slack.mention(f'echo text="{escape(text)}"'), "Done")
    assert (card.pings, card.text.count(text)) == (set(), 2)


async def test_approvals_ping_the_approvers_once_and_the_requester_at_the_end(slack, bots, office):
    await bots.restart(**approvals(2))
    card = await slack.card(slack.mention("delete-user John"))
    slack.click(card, "Confirm")
    await slack.card(card, button="Approve")
    await bots.restart(**approvals(2))
    slack.click(card, "Approve")
    await slack.private(DANA, "other than the requester")
    slack.click(card, "Approve", user=LEE)
    await slack.card(card, "approved by @lee")
    assert office.ran == []
    await slack.click(card, "Approve", user=SAM)
    await bots.idle()
    assert (office.ran, card.buttons) == (DELETED, [])
    assert [m.pings for m in slack.messages.values() if m.pings] == [{SRE}, {DANA}]


@pytest.mark.parametrize("channel", ["D0DANA", UNJOINED, "C0PRIVATE", "C0QUIET"])
async def test_a_request_that_approvers_cannot_see_goes_to_their_channel(
    slack, bots, office, channel
):
    slack.channels["C0QUIET"] = Channel("public-without-approvers", {BOT, DANA})
    await bots.restart(**approvals(approval_channels=(f"slack:{OPS}",)))
    await slack.click(
        await slack.card(slack.command("delete-user John", channel=channel)), "Confirm"
    )
    await bots.idle()
    [theirs] = slack.threads[OPS, ""]
    assert (theirs.buttons, slack.notified(theirs)) == (["Approve", "Deny"], {LEE, SAM})
    await slack.click(theirs, "Approve", user=LEE)
    await bots.idle()
    assert (office.ran, theirs.buttons) == (DELETED, [])
    assert [m.channel for m in slack.messages.values() if "Deleted John." in m.text] == [channel]


async def test_an_approval_works_on_an_org_wide_install(slack, bots, office):
    slack.org_teams = ["T0SIBLING", TEAM]
    await bots.restart(**approvals())
    sent = slack.mention("delete-user John")
    card = await slack.card(sent)
    slack.click(card, "Confirm")
    await slack.card(card, button="Approve")
    await slack.card(sent, "@sre")
    slack.click(card, "Approve", user=LEE)
    await slack.card(card, "Deleted John.")
    assert office.ran == DELETED


@pytest.mark.parametrize(("user", "channel"), [(GUEST, OPS), (OUTSIDER, CONNECT)])
async def test_guests_and_outsiders_are_refused_once_with_their_id(
    slack, bots, office, user, channel
):
    for _ in range(3):
        await slack.mention("close-ticket 1", user=user, channel=channel)
    await bots.idle()
    [refusal] = slack.messages.values()
    assert (f"slack:{user}" in refusal.text, "close-ticket" in refusal.text) == (True, False)
    assert office.ran == []


async def test_nothing_runs_when_slack_cannot_say_who_is_a_member(slack, office):
    slack.fail("users.info", status=503, times=10)
    await slack.card(slack.mention("close-ticket 1"), "couldn't look up")
    assert office.ran == []


async def test_a_result_that_could_not_be_posted_is_retried(slack, bots, office):
    slack.fail("chat.postMessage", status=503)
    sent = await slack.mention("close-ticket 1")
    await bots.idle()
    assert slack.replies(sent) == []
    async with asyncio.timeout(30):
        while not slack.replies(sent):
            await bots.sweeps.sweep()
            await asyncio.sleep(0.1)
    assert "Closed 1." in slack.replies(sent)[0].text
    assert len(office.ran) == 1


@pytest.mark.parametrize("how", ["mention", "command"])
async def test_a_thread_carries_a_follow_up_across_a_restart(slack, bots, office, how):
    bots.classifier.choose("__tool__", "__other__")
    first = await slack.card(getattr(slack, how)("restart-service search"), "Done")
    await bots.restart()
    await slack.card(slack.mention("restart-service"), "Which service?")
    again = slack.mention("again", user=LEE, thread=first.thread or first.ts)
    card = await slack.card(again, "search (from earlier)", button="Confirm")
    slack.click(card, "Confirm", user=LEE)
    await slack.card(card, "Done")
    assert office.ran == [("restart-service", "search")] * 2
