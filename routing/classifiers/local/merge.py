"""Quantise the base model, as it is and with our weights added.

This runs as a script of its own, because it needs several times the memory that serving does,
and a process keeps what it once used.
"""

import logging
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

TYPES = "embeddings.token_type_embeddings.weight"


def named_weights(model: onnx.ModelProto) -> dict[str, onnx.TensorProto]:
    """The weights by their layer's name; the export left matrices with only a number."""
    names = {
        node.input[1]: node.name.strip("/").replace("/", ".").replace("MatMul", "weight")
        for node in model.graph.node
        if node.op_type == "MatMul"
    }
    return {names.get(tensor.name, tensor.name): tensor for tensor in model.graph.initializer}


def merged(base: Path, trained: Path) -> onnx.ModelProto:
    model = onnx.load(base)
    weights = named_weights(model)
    with np.load(trained) as file:
        ours = {name: file[name].astype(np.float32) for name in file}
    for name, tensor in weights.items():
        if f"{name}.down" in ours:
            ours[name] = numpy_helper.to_array(tensor) + ours[f"{name}.down"] @ ours[f"{name}.up"]
        if name in ours:
            tensor.CopyFrom(numpy_helper.from_array(ours.pop(name), tensor.name))
    return model


def quantise(model: onnx.ModelProto, target: Path) -> None:
    # Few and small as the types are, quantising them would save nothing and lose accuracy.
    exact = [node.name for node in model.graph.node if TYPES in node.input]
    logging.disable(logging.WARNING)  # It advises steps that this graph doesn't need.
    quantize_dynamic(
        model,
        target,
        per_channel=True,
        reduce_range=True,  # Without it, processors that lack VNNI overflow.
        weight_type=QuantType.QInt8,
        nodes_to_exclude=exact,
    )


if __name__ == "__main__":
    base, trained, plain, tuned = map(Path, sys.argv[1:])
    quantise(onnx.load(base), plain)
    quantise(merged(base, trained), tuned)
