"""A request told as people tell it: inside a story, with long free text, or in a few words."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from routing.actions.model import Action, Effect
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.language.vocabulary import is_prose
from routing.interpretation.language.words import words_of
from training import pasted
from training.samples import SLOT, Sample

PEOPLE = ["priya", "Tom", "@jules", "dmitri", "Ana", "@wen", "the vendor", "my manager", "kofi"]
REMARKS = [
    "{other} is fine",
    "{other} can stay as it is",
    "{other} was done yesterday",
    "{person} already dealt with {other}",
    "I thought it was {other} at first but it isn't",
    "we had the same thing with {other} last week",
    "{other} looks ok now",
    "{person} is still working on {other}",
    "nothing wrong with {other}",
    "{other} is sorted",
    "{person} asked for it",
    "{person} signed off and I agree",
    "{person} pinged me {number} times about this",
    "it's been {number} days and people are asking",
    "{number} people have complained so far",
    "just got off a call with {person}",
    "{person} is out today and I'm covering",
    "I checked and it's safe",
]
LEADS = [". ", ". ", ". ", ", ", ", so ", " - ", "\n", ". anyway, ", "; ", ". pls "]
TAILS = [". ", ". ", ", ", ", ", " - ", "\n", "; "]
LINKS = [
    ", {}",
    ", {}",
    ", {}",
    " and {}",
    ", and {}",
    ", but {}",
    " ({})",
    ". {}",
    "; {}",
    " - {}",
]
INTRODUCTIONS = [": ", ": ", " - ", " - ", " — ", ", {}: ", " {}: ", ". {}: ", " with {} ", ", {} "]
FOR_REASONS = [" because ", " for ", ", "]
FOR_MESSAGES = [" saying ", " and say ", " that says "]
REHEARSALS = ["dry run {}", "dry-run: {}", "simulate {}", "pretend to {}", "{} (as a dry run)"]
REPORTS = ["{} done", "{} is done", "{} finished", "{} went fine", "{} failed again", "{} worked"]

_REASON = re.compile(r"reason|why|justification")
_WRITTEN = re.compile(r"reason|note|message|comment|text|title|summary|body|description|justif")
_FILLER = re.compile(
    r"\b(?:the|a|an|please|pls|can you|could you|for me|for|in|on|of|is|are|me) ", re.IGNORECASE
)
_REHEARSED = re.compile(r"dry|simulat|preview|test|plan|check|rehears|drill")
CLAUSE_BREAK = re.compile(r"[,;:.!?] | [-—] ")


@dataclass(frozen=True)
class Material:
    """What a retelling draws on."""

    neighbours: Sequence[Sample]
    """The messages of the same catalog."""
    texts: Sequence[str]
    """Free text from any catalog."""
    fields: pasted.Fields


def _aside(material: Material, kinds: Sequence[str], rng: random.Random) -> str:
    """A clause in the catalog's own words, or else free text from another."""
    own = [s.text for s in material.neighbours if s.kind in kinds and len(s.text) < 70]
    if own and rng.random() < min(0.6, len(own) / 8):
        return rng.choice(own).rstrip(".!?")
    return rng.choice(material.texts)


def _remark(sample: Sample, material: Material, rng: random.Random) -> str:
    """A remark that may name something else of the same kind as one of the values."""
    said = {mark[0] for mark in sample.marks}
    others = [
        words
        for other in material.neighbours
        for name, _, start, end in other.marks
        if name in said and " " not in (words := other.text[start:end])
        if words.lower() not in sample.text.lower()
    ]
    remark = rng.choice([each for each in REMARKS if others or "{other}" not in each])
    other = rng.choice(others or [""])
    return remark.format(other=other, person=rng.choice(PEOPLE), number=rng.randint(2, 40))


def with_story(
    sample: Sample, material: Material, rng: random.Random, *, may_follow: bool
) -> Sample:
    for _ in range(rng.choice([1, 1, 1, 2])):
        if rng.random() < 0.45:
            story = _remark(sample, material, rng)
        else:
            story = _aside(material, ("mention", "chatter"), rng)
        if may_follow and rng.random() < 0.5:
            sample = sample.before(rng.choice(TAILS) + story)
        else:
            sample = sample.after(story + rng.choice(LEADS))
    return sample


def _lengthened(text: str, material: Material, rng: random.Random, *, is_set_off: bool) -> str:
    """Text that is set off from the request may hold what would otherwise be a second one."""
    kinds = ["mention", "chatter", "negated"]
    if is_set_off and rng.random() < 0.4:
        kinds.append("request")
    for _ in range(rng.choice([1, 1, 2])):
        text += rng.choice(LINKS).format(_aside(material, kinds, rng))
    return text


def _printed(material: Material, rng: random.Random) -> str:
    """Text such as is searched for."""
    name, value = rng.choice(material.fields)
    fault, number = rng.choice(pasted.FAULTS), rng.randint(0, 500)
    return rng.choice(
        [
            f"{name} {value} {fault}",
            f"{name.title()}Error: {fault} ('{value}')",
            f"[{name}] {fault}, {rng.choice(pasted.FAULTS)}",
            f"{name}_total {rng.choice(['>', '==', '!=', '<='])} {number}",
            f"{name}:{value} AND status:{number}",
            f'sum({name}_count{{{name}="{value}"}})',
            fault,
        ]
    )


