"""From starting the program to the first picture of Mask R-CNN, beside `dot` with its defaults."""

import statistics
import subprocess
import time
from pathlib import Path

import onnx
from models import large_model
from synthetic import probe

RUNS = 5


def plain_dot(model: Path) -> tuple[str, int]:
    """A node for each node of the main graph, and an edge for each use of a node's result."""
    nodes = onnx.load(model, load_external_data=False).graph.node
    producers = {output: index for index, node in enumerate(nodes) for output in node.output}
    lines = [f'n{index} [label="{node.op_type}"];' for index, node in enumerate(nodes)]
    for index, node in enumerate(nodes):
        lines += [f"n{producers[name]} -> n{index};" for name in node.input if name in producers]
    return "digraph {\n" + "\n".join(lines) + "\n}\n", len(nodes)


def run(build: Path) -> None:
    model = large_model("maskrcnn")
    times, plain = [], 0.0
    for _ in range(RUNS):
        start = time.perf_counter()
        plain += probe(build, "window_probe", "first", model)["plain"]
        times.append(time.perf_counter() - start)
    ours = statistics.median(times)

    source, nodes = plain_dot(model)
    start = time.perf_counter()
    subprocess.run(["dot", "-Tsvg"], input=source, text=True, stdout=subprocess.DEVNULL, check=True)
    peer = time.perf_counter() - start

    print(f"Mask R-CNN, {nodes} nodes. irscope starts, imports, runs its graph passes, and paints.")
    print(f"{'dot -Tsvg':12}{peer:7.2f} s")
    print(f"{'irscope':12}{ours:7.2f} s  (median of {RUNS}; {plain:.0f} began with plain rows)")
    print(f"{peer / ours:.0f}x as fast. Target: at least 20x.")
