"""How soon the window lists ONNX Runtime's passes, beside one creation of a session."""

import statistics
import subprocess
from pathlib import Path

from models import corpus_model, peer_python
from spread import median_and_range
from synthetic import probe

MODELS = ("yolox_nano", "deimv2_atto", "gpt2_past")
TURNS = 7
CREATE_SESSION = """
import sys, time, onnxruntime
start = time.perf_counter()
onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
print((time.perf_counter() - start) * 1000)
"""


def run(build: Path) -> None:
    python = peer_python("onnxruntime==1.24.2")
    print(f"Milliseconds, each in a new process: median and range of {TURNS} turns.")
    print("Target: YOLOX's pass list within twice the time of one session.")
    print(f"{'model':14}{'one session':>22}{'pass list':>22}{'ratio':>7}{'last stage drawn':>24}")
    for model in filter(None, map(corpus_model, MODELS)):
        sessions, lists, wholes = [], [], []
        for _ in range(TURNS):
            peer: list[str | Path] = [python, "-c", CREATE_SESSION, model]
            sessions.append(float(subprocess.check_output(peer, stderr=subprocess.DEVNULL)))
            times = probe(build, "toolchain_probe", model)
            lists.append(times["list"])
            wholes.append(times["settled"])
        ratio = statistics.median(lists) / statistics.median(sessions)
        print(
            f"{model.stem:14}{median_and_range(sessions):>22}{median_and_range(lists):>22}"
            f"{ratio:7.2f}{median_and_range(wholes):>24}",
            flush=True,
        )
