"""Small changes that keep the model from learning a message by heart."""

import random
import re
import string
from collections.abc import Mapping, Sequence
from dataclasses import replace

from routing.actions.model import Action
from routing.interpretation.language.words import words_of
from training.samples import SLOT, Sample

OPENINGS = ("hey ", "pls ", "ok ", "hi, ", "quick one: ", "bot, ", "so ", "urgent: ", "morning! ")
ENDINGS = (" please", " thanks", ", thx", " asap", " now", "!", ".", " for me", " when you can")
LATER = (" in 20 minutes", " at 5pm", " tomorrow at 9", " in 2 hours", " tonight", " on friday")
JOINTS = (" and ", " and then ", ", then ", ", also ", " and also ", ". after that ", " + ")
LABELS = (
    ", {} {}",
    " with {} {}",
    " {}={}",
    ", {}: {}",
    ", the {} is {}",
    " and a {} of {}",
    ", set {} to {}",
    " using {1} as the {0}",
    ", {1} for {0}",
    " with the {} '{}'",
    ', {} "{}"',
)
IDENTIFIER = re.compile(r"[a-z]{2}[a-z0-9]*([-_.][a-z0-9]{2,})+")
TIMELY = re.compile(r"time|date|day|hour|minute|when|until|long|schedul|since|period|start|due")


def _swap_values(
    sample: Sample, others: Sequence[Sample], names: Sequence[str], rng: random.Random
) -> Sample:
    for index, (name, member, _, _) in enumerate(sample.marks):
        if member is None and rng.random() < 0.4:
            start, end = sample.marks[index][2:]
            old = sample.text[start:end]
            pool = [o.text[s:e] for o in others for n, m, s, e in o.marks if n == name and not m]
            alike = [
                v
                for v in pool
                if (v[0].isdigit(), v[0] == "@") == (old[0].isdigit(), old[0] == "@")
            ]
            if IDENTIFIER.fullmatch(old) and rng.random() < 0.35:
                alike = names or alike
            new = re.sub(r"[1-9]", lambda _: rng.choice("123456789"), rng.choice(alike or [old]))
            sample = sample.edited(start, end, new)
    return sample


def _typo(sample: Sample, rng: random.Random) -> Sample:
    words = list(re.finditer(r"[a-z]{5,}", sample.text))
    if not words:
        return sample
    word = rng.choice(words)
    at = rng.randrange(word.start() + 1, word.end() - 2)
    if any(at < edge <= at + 1 for mark in sample.marks for edge in mark[2:]):
        return sample
    a, b = sample.text[at : at + 2]
    slips = [b + a, a, a + a + b, rng.choice(string.ascii_lowercase) + b]
    return sample.edited(at, at + 2, rng.choice(slips))


def _two(sample: Sample, others: Sequence[Sample], rng: random.Random) -> Sample:
    short = [o for o in others if o.kind == "request" and len(o.text) < 60]
    second = rng.choice(short or [sample]).text
    text = sample.text.rstrip(".?!") + rng.choice(JOINTS) + second[0].lower() + second[1:]
    return Sample(text, sample.about, "two")


def with_value(sample: Sample, name: str, value: str, rng: random.Random) -> Sample:
    """Add a value after its parameter's name."""
    label = rng.choice(LABELS)
    frame = label.format(name if "=" in label else words_of(name), SLOT)
    return sample.with_value(name, value, (sample.end, sample.end), frame)


def vary(
    sample: Sample,
    actions: Mapping[str, Action],
    others: Sequence[Sample],
    names: Sequence[str],
    rng: random.Random,
) -> Sample:
    """`others` are of the same catalog; `names` are identifiers from any."""
    sample = _swap_values(sample, others, names, rng)
    if sample.kind == "request" and sample.about and not sample.ends_in_text:
        if len(sample.text) < 60 and rng.random() < 0.03:
            return _two(sample, others, rng)
        declared = " ".join(f"{p.name} {p.description}" for p in actions[sample.about].parameters)
        if rng.random() < 0.03 and not TIMELY.search(declared.lower()):
            sample = sample.edited(sample.end, sample.end, rng.choice(LATER))
    if rng.random() < 0.07:
        sample = _typo(sample, rng)
    if rng.random() < 0.06:
        sample = sample.edited(0, 0, rng.choice(OPENINGS))
    if rng.random() < 0.06 and sample.text[-1].isalnum() and not sample.ends_in_text:
        sample = sample.edited(len(sample.text), len(sample.text), rng.choice(ENDINGS))
    if rng.random() < 0.15 and sample.text.isascii():
        lower = sample.text.lower().removesuffix("?")
        text = rng.choice([lower, sample.text[0].upper() + sample.text[1:]])
        if all(mark[3] <= len(text) for mark in sample.marks):
            sample = replace(sample, text=text)
    return sample
