import asyncio
import time
from datetime import date

import pytest

from adapters.platform import Click, Message
from adapters.testing import CHANNEL, USER
from routing import ChatUser, action, limits
from routing.people import Origin
from routing.policy.rules import Rules
from routing.testing import MockClassifier
from tests.fakes.office import Role, until, words

OTHER = "slack:UOTHER"
HERE = Origin(USER, CHANNEL, CHANNEL)


@pytest.fixture
def bot(chat, office):
    return chat(*office.actions)


async def test_an_exact_write_runs_and_its_reply_names_the_call(bot, office):
    card = await bot.say("create-user John admin")
    assert office.ran == [("create-user", "John", Role.ADMIN)]
    assert words(card) == "Done: create-user name=John role=admin  Created John."


async def test_a_destructive_call_waits_then_runs_once_on_the_same_card(chat, bot, office):
    card = await bot.say("delete-user John")
    assert [*card.controls] == ["Confirm", "Edit", "Reject"]
    assert card.fields == (("name", "John"), ("keep_files", "no"))
    assert office.ran == []
    (address,) = bot.board.cards
    restarted = chat(*office.actions)
    click = Click(Origin(USER, CHANNEL, address), card.controls["Confirm"], bot.board)
    await asyncio.gather(*(restarted.send(click) for _ in range(5)))
    assert office.ran == [("delete-user", "John", False)]
    (settled,) = bot.board.cards.values()
    assert (settled.output, settled.controls) == ("Deleted John.", {})
    assert f"confirmed by {USER}" in words(settled)
    assert ["already confirmed" in words(notice) for notice in bot.board.notices] == [True] * 4


async def test_rejecting_runs_nothing_and_says_who_did(bot, office):
    await bot.say("delete-user John")
    card = await bot.click("Reject")
    assert f"Rejected by {USER}" in words(card)
    assert (card.controls, office.ran) == ({}, [])


@pytest.mark.parametrize("label", ["Confirm", "Reject", "Edit"])
async def test_an_onlooker_is_refused_privately_and_the_call_stays(bot, office, label):
    await bot.say("delete-user John")
    await bot.click(label, user=OTHER)
    assert OTHER in words(bot.board.notices[-1])
    assert (bot.board.form, office.ran) == (None, [])
    await bot.click("Confirm")
    assert len(office.ran) == 1


async def test_the_sweep_marks_an_expired_card(chat, office):
    bot = chat(*office.actions, confirm_seconds=0.5)
    await bot.say("delete-user John")
    await asyncio.sleep(0.5)
    await bot.sweep()
    (card,) = bot.board.cards.values()
    assert (card.title, card.controls) == ("Expired: delete-user", {})


async def test_a_late_click_runs_nothing_and_removes_the_buttons(chat, office):
    bot = chat(*office.actions, confirm_seconds=0.05)
    await bot.say("delete-user John")
    await asyncio.sleep(0.1)
    await bot.click("Confirm")
    (card,) = bot.board.cards.values()
    assert (card.title, card.controls, office.ran) == ("Expired", {}, [])


async def test_an_action_taken_off_the_allowlist_while_pending_runs_nothing(chat, bot, office):
    await bot.say("delete-user John")
    card = await chat(*office.actions, allowed_actions=frozenset({"echo"})).click("Confirm")
    assert "isn't among the allowed" in words(card)
    assert (card.controls, office.ran) == ({}, [])


async def test_an_action_redefined_while_pending_runs_nothing(chat, bot):
    @action(effect="destructive")
    async def delete_user(name: str, keep_files: int = 0):
        """Delete a user account.

        Args:
            name: The user's name.
            keep_files: Keep their files.
        """
        pytest.fail("ran")

    await bot.say("delete-user John")
    assert "redefined" in words(await chat(delete_user).click("Confirm"))


async def test_several_pending_calls_are_settled_apart(bot, office):
    first = await bot.say("delete-user Ann")
    await bot.say("delete-user Bob")
    await bot.click("Confirm", on=first)
    listed = words(await bot.say("pending", channel="dm"))
    assert office.ran == [("delete-user", "Ann", False)]
    assert ("Bob" in listed, "Ann" in listed) == (True, False)


async def test_pending_repeats_no_arguments_in_a_channel(bot):
    await bot.say("delete-user Ann", channel="dm")
    listed = words(await bot.say("pending"))
    assert ("delete-user" in listed, "Ann" in listed) == (True, False)


@pytest.mark.parametrize("text", ["yes", "Yes!", "confirm", "do it", "cancel", "no"])
async def test_a_typed_yes_confirms_nothing(bot, office, text):
    await bot.say("delete-user John")
    assert "That takes a button" in words(await bot.say(text))
    assert office.ran == []


async def test_a_repeated_event_is_answered_once(bot, office):
    message = Message(HERE, "close-ticket 7", time.time())
    await asyncio.gather(*(bot.send(message, "same") for _ in range(3)), return_exceptions=True)
    assert (len(office.ran), len(bot.board.history)) == (1, 1)


