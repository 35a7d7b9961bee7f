"""The public test kit: a scripted classifier, a pipeline in one call, and a contract suite."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import Any

from routing.actions.catalog import build_catalog
from routing.actions.model import Action, Effect
from routing.actions.python import PythonSource
from routing.calls import Call, new_id
from routing.confirmation.held import Approver, HeldCall, State
from routing.confirmation.service import ConfirmationService
from routing.errors import (
    ConfirmationConflictError,
    ConfirmationExpiredError,
    PrincipalMismatchError,
)
from routing.interpretation.questions import NO, YES, Answers, Question
from routing.people import Directory, Origin, PrincipalResolver
from routing.policy.gate import Gate
from routing.policy.rules import Policy


class MockClassifier:
    """Gives the answers scripted for each answer key, whatever the message."""

    model = "mock"
    auto_confidence = 0.95

    def __init__(self) -> None:
        self.answers: dict[str, Mapping[str, float]] = {}
        self.asked: list[tuple[str, Sequence[Question]]] = []

    def choose(self, key: str, option: str, probability: float = 1.0) -> "MockClassifier":
        """Script a choice. Choosing again for a key adds a rival option."""
        self.answers[key] = {**self.answers.get(key, {}), option: probability}
        return self

    def yes(self, key: str, probability: float = 1.0) -> "MockClassifier":
        """Script a yes/no answer by the probability of yes."""
        self.answers[key] = {YES: probability, NO: 1 - probability}
        return self

    def takes_at_once(self, message: str, questions: Iterator[Question]) -> bool:
        return True

    async def classify(self, message: str, questions: Sequence[Question]) -> Answers:
        self.asked.append((message, questions))
        return {q.key: self.answers[q.key] for q in questions if q.key in self.answers}


def gate_for(
    *actions: Callable[..., Any] | Action,
    directories: Mapping[str, Directory] | None = None,
    resolver: PrincipalResolver | None = None,
    **policy: Any,
) -> Gate:
    """A gate that allows these actions. Other keywords are fields of `Policy`."""
    source = PythonSource()
    catalog = build_catalog(a if isinstance(a, Action) else source.action(a) for a in actions)
    rules = Policy(**{"allowed_actions": frozenset(catalog), **policy})
    return Gate(catalog, rules, directories, resolver)


_OWNER = "slack:UOWNER"


async def _hold(service: ConfirmationService, seconds: float = 60, quorum: int = 0) -> str:
    call = Call(new_id(), Origin(_OWNER), "erase", Effect.DESTRUCTIVE, "f", {"what": "secret"})
    return (await service.open(call, seconds, quorum)).call.id


async def _refused(step: Awaitable[HeldCall], error: type[Exception]) -> None:
    (outcome,) = await asyncio.gather(step, return_exceptions=True)
    assert isinstance(outcome, error), f"expected {error.__name__}, got {outcome!r}"


class ConfirmationServiceContract:
    """Subclass this as `Test...`, with a fixture `service` that yields an empty service."""

    async def test_confirming_hands_back_the_whole_call(self, service: ConfirmationService) -> None:
        held = await service.confirm(await _hold(service), _OWNER)
        assert (held.state, held.call.confirmed) == (State.CONFIRMED, True)
        assert held.call.arguments == {"what": "secret"}
        assert "secret" not in repr(held)

    async def test_only_the_requester_settles(self, service: ConfirmationService) -> None:
        id = await _hold(service)
        await _refused(service.confirm(id, "slack:UOTHER"), PrincipalMismatchError)
        await _refused(service.reject(id, "slack:UOTHER"), PrincipalMismatchError)
        assert (await service.get(id)).state is State.PENDING

    async def test_one_of_many_confirms_wins(self, service: ConfirmationService) -> None:
        id = await _hold(service)
        confirms = (service.confirm(id, _OWNER) for _ in range(50))
        outcomes = await asyncio.gather(*confirms, return_exceptions=True)
        assert sum(isinstance(outcome, HeldCall) for outcome in outcomes) == 1
        assert sum(isinstance(outcome, ConfirmationConflictError) for outcome in outcomes) == 49

    async def test_a_settled_call_stays_settled(self, service: ConfirmationService) -> None:
        rejected, ended = await _hold(service), await _hold(service)
        assert (await service.reject(rejected, _OWNER)).state is State.REJECTED
        assert (await service.end(ended, State.REVOKED, "cli:root")).state is State.REVOKED
        for id in (rejected, ended):
            await _refused(service.confirm(id, _OWNER), ConfirmationConflictError)
        assert await service.pending() == []

    async def test_the_deadline_holds_without_a_sweep(self, service: ConfirmationService) -> None:
        id = await _hold(service, seconds=0.05)
        await asyncio.sleep(0.1)
        await _refused(service.confirm(id, _OWNER), ConfirmationExpiredError)
        await _refused(service.confirm("unknown", _OWNER), ConfirmationExpiredError)

    async def test_an_expired_call_is_reported_once(self, service: ConfirmationService) -> None:
        id, _ = await _hold(service, seconds=0.05), await _hold(service)
        await asyncio.sleep(0.1)
        first, second = await asyncio.gather(service.expire(), service.expire())
        assert [(held.call.id, held.state) for held in first + second] == [(id, State.EXPIRED)]

    async def test_a_quorum_is_of_distinct_other_people(self, service: ConfirmationService) -> None:
        id, first = await _hold(service, quorum=2), Origin("slack:UA")
        await _refused(service.approve(id, first), ConfirmationConflictError)
        assert (await service.confirm(id, _OWNER)).state is State.AWAITING
        await _refused(service.approve(id, Origin(_OWNER)), PrincipalMismatchError)
        assert (await service.approve(id, first)).state is State.AWAITING
        await _refused(service.approve(id, first), ConfirmationConflictError)
        assert (await service.approve(id, Origin("slack:UB"))).state is State.CONFIRMED

    async def test_several_calls_are_kept_and_approved_each(
        self, service: ConfirmationService
    ) -> None:
        one = Call(new_id(), Origin(_OWNER), "erase", Effect.DESTRUCTIVE, "f", {"n": 1}, quorum=1)
        call = Call.joined([one, one]).numbered(one.id)
        await service.open(call, 60, quorum=1)
        await service.confirm(call.id, _OWNER)
        for account, each in zip(("slack:UA", "slack:UB"), call.each, strict=True):
            held = await service.approve(call.id, Approver.of(Origin(account), [each]))
        assert held.state is State.CONFIRMED
        assert [each.arguments for each in held.call.each] == [{"n": 1}] * 2

    async def test_open_calls_are_listed_with_their_cards(
        self, service: ConfirmationService
    ) -> None:
        await service.attach(await _hold(service), "slack:card")
        assert [held.cards for held in await service.pending(_OWNER)] == [("slack:card",)]
        assert await service.pending("slack:UOTHER") == []
