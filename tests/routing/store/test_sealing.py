import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.testing import Board, Driver
from routing.errors import SetupError, UnreadableRecordError
from routing.store.connection import Store
from routing.store.sealing import Sealer
from routing.testing import MockClassifier, gate_for
from tests.fakes.office import words

OLD, NEW = "o" * 32, "n" * 32


@given(st.binary(), st.integers(0), st.integers(1, 255))
def test_any_changed_byte_is_noticed(plain, position, flip):
    sealer = Sealer([OLD])
    sealed = bytearray(sealer.seal("name", plain))
    assert sealer.open("name", bytes(sealed)) == plain
    sealed[position % len(sealed)] ^= flip
    with pytest.raises(UnreadableRecordError):
        sealer.open("name", bytes(sealed))


def test_a_short_key_is_refused():
    with pytest.raises(SetupError, match="32 characters"):
        Sealer([NEW, "short"])


@pytest.fixture
def with_keys(store, office):
    board = Board()

    def start(*keys):
        gate = gate_for(*office.actions, directories={"slack": board}, allow=("slack:members",))
        keyed = Store(store.redis, Sealer(keys), namespace=store.key("keyed"))
        return Driver(gate, keyed, board, MockClassifier())

    return start


async def test_a_call_waits_unharmed_for_its_retired_key(with_keys, office):
    await with_keys(OLD).say("delete-user John")
    assert "key isn't in SAYSO_SECRET_KEY" in words(await with_keys(NEW).click("Confirm"))
    await with_keys(NEW).say("pending")
    await with_keys(NEW).sweep()
    assert office.ran == []
    await with_keys(NEW, OLD).click("Confirm")
    assert len(office.ran) == 1


async def test_a_record_copied_over_another_runs_nothing_and_is_kept(chat, store, office):
    bot = chat(*office.actions)
    cards = [await bot.say(f"delete-user {name}") for name in ("Ann", "Bob")]
    ann, bob = (store.key(card.controls["Confirm"].replace("confirm", "held")) for card in cards)
    await store.redis.copy(ann, bob, replace=True)
    assert "tampered" in words(await bot.click("Confirm", on=cards[1]))
    assert (office.ran, await store.redis.exists(bob)) == ([], 1)


async def test_an_open_question_takes_a_typed_answer_after_the_keys_swap(with_keys, office):
    await with_keys(OLD, NEW).say("close-ticket")
    await with_keys(NEW, OLD).say("7")
    assert office.ran == [("close-ticket", 7)]
