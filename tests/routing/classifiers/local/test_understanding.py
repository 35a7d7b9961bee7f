"""The real model, through the interpreter."""

from datetime import UTC, date, datetime, timedelta
from enum import Enum
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routing import ChatUser
from routing.actions.model import Action, Effect
from routing.actions.parameters import parameter
from routing.classifiers.local import LocalClassifier
from routing.interpretation.interpreter import Interpreter
from tests.fakes.model import model_cache


class Room(Enum):
    GREENHOUSE = "greenhouse"
    COLD_STORE = "cold store"


def declare(name, description, *parameters, examples=()):
    built = tuple(parameter(*each) for each in parameters)
    return Action(name, description, Effect.WRITE, built, None, examples)


NOW = datetime(2030, 1, 1, 9, tzinfo=UTC)
BED = ("bed", "The bed's name.", str)
ACTIONS = [
    declare(
        "water-bed",
        "Water a plant bed.",
        BED,
        ("minutes", "How many minutes to water for.", int, 5),
        examples=("splosh {bed}", "drench {bed} for {minutes} please", "give {bed} a drink"),
    ),
    declare(
        "move-tray",
        "Move a tray from one shelf to another.",
        ("tray", "The tray's number.", int),
        ("source", "The shelf that it is on.", str),
        ("target", "The shelf to move it to.", str),
    ),
    declare(
        "open-vents",
        "Open the vents of a room.",
        ("room", "Which room.", Room),
        ("duration", "How long to keep them open.", timedelta),
        examples=("whoosh {room} {duration}",),
    ),
    declare(
        "assign-harvest",
        "Assign a harvest to a person.",
        ("person", "Who will harvest.", ChatUser),
        ("day", "The day of the harvest.", date),
    ),
    declare(
        "order-seeds",
        "Order seeds.",
        ("crops", "The crops to order.", set[Literal["kale", "leek", "basil"]]),
        ("express", "Use express delivery.", bool, False),
    ),
    declare("set-heater", "Turn the heater on or off.", ("on", "Whether it is on.", bool)),
    declare("list-pumps", "List the pumps.", examples=("gurgle report",)),
    declare(
        "post-notice", "Post a notice.", ("text", "What it says.", str), examples=("post {text}",)
    ),
]
CATALOG = {action.name: action for action in ACTIONS}


@pytest.fixture(scope="module")
def classifier():
    return LocalClassifier(model_cache())


@pytest.fixture(scope="module")
def read(classifier):
    interpreter = Interpreter(CATALOG, ACTIONS, classifier)
    return lambda text, chosen=None: interpreter.interpret(text, NOW, CATALOG.get(chosen))


@pytest.mark.parametrize(
    ("text", "action", "typed"),
    [
        ("please water north-3 for 12 minutes", "water-bed", {"bed": "north-3", "minutes": "12"}),
        ("could you water north-3", "water-bed", {"bed": "north-3"}),
        ("move tray #7 to B2 from A1", "move-tray", {"tray": "7", "source": "A1", "target": "B2"}),
        (
            "open the cold store vents for 2 hours",
            "open-vents",
            {"room": "cold store", "duration": "2 hours"},
        ),
        (
            "assign the harvest on 2031-05-04 to @ines",
            "assign-harvest",
            {"person": "@ines", "day": "2031-05-04"},
        ),
        (
            "order kale and basil seeds, express",
            "order-seeds",
            {"crops": ("kale", "basil"), "express": "yes"},
        ),
        ("show me all the pumps", "list-pumps", {}),
    ],
)
async def test_every_kind_of_parameter_is_read(read, text, action, typed):
    reading = await read(text)
    assert (reading.action, reading.typed) == (action, typed)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("don't water north-3", "negated"),
        ("I watered north-3 this morning", "mention"),
        ("what happens if I water north-3 twice?", "howto"),
    ],
)
async def test_what_is_no_request_is_refused_with_its_kind(read, text, why):
    reading = await read(text)
    assert (reading.action, reading.why) == (None, why)


async def test_two_requests_are_two_calls(read):
    reading = await read("water north-3 and order some leek seeds")
    assert [each.action for each in (reading, *reading.then)] == ["water-bed", "order-seeds"]


async def test_a_request_that_no_action_serves_is_refused(read):
    assert (await read("book me a flight to Oslo")).action is None


@pytest.mark.parametrize(
    "text",
    [
        "water north-3 bitte nicht",
        "не water north-3",
        "不要 water north-3",
        "älä water north-3",
        "usimwagilie kitanda kamwe water north-3",
    ],
    ids=lambda text: ascii(text[:30]),
)
async def test_words_of_another_language_are_never_passed_over(read, text):
    reading = await read(text)
    assert reading.action is None or reading.unused


async def test_a_message_whose_end_goes_unread_is_never_settled(read):
    reading = await read("water north-3 " + ". " * 600 + "no, don't")
    assert reading.action is None or reading.confidence < 0.5


async def test_a_number_in_another_unit_keeps_that_unit(read):
    assert (await read("water north-3 for 2 hours")).typed["minutes"] == "2 hours"


