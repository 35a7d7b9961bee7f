"""A request in, an outcome out."""

import re
import time
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import structlog

from routing import asking, limits
from routing.actions.model import Action
from routing.actions.parameters import Kind
from routing.calls import Call, Request
from routing.confirmation.desk import Desk
from routing.confirmation.held import HeldCall, State
from routing.confirmation.service import ConfirmationService
from routing.errors import (
    ClassifierError,
    ConfirmationError,
    InvalidValueError,
    RefusedError,
    StoreError,
)
from routing.interpretation.binding import Binding, bind
from routing.interpretation.exact import assign, canonical
from routing.interpretation.interpreter import Interpreter, Strategy
from routing.interpretation.questions import Classifier
from routing.interpretation.reading import Reading
from routing.interpretation.values import TEMPORAL, Situation
from routing.outcomes import Held, Outcome, Planned, Refused
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.runner import Runner
from routing.scheduler import Scheduler
from routing.store.runs import Runs
from routing.store.schedules import Schedules, next_run
from routing.text import clip, normalise, unquote
from routing.times.phrases import TimePhrase, find_time
from routing.times.pieces import may_name_time

log = structlog.get_logger()
_GUESS_CHARACTERS = 120


class DispatchPipeline:
    """Needs only a gate and a classifier. Without `confirmations`, what needs them is refused."""

    def __init__(
        self,
        gate: Gate,
        classifier: Classifier,
        *,
        strategy: Strategy = "auto",
        confirmations: ConfirmationService | None = None,
        schedules: Schedules | None = None,
        runs: Runs | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        self.gate = gate
        self.recorder = recorder or Recorder()
        self._classifier = classifier
        self._interpreter = Interpreter(gate.catalog, gate.allowed, classifier, strategy)
        self._runner = Runner(gate, self.recorder, runs)
        self.desk = Desk(confirmations, gate, self._runner, self.recorder)
        self.scheduler = Scheduler(schedules, gate, self._runner, self.recorder)

    async def dispatch(self, request: Request, reading: Reading | None = None) -> Outcome:
        """Handle a message; or, given a reading, a request that a person has filled in."""
        return await self._settle(request, self._dispatch(request, reading))

    async def command(self, request: Request, name: str, values: Sequence[str]) -> Outcome:
        """Handle an action's name and values that a shell has already split."""

        async def spelled_out() -> Outcome:
            await self.gate.admit(request.origin)
            action = await self.gate.permit(request.origin, canonical(name))
            try:
                typed = assign(action, values, quoted=False)
            except InvalidValueError as error:
                raise RefusedError("invalid", str(error)).about(action.name) from None
            return await self._dispatch(request, Reading(action.name, typed))

        return await self._settle(request, spelled_out())

    async def confirm(self, id: str, request: Request) -> Outcome:
        """Confirm a held call, and carry it out."""

        async def confirmed() -> Outcome:
            try:
                return await self.carry_out(await self.desk.confirm(id, request.origin), request)
            except ConfirmationError as error:
                raise RefusedError("confirmation", str(error)).about(
                    error.action, error.call_id
                ) from None

        return await self._settle(request, confirmed())

    async def carry_out(self, held: HeldCall, request: Request) -> Outcome:
        """Run or schedule a call that the desk has just handed back, if it is now confirmed."""
        if held.state is not State.CONFIRMED:
            return Held(held)
        if held.call.when is None:
            return await self._runner.run(held.call, request)
        card = held.cards[0] if held.cards else held.call.origin.address
        try:
            return await self.scheduler.add(held.call, card)
        except RefusedError as refusal:
            await self.recorder.record("refused", held.call, cause=refusal.cause)
            return Refused(refusal.cause, str(refusal), held.call)

    async def read(self, request: Request, chosen: Action | None = None) -> Reading:
        """Interpret a message, perhaps as the action that its sender chose. Changes nothing."""
        if len(request.text) > limits.MESSAGE_CHARACTERS:
            reason = f"That message is over {limits.MESSAGE_CHARACTERS:,} characters long."
            raise RefusedError("limit", reason)
        text = normalise(request.text)
        text = unquote(text) if text.startswith("`") else text
        if self.recorder.log_arguments:
            log.info("message", request=request.id, text=text)
        return await self._interpreter.interpret(text, await self._now(request, text), chosen)

    async def find_time(self, request: Request, text: str) -> TimePhrase | None:
        return find_time(text, await self._now(request, text))

    async def _now(self, request: Request, text: str) -> datetime:
        # Most messages name no time, and are spared the look-up of a time zone.
        zone = await self.gate.zone(request.origin) if may_name_time(text) else UTC
        return datetime.fromtimestamp(request.sent_at, zone)

    async def bind(self, request: Request, action: Action, reading: Reading) -> Binding:
        dated = any(p.kind in TEMPORAL and p.name in reading.typed for p in action.parameters)
        zone = await self.gate.zone(request.origin) if dated else UTC
        now = datetime.fromtimestamp(request.sent_at, zone)
        situation = Situation(now, request.origin.account, request.mentions)
        binding = await bind(action, reading.typed, situation)
        for name in binding.shown.keys() & reading.guessed.keys():
            words = clip(reading.guessed[name], _GUESS_CHARACTERS // len(reading.guessed))
            binding.shown[name] += f' (from "{words}")' if words else " (my guess)"
        return binding

    async def _settle(self, request: Request, work: Awaitable[Outcome]) -> Outcome:
        try:
            outcome = await work
        except RefusedError as refusal:
            outcome = await self.refuse(request, refusal)
        except StoreError as error:
            outcome = Refused("store", f"{error} Nothing ran.")
        except ClassifierError as error:
            log.warning("classifier.failed", request=request.id, reason=str(error))
            outcome = await self.refuse(
                request,
                RefusedError(
                    "classifier", f"{error} Exact commands, forms and buttons still work."
                ),
            )
        self.recorder.metrics.count("requests", outcome=type(outcome).__name__.lower())
        return outcome

    async def refuse(
        self, request: Request, refusal: RefusedError, reading: Reading | None = None
    ) -> Refused:
        """Record a refusal, and return it as an outcome."""
        action = reading.action if reading else refusal.action or None
        entry = self.recorder.entry("refused", request, cause=refusal.cause)
        entry = replace(entry, request=refusal.call_id or request.id, action=action or "")
        if reading:
            confidence = round(reading.confidence, 4)
            entry = replace(entry, confidence=confidence, model=reading.model)
        if not request.dry_run:
            await self.recorder.write(entry)
        return Refused(refusal.cause, str(refusal), action=action)

    async def _dispatch(self, request: Request, reading: Reading | None) -> Outcome:
        await self.gate.admit(request.origin)
        if reading is None:
            reading = await self.read(request)
            if reading.model:
                bucket = f"{min(int(reading.confidence * 10), 9) / 10:.1f}"
                self.recorder.metrics.count("confidence", bucket=bucket)
        if reading.action is None:
            return await self._no_action(request, reading)
        try:
            action = await self.gate.permit(request.origin, reading.action)
            binding = await self.bind(request, action, reading)
            if question := await asking.about_call(self.gate, request, action, reading, binding):
                return question
            return await self._propose(request, action, reading, binding)
        except RefusedError as refusal:
            return await self.refuse(request, refusal, reading)

    async def _no_action(self, request: Request, reading: Reading) -> Outcome:
        outcome = await asking.about_nothing(self.gate, request, reading)
        if isinstance(outcome, Refused):
            await self.refuse(request, RefusedError(outcome.cause, outcome.reason), reading)
        return outcome

    async def _propose(
        self, request: Request, action: Action, reading: Reading, binding: Binding
    ) -> Outcome:
        call = _call(request, action, reading, binding)
        confirm = (
            self.gate.policy.needs_click(action, reading, self._classifier.auto_confidence)
            or binding.inexact
            or time.time() - request.sent_at > limits.LATE_SECONDS
        )
        if request.dry_run:
            return Planned(call, confirm)
        return (
            Held(await self.desk.hold(call)) if confirm else await self._runner.run(call, request)
        )


def _call(request: Request, action: Action, reading: Reading, binding: Binding) -> Call:
    call = Call(
        request.id,
        request.origin,
        action.name,
        action.effect,
        action.fingerprint,
        binding.arguments,
        tuple(binding.shown.items()),
        reading.confidence,
        reading.model,
        request.sent_at,
        reading.when,
        unused=reading.unused,
    )
    if call.when and next_run(call, request.sent_at) is None:
        raise RefusedError("invalid", "That time has already passed.")
    for parameter in action.parameters if call.when and call.when.recurring else ():
        typed = reading.typed.get(parameter.name)
        if (
            typed
            and parameter.kind in (Kind.DATE, Kind.DATETIME)
            and not re.search(r"\d{4}", str(typed))
        ):
            reason = f"{parameter.name} would be the same day at every run. Write it with its year."
            raise RefusedError("invalid", reason)
    return call
