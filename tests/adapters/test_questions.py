"""How the bot asks, and what it takes for an answer."""

from typing import Annotated, Literal

import pytest
from pydantic import Field

from routing import Choices, action
from routing.testing import MockClassifier
from tests.fakes.office import words


@pytest.fixture
def classifier():
    return MockClassifier().choose("__tool__", "__other__")


@pytest.fixture
def bot(chat, office, classifier):
    @action(effect="write")
    def deploy_app(
        app: Annotated[str, Choices(lambda: ["web", "api"])],
        version: Annotated[str, Field(pattern=r"^v\d+\.\d+$")] = "v1.0",
        stage: Literal["test", "live"] = "test",
    ):
        """Deploy an app.

        Args:
            app: The app.
            version: The release's tag.
            stage: Where to.
        """
        office.ran.append(("deploy-app", app, stage))

    return chat(*office.actions, deploy_app, classifier=classifier)


def reads_as(classifier, name, probability, **values):
    classifier.answers.clear()
    classifier.choose("__tool__", name, probability)
    for parameter, value in values.items():
        classifier.choose(f"{name}.{parameter}", value)


@pytest.mark.parametrize(
    ("command", "question"),
    [
        ("restart-service", "Which service?"),
        ("close-ticket", "Which ticket?"),
        ("assign-ticket 7", "Who?"),
        ("mute-alerts", "How long?"),
    ],
)
async def test_a_missing_value_gets_a_plain_question(bot, command, question):
    assert (await bot.say(command)).title == question


async def test_a_mismatch_gets_the_description_and_an_example(bot):
    said = words(await bot.say("deploy-app web main"))
    assert "it should look like v1.2" in said
    assert "the release's tag" in said


async def test_typed_answers_move_one_card_on(bot, office):
    for text in ("assign-ticket", "7", "me", "low"):
        await bot.say(text)
    assert [card.title for card in bot.board.cards.values()] == ["Done: assign-ticket"]


@pytest.mark.parametrize(
    "remark",
    ["thanks!", "hi", "👍", "ok", "who is on call?", "how's it look", "I have to look that one up"],
)
@pytest.mark.parametrize(("command", "value"), [("close-ticket", "7"), ("delete-user", "John")])
async def test_a_question_lets_remarks_pass_and_stays_open(bot, remark, command, value):
    question = await bot.say(command)
    await bot.say(remark)
    assert next(iter(bot.board.cards.values())) == question
    assert (await bot.say(value)).fields[0][1] == value


async def test_an_answer_after_another_call_is_shown_below_it_and_waits(bot, office):
    for text in ("close-ticket", "echo text=hello", "7"):
        await bot.say(text)
    titles = [card.title for card in bot.board.cards.values()]
    assert titles == ["Done: echo", "Continued below", "Confirm: close-ticket"]


async def test_an_answer_in_a_sentence_may_give_other_values_too(bot, office):
    await bot.say("deploy-app")
    await bot.say("api on live please")
    await bot.click("Confirm")
    assert (office.ran, len(bot.board.cards)) == ([("deploy-app", "api", "live")], 1)


async def test_an_option_is_found_among_mere_wording(bot, office):
    await bot.say("deploy-app")
    await bot.say("the API one, please")
    assert office.ran == [("deploy-app", "api", "test")]


async def test_a_value_is_found_among_mere_wording_and_shown(bot):
    await bot.say("mute-alerts")
    card = await bot.say("just for 20 minutes, please")
    assert (card.title, card.fields) == ("Confirm: mute-alerts", (("duration", "20m"),))


async def test_a_correction_takes_the_questions_place(bot):
    await bot.say("assign-ticket 7")
    card = await bot.say("no, ticket 8")
    assert [*bot.board.cards.values()] == [card]
    assert (card.title, card.fields[0]) == ("Who?", ("ticket_id", "8"))


async def test_picking_the_last_value_is_the_click(bot, office, classifier):
    reads_as(classifier, "restart-service", 0.9, service="__none__")
    assert "Picking one runs it" in words(await bot.say("restart a service"))
    await bot.click("search")
    assert office.ran == [("restart-service", "search")]


async def test_an_unknown_name_leads_even_when_the_action_is_in_doubt(bot, office, classifier):
    reads_as(classifier, "restart-service", 0.5, service="billing")
    card = await bot.say("kick the billing service")
    assert (card.title, "search" in card.controls) == ("There is no service billing.", True)
    assert ("Confirm" in (await bot.click("search")).controls, office.ran) == (True, [])


async def test_two_earlier_values_are_asked_about(bot, classifier):
    await bot.say("close-ticket 7 and 8")
    reads_as(classifier, "close-ticket", 0.9, ticket_id="__none__")
    card = await bot.say("close the ticket")
    assert [*card.controls] == ["7", "8", "Fill in", "Cancel"]


async def test_chatter_gets_a_line_and_no_proposal(bot):
    card = await bot.say("thanks!")
    assert (card.title, card.lines, card.controls) == ("Any time.", (), {})


async def test_how_do_i_gets_the_actions_help(bot, classifier):
    reads_as(classifier, "restart-service", 0.95, service="__none__")
    assert await bot.say("how do I restart a service?") == await bot.say("help restart-service")


async def test_thanks_with_a_remark_get_thanks_back(bot, classifier):
    classifier.answers.clear()
    classifier.choose("__tool__", "__other__").choose("__why__", "chatter")
    assert (await bot.say("thanks, that fixed it")).title == "Any time."
    assert (await bot.say("thanks, but it is down")).title.startswith("I'm not sure")
