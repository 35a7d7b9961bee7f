"""The head: a small transformer over a message's tokens and the texts that one action declares.

The encoder reads each side alone, so an action is encoded once and kept. The head is told how
alike every token and every declared text are, which carries over to catalogs that it never saw.
"""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from routing.classifiers.local.inputs import KEYS, SHAPES, TextRole
from routing.interpretation.questions import WHY_QUESTION
from training.encoder import WIDTH, dropped
from training.likeness import GROUPS, LIKENESSES, SUMMARIES, Batch, Pairs, compare, pick, pool, unit

SIZE = 160
HEADS = 4
LAYERS = 2
REACH = 6
KINDS = list(WHY_QUESTION.options or ())
INPUTS = Batch._fields
OUTPUTS = ("rank", "kind", "bounds", "owner", "slot")


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(SIZE) for _ in range(2))
        self.attend = nn.Linear(SIZE, 3 * SIZE)
        self.mix = nn.Linear(SIZE, SIZE)
        self.widen = nn.Linear(SIZE, 2 * SIZE)
        self.narrow = nn.Linear(2 * SIZE, SIZE)

    def forward(self, nodes: Tensor, bias: Tensor, random: torch.Generator | None) -> Tensor:
        pairs, count, _ = nodes.shape
        parts = self.attend(self.norms[0](nodes)).view(pairs, count, 3, HEADS, SIZE // HEADS)
        query, key, value = parts.permute(2, 0, 3, 1, 4).unbind(0)
        weights = (query @ key.transpose(2, 3) * (SIZE // HEADS) ** -0.5 + bias).softmax(-1)
        seen = (weights @ value).transpose(1, 2).reshape(pairs, count, SIZE)
        nodes = nodes + dropped(self.mix(seen), 0.1, random)
        change = self.narrow(functional.relu(self.widen(self.norms[1](nodes))))
        return nodes + dropped(change, 0.1, random)


class _Cues(nn.Module):
    """A value is often told by the words beside it: in "port 80", "port" is like the parameter."""

    def __init__(self) -> None:
        super().__init__()
        self.strength = nn.Linear(LIKENESSES, HEADS)
        self.look = nn.Linear(SIZE, 2 * HEADS * 16)
        self.distance = nn.Embedding(2 * REACH + 1, HEADS)
        self.trust = nn.Linear(SIZE, HEADS)
        self.score = nn.Linear(HEADS, 3, bias=False)
        with torch.no_grad():
            self.strength.weight.fill_(0.5)
            self.score.weight.fill_(1.0)
            # At first the heads look one, two and three words back, and one ahead.
            away = torch.arange(-REACH, REACH + 1)[:, None] - torch.tensor([1, 2, 3, -1])
            self.distance.weight.copy_(-0.5 * away.abs())

    def forward(
        self, tokens: Tensor, likeness: Tensor, roles: Tensor, present: Tensor, words: Tensor
    ) -> Tensor:
        places = ((words[..., -1] - 1) % 12 < 6).long().cumsum(1)
        steps = (places[:, :, None] - places[:, None]).clamp(-REACH, REACH) + REACH
        parts = self.look(tokens).view(tokens.shape[0], -1, 2, HEADS, 16)
        query, key = parts.permute(2, 0, 3, 1, 4).unbind(0)
        logits = query @ key.transpose(2, 3) / 4 + 3 * self.distance(steps).permute(0, 3, 1, 2)
        weights = (logits - 1e4 * (1 - present.transpose(1, 2))[:, None]).softmax(-1)
        # A cue counts for as much as it is more like this parameter than like the others.
        strength = self.strength(likeness).permute(0, 3, 1, 2).float()
        asked = (roles >= TextRole.TEXT).float()[:, None, None]
        usual = (strength * asked).sum(3, keepdim=True) / asked.sum(3, keepdim=True).clamp(min=1)
        cues = (weights @ (strength - 0.7 * usual)).permute(0, 3, 2, 1)
        return self.score(cues * self.trust(tokens).sigmoid()[:, None]).permute(0, 3, 1, 2).float()


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.token = nn.Linear(WIDTH, SIZE)
        self.item = nn.Linear(WIDTH, SIZE)
        self.parent = nn.Linear(SIZE, SIZE, bias=False)
        self.shapes = nn.Embedding(SHAPES + 1, SIZE)
        self.roles = nn.Embedding(2 * (len(TextRole) + 1), SIZE)
        self.token_likeness = nn.Linear(GROUPS * LIKENESSES, SIZE)
        self.item_likeness = nn.Linear(SUMMARIES, SIZE)
        self.whole = nn.Linear(GROUPS * SUMMARIES + 1, SIZE)
        self.attraction = nn.Linear(LIKENESSES, HEADS)
        self.distance = nn.Embedding(2 * REACH + 1, HEADS)
        self.kinship = nn.Parameter(torch.full((HEADS, 1, 1), 2.0))
        self.blocks = nn.ModuleList(_Block() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(SIZE)
        self.verdict = nn.Sequential(
            nn.Linear(2 * SIZE, SIZE), nn.ReLU(), nn.Linear(SIZE, 1 + len(KINDS))
        )
        self.queries = nn.Linear(SIZE, 3 * 64)
        self.keys = nn.Linear(SIZE, 3 * 64)
        self.direct = nn.Linear(LIKENESSES, 2)
        self.cues = _Cues()
        self.slot = nn.Sequential(nn.Linear(SIZE + 1, SIZE), nn.ReLU(), nn.Linear(SIZE, 3))
        for table in (self.shapes, self.roles):
            nn.init.normal_(table.weight, std=0.2)
        with torch.no_grad():
            self.attraction.weight.copy_(torch.linspace(0, 2, HEADS)[:, None])
            away = torch.arange(-REACH, REACH + 1).abs()[:, None]
            self.distance.weight.copy_((1 - away / 3) * torch.linspace(2, 0, HEADS))
            self.direct.weight.copy_(torch.tensor([[0.0], [1.0]]))

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """What is exported: one message against every action."""
        batch = Batch(*inputs)
        actions = torch.arange(batch.layout.shape[0])
        return self.judge(batch, (actions * 0, actions), None)

    def judge(
        self, batch: Batch, pairs: Pairs, random: torch.Generator | None
    ) -> tuple[Tensor, ...]:
        m, a = pairs
        pooled = pool(batch)
        alike = compare(batch, pooled, pairs)
        roles, required, parents = batch.layout.unbind(-1)
        tokens = self.token(dropped(unit(batch.message) * 12, 0.1, random))
        tokens = pick(tokens + self.shapes(batch.message_words[..., -1]), m)
        tokens = tokens + self.token_likeness(alike.of_tokens)
        whole = self.whole(alike.of_whole)
        tokens = torch.cat([tokens[:, :1] + whole[:, None], tokens[:, 1:]], 1)
        family = (parents[:, :, None] == torch.arange(roles.shape[1])).float()
        slots = self.item(dropped(pooled.items * 12, 0.2, random))
        slots = slots + self.roles(roles * 2 + required)
        slots = pick(slots + family @ self.parent(slots), a) + self.item_likeness(alike.of_items)

        roles, present = pick(roles, a), pick(pooled.present, m)
        bias = self._bias(alike.table, pick(family @ family.transpose(1, 2), a))
        absent = torch.cat([1 - present[..., 0], (roles == 0).float()], 1)
        bias = (bias - 1e4 * absent[:, None, None]).to(tokens.dtype)
        nodes = torch.cat([tokens, slots], 1)
        for block in self.blocks:
            nodes = block(nodes, bias, random)
        nodes = self.norm(nodes)
        tokens, slots = nodes[:, : tokens.shape[1]], nodes[:, tokens.shape[1] :]

        mean = (tokens * present).sum(1) / present.sum(1)
        verdict = self.verdict(torch.cat([tokens[:, 0] + whole, mean], -1)).float()
        rank = 2 * verdict[:, 0] + 15 * (alike.prior - 0.3)
        words = pick(batch.message_words, m)
        arguments = self._arguments(tokens, slots, alike.table, roles, present, words)
        return rank, verdict[:, 1:], *arguments

    def _bias(self, likeness: Tensor, kin: Tensor) -> Tensor:
        """Attention leans toward near tokens, alike texts, and a parameter's own members."""
        places = torch.arange(likeness.shape[1])
        steps = (places[:, None] - places).clamp(-REACH, REACH) + REACH
        near = self.distance(steps).permute(2, 0, 1).expand(likeness.shape[0], -1, -1, -1)
        alike = self.attraction(likeness).permute(0, 3, 1, 2).float()
        lower = torch.cat([alike.transpose(2, 3), kin[:, None].float() * self.kinship], 3)
        return torch.cat([torch.cat([near, alike], 3), lower], 2)

    def _arguments(
        self,
        tokens: Tensor,
        slots: Tensor,
        likeness: Tensor,
        roles: Tensor,
        present: Tensor,
        words: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For each item: where its value starts and ends, which tokens it owns, and its logits."""
        queries = self.queries(slots).view(slots.shape[0], -1, 3, 64).transpose(1, 2)
        keys = self.keys(tokens).view(tokens.shape[0], -1, 3, 64).permute(0, 2, 3, 1)
        scores = (queries @ keys).float() / 6
        scores = scores + self.cues(tokens, likeness, roles, present, words)
        for_values, for_members = self.direct(likeness).float().transpose(1, 2).unbind(-1)
        closed = ((roles == TextRole.MEMBER) | (roles == TextRole.FLAG)).float()[..., None]
        free = ((roles == TextRole.TEXT) | (roles == TextRole.NUMBER)).float()[..., None]
        claims = scores[:, 2] + closed * for_members + free * for_values - 3
        stray = (roles == TextRole.DESCRIPTION).float()[..., None]
        claims = claims - 1e4 * (1 - closed - free - stray)
        # Claims are weighed against that of the first item, to a token as mere wording.
        owner = torch.cat([claims[:, :1] * 0, claims[:, 1:]], 1).log_softmax(1)
        strongest = (owner - 1e4 * (1 - present.transpose(1, 2))).amax(2, keepdim=True)
        strongest = strongest.clamp(min=-12)
        slot = self.slot(torch.cat([slots, strongest / 4], -1)).float()
        # A member's logit, or a flag's for yes and for no, follows its best evidence.
        slot = slot + torch.cat([strongest * 0, strongest + 2, strongest + 2], -1)
        return scores[:, :2], owner, slot

    def export(self, path: Path) -> None:
        """Save as ONNX, with the larger weights at half precision."""
        example = (
            torch.randn(1, 7, WIDTH),
            torch.ones(1, 7, KEYS + 1, dtype=torch.int64),
            torch.randn(2, 9, WIDTH),
            torch.ones(2, 9, KEYS + 2, dtype=torch.int64),
            torch.ones(2, 5, 3, dtype=torch.int64),
        )
        axes = {name: {0: "actions", 1: f"{name}_length"} for name in INPUTS[2:]}
        axes |= {name: {1: "tokens"} for name in INPUTS[:2]}
        file = io.BytesIO()
        names = {"input_names": INPUTS, "output_names": OUTPUTS, "dynamic_axes": axes}
        torch.onnx.export(self, example, file, opset_version=17, dynamo=False, **names)
        model = onnx.load_from_string(file.getvalue())
        for tensor in model.graph.initializer:
            if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) > 1000:
                name, half = tensor.name, numpy_helper.to_array(tensor).astype(np.float16)
                tensor.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
                cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=1)
                model.graph.node.insert(0, cast)
        onnx.save(model, path)

    def restore(self, path: Path) -> None:
        """Take up the weights that `export` wrote. It names a matrix only by the node using it."""
        graph = onnx.load(path).graph
        saved = {
            tensor.name.removesuffix(".half"): torch.tensor(numpy_helper.to_array(tensor)).float()
            for tensor in graph.initializer
        }
        for node in graph.node:
            if node.op_type == "MatMul" and node.input[1] in saved:
                module = ".".join(node.name.split("/")[1:-1]).replace("slot.slot", "slot")
                saved[f"{module}.weight"] = saved[node.input[1]].T
        self.load_state_dict({name: saved[name] for name in self.state_dict()})
