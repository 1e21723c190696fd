"""Ranks by a session for each candidate: `python brute_force.py MODEL REFERENCE DATASET`.

It knows QDQ and MatMulNBits models as ONNX Runtime's tools write them, with the reference's names.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import ModelProto, NodeProto, helper

ort.set_default_logger_severity(3)
MODEL, REFERENCE = (onnx.load(path) for path in sys.argv[1:3])
DATASET = Path(sys.argv[3])
SAMPLES = [
    dict(np.load(path)) if path.suffix == ".npz" else {MODEL.graph.input[0].name: np.load(path)}
    for path in (sorted(DATASET.iterdir()) if DATASET.is_dir() else [DATASET])
]
FLOAT_NODES = {node.name: node for node in REFERENCE.graph.node}
FLOAT_WEIGHTS = {tensor.name: tensor for tensor in REFERENCE.graph.initializer}
PRODUCERS = {name: node for node in MODEL.graph.node for name in node.output}


def outputs_of(model: ModelProto) -> np.ndarray:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    # It would quantise the restored weights again.
    kept = ["WeightBiasQuantization"]
    session = ort.InferenceSession(model.SerializeToString(), options, disabled_optimizers=kept)
    return np.concatenate([y.ravel() for sample in SAMPLES for y in session.run(None, sample)])


def rewritten(replacements: dict[str, NodeProto]) -> ModelProto:
    """Each takes the place of the node whose result has that name."""
    model = ModelProto()
    model.CopyFrom(MODEL)
    for node in model.graph.node:
        if new := replacements.get(node.output[0]):
            node.CopyFrom(new)
    for name in {name for node in replacements.values() for name in node.input}:
        if name.startswith("float:"):
            model.graph.initializer.append(FLOAT_WEIGHTS[name.removeprefix("float:")])
            model.graph.initializer[-1].name = name
    return model


def with_float_weights(layer: NodeProto, original: NodeProto) -> ModelProto:
    new = NodeProto()
    new.CopyFrom(original)
    new.input[:] = [layer.input[0], *(f"float:{name}" for name in original.input[1:])]
    new.output[:] = layer.output
    return rewritten({layer.output[0]: new})


def users_of(name: str) -> list[NodeProto]:
    return [node for node in MODEL.graph.node if name in node.input]


def without_quantiser(quantiser: NodeProto, op: str) -> dict[str, NodeProto]:
    """A pool or a view behind it has the same grid, which goes with it."""
    replacements = {}
    for undo in users_of(quantiser.output[0]):
        replacements[undo.output[0]] = helper.make_node(op, quantiser.input[:1], undo.output)
        for user in users_of(undo.output[0]):
            if user.op_type == "MaxPool":
                replacements |= without_quantiser(users_of(user.output[0])[0], "Identity")
    return replacements


def candidates() -> Iterator[tuple[str, str, ModelProto]]:
    relus = {node.output[0] for node in REFERENCE.graph.node if node.op_type == "Relu"}
    for node in MODEL.graph.node:
        if node.op_type in ("Conv", "Gemm", "MatMulNBits"):
            original = FLOAT_NODES[node.name.removesuffix("_Q4")]
            yield node.name, "weights", with_float_weights(node, original)
        source = PRODUCERS.get(node.input[0], node) if node.input else node
        if node.op_type == "QuantizeLinear" and source.op_type != "MaxPool":
            op = "Relu" if node.input[0] in relus else "Identity"
            yield source.name, "activations", rewritten(without_quantiser(node, op))


wanted = outputs_of(REFERENCE).astype(np.float64)


def error_of(model: ModelProto) -> float:
    return float(np.linalg.norm(outputs_of(model) - wanted) / np.linalg.norm(wanted))


error = error_of(MODEL)
gains = [(error - error_of(model), node, part) for node, part, model in candidates()]
layers = [{"node": node, "part": part, "gain": gain} for gain, node, part in sorted(gains)[::-1]]
print(json.dumps({"relative_error": error, "layers": layers}))
