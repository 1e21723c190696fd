"""`irscope accuracy` beside a session of ONNX Runtime for each candidate."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from models import decoder, peer_python, resnet18
from spread import median_and_range

TURNS = int(os.environ.get("IRSCOPE_BENCH_TURNS", "3"))


def timed(command: Sequence[str | Path]) -> tuple[list[dict[str, Any]], float]:
    start = time.perf_counter()
    layers = json.loads(subprocess.check_output(command))["layers"]
    return layers, time.perf_counter() - start


def race(build: Path, model: Path, dataset: Path, turns: int) -> None:
    files = [model, model.with_name("fp32.onnx")]
    ours: list[str | Path] = [build / "bin" / "irscope", "accuracy", *files, "--json"]
    ours += ["--steps=0", "--dataset", dataset]
    script = Path(__file__).with_name("brute_force.py")
    theirs = [peer_python("onnxruntime", "onnx"), script, *files, dataset]
    results = [(timed(ours), timed(theirs)) for _ in range(turns)]
    seconds = [[turn[side][1] for turn in results] for side in (0, 1)]
    ratio = statistics.median(seconds[1]) / statistics.median(seconds[0])
    print(f"{model.parent.name} as {model.stem}, in seconds from launch to exit:")
    print(f"  irscope {median_and_range(seconds[0])}, ONNX Runtime {median_and_range(seconds[1])}")
    print(f"  {ratio:.1f} times as fast (target 10)")
    for title, (layers, _) in zip(("irscope", "ONNX Runtime"), results[0], strict=True):
        print(f"  The top five of {title}'s {len(layers)}:")
        for layer in layers[:5]:
            print(f"    {layer['gain']:8.3%}  {layer['part']:12}{layer['node']}", flush=True)


def run(build: Path) -> None:
    race(build, resnet18("qdq"), resnet18("qdq").with_name("photos"), TURNS)
    race(build, decoder("int4"), decoder("int4").with_name("prefill.npz"), 1)
