from tests.adapters.discord.harness import labels, text
from tests.fakes.office import until


async def test_a_card_of_several_calls_says_how_far_they_got_after_a_crash(world, office):
    world.classifier.choose("__tool__", "__other__").choose("__why__", "two")
    card = await world.say("close-ticket 2; slow-job; delete-user Ann")
    await world.restart()
    assert labels(card) == ["Confirm", "Reject"]
    world.stop_waiting()
    await world.alice.click(card, label="Confirm")
    await until(lambda: "2. slow-job (running)" in text(world.now(card)))
    await world.conversation.drain(0)
    await world.restart()
    await world.sweep()
    said = text(world.now(card))
    assert "1. close-ticket (done)" in said
    assert "2. slow-job (outcome unknown)" in said
    assert "3. delete-user (destructive, not started)" in said
    assert [ran[0] for ran in office.ran] == ["close-ticket", "slow-job"]
