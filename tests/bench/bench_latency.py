"""The compiled engine beside ONNX Runtime at full optimisation: latency, start-up and memory."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from models import CORPUS, corpus_model, large_model, peer_python
from numpy.typing import NDArray
from spread import median_and_range

PEER = "onnxruntime"
THREADS = (1, 2)
TURNS = int(os.environ.get("IRSCOPE_BENCH_TURNS", "9"))
REPEAT = 15
TOKENS = 128
MEASURES = ("one run, ms", "first result, ms", "peak memory, MiB")


@dataclass(frozen=True)
class Case:
    model: Path
    inputs: dict[str, Any]
    repeat: int = REPEAT
    turns: int = TURNS


class Sample(NamedTuple):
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


def slow_cases() -> list[Case]:
    """Shapes that depend on data, and quantised models."""
    found = [Case(large_model("maskrcnn"), {"images": scene()}, repeat=1, turns=3)]
    quantised = ("models/micro_kws_qdq", "models/micro_kws_qoperator", "reports/retinaface_qdq")
    for path in filter(Path.exists, (CORPUS / f"{name}.onnx" for name in quantised)):
        [given] = onnx.load(path).graph.input
        shape = [dim.dim_value or 1 for dim in given.type.tensor_type.shape.dim]
        found.append(Case(path, {given.name: np.random.default_rng(0).random(shape, "f4")}))
    return found


def launch(command: Sequence[str | Path]) -> tuple[dict[str, Any], float, float]:
    """Its JSON, its milliseconds from launch to exit, and its peak resident MiB."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        # Through `time`: a child of this process would start with our own peak as its own.
        output = subprocess.check_output(["time", "-f", "%M", "-o", peak.name, *command])
        return json.loads(output), 1000 * (time.perf_counter() - start), int(peak.read()) / 1024


def sample(once: Sequence[str | Path], repeated: Sequence[str | Path]) -> Sample:
    first, elapsed_ms, _ = launch(once)
    report, _, peak_mib = launch(repeated)
    # Both programs time a second run after the first result.
    return Sample(report["median_ms"], elapsed_ms - first["median_ms"], peak_mib)


def peer_library() -> Path:
    """The wheel's own libonnxruntime, which is newer than conda-forge's."""
    return next(peer_python(PEER).parents[1].rglob("libonnxruntime.so.*"))


def measure(build: Path, case: Case, threads: int) -> tuple[list[Sample], list[Sample]]:
    """Ours and theirs. They take turns, so that a busy spell of the host hits both."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder) / "inputs.npz"
        np.savez(archive, **case.inputs)
        raw: list[str | Path] = []
        for name, array in case.inputs.items():
            array.tofile(path := Path(folder) / f"{len(raw)}.raw")
            kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            raw += [name, str(kind), "x".join(map(str, array.shape)), path]
        run: list[str | Path] = [build / "bin" / "irscope", "run", case.model, "--json"]
        run += ["--inputs", archive, f"--threads={threads}"]
        probe: list[str | Path] = [build / "tests" / "ort_probe", peer_library(), case.model]
        probe.append(str(threads))
        if delegated := launch(run)[0]["delegated"]:
            print(f"{case.model.stem}: irscope hands {', '.join(delegated)} to ONNX Runtime")
        ours, theirs = [], []
        for _ in range(case.turns):
            ours.append(sample(run, [*run, f"--repeat={case.repeat}"]))
            theirs.append(sample([*probe, "1", *raw], [*probe, str(case.repeat), *raw]))
    return ours, theirs


def check_answers(program: Path, case: Case) -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder) / "inputs.npz"
        np.savez(archive, **case.inputs)
        command: list[str | Path] = [program, "compare", case.model, "--inputs", archive]
        command += ["--stage=fuse", "--against=ort"]
        if subprocess.run(command, stdout=subprocess.DEVNULL).returncode != 0:
            sys.exit(f"{case.model.stem}: our tensors differ from ONNX Runtime's")


def race(build: Path, case: Case, threads: int) -> Sample:
    """Prints a line for each measure, and gives the ratios of the medians."""
    ours, theirs = (zip(*side, strict=True) for side in measure(build, case, threads))
    ratios = []
    for title, a, b in zip(MEASURES, ours, theirs, strict=True):
        ratios.append(statistics.median(a) / statistics.median(b))
        cells = f"{median_and_range(a):>26}{median_and_range(b):>26}{ratios[-1]:8.2f}"
        print(f"{case.model.stem:20}{threads:7}  {title:18}{cells}", flush=True)
    return Sample(*ratios)


def run(build: Path) -> None:
    print(f"ORT is {peer_library().name}, in a C++ program. Each figure is the median of {TURNS}")
    print(f"turns, with their range; one run is the median of {REPEAT} in a turn. The first result")
    print("counts from the launch, and memory is the whole process's.")
    print(f"{'model':20}threads{'':20}{'irscope':>26}{'ORT':>26}{'ratio':>8}")
    ratios = []
    for case in cases():
        check_answers(build / "bin" / "irscope", case)
        ratios += [race(build, case, threads) for threads in THREADS]
    latencies, firsts, peaks = zip(*ratios, strict=True)
    print(f"One run: geometric mean {statistics.geometric_mean(latencies):.2f} (target 1.00)")
    print(f"One run: worst {max(latencies):.2f} (target 1.25)")
    print(f"First result: worst {max(firsts):.2f} (target 3.00)")
    print(f"Peak memory: worst {max(peaks):.2f} (target 1.00)")
    print("Without a target:")
    for case in slow_cases():
        race(build, case, THREADS[-1])
