"""The one door to an action."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

import structlog

from routing import sentences
from routing.actions.arguments import load_arguments
from routing.actions.model import Action, Context, Effect
from routing.calls import Call, Request
from routing.errors import ActionError, Cause, InvalidValueError, RefusedError, StoreError
from routing.masking import Masker
from routing.outcomes import Ending, Executed, Failed, Interrupted, Refused, Several
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.results import bounded
from routing.store.audit import Entry
from routing.store.runs import Runs
from routing.times.durations import show_duration

log = structlog.get_logger()


class Runner:
    """Checks everything again, records the start, runs within the time limit, records the end.

    With `runs`, a request's id must be that of a claim which this process holds. One request
    may run several calls, each with an id of its own.
    """

    def __init__(
        self, gate: Gate, recorder: Recorder, runs: Runs | None = None, masker: Masker | None = None
    ) -> None:
        self._gate = gate
        self._recorder = recorder
        self._runs = runs
        self._masker = masker or Masker()

    async def run(self, call: Call, request: Request) -> Ending | Several:
        if call.then:
            return await self._run_in_order(call, request)
        return await self._run_one(call, request)

    async def _run_in_order(self, call: Call, request: Request) -> Several | Refused:
        try:
            for each in call.each:  # What can be known beforehand stops them all.
                await self._check(each)
                if self._runs:
                    await self._runs.check(each.action, locks=True)
            if request.on_several:
                await request.on_several(call)
        except (RefusedError, StoreError) as error:
            return await self._recorder.refuse(error, call)
        endings: list[Ending] = []
        for each in call.each:
            endings.append(await self._run_one(each, request))
            if not isinstance(endings[-1], Executed):
                break
        for each in call.each[len(endings) :]:
            entry = self._recorder.entry("refused", each, cause=Cause.EARLIER_CALL)
            await self._end(request, entry, unlock=False)
        return Several(call, tuple(endings))

    async def _run_one(self, call: Call, request: Request) -> Ending:
        seconds = self._gate.policy.rules(call.action).timeout_seconds
        entry = self._recorder.entry("started", call)
        try:
            action = await self._check(call)
            values = await _load(action, call)
            if self._runs:
                exclusive_seconds = seconds if action.exclusive else None
                await self._runs.start(request.id, entry, call.asked_at, exclusive_seconds)
        except RefusedError as refusal:
            return await self._recorder.refuse(refusal, call)
        except StoreError as error:
            # The start may have been written although we never heard so.
            await self._end(request, replace(entry, outcome="refused", cause=Cause.STORE))
            return Refused.of(error, call)
        self._recorder.tell(entry, call)
        request.on_start(call)
        task = asyncio.create_task(self._attempt(action, call, values, request))
        try:
            await asyncio.wait([task], timeout=seconds)
        except asyncio.CancelledError:
            task.cancel()
            raise
        if task.done() and not task.cancelled():
            return await self._ended(request, entry, task.result())
        if action.cancellable:
            task.cancel()
        interrupted = replace(entry, outcome="interrupted", cause=Cause.TIME_LIMIT)
        await self._end(request, interrupted, unlock=False)
        reason = sentences.TIMED_OUT.format(limit=show_duration(timedelta(seconds=seconds)))
        return Interrupted(call, reason, asyncio.create_task(self._late(request, entry, task)))

    async def _check(self, call: Call) -> Action:
        action = await self._gate.verify(call)
        policy = self._gate.policy
        if policy.always_confirms(action, policy.rules_for(call)) and not call.confirmed:
            raise RefusedError(Cause.UNCONFIRMED, sentences.UNCONFIRMED.format(action=call.action))
        await self._gate.check_quorum(call)
        return action

    async def _attempt(
        self, action: Action, call: Call, values: Mapping[str, Any], request: Request
    ) -> Executed | Failed:
        """Whatever the action says leaves through here, with every known secret masked."""
        mask = self._masker_for(action, call).mask
        context = Context(
            principal=call.origin.principal,
            call_id=call.id,
            approvers=tuple(approver.principal for approver in call.approvers),
            on_progress=lambda text: request.on_progress(mask(str(text))),
        )
        try:
            result, cut = await bounded(await action.run(values, context), mask)
        except ActionError as error:
            return Failed(call, mask(str(error)))
        except Exception:
            log.exception("action.crashed", request=call.id, action=call.action)
            return Failed(call, sentences.CRASHED.format(id=call.id))
        return Executed(call, result, cut)

    def _masker_for(self, action: Action, call: Call) -> Masker:
        masker = self._masker
        for name in action.secret_names:
            if value := call.arguments.get(name):
                for text in value if isinstance(value, list) else [value]:
                    masker = masker.including({name: str(text)})
        return masker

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
    fresh = call.confirmed or action.effect is not Effect.READ
    try:
        values = await load_arguments(action, call.arguments, fresh=fresh)
    except InvalidValueError as error:
        raise RefusedError(Cause.INVALID, str(error)) from None
    for name, entry in call.entries.items():
        if values[name] != entry:
            raise RefusedError(Cause.INVALID, sentences.ENTRY_REPLACED.format(name=name))
    return values
