"""Three replicas under load and duplicates, while they are killed and Redis fails over.

The verdict rests on what is outside the bot: a ledger that the actions write, and what the fake
Slack shows. The seed fixes the requests and the faults, not their timing.
"""

import argparse
import asyncio
import random
import re
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from benchmarks import memory
from tests.fakes.processes import Sentinels, until
from tests.fakes.slack_wire import Sent
from tests.faults.site import Site

DUPLICATES = 0.2
FAULTS = (
    "run twice",
    "run unconfirmed",
    "run unaudited",
    "run out of turn",
    "claimed but unanswered",
    "false cards",
)
_KINDS = {"write": 45, "confirm": 25, "several": 15, "reject": 10, "someone else confirms": 5}
_EVENTS_PER_SECOND = 50
_UNKNOWN = "Interrupted; outcome unknown"
_SEVERAL = ("drop-note", "add-note", "drop-note")
_STATE = re.compile(r"(\d)\. [\w-]+ \((?:destructive, )?(done|outcome unknown|not started)\)")


@dataclass
class Story:
    """One person's request, and their click if it is held."""

    tag: str
    kind: str
    dice: random.Random
    request: Sent | None = None
    clicks: list[Sent] = field(default_factory=list)

    @property
    def calls(self):
        """Each call's action, by its tag."""
        if self.kind == "several":
            return {f"{self.tag}x{n}": action for n, action in enumerate(_SEVERAL)}
        return {self.tag: "add-note" if self.kind == "write" else "drop-note"}


class Chaos:
    def __init__(self, site, events, seed):
        self.site, self.slack, self.events = site, site.slack, events
        self.dice = random.Random(seed)
        self.people = site.add_people(200)
        self.stories = []
        self.counts = Counter()

    async def drive(self):
        async with asyncio.TaskGroup() as self._tasks:
            while self.counts["requests"] + self.counts["clicks"] < self.events:
                [kind] = self.dice.choices(list(_KINDS), list(_KINDS.values()))
                story = Story(f"t{len(self.stories)}", kind, random.Random(self.dice.random()))
                self.stories.append(story)
                self._tasks.create_task(self._tell(story))
                await asyncio.sleep((1 if kind == "write" else 2) / _EVENTS_PER_SECOND)

    async def _tell(self, story):
        user, other = story.dice.sample(self.people, 2)
        seconds = story.dice.choice([0, 0, 0.1, 0.3, 1])
        text = "; ".join(f"{action} {tag} {seconds}" for tag, action in story.calls.items())
        story.request = self.slack.mention(text, user=user)
        self._count("requests", story, lambda: self.slack.again(story.request))
        if story.kind == "write":
            return
        try:
            card = await self.slack.card(story.request, button="Confirm", timeout=8)
        except TimeoutError:
            return
        button, body = "Reject" if story.kind == "reject" else "Confirm", card.body

        def click():
            by = other if story.kind == "someone else confirms" else user
            story.clicks.append(self.slack.click(card, button, user=by, body=body))

        click()
        redeliver = story.dice.random() < 0.5  # Or else the person presses twice.
        self._count(
            "clicks", story, (lambda: self.slack.again(story.clicks[0])) if redeliver else click
        )

    def _count(self, kind, story, repeat):
        self.counts[kind] += 1
        if story.dice.random() < DUPLICATES:
            self.counts["duplicates"] += 1
            self._tasks.create_task(_after(story.dice.choice([0, 0, 0.05, 1, 4]), repeat))

    async def _milestones(self, times):
        for n in range(1, times + 1):
            while self.counts["requests"] + self.counts["clicks"] < self.events * n / (times + 1):
                await asyncio.sleep(0.02)
            yield n

    async def kill_replicas(self, times, dice):
        async for _ in self._milestones(times):
            bot = dice.choice(self.site.bots)
            await bot.kill()
            self.counts["replicas killed"] += 1
            await self._restart(bot)

    async def _restart(self, bot):
        """As a supervisor would: a replica that starts during a failover exits."""

        async def serving():
            if not bot.running:
                await bot.start()
            return bot.events("serving")

        await until(serving)

    async def fail_over(self, times):
        group = self.site.redis
        async for n in self._milestones(times):
            old = await group.primary()
            await old.kill() if n % 2 else old.freeze()
            await group.replaced(old)
            self.counts["failovers"] += 1
            await old.kill()
            await old.start()
            await group.settled()

    async def judge(self):
        claimed = {key.decode() for key in await self.site.redis.call("KEYS", "sayso:claim:*")}
        started = [entry for entry in await self.site.audit() if entry["outcome"] == "started"]
        audited = Counter(entry["link"].rpartition("/p")[2] for entry in started)
        ran, found = self.site.ran, {fault: [] for fault in FAULTS}
        for story in self.stories:
            runs = [ran[tag] for tag in story.calls]
            for fault in faults_of(story, self.slack, runs, claimed, audited):
                found[fault].append(story)
            if len(runs) > 1 and any(runs):
                self.counts["cards of several calls run"] += 1
        found["claimed but unanswered"] += await self.site.leases()
        cards = [card.text for card in self.slack.messages.values()]
        self.counts["calls run"] = ran.total()
        self.counts["cards that say interrupted"] = sum("nterrupted" in text for text in cards)
        self.counts["cards that say unavailable"] = sum("Unavailable" in text for text in cards)
        return found


