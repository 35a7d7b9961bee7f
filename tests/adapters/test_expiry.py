import asyncio

from routing import limits


async def test_a_crash_just_after_an_expiry_leaves_no_buttons(chat, office, monkeypatch):
    monkeypatch.setattr(limits, "LEASE_SECONDS", 0)
    bot = chat(*office.actions, confirm_seconds=0.2)
    await bot.say("delete-user Ann")
    await asyncio.sleep(0.25)

    async def crash(*_):
        pass

    with monkeypatch.context() as crashing:
        crashing.setattr(type(bot.held_cards), "update", crash)
        crashing.setattr(bot.sweeps, "recover", crash)
        await bot.sweep()
    (card,) = bot.board.cards.values()
    assert "Confirm" in card.controls
    await chat(*office.actions).sweep()
    (card,) = bot.board.cards.values()
    assert (card.title.startswith("Expired"), card.controls) == (True, {})
