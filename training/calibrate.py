"""Fit the ranking and the confidence to the finished model, on catalogs it never saw."""

import json
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from routing.actions.model import Action, Effect
from routing.actions.parameters import Kind
from routing.classifiers.local.calibration import Calibration
from routing.classifiers.local.engine import Engine
from routing.classifiers.local.features import Assessment, Features, action_features, assessed
from routing.classifiers.local.install import install
from routing.policy.rules import Rules
from training.episodes import Episode, Source, public_episode
from training.samples import Sample

PUBLIC_EPISODES = 5
MOST_OF_A_SET = 400
PENALTY = 1.0
WRONG_READS = 0.003
"""The share of messages on which a read may run wrongly."""


@dataclass(frozen=True)
class Seen:
    """A message, and what the networks made of it."""

    sample: Sample
    meant: str | None
    """The action that it asks for, if that was on offer."""
    assessment: Assessment


@dataclass(frozen=True)
class Trial:
    action_features: Features
    argument_features: Features
    outcome: int
    """0 if the best candidate was meant, 1 if another action was, 2 if none was."""
    exact: bool
    action: Action


def _bare(value: object) -> str:
    return str(value or "").lstrip("@#").rstrip(".!?")


def _has_arguments(assessment: Assessment, sample: Sample) -> bool:
    for parameter, option in assessment.decoded.options.items():
        meant, found = sample.values.get(parameter.name), option.value
        if parameter.kind is Kind.SET:
            same = set(meant or ()) == set(found or ())
        else:
            same = _bare(meant) == _bare(found)
        if not same:
            return False
    return True


def _whole(sources: Iterable[Source]) -> Iterator[Episode]:
    return (Episode(list(source.actions.values()), source.samples) for source in sources)


def _public(public: Sequence[Source], own: Sequence[Source], seed: int) -> Iterator[Episode]:
    rng = random.Random(seed)
    for source in public:
        for _ in range(PUBLIC_EPISODES):
            episode = public_episode(source, own, rng)
            yield Episode(episode.actions[2:], episode.samples)  # Two are withheld.


def _sampled(sources: Iterable[Source], seed: int) -> Iterator[Episode]:
    """Sets with all their examples. The drawn episodes have few, so these show what more give."""
    for source in sources:
        if any(action.examples for action in source.actions.values()):
            asked = [sample for sample in source.samples if sample.about in source.actions]
            some = random.Random(seed).sample(asked, min(len(asked), MOST_OF_A_SET))
            yield Episode(list(source.actions.values()), some)


def see(engine: Engine, episodes: Iterable[Episode]) -> Iterator[Seen]:
    for episode in episodes:
        names = {action.name for action in episode.actions}
        for sample in episode.samples:
            meant = sample.about if sample.kind == "request" and sample.about in names else None
            yield Seen(sample, meant, engine.assess(sample.text, tuple(episode.actions)))


def _trial(seen: Seen, ranking: Mapping[str, float]) -> Trial:
    score = Calibration(ranking, {}, {}).score
    candidates = [replace(c, score=score(c.ranking_features)) for c in seen.assessment.candidates]
    assessment = assessed(seen.assessment.message, candidates)
    best = assessment.action
    outcome = int(best.name != seen.meant) if seen.meant else 2
    exact = outcome == 0 and _has_arguments(assessment, seen.sample)
    return Trial(action_features(assessment), assessment.argument_features, outcome, exact, best)


