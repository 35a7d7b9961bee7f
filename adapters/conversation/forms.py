"""Forms at work: opened on a draft or a held call, and submitted."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from adapters.cards import forms, notices
from adapters.cards.model import Form
from adapters.conversation.held_cards import HeldCards, with_clicked
from adapters.conversation.presenter import Presenter
from adapters.conversation.reply import Turn
from adapters.platform import Click, Platform, Submission
from routing import asking, sentences
from routing.actions.model import Action
from routing.calls import Request
from routing.confirmation import edits
from routing.confirmation.draft_store import DRAFT_SECONDS, DraftStore
from routing.confirmation.drafts import Draft
from routing.errors import Cause, RefusedError
from routing.held_calls import HeldCalls
from routing.interpretation.reading import Reading, Typed
from routing.pipeline import DispatchPipeline
from routing.policy.clicks import form_runs
from routing.policy.gate import Gate
from routing.proposing import draft_of
from routing.store.connection import Store
from routing.store.records import decode
from routing.store.runs import check_remembered
from routing.text import normalise

_FORM = TypeAdapter(Form)


@dataclass(frozen=True, kw_only=True)
class Forms:
    """The verb `edit` means a held call, and `form` a draft."""

    gate: Gate
    pipeline: DispatchPipeline
    held_calls: HeldCalls
    held_cards: HeldCards
    drafts: DraftStore
    presenter: Presenter
    store: Store
    platforms: Mapping[str, Platform]

    async def open(self, turn: Turn, click: Click, verb: str, id: str) -> None:
        draft, action = await self._subject(turn, verb, id)
        platform = self.platforms[draft.origin.mode]
        inputs = await forms.inputs_for(action, draft, platform.max_options)
        pages = self._pages(draft, action, draft.reading)
        runs = pages == 1 and form_runs(self.gate.policy, action, draft.reading)
        start = draft.page * platform.max_inputs
        form = Form(
            title=action.name if pages == 1 else f"{draft.page + 1}/{pages} {action.name}",
            control=f"{verb}:{id}:{turn.request.id}",
            submit=forms.RUN if runs else forms.NEXT,
            inputs=tuple(inputs[start : start + platform.max_inputs]),
        )
        # Kept, because a live list may change between the opening and the submission.
        await self.store.put(form.control, _FORM.dump_json(form), DRAFT_SECONDS)
        await click.interaction.open(form)

    async def submit(self, turn: Turn, submission: Submission, verb: str, id: str) -> None:
        draft, action = await self._subject(turn, verb, id)
        plain = await self.store.get(submission.control)
        if plain is None:
            raise RefusedError(Cause.FORM_EXPIRED, notices.FORM_EXPIRED)
        form, request = decode(_FORM, plain), draft.resumed_by(turn.request)
        given = forms.submitted(action, form, submission.values)
        reading, errors = await self._read(request, draft.reading, given)
        binding = await self.pipeline.bind(request, action, reading)
        # Those offered the wrong list, so they are no mistake of the person's: they are asked next.
        outdated = forms.outdated(action, form, draft.arguments, binding.arguments)
        if outdated:
            reading = edits.fill_in(reading, dict.fromkeys(outdated), reading.when)
            binding = await self.pipeline.bind(request, action, reading)
        on_page = [input.name for input in form.inputs if input.name not in outdated]
        errors |= {name: binding.problems[name] for name in on_page if name in binding.problems}
        if await submission.interaction.review(forms.as_sentences(errors)):
            return
        await self._use_up(turn, verb, draft)
        if errors or draft.page + 1 < self._pages(draft, action, reading):
            options = binding.options.get(next(iter(errors), ""), ())
            unfinished = draft_of(request, "values", action, reading, binding, options)
            page = draft.page if errors else draft.page + 1
            unfinished = replace(unfinished, problems=errors, page=page)
            question = asking.about_values(self.gate.policy, action, unfinished)
            await self.presenter.show(Turn(request, turn.reply), question)
            return
        if form.submit == forms.RUN:
            reading = edits.press_run(reading)
        offered = forms.offered(action, form, draft.arguments, binding.arguments)
        request = replace(request, offered=offered)
        outcome = await self.pipeline.dispatch(request, reading)
        await self.presenter.show(Turn(request, turn.reply), outcome)

    async def _read(
        self, request: Request, before: Reading, given: dict[str, Typed | None]
    ) -> tuple[Reading, dict[str, str]]:
        """The reading that a page leaves, and what is wrong with its time."""
        words = normalise(str(given.pop(forms.WHEN, None) or ""))
        when, errors = before.when, {}
        if words.lower() == "now":
            when = None
        elif words:
            phrase = await self.pipeline.find_time(request, words)
            if whole := edits.whole_time(phrase):
                when = whole
            else:
                errors[forms.WHEN] = edits.time_problem(phrase)
        return edits.fill_in(before, given, when), errors

    async def _use_up(self, turn: Turn, verb: str, draft: Draft) -> None:
        if verb == "form":
            await self.drafts.take(draft)
            turn.reply.take_over(turn.origin.address)
            return
        await check_remembered(self.store, draft.asked_at)
        async with self.held_cards.in_order(draft.id):
            replaced = await self.held_calls.supersede(draft.id, turn.origin)
            await self.held_cards.update(with_clicked(replaced, turn.origin))

    async def _subject(self, turn: Turn, verb: str, id: str) -> tuple[Draft, Action]:
        if verb == "form":
            draft = await self.drafts.get(id, turn.origin)
            return draft, await self.gate.permit(draft.origin, draft.reading.action or "")
        held = await self.held_calls.own(id, turn.origin)
        if held.call.then:
            raise RefusedError(Cause.INVALID, sentences.NO_EDIT_OF_SEVERAL)
        action = await self.gate.verify(held.call)
        return edits.reopen(held.call, action), action

    def _pages(self, draft: Draft, action: Action, reading: Reading) -> int:
        count = len(action.parameters)
        if forms.asks_when(action, reading):
            count += 1
        return math.ceil(count / self.platforms[draft.origin.mode].max_inputs)
