"""Graphs that invite quadratic work, each with the command that it is hard on."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from models import cache
from onnx import TensorProto, helper, numpy_helper
from synthetic import WIDTH, Builder


def add(b: Builder, op: str, name: str, *inputs: str, **attributes: int | list[int]) -> str:
    b.op(op, name, *inputs)
    b.nodes[-1].attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
    return name


def ints(b: Builder, name: str, *values: int) -> str:
    b.weights.append(numpy_helper.from_array(np.array(values, np.int64), name))
    return name


def concat(b: Builder, x: str, scope: str) -> str:
    return add(b, "Concat", scope, x, "x", axis=1)


def origin(b: Builder, x: str, scope: str) -> str:
    """Each makes a `?` of its own, and passes the earlier ones on."""
    found = add(
        b, "Cast", f"{scope}/cast", b.op("NonZero", f"{scope}/found", x), to=TensorProto.FLOAT
    )
    return b.op("Relu", f"{scope}/relu", found)


def attention(b: Builder, x: str, scope: str) -> str:
    lead = add(b, "Shape", f"{scope}/lead", x, end=2)
    split = add(
        b, "Concat", f"{scope}/split", lead, ints(b, f"{scope}/heads", 2, WIDTH // 2), axis=0
    )
    y = b.op("MatMul", f"{scope}/proj", x, b.weight(f"{scope}/w", WIDTH, WIDTH))
    y = b.op("Reshape", f"{scope}/by_head", y, split)
    q = add(b, "Transpose", f"{scope}/q", y, perm=[0, 2, 1, 3])
    k = add(b, "Transpose", f"{scope}/k", y, perm=[0, 2, 3, 1])
    y = b.op("Softmax", f"{scope}/softmax", b.op("MatMul", f"{scope}/scores", q, k))
    y = add(
        b, "Transpose", f"{scope}/back", b.op("MatMul", f"{scope}/mixed", y, q), perm=[0, 2, 1, 3]
    )
    y = b.op("Reshape", f"{scope}/merged", y, b.op("Shape", f"{scope}/shape", x))
    return b.op(
        "LayerNormalization",
        f"{scope}/norm",
        b.op("Add", f"{scope}/add", x, y),
        b.weight(f"{scope}/scale", WIDTH),
    )


def conv_and_sin(b: Builder, x: str, scope: str) -> str:
    y = b.op("Conv", f"{scope}/conv", x, b.weight(f"{scope}/w", WIDTH, WIDTH, 1, 1))
    return b.op("Sin", f"{scope}/sin", y)


class Case(NamedTuple):
    label: str
    layer: Callable[[Builder, str, str], str]
    shape: list[int | str]
    layers: int
    command: list[str]


CASES = (
    Case("shapes, Concats", concat, [1, "n"], 10_000, ["shapes", "--json"]),
    Case("partition, origins", origin, [WIDTH, WIDTH], 4_000, ["partition", "--target", "nnapi"]),
    Case("run, attention", attention, ["batch", "seq", WIDTH], 1_600, ["run"]),
    Case(
        "compare, Conv + Sin",
        conv_and_sin,
        [1, WIDTH, 4, 4],
        5_000,
        ["compare", "--against", "ort"],
    ),
)


def model_of(case: Case, layers: int) -> Path:
    builder = Builder()
    x = "x"
    for index in range(layers):
        x = case.layer(builder, x, f"layer.{index}")
    given = helper.make_tensor_value_info("x", TensorProto.FLOAT, case.shape)
    result = helper.make_tensor_value_info(x, TensorProto.FLOAT, [None] * len(case.shape))
    graph = helper.make_graph(builder.nodes, "awkward", [given], [result], builder.weights)
    path = cache() / "models" / f"{case.layer.__name__}_{layers}.onnx"
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path
    )
    return path


def seconds_of(build: Path, case: Case, model: Path) -> float:
    start = time.perf_counter()
    result = subprocess.run(
        [build / "bin" / "irscope", *case.command, model],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode not in (0, 1):  # 1 is a verdict.
        raise RuntimeError(result.stderr)
    return time.perf_counter() - start
