"""Forms at work: opened on a draft or a held call, and submitted."""

from dataclasses import replace
from datetime import UTC, datetime

from pydantic import TypeAdapter

from adapters.cards import forms
from adapters.cards.model import Form, Input
from adapters.conversation.answers import resumed
from adapters.conversation.confirmations import Confirmations
from adapters.conversation.presenter import Presenter, Turn
from adapters.platform import Click, Submission
from routing.actions.model import Action
from routing.asking import draft_of
from routing.calls import Call, Request
from routing.confirmation.drafts import DRAFT_SECONDS, Draft
from routing.errors import RefusedError
from routing.interpretation.reading import Reading
from routing.interpretation.values import Situation, retype
from routing.people import ChatUser
from routing.store.records import decode
from routing.text import normalise

_FORM = TypeAdapter(Form)


class Forms:
    """The verb `edit` means a held call, and `form` a draft."""

    def __init__(self, presenter: Presenter, settling: Confirmations) -> None:
        self._presenter = presenter
        self._pipeline = presenter.pipeline
        self._settling = settling

    async def open(self, turn: Turn, click: Click, verb: str, id: str) -> None:
        draft, action = await self._subject(turn, verb, id)
        inputs, pages = await self._page(draft, action)
        policy = self._pipeline.gate.policy
        runs = pages == 1 and not (policy.always_confirms(action) or draft.reading.when)
        title = action.name if pages == 1 else f"{draft.page + 1}/{pages} {action.name}"
        form = Form(title, f"{verb}:{id}:{turn.request.id}", "Run" if runs else "Next", inputs)
        # Kept, because a live list may change between the opening and the submission.
        await self._presenter.store.put(form.control, _FORM.dump_json(form), DRAFT_SECONDS)
        await click.interaction.open(form)

    async def submit(self, turn: Turn, submission: Submission, verb: str, id: str) -> None:
        draft, action = await self._subject(turn, verb, id)
        if (plain := await self._presenter.store.get(submission.control)) is None:
            raise RefusedError("late", "That form was open for too long. Open it again.")
        form, going_on = decode(_FORM, plain), resumed(turn, draft)
        request = going_on.request
        reading, errors = await self._read(request, draft.reading, form, submission)
        binding = await self._pipeline.bind(request, action, reading)
        errors |= {
            i.name: binding.problems[i.name] for i in form.inputs if i.name in binding.problems
        }
        if await submission.interaction.review(
            {n: f"{e[0].upper()}{e[1:]}." for n, e in errors.items()}
        ):
            return
        await self._use_up(turn, verb, draft)
        pages = self._pages(draft, action, reading)
        if not errors and draft.page + 1 >= pages:
            reading = replace(reading, filled_in=form.submit == "Run")
            await self._presenter.show(going_on, await self._pipeline.dispatch(request, reading))
            return
        binding.problems = errors
        options = binding.options.get(next(iter(errors), ""), ())
        unfinished = draft_of(request, "values", reading, binding, options)
        page = draft.page if errors else draft.page + 1
        await self._presenter.ask(going_on, replace(unfinished, page=page), "")

    async def _read(
        self, request: Request, before: Reading, form: Form, submission: Submission
    ) -> tuple[Reading, dict[str, str]]:
        given = forms.submitted(form, submission.values)
        words = normalise(str(given.pop(forms.WHEN, None) or ""))
        typed = {name: v for name, v in {**before.typed, **given}.items() if v is not None}
        guessed = {name: words for name, words in before.guessed.items() if name not in given}
        reading = replace(
            before, typed=typed, picked=True, needs_click=True, guessed=guessed, unused=()
        )
        if not words:
            return reading, {}
        if words.lower() == "now":
            return replace(reading, when=None), {}
        phrase = await self._pipeline.find_time(request, words)
        if phrase and phrase.when and not phrase.rest:
            return replace(reading, when=phrase.when), {}
        problem = (phrase and phrase.problem) or forms.NOT_A_TIME
        return reading, {forms.WHEN: problem}

    async def _use_up(self, turn: Turn, verb: str, draft: Draft) -> None:
        if verb == "form":
            await self._presenter.drafts.take(draft)
            turn.reply.take_over(turn.origin.address)
            return
        desk = self._pipeline.desk
        async with self._settling.in_order(await desk.service.get(draft.id)):
            await self._settling.refresh(await desk.supersede(draft.id, turn.origin), turn.origin)

    async def _subject(self, turn: Turn, verb: str, id: str) -> tuple[Draft, Action]:
        gate = self._pipeline.gate
        if verb == "form":
            draft = await self._presenter.drafts.get(id, turn.origin)
            return draft, await gate.permit(draft.origin, draft.reading.action or "")
        call = (await self._pipeline.desk.own(id, turn.origin)).call
        action = await gate.verify(call)
        return _as_draft(call, action), action

    def _pages(self, draft: Draft, action: Action, reading: Reading) -> int:
        size = self._presenter.outbox.platforms[draft.origin.mode].max_inputs
        return -(-(len(action.parameters) + forms.asks_when(action, reading)) // size)

    async def _page(self, draft: Draft, action: Action) -> tuple[tuple[Input, ...], int]:
        platform = self._presenter.outbox.platforms[draft.origin.mode]
        situation = Situation(datetime.now(UTC), draft.origin.account, draft.mentions)
        inputs = await forms.inputs_for(action, draft.reading, situation, platform.max_options)
        start = draft.page * platform.max_inputs
        return tuple(inputs[start : start + platform.max_inputs]), self._pages(
            draft, action, draft.reading
        )


def _as_draft(call: Call, action: Action) -> Draft:
    given = [(p, value) for p in action.parameters if (value := call.arguments[p.name]) is not None]
    people = [ChatUser(str(v["account"]), str(v["name"])) for _, v in given if isinstance(v, dict)]
    typed = {parameter.name: retype(parameter, value) for parameter, value in given}
    reading = Reading(action.name, typed, call.confidence, model=call.model, when=call.when)
    return Draft(call.id, call.origin, "values", reading, mentions={str(p): p for p in people})
