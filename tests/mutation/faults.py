"""Plants faults of the kinds that converters make in an ONNX model, each at one node."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

WEIGHTS = {"Conv": 1, "ConvTranspose": 1, "MatMul": 1, "Gemm": 1, "QLinearConv": 3}
ACTIVATIONS = {"Relu", "Sigmoid", "Tanh", "Clip", "LeakyRelu", "PRelu", "HardSigmoid", "Softmax"}
SCALES = {"QuantizeLinear": 1, "DequantizeLinear": 1, "QLinearConv": 4, "QLinearMatMul": 6}
GAINS = (1.001, 1.01, 1.05, 1.25, 2.0)


def name_of(node: onnx.NodeProto) -> str:
    return str(node.name or node.output[0])


@dataclass
class Site:
    """A node, the graph that holds it, and the node of the main graph that holds that."""

    node: onnx.NodeProto
    graph: onnx.GraphProto
    outermost: onnx.NodeProto
    follows_top_k: bool

    @property
    def in_body(self) -> bool:
        return self.node is not self.outermost


@dataclass
class Planted:
    """Who may be blamed, and what holds the node's result now, if that has another name."""

    culprits: set[str]
    result: str | None = None


@dataclass
class Mutator:
    model: onnx.ModelProto
    random: random.Random
    sites: list[Site] = field(default_factory=list)
    constants: dict[str, onnx.TensorProto] = field(default_factory=dict)

    def __post_init__(self) -> None:
        chosen: set[str] = set()
        for node in self.model.graph.node:
            follows = any(name in chosen for name in node.input)
            if follows or node.op_type == "TopK":
                chosen.update(node.output)
            for inner, graph in walk(node, self.model.graph):
                self.sites.append(Site(inner, graph, node, follows))
        for graph in {id(site.graph): site.graph for site in self.sites}.values():
            self.constants.update({tensor.name: tensor for tensor in graph.initializer})
        for site in self.sites:
            if site.node.op_type == "Constant" and site.node.attribute[0].name == "value":
                self.constants[site.node.output[0]] = site.node.attribute[0].t

    def constant(self, node: onnx.NodeProto, operand: int) -> NDArray[Any] | None:
        tensor = self.constants.get(node.input[operand]) if operand < len(node.input) else None
        return None if tensor is None else numpy_helper.to_array(tensor).copy()

    def replace(self, site: Site, operand: int, array: NDArray[Any]) -> None:
        """With a copy, as other nodes may read the same constant."""
        site.node.input[operand] = self.add_constant(site, array)

    def add_constant(self, site: Site, array: NDArray[Any]) -> str:
        name = f"planted_{len(site.graph.node)}"
        tensor = numpy_helper.from_array(np.asarray(array))
        self.insert_before(site, helper.make_node("Constant", [], [name], value=tensor))
        return name

    def insert_before(self, site: Site, node: onnx.NodeProto) -> None:
        site.graph.node.insert(list(site.graph.node).index(site.node), node)

    def readers(self, tensor: str) -> list[Site]:
        return [site for site in self.sites if tensor in site.node.input]

    def weights(self, site: Site) -> tuple[Site, int, NDArray[Any], int] | None:
        """The node and operand that hold a layer's weights, those, and their axis of channels."""
        node = site.node
        if node.op_type not in WEIGHTS:
            return None
        holder, operand = site, WEIGHTS[node.op_type]
        for other in self.sites:
            if (
                other.node.op_type == "DequantizeLinear"
                and node.input[operand] in other.node.output
            ):
                holder, operand = other, 0
                break
        array = self.constant(holder.node, operand)
        by_row = any(a.name == "transB" and a.i for a in node.attribute)
        axis = 0 if node.op_type.endswith("Conv") or by_row else 1
        if array is None or array.ndim < 2 or array.shape[axis] < 2:
            return None
        return holder, operand, array, axis


def walk(node: onnx.NodeProto, graph: onnx.GraphProto) -> Iterator[tuple[Any, onnx.GraphProto]]:
    yield node, graph
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from walk(inner, attribute.g)


def change_channels(
    mutator: Mutator, site: Site, change: Callable[[NDArray[Any], int, int], None]
) -> Planted | None:
    if (found := mutator.weights(site)) is None:
        return None
    holder, operand, array, axis = found
    change(np.moveaxis(array, axis, 0), *mutator.random.sample(range(array.shape[axis]), 2))
    mutator.replace(holder, operand, array)
    return Planted({name_of(site.node), name_of(holder.node)})


