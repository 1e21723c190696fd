"""Builds an ONNX model layer by layer, running it with NumPy as it grows.

Weights are seeded, then scaled against the layer's real input so that every activation is of
order 1. Raw random weights can shrink an output to 1e-9, where any tolerance passes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]


@dataclass(frozen=True)
class Value:
    """A tensor's name, and what it holds for the calibration input."""

    name: str
    data: Array

    @property
    def channels(self) -> int:
        return int(self.data.shape[1])


def windows(x: Array, kernel: int, stride: int, fill: float) -> Array:
    """The padded windows of an NCHW array, as [n, c, h, w, kernel, kernel]."""
    pad = (kernel // 2, kernel // 2)
    padded = np.pad(x, [(0, 0), (0, 0), pad, pad], constant_values=fill)
    return sliding_window_view(padded, (kernel, kernel), axis=(2, 3))[:, :, ::stride, ::stride]


def window_attributes(kernel: int, stride: int) -> dict[str, list[int]]:
    return {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "pads": [kernel // 2] * 4}


class Network:
    def __init__(self, name: str, seed: int) -> None:
        self.name = name
        self.random = np.random.default_rng(seed)
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: dict[str, onnx.TensorProto] = {}
        self.inputs: list[onnx.ValueInfoProto] = []
        self.batch: str | None = None

    def input(self, name: str, shape: Sequence[int], batch: str | None = None) -> Value:
        """With `batch`, the first dimension is that symbol and `shape` only calibrates."""
        self.batch = batch
        value = Value(name, self.random.standard_normal(shape).astype(np.float32))
        self.inputs.append(self.describe(value))
        return value

    def describe(self, value: Value) -> onnx.ValueInfoProto:
        first, *rest = value.data.shape
        shape = [self.batch or first, *rest]
        return helper.make_tensor_value_info(value.name, onnx.TensorProto.FLOAT, shape)

    def weight(self, name: str, values: ArrayLike) -> Value:
        data = np.asarray(values)
        data = data.astype(np.float32 if data.dtype.kind == "f" else np.int64)
        self.initializers[name] = numpy_helper.from_array(data, name)
        return Value(name, data)

    def op(
        self,
        op: str,
        name: str,
        inputs: Sequence[Value | None],
        result: Array,
        **attributes: object,
    ) -> Value:
        names = [value.name if value else "" for value in inputs]
        node = helper.make_node(op, names, [name], name)
        node.attribute.extend(helper.make_attribute(k, v) for k, v in sorted(attributes.items()))
        self.nodes.append(node)
        return Value(name, result.astype(np.float32))

    def conv(
        self,
        name: str,
        x: Value,
        channels: int,
        kernel: int = 1,
        stride: int = 1,
        *,
        depthwise: bool = False,
        bias: bool = True,
    ) -> Value:
        shape = (channels, 1 if depthwise else x.channels, kernel, kernel)
        weights = self.random.standard_normal(shape).astype(np.float32)
        formula = "nchwij,cdij->nchw" if depthwise else "nchwij,ocij->nohw"
        y = np.einsum(formula, windows(x.data, kernel, stride, 0), weights, optimize=True)
        # By RMS, not deviation: dividing by a small deviation would amplify rounding errors.
        gain = 1 / np.maximum(np.sqrt(np.square(y).mean(axis=(0, 2, 3))), 0.1)
        y = y * gain[:, None, None]
        inputs = [x, self.weight(f"{name}.weight", weights * gain[:, None, None, None])]
        if bias:
            inputs.append(self.weight(f"{name}.bias", self.centring(y.mean(axis=(0, 2, 3)))))
            y = y + inputs[2].data[:, None, None]
        group = channels if depthwise else 1
        return self.op("Conv", name, inputs, y, group=group, **window_attributes(kernel, stride))

    def centring(self, mean: Array) -> Array:
        """A bias that leaves no channel all negative, which a Relu would silence."""
        return np.asarray(self.random.normal(0.1, 0.1, mean.shape) - mean)

    def batch_norm(self, name: str, x: Value, gain: float = 1) -> Value:
        statistics = {
            "scale": gain * self.random.uniform(0.8, 1.2, x.channels),
            "bias": self.random.normal(0.1, 0.1, x.channels),
            "mean": x.data.mean(axis=(0, 2, 3)),
            "var": x.data.var(axis=(0, 2, 3)) + 0.1,
        }
        weights = [self.weight(f"{name}.{key}", data) for key, data in statistics.items()]
        scale, bias, mean, variance = (weight.data[:, None, None] for weight in weights)
        y = (x.data - mean) / np.sqrt(variance + 1e-5) * scale + bias
        return self.op("BatchNormalization", name, [x, *weights], y)

    def dense(self, name: str, x: Value, features: int) -> Value:
        weights = self.random.standard_normal((features, x.channels))
        weights /= np.sqrt(np.square(x.data @ weights.T).mean())
        w = self.weight(f"{name}.weight", weights)
        b = self.weight(f"{name}.bias", self.random.normal(0, 0.1, features))
        return self.op("Gemm", name, [x, w, b], x.data @ w.data.T + b.data, transB=1)

    def relu(self, name: str, x: Value) -> Value:
        return self.op("Relu", name, [x], np.maximum(x.data, 0))

    def relu6(self, name: str, x: Value) -> Value:
        bounds = [self.weight("zero", 0.0), self.weight("six", 6.0)]
        return self.op("Clip", name, [x, *bounds], np.clip(x.data, 0, 6))

    def sigmoid(self, name: str, x: Value) -> Value:
        return self.op("Sigmoid", name, [x], 1 / (1 + np.exp(-x.data)))

    def silu(self, scope: str, x: Value) -> Value:
        gate = self.sigmoid(f"{scope}/sigmoid", x)
        return self.op("Mul", f"{scope}/silu", [x, gate], x.data * gate.data)

    def softmax(self, name: str, x: Value) -> Value:
        powers = np.exp(x.data)
        return self.op("Softmax", name, [x], powers / powers.sum(axis=1, keepdims=True), axis=1)

    def add(self, name: str, a: Value, b: Value) -> Value:
        return self.op("Add", name, [a, b], a.data + b.data)

    def concat(self, name: str, parts: Sequence[Value], axis: int = 1) -> Value:
        y = np.concatenate([part.data for part in parts], axis)
        return self.op("Concat", name, parts, y, axis=axis)

    def max_pool(self, name: str, x: Value, kernel: int, stride: int = 1) -> Value:
        y = windows(x.data, kernel, stride, -np.inf).max(axis=(4, 5))
        return self.op("MaxPool", name, [x], y, **window_attributes(kernel, stride))

    def global_features(self, scope: str, x: Value) -> Value:
        mean = x.data.mean(axis=(2, 3), keepdims=True)
        pooled = self.op("GlobalAveragePool", f"{scope}/pool", [x], mean)
        return self.op("Flatten", f"{scope}/flatten", [pooled], mean[:, :, 0, 0])

    def upsample(self, name: str, x: Value) -> Value:
        scales = self.weight(f"{name}.scales", [1.0, 1.0, 2.0, 2.0])
        y = x.data.repeat(2, axis=2).repeat(2, axis=3)
        modes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return self.op("Resize", name, [x, None, scales], y, mode="nearest", **modes)

    def every_second(self, name: str, x: Value, axis: int, start: int) -> Value:
        bounds = {"starts": start, "ends": np.iinfo(np.int64).max, "axes": axis, "steps": 2}
        operands = [self.weight(f"{name}.{key}", [value]) for key, value in bounds.items()]
        y = x.data.take(range(start, x.data.shape[axis], 2), axis)
        return self.op("Slice", name, [x, *operands], y)

    def reshape(self, name: str, x: Value, shape: Sequence[int]) -> Value:
        target = self.weight(f"{name}.shape", shape)
        return self.op("Reshape", name, [x, target], x.data.reshape(shape))

    def transpose(self, name: str, x: Value, perm: Sequence[int]) -> Value:
        return self.op("Transpose", name, [x], x.data.transpose(perm), perm=perm)

    def finish(self, last: Value, output: str) -> onnx.ModelProto:
        """The model whose one result is that of the latest node, renamed to `output`."""
        self.nodes[-1].output[0] = output
        outputs = [self.describe(Value(output, last.data))]
        weights = list(self.initializers.values())
        graph = helper.make_graph(self.nodes, self.name, self.inputs, outputs, weights)
        opsets = [helper.make_opsetid("", 17)]
        model = helper.make_model(
            graph, opset_imports=opsets, ir_version=8, producer_name="irscope"
        )
        onnx.checker.check_model(model, full_check=True)
        return model
