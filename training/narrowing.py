"""An action that has lost a parameter or a member, so that requests say more than it can take.

Those words matter and fit nothing. The model learns to mark them, and not to force them into
another parameter or the nearest member.
"""

import random
from collections.abc import Sequence
from dataclasses import replace

from routing.actions.model import Action
from routing.actions.parameters import Kind
from training.samples import Sample


def narrowed(
    action: Action, samples: Sequence[Sample], rng: random.Random
) -> tuple[Action, list[Sample]]:
    """The action without something that a request for it states, and all the samples to match."""
    marks = [mark for sample in samples if sample.about == action.name for mark in sample.marks]
    if not marks:
        return action, list(samples)
    name, member, *_ = rng.choice(marks)
    parameter = next(each for each in action.parameters if each.name == name)
    if parameter.kind is Kind.CHOICE and len(parameter.members) > 2 and member:
        members = {key: each for key, each in parameter.members.items() if key != member}
        kept = [replace(p, members=members) if p is parameter else p for p in action.parameters]
    elif not parameter.required:
        member, kept = None, [each for each in action.parameters if each is not parameter]
    else:
        return action, list(samples)
    examples = tuple(each for each in action.examples if f"{{{name}}}" not in each or member)
    relabelled = [_strayed(s, name, member) if s.about == action.name else s for s in samples]
    return replace(action, parameters=tuple(kept), examples=examples), relabelled


def _strayed(sample: Sample, name: str, member: str | None) -> Sample:
    if name not in sample.values or member not in (None, sample.values[name]):
        return sample
    places = tuple(mark[2:] for mark in sample.marks if mark[0] == name)
    return replace(sample.without(name), strays=places)