async def test_a_message_that_arrives_late_gets_a_card(bot, office):
    card = await bot.send(Message(HERE, "close-ticket 7", time.time() - 301))
    assert ("Confirm" in card.controls, office.ran) == (True, [])


async def test_a_stranger_learns_their_id_once_and_no_action(chat, office):
    bot = chat(*office.actions, allow=(USER,))
    for text in ("help", "close-ticket 7", "delete-user x"):
        await bot.say(text, user=OTHER)
    (card,) = bot.board.history
    assert (OTHER in words(card), "-" in words(card), office.ran) == (True, False, [])


async def test_an_unexpected_error_shows_a_reference_and_no_detail(bot):
    assert (await bot.say("close-ticket 404")).output == "There is no ticket 404."
    crashed = words(await bot.say("close-ticket 500"))
    assert ("reference" in crashed, "password" in crashed) == (True, False)


async def test_an_unsure_request_offers_actions_and_a_pick_goes_on(chat, office):
    classifier = MockClassifier().choose("__tool__", "create-user", 0.5)
    classifier.choose("__tool__", "delete-user", 0.4).choose("__tool__", "__other__", 0.1)
    classifier.choose("create-user.name", "John").yes("create-user.role?", 0)
    classifier.choose("delete-user.name", "John").yes("delete-user.keep_files?", 0)
    bot = chat(*office.actions, classifier=classifier)
    card = await bot.say("sort out the user account of John")
    assert [*card.controls] == ["Run", "delete-user", "Edit", "Cancel"]
    await bot.click("delete-user", user=OTHER)
    assert words(await bot.click("delete-user")).startswith("Confirm: delete-user name=John")
    await bot.say("sort out the user account of John")
    assert (await bot.click("Cancel")).controls == {}
    assert office.ran == []
    await bot.say("sort out the user account of John")
    assert (await bot.click("Run")).output == "Created John."


async def test_a_missing_value_is_asked_for_in_a_form_with_errors_by_field(chat, bot, office):
    assert (await bot.say("close-ticket")).title == "Which ticket?"
    bot = chat(*office.actions)
    await bot.click("Fill in")
    await bot.submit(ticket_id="0")
    assert bot.board.errors == {"ticket_id": "It should be at least 1."}
    assert (await bot.submit(ticket_id="#12")).output == "Closed 12."
    await bot.submit(ticket_id="13")
    assert (office.ran, len(bot.board.cards)) == ([("close-ticket", 12)], 1)


async def test_a_form_for_a_destructive_call_still_leads_to_its_card(bot, office):
    await bot.say("delete-user")
    await bot.click("Fill in")
    card = await bot.submit(name="John", keep_files="yes")
    assert (card.fields, office.ran) == ((("name", "John"), ("keep_files", "yes")), [])


async def test_a_missing_choice_is_offered_as_buttons(bot, office):
    dana = ChatUser("slack:UDANA", "dana")
    await bot.say("assign-ticket 7 @dana", people=[dana])
    await bot.click("high")
    assert office.ran == [("assign-ticket", 7, dana, "high", None, frozenset(), "")]


async def test_a_typed_value_answers_its_requesters_question_in_that_thread(chat, office):
    bot = chat(*office.actions, classifier=MockClassifier().choose("__tool__", "__other__"))
    await bot.say("close-ticket")
    await bot.say("hi", user=OTHER)
    await bot.say("12", channel="dm")
    assert office.ran == []
    assert "it isn't a number" in words(await bot.say("soon"))
    assert (await bot.say("12")).output == "Closed 12."
    assert not any("Cancel" in card.controls for card in bot.board.cards.values())


async def test_typed_free_text_is_shown_before_a_write_runs(bot, office):
    await bot.say("create-user")
    assert "Confirm" in (await bot.say("later")).controls
    await bot.say("create-user", channel="dm")
    assert "Cancelled" in words(await bot.say("never mind", channel="dm"))
    assert office.ran == []


async def test_a_new_request_is_not_taken_for_an_answer(chat, office):
    classifier = MockClassifier().choose("__tool__", "close-ticket")
    bot = chat(*office.actions, classifier=classifier.choose("close-ticket.ticket_id", "9"))
    await bot.say("create-user")
    await bot.say("please shut 9")
    assert office.ran == [("close-ticket", 9)]


@pytest.mark.parametrize("newer", ["delete-user Bob", "do an echo"])
async def test_a_typed_answer_never_goes_to_a_question_behind_a_newer_card(chat, office, newer):
    classifier = MockClassifier().choose("__tool__", "echo", 0.9).choose("echo.text", "echo", 0.5)
    bot = chat(*office.actions, classifier=classifier)
    for text in ("close-ticket", newer, "1"):
        await bot.say(text)
    assert office.ran == []


@pytest.mark.parametrize("text", ["no", "Stop!", "nvm", "forget it", "cancel that"])
async def test_a_refusal_is_not_taken_for_a_value(bot, office, text):
    await bot.say("echo")
    assert ("Cancelled" in words(await bot.say(text)), office.ran) == (True, [])