async def _after(seconds, step):
    await asyncio.sleep(seconds)
    step()


def faults_of(story, slack, runs, claimed, audited):
    """`runs`: how often each of its calls started. `audited`: the starts on record, by message."""
    request = story.request
    cards = slack.threads[request.channel, request.thread]

    def shown(*words):
        return any(word in card.text for word in words for card in cards if not card.only_for)

    def answered(click):
        settled = shown("Done:", "Not run:", "Rejected:", "Stopped at", "Interrupted")
        return settled or slack.responses(click) > 0

    if max(runs) > 1:
        yield "run twice"
    is_confirmed = story.kind in ("confirm", "several") and story.clicks
    if any(runs) and not (story.kind == "write" or is_confirmed):
        yield "run unconfirmed"
    if sum(map(bool, runs)) > audited[request.ts.replace(".", "")]:
        yield "run unaudited"
    if any(later and not earlier for earlier, later in pairwise(runs)):
        yield "run out of turn"
    taken = (
        request.ack is not None or f"sayso:claim:slack:{request.channel}:{request.ts}" in claimed
    )
    clicks = [
        click
        for click in story.clicks
        if click.ack is not None or f"sayso:claim:slack:{click.payload['trigger_id']}" in claimed
    ]
    states = [state for card in cards for state in _STATE.findall(card.text)]
    has_ending = len(states) >= len(runs) if len(runs) > 1 else shown("Done:", _UNKNOWN)
    if (taken and not cards) or not all(map(answered, clicks)) or (any(runs) and not has_ending):
        yield "claimed but unanswered"
    is_false = shown("Not run:", "Rejected:") if any(runs) else shown("Done:")
    if is_false or any(state == _belied_by(runs[int(number) - 1]) for number, state in states):
        yield "false cards"


def _belied_by(runs):
    return "not started" if runs else "done"


async def run(folder, *, events=5000, kills=20, failovers=4, seed=7):
    """What was done, and the stories that went wrong, by fault."""
    async with Site(folder) as site:
        await site.use(Sentinels(folder))
        site.settings |= {"redis.min-replicas": 1, "confirmation.timeout-seconds": 3600}
        await site.serve(3)
        chaos = Chaos(site, events, seed)
        async with asyncio.timeout(120 + 3 * events / _EVENTS_PER_SECOND):
            await asyncio.gather(
                chaos.drive(),
                chaos.kill_replicas(kills, random.Random(seed)),
                chaos.fail_over(failovers),
            )
        await asyncio.gather(*(story.request for story in chaos.stories))
        with suppress(TimeoutError):  # What is still open then counts as unanswered.
            await site.quiet(timeout=90)
        return chaos.counts, await chaos.judge()


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--memory", action="store_true", help="measure 100,000 requests instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.memory:
            return 0 if asyncio.run(memory.stays_flat(Path(folder))) else 1
        counts, found = asyncio.run(run(Path(folder), seed=options.seed))
    for name, count in [*counts.items(), *((fault, len(found[fault])) for fault in FAULTS)]:
        print(f"{count:>6,} {name}")
    return 1 if any(found.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
