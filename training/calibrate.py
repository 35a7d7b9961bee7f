"""Fit the confidence to how often the finished model is right on catalogs it never saw."""

import json
import random
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.nn import functional

from bot.evaluation.measures import supported_threshold
from routing.actions.parameters import Kind
from routing.classifiers.local.calibration import Calibration, Signs
from routing.classifiers.local.engine import Engine, Look
from routing.classifiers.local.install import install
from training.episodes import Episode, Source, public_episode
from training.variety import Sample

PUBLIC_EPISODES = 5
PENALTY = 1.0


@dataclass(frozen=True)
class Trial:
    action_signs: Signs
    argument_signs: Signs
    outcome: int
    """0 if the best candidate was meant, 1 if another action was, 2 if none was."""
    exact: bool
    has_parameters: bool


def _has_arguments(look: Look, sample: Sample) -> bool:
    for parameter, option in look.decoded.options.items():
        meant, found = sample.values.get(parameter.name), option.value
        if parameter.kind is Kind.SET:
            same = set(meant or ()) == set(found or ())
        else:
            same = str(meant or "").lstrip("@#") == str(found or "").lstrip("@#")
        if not same:
            return False
    return True


def _tests(own: Sequence[Source], public: Sequence[Source], seed: int) -> Iterator[Episode]:
    rng = random.Random(seed)
    for source in own:
        yield Episode(list(source.actions.values()), source.samples)
    for source in public:
        for _ in range(PUBLIC_EPISODES):
            episode = public_episode(source, own, rng)
            yield Episode(episode.actions[2:], episode.samples)  # Two are withheld.


def trials(engine: Engine, episodes: Iterator[Episode]) -> Iterator[Trial]:
    for episode in episodes:
        names = {action.name for action in episode.actions}
        for sample in episode.samples:
            look = engine.look(sample.text, tuple(episode.actions))
            best = look.candidates[0]
            asked = sample.kind == "request" and sample.about in names
            outcome = int(best.name != sample.about) if asked else 2
            exact = outcome == 0 and _has_arguments(look, sample)
            yield Trial(
                look.action_signs, look.argument_signs, outcome, exact, bool(best.parameters)
            )


def _regression(signs: Sequence[Signs], labels: Sequence[int]) -> dict[str, list[float]]:
    inputs = torch.tensor([[float(value) for value in each.values()] for each in signs]).double()
    weights = torch.zeros(inputs.shape[1], max(labels) + 1, dtype=torch.double, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = functional.cross_entropy(inputs @ weights, torch.tensor(labels), reduction="sum")
        total = total + PENALTY * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return dict(zip(signs[0], weights.detach().round(decimals=4).tolist(), strict=True))


def _confidence(calibration: Calibration, trial: Trial) -> float:
    of_action = calibration.action(trial.action_signs)[0]
    return min(
        of_action, calibration.arguments(trial.argument_signs) if trial.has_parameters else 1
    )


def calibrate(
    base: Path, weights: Path, own: Sequence[Source], public: Sequence[Source], seed: int
) -> None:
    """Write `calibration.json`, from the merged and quantised model as users run it."""
    path = weights / "calibration.json"
    path.write_text("{}")
    with tempfile.TemporaryDirectory() as cache:
        engine = Engine(install(Path(cache), base, weights), weights)
        tried = list(trials(engine, _tests(own, public, seed)))
    read = [trial for trial in tried if trial.outcome == 0 and trial.has_parameters]
    fitted = {
        "action": _regression([t.action_signs for t in tried], [t.outcome for t in tried]),
        "arguments": _regression([t.argument_signs for t in read], [1 - t.exact for t in read]),
    }
    path.write_text(json.dumps(fitted))
    calibration = Calibration(path)
    calls = [(_confidence(calibration, trial), trial.exact) for trial in tried]
    never = 1.01
    auto = supported_threshold(calls, 0.99) or never
    path.write_text(json.dumps({**fitted, "auto_confidence": auto}, indent=1) + "\n")
    requests = [trial for trial in tried if trial.outcome < 2]
    print(
        f"{len(tried)} held-out messages, {len(requests)} requests:",
        f"action {sum(t.outcome == 0 for t in requests) / len(requests):.1%},",
        f"exact {sum(t.exact for t in requests) / len(requests):.1%}",
    )
    for level in (0.8, 0.9, 0.95, auto):
        kept = [exact for confidence, exact in calls if confidence >= level]
        print(f"from {level:.2f}: {sum(kept)} of {len(kept)} calls exact")
