import pytest

from adapters.platform import Click
from adapters.testing import CHANNEL, USER
from routing.calls import Request
from routing.interpretation.reading import Reading
from routing.people import Origin
from routing.policy.rules import Rules
from tests.fakes.office import words

ANN, BOB, EVE = "slack:UANN", "slack:UBOB", "slack:UEVE"
ELSEWHERE = "slack:CELSEWHERE"


@pytest.fixture
def start(chat, office):
    def start(approvals=1, approvers=(ANN, BOB)):
        rules = Rules(approvals=approvals, approvers=approvers, approval_channels=("slack:COPS",))
        return chat(*office.actions, by_action={"close-ticket": rules})

    return start


async def confirmed(bot, text="close-ticket 4711", **where):
    await bot.say(text, **where)
    return await bot.click("Confirm")


async def press(bot, card, label, user):
    """On a card that only this person was shown."""
    return await bot.send(Click(Origin(user, "dm", "slack:dm x"), card.controls[label], bot.board))


async def test_an_approver_finds_a_call_reviews_it_and_approves(start, office):
    bot = start()
    await confirmed(bot)
    own = next(iter(bot.board.cards))
    listed = await bot.say("pending", user=ANN)
    assert f"ticket_id=4711 from {USER} waits for your approval" in words(listed)
    copy = await bot.click("Review 1", user=ANN)
    assert (copy, list(copy.controls)) == (bot.board.notices[-1], ["Approve", "Deny"])
    await press(bot, copy, "Approve", EVE)
    assert office.ran == []
    await press(bot, copy, "Approve", ANN)
    assert office.ran == [("close-ticket", 4711)]
    assert (bot.board.cards[own].output, bot.board.cards[own].buttons) == ("Closed 4711.", ())
    assert listed in bot.board.cards.values()
    assert not any(card.output for card in bot.board.notices)


async def test_it_waits_only_for_approvers_who_have_yet_to_approve(start):
    bot = start(approvals=2)
    await bot.say("close-ticket 4711")
    assert not (await bot.say("pending", user=ANN)).buttons
    await bot.click("Confirm")
    await bot.click("Approve", user=ANN)
    waits = [bool((await bot.say("pending", user=user)).buttons) for user in (ANN, EVE, BOB)]
    assert waits == [False, False, True]
    assert "4711" not in words(await bot.click("Review 1", user=EVE))


async def test_a_channel_learns_nothing_of_a_call_from_elsewhere(start):
    bot = start()
    await confirmed(bot, channel="dm")
    listed = words(await bot.say("pending", user=ANN))
    assert "waits for your approval" in listed
    assert not any(secret in listed for secret in ("4711", "close-ticket", USER))
    assert "4711" in words(await bot.click("Review 1", user=ANN))
    assert "4711" in words(await bot.say("pending", user=ANN, channel="dm"))


async def test_where_everybody_approves_only_the_card_s_readers_find_it(start, monkeypatch):
    async def can_see(origin, approvers, needed=1):
        return approvers != [EVE]

    bot = start(approvers=("slack:members",))
    monkeypatch.setattr(bot.board, "can_see", can_see)
    await confirmed(bot, channel=ELSEWHERE)
    assert "4711" in words(await bot.say("pending", user=ANN, channel="dm"))
    assert "There are none" in words(await bot.say("pending", user=EVE, channel="dm"))


async def test_a_requester_confirms_from_the_list(start, office):
    bot = start()
    await bot.say("delete-user Ann")
    await bot.say("pending", channel="dm")
    await press(bot, await bot.click("Review 1"), "Confirm", USER)
    assert office.ran == [("delete-user", "Ann", False)]


@pytest.mark.parametrize("name", ["pending", "schedules"])
async def test_outsiders_do_not_learn_what_one_asked_for_elsewhere(start, name):
    bot = start()
    bot.board.shared.add(ELSEWHERE)
    await confirmed(bot, "delete-user Ann in 2 hours")
    await bot.say("delete-user Ann")
    listed = await bot.say(name, channel=ELSEWHERE)
    assert (len(listed.buttons), "delete-user" in words(listed)) == (1, False)


async def test_a_channel_sees_its_schedules_and_only_owners_get_cancel(start):
    bot = start()
    await confirmed(bot, "restart-service search every day at 2am")
    await confirmed(bot, "delete-user Zoe in 2 hours", channel="dm")
    await confirmed(bot, "delete-user Zed in 2 hours", channel=ELSEWHERE)
    listed = await bot.say("schedules", user=ANN)
    assert f"service=search from {USER} runs every day at 02:00 (UTC)" in words(listed)
    assert (len(listed.lines), listed.buttons) == (1, ())
    assert "There are none" in words(await bot.say("schedules", user=ANN, channel="dm"))
    own = await bot.say("schedules")
    assert (len(own.buttons), "name=" in words(own)) == (3, False)


async def test_every_call_of_a_card_is_listed(start):
    bot = start()
    second = Reading("delete-user", {"name": "Zoe"})
    both = Reading("restart-service", {"service": "search"}, then=(second,))
    await bot.pipeline.dispatch(Request(Origin(USER, CHANNEL)), both)
    listed = words(await bot.say("pending"))
    assert "restart-service service=search, then delete-user name=Zoe" in listed


@pytest.mark.parametrize(
    ("when", "channel", "button"),
    [
        ("every day at 9am", CHANNEL, "Reply here instead"),
        ("every 10 minutes", CHANNEL, "Post in the channel"),
        ("every 10 minutes in the channel", CHANNEL, "Reply here instead"),
        ("every hour and post the result to this channel", CHANNEL, "Reply here instead"),
        ("every day at 9am, in this thread", CHANNEL, "Post in the channel"),
        ("in 2 hours", CHANNEL, "Cancel"),
        ("every day at 9am", "dm", "Cancel"),
    ],
)
async def test_a_repeat_posts_where_it_was_told_or_if_daily_in_its_channel(
    start, when, channel, button
):
    card = await confirmed(start(), f"restart-service search {when}", channel=channel)
    assert card.buttons[-1].label == button
    assert "Not used" not in words(card)


async def test_only_its_owner_moves_a_repeat_s_results(start):
    bot = start()
    await confirmed(bot, "restart-service search every 10 minutes")
    assert "Only the person" in words(await bot.click("Post in the channel", user=ANN))
    assert "new message in the channel" in words(await bot.click("Post in the channel"))
