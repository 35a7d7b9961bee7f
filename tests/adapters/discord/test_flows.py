import asyncio
from datetime import date

import discord
import pytest

from adapters.discord import intake
from routing import ChatUser, action
from routing.policy.rules import Rules
from tests.adapters.discord.harness import account, boxes, labels, role, text
from tests.fakes.office import Role, until


async def test_a_mention_gets_a_card_that_runs_once_after_a_restart(world, office):
    card = await world.say("delete-user John")
    assert card.reference.message_id == world.channel.history()[0].id
    assert labels(card) == ["Confirm", "Edit", "Reject"]
    assert "**name:** `John`" in text(card)
    assert office.ran == []
    await world.restart()
    await world.alice.click(card, label="Confirm")
    assert office.ran == [("delete-user", "John", False)]
    assert (labels(world.now(card)), len(world.channel.history())) == ([], 2)
    assert f"confirmed by {world.alice.mention}" in text(world.now(card))
    assert "Deleted John." in text(world.now(card))
    assert world.pings() == []


@pytest.mark.parametrize("label", ["Confirm", "Reject", "Edit"])
async def test_an_onlookers_click_is_refused_privately(world, office, label):
    card = await world.say("delete-user John")
    click = await world.bob.click(card, label=label)
    (notice,) = click.followups or [click.response]
    assert (notice.ephemeral, click.modal) == (True, None)
    assert account(world.bob) in text(notice)
    assert (text(world.now(card)), office.ran) == (text(card), [])


async def test_a_command_is_answered_in_its_placeholder(world, office):
    command = await world.alice.slash(world.channel, "sayso", request="delete-user John")
    assert (command.acknowledged, command.followups) == (True, [])
    await world.restart()
    await world.alice.click(command.response, label="Confirm")
    assert "Deleted John." in text(command.response)
    assert len(office.ran) == 1


async def test_a_command_works_where_the_bot_may_not_post(world):
    muted = {world.env.bot.user: discord.PermissionOverwrite(send_messages=False)}
    channel = world.server.create_text_channel("quiet", overwrites=muted)
    command = await world.alice.slash(channel, "sayso", request="close-ticket 7")
    assert "Closed 7." in text(command.response)


async def test_a_bare_mention_or_command_gets_help(world):
    assert "What you can run here" in text(await world.say(""))
    assert "What you can run" in text((await world.alice.slash(world.channel, "sayso")).response)


async def test_another_page_of_help_is_for_the_reader_alone(world):
    click = await world.bob.click(await world.say("help"), label="Next")
    (page,) = click.followups
    assert (page.ephemeral, "(2 of 2)" in text(page)) == (True, True)


async def test_a_stranger_is_told_their_id_once_and_no_placeholder_is_left(world, office):
    first = await world.eve.slash(world.channel, "sayso", request="close-ticket 7")
    second = await world.eve.slash(world.channel, "sayso", request="close-ticket 7")
    assert account(world.eve) in text(first.response)
    assert (second.acknowledged, second.response, office.ran) == (True, None, [])


async def test_roles_count_in_a_direct_message(world, office):
    await world.alice.send_dm("close-ticket 7")
    await world.eve.send_dm("close-ticket 8")
    assert office.ran == [("close-ticket", 7)]
    assert "aren't allowed" in text(world.eve.user.dm_channel.last_message)


async def test_a_role_lost_while_a_call_waits_runs_nothing(world, office):
    card = await world.say("delete-user John")
    world.env.backend.remove_member_role(world.server.id, world.alice.id, world.staff.id)
    await world.restart()
    click = await world.alice.click(card, label="Confirm")
    assert ("aren't allowed" in text(click.followups[0]), office.ran) == (True, [])


async def test_a_form_is_submitted_after_a_restart(world, office):
    card = await world.say("create-user")
    opened = await world.alice.click(card, label="Fill in")
    assert opened.modal["title"] == "Run create-user"
    options = boxes(opened)["role"]["options"]
    assert [(o["label"], o["default"]) for o in options] == [("admin", False), ("viewer", True)]
    await world.restart()
    await world.alice.submit_modal(opened, {"name": "Dana", "role": ["0"]})
    assert office.ran == [("create-user", "Dana", Role.ADMIN)]
    assert "Created Dana." in text(world.now(card))


async def test_a_form_of_six_inputs_is_filled_in_over_two_pages(world, office):
    card = await world.say("assign-ticket")
    first = await world.alice.click(card, label="Fill in")
    assert [*boxes(first)] == ["ticket_id", "to", "priority", "due", "labels"]
    values = {"ticket_id": "7", "to": [world.bob], "priority": ["1"], "due": "2031-05-04"}
    await world.alice.submit_modal(first, values | {"labels": ["0", "1"]})
    await world.restart()
    second = await world.alice.click(world.now(card), label="Continue")
    await world.alice.submit_modal(second, {"note": "call first"})
    await world.alice.click(world.now(card), label="Confirm")
    bob = ChatUser(account(world.bob), "bob")
    assert office.ran == [
        ("assign-ticket", 7, bob, "high", date(2031, 5, 4), {"bug", "vip"}, "call first")
    ]


