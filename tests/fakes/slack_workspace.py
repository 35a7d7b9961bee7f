"""The people, channels and messages of a fake Slack workspace."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from tests.fakes import slack_blocks

ORG, TEAM, BOT = "E0ACME", "T0ACME", "U0BOT"
DANA, LEE, SAM, GUEST, OUTSIDER = "U0DANA", "U0LEE", "U0SAM", "U0GUEST", "U0OUTSIDER"
SRE = "S0SRE"
OPS, PRIVATE, CONNECT, UNJOINED = "C0OPS", "C0PRIVATE", "C0CONNECT", "C0UNJOINED"


@dataclass
class Channel:
    name: str
    members: set
    private: bool = False
    shared: bool = False
    archived: bool = False
    read_only: bool = False


@dataclass(eq=False)
class Posted:
    """A message from the bot. It changes in place when it is edited."""

    channel: str
    thread: str
    ts: str
    body: dict = field(repr=False)
    only_for: str | None = None
    """The one reader of an ephemeral message."""
    pings: set = field(default_factory=set)
    """Whom it and its edits mentioned."""
    earlier: list = field(default_factory=list, repr=False)
    """The bodies that edits replaced."""

    @property
    def text(self):
        blocks = self.body.get("blocks")
        return slack_blocks.shown(blocks) if blocks else slack_blocks.unescape(self.body["text"])

    @property
    def controls(self):
        blocks = self.body.get("blocks") or []
        return [e for block in blocks if block["type"] == "actions" for e in block["elements"]]

    @property
    def buttons(self):
        return [slack_blocks.label(e) for e in self.controls if e["type"] == "button"]

    @property
    def options(self):
        return [slack_blocks.label(o) for e in self.controls for o in e.get("options", ())]


@dataclass
class File:
    name: str
    length: int
    content: bytes | None = None
    channel: str = ""
    thread: str = ""


class Workspace:
    """Starts with three members, a guest, an outsider, a group and a channel of each kind."""

    def __init__(self, bot):
        self.bot = bot
        self.users = {}
        self.channels = {}
        self.groups = {SRE: {"handle": "sre", "users": [LEE, SAM], "team": TEAM}}
        self.messages = {}
        """Everything that the bot posted, by `ts`."""
        self.threads = defaultdict(list)
        """The same by (channel, thread); the top level is the thread ""."""
        self.ephemeral = defaultdict(list)
        """The ephemeral ones by reader."""
        self.files = []
        self._skipped = 0
        self._serial = count(1)
        self._last_ts = 0
        self._watchers = defaultdict(list)
        self.add_user(bot, "sayso", is_bot=True)
        self.add_user(DANA, "dana", tz="Europe/Berlin")
        self.add_user(LEE, "lee")
        self.add_user(SAM, "sam")
        self.add_user(GUEST, "guest", is_restricted=True)
        self.add_user(OUTSIDER, "outsider", team_id="T0OTHER")
        staff = {DANA, LEE, SAM}
        self.channels |= {
            OPS: Channel("ops", {bot, GUEST, *staff}),
            PRIVATE: Channel("secret", {bot, DANA}, private=True),
            CONNECT: Channel("partners", {bot, OUTSIDER, *staff}, shared=True),
            UNJOINED: Channel("random", staff),
        }

    def add_user(self, id, name, **fields):
        """Add someone, with their DM to the bot. `fields` are those of `users.info`."""
        self.users[id] = {"id": id, "name": name, "team_id": TEAM, "tz": "UTC"} | fields
        self.channels[self.dm_of(id)] = Channel("directmessage", {self.bot, id}, private=True)

    @staticmethod
    def dm_of(user):
        return "D" + user[1:]

    def notified(self, posted):
        """Whom a message's mentions reach: only those who have joined its channel."""
        named = set(posted.pings)
        for group in named & self.groups.keys():
            named.update(self.groups[group]["users"])
        return named & self.channels[posted.channel].members

    def now(self):
        return time.monotonic() + self._skipped

    def skip(self, seconds):
        """Age every trigger and response URL."""
        self._skipped += seconds

    def new_id(self, prefix):
        return f"{prefix}{next(self._serial):08}"

    def new_ts(self):
        self._last_ts = max(self._last_ts + 1, time.time_ns() // 1_000)
        return f"{self._last_ts // 1_000_000}.{self._last_ts % 1_000_000:06}"

    def add_message(self, channel, thread, body, only_for=None):
        posted = Posted(channel, thread, self.new_ts(), body, only_for, slack_blocks.pings(body))
        # Slack accepts an ephemeral reply to a thread that has no replies, and shows it nowhere.
        if only_for and thread and not self.threads.get((channel, thread)):
            return posted
        self.messages[posted.ts] = posted
        self.threads[channel, thread].append(posted)
        if only_for:
            self.ephemeral[only_for].append(posted)
        self.changed((channel, thread), only_for)
        return posted

    def replace_message(self, posted, body):
        posted.earlier.append(posted.body)
        posted.body = body
        posted.pings |= slack_blocks.pings(body)
        self.changed((posted.channel, posted.thread), posted.only_for)

    def changed(self, *topics):
        for topic in topics:
            for watcher in self._watchers.pop(topic, ()):
                if not watcher.done():
                    watcher.set_result(None)

    async def watch(self, topic, find, timeout):
        """What `find` returns once it is true. It is asked again only when its topic changes."""
        async with asyncio.timeout(timeout):
            while not (found := find()):
                watcher = asyncio.get_running_loop().create_future()
                self._watchers[topic].append(watcher)
                await watcher
        return found
