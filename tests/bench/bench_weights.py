"""How much private memory a model with 5 GB of external weights takes to open."""

import subprocess
import tempfile
import time
from pathlib import Path

import onnx
from onnx import TensorProto, helper

LAYERS = 75
WIDTH = 4096
LAYER_BYTES = WIDTH * WIDTH * 4


def write_model(folder: Path, transposed: bool) -> Path:
    """A stack of linear layers. With `transposed`, as PyTorch exports them unfolded."""
    nodes = []
    weights = []
    for layer in range(LAYERS):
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
        for layer in (0, LAYERS)
    )
    graph = helper.make_graph(nodes, "stack", [first], [last], weights)
    path = folder / "model.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]), path)
    # A sparse file, with each layer marked so that no two are equal.
    with (folder / "weights.bin").open("wb") as data:
        data.truncate(LAYERS * LAYER_BYTES)
        for layer in range(LAYERS):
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


def run(build: Path) -> None:
    print(f"Every graph pass on {LAYERS * LAYER_BYTES / 1e9:.1f} GB of external weights.")
    print(f"{'weights':12}{'time':>8}{'private memory':>18}")
    for name, transposed in (("as they are", False), ("transposed", True)):
        with tempfile.TemporaryDirectory() as folder:
            model = write_model(Path(folder), transposed)
            program = str(build / "bin" / "irscope")
            seconds, memory = measure([program, "stages", str(model), "--stage", "fuse"])
            print(f"{name:12}{seconds:7.2f}s{memory / 1e6:15.0f} MB", flush=True)
    print("Target: under 500 MB.")
