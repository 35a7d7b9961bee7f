"""Whatever people click, in whatever order: once at most, with its quorum, and on the record."""

import asyncio
from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from redis.asyncio import Redis

from adapters.platform import Click
from adapters.testing import CHANNEL, USER, Board, Driver
from routing import Context, action
from routing.calls import new_id
from routing.confirmation.held import HeldCall
from routing.people import Origin
from routing.policy.rules import Rules
from routing.store.connection import Store
from routing.store.records import Records
from routing.store.sealing import Sealer
from routing.testing import MockClassifier, gate_for

APPROVERS = ("slack:UANN", "slack:UBOB")
POLISHER = APPROVERS[1]
"""The one approver of the second call on a card of several."""
PEOPLE = st.sampled_from([USER, *APPROVERS, "slack:UEVE"])
# Mostly the latest card, so that calls get far; sometimes a stale one.
CARDS = st.sampled_from([1, 1, 1, 1, 2, 3])


class Machine(RuleBasedStateMachine):
    def __init__(self, socket, quorum, totals):
        super().__init__()
        self.quorum = quorum
        self.runner, self.board, self.totals = asyncio.Runner(), Board(), totals
        self.store = Store(Redis(unix_socket_path=socket), Sealer(["k" * 32]), namespace=new_id())
        self.calls, self.ran, self.ended = [], [], set()
        self.confirmed, self.approved = set(), defaultdict(set)
        self.several = set()

    @initialize(several=st.booleans())
    def begin(self, several):
        self.restart()
        self.ask(several)

    @rule()
    def restart(self):
        @action(effect="destructive")
        async def wipe(context: Context):
            """Wipe."""
            await note(context)

        @action(effect="write")
        async def polish(context: Context):
            """Polish."""
            await note(context)

        async def note(context):
            started = self.bot.audit.search(request=context.call_id, outcome="started")
            self.ran.append((context.call_id, len([entry async for entry in started])))

        rules = Rules(approvals=self.quorum, approvers=(USER, *APPROVERS))
        by_action = {"wipe": rules, "polish": Rules(approvals=1, approvers=(POLISHER,))}
        policy = {"allow": ("slack:members",), "by_action": by_action}
        gate = gate_for(wipe, polish, directories={"slack": self.board}, **policy)
        declining = MockClassifier().choose("__tool__", "__other__").choose("__why__", "two")
        self.bot = Driver(gate, self.store, self.board, declining)

    @rule(several=st.booleans())
    def ask(self, several):
        self.remember(self.runner.run(self.bot.say("wipe; polish" if several else "wipe")))
        if several:
            self.several.add(self.id(1))

    @rule(card=CARDS, user=PEOPLE | st.just(USER), times=st.integers(1, 3))
    def confirm(self, card, user, times):
        if user == USER and self.is_open(card):
            self.confirmed.add(self.id(card))
        self.click("confirm", card, *[user] * times)

    @rule(card=CARDS, users=st.lists(PEOPLE | st.sampled_from(APPROVERS), min_size=1, max_size=4))
    def approve(self, card, users):
        if self.id(card) in self.confirmed and self.is_open(card):
            self.approved[self.id(card)].update(set(users) & set(APPROVERS))
        self.click("approve", card, *users)

    @rule(card=CARDS, user=PEOPLE, verb=st.sampled_from(["reject", "deny"]))
    def refuse(self, card, user, verb):
        is_several = self.id(card) in self.several
        approvers = APPROVERS if self.quorum or not is_several else [POLISHER]
        denies = user in approvers and self.id(card) in self.confirmed
        if self.is_open(card) and (user == USER if verb == "reject" else denies):
            self.ended.add(self.id(card))
        self.click(verb, card, user)

    @rule(card=CARDS)
    def everyone_agrees(self, card):
        self.confirm(card, USER, 1)
        self.approve(card, APPROVERS)

    @rule(card=CARDS)
    def edit(self, card):
        self.board.form = None
        self.click("edit", card, USER)
        can_edit = self.is_open(card) and self.id(card) not in self.several
        assert (self.board.form is not None) == can_edit
        if self.board.form:
            self.ended.add(self.id(card))
            self.remember(self.runner.run(self.bot.submit()))

    @rule(card=CARDS, sweep=st.booleans())
    def expire(self, card, sweep):
        async def age(id):
            records = Records(self.store, "held", HeldCall)
            old = await records.get(id)
            new = replace(old.record, deadline=old.now - 1)
            await records.swap(id, new.call.origin, old, new, due=new.deadline, ttl=60)
            if sweep:
                await self.bot.sweep()

        if self.is_open(card):
            self.ended.add(self.id(card))
            self.runner.run(age(self.id(card)))

    @invariant()
    def exactly_the_calls_with_their_quorum_ran_once_and_were_audited_first(self):
        due = [id for id in self.confirmed if len(self.approved[id]) >= self.quorum]
        due = [id for id in due if id not in self.several or POLISHER in self.approved[id]]
        seconds = [f"{id}_2" for id in due if id in self.several]
        assert sorted(self.ran) == sorted((id, 1) for id in due + seconds)
        ids = [id for id, _ in self.ran]
        assert all(ids[ids.index(id) - 1] == id.removesuffix("_2") for id in seconds)

    def teardown(self):
        if self.calls:  # Whatever went before, the latest card can still be seen through.
            self.everyone_agrees(1)
            self.exactly_the_calls_with_their_quorum_ran_once_and_were_audited_first()
        ran = self.confirmed & dict(self.ran).keys()
        self.totals["alone"] += len(ran - self.several)
        self.totals["several"] += len(ran & self.several)
        self.runner.run(self.store.aclose())
        self.runner.close()

    def remember(self, card):
        self.calls.append((card.controls["Confirm"].partition(":")[2], [*self.board.cards][-1]))

    def id(self, card):
        return self.calls[-min(card, len(self.calls))][0]

    def is_open(self, card):
        return self.id(card) not in self.ended | dict(self.ran).keys()

    def click(self, verb, card, *users):
        async def together():
            clicks = (
                Click(Origin(user, CHANNEL, address), f"{verb}:{id}", self.board) for user in users
            )
            await asyncio.gather(*map(self.bot.send, clicks))

        id, address = self.calls[-min(card, len(self.calls))]
        self.runner.run(together())


@pytest.mark.parametrize("quorum", [0, 1, 2])
def test_no_call_runs_twice_without_its_quorum_or_unaudited(redis_socket, quorum):
    totals = defaultdict(int)
    run_state_machine_as_test(
        lambda: Machine(str(redis_socket), quorum, totals),
        settings=settings(max_examples=20, stateful_step_count=25),
    )
    assert totals["alone"], "the search never reached a run"
    assert totals["several"], "the search never reached a run of several calls"
