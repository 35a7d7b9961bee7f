"""The life of a held call. Each step is authorised, taken through the service, and recorded."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum

from pydantic import JsonValue

from routing import sentences
from routing.actions.arguments import entries_behind
from routing.actions.model import Effect
from routing.calls import Call, Request
from routing.confirmation.held import Approver, HeldCall, State
from routing.confirmation.service import ConfirmationService
from routing.errors import (
    Cause,
    ConfirmationConflictError,
    ConfirmationError,
    InvalidValueError,
    RefusedError,
    StoreError,
)
from routing.outcomes import Held, Outcome
from routing.people import TERMINAL, Origin
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.runner import Runner
from routing.scheduler import Scheduler
from routing.store.runs import Runs


class Decision(StrEnum):
    CONFIRM = "confirm"
    APPROVE = "approve"
    DENY = "deny"
    REJECT = "reject"


class HeldCalls:
    """A step that isn't allowed raises, and leaves the call as it was."""

    def __init__(
        self,
        service: ConfirmationService,
        gate: Gate,
        runs: Runs,
        runner: Runner,
        scheduler: Scheduler,
        recorder: Recorder,
    ) -> None:
        self._service = service
        self._gate = gate
        self._runs = runs
        self._runner = runner
        self._scheduler = scheduler
        self._recorder = recorder

    async def hold(self, call: Call) -> HeldCall:
        policy = self._gate.policy
        calls, waits = [], []
        for each in call.each:
            rules = policy.rules_for(each)
            await self._runs.check(each.action, locks=False)
            if rules.approvals:
                await self._gate.approval_channel(each)
                waits.append(rules.approval_seconds)
            calls.append(replace(each, quorum=rules.approvals, entries=await self._entries(each)))
        quorum = max(each.quorum for each in calls)
        call = Call.joined(calls) if call.then else replace(call, entries=calls[0].entries)
        approval_seconds = min(waits, default=policy.rules_for(call).approval_seconds)
        held = await self._service.open(call, policy.confirm_seconds, quorum, approval_seconds)
        await self._recorder.record("held", call)
        return held

    async def _entries(self, call: Call) -> dict[str, JsonValue]:
        """A change is agreed for what its labels name now, while a repeat follows the label."""
        if call.effect is Effect.READ or (call.when and call.when.recurring):
            return {}
        try:
            return await entries_behind(self._gate.catalog[call.action], call.arguments)
        except InvalidValueError as error:
            raise RefusedError(Cause.INVALID, str(error)).about(call.action) from None

    async def own(self, id: str, origin: Origin) -> HeldCall:
        held = await self._service.get(id)
        held.check_requester(origin.principal)
        return held

    async def decide(self, decision: Decision, id: str, origin: Origin) -> HeldCall:
        """Take a person's step. From a card or a shell alike, `carry_out` comes next."""
        match decision:
            case Decision.CONFIRM:
                return await self._confirm(id, origin)
            case Decision.APPROVE:
                return await self._approve(id, origin)
            case Decision.DENY:
                await self._awaiting(id, origin)
                return await self._end(id, State.DENIED, origin)
            case Decision.REJECT:
                return await self._reject(id, origin)

    async def carry_out(self, held: HeldCall, request: Request) -> Outcome:
        """Run or schedule a call that `decide` has just returned, if it is now confirmed."""
        if held.state is not State.CONFIRMED:
            return Held(held)
        call = held.call
        try:
            await self._runs.take_up(call.id, request.id)
        except StoreError as error:
            return await self._recorder.refuse(error, call)
        if call.when is None:
            return await self._runner.run(call, request)
        try:
            return await self._scheduler.add(
                call, held.cards[0] if held.cards else call.origin.address
            )
        except RefusedError as refusal:
            return await self._recorder.refuse(refusal, call)

    async def supersede(self, id: str, origin: Origin) -> HeldCall:
        await self.own(id, origin)
        return await self._end(id, State.SUPERSEDED, origin)

    async def revoke(self, principal: str, operator: Origin) -> list[HeldCall]:
        ended = []
        for held in await self._service.pending(principal):
            with suppress(ConfirmationError):
                ended.append(await self._end(held.call.id, State.REVOKED, operator))
        return ended

    async def expire(self) -> list[HeldCall]:
        ended = await self._service.expire()
        await asyncio.gather(*(self._recorder.record("expired", held.call) for held in ended))
        return ended

    async def _confirm(self, id: str, origin: Origin) -> HeldCall:
        held = await self.own(id, origin)
        if refused := await self._end_if_hopeless(held.call, starts=not held.quorum):
            return refused
        held = await self._service.confirm(id, origin.principal)
        await self._recorder.record("confirmed", held.call)
        return held

    async def _approve(self, id: str, origin: Origin) -> HeldCall:
        held, theirs = await self._awaiting(id, origin)
        is_last = held.missing == 1 and all(call in theirs for call in held.unapproved)
        if refused := await self._end_if_hopeless(held.call, starts=is_last):
            return refused
        approver = Approver.of(origin, theirs) if held.call.then else origin
        held = await self._service.approve(id, approver)
        for call in held.call.each:
            if any(each.principal == origin.principal for each in call.approvers):
                await self._recorder.record("approved", call, by=origin.principal)
        return held

    async def _reject(self, id: str, origin: Origin) -> HeldCall:
        """The requester's step, and the terminal's operator may take it for anyone."""
        if origin.mode == TERMINAL:
            return await self._end(id, State.REJECTED, origin)
        held = await self._service.reject(id, origin.principal)
        await self._recorder.record("rejected", held.call)
        return held

    async def _awaiting(self, id: str, approver: Origin) -> tuple[HeldCall, list[Call]]:
        """The held call, and those of its calls that this person may approve."""
        held = await self._service.get(id)
        try:
            theirs = await self._gate.approvable(held.call, approver)
        except RefusedError as refusal:
            raise refusal.about(held.call.action, id) from None
        if held.state is not State.AWAITING:
            raise ConfirmationConflictError(sentences.NOT_YET_CONFIRMED)
        return held, theirs

    async def _end_if_hopeless(self, call: Call, *, starts: bool) -> HeldCall | None:
        """Raise at a passing obstacle, so that the call stays open; end it at any other."""
        try:
            await self._gate.verify(call)
        except RefusedError as refusal:
            if refusal.cause.passing:
                raise
            ended = await self._service.end(call.id, State.REFUSED, "")
            await self._recorder.refuse(refusal, call)
            return replace(ended, reason=str(refusal))
        for each in call.each:
            await self._runs.check(each.action, locks=starts and call.when is None)
        return None

    async def _end(self, id: str, state: State, by: Origin) -> HeldCall:
        held = await self._service.end(id, state, by.account)
        await self._recorder.record(state.value, held.call, by=by.principal)
        return held