async def test_editing_voids_the_old_call(bot, office):
    old = await bot.say("delete-user Jon")
    (address,) = bot.board.cards
    await bot.click("Edit")
    assert [input.value for input in bot.board.form.inputs] == [("Jon",), ("no",)]
    await bot.submit(name="John")
    await bot.send(Click(Origin(USER, CHANNEL, address), old.controls["Confirm"], bot.board))
    assert "Replaced by a correction" in words(bot.board.cards[address])
    await bot.click("Confirm")
    assert office.ran == [("delete-user", "John", False)]


async def test_a_long_form_is_paged_and_so_ends_in_a_card(bot, office):
    bot.board.max_inputs = 5
    await bot.say("assign-ticket")
    await bot.click("Fill in")
    await bot.submit(ticket_id="7", to="me", priority="low", due="2031-03-04", labels=["vip"])
    await bot.click("Continue")
    await bot.submit(note="hi")
    assert office.ran == []
    await bot.click("Confirm")
    me = ChatUser(USER, "UME")
    assert office.ran == [("assign-ticket", 7, me, "low", date(2031, 3, 4), {"vip"}, "hi")]


async def test_an_ambiguous_date_is_asked_about(bot, office):
    card = await bot.say("assign-ticket 7 me low due=03/04")
    assert ("April" in words(card), "March" in words(card), office.ran) == (True, True, [])


async def test_a_near_live_value_needs_a_click_and_is_checked_again(bot, office):
    card = await bot.say('restart-service "paymnets api"')
    assert (card.fields, office.ran) == ((("service", "payments-api"),), [])
    office.services.remove("payments-api")
    assert "no longer" in words(await bot.click("Confirm"))
    assert office.ran == []


async def test_an_unknown_live_value_is_asked_about_with_the_nearest(bot, office):
    card = await bot.say("restart-service payments")
    assert {"payments-api", "payments-worker"} == {*[*card.controls][:2]}
    await bot.click("payments-worker")
    assert office.ran == [("restart-service", "payments-worker")]


async def test_a_form_means_the_options_that_it_showed(bot, office):
    await bot.say("restart-service")
    await bot.click("Fill in")
    office.services.reverse()
    await bot.say("restart-service checkout")
    await bot.submit(service="search")
    assert office.ran[-1] == ("restart-service", "search")


async def test_help_lists_only_what_this_person_may_run_here(chat, office):
    rules = {"delete-user": Rules(allow=(OTHER,)), "echo": Rules(channels=("dm",))}
    bot = chat(*office.actions, by_action=rules)
    for text in ("help", "What can you do?", "", "help delete-user"):
        listed = words(await bot.say(text))
        assert "add <name> as <role>" in listed
        assert "delete-user" not in listed
        assert "echo" not in listed
    assert "admin or viewer; default viewer" in words(await bot.say("help create_user"))


async def test_help_is_paged(bot):
    assert "slow-job" not in words(await bot.say("help"))
    assert "slow-job" in words(await bot.click("Next"))


async def test_a_slow_action_shows_progress_on_one_card(bot, office):
    request = asyncio.create_task(bot.say("slow-job"))
    await until(lambda: bot.board.history)
    assert (bot.board.history[0].title, bot.board.history[0].output) == (
        "Running: slow-job",
        "halfway",
    )
    office.release.set()
    await request
    assert [card.output for card in bot.board.cards.values()] == ["Finished."]


async def test_a_private_result_reaches_only_its_requester(bot):
    await bot.say("show-secret")
    assert not any("7731" in words(card) for card in bot.board.cards.values())
    assert "7731" not in words(await bot.click("Show result", user=OTHER))
    assert "7731" in words(await bot.click("Show result"))
    assert "7731" in words(await bot.say("show-secret", channel="dm"))


async def test_results_are_private_where_outsiders_read(bot):
    await bot.send(
        Message(Origin(USER, CHANNEL, CHANNEL, shared=True), "close-ticket 7", time.time())
    )
    (card,) = bot.board.cards.values()
    assert (card.output, bot.board.notices[0].output) == ("", "Closed 7.")


async def test_held_calls_per_person_are_limited(bot):
    for number in range(limits.PENDING_PER_PERSON):
        await bot.say(f"delete-user u{number}")
    assert "25 calls waiting" in words(await bot.say("delete-user more"))
    assert "Confirm" in (await bot.say("delete-user more", user=OTHER)).controls


async def test_nothing_typed_can_be_read_in_redis(bot, store):
    await bot.say("delete-user Zebulon")
    await bot.say("assign-ticket note=Zebulon")
    await bot.say("delete-user Zebulon at 5")
    await bot.say("create-user Zebulon")
    await store.redis.config_set("rdbcompression", "no")
    async for key in store.redis.scan_iter(store.key("*")):
        assert b"Zebulon" not in key + await store.redis.dump(key)
        assert await store.redis.ttl(key) > 0 or key.endswith(b":audit")
