"""The graph passes beside onnxsim and onnxslim, and the memory that their history takes."""

import json
import statistics
import subprocess
from pathlib import Path

from models import ROOT, corpus_model, large_model, peer_python
from processes import measure

MODELS = ("gpt2_past", "gtcrn_stream", "bert_toy", "deimv2_atto")
PEERS = ("onnxsim", "onnxslim")
TURNS = 3


def ours(program: Path, model: Path) -> tuple[int, float]:
    command: list[str | Path] = [program, "stages", model, "--stage=dce", "--json"]
    runs = [json.loads(subprocess.check_output(command))["stages"] for _ in range(TURNS)]
    times = [sum(stage["milliseconds"] for stage in stages) for stages in runs]
    return sum(runs[0][-1]["ops"].values()), statistics.median(times)


def theirs(tool: str, model: Path) -> tuple[int, float]:
    python = peer_python(*PEERS, "onnxruntime")
    command: list[str | Path] = [python, Path(__file__).with_name("peer_simplify.py"), tool, model]
    output = subprocess.check_output([*command, str(TURNS)], stderr=subprocess.DEVNULL)
    report = json.loads(output.splitlines()[-1])
    return report["ops"], report["ms"]


def peak_mb(program: Path, model: Path) -> float:
    return measure([program, "stages", model, "--stage=fuse"]).peak_mb


def run(build: Path) -> None:
    program = build / "bin" / "irscope"
    print(f"Ops left, and milliseconds in the passes (median of {TURNS}; loading is not counted).")
    print("Targets: at most 1.10 times the fewer ops, at least 3 times as fast as the faster.")
    print(f"{'model':14}{'irscope':>14}{PEERS[0]:>14}{PEERS[1]:>14}   ops   speed")
    for model in filter(None, map(corpus_model, MODELS)):
        results = [ours(program, model), *(theirs(tool, model) for tool in PEERS)]
        (ops, ms), *peers = results
        print(
            f"{model.stem:14}{''.join(f'{n:7}{t:7.0f}' for n, t in results)}"
            f"{ops / min(n for n, _ in peers):6.2f}{min(t for _, t in peers) / ms:7.1f}x",
            flush=True,
        )

    resnet = large_model("resnet50")
    held = peak_mb(program, resnet) - peak_mb(program, ROOT / "samples" / "classifier.onnx")
    weights = 2 * resnet.stat().st_size / 1e6
    print(
        f"ResNet-50 with all its history: {held:.0f} MB above the peak for a tiny model, "
        f"{held / weights:.2f} times its original and folded weights (target: under 1.20)."
    )
