"""The memory of one replica over many requests: `python -m benchmarks.chaos --memory`."""

import asyncio

from tests.faults.site import Site

MAX_GROWTH = 0.05
"""From the end of the second tenth, by when caches and pools have filled."""


async def stays_flat(folder, requests=100_000):
    async with Site(folder) as site:
        site.settings["access.requests-per-minute"] = requests
        bot, people, sizes = await site.serve(), site.add_people(20), []

        async def work(user, numbers):
            for n in numbers:
                await _request(site, n, user)

        for tenth in range(10):
            numbers = iter(range(tenth * requests // 10, (tenth + 1) * requests // 10))
            await asyncio.gather(*(work(user, numbers) for user in people))
            sizes.append(await bot.metric("process_resident_memory_bytes") / 1e6)
            redis = (await site.redis.call("INFO", "memory"))["used_memory"] / 1e6
            done = (tenth + 1) * requests // 10
            print(f"{done:>7,} requests: bot {sizes[-1]:.1f} MB, Redis {redis:.1f} MB", flush=True)
            for record in (site.slack.messages, site.slack.threads, site.classifier.requests):
                record.clear()
    return sizes[-1] <= sizes[1] * (1 + MAX_GROWTH)


async def _request(site, n, user):
    """Of ten, eight run at once, one is confirmed and one goes to the classifier."""
    if n % 10 == 0:
        card = await site.ask(f"drop-note t{n}", "Confirm", user=user)
        await site.slack.click(card, "Confirm", user=user)
        await site.card(card, "Done")
    elif n % 10 == 1:
        await site.ask(f"how is number {n} doing", "Nothing ran", user=user)
    else:
        await site.ask(f"add-note t{n}", "Done", user=user)
