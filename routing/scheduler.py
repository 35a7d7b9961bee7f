"""The life of a schedule: made from a confirmed call, fired, and cancelled or stopped."""

from dataclasses import replace

from routing.calls import Call, Request
from routing.errors import ConfirmationConflictError, PrincipalMismatchError, RefusedError
from routing.outcomes import Outcome, Refused, Scheduled
from routing.people import Origin
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.runner import Runner
from routing.store.records import Stored
from routing.store.schedules import GRACE_SECONDS, LAPSE_DAYS, Schedule, Schedules

_LASTING = {"stranger", "access", "allowlist", "mode", "channel", "changed", "approval", "lapse"}


class Scheduler:
    def __init__(
        self, schedules: Schedules | None, gate: Gate, runner: Runner, recorder: Recorder
    ) -> None:
        self._schedules = schedules
        self._gate = gate
        self._runner = runner
        self._recorder = recorder

    @property
    def schedules(self) -> Schedules:
        if self._schedules is None:
            raise RefusedError("store", "That is for later, and there is nowhere to keep it.")
        return self._schedules

    async def add(self, call: Call, card: str) -> Scheduled:
        await self._gate.check_quorum(call)
        schedule = await self.schedules.add(call, card)
        await self._recorder.record("scheduled", call)
        return Scheduled(schedule)

    async def cancel(self, id: str, by: Origin, outcome: str = "cancelled") -> Schedule:
        """The owner's step, and the terminal's operator may take it for anyone."""
        schedule = await self.schedules.get(id)
        if schedule and by.mode != "cli" and by.principal != schedule.call.origin.principal:
            raise PrincipalMismatchError("Only the owner of a schedule can cancel it.")
        if (schedule := await self.schedules.remove(id)) is None:
            raise ConfirmationConflictError("There is no such schedule; it may already be over.")
        await self._recorder.record(outcome, schedule.call, by=by.principal)
        return schedule

    async def fire(self, stored: Stored[Schedule], request: Request) -> Outcome | None:
        """Run the firing that `request` has claimed, unless the schedule has just changed."""
        if not await self.schedules.advance(stored):
            return None
        schedule = stored.record
        call = replace(schedule.call, id=f"{schedule.call.id}_{request.id[:10]}")
        try:
            _check_time(schedule, stored.now)
        except RefusedError as refusal:
            await self._recorder.record("refused", call, cause=refusal.cause)
            outcome: Outcome = Refused(refusal.cause, str(refusal), call)
        else:
            outcome = await self._runner.run(call, request)
        if isinstance(outcome, Refused) and outcome.cause in _LASTING:
            await self.schedules.remove(schedule.call.id)
            await self._recorder.record("stopped", schedule.call, cause=outcome.cause)
            return replace(outcome, reason=f"The schedule has been stopped. {outcome.reason}")
        return outcome


def _check_time(schedule: Schedule, now: float) -> None:
    if schedule.lapses and now > schedule.lapses:
        reason = f"Its approval lapsed after {LAPSE_DAYS} days. Ask again to renew it."
        raise RefusedError("lapse", reason)
    if (late := now - (schedule.due or now)) > GRACE_SECONDS:
        reason = f"The scheduled run was missed by {late / 60:.0f} minutes, so it wasn't run."
        raise RefusedError("missed", reason)
