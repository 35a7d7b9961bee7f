"""Buttons, forms and help."""

import asyncio
import statistics
import time
from functools import partial

from benchmarks.measuring import Figure, in_turns, median_seconds, medians, seconds
from routing.actions.model import Effect
from routing.calls import Call, new_id
from routing.confirmation.service import RedisConfirmationService
from routing.people import Origin

ROUNDS = 60


async def _hold(service, count, lifetime):
    def call():
        id = new_id()
        origin = Origin(f"slack:U{id[:5]}", "slack:C0OPS")
        return Call(id, origin, "refund-pass", Effect.DESTRUCTIVE, id, {"pass_id": 1})

    for done in range(0, count, 1000):
        batch = range(min(1000, count - done))
        await asyncio.gather(*(service.open(call(), lifetime) for _ in batch))


async def _confirm(bot, number):
    person = next(bot.people)
    card = await bot.ask(f"refund-pass {number}", "Confirm", user=person)
    await asyncio.sleep(0.02)  # Nobody clicks while the bot is still noting where the card is.
    bot.slack.click(card, "Confirm", user=person)  # Sent once this task waits.
    return await seconds(bot.slack.card, card, "All done.")


async def _sweep(service, due, _):
    await _hold(service, due, lifetime=0)
    began = time.perf_counter()
    assert len(await service.expire()) == due
    return time.perf_counter() - began


async def confirm(bench):
    bots, services = {}, {}
    for pending in (10, 100_000):
        bots[pending] = await bench.sayso(config := bench.config())
        services[pending] = RedisConfirmationService(bench.store(config))
        await _hold(services[pending], pending, lifetime=3600)
    clicks = {pending: partial(_confirm, bot) for pending, bot in bots.items()}
    took = medians(await in_turns(range(ROUNDS), clicks))
    what = "Confirm click to updated card, 100,000 pending"
    yield Figure(what, took[100_000], "ms", "10 pending", took[10], at_most=1.2)
    for bot in bots.values():  # Or their own sweeps would take what is due.
        bot.process.freeze()
        bench.callback(bot.process.thaw)
    for due in (0, 100):
        sweeps = {pending: partial(_sweep, service, due) for pending, service in services.items()}
        took = medians(await in_turns(range(20), sweeps))
        what = f"A sweep with {due} due, 100,000 pending"
        yield Figure(what, took[100_000], "ms", "10 pending", took[10])


async def forms(bench):
    bot = await bench.sayso()
    slack, opening, submitting, asking = bot.slack, [], [], []
    for number in range(ROUNDS):
        person = next(bot.people)
        asking.append(await seconds(bot.ask, f"add-shuttle ring-1 {number}", "All done."))
        card = await bot.ask("add-shuttle", user=person)
        await asyncio.sleep(0.02)
        began = time.perf_counter()
        form = await slack.form(slack.click(card, "Fill in", user=person))
        opening.append(time.perf_counter() - began)
        await asyncio.sleep(0.02)
        slack.submit(form, route="ring-1", buses=str(number))
        submitting.append(await seconds(slack.card, card, "All done."))
        await asyncio.sleep(0.02)
    beside = ("exact command", statistics.median(asking))
    yield Figure("Click to open form", statistics.median(opening), "ms", *beside)
    yield Figure("Submitted form to result", statistics.median(submitting), "ms", *beside)


async def help(bench):
    bots = {size: await bench.sayso(bench.config(size)) for size in (22, 1000)}
    asks = {size: partial(bot.ask, expect="What you can run") for size, bot in bots.items()}
    took = await median_seconds(["help"] * ROUNDS, asks)
    yield Figure("`help`, 1,000 actions", took[1000], "ms", "22", took[22])
