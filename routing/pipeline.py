"""A request in, an outcome out."""

import time
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import structlog

from routing import asking, limits, proposing, sentences
from routing.actions.model import Action
from routing.calls import Call, Request
from routing.confirmation.drafts import Draft
from routing.confirmation.parts import BoundReading, asking_about, split
from routing.errors import Cause, ClassifierError, InvalidValueError, RefusedError, StoreError
from routing.held_calls import HeldCalls
from routing.interpretation.binding import Binding, bind
from routing.interpretation.exact import assign, canonical
from routing.interpretation.interpreter import Interpreter
from routing.interpretation.language.words import speaks_of_past
from routing.interpretation.questions import Classifier
from routing.interpretation.reading import Reading
from routing.interpretation.requests.classifying import Strategy
from routing.interpretation.values import Situation, needs_zone
from routing.outcomes import Held, NeedsInput, Outcome, Planned, Refused
from routing.policy.clicks import needs_click, needs_own_card, press_confirms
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

    async def accept(self, request: Request, draft: Draft) -> Outcome:
        """Handle the press of a card that showed a draft's whole call: that is its click."""
        reading = replace(draft.reading, picked=True)
        return await self._as_outcome(request, self._dispatch(request, reading, draft))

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
        given = (p for p in action.parameters if p.name in reading.typed)
        dated = any(needs_zone(parameter, reading.typed[parameter.name]) for parameter in given)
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

    async def _dispatch(
        self, request: Request, reading: Reading | None, accepted: Draft | None = None
    ) -> Outcome:
        if not request.admitted:
            await self._gate.admit(request.origin)
        if reading is None:
            reading = await self.read(request)
            self._recorder.message(request, reading, self._gate.catalog)
        if reading.action is None:
            outcome = await asking.about_nothing(self._gate, request, reading)
            if isinstance(outcome, Refused):
                await self._recorder.record_refusal(outcome, request, reading)
            return outcome
        readings = split(reading)
        try:
            return await self._propose(request, readings, accepted)
        except RefusedError as refusal:
            refusal.about(refusal.action or reading.action)
            refused = await self._recorder.refuse(refusal, request, reading)
        if len(readings) == 1:
            return refused
        reason = sentences.NONE_OF_SEVERAL.format(reason=refused.reason, count=len(readings))
        return replace(refused, reason=reason, actions=tuple(r.action or "" for r in readings))

    async def _propose(
        self, request: Request, readings: Sequence[Reading], accepted: Draft | None
    ) -> Outcome:
        actions = [await self._gate.permit(request.origin, r.action or "") for r in readings]
        parts = [
            BoundReading(action, reading, await self.bind(request, action, reading))
            for action, reading in zip(actions, readings, strict=True)
        ]
        if question := await self._question(request, parts):
            return question
        call = proposing.together([await self._call_of(request, part) for part in parts])
        confirm = self._needs_click(request, call, parts)
        if request.dry_run:
            return Planned(call, confirm)
        if accepted and self._was_confirmed(request, call, accepted):
            call, confirm = replace(call, confirmed=True), False
            await self._recorder.record("confirmed", call)
        if not confirm:
            return await self._runner.run(call, request)
        if self._held_calls is None:
            raise RefusedError(Cause.STORE, sentences.NOWHERE_TO_HOLD)
        return Held(await self._held_calls.hold(call))

    async def _question(self, request: Request, parts: Sequence[BoundReading]) -> NeedsInput | None:
        if len(parts) == 1:
            return await self._question_about_one(request, parts[0])
        for index, part in enumerate(parts):
            if not (part.binding.problems or part.reading.later):
                continue
            # No "did you mean" here: if unsure, the card that shows all the calls asks that.
            reading = replace(asking_about(parts, index), picked=True)
            question = await asking.about_call(
                self._gate, request, part.action, reading, part.binding
            )
            if question:
                drafts = (
                    proposing.draft_of(request, "values", p.action, p.reading, p.binding)
                    for p in parts
                )
                return replace(question, calls=tuple(drafts))
        return None

    async def _question_about_one(self, request: Request, part: BoundReading) -> NeedsInput | None:
        reading, binding = part.reading, part.binding
        question = await asking.about_call(self._gate, request, part.action, reading, binding)
        if question is None or binding.problems or reading.later or reading.when:
            return question
        call = proposing.call_of(self._gate.policy, request, part.action, reading, binding)
        runs = not needs_own_card(self._gate.policy, call)
        return replace(question, draft=replace(question.draft, runs=runs))

    async def _call_of(self, request: Request, part: BoundReading) -> Call:
        policy = self._gate.policy
        try:
            call = proposing.call_of(policy, request, part.action, part.reading, part.binding)
            await self._gate.permit_values(call)
        except RefusedError as refusal:
            raise refusal.about(part.action.name) from None
        return call

    def _needs_click(self, request: Request, call: Call, parts: Sequence[BoundReading]) -> bool:
        return any(
            needs_click(
                self._gate.policy,
                part.action,
                each,
                part.reading,
                among_several=bool(call.then),
                inexact=part.binding.inexact,
                age=time.time() - request.sent_at,
                default_auto=self._classifier.auto_confidence,
            )
            for each, part in zip(call.each, parts, strict=True)
        )

    def _was_confirmed(self, request: Request, call: Call, shown: Draft) -> bool:
        # A live list or the clock may have made other values of the same words since.
        if shown.problems or call.public_arguments != shown.arguments:
            return False
        return press_confirms(
            self._gate.policy,
            self._gate.catalog[call.action],
            call,
            card_age=time.time() - shown.asked_at,
            press_age=time.time() - request.sent_at,
        )