def scaled_channel(mutator: Mutator, site: Site) -> Planted | None:
    def scale(channels: NDArray[Any], one: int, _: int) -> None:
        channels[one] = channels[one] / mutator.random.choice(GAINS)

    return change_channels(mutator, site, scale)


def swapped_channels(mutator: Mutator, site: Site) -> Planted | None:
    def swap(channels: NDArray[Any], one: int, other: int) -> None:
        channels[[one, other]] = channels[[other, one]]

    return change_channels(mutator, site, swap)


def shifted_pad(_: Mutator, site: Site) -> Planted | None:
    pads = next((a.ints for a in site.node.attribute if a.name == "pads"), None)
    if not pads or pads[-1] == 0 or site.node.op_type not in WEIGHTS:
        return None
    pads[-1] -= 1
    pads[len(pads) // 2 - 1] += 1
    return Planted({name_of(site.node)})


def epsilon(mutator: Mutator, site: Site) -> Planted | None:
    wrong = mutator.random.choice((1e-4, 1e-3, 1e-2))
    node = site.node
    if node.op_type.endswith("Normalization"):
        others = [a for a in node.attribute if a.name != "epsilon"]
        node.ClearField("attribute")
        node.attribute.extend([*others, helper.make_attribute("epsilon", wrong)])
        return Planted({name_of(node)})
    small = mutator.constant(node, 1) if node.op_type == "Add" else None
    if small is None or small.size != 1 or not 0 < float(small.ravel()[0]) < 5e-5:
        return None
    mutator.replace(site, 1, np.full_like(small, wrong))
    return Planted({name_of(node)})


def other_gelu(mutator: Mutator, site: Site) -> Planted | None:
    """Exporters write Gelu out, and its tanh form then stands where the Erf does."""
    node = site.node
    if node.op_type != "Erf":
        return None
    x, name = node.input[0], name_of(node)
    halves = any(t.data_type == onnx.TensorProto.FLOAT16 for t in mutator.constants.values())
    linear, cubic = (
        mutator.add_constant(site, np.array(c * 2 / np.sqrt(np.pi), "f2" if halves else "f4"))
        for c in (1, 2 * 0.044715)
    )
    steps = [("Mul", x, x), ("Mul", "g0", cubic), ("Add", "g1", linear), ("Mul", "g2", x)]
    for i, (op, *operands) in enumerate(steps):
        mutator.insert_before(site, helper.make_node(op, operands, [f"g{i}"]))
    node.op_type = "Tanh"
    node.input[0] = "g3"
    return Planted({name, "g0", "g1", "g2", "g3"})


def dropped_op(mutator: Mutator, site: Site) -> Planted | None:
    node = site.node
    readers = mutator.readers(node.output[0])
    is_yielded = any(output.name == node.output[0] for output in site.graph.output)
    if node.op_type not in ACTIVATIONS or is_yielded or not readers:
        return None
    for reader in readers:
        inputs = reader.node.input
        inputs[:] = [node.input[0] if name == node.output[0] else name for name in inputs]
    planted = Planted({name_of(node), *(name_of(r.node) for r in readers)}, node.input[0])
    site.graph.node.remove(node)
    return planted


def wrong_scale(mutator: Mutator, site: Site) -> Planted | None:
    """Of a quantiser, or the constant factor of a Mul or a Div."""
    node = site.node
    operand = SCALES.get(node.op_type, 1 if node.op_type in ("Mul", "Div") else None)
    scale = None if operand is None else mutator.constant(node, operand)
    if operand is None or scale is None or scale.dtype.kind != "f":
        return None
    mutator.replace(site, operand, (scale * mutator.random.choice(GAINS)).astype(scale.dtype))
    # A weight's scale belongs to its layer. Of a quantiser and its dequantiser that disagree,
    # nothing tells which is the wrong one.
    is_shared = node.input[0] in mutator.constants or node.op_type == "QuantizeLinear"
    readers = mutator.readers(node.output[0]) if is_shared else []
    if node.op_type == "DequantizeLinear":
        readers += [other for other in mutator.sites if node.input[0] in other.node.output]
    return Planted({name_of(node), *(name_of(reader.node) for reader in readers)})


FAULTS: dict[str, Callable[[Mutator, Site], Planted | None]] = {
    "scaled channel": scaled_channel,
    "swapped channels": swapped_channels,
    "shifted pad": shifted_pad,
    "epsilon": epsilon,
    "other Gelu": other_gelu,
    "dropped op": dropped_op,
    "wrong scale": wrong_scale,
}
