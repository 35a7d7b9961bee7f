"""Alerts. A storm is sent by another process, so that sending it doesn't delay the fake Slack."""

import asyncio
import statistics
import sys
import time

import aiohttp

from benchmarks.bots import python
from benchmarks.measuring import Figure, seconds
from tests.fakes.alerts import BEARER, SECRET, body, firing, post
from tests.fakes.processes import until
from tests.fakes.slack_workspace import OPS

STORM = 1000
_CARDS = 5
_CARD_SPACING_SECONDS = 1.6
"""The bot posts an alert's card at most every 1.5 s."""
_SETTINGS = f"""
[webhooks]
port = 0
[alerts.prometheus]
secret = "${{ALERT_TOKEN}}"
channel = "slack:{OPS}"
values.lift = "labels.lift"
buttons = ["lift-queue", "stop-lift"]
"""


async def alerts(bench):
    bot = await bench.sayso(bench.config(more=_SETTINGS), ALERT_TOKEN=SECRET)
    port = bot.process.events("webhooks.listening")[0]["port"]
    await bot.flood((f"find-pass {number}" for number in range(200)), in_flight=10)
    quiet = [await _reply(bot) for _ in range(100)]
    beside = ("exact command", statistics.median(quiet))
    taken = [await _post_to_card(bot, port, f"LiftFault{number}") for number in range(_CARDS)]
    yield Figure("An alert, from POST to card", statistics.median(taken), "ms", *beside)
    for bodies, what in ((1, "in one body"), (STORM, "in a body each")):
        taken = await _replies_during_storm(bench, bot, port, bodies)
        what = f"An exact command, while {STORM:,} alerts arrive {what}"
        yield Figure(what, statistics.median(taken), "ms", "quiet", beside[1], at_most=2)
        yield Figure(f"The same, the slowest of {len(taken)}", max(taken), "ms")


async def _reply(bot):
    await asyncio.sleep(0.01)
    return await seconds(bot.ask, "find-pass 7", "All done.")


async def _post_to_card(bot, port, name):
    def shown():
        return any(name in card.text for card in bot.slack.threads[OPS, ""])

    await asyncio.sleep(_CARD_SPACING_SECONDS)
    began = time.perf_counter()
    await asyncio.gather(
        post(port, body(firing(name, lift="north-quad"))), bot.slack.watch((OPS, ""), shown, 30)
    )
    return time.perf_counter() - began


async def _replies_during_storm(bench, bot, port, bodies):
    sender = python(bench.folder(), "-m", __name__, str(port), str(bodies))
    await bench.enter_async_context(sender)
    await until(lambda: sender.output, timeout=60)
    taken = [await _reply(bot)]
    while sender.running and "stored" not in sender.output:
        taken.append(await _reply(bot))
    assert await sender.exit_code() == 0, sender.output
    return taken


async def _send_storm(port, bodies):
    async def send(session, data):
        async with session.post(f"http://127.0.0.1:{port}/alerts/prometheus", data=data) as answer:
            answer.raise_for_status()

    storm = [firing(f"Storm{bodies}", lift=f"lift-{number}") for number in range(STORM)]
    datas = [body(*storm[first::bodies]) for first in range(bodies)]
    print("sending", flush=True)
    async with aiohttp.ClientSession(headers=BEARER) as session:  # 100 connections at once.
        await asyncio.gather(*(send(session, data) for data in datas))
    print("stored", flush=True)


if __name__ == "__main__":
    asyncio.run(_send_storm(*map(int, sys.argv[1:])))
