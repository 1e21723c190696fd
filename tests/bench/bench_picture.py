"""From launch to the first usable picture, beside Netron and Model Explorer.

The peers are driven by `tools/viewers.py` of the shared material, which needs Debian's chromium, and
`unshare` and `ip` to keep them off the network.
"""

import ast
import math
import statistics
import subprocess
import time
from pathlib import Path

from models import CORPUS, corpus_model, decoder, large_model, peer_python
from synthetic import probe

ROUNDS = 3
OURS_EACH_ROUND = 3
PEERS = ("playwright", "netron", "ai-edge-model-explorer", "model-explorer-onnx")
ISOLATED = ("unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")


def first_picture(build: Path, model: Path) -> float:
    start = time.perf_counter()
    if probe(build, "window_probe", "first", model)["plain"]:
        raise SystemExit(f"{model.name}: the first picture was not laid out, so it does not count")
    return time.perf_counter() - start


def time_viewers(build: Path, model: Path) -> dict[str, float]:
    """Seconds by viewer; infinity for one that drew nothing."""
    python = peer_python(*PEERS)
    programs = [
        build / "bin/irscope",
        python.with_name("netron"),
        python.with_name("model-explorer"),
    ]
    command = [python, CORPUS.parent / "tools/viewers.py", *programs, model]
    line = subprocess.run([*ISOLATED, *command], check=True, capture_output=True, text=True).stdout
    times: dict[str, float | str] = ast.literal_eval(line[line.index("{") :])
    return {name: value if isinstance(value, float) else math.inf for name, value in times.items()}


def run(build: Path) -> None:
    yolox = corpus_model("yolox_nano")
    if yolox is None:
        return
    models = {
        "YOLOX-Nano": yolox,
        "Mask R-CNN": large_model("maskrcnn"),
        "decoder": decoder("fp32"),
    }
    print(f"Seconds, as medians of {ROUNDS} rounds. `screenshot` waits for findings and fixes too.")
    print(f"{'':12}{'irscope':>9}{'Netron':>9}{'Explorer':>10}{'ratio':>7}{'screenshot':>12}")
    for name, model in models.items():
        ours, rounds = [], []
        for _ in range(ROUNDS):
            ours += [first_picture(build, model) for _ in range(OURS_EACH_ROUND)]
            rounds.append(time_viewers(build, model))
        netron, explorer, screenshot = (
            statistics.median(row[key] for row in rounds)
            for key in ("netron", "explorer", "irscope")
        )
        first = statistics.median(ours)
        ratio = first / min(netron, explorer)
        print(f"{name:12}{first:9.2f}{netron:9.2f}{explorer:10.2f}{ratio:7.2f}{screenshot:12.2f}")
    print("The ratio is to the faster peer; inf stands for no picture. Target: at most 0.10.")
