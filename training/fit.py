"""The training loop. The result depends neither on its threads nor on its being interrupted."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import torch
from torch import Tensor

from routing.classifiers.local.base import GRAPH, TOKENIZER
from routing.classifiers.local.inputs import Reader
from training.encoder import Encoder
from training.episodes import Episode, Source, episodes
from training.losses import Model

EPISODES_A_STEP = 2
ENCODER_RATE = 8e-4
HEAD_RATE = 1.5e-3
WARM_UP_STEPS = 40
CHECKPOINT_STEPS = 25


@dataclass(frozen=True)
class Plan:
    steps: int
    seed: int
    start: Path | None
    """A folder of weights to continue from, in place of the base model and a random head."""
    rate: float
    """A factor on the learning rates."""
    frozen: int
    """How many of the encoder's lowest layers stay as they are."""
    threads: int
    checkpoint: Path | None


def _stream(own: Sequence[Source], public: Sequence[Source], seed: int) -> Iterator[Episode]:
    for epoch in count():
        yield from episodes(own, public, seed * 1000 + epoch)


def _pace(step: int, steps: int) -> float:
    return min(step / WARM_UP_STEPS, 1.0, (steps + 1 - step) / (0.7 * steps))


def restored(base: Path, weights: Path | None) -> Model:
    """The model with the weights in this folder, or else untrained."""
    model = Model(Encoder(base / GRAPH), Reader(base / TOKENIZER))
    if weights:
        model.encoder.restore(weights / "encoder.npz")
        model.head.restore(weights / "head.onnx")
    return model


def _resume(path: Path | None, model: Model, optimiser: torch.optim.Optimizer) -> int:
    """Return how many steps were already taken."""
    if path is None or not path.exists():
        return 0
    saved = torch.load(path)
    model.load_state_dict(saved["model"])
    optimiser.load_state_dict(saved["optimiser"])
    print(f"Resuming after step {saved['step']}.", flush=True)
    return saved["step"]


def _save(path: Path, model: Model, optimiser: torch.optim.Optimizer, step: int) -> None:
    partial = path.with_suffix(".partial")
    state = {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "step": step}
    torch.save(state, partial)
    partial.replace(path)


def fit(base: Path, own: Sequence[Source], public: Sequence[Source], plan: Plan) -> Model:
    torch.set_num_threads(1)
    torch.manual_seed(plan.seed)
    model = restored(base, plan.start)
    model.encoder.freeze(plan.frozen)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    groups = [
        {"params": model.encoder.parameters(), "peak": ENCODER_RATE, "weight_decay": 0.0},
        {"params": model.head.parameters(), "peak": HEAD_RATE, "weight_decay": 0.05},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    done = _resume(plan.checkpoint, model, optimiser)

    def learn(numbered: tuple[int, Episode]) -> tuple[dict[str, float], Sequence[Tensor]]:
        number, episode = numbered
        losses = model(episode, torch.Generator().manual_seed(plan.seed * 10**6 + number))
        gradients = torch.autograd.grad(sum(losses.values()), weights)
        return {name: loss.item() for name, loss in losses.items()}, gradients

    stream = islice(enumerate(_stream(own, public, plan.seed)), done * EPISODES_A_STEP, None)
    totals: Counter[str] = Counter()
    started = time.monotonic()
    with ThreadPoolExecutor(plan.threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        for step in range(done + 1, plan.steps + 1):
            losses, gradients = zip(*pool.map(learn, islice(stream, EPISODES_A_STEP)), strict=True)
            for weight, *parts in zip(weights, *gradients, strict=True):
                weight.grad = (sum(parts) / EPISODES_A_STEP).contiguous()
            torch.nn.utils.clip_grad_norm_(weights, 2.0)
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * plan.rate * _pace(step, plan.steps)
            optimiser.step()
            for each in losses:
                totals.update(each)
            if step % CHECKPOINT_STEPS == 0:
                seen = CHECKPOINT_STEPS * EPISODES_A_STEP
                means = (f"{name} {total / seen:.3f}" for name, total in totals.items())
                spent = f"{time.monotonic() - started:.0f} s ({time.process_time():.0f} s of CPU)"
                print(f"step {step}, {spent}:", *means, flush=True)
                totals.clear()
                if plan.checkpoint:
                    _save(plan.checkpoint, model, optimiser, step)
    return model
