"""A choice too large for one question, asked as heats and then a final."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from routing.classifiers.system_one.wire import encode, weight
from routing.interpretation.questions import NONE, OTHER, Question

Probabilities = Mapping[str, float]
_ESCAPES = (OTHER, NONE)
_CONTENDS_FROM = 0.02
_FINALISTS_A_HEAT = 3
_DESCRIPTION_LENGTHS = (4000, 2000, 1000, 600, 400, 300, 250, 200)


def heats(question: Question, room: int, max_options: int) -> list[Question]:
    """The question itself if it fits; else parts of it, each with the escape option."""
    options = question.options or {}
    if len(options) <= max_options:
        if not options or weight(question) <= room:
            return [question]
        # Descriptions end in their examples, and losing some costs less than a round trip.
        for length in _DESCRIPTION_LENGTHS:
            if weight(clipped := replace(question, options=_clipped(options, length))) <= room:
                return [clipped]
    options = _clipped(options, _DESCRIPTION_LENGTHS[0])
    escape = {name: options.pop(name) for name in _ESCAPES if name in options}
    room -= weight(replace(question, options=escape))
    return [
        replace(question, key=f"{question.key}#{number}", options=group | escape)
        for number, group in enumerate(_groups(options, room, max_options - len(escape)))
    ]


def _clipped(options: Mapping[str, str | None], length: int) -> dict[str, str | None]:
    return {name: meaning and meaning[:length] for name, meaning in options.items()}


def _groups(options: dict[str, str | None], room: int, most: int) -> list[dict[str, str | None]]:
    groups: list[dict[str, str | None]] = [{}]
    used = 0
    for name, meaning in options.items():
        size = len(encode([name, meaning]))
        # Two to a heat at least, or the field would never shrink.
        if len(groups[-1]) == most or (used + size > room and len(groups[-1]) > 1):
            groups.append({})
            used = 0
        groups[-1][name] = meaning
        used += size
    return groups


def stray(asked: Sequence[Question], results: Sequence[Probabilities]) -> Probabilities | None:
    """A heat's result whose winner wasn't on offer. It must not be offered in the final."""
    for heat, result in zip(asked, results, strict=True):
        if max(result, key=result.__getitem__) not in (heat.options or ()):
            return result
    return None


def final(
    question: Question, results: Sequence[Probabilities], max_options: int
) -> Question | None:
    """The choice among each heat's best; `None` if no two heats have a contender."""
    options = question.options or {}
    contenders = [
        sorted(
            (o for o, p in result.items() if p >= _CONTENDS_FROM and o not in _ESCAPES),
            key=result.__getitem__,
            reverse=True,
        )
        for result in results
    ]
    contenders = [best for best in contenders if best]
    if len(contenders) < 2:
        return None
    places = min(max_options, len(options) // 2) - 1
    each = max(1, min(_FINALISTS_A_HEAT, places // len(contenders)))
    kept = {option for best in contenders for option in best[:each]}.union(_ESCAPES)
    return replace(question, options={o: meaning for o, meaning in options.items() if o in kept})


def combined(results: Sequence[Probabilities], last: Probabilities | None) -> Probabilities:
    """Each option at its lowest in any round.

    More rivals can only lower a probability, so a final never hides a close heat. With no final,
    an option is also held to the doubt that the other heats left.
    """
    lowest: dict[str, float] = {}
    if last is None:
        sure = sorted(sum(result.get(name, 0.0) for name in _ESCAPES) for result in results)
        ceiling = sure[1] if len(sure) > 1 else 1.0
        last = {o: min(p, ceiling) for result in results for o, p in result.items()}
    for result in results:
        lowest |= result
    for name in _ESCAPES:
        lowest[name] = min(result.get(name, 0.0) for result in results)
    return {option: min(p, lowest.get(option, p)) for option, p in last.items()}
