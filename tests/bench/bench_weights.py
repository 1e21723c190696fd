"""How much private memory models with gigabytes of weights take to open, run and compare."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from bench_latency import peer_library
from onnx import TensorProto, helper

LAYERS = 75
WIDTH = 4096
LAYER_BYTES = WIDTH * WIDTH * 4


def write_model(folder: Path, transposed: bool, layers: int = LAYERS) -> Path:
    """A stack of linear layers. With `transposed`, as PyTorch exports them unfolded."""
    nodes = []
    weights = []
    for layer in range(layers):
        weight = TensorProto(name=f"w{layer}", data_type=TensorProto.FLOAT, dims=[WIDTH, WIDTH])
        weight.data_location = TensorProto.EXTERNAL
        weight.external_data.add(key="location", value="weights.bin")
        weight.external_data.add(key="offset", value=str(layer * LAYER_BYTES))
        weights.append(weight)
        if transposed:
            nodes.append(helper.make_node("Transpose", [weight.name], [f"t{layer}"]))
        factor = f"t{layer}" if transposed else weight.name
        nodes.append(helper.make_node("MatMul", [f"x{layer}", factor], [f"y{layer}"]))
        nodes.append(helper.make_node("Relu", [f"y{layer}"], [f"x{layer + 1}"]))
    first, last = (
        helper.make_tensor_value_info(f"x{layer}", TensorProto.FLOAT, [1, WIDTH])
        for layer in (0, layers)
    )
    graph = helper.make_graph(nodes, "stack", [first], [last], weights)
    path = folder / "model.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]), path)
    # A sparse file, with each layer marked so that no two are equal.
    with (folder / "weights.bin").open("wb") as data:
        data.truncate(layers * LAYER_BYTES)
        for layer in range(layers):
            data.seek(layer * LAYER_BYTES)
            data.write(bytes([0, 0, layer, 0x3F]))
    return path


def measure(command: list[str]) -> tuple[float, int]:
    """Gives the seconds, and the peak of private resident bytes as sampled every 2 ms."""
    start = time.perf_counter()
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("RssAnon:"):
                    peak = max(peak, int(line.split()[1]) * 1024)
            time.sleep(0.002)
    if process.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed")
    return time.perf_counter() - start, peak


def report(name: str, command: Sequence[str | Path]) -> None:
    seconds, memory = measure([str(word) for word in command])
    print(f"{name:12}{seconds:7.2f}s{memory / 1e6:15.0f} MB", flush=True)


def run(build: Path) -> None:
    program = build / "bin" / "irscope"
    print(f"Every graph pass on {LAYERS * LAYER_BYTES / 1e9:.1f} GB of external weights.")
    print(f"{'weights':12}{'time':>8}{'private memory':>18}")
    for name, transposed in (("as they are", False), ("transposed", True)):
        with tempfile.TemporaryDirectory() as folder:
            model = write_model(Path(folder), transposed)
            report(name, [program, "stages", model, "--stage", "fuse"])
    print("Target: under 500 MB.")
    with tempfile.TemporaryDirectory() as folder:
        model = write_model(Path(folder), False, 36)
        np.zeros(WIDTH, "f4").tofile(zeros := Path(folder) / "zeros.raw")
        probe = (build / "tests" / "ort_probe", peer_library(), model, "2", "1")
        print("Running 2.25 GiB:")
        report("irscope", [program, "run", model])
        report("ONNX Runtime", [*probe, "x0", "1", f"1x{WIDTH}", zeros])
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        models = [write_model(Path(folder), False, 105) for folder in (one, other)]
        print("Comparing two models of 7 GB layer by layer (target: under 4,000 MB):")
        report("irscope", [program, "compare", *models, "--trials=1"])
