"""Training batches. An episode is a handful of actions and some messages to route among them."""

import json
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bot.evaluation.suite import suite_actions
from routing.actions.model import Action, Effect
from routing.actions.parameters import Parameter
from routing.interpretation.language.vocabulary import is_prose
from routing.interpretation.language.words import stems, words_of
from routing.text import normalise
from training import corpus
from training.narrowing import narrowed
from training.retelling import CLAUSE_BREAK, Material, retell
from training.samples import Sample
from training.variety import IDENTIFIER, vary, with_value

DATA = Path(__file__).with_name("data")
MESSAGES = 36
OUTSIDERS = 4
"""Actions that an episode offers besides those that its messages are about."""
NARROWED = 0.15
"""The share of actions that lose a parameter or a member."""
REAL_PASSES = 3
"""How often the catalogs of untidy messages are gone through, for each pass over the others."""
PUBLIC = {"sgd": 9, "seal-tools": 6, "acebench": 1, "tldr": 10, "banking77": 3, "metatool": 2}
"""Episodes from each public set, for every hundred from our own catalogs."""


@dataclass(frozen=True)
class Source:
    name: str
    actions: dict[str, Action]
    samples: list[Sample]
    offers: list[list[str]] = field(default_factory=list)
    twins: bool = False
    """Whether its actions come in families that differ only in what is wanted of one thing."""

    @property
    def is_real(self) -> bool:
        """Whether it is written as people type: pasted things, stories, long free text."""
        return self.name.startswith("real-")


@dataclass(frozen=True)
class Episode:
    actions: Sequence[Action]
    samples: Sequence[Sample]


def _sample(case: dict[str, Any]) -> Sample:
    values = {name: accepted[0] for name, accepted in case["arguments"].items()}
    marks = [(name, None, *at) for name, at in case.get("spans", {}).items()]
    about = case["action"] or case.get("about")
    return Sample(case["text"], about, case["kind"], values, (*marks, *case.get("evidence", ())))


def own_catalogs() -> list[Source]:
    sources = []
    for path in sorted(DATA.rglob("*.txt")):
        actions, cases = corpus.read(path)
        catalog = suite_actions({"actions": actions})
        samples = [_sample(case) for case in cases]
        sources.append(Source(path.stem, catalog, samples, twins=path.parent.name == "twins"))
    return sources


def public_set(folder: Path) -> Source:
    """A suite's requests. Its abstentions are left out: some of them come from CLINC150."""
    actions = suite_actions(json.loads((folder / "catalog.json").read_bytes()))
    samples, offers = [], []
    for case in map(json.loads, (folder / "cases.jsonl").read_bytes().splitlines()):
        if case["action"] and len(case["text"]) <= 260:
            text, spans = normalise(case["text"]), {}
            for parameter in actions[case["action"]].parameters:
                value = case["arguments"].get(parameter.name, [None])[0]
                if isinstance(value, str) and not parameter.members and value in text:
                    start = f" {text}".find(f" {value}")
                    start = text.find(value) if start < 0 else start
                    spans[parameter.name] = start, start + len(value)
            samples.append(_sample({**case, "text": text, "spans": spans, "kind": "request"}))
            offers.append(case.get("offer", []))
    return Source(folder.name, actions, samples, offers)


