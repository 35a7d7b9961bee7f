"""What a thread's context holds, and for whom. The interpreter's tests say how it is read."""

import pytest

from adapters.platform import Click
from adapters.testing import CHANNEL, USER
from routing import ChatUser, action
from routing.calls import Request
from routing.earlier import KEPT_CALLS, EarlierCall
from routing.people import Origin
from routing.policy.rules import Rules
from routing.testing import MockClassifier
from tests.fakes.office import words

OTHER = "slack:UOTHER"


@pytest.fixture
def start(chat, office):
    @action(effect="write")
    def open_ticket():
        """Open a ticket."""
        return {"ticket_id": 43}

    def start(**policy):
        unsure = MockClassifier().choose("__tool__", "__other__")
        return chat(*office.actions, open_ticket, classifier=unsure, **policy)

    return start


async def seen_by(bot, user, thread=CHANNEL):
    request = Request(Origin(user, CHANNEL), thread=thread)
    return (await bot.context.recall(request))[0].earlier


async def test_a_follow_up_takes_anyones_call_across_a_restart_and_gets_its_click(start, office):
    await start().say("restart-service search", user=OTHER)
    bot = start()
    assert (await bot.say("again")).fields == (("service", "search (from earlier)"),)
    await bot.click("Confirm")
    assert office.ran == [("restart-service", "search")] * 2


async def test_another_thread_lends_nothing(start):
    await start().say("close-ticket 7")
    assert (await start().say("close-ticket", channel="dm")).title == "Which ticket?"


@pytest.mark.parametrize(("private", "lent"), [(False, [USER, OTHER]), (True, [USER])])
async def test_a_result_is_lent_to_those_who_can_see_it(start, private, lent):
    bot = start()
    if private:
        bot.board.shared.add(CHANNEL)
    await bot.say("open-ticket")
    assert [who for who in (USER, OTHER) if (await seen_by(bot, who))[0].results] == lent


async def test_an_approved_calls_result_stays_in_its_own_thread(start):
    rules = Rules(approvals=1, approvers=(OTHER,), approval_channels=("slack:CAPPROVALS",))
    bot = start(by_action={"open-ticket": rules})
    await bot.say("open-ticket")
    await bot.click("Confirm")
    await bot.click("Approve", user=OTHER)
    assert [call.results for call in await seen_by(bot, USER)] == [{"ticket_id": "43"}]
    assert await seen_by(bot, OTHER, "slack:CAPPROVALS") == ()


async def test_a_card_is_open_only_for_its_requester_and_until_it_is_settled(start):
    bot = start()
    await bot.say("delete-user John")
    assert [(await seen_by(bot, who))[0].is_open for who in (USER, OTHER)] == [True, False]
    await bot.click("Reject")
    assert [call.is_open for call in await seen_by(bot, USER)] == [False]


async def test_a_threads_subject_outlasts_any_number_of_calls(start):
    bot, alert = start(), EarlierCall("alert", "", {"service": "search"})
    await bot.threads.pin(CHANNEL, alert)
    for number in range(1, KEPT_CALLS + 3):
        await bot.say(f"close-ticket {number}")
    first, *calls = await seen_by(bot, USER)
    assert (first, len(calls), calls[0].values) == (alert, KEPT_CALLS, {"ticket_id": "3"})


async def test_a_subject_follows_older_calls_and_an_update_does_not_move_it(start):
    bot = start()
    await bot.say("close-ticket 1")
    await bot.threads.pin(CHANNEL, EarlierCall("alert", "", {"service": "search"}))
    await bot.say("close-ticket 2")
    await bot.threads.pin(CHANNEL, EarlierCall("alert", "", {"service": "web"}))
    values = [value for call in await seen_by(bot, USER) for value in call.values.values()]
    assert values == ["1", "web", "2"]


async def test_a_borrowed_person_keeps_their_name(start):
    bot = start()
    await bot.say("assign-ticket 7 @dana low", people=[ChatUser("slack:UDANA", "dana")])
    assert "to=@dana (slack:UDANA) (from earlier)" in words(await bot.say("same for 8"))


async def test_a_whole_command_does_not_wait_for_its_thread(start, monkeypatch):
    bot = start()
    monkeypatch.setattr(bot.threads, "entries", None)
    assert (await bot.say("close-ticket 7")).output == "Closed 7."


async def test_a_correction_voids_the_open_card(start, office):
    bot = start()
    wrong = await bot.say('restart-service "paymnets api"')
    (address,) = bot.board.cards
    assert (await bot.say("no, search")).fields == (("service", "search"),)
    assert bot.board.cards[address].title == "Replaced: restart-service"
    await bot.send(Click(Origin(USER, CHANNEL, address), wrong.controls["Confirm"], bot.board))
    await bot.click("Confirm")
    assert office.ran == [("restart-service", "search")]


async def test_nobody_corrects_anothers_card(start):
    bot = start()
    theirs = await bot.say('restart-service "paymnets api"', user=OTHER)
    await bot.say("no, search")
    assert theirs in bot.board.cards.values()


async def test_a_correction_reaches_ones_card_past_a_colleagues(start):
    bot = start()
    await bot.say("close-ticket 7 at 6pm")
    theirs = await bot.say("close-ticket 9 at 7pm", user=OTHER)
    own, _ = bot.board.cards
    assert (await bot.say("ok")).title == "OK."
    card = await bot.say("make that 8")
    assert (card.title, card.fields) == ("Schedule: close-ticket", (("ticket_id", "8"),))
    assert bot.board.cards[own].title == "Replaced: close-ticket"
    assert theirs in bot.board.cards.values()


async def test_a_follow_up_past_ones_open_card_follows_the_latest_call(start):
    bot = start()
    own = await bot.say("delete-user John")
    await bot.say("restart-service search", user=OTHER)
    assert (await bot.say("again")).title == "Confirm: restart-service"
    assert own in bot.board.cards.values()


async def test_what_was_not_agreed_lends_nothing_once_the_thread_has_moved_on(start):
    bot = start()
    await bot.say("delete-user Ann")
    await bot.click("Confirm")
    await bot.say("delete-user Bob")
    await bot.click("Reject")
    await bot.say("delete-user Cy", user=OTHER)

    async def names(user):
        return [call.values.get("name") for call in await seen_by(bot, user)]

    assert await names(USER) == ["Ann", "Cy"]
    await bot.say("close-ticket 7")
    assert (await names(USER), await names(OTHER)) == (["Ann", None], ["Ann", "Cy", None])


async def test_a_follow_up_of_a_schedule_keeps_its_time(start):
    bot = start()
    await bot.say("close-ticket 7 every day at 9am")
    await bot.click("Confirm")
    assert (await bot.say("same for 8")).title == "Schedule: close-ticket"


async def test_a_correction_keeps_the_time(start):
    bot = start()
    await bot.say("close-ticket 7 every day at 9am")
    card = await bot.say("make that 8")
    assert (card.title, card.fields) == ("Schedule: close-ticket", (("ticket_id", "8"),))
    assert "every day at 09:00" in words(card)


async def test_a_list_does_not_say_that_a_value_was_borrowed(start):
    bot = start()
    await bot.say("restart-service search")
    await bot.say("again")
    listed = words(await bot.say("pending"))
    assert ("service=search" in listed, "from earlier" in listed) == (True, False)
