"""A request in, an outcome out."""

import time
from collections.abc import Awaitable, Sequence
from datetime import UTC, datetime

import structlog

from routing import asking, limits, proposing, sentences
from routing.actions.model import Action
from routing.calls import Request
from routing.errors import Cause, ClassifierError, InvalidValueError, RefusedError, StoreError
from routing.held_calls import HeldCalls
from routing.interpretation.binding import Binding, bind
from routing.interpretation.exact import assign, canonical
from routing.interpretation.interpreter import Interpreter, Strategy
from routing.interpretation.questions import Classifier
from routing.interpretation.reading import Reading
from routing.interpretation.values import TEMPORAL, Situation
from routing.interpretation.words import speaks_of_past
from routing.outcomes import Held, Outcome, Planned, Refused
from routing.policy.clicks import needs_click
from routing.policy.gate import Gate
from routing.recorder import Recorder
from routing.runner import Runner
from routing.text import normalise, unquote
from routing.times.phrases import TimePhrase, find_time
from routing.times.pieces import may_name_time

log = structlog.get_logger()


class DispatchPipeline:
    """Needs only a gate and a classifier. Without `held_calls`, what needs a click is refused."""

    def __init__(
        self,
        gate: Gate,
        classifier: Classifier,
        *,
        strategy: Strategy = "auto",
        recorder: Recorder | None = None,
        runner: Runner | None = None,
        held_calls: HeldCalls | None = None,
    ) -> None:
        self._gate = gate
        self._classifier = classifier
        self._strategy = strategy
        self._recorder = recorder or Recorder()
        self._runner = runner or Runner(gate, self._recorder)
        self._held_calls = held_calls
        self._interpreter = self._new_interpreter()

    def replace_actions(self, actions: Sequence[Action]) -> None:
        """Use these in place of the actions of the same names, as when their server comes up."""
        self._gate.replace_actions(actions)
        self._interpreter = self._new_interpreter()

    def _new_interpreter(self) -> Interpreter:
        return Interpreter(self._gate.catalog, self._gate.allowed, self._classifier, self._strategy)

    async def dispatch(self, request: Request, reading: Reading | None = None) -> Outcome:
        """Handle a message; or, given a reading, a request that a person has filled in."""
        return await self._as_outcome(request, self._dispatch(request, reading))

    async def command(self, request: Request, name: str, values: Sequence[str]) -> Outcome:
        """Handle an action's name and values that a shell has already split."""
        return await self._as_outcome(request, self._command(request, name, values))

    async def read(self, request: Request, chosen: Action | None = None) -> Reading:
        """Interpret a message, perhaps as the action that its sender chose. Changes nothing."""
        if len(request.text) > limits.MESSAGE_CHARACTERS:
            raise RefusedError(Cause.LIMIT, sentences.TOO_LONG)
        text = normalise(request.text)
        text = unquote(text) if text.startswith("`") else text
        now = await self._now(request, text)
        return await self._interpreter.interpret(text, now, chosen, request.earlier)

    async def find_time(self, request: Request, text: str) -> TimePhrase | None:
        return find_time(text, await self._now(request, text))

    async def _now(self, request: Request, text: str) -> datetime:
        # Most messages name no time, and are spared the look-up of a time zone.
        zone = await self._gate.zone(request.origin) if may_name_time(text) else UTC
        return datetime.fromtimestamp(request.sent_at, zone)

    async def bind(self, request: Request, action: Action, reading: Reading) -> Binding:
        dated = any(p.kind in TEMPORAL and p.name in reading.typed for p in action.parameters)
        zone = await self._gate.zone(request.origin) if dated else UTC
        now = datetime.fromtimestamp(request.sent_at, zone)
        situation = Situation(
            now,
            request.origin.account,
            request.mentions,
            past=speaks_of_past(request.text),
            account_form=self._gate.policy.account_form,
        )
        return await bind(action, reading.typed, situation)

    async def _as_outcome(self, request: Request, work: Awaitable[Outcome]) -> Outcome:
        try:
            outcome = await work
        except StoreError as error:  # The audit trail is in the same Redis.
            outcome = Refused.of(error)
        except (RefusedError, ClassifierError) as error:
            if isinstance(error, ClassifierError):
                log.warning("classifier.failed", request=request.id, reason=str(error))
            outcome = await self._recorder.refuse(error, request)
        self._recorder.count("requests", outcome=type(outcome).__name__.lower())
        return outcome

    async def _command(self, request: Request, name: str, values: Sequence[str]) -> Outcome:
        await self._gate.admit(request.origin)
        action = await self._gate.permit(request.origin, canonical(name))
        try:
            typed = assign(action, values, quoted=False)
        except InvalidValueError as error:
            raise RefusedError(Cause.INVALID, str(error)).about(action.name) from None
        return await self._dispatch(request, Reading(action.name, typed))

    async def _dispatch(self, request: Request, reading: Reading | None) -> Outcome:
        await self._gate.admit(request.origin)
        if reading is None:
            reading = await self.read(request)
            self._recorder.message(request, reading, self._gate.catalog)
        if reading.action is None:
            outcome = await asking.about_nothing(self._gate, request, reading)
            if isinstance(outcome, Refused):
                await self._recorder.record_refusal(outcome, request, reading)
            return outcome
        try:
            return await self._propose(request, reading.action, reading)
        except RefusedError as refusal:
            return await self._recorder.refuse(refusal.about(reading.action), request, reading)

    async def _propose(self, request: Request, name: str, reading: Reading) -> Outcome:
        action = await self._gate.permit(request.origin, name)
        binding = await self.bind(request, action, reading)
        question = await asking.about_call(self._gate, request, action, reading, binding)
        if question:
            return question
        call = proposing.call_of(self._gate.policy, request, action, reading, binding)
        await self._gate.permit_values(call)
        confirm = needs_click(
            self._gate.policy,
            action,
            call,
            reading,
            inexact=binding.inexact,
            age=time.time() - request.sent_at,
            default_auto=self._classifier.auto_confidence,
        )
        if request.dry_run:
            return Planned(call, confirm)
        if not confirm:
            return await self._runner.run(call, request)
        if self._held_calls is None:
            raise RefusedError(Cause.STORE, sentences.NOWHERE_TO_HOLD)
        return Held(await self._held_calls.hold(call))
