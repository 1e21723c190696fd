"""Graphs of any size in the two shapes that are hardest to lay out, and the probes that time them."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from models import cache
from onnx import TensorProto, helper, numpy_helper

WIDTH = 8


class Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.random = np.random.default_rng(0)

    def op(self, op: str, name: str, *inputs: str) -> str:
        self.nodes.append(helper.make_node(op, inputs, [name], name))
        return name

    def weight(self, name: str, *shape: int) -> str:
        values = self.random.uniform(0.5, 1, shape).astype(np.float32)
        self.weights.append(numpy_helper.from_array(values, name))
        return name


def residual_block(b: Builder, x: str, scope: str) -> str:
    y = b.op("Conv", f"{scope}/conv", x, b.weight(f"{scope}/w", WIDTH, WIDTH, 1, 1))
    statistics = [b.weight(f"{scope}/{part}", WIDTH) for part in ("scale", "bias", "mean", "var")]
    y = b.op("BatchNormalization", f"{scope}/norm", y, *statistics)
    y = b.op("Relu", f"{scope}/relu", y)
    return b.op("Sigmoid", f"{scope}/gate", b.op("Add", f"{scope}/add", x, y))


def masked_layer(b: Builder, x: str, scope: str) -> str:
    y = b.op("MatMul", f"{scope}/scores", x, b.weight(f"{scope}/w", WIDTH, WIDTH))
    y = b.op("Softmax", f"{scope}/softmax", b.op("Add", f"{scope}/masked", y, "mask"))
    return b.op("Add", f"{scope}/add", x, b.op("Identity", f"{scope}/dropout", y))


# Each adds five ops.
KINDS: dict[str, Callable[[Builder, str, str], str]] = {
    "chain": residual_block,
    "mask": masked_layer,
}


def synthetic_model(kind: str, ops: int) -> Path:
    path = cache() / "models" / f"{kind}_{ops}.onnx"
    if path.exists():
        return path
    builder = Builder()
    x = "x"
    for index in range(ops // 5):
        x = KINDS[kind](builder, x, f"layer.{index}")

    def tensor(name: str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, WIDTH, WIDTH, WIDTH])

    inputs = [tensor("x"), tensor("mask")] if kind == "mask" else [tensor("x")]
    graph = helper.make_graph(builder.nodes, kind, inputs, [tensor(x)], builder.weights)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".part")
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    partial.write_bytes(model.SerializeToString())
    return partial.replace(path)


def probe(build: Path, name: str, *arguments: str | Path) -> dict[str, float]:
    """Runs a program of probes/, and gives the figures that it prints."""
    command = [build / "tests" / name, *arguments]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {line.split()[0]: float(line.split()[1]) for line in output.splitlines()}
