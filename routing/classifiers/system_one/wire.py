"""Questions and answers as JSON, and what they weigh against the token limit."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from routing.interpretation.questions import NO, YES, Answers, Question

# The documented limits are 64k tokens a request and 32k a question, but a whole request has been
# seen refused near 32k. The tokenizer is unpublished; users measure 3.6 to 4.5 bytes a token.
REQUEST_BYTES = 32_000 * 3
_QUESTION_OVERHEAD = 60
_ROUNDING = 0.011

_Probability = Annotated[float, Field(ge=0, le=1, strict=True, allow_inf_nan=False)]


class _Choice(BaseModel):
    type: Literal["choice"]
    choice: str
    probabilities: dict[str, _Probability]


class _Noul(BaseModel):
    type: Literal["noul"]
    noul: _Probability


class _Usage(BaseModel):
    input_tokens: int | None = Field(None, ge=0)
    output_tokens: int | None = Field(None, ge=0)


class Response(BaseModel):
    answers: dict[str, Any]
    usage: _Usage | None = None


_ANSWER: TypeAdapter[_Choice | _Noul] = TypeAdapter(_Choice | _Noul)


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _question(question: Question) -> dict[str, object]:
    if question.options is None:
        return {"type": "noul", "instructions": question.instructions}
    criteria = dict(question.options)
    return {"type": "choice", "instructions": question.instructions, "criteria": criteria}


def request(model: str, message: str, questions: Iterable[Question]) -> bytes:
    asked = {question.key: _question(question) for question in questions}
    return encode({"model": model, "state": {"message": message}, "questions": asked})


def room_beside(message: str) -> int:
    return REQUEST_BYTES - len(encode(message))


def weight(question: Question) -> int:
    return len(encode({question.key: _question(question)})) + _QUESTION_OVERHEAD


def batches(questions: Iterable[Question], room: int, most: int | None) -> Iterator[list[Question]]:
    """The questions in order, as many to a request as fit."""
    batch: list[Question] = []
    used = 0
    for question in questions:
        size = weight(question)
        if batch and (used + size > room or len(batch) == most):
            yield batch
            batch, used = [], 0
        batch.append(question)
        used += size
    if batch:
        yield batch


def answers(reply: Response, questions: Iterable[Question]) -> Answers:
    """Each usable answer. `confidence` is ignored: servers compute it in different ways."""
    read = ((q.key, _probabilities(reply.answers.get(q.key), q)) for q in questions)
    return {key: probabilities for key, probabilities in read if probabilities}


def _probabilities(raw: object, question: Question) -> Mapping[str, float] | None:
    try:
        answer = _ANSWER.validate_python(raw)
    except ValidationError:
        return None
    if isinstance(answer, _Noul):
        return {YES: answer.noul, NO: 1 - answer.noul} if question.options is None else None
    chosen = answer.probabilities.get(answer.choice)
    if question.options is None or chosen is None:
        return None
    if max(answer.probabilities.values()) > chosen + _ROUNDING:
        return None
    # The server's choice goes first, so that it wins a tie that rounding made.
    return {answer.choice: chosen} | {o: p for o, p in answer.probabilities.items() if p > 0}