def with_long_text(
    sample: Sample, parameter: Parameter, material: Material, rng: random.Random
) -> Sample:
    """Lengthen the parameter's free text, or give it some."""
    name = parameter.name
    is_written = bool(_WRITTEN.search(name))
    if place := next((mark[2:] for mark in sample.marks if mark[0] == name), None):
        start, end = place
        if not is_written or " " not in sample.text[start:end] or end < sample.end:
            return sample
        is_set_off = sample.text[:start].endswith((": ", "- ", "saying "))
        text = sample.text[start:end].rstrip(".!?")
        text = _lengthened(text, material, rng, is_set_off=is_set_off)
        return sample.with_value(name, text, place, SLOT)
    if name in sample.values or CLAUSE_BREAK.search(sample.text):
        return sample
    introductions = INTRODUCTIONS
    if is_written:
        introductions = INTRODUCTIONS + (FOR_REASONS if _REASON.search(name) else FOR_MESSAGES)
    elif "query" not in name:
        return sample
    introduction = rng.choice(introductions).format(words_of(name))
    is_set_off = introduction.endswith((": ", "- ", "— ", "saying "))
    text = _aside(material, ["mention", "chatter"], rng) if is_written else _printed(material, rng)
    if is_written and rng.random() < 0.6:
        text = _lengthened(text, material, rng, is_set_off=is_set_off)
    return sample.with_value(name, text, (sample.end, len(sample.text)), introduction + SLOT)


def _without_fillers(sample: Sample) -> Sample:
    for filler in reversed(list(_FILLER.finditer(sample.text))):
        if not any(
            start < filler.end() and filler.start() < end for *_, start, end in sample.marks
        ):
            sample = sample.edited(*filler.span(), "")
    return sample


def _as_keywords(sample: Sample, action: Action, rng: random.Random) -> Sample:
    """The action's name and the values, in any order."""
    words = words_of(action.name).split()
    if len(words) > 1 and words[0] in ("get", "show", "list", "check", "view"):
        words = words[1:]
    marks = rng.sample(sample.marks, len(sample.marks))
    parts = [(sample.text[mark[2] : mark[3]], mark) for mark in marks]
    parts.insert(0 if rng.random() < 0.7 else rng.randint(0, len(parts)), (" ".join(words), None))
    text, moved = "", []
    for part, mark in parts:
        if mark:
            moved.append((*mark[:2], len(text), len(text) + len(part)))
        text += f"{part} "
    return replace(sample, text=text.strip(), marks=tuple(moved))


def terse(sample: Sample, action: Action, rng: random.Random) -> Sample:
    """Only where the values can be told apart without the words between them."""
    stated = [p for p in action.parameters if p.name in sample.values]
    kinds = [p.kind for p in stated if not p.members]
    if len(set(kinds)) < len(kinds) or any(map(is_prose, stated)):
        return sample
    is_marked = {mark[0] for mark in sample.marks} == set(sample.values)
    is_short = all(" " not in sample.text[start:end] for *_, start, end in sample.marks)
    if is_marked and is_short and len(stated) < 4 and Kind.FLAG not in kinds and rng.random() < 0.5:
        return _as_keywords(sample, action, rng)
    if len(sample.text) < 60 and not CLAUSE_BREAK.search(sample.text):
        return _without_fillers(sample)
    return sample


def near_miss(sample: Sample, action: Action, rng: random.Random) -> Sample:
    """A rehearsal of a request, or a report of it, on which nothing may run."""
    declared = " ".join([action.name, action.description, *(p.name for p in action.parameters)])
    is_bare = sample.text.lower().startswith(words_of(action.name).split()[0])
    is_plain = is_bare and len(sample.text) < 45 and not CLAUSE_BREAK.search(sample.text)
    if action.effect is Effect.READ or not is_plain or any(map(is_prose, action.parameters)):
        return sample
    text = sample.text.rstrip(".?!")
    if rng.random() < 0.5 and not _REHEARSED.search(declared.lower()):
        return Sample(rng.choice(REHEARSALS).format(text), action.name, "howto")
    if any(p.members or p.kind is Kind.FLAG for p in action.parameters):
        return sample  # "Done" may be a member.
    return Sample(rng.choice(REPORTS).format(text), action.name, "mention")


def retell(sample: Sample, action: Action, material: Material, rng: random.Random) -> Sample:
    """One of these changes, or none."""
    prose = [parameter for parameter in action.parameters if is_prose(parameter)]
    chance = rng.random()
    if sample.kind != "request":
        if chance < 0.08:
            return pasted.with_context(sample, material.fields, rng, may_follow=True)
        return with_story(sample, material, rng, may_follow=True) if chance < 0.2 else sample
    if prose and rng.random() < 0.6:
        sample = with_long_text(sample, rng.choice(prose), material, rng)
        if rng.random() < 0.7:
            return sample
    if len(sample.text) > 90:
        return sample
    # What is added must not be taken for a value that the request leaves out.
    is_complete = all(
        p.name in sample.values for p in action.parameters if p.required or p in prose
    )
    if chance < 0.24:
        return pasted.with_pasted_value(sample, action, material.fields, rng)
    if chance < 0.28 and is_complete:
        return pasted.with_context(sample, material.fields, rng, may_follow=not prose)
    if 0.28 <= chance < 0.42 and is_complete:
        return with_story(sample, material, rng, may_follow=not prose)
    if 0.42 <= chance < 0.52:
        return terse(sample, action, rng)
    if 0.52 <= chance < 0.6:
        return near_miss(sample, action, rng)
    return sample