def _minimise(
    logits: Callable[[torch.Tensor], torch.Tensor], labels: Sequence[int], *shape: int
) -> torch.Tensor:
    """The weights, of this shape, whose logits best predict the labels."""
    weights = torch.zeros(shape, dtype=torch.double, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = functional.cross_entropy(logits(weights), torch.tensor(labels), reduction="sum")
        total = total + PENALTY * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach().round(decimals=4)


def _table(features: Sequence[Features]) -> torch.Tensor:
    return torch.tensor([[float(value) for value in each.values()] for each in features]).double()


def _regression(features: Sequence[Features], labels: Sequence[int]) -> dict[str, list[float]]:
    weights = _minimise(_table(features).matmul, labels, len(features[0]), max(labels) + 1)
    return dict(zip(features[0], weights.tolist(), strict=True))


def _ranking(messages: Iterable[Seen]) -> dict[str, float]:
    """Fitted on the requests whose action is on the shortlist."""
    shortlists, labels = [], []
    for seen in messages:
        names = [candidate.action.name for candidate in seen.assessment.candidates]
        if seen.meant in names:
            shortlists.append([each.ranking_features for each in seen.assessment.candidates])
            labels.append(names.index(seen.meant))
    inputs = pad_sequence([_table(each) for each in shortlists], batch_first=True)
    absent = torch.arange(inputs.shape[1]) >= torch.tensor([[len(each)] for each in shortlists])
    signs = list(shortlists[0][0])
    weights = _minimise(lambda each: inputs @ each - 1e4 * absent, labels, len(signs))
    return dict(zip(signs, weights.tolist(), strict=True))


def _calls(calibration: Calibration, tried: Sequence[Trial]) -> list[tuple[float, bool]]:
    """Each trial's confidence, and whether its call was exact."""
    calls = []
    for trial in tried:
        effect = trial.action.effect
        of_action = calibration.action(trial.action_features, effect)[0]
        of_arguments = calibration.arguments(trial.argument_features, effect)
        calls.append((min(of_action, of_arguments if trial.action.parameters else 1), trial.exact))
    return calls


def _wrong_reads(calibration: Calibration, tried: Sequence[Trial]) -> int:
    reads = [
        t for t in tried if t.action.effect is Effect.READ and not t.argument_features["missing"]
    ]
    return sum(level >= Rules.min_confidence and not ok for level, ok in _calls(calibration, reads))


def fitted(
    ranking: Mapping[str, float], own: Sequence[Trial], public: Sequence[Trial]
) -> Calibration:
    tried = [*own, *public]
    read = [trial for trial in tried if trial.outcome == 0 and trial.action.parameters]
    calibration = Calibration(
        ranking,
        _regression([t.action_features for t in tried], [t.outcome for t in tried]),
        _regression([t.argument_features for t in read], [1 - t.exact for t in read]),
    )
    while _wrong_reads(calibration, own) > WRONG_READS * len(own):
        calibration = replace(calibration, read_margin=round(calibration.read_margin + 0.05, 2))
    return calibration


def _report(calibration: Calibration, tried: Sequence[Trial]) -> None:
    requests = [trial for trial in tried if trial.outcome < 2]
    print(
        f"{len(tried)} held-out messages, {len(requests)} requests:",
        f"action {sum(t.outcome == 0 for t in requests) / len(requests):.1%},",
        f"exact {sum(t.exact for t in requests) / len(requests):.1%}",
    )
    for level in (0.8, 0.9, 0.95, 0.98, 0.99):
        kept = [exact for confidence, exact in _calls(calibration, tried) if confidence >= level]
        print(f"from {level:g}: {sum(kept)} of {len(kept)} calls exact")


def calibrate(
    base: Path, weights: Path, own: Sequence[Source], public: Sequence[Source], seed: int
) -> None:
    """Write `calibration.json`, from the merged and quantised model as users run it."""
    path = weights / "calibration.json"
    path.write_text(json.dumps(asdict(Calibration({}, {}, {}))))
    with tempfile.TemporaryDirectory() as cache:
        engine = Engine(install(Path(cache), base, weights), weights)
        of_own = list(see(engine, _whole(own)))
        drawn = list(see(engine, _public(public, own, seed)))
        ranking = _ranking([*of_own, *drawn, *see(engine, _sampled(public, seed))])
    tried = [[_trial(seen, ranking) for seen in each] for each in (of_own, drawn)]
    calibration = fitted(ranking, *tried)
    path.write_text(json.dumps(asdict(calibration), indent=1) + "\n")
    _report(calibration, [*tried[0], *tried[1]])
