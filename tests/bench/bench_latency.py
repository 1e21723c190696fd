"""The compiled engine beside ONNX Runtime at full optimisation: latency, start-up and memory."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from models import corpus_model, large_model, peer_python
from numpy.typing import NDArray

PEER = "onnxruntime"
THREADS = (1, 2)
TURNS = int(os.environ.get("IRSCOPE_BENCH_TURNS", "9"))
REPEAT = 15
TOKENS = 128


@dataclass(frozen=True)
class Case:
    model: Path
    inputs: dict[str, Any]
    repeat: int = REPEAT


@dataclass(frozen=True)
class Sample:
    run_ms: float
    first_ms: float
    peak_mib: float


def image(side: int) -> NDArray[Any]:
    return np.random.default_rng(0).standard_normal((1, 3, side, side), dtype=np.float32)


def sentence() -> dict[str, Any]:
    ids = np.random.default_rng(0).integers(1000, 20000, (1, TOKENS))
    return {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}


def cases() -> list[Case]:
    found = [
        Case(large_model(name), {"images": image(224)}) for name in ("resnet50", "mobilenetv2")
    ]
    if yolox := corpus_model("yolox_nano"):
        # It is trained on raw pixels, where the others take normalised ones.
        found.append(Case(yolox, {"images": np.clip(114 + 50 * image(416), 0, 255)}))
    return [*found, Case(large_model("minilm"), sentence())]


def scene() -> NDArray[Any]:
    """A dark box on a light ground, in which the seeded Mask R-CNN finds its full 100 objects."""
    pixels = 0.7 + 0.3 * np.random.default_rng(0).random((1, 3, 800, 800), dtype=np.float32)
    pixels[:, :, 200:500, 100:400] *= 0.2
    return pixels


def launch(command: Sequence[str | Path]) -> tuple[dict[str, Any], float, float]:
    """Its JSON, its milliseconds from launch to exit, and its peak resident MiB."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        # Through `time`: a child of this process would start with our own peak as its own.
        output = subprocess.check_output(["time", "-f", "%M", "-o", peak.name, *command])
        return json.loads(output), 1000 * (time.perf_counter() - start), int(peak.read()) / 1024


def sample_ours(program: Path, case: Case, archive: Path, threads: int) -> Sample:
    command: list[str | Path] = [program, "run", case.model, "--inputs", archive, "--json"]
    command.append(f"--threads={threads}")
    once, elapsed_ms, _ = launch(command)
    if once["delegated"]:
        sys.exit(f"{case.model.stem}: {once['delegated']} ran on ONNX Runtime")
    report, _, peak_mib = launch([*command, f"--repeat={case.repeat}"])
    # The command times a second run after the first result.
    return Sample(report["median_ms"], elapsed_ms - once["median_ms"], peak_mib)


def sample_theirs(case: Case, archive: Path, threads: int) -> tuple[Sample, float]:
    script = Path(__file__).with_name("peer_latency.py")
    command = [peer_python(PEER), script, case.model, archive, str(threads), str(case.repeat)]
    report, _, peak_mib = launch([str(part) for part in command])
    return Sample(report["median_ms"], report["first_ms"], peak_mib), report["idle_mib"]


def summary_of(samples: list[Sample]) -> Sample:
    """A shared host slows whole turns by up to a quarter, so the times are those of the best turn."""
    run_ms, first_ms, peak_mib = zip(*map(astuple, samples), strict=True)
    return Sample(min(run_ms), min(first_ms), statistics.median(peak_mib))


def measure(program: Path, case: Case, threads: int, turns: int) -> tuple[Sample, Sample, float]:
    """Ours, theirs, and what their process holds before the model. Turns even out busy spells."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder) / "inputs.npz"
        np.savez(archive, **case.inputs)
        ours, theirs = [], []
        for _ in range(turns):
            ours.append(sample_ours(program, case, archive, threads))
            sample, idle_mib = sample_theirs(case, archive, threads)
            theirs.append(sample)
    return summary_of(ours), summary_of(theirs), idle_mib


def check_answers(program: Path, case: Case) -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder) / "inputs.npz"
        np.savez(archive, **case.inputs)
        command: list[str | Path] = [program, "compare", case.model, "--inputs", archive]
        command += ["--stage=fuse", "--against=ort"]
        if subprocess.run(command, stdout=subprocess.DEVNULL).returncode != 0:
            sys.exit(f"{case.model.stem}: our tensors differ from ONNX Runtime's")


def print_header() -> None:
    print(f"{'':20}{'one run, ms':>24}{'first result, ms':>24}{'peak memory, MiB':>24}")
    print(f"{'model':13}threads" + f"{'irscope':>10}{'ORT':>8}{'ratio':>6}" * 3)


def print_row(case: Case, threads: int, ours: Sample, theirs: Sample) -> Sample:
    """Gives the ratios."""
    pairs = list(zip(astuple(ours), astuple(theirs), strict=True))
    cells = "".join(f"{a:10.1f}{b:8.1f}{a / b:6.2f}" for a, b in pairs)
    print(f"{case.model.stem:13}{threads:7}{cells}", flush=True)
    return Sample(*(a / b for a, b in pairs))


def run(build: Path) -> None:
    program = build / "bin" / "irscope"
    version = [str(peer_python(PEER)), "-c", f"import {PEER}; print({PEER}.__version__)"]
    print(f"ORT is {PEER} {subprocess.check_output(version, text=True).strip()} in Python.")
    print(f"The best of {TURNS} turns; one run is the median of {REPEAT}. The first result counts")
    print(
        "from irscope's launch, and from the start of ORT's session. Memory is of whole processes."
    )
    print_header()
    ratios = []
    for case in cases():
        check_answers(program, case)
        for threads in THREADS:
            ours, theirs, idle_mib = measure(program, case, threads, TURNS)
            ratios.append(print_row(case, threads, ours, theirs))
    latencies = [ratio.run_ms for ratio in ratios]
    print(
        f"One run: geometric mean {statistics.geometric_mean(latencies):.2f} (target 1.00),", end=""
    )
    print(f" worst {max(latencies):.2f} (target 1.25)")
    print(f"First result: worst {max(ratio.first_ms for ratio in ratios):.2f} (target 3.00)")
    print(
        f"Peak memory: worst {max(ratio.peak_mib for ratio in ratios):.2f} (target 1.00);", end=""
    )
    print(f" ORT's process holds {idle_mib:.0f} MiB before it loads a model")

    print("With shapes that depend on data (no target; one turn of one run):")
    detector = Case(large_model("maskrcnn"), {"images": scene()}, repeat=1)
    print_row(detector, THREADS[-1], *measure(program, detector, THREADS[-1], 1)[:2])
