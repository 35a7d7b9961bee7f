"""The base model in PyTorch, frozen, with the low-rank difference that we train."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from routing.classifiers.local.inputs import SHAPES, VOICES, Array, Tokens
from routing.classifiers.local.merge import TYPES, named_weights

WIDTH = 384
LAYERS = 6
HEADS = 12
SCALE = (WIDTH // HEADS) ** -0.5
RANK = 32
ROW_TOKENS = 64
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
"""Without the processor's help, half precision is far slower than full."""
PROJECTIONS = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)

Weights = dict[str, Tensor]


def dropped(states: Tensor, share: float, random: torch.Generator | None) -> Tensor:
    """Dropout, from a generator of the caller's so that threads don't disturb each other."""
    if random is None:
        return states
    noise = torch.empty(states.numel() // 8, dtype=torch.int64)
    draws = noise.random_(-(2**63), None, generator=random).view(torch.uint8).view(states.shape)
    return states * ((draws >= round(share * 256)).to(states.dtype) / (1 - share))


class _Linear(nn.Module):
    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        self.name = name
        self.frozen = base[f"{name}.weight"].to(PRECISION)
        inputs, outputs = self.frozen.shape
        self.bias = nn.Parameter(base[f"{name}.bias"])
        self.down = nn.Parameter(torch.randn(inputs, RANK) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(RANK, outputs))

    def forward(self, states: Tensor) -> Tensor:
        change = torch.addmm(
            self.bias.to(PRECISION), states @ self.down.to(PRECISION), self.up.to(PRECISION)
        )
        return torch.addmm(change, states, self.frozen)

    def export(self) -> Weights:
        named = {"bias": self.bias, "weight.down": self.down, "weight.up": self.up}
        return {f"{self.name}.{part}": weight for part, weight in named.items()}


class _Norm(nn.Module):
    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        self.name = name
        self.weight = nn.Parameter(base[f"{name}.weight"])
        self.bias = nn.Parameter(base[f"{name}.bias"])

    def forward(self, states: Tensor) -> Tensor:
        return functional.layer_norm(states, (WIDTH,), self.weight, self.bias, 1e-12)

    def export(self) -> Weights:
        return {f"{self.name}.weight": self.weight, f"{self.name}.bias": self.bias}


class _Layer(nn.Module):
    def __init__(self, base: Weights, name: str) -> None:
        super().__init__()
        self.linears = nn.ModuleList(_Linear(base, f"{name}.{part}") for part in PROJECTIONS)
        self.first = _Norm(base, f"{name}.attention.output.LayerNorm")
        self.second = _Norm(base, f"{name}.output.LayerNorm")

    def forward(self, states: Tensor, mask: Tensor, random: torch.Generator | None) -> Tensor:
        *attention, mix, widen, narrow = self.linears
        shape = (len(mask), -1, HEADS, WIDTH // HEADS)
        query, key, value = (each(states).view(shape).transpose(1, 2) for each in attention)
        # At these lengths PyTorch's fused attention is several times slower on a CPU.
        seen = torch.add(mask, query @ key.transpose(2, 3), alpha=SCALE).softmax(-1) @ value
        seen = mix(seen.transpose(1, 2).reshape(-1, WIDTH))
        states = self.first(states + dropped(seen, 0.1, random))
        return self.second(states + dropped(narrow(functional.gelu(widen(states))), 0.1, random))


def _pack(lengths: Sequence[int]) -> tuple[list[int], int, int]:
    """Fit texts into rows, so that little is padding: their starts, the rows, a row's length."""
    width = max(ROW_TOKENS, -(-max(lengths) // 16) * 16)
    used: list[int] = []
    starts = [0] * len(lengths)
    for text in sorted(range(len(lengths)), key=lambda n: -lengths[n]):
        row = next((n for n, full in enumerate(used) if full + lengths[text] <= width), len(used))
        if row == len(used):
            used.append(0)
        starts[text] = row * width + used[row]
        used[row] += lengths[text]
    return starts, len(used), width


def _traits_of_types() -> Tensor:
    """A token type's embedding is the sum of those of its shape, spacing, quoting and voice."""
    code = torch.arange(SHAPES * VOICES)
    traits = torch.stack([code % 6, 6 + code // 6 % 2, 8 + code // 12 % 2, 10 + code // SHAPES])
    return 0.2 * functional.one_hot(traits).sum(0)


class Encoder(nn.Module):
    def __init__(self, graph: Path) -> None:
        super().__init__()
        base = {
            name: torch.tensor(numpy_helper.to_array(tensor))
            for name, tensor in named_weights(onnx.load(graph)).items()
        }
        self.words = base["embeddings.word_embeddings.weight"]
        self.positions = base["embeddings.position_embeddings.weight"]
        self.plain = base[TYPES][0]
        self.traits = nn.Parameter(torch.zeros(6 + 2 + 2 + VOICES, WIDTH))
        self.norm = _Norm(base, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(_Layer(base, f"encoder.layer.{n}") for n in range(LAYERS))

    def _types(self) -> Tensor:
        return self.plain + _traits_of_types() @ self.traits

    def freeze(self, layers: int) -> None:
        """Leave the lowest layers as they are, which saves their share of the backward pass."""
        if layers:
            self.traits.requires_grad_(False)
            for module in (self.norm, *self.layers[:layers]):
                module.requires_grad_(False)

    def forward(
        self, texts: Sequence[Tokens], random: torch.Generator | None
    ) -> tuple[Tensor, list[Array]]:
        """Every token's state, and for each text the rows that are its own."""
        starts, rows, width = _pack([len(text) for text in texts])
        places = [start + np.arange(len(text)) for start, text in zip(starts, texts, strict=True)]
        inputs = np.zeros((4, rows * width), dtype=np.int64)
        for number, (text, place) in enumerate(zip(texts, places, strict=True), 1):
            inputs[:3, place] = text.ids, text.types, np.arange(len(text))
            inputs[3, place] = number
        ids, types, positions, owners = torch.from_numpy(inputs)
        apart = owners.view(rows, 1, width, 1) != owners.view(rows, 1, 1, width)
        mask = apart.to(PRECISION) * -1e4
        states = self.words[ids] + self.positions[positions]
        states = self.norm(states + functional.embedding(types, self._types())).to(PRECISION)
        states = dropped(states, 0.1, random)
        for layer in self.layers:
            states = layer(states, mask, random)
        return states.float(), places

    def _named(self) -> Weights:
        parts = [module for module in self.modules() if isinstance(module, _Linear | _Norm)]
        return {name: weight for part in parts for name, weight in part.export().items()}

    def export(self, path: Path) -> None:
        weights = {TYPES: self._types(), **self._named()}
        np.savez(path, **{name: w.detach().half().numpy() for name, w in weights.items()})

    @torch.no_grad()
    def restore(self, path: Path) -> None:
        """Take up the weights that `export` wrote."""
        with np.load(path) as file:
            saved = {name: torch.tensor(file[name]).float() for name in file}
        for name, weight in self._named().items():
            weight.copy_(saved[name])
        self.traits.copy_(torch.linalg.pinv(_traits_of_types()) @ (saved[TYPES] - self.plain))
