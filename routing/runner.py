"""The one door to an action."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

import structlog

from routing.actions.model import Action, Context, Effect
from routing.calls import Call, Request
from routing.errors import ActionError, InvalidValueError, RefusedError, StoreError
from routing.outcomes import Executed, Failed, Interrupted, Refused
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.store.audit import Entry
from routing.store.runs import Runs
from routing.times.moments import show_duration

log = structlog.get_logger()


class Runner:
    """Checks everything again, records the start, runs within the time limit, records the end.

    With `runs`, a request's id must be that of a claim which this process holds.
    """

    def __init__(self, gate: Gate, recorder: Recorder, runs: Runs | None = None) -> None:
        self._gate = gate
        self._recorder = recorder
        self._runs = runs

    async def check_free(self, action: str, *, locks: bool) -> None:
        if self._runs:
            await self._runs.check(action, locks=locks)

    async def run(self, call: Call, request: Request) -> Executed | Failed | Interrupted | Refused:
        seconds = self._gate.policy.rules(call.action).timeout_seconds
        entry = self._recorder.entry("started", call)
        try:
            action = await self._check(call)
            values = await _load(action, call)
            if self._runs:
                await self._runs.start(request.id, entry, seconds if action.exclusive else None)
        except RefusedError as refusal:
            await self._recorder.record("refused", call, cause=refusal.cause)
            return Refused(refusal.cause, str(refusal), call)
        except StoreError as error:
            # The start may have been written although we never heard so.
            await self._end(request, replace(entry, outcome="refused", cause="store"))
            return Refused("store", f"{error} Nothing ran.", call)
        self._recorder.tell(entry, call)
        request.on_start(call)
        approvers = tuple(approver.principal for approver in call.approvers)
        context = Context(call.origin.principal, call.id, approvers, request.on_progress)
        task = asyncio.create_task(_attempt(action, call, values, context))
        try:
            await asyncio.wait([task], timeout=seconds)
        except asyncio.CancelledError:
            task.cancel()
            raise
        if task.done() and not task.cancelled():
            return await self._ended(request, entry, task.result())
        if action.cancellable:
            task.cancel()
        await self._end(request, replace(entry, outcome="interrupted", cause="time"), unlock=False)
        limit = show_duration(timedelta(seconds=seconds))
        reason = (
            f"It had not finished within {limit}. It may yet take effect, and won't be run again."
        )
        return Interrupted(call, reason, asyncio.create_task(self._late(request, entry, task)))

    async def _check(self, call: Call) -> Action:
        action = await self._gate.verify(call)
        if self._gate.policy.always_confirms(action) and not call.confirmed:
            raise RefusedError("unconfirmed", f"{call.action} needs confirming.")
        await self._gate.check_quorum(call)
        return action

    async def _late(
        self, request: Request, entry: Entry, task: asyncio.Task[Executed | Failed]
    ) -> Executed | Failed | None:
        await asyncio.wait([task])
        if not task.cancelled():
            return await self._ended(request, entry, task.result())
        if self._runs:
            with suppress(StoreError):  # The lock then lapses by itself.
                await self._runs.unlock(entry)
        return None

    async def _ended(
        self, request: Request, entry: Entry, outcome: Executed | Failed
    ) -> Executed | Failed:
        word = "finished" if isinstance(outcome, Executed) else "failed"
        await self._end(request, replace(entry, outcome=word))
        return outcome

    async def _end(self, request: Request, entry: Entry, *, unlock: bool = True) -> None:
        self._recorder.tell(entry)
        if self._runs:
            await self._runs.end(request.id, entry, unlock=unlock)


async def _load(action: Action, call: Call) -> dict[str, Any]:
    values = {}
    for parameter in action.parameters:
        stored = call.arguments.get(parameter.name)
        try:
            values[parameter.name] = parameter.load(stored)
            if parameter.live and stored != parameter.default:
                fresh = call.confirmed or action.effect is not Effect.READ
                if stored not in await parameter.live.get(fresh=fresh):
                    raise InvalidValueError("it is no longer among the valid values")
        except InvalidValueError as error:
            raise RefusedError("invalid", f"{parameter.name}: {error}.") from None
    return values


async def _attempt(
    action: Action, call: Call, values: Mapping[str, Any], context: Context
) -> Executed | Failed:
    try:
        return Executed(call, await action.run(values, context))
    except ActionError as error:
        return Failed(call, str(error))
    except Exception:
        log.exception("action.crashed", request=call.id, action=call.action)
        return Failed(call, f"It failed unexpectedly. The log has reference {call.id}.")