def split_own(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    """The catalogs to train on, and those to calibrate on: one in nine, of the real one in five."""
    held = [s for s in sources if zlib.crc32(s.name.encode()) % (5 if s.is_real else 9) == 0]
    return [source for source in sources if source not in held], held


def split_public(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    """The same for public sets, by their last actions. SGD's recur as paraphrases, so can't be."""
    trained, held = [], []
    for source in sources:
        asked = {sample.about for sample in source.samples}
        actions = [entry for entry in source.actions.items() if entry[0] in asked]
        cut = len(actions) - max(22, len(actions) // 12)
        if source.name == "sgd":
            trained.append(source)
        else:
            trained.append(replace(source, actions=dict(actions[:cut])))
            held.append(replace(source, actions=dict(actions[cut:])))
    return trained, held


def _with_some_examples(action: Action, most: int, rng: random.Random) -> Action:
    """Authors give any number of examples, so none may be relied on."""
    count = len(action.examples) if rng.random() < 0.7 else rng.randint(0, len(action.examples))
    return replace(action, examples=tuple(rng.sample(action.examples, min(count, most))))


def _unrelated(sources: Sequence[Source], count: int, rng: random.Random) -> list[Sample]:
    """Requests from an unrelated domain."""
    texts = [rng.choice(rng.choice(sources).samples).text for _ in range(count)]
    return [Sample(text, None, "chatter") for text in texts]


def public_episode(source: Source, own: Sequence[Source], rng: random.Random) -> Episode:
    by_action = defaultdict(list)
    for sample in source.samples:
        by_action[sample.about].append(sample)
    if source.name == "sgd":
        # It has paraphrases of each action, which only its own offers keep apart.
        names = rng.choice(source.offers)[:7]
    else:
        # Neighbours in a catalog are the most alike.
        asked = [name for name in source.actions if name in by_action]
        count = {"tldr": 20, "seal-tools": 16}.get(source.name, 10)
        start = rng.randrange(len(asked) - count)
        names = asked[start : start + count]
    samples = [sample for name in names for sample in by_action[name]]
    samples = rng.sample(samples, min(len(samples), MESSAGES - 2)) + _unrelated(own, 2, rng)
    most = rng.choice([0, 2, 5] if source.name != "metatool" else [0, 1])
    return Episode([_with_some_examples(source.actions[n], most, rng) for n in names], samples)


def _short_values(sources: Sequence[Source]) -> list[tuple[Parameter, str]]:
    return [
        (parameter, value)
        for source in sources
        for sample in source.samples
        if sample.kind == "request" and sample.about in source.actions
        for parameter in source.actions[sample.about].parameters
        if not parameter.members and isinstance(value := sample.values.get(parameter.name), str)
        if value.count(" ") < 3
    ]


def _lend(
    action: Action,
    samples: list[Sample],
    values: Sequence[tuple[Parameter, str]],
    rng: random.Random,
) -> Action:
    """Give the action parameters of unrelated actions, and some of its requests their values."""
    for parameter, value in rng.sample(values, rng.randint(1, 3)):
        declared = " ".join(f"{p.name} {p.description}" for p in action.parameters).lower()
        if any(word in declared for word in words_of(parameter.name).split()):
            continue
        parameters = [*action.parameters, replace(parameter, required=rng.random() < 0.3)]
        action = replace(action, parameters=tuple(parameters))
        for index, sample in enumerate(samples):
            can_take = sample.kind != "two" and not sample.ends_in_text
            if sample.about == action.name and can_take and rng.random() < 0.55:
                samples[index] = with_value(sample, parameter.name, value, rng)
    return action


@dataclass(frozen=True)
class _Stock:
    """What episodes borrow from other catalogs."""

    far: Sequence[Source]
    values: Sequence[tuple[Parameter, str]]
    texts: Sequence[tuple[Parameter, str]]


def _free_texts(sources: Sequence[Source]) -> list[tuple[Parameter, str]]:
    return [
        (parameter, value.rstrip(".!?"))
        for source in sources
        for sample in source.samples
        if sample.kind == "request"
        for parameter in source.actions[sample.about].parameters
        if parameter.name in ("reason", "note", "comment", "message", "title", "text")
        if isinstance(value := sample.values.get(parameter.name), str)
        if 2 <= value.count(" ") <= 9
    ]


def _lend_text(action: Action, samples: list[Sample], stock: _Stock, rng: random.Random) -> Action:
    """Give the action a reason or a note, and drop its requests that may seem to state one."""
    parameter = rng.choice(stock.texts)[0]
    can_take = action.effect is not Effect.READ and not any(map(is_prose, action.parameters))
    if not can_take or parameter.name not in ("reason", "note", "comment"):
        return action
    samples[:] = [
        sample
        for sample in samples
        if sample.about != action.name
        or (sample.text.count(" ") < 8 and not CLAUSE_BREAK.search(sample.text))
    ]
    return replace(action, parameters=(*action.parameters, replace(parameter, required=False)))


def _briefly_described(action: Action) -> Action:
    return replace(action, description=re.split(r"(?<=\w\w)\. |; ", action.description)[0])


def _outsiders(source: Source, run: Sequence[Action], rng: random.Random) -> list[Action]:
    """The other actions that have most words in common with these, give or take."""

    def words(action: Action) -> set[str]:
        return {word for word in stems(f"{action.name} {action.description}") if len(word) > 3}

    used = set().union(*map(words, run))
    others = [action for action in source.actions.values() if action not in run]
    others.sort(key=lambda action: -len(words(action) & used) - 2 * rng.random())
    return others[:OUTSIDERS]


def _own_episodes(source: Source, stock: _Stock, rng: random.Random) -> Iterator[Episode]:
    """Runs of neighbours with all their messages: encoding an action costs as five messages do."""
    drawn = rng.sample(stock.values, 500)
    names = [value for _, value in drawn if IDENTIFIER.fullmatch(value)]
    fields = [(p.name, value) for p, value in drawn if IDENTIFIER.fullmatch(value)][:20]
    material = Material(source.samples, [text for _, text in rng.sample(stock.texts, 60)], fields)
    ordered = list(source.actions.values())
    turn = rng.randrange(len(ordered))
    ordered = ordered[turn:] + ordered[:turn]
    parts = min(max(1, round(len(source.samples) / MESSAGES)), len(ordered))
    for part in range(parts):
        run = ordered[part * len(ordered) // parts : (part + 1) * len(ordered) // parts]
        samples = [s for s in source.samples if any(s.about == action.name for action in run)]
        samples = [vary(s, source.actions, source.samples, names, rng) for s in samples]
        is_brief = rng.random() < 0.3
        actions = {}
        for action in [*run, *_outsiders(source, run, rng)]:
            own = [s for s in samples if s.about == action.name and s.kind == "request"]
            if (short := [s for s in own if len(s.text) < 55]) and rng.random() < 0.15:
                samples.remove(example := rng.choice(short))
                action = replace(action, examples=(*action.examples[1:], example.text))
            if own and rng.random() < 0.1:
                action = _lend(action, samples, stock.values, rng)
            elif own and rng.random() < 0.2 and not source.is_real:
                action = _lend_text(action, samples, stock, rng)
            action = _briefly_described(action) if is_brief else action
            actions[action.name] = _with_some_examples(action, 5, rng)
        share = 0.4 if source.is_real else 1
        samples = [
            retell(s, actions[s.about], material, rng) if rng.random() < share else s
            for s in samples
        ]
        for action in run:
            if rng.random() < NARROWED:
                actions[action.name], samples = narrowed(actions[action.name], samples, rng)
        yield Episode(list(actions.values()), samples + _unrelated(stock.far, 1, rng))


def _twin_episodes(source: Source, rng: random.Random) -> Iterator[Episode]:
    """Runs of neighbours, whose examples and requests are dealt anew."""
    names = list(source.actions)
    turn = rng.randrange(len(names))
    names = names[turn:] + names[:turn]
    for part in (names[: len(names) // 2], names[len(names) // 2 :]):
        actions, samples = [], []
        usual = rng.choice([0, 1, 2, 3, 4, 5, 5, 5])
        for action in map(source.actions.__getitem__, part):
            own = [s for s in source.samples if s.about == action.name]
            texts = [*action.examples, *(s.text for s in own if s.kind == "request")]
            examples = rng.sample(texts, min(len(texts), usual))
            if not action.parameters:  # An example's values have no marks.
                own += [Sample(example, action.name, "request") for example in action.examples]
            samples += [sample for sample in own if sample.text not in examples]
            actions.append(_with_some_examples(replace(action, examples=tuple(examples)), 5, rng))
        samples = rng.sample(samples, min(len(samples), MESSAGES + 6))
        yield Episode(actions, [vary(s, source.actions, source.samples, (), rng) for s in samples])


def episodes(own: Sequence[Source], public: Sequence[Source], seed: int) -> list[Episode]:
    """One pass over our own catalogs, with a share of the public sets, shuffled."""
    rng = random.Random(seed)
    far = [source for source in public if source.name in {"sgd", "banking77", "metatool"}]
    values = _short_values([*own, *(source for source in public if source.name == "seal-tools")])
    stock = _Stock(far, values, _free_texts(own))
    made: list[Episode] = []
    for source in own:
        for _ in range(REAL_PASSES if source.is_real else 1):
            made += (
                _twin_episodes(source, rng) if source.twins else _own_episodes(source, stock, rng)
            )
    hundreds = len(made) / 100
    for source in public:
        count = round(PUBLIC[source.name] * hundreds)
        made += [public_episode(source, own, rng) for _ in range(count)]
    rng.shuffle(made)
    return made