async def test_a_form_opens_with_the_person_who_was_mentioned(world):
    card = await world.say(f"assign-ticket ticket_id=7 to={world.bob.mention}")
    shown = boxes(await world.alice.click(card, label="Fill in"))
    assert shown["ticket_id"]["value"] == "7"
    assert [int(person["id"]) for person in shown["to"]["default_values"]] == [world.bob.id]


async def test_a_forms_errors_appear_on_the_card(world, office):
    card = await world.say("close-ticket")
    opened = await world.alice.click(card, label="Fill in")
    await world.alice.submit_modal(opened, {"ticket_id": "0"})
    assert "it should be at least 1" in text(world.now(card))
    again = await world.alice.click(world.now(card), label="Fill in")
    assert boxes(again)["ticket_id"]["value"] == "0"
    await world.alice.submit_modal(again, {"ticket_id": "3"})
    assert office.ran == [("close-ticket", 3)]


async def test_editing_voids_the_old_card_and_posts_a_new_one(world, office):
    old = await world.say("delete-user John")
    opened = await world.alice.click(old, label="Edit")
    assert boxes(opened)["name"]["value"] == "John"
    await world.alice.submit_modal(opened, {"name": "Joan", "keep_files": ["0"]})
    assert ("Replaced by a correction" in text(world.now(old)), labels(world.now(old))) == (
        True,
        [],
    )
    await world.alice.click(world.channel.last_message, label="Confirm")
    assert office.ran == [("delete-user", "Joan", True)]


async def test_a_form_that_is_too_slow_to_open_says_so(world, monkeypatch):
    card = await world.say("delete-user John")
    monkeypatch.setattr(intake, "FORM_SECONDS", 0)
    put = world.store.put

    async def slowly(*record):
        await asyncio.sleep(0.05)
        await put(*record)

    monkeypatch.setattr(world.store, "put", slowly)
    click = await world.alice.click(card, label="Edit")
    assert (click.deferred, click.modal) == (True, None)
    assert "Press the button again" in text(click.followups[0])


async def test_an_unsure_request_offers_actions_to_pick(world, office):
    world.classifier.choose("__tool__", "show-secret", 0.5).choose("__tool__", "slow-job", 0.4)
    card = await world.say("do the door thing")
    assert labels(card) == ["Run", "slow-job", "Cancel"]
    await world.restart()
    await world.alice.click(card, label="Run")
    assert "Done: show-secret" in text(world.now(card))


async def test_a_value_is_chosen_from_a_menu(world, office):
    office.services += ["billing", "mail", "cdn"]
    card = await world.say("restart-service")
    await world.alice.select(card, ["4"])
    assert office.ran == [("restart-service", "billing")]


async def test_a_question_is_answered_by_a_mention_or_a_reply(world, office):
    await world.say("close-ticket")
    await world.say("7")
    await world.alice.send(world.channel, "8", reply_to=await world.say("close-ticket"))
    assert office.ran == [("close-ticket", 7), ("close-ticket", 8)]


async def test_a_private_result_is_shown_to_the_requester_alone(world):
    card = await world.say("show-secret")
    assert "7731" not in text(card)
    (theirs,) = (await world.bob.click(card, label="Show result")).followups
    (mine,) = (await world.alice.click(card, label="Show result")).followups
    assert ("7731" in text(theirs), "7731" in text(mine), mine.ephemeral) == (False, True, True)


@pytest.mark.parametrize("private", [False, True])
async def test_long_output_arrives_whole_as_a_file(world, private):
    output = "".join(f"línea {number}\n" for number in range(5000))

    @action(effect="read", private=private)
    async def show_log():
        """Show the log."""
        return output

    world.actions.append(show_log)
    await world.restart()
    card = await world.say("show-log")
    if private:
        (card,) = (await world.alice.click(card, label="Show result")).followups
    (file,) = card.attachments
    assert (await file.read()).decode() == output


async def test_a_slow_action_shows_progress_on_one_card_and_delays_nobody(world, office):
    world.stop_waiting()
    await world.say("slow-job")
    await until(lambda: "halfway" in text(world.channel.last_message))
    card = world.channel.last_message
    await world.say("close-ticket 7", user=world.bob)
    await until(lambda: "Closed 7." in text(world.channel.last_message))
    office.release.set()
    await world.conversation.drain(30)
    assert ("Finished." in text(world.now(card)), len(world.channel.history())) == (True, 4)


async def test_approvers_and_then_the_requester_get_the_only_pings(world, office):
    await world.restart(by_action={"delete-user": Rules(approvals=1, approvers=(role(world.sre),))})
    card = await world.say("delete-user John")
    await world.alice.click(card, label="Confirm")
    assert world.pings() == [world.sre.id]
    await world.restart()
    await world.alice.click(world.now(card), label="Approve")
    assert office.ran == []
    await world.bob.click(world.now(card), label="Approve")
    assert len(office.ran) == 1
    assert f"approved by {world.bob.mention}" in text(world.now(card))
    assert world.pings() == [world.sre.id, world.alice.id]


