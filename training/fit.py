"""The training loop. Two threads each take an episode; the result doesn't depend on their pace."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

import torch
from torch import Tensor

from routing.classifiers.local.base import GRAPH, TOKENIZER
from routing.classifiers.local.inputs import Reader
from training.encoder import Encoder
from training.episodes import Episode, Source, episodes
from training.losses import Model

THREADS = 2
ENCODER_RATE = 8e-4
HEAD_RATE = 1.5e-3
REPORT_STEPS = 50


def _stream(own: Sequence[Source], public: Sequence[Source], seed: int) -> Iterator[Episode]:
    for epoch in count():
        yield from episodes(own, public, seed * 1000 + epoch)


def _pace(step: int, steps: int) -> float:
    return min((step + 1) / 40, 1.0, (steps - step) / (0.7 * steps))


def fit(
    base: Path, own: Sequence[Source], public: Sequence[Source], steps: int, seed: int
) -> Model:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    model = Model(Encoder(base / GRAPH), Reader(base / TOKENIZER))
    weights = list(model.parameters())
    groups = [
        {"params": model.encoder.parameters(), "lr": ENCODER_RATE, "weight_decay": 0.0},
        {"params": model.head.parameters(), "lr": HEAD_RATE, "weight_decay": 0.05},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _pace(step, steps))

    def learn(numbered: tuple[int, Episode]) -> tuple[dict[str, float], Sequence[Tensor]]:
        number, episode = numbered
        losses = model(episode, torch.Generator().manual_seed(seed * 10**6 + number))
        gradients = torch.autograd.grad(sum(losses.values()), weights)
        return {name: loss.item() for name, loss in losses.items()}, gradients

    stream = enumerate(_stream(own, public, seed))
    totals: Counter[str] = Counter()
    started = time.monotonic()
    with ThreadPoolExecutor(THREADS, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        for step in range(1, steps + 1):
            losses, gradients = zip(*pool.map(learn, islice(stream, THREADS)), strict=True)
            for weight, *parts in zip(weights, *gradients, strict=True):
                weight.grad = (sum(parts) / THREADS).contiguous()
            torch.nn.utils.clip_grad_norm_(weights, 2.0)
            optimiser.step()
            schedule.step()
            for each in losses:
                totals.update(each)
            if step % REPORT_STEPS == 0:
                means = (f"{n} {total / REPORT_STEPS / THREADS:.3f}" for n, total in totals.items())
                print(f"step {step}, {time.monotonic() - started:.0f} s:", *means, flush=True)
                totals.clear()
    return model
