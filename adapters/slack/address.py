"""Where a message or a card is, as a string that any replica can use."""

from typing import NamedTuple, Self


class Address(NamedTuple):
    channel: str
    thread: str = ""
    """Where replies go: the `ts` of a thread's first message, or nothing for the top level."""
    ts: str = ""
    user: str = ""
    """Whom `response_url` reaches."""
    ephemeral: bool = False
    response_url: str = ""
    """Lets anyone post for half an hour without a token, so addresses stay out of logs."""

    @classmethod
    def of(cls, channel: str, ts: str, thread: str | None) -> Self:
        """A message's address. Replies start a thread in a channel, but not in a DM."""
        if thread and thread != ts:
            return cls(channel, thread, ts)
        if channel.startswith("D"):
            return cls(channel, "", ts)
        return cls(channel, ts, ts)

    @classmethod
    def parse(cls, address: str) -> Self:
        _, channel, thread, ts, user, ephemeral, response_url = address.split(":", 6)
        return cls(channel, thread, ts, user, bool(ephemeral), response_url)

    def __str__(self) -> str:
        mark = "e" if self.ephemeral else ""
        return (
            f"slack:{self.channel}:{self.thread}:{self.ts}:{self.user}:{mark}:{self.response_url}"
        )

    @property
    def direct(self) -> bool:
        """Whether this is surely a DM with the bot. A command can come from anyone's DM."""
        return self.channel.startswith("D") and not self.response_url

    @property
    def open_thread(self) -> str:
        """The thread if it is known to exist: Slack drops an ephemeral reply to any other."""
        return self.thread if self.thread != self.ts else ""

    def link(self, workspace_url: str) -> str:
        link = f"{workspace_url}archives/{self.channel}"
        if self.ts:
            link += f"/p{self.ts.replace('.', '')}"
        if self.open_thread:
            link += f"?thread_ts={self.thread}&cid={self.channel}"
        return link
