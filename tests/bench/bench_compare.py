"""An all-layer comparison beside Polygraphy's, and the memory that one of Mask R-CNN takes."""

import json
import math
import statistics
import sys
from pathlib import Path

from models import corpus_model, large_model, peer_python
from processes import measure
from spread import median_and_range

TURNS = 5
SPEEDUP_TARGET = 3
MEMORY_TARGET_MB = 2000


def race(program: Path, python: Path, model: Path, trials: int) -> None:
    ours: list[str | Path] = [program, "compare", model, "--stage=import", "--against=ort"]
    ours += [f"--trials={trials}", "--json"]
    script = Path(__file__).with_name("polygraphy_compare.py")
    turns = [
        (measure(ours, (0, 1)), measure([python, script, model, str(trials)])) for _ in range(TURNS)
    ]
    report = json.loads(turns[0][0].output)
    if not report["match"]:
        sys.exit(f"{model.stem}: the runs do not match, so the time means nothing")
    counts = f"{len(report['tensors'])}/{int(turns[0][1].output.split()[-1])}"
    a, b = ([outcome.seconds for outcome in side] for side in zip(*turns, strict=True))
    print(
        f"{model.stem:12}{trials:7}{counts:>10}{median_and_range(a):>22}{median_and_range(b):>22}"
        f"{statistics.median(b) / statistics.median(a):10.1f}",
        flush=True,
    )


def weigh(program: Path) -> None:
    model = large_model("maskrcnn")
    outcome = measure([program, "compare", model, "--trials=1", "--json"], (0, 1))
    report = json.loads(outcome.output)
    elements = sum(math.prod(tensor["shape"]) for tensor in report["tensors"])
    print(
        f"\nMask R-CNN as imported against the graph that the partitioner sees: "
        f"{len(report['tensors'])} tensors, {elements / 1e6:.0f} million elements a side, "
        f"the verdict {report['verdict']}, in {outcome.seconds:.1f} s."
    )
    print(f"Peak memory {outcome.peak_mb:.0f} MB; the target is under {MEMORY_TARGET_MB}.")


def run(build: Path) -> None:
    program = build / "bin" / "irscope"
    python = peer_python("polygraphy==0.53.6", "onnxruntime", "onnx")
    print(f"Seconds from launch to exit, the median of {TURNS} turns. irscope compares the model")
    print("on its own engine with ONNX Runtime; Polygraphy compares two runs on ONNX Runtime.")
    print(f"The target is a speed-up of {SPEEDUP_TARGET}.")
    print(f"{'model':12} inputs   tensors{'irscope':>22}{'Polygraphy':>22}  speed-up")
    for model in filter(None, (large_model("resnet50"), corpus_model("yolox_nano"))):
        for trials in (1, 3):
            race(program, python, model, trials)
    weigh(program)
