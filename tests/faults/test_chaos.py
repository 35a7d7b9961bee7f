"""A short `make chaos`, and proof that its verdict can go against the bot."""

import pytest

from benchmarks import chaos
from tests.fakes.slack import FakeSlack


async def test_a_short_chaos_run_finds_no_fault(tmp_path):
    counts, found = await chaos.run(tmp_path, events=300, kills=2, failovers=1)
    assert not any(found.values()), found
    assert (counts["replicas killed"], counts["failovers"]) == (2, 1)
    assert counts["calls run"] and counts["duplicates"]


@pytest.mark.parametrize(
    ("kind", "runs", "audited", "card", "fault"),
    [
        ("write", 2, True, "Done: add-note", "run twice"),
        ("confirm", 1, True, "Done: drop-note", "run unconfirmed"),
        ("write", 1, False, "Done: add-note", "run unaudited"),
        ("write", 0, False, None, "claimed but unanswered"),
        ("write", 1, True, "Running: add-note", "claimed but unanswered"),
        ("write", 0, False, "Done: add-note", "false cards"),
    ],
)
async def test_the_verdict_names_each_fault(kind, runs, audited, card, fault):
    async with FakeSlack(retry_seconds=()) as slack:
        sent = await slack.mention("a request")
        if card:
            slack.add_message(sent.channel, sent.thread, {"text": card})
        claimed = {f"sayso:claim:slack:{sent.channel}:{sent.ts}"}
        started = {sent.ts.replace(".", "")} if audited else set()
        story = chaos.Story("t", kind, None, sent)
        assert list(chaos.faults_of(story, slack, runs, claimed, started)) == [fault]
