"""People's steps on held calls: each authorised, taken through the service, and recorded."""

import asyncio
from contextlib import suppress

from routing.calls import Call
from routing.confirmation.held import HeldCall, State
from routing.confirmation.service import ConfirmationService
from routing.errors import ConfirmationConflictError, ConfirmationError, RefusedError
from routing.people import Origin
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.runner import Runner


class Desk:
    """A step that isn't allowed raises, and leaves the call as it was."""

    def __init__(
        self, service: ConfirmationService | None, gate: Gate, runner: Runner, recorder: Recorder
    ) -> None:
        self._service = service
        self._gate = gate
        self._runner = runner
        self._recorder = recorder

    @property
    def service(self) -> ConfirmationService:
        if self._service is None:
            raise RefusedError("store", "This needs confirming, and there is nowhere to hold it.")
        return self._service

    async def hold(self, call: Call) -> HeldCall:
        policy = self._gate.policy
        rules = policy.rules(call.action)
        await self._runner.check_free(call.action, locks=False)
        if rules.approvals:
            await self._gate.approval_channel(call)
        seconds = policy.confirm_seconds
        held = await self.service.open(call, seconds, rules.approvals, rules.approval_seconds)
        await self._recorder.record("held", call)
        return held

    async def own(self, id: str, origin: Origin) -> HeldCall:
        held = await self.service.get(id)
        held.check_requester(origin.principal)
        return held

    async def confirm(self, id: str, origin: Origin) -> HeldCall:
        held = await self.own(id, origin)
        await self._check_ready(held, starts=not held.quorum)
        held = await self.service.confirm(id, origin.principal)
        await self._recorder.record("confirmed", held.call)
        return held

    async def approve(self, id: str, origin: Origin) -> HeldCall:
        held = await self._decidable(id, origin)
        await self._check_ready(held, starts=len(held.call.approvers) + 1 >= held.quorum)
        held = await self.service.approve(id, origin)
        await self._recorder.record("approved", held.call, by=origin.principal)
        return held

    async def deny(self, id: str, origin: Origin) -> HeldCall:
        await self._decidable(id, origin)
        return await self._end(id, State.DENIED, origin)

    async def reject(self, id: str, origin: Origin) -> HeldCall:
        """The requester's step, and the terminal's operator may take it for anyone."""
        if origin.mode == "cli":
            return await self._end(id, State.REJECTED, origin)
        held = await self.service.reject(id, origin.principal)
        await self._recorder.record("rejected", held.call)
        return held

    async def supersede(self, id: str, origin: Origin) -> HeldCall:
        await self.own(id, origin)
        return await self._end(id, State.SUPERSEDED, origin)

    async def revoke(self, principal: str, operator: Origin) -> list[HeldCall]:
        ended = []
        for held in await self.service.pending(principal):
            with suppress(ConfirmationError):
                ended.append(await self._end(held.call.id, State.REVOKED, operator))
        return ended

    async def expire(self) -> list[HeldCall]:
        ended = await self.service.expire()
        await asyncio.gather(*(self._recorder.record("expired", held.call) for held in ended))
        return ended

    async def _decidable(self, id: str, origin: Origin) -> HeldCall:
        held = await self.service.get(id)
        try:
            await self._gate.check_approver(held.call, origin)
        except RefusedError as refusal:
            raise refusal.about(held.call.action, id) from None
        if held.state is not State.AWAITING:
            raise ConfirmationConflictError("The requester hasn't confirmed this yet.")
        return held

    async def _check_ready(self, held: HeldCall, *, starts: bool) -> None:
        """Keep a call pending through a passing obstacle; end it at a lasting one."""
        call = held.call
        try:
            await self._gate.verify(call)
        except RefusedError as refusal:
            if refusal.passing:
                raise
            ended = await self.service.end(call.id, State.REFUSED, "")
            await self._recorder.record("refused", call, cause=refusal.cause)
            raise CallEndedError(refusal, ended) from None
        await self._runner.check_free(call.action, locks=starts and call.when is None)

    async def _end(self, id: str, state: State, by: Origin) -> HeldCall:
        held = await self.service.end(id, state, by.account)
        await self._recorder.record(state.value, held.call, by=by.principal)
        return held


class CallEndedError(RefusedError):
    """The exception to the rule: the call can never run, so it has been ended."""

    def __init__(self, refusal: RefusedError, held: HeldCall) -> None:
        super().__init__(refusal.cause, str(refusal))
        self.held = held
