"""A short `make chaos`, and proof that its verdict can go against the bot."""

from collections import Counter
from types import SimpleNamespace

import pytest

from benchmarks import chaos
from tests.fakes.slack import FakeSlack


async def test_a_short_chaos_run_finds_no_fault(tmp_path):
    counts, found = await chaos.run(tmp_path, events=300, kills=2, failovers=1)
    assert not any(found.values()), found
    assert (counts["replicas killed"], counts["failovers"]) == (2, 1)
    assert counts["calls run"] and counts["cards of several calls run"] and counts["duplicates"]


def ended(*states):
    return "Interrupted: " + " ".join(f"{n}. a ({state})" for n, state in enumerate(states, 1))


@pytest.mark.parametrize(
    ("kind", "runs", "audited", "card", "fault"),
    [
        ("write", [2], 1, "Done: add-note", "run twice"),
        ("confirm", [1], 1, "Done: drop-note", "run unconfirmed"),
        ("write", [1], 0, "Done: add-note", "run unaudited"),
        ("write", [0], 0, None, "claimed but unanswered"),
        ("write", [1], 1, "Running: add-note", "claimed but unanswered"),
        ("write", [0], 0, "Done: add-note", "false cards"),
        ("several", [1, 2, 0], 2, ended("done", "done", "not started"), "run twice"),
        ("several", [1, 1, 0], 1, ended("done", "done", "not started"), "run unaudited"),
        ("several", [0, 1, 0], 1, ended("not started", "done", "not started"), "run out of turn"),
        ("several", [1, 0, 0], 1, ended("done", "running", "waiting"), "claimed but unanswered"),
        ("several", [1, 1, 0], 2, ended("done", "not started", "not started"), "false cards"),
        ("several", [1, 0, 0], 1, ended("done", "done", "not started"), "false cards"),
    ],
)
async def test_the_verdict_names_each_fault(kind, runs, audited, card, fault):
    async with FakeSlack(retry_seconds=()) as slack:
        sent = await slack.mention("a request")
        if card:
            slack.add_message(sent.channel, sent.thread, {"text": card})
        claimed = {f"sayso:claim:slack:{sent.channel}:{sent.ts}"}
        started = Counter({sent.ts.replace(".", ""): audited})
        click = SimpleNamespace(ack=None, payload={"trigger_id": "lost"})
        story = chaos.Story("t", kind, None, sent, [click] if kind == "several" else [])
        assert list(chaos.faults_of(story, slack, runs, claimed, started)) == [fault]
