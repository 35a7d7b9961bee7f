"""A deployment under test: a folder, a Redis, a Slack, and replicas of `sayso serve`."""

import asyncio
import json
import shutil
from collections import Counter
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path

from redis.asyncio import Redis

from routing.store.connection import Store
from routing.store.schedules import Schedules
from routing.store.sealing import Sealer
from tests.fakes.processes import KEY, WAIT_SECONDS, Serve, Valkey, until
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_workspace import OPS
from tests.fakes.system_one import FakeSystemOne

ACTIONS = (
    *("add-note", "drop-note", "drop-slowly", "hang-thread", "overrun-limit", "block-loop"),
    *("hang-helper", "read-log", "crash-badly"),
)


class Site(AsyncExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.config = folder / "sayso.toml"
        self.slack = FakeSlack()
        self.classifier = FakeSystemOne()
        self.redis = None
        self.embedded = False
        self.bots = []

    async def __aenter__(self):
        await self.enter_async_context(self.slack)
        await self.enter_async_context(self.classifier)
        shutil.copy(Path(__file__).with_name("actions.py"), self.folder)
        (self.folder / "ledger").touch()
        self.environment = self.slack.environment | {"TYPESAFE_API_KEY": self.classifier.key}
        self.settings = {
            "routing.actions": ["actions.py"],
            "routing.allowed-actions": ACTIONS,
            "actions.overrun-limit.timeout-seconds": 1,
            "access.allow": ["slack:members"],
            "classifier.provider": "typesafe",
            "typesafe.endpoint": self.classifier.url,
            "monitoring.port": 0,
        }
        return self

    async def use(self, redis):
        """Start a `Valkey` or `Sentinels`, for the replicas that start after this."""
        self.redis = await self.enter_async_context(redis)
        self.environment["REDIS_URL"] = redis.url
        return redis

    async def launch(self, *command):
        """Start `sayso serve` or another command, and don't wait for it."""
        if self.redis is None and not self.embedded:
            await self.use(Valkey(self.folder / "redis"))
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in self.settings.items()]
        (new := self.folder / "new.toml").write_text("".join(lines))
        new.replace(self.config)
        bot = Serve(self.config, self.environment, f"bot-{len(self.bots)}", command or ["serve"])
        self.bots.append(bot)
        return await self.enter_async_context(bot)

    async def serve(self, replicas=1):
        """Start replicas, and return the last once all are ready."""
        bots = [await self.launch() for _ in range(replicas)]
        await asyncio.gather(*(bot.ready() for bot in bots))
        return bots[-1]

    async def run(self, *command):
        """A command's exit code and output."""
        process = await self.launch(*command)
        return await process.exit_code(), process.output

    def add_people(self, count):
        people = [f"U0P{n}" for n in range(count)]
        for person in people:
            self.slack.add_user(person, person.lower())
        self.slack.channels[OPS].members.update(people)
        return people

    @property
    def ran(self):
        """How many times an action started, by tag."""
        return Counter((self.folder / "ledger").read_text().split())

    async def started(self, *tags):
        await until(lambda: set(tags) <= set(self.ran))

    def release(self, tag):
        (self.folder / f"release-{tag}").touch()

    async def card(self, where, text="", **options):
        return await self.slack.card(where, text, timeout=WAIT_SECONDS, **options)

    async def ask(self, words, text="", **who):
        return await self.card(self.slack.mention(words, **who), text)

    async def hold(self, words, **who):
        """The card of a held call, once the request is closed."""
        before = set(await self.leases())
        card = await self.card(self.slack.mention(words, **who), button="Confirm")
        await self.quiet(but=before)
        return card

    async def leases(self):
        return await self.redis.call("ZRANGE", "sayso:leases:slack", 0, -1)

    async def lapse(self):
        """Age every lease, in place of waiting for it."""
        for id in await self.leases():
            await self.redis.call("ZADD", "sayso:leases:slack", "XX", 0, id)

    async def recovered(self, done):
        """Age the leases, which may be renewed or taken anew, until `done()`."""

        async def aged():
            await self.lapse()
            return done()

        await until(aged)

    async def quiet(self, but=(), timeout=WAIT_SECONDS):
        """Wait until every claim has been closed."""

        async def closed():
            return set(await self.leases()) <= set(but)

        await until(closed, timeout)

    @asynccontextmanager
    async def schedules(self):
        """The replicas' own, for times that nobody could ask for."""
        async with aclosing(Store(Redis.from_url(self.redis.url), Sealer([KEY]))) as store:
            yield Schedules(store)

    async def audited(self, action, outcome):
        return any((e["action"], e["outcome"]) == (action, outcome) for e in await self.audit())

    async def audit(self):
        entries = await self.redis.call("XRANGE", "sayso:audit", "-", "+")
        return [json.loads(fields[b"entry"]) for _, fields in entries]
