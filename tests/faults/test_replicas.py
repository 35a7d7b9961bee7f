"""Several replicas on one Redis."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from tests.fakes.processes import until


async def test_duplicates_and_racing_clicks_across_replicas_run_each_call_once(site):
    await site.serve(3)

    async def request(tag):
        sent = site.slack.mention(f"add-note {tag}")
        await asyncio.gather(sent, *(site.slack.again(sent) for _ in range(3)))
        await site.card(sent, f"added {tag}")
        return sent

    async def click(tag):
        card = await site.card(site.slack.mention(f"drop-note {tag}"), button="Confirm")
        clicks = [site.slack.click(card, "Confirm") for _ in range(3)]
        await asyncio.gather(*clicks, *map(site.slack.again, clicks))
        await site.card(card, f"dropped {tag}")

    requests = await asyncio.gather(*(request(f"a{n}") for n in range(20)))
    await asyncio.gather(*(click(f"b{n}") for n in range(20)))
    await site.quiet()
    assert site.ran == {f"{kind}{n}": 1 for kind in "ab" for n in range(20)}
    assert {len(site.slack.replies(sent)) for sent in requests} == {1}
    assert len(site.slack.sockets) == 3


async def test_three_replicas_fire_each_of_200_schedules_once(site):
    await site.serve(3)

    async def schedule(user):
        for n in range(10):
            sent = site.slack.mention(f"add-note {user}-{n} in 3 seconds", user=user)
            await site.slack.click(await site.card(sent, button="Confirm"), "Confirm", user=user)

    await asyncio.gather(*map(schedule, site.add_people(20)))
    await until(lambda: len(site.ran) == 200)
    await site.quiet()
    assert set(site.ran.values()) == {1}
    assert sum("Done" in card.text for card in site.slack.messages.values()) == 200
    assert not await site.redis.call("EXISTS", "sayso:schedule-due:slack")


async def test_firings_that_fell_due_during_a_stop_run_once_or_are_reported_missed(site):
    await site.serve(2)
    card = await site.hold("add-note x in 2 hours")
    await site.slack.click(card, "Confirm")
    await site.card(card, "Scheduled")
    await site.quiet()
    for bot in site.bots:
        bot.freeze()
    async with site.schedules() as schedules:
        [model] = await schedules.owned()
        for n, minutes in enumerate([2] * 50 + [10]):
            due = datetime.now(UTC) - timedelta(minutes=minutes)
            when = replace(model.call.when, first=due.isoformat())
            arguments = {**model.call.arguments, "tag": f"s{n}"}
            call = replace(model.call, id=f"s{n}", when=when, arguments=arguments, asked_at=0)
            await schedules.add(call, model.card)
    await asyncio.sleep(1)  # So that both wake to a sweep that is due.
    for bot in site.bots:
        bot.thaw()
    await until(lambda: len(site.slack.messages) == 52)
    assert site.ran == {f"s{n}": 1 for n in range(50)}
    assert sum("missed by 10 minutes" in c.text for c in site.slack.messages.values()) == 1
