"""Gives an ONNX model int8 weights, where its results survive that."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.helper import make_node
from onnxruntime.quantization import quantize_dynamic

Feed = Mapping[str, Any]

_MOST_ERROR = 0.25  # As a share of the outputs' spread.
_TINY = "smallest_token_scale"


def quantise(source: Path, destination: Path, trials: Sequence[Feed]) -> None:
    """If the trials' results would change too much, the source is moved there as it is."""
    model = onnx.load(source)
    _scale_each_token(model.graph)
    # Seven-bit weights, because eight overflow on processors without VNNI.
    quantize_dynamic(
        model,
        destination,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    exact, rounded = _outputs(source, trials), _outputs(destination, trials)
    if not np.abs(rounded - exact).mean() <= _MOST_ERROR * exact.std():
        source.replace(destination)


def _scale_each_token(graph: onnx.GraphProto) -> None:
    """Divides each token's input to a layer by its largest value, and multiplies that back after.

    ONNX Runtime takes one scale for all tokens. In ELECTRA a few have values so large that the
    others would be rounded to nothing.
    """
    weights = {tensor.name for tensor in graph.initializer}
    graph.initializer.append(onnx.numpy_helper.from_array(np.array(1e-9, np.float32), _TINY))
    nodes, scaled = [], set()
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights:
            nodes.append(node)
            continue
        given, result = node.input[0], node.output[0]
        if given not in scaled:
            scaled.add(given)
            nodes += [
                make_node("Abs", [given], [f"{given}.size"]),
                make_node("ReduceMax", [f"{given}.size"], [f"{given}.largest"], axes=[-1]),
                make_node("Add", [f"{given}.largest", _TINY], [f"{given}.scale"]),
                make_node("Div", [given, f"{given}.scale"], [f"{given}.scaled"]),
            ]
        nodes += [
            make_node("MatMul", [f"{given}.scaled", node.input[1]], [f"{result}.small"], node.name),
            make_node("Mul", [f"{result}.small", f"{given}.scale"], [result]),
        ]
    del graph.node[:]
    graph.node.extend(nodes)


def _outputs(path: Path, trials: Sequence[Feed]) -> Any:
    session = onnxruntime.InferenceSession(str(path))
    names = [given.name for given in session.get_inputs()]
    return np.array([session.run(None, {n: feed[n] for n in names})[0] for feed in trials])
