"""The life of a schedule: made from a confirmed call, fired, and cancelled or stopped."""

import time
from dataclasses import replace

from routing import sentences
from routing.calls import Call, Request, Schedule
from routing.errors import Cause, ConfirmationConflictError, PrincipalMismatchError, RefusedError
from routing.outcomes import Outcome, Refused, Scheduled
from routing.people import TERMINAL, Origin
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.runner import Runner
from routing.store.records import Stored
from routing.store.schedules import GRACE_SECONDS, LAPSE_DAYS, Schedules


class Scheduler:
    def __init__(
        self, schedules: Schedules, gate: Gate, runner: Runner, recorder: Recorder
    ) -> None:
        self._schedules = schedules
        self._gate = gate
        self._runner = runner
        self._recorder = recorder
        self._started_at = time.time()

    async def add(self, call: Call, card: str) -> Scheduled:
        await self._gate.check_quorum(call)
        schedule = await self._schedules.add(call, card)
        await self._recorder.record("scheduled", call)
        return Scheduled(schedule)

    async def cancel(self, id: str, by: Origin, outcome: str = "cancelled") -> Schedule:
        """The owner's step, and the terminal's operator may take it for anyone."""
        schedule = await self._schedules.get(id)
        if schedule and by.mode != TERMINAL and by.principal != schedule.call.origin.principal:
            raise PrincipalMismatchError(sentences.ONLY_OWNER)
        schedule = await self._schedules.remove(id)
        if schedule is None:
            raise ConfirmationConflictError(sentences.NO_SUCH_SCHEDULE)
        await self._recorder.record(outcome, schedule.call, by=by.principal)
        return schedule

    async def due(self, mode: str) -> list[Stored[Schedule]]:
        """The firings that this replica should claim."""
        return await self._schedules.due(mode, self._is_ours)

    def _is_ours(self, stored: Stored[Schedule]) -> bool:
        """In a rolling upgrade, a newer replica gets the whole grace period to run its own."""
        call = stored.record.call
        if _lateness(stored) > GRACE_SECONDS:
            return True
        try:
            self._gate.check_definition(call)
        except RefusedError:
            # What was asked since this process started came from one with other settings.
            is_known = all(each.action in self._gate.catalog for each in call.each)
            return is_known and call.asked_at < self._started_at
        return True

    async def fire(self, stored: Stored[Schedule], request: Request) -> Outcome | None:
        """Run the firing that `request` has claimed, unless the schedule has just changed."""
        if not await self._schedules.advance(stored):
            return None
        schedule = stored.record
        calls = [replace(each, asked_at=schedule.due or stored.now) for each in schedule.call.each]
        call = Call.joined(calls).numbered(f"{schedule.call.id}_{request.id[:10]}")
        try:
            self._gate.check_definition(call)
            _check_time(stored)
        except RefusedError as refusal:
            outcome: Outcome = await self._recorder.refuse(refusal, call)
        else:
            outcome = await self._runner.run(call, request)
        if isinstance(outcome, Refused) and outcome.cause.lasting:
            await self._schedules.remove(schedule.call.id)
            await self._recorder.record("stopped", schedule.call, cause=outcome.cause)
            return replace(outcome, reason=sentences.STOPPED.format(reason=outcome.reason))
        return outcome

    async def would_stop(self) -> list[str]:
        """A sentence for each schedule that today's actions and rules would stop."""
        found = []
        for schedule in await self._schedules.owned():
            call = schedule.call
            try:
                await self._gate.verify(call)
                await self._gate.check_quorum(call)
            except RefusedError as refusal:
                if refusal.cause.lasting:
                    found.append(_foretell(call, refusal))
        return found

    async def upgrade(self) -> None:
        """Give format 1 schedules that still match the fingerprint that survives rewording."""
        for schedule in await self._schedules.owned():
            call = schedule.call
            action = self._gate.catalog.get(call.action)
            if action and not call.run_fingerprint and call.matches(action):
                upgraded = replace(call, run_fingerprint=action.run_fingerprint)
                await self._schedules.replace_call(call, upgraded)


def _foretell(call: Call, refusal: RefusedError) -> str:
    said = sentences.WOULD_STOP.format(
        id=call.id, action=call.action, principal=call.origin.principal, reason=refusal
    )
    if refusal.cause is Cause.REDEFINED and not call.run_fingerprint:
        # Format 1 has one digest of the wording and of what runs, so it can't say which changed.
        return f"{said} {sentences.PERHAPS_REWORDED}"
    return said


def _lateness(stored: Stored[Schedule]) -> float:
    return stored.now - (stored.record.due or stored.now)


def _check_time(stored: Stored[Schedule]) -> None:
    lapses = stored.record.lapses
    if lapses and stored.now > lapses:
        raise RefusedError(Cause.APPROVAL_LAPSED, sentences.LAPSED.format(days=LAPSE_DAYS))
    if _lateness(stored) > GRACE_SECONDS:
        raise RefusedError(Cause.MISSED, sentences.MISSED.format(minutes=_lateness(stored) / 60))
