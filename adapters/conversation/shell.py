"""A single request from a shell. It is claimed like any other, and its outcome is returned."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from adapters.conversation.outbox import Outgoing
from routing.calls import Request, new_id
from routing.errors import ConfirmationError, RefusedError, StoreError
from routing.held_calls import Decision, HeldCalls
from routing.outcomes import Interrupted, Outcome, Several
from routing.pipeline import DispatchPipeline
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.store.claims import Claims

_TIDYING_SECONDS = 2
"""For an action that was cancelled at its time limit."""


@dataclass(frozen=True, kw_only=True)
class ShellRequests:
    gate: Gate
    claims: Claims
    pipeline: DispatchPipeline
    held_calls: HeldCalls
    recorder: Recorder

    async def ask(self, request: Request) -> Outcome:
        return await self._claimed(request, self.pipeline.dispatch)

    async def run(self, request: Request, action: str, values: Sequence[str]) -> Outcome:
        return await self._claimed(request, lambda own: self.pipeline.command(own, action, values))

    async def confirm(self, request: Request, id: str) -> Outcome:
        return await self._claimed(request, lambda own: self._confirm(own, id))

    async def _confirm(self, request: Request, id: str) -> Outcome:
        try:
            held = await self.held_calls.decide(Decision.CONFIRM, id, request.origin)
            return await self.held_calls.carry_out(held, request)
        except (RefusedError, ConfirmationError, StoreError) as error:
            return await self.recorder.refuse(error, request)

    async def _claimed(
        self, request: Request, handle: Callable[[Request], Awaitable[Outcome]]
    ) -> Outcome:
        origin = await self.gate.identify(request.origin)
        claim = await self.claims.claim(new_id(), origin.account, Outgoing("").dump())
        assert claim, "nobody else has a new key"
        claimed = replace(
            request,
            origin=origin,
            id=claim.id,
            on_several=lambda call: self.claims.note(claim, Outgoing("", running=call).dump()),
        )
        outcome = await handle(claimed)
        last = outcome.endings[-1] if isinstance(outcome, Several) else outcome
        if isinstance(last, Interrupted):
            await asyncio.wait([last.late], timeout=_TIDYING_SECONDS)
        await self.claims.close(claim)
        return outcome
