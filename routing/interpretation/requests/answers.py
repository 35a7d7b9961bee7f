"""Reading a classifier's answers. A call is as sure as the least sure answer that it used."""

from collections import Counter
from collections.abc import Sequence

from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.errors import ClassifierError
from routing.interpretation.questions import NO, NONE, YES, Answers, Question, argument_key
from routing.interpretation.reading import Typed


def ranked(answers: Answers, question: Question) -> list[tuple[str, float]]:
    """The options of an answer, best first. A missing or foreign answer is refused."""
    answer = answers.get(question.key)
    if not answer:
        raise ClassifierError(f"The classifier didn't answer {question.key}.")
    offered = (YES, NO) if question.options is None else question.options
    if not all(option in offered and 0 <= p <= 1 for option, p in answer.items()):
        raise ClassifierError(f"The classifier's answer to {question.key} wasn't one offered.")
    return sorted(answer.items(), key=lambda pair: -pair[1])


class ArgumentReader:
    def __init__(self, action: Action, questions: Sequence[Question], answers: Answers) -> None:
        self._action = action
        self._questions = {question.key: question for question in questions}
        self._answers = answers
        self.confidence = 1.0

    def read(self, message: str) -> dict[str, Typed]:
        values = ((parameter, self._value(parameter)) for parameter in self._action.parameters)
        found = {parameter: value for parameter, value in values if value is not None}
        spans = Counter(str(v) for p, v in found.items() if not p.members and p.kind != Kind.FLAG)
        # Each question is answered alone, so two parameters can take the same words.
        if any(uses > message.count(span) for span, uses in spans.items()):
            self.confidence = min(self.confidence, 0.5)
        return {parameter.name: value for parameter, value in found.items()}

    def _value(self, parameter: Parameter) -> Typed | None:
        key = argument_key(self._action, parameter)
        if not parameter.required and self._use(f"{key}?") == NO:
            return None
        if parameter.kind is Kind.SET:
            chosen = (
                v for name, v in parameter.choices.items() if self._use(f"{key}.{name}") == YES
            )
            return tuple(chosen) or (None if parameter.required else ())
        if (option := self._use(key)) != NONE:
            return parameter.choices.get(option, option)
        if not parameter.required:
            # Said to be stated, yet not found: its default may not be what was meant.
            self.confidence = min(self.confidence, 1 - self._answers[f"{key}?"][YES])
        return None

    def _use(self, key: str) -> str:
        option, probability = ranked(self._answers, self._questions[key])[0]
        self.confidence = min(self.confidence, probability)
        return option