async def test_a_request_in_a_direct_message_is_approved_in_the_approval_channel(world, office):
    channels = (f"discord:{world.channel.id}",)
    rules = Rules(approvals=1, approvers=(account(world.bob),), approval_channels=channels)
    await world.restart(by_action={"delete-user": rules})
    await world.alice.send_dm("delete-user John")
    mine = world.alice.user.dm_channel.last_message
    await world.alice.user.click(mine, label="Confirm")
    theirs = world.channel.last_message
    assert (labels(theirs), world.pings()) == (["Approve", "Deny"], [world.bob.id])
    await world.bob.click(theirs, label="Approve")
    assert "Deleted John." in text(world.now(mine))
    assert ("Done" in text(world.now(theirs)), labels(world.now(theirs))) == (True, [])


async def test_a_schedule_is_confirmed_and_cancelled(world, office):
    card = await world.say("close-ticket 7 in 20 minutes")
    assert "Runs once: <t:" in text(card)
    await world.alice.click(card, label="Confirm")
    await world.restart()
    await world.alice.click(world.now(card), label="Cancel")
    assert ("Cancelled by" in text(world.now(card)), office.ran) == (True, [])


async def test_the_sweep_expires_a_commands_card(world):
    await world.restart(confirm_seconds=0.05)
    command = await world.alice.slash(world.channel, "sayso", request="delete-user John")
    await asyncio.sleep(0.1)
    await world.sweep()
    assert ("Expired" in text(command.response), command.response.components) == (True, [])


async def test_cards_and_forms_leave_nothing_in_discord_pys_stores(world):
    card = await world.say("delete-user John")
    await world.bob.click(card, label="Edit")
    await world.alice.click(card, label="Edit")
    await world.alice.click(await world.say("help"), label="Next")
    views = world.adapter.client._connection._view_store
    assert not (views._views or views._modals or views._synced_message_views)
    assert not world.adapter.client.cached_messages


async def test_buttons_outlive_a_views_timeout_and_a_restart(world, office):
    card = await world.say("delete-user John")
    await world.env.advance_time(200)
    await world.restart()
    await world.alice.click(card, label="Confirm")
    assert len(office.ran) == 1


@pytest.mark.parametrize("label", ["Confirm", "Edit"])
async def test_a_late_click_is_answered_and_the_buttons_go(world, office, label):
    await world.restart(confirm_seconds=0.05)
    card = await world.say("delete-user John")
    await asyncio.sleep(0.1)
    click = await world.alice.click(card, label=label)
    assert (click.acknowledged, labels(world.now(card)), office.ran) == (True, [], [])
    assert "Expired" in text(world.now(card))


async def test_a_command_in_a_channel_hidden_from_the_bot_is_approved_elsewhere(world, office):
    rules = Rules(
        approvals=1,
        approvers=(role(world.sre),),
        approval_channels=(f"discord:{world.channel.id}",),
    )
    await world.restart(defaults=rules)
    hidden = world.hidden_channel()
    command = await world.alice.slash(hidden, "sayso", request="delete-user John")
    await world.alice.click(command.response, label="Confirm")
    assert world.pings() == [world.sre.id]
    await world.bob.click(world.channel.last_message, label="Approve")
    assert office.ran == [("delete-user", "John", False)]
    assert "Deleted John." in text(command.response)
    assert world.pings()[-1] == world.alice.id


async def test_a_call_is_edited_in_a_channel_hidden_from_the_bot(world, office):
    hidden = world.hidden_channel()
    command = await world.alice.slash(hidden, "sayso", request="delete-user John")
    form = await world.alice.click(command.response, label="Edit")
    await world.alice.submit_modal(form, {boxes(form)["name"]["custom_id"]: "Jane"})
    await world.alice.click(hidden.last_message, label="Confirm")
    assert office.ran == [("delete-user", "Jane", False)]
    assert "Deleted Jane." in text(hidden.last_message)


async def test_a_reply_carries_a_follow_up_across_a_restart(world, office):
    first = await world.say("restart-service search")
    await world.restart()
    assert "Which service?" in text(await world.say("restart-service"))
    await world.bob.send(world.channel, f"{world.me} again", reply_to=first)
    card = world.channel.last_message
    assert "search (from earlier)" in text(card)
    await world.bob.click(card, label="Confirm")
    assert office.ran == [("restart-service", "search")] * 2


async def test_a_thread_carries_a_follow_up_and_its_channel_does_not(world):
    thread = world.thread()
    await world.say("close-ticket 7", channel=thread)
    await world.restart()
    assert "7 (from earlier)" in text(await world.say("again", channel=thread))
    assert "Which ticket?" in text(await world.say("close-ticket"))