async def test_what_is_excepted_is_not_the_value(read):
    assert "bed" not in (await read("water every bed except north-3")).typed


@pytest.mark.parametrize(
    "text",
    [
        "hi, how do i list the pumps",
        "should I water north-3?",
        "don't give north-3 a drink",
        "water north-3 - actually no",
        "water north-3 - no",
        "water north-3... not",
        "watered north-3",
        "we just moved tray 7 from A1 to B2",
    ],
)
async def test_what_is_weighed_withdrawn_or_reported_is_never_settled(read, text):
    reading = await read(text)
    assert reading.action is None or reading.confidence < 0.5


async def test_a_value_may_be_in_any_script(read):
    reading = await read('post a notice saying "закрыто до утра"')
    assert reading.typed == {"text": "закрыто до утра"}
    assert reading.confidence > 0.5


async def test_a_slip_in_the_catalogs_words_is_read_through(read):
    slipped, clean = await read("please wtaer north-3"), await read("please water north-3")
    assert (slipped.action, slipped.typed) == (clean.action, clean.typed)
    assert slipped.confidence == pytest.approx(clean.confidence)


async def test_a_value_that_looks_like_a_slip_is_kept_as_typed(read):
    assert (await read('water the bed "bsail"')).typed == {"bed": "bsail"}


@pytest.mark.parametrize(
    ("text", "action", "typed"),
    [
        ("Splosh  north-3!", "water-bed", {"bed": "north-3"}),
        ("give roses-2 a drink", "water-bed", {"bed": "roses-2"}),
        ('drench "old roses" for 9 please', "water-bed", {"bed": "old roses", "minutes": "9"}),
        ("whoosh cold store 10m", "open-vents", {"room": "cold store", "duration": "10m"}),
        ("gurgle report", "list-pumps", {}),
    ],
)
async def test_a_message_that_follows_an_example_is_certain(read, text, action, typed):
    reading = await read(text)
    assert (reading.action, reading.typed, reading.confidence) == (action, typed, 1)


@pytest.mark.parametrize(
    "text",
    [
        "splosh nothing",
        "splosh pumps",
        "splosh failed",
        "don't splosh north-3",
        "splosh north-3 and then go fishing",
        "splosh north-3 was what I typed yesterday",
        "drench north-3 for ages please",
        "whoosh attic 10m",
    ],
)
async def test_a_message_that_only_resembles_an_example_is_not_certain(read, text):
    reading = await read(text)
    assert reading.action is None or reading.confidence < 1


async def test_me_is_the_person_when_nobody_is_named(read):
    assert (await read("assign the harvest to me")).typed == {"person": "me"}
    assert (await read("assign the harvest to @ines for me")).typed == {"person": "@ines"}


async def test_a_flag_without_a_default_is_not_guessed(read):
    assert (await read("the heater", chosen="set-heater")).confidence < 0.8


async def test_one_value_is_not_given_to_two_parameters(read):
    typed = (await read("move tray 7 to B2")).typed
    assert typed == {"tray": "7", "target": "B2"}


@pytest.mark.parametrize("text", ["north-3 is dry", "splosh north-3"])
async def test_arguments_are_read_for_an_action_that_a_person_chose(read, text):
    assert (await read(text, chosen="water-bed")).typed == {"bed": "north-3"}


async def test_asking_everything_at_once_gives_the_same_reading(read, classifier):
    text = "please water north-3 for 12 minutes"
    single = Interpreter(CATALOG, ACTIONS, classifier, "single")
    assert await single.interpret(text, NOW) == await read(text)


@settings(max_examples=60)
@given(text=st.text(max_size=30) | st.text(alphabet="water 1'\"#@\u0301\ud800[]İß", max_size=30))
async def test_any_text_gets_a_well_formed_answer(read, text):
    for reading in await read(text), await read(text, chosen="move-tray"):
        assert 0 <= reading.confidence <= 1


@pytest.mark.parametrize("text", ["splosh north-3?", "dry run water north-3", "half water north-3"])
async def test_a_write_that_is_a_word_from_a_request_needs_a_click(read, classifier, text):
    assert (await read("splosh north-3")).confidence >= classifier.auto_confidence
    reading = await read(text)
    assert reading.action is None or reading.confidence < classifier.auto_confidence


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("please sow leek-row-31 in the cold store", {"plot": "leek-row-31", "room": "cold store"}),
        ("sow seeds in kale-row-4, greenhouse", {"plot": "kale-row-4", "room": "greenhouse"}),
    ],
)
async def test_a_member_is_found_among_many(classifier, text, typed):
    plots = tuple(f"{crop}-row-{n}" for crop in ("kale", "leek", "basil") for n in range(40))
    plot, room = ("plot", "The plot.", Literal[plots]), ("room", "Which room.", Room)
    sow = declare("sow-plot", "Sow seeds in a plot.", plot, room)
    interpreter = Interpreter({sow.name: sow}, [sow], classifier)
    for chosen in (None, sow):
        assert (await interpreter.interpret(text, NOW, chosen)).typed == typed
