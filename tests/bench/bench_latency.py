"""The compiled engine beside ONNX Runtime at full optimisation: latency, start-up and memory."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from models import corpus_model, decoder, large_model, peer_python, resnet18
from numpy.typing import NDArray
from spread import median_and_range

PEER = "onnxruntime"
THREADS = (1, 2)
TURNS = int(os.environ.get("IRSCOPE_BENCH_TURNS", "5"))
ONLY = os.environ.get("IRSCOPE_BENCH_ONLY", "")
REPEAT = 15
TOKENS = 128
MEASURES = ("one run, ms", "first result, ms", "peak memory, MiB")


@dataclass(frozen=True)
class Case:
    name: str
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


def scene() -> NDArray[Any]:
    """A dark box on a light ground, in which the seeded Mask R-CNN finds its full 100 objects."""
    pixels = 0.7 + 0.3 * np.random.default_rng(0).random((1, 3, 800, 800), dtype=np.float32)
    pixels[:, :, 200:500, 100:400] *= 0.2
    return pixels


def with_noise(name: str, path: Path) -> Case:
    [given] = onnx.load(path).graph.input
    shape = [dim.dim_value or 1 for dim in given.type.tensor_type.shape.dim]
    return Case(name, path, {given.name: np.random.default_rng(0).random(shape, "f4")})


def cases() -> Iterator[Case]:
    for name in ("resnet50", "mobilenetv2"):
        yield Case(name, large_model(name), {"images": image(224)})
    if yolox := corpus_model("yolox_nano"):
        # It is trained on raw pixels, where the others take normalised ones.
        yield Case("yolox_nano", yolox, {"images": np.clip(114 + 50 * image(416), 0, 255)})
    yield Case("minilm", large_model("minilm"), sentence())
    for form, step in product(("fp32", "fp16", "int8", "int4"), ("prefill", "decode")):
        inputs = dict(np.load(decoder(form).with_name(f"{step}.npz")))
        yield Case(f"{form}_{step}", decoder(form), inputs, repeat=7)
    for form in ("qdq", "qoperator"):
        photo = np.load(resnet18(form).parent / "photos" / "coffee.npy")
        yield Case(f"resnet18_{form}", resnet18(form), {"image": photo})
    if spotter := corpus_model("micro_kws_qoperator"):
        yield replace(with_noise(spotter.stem, spotter), repeat=200)
    for name in ("lstm", "conv1d"):
        yield with_noise(name, large_model(name))
    yield replace(with_noise("whisper", large_model("whisper")), repeat=5)
    yield Case("maskrcnn", large_model("maskrcnn"), {"images": scene()}, 1, min(TURNS, 3))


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
            print(f"{case.name}: irscope hands {', '.join(delegated)} to ONNX Runtime")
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
        command += ["--stage=fuse", "--against=ort", "--json"]
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    if report["verdict"] != "match":
        print(f"{case.name}: {report['summary']}")
    # Quantisers turn a last place into a whole step, and ONNX Runtime computes most f16 ops in f32.
    overflows = (report["first_non_finite"] or {}).get("kind") == "overflow"
    is_explained = report["verdict"] in ("match", "imprecise") or overflows
    if not is_explained or any(tensor["fault"] for tensor in report["tensors"]):
        sys.exit(1)


def race(build: Path, case: Case, threads: int) -> Sample:
    """Prints a line for each measure, and gives the ratios of the medians."""
    ours, theirs = (zip(*side, strict=True) for side in measure(build, case, threads))
    ratios = []
    for title, a, b in zip(MEASURES, ours, theirs, strict=True):
        ratios.append(statistics.median(a) / statistics.median(b))
        cells = f"{median_and_range(a):>26}{median_and_range(b):>26}{ratios[-1]:8.2f}"
        print(f"{case.name:20}{threads:7}  {title:18}{cells}", flush=True)
    return Sample(*ratios)


def run(build: Path) -> None:
    print(f"ORT is {peer_library().name}, in a C++ program. Each figure is the median of {TURNS}")
    print("turns, with their range; one run is the median of a turn's repeats. The first result")
    print("counts from the launch, and memory is the whole process's.")
    print(f"{'model':20}threads{'':20}{'irscope':>26}{'ORT':>26}{'ratio':>8}")
    ratios = []
    for case in cases():
        if not re.search(ONLY, case.name):
            continue
        check_answers(build / "bin" / "irscope", case)
        ratios += [race(build, case, threads) for threads in THREADS]
    latencies, firsts, peaks = zip(*ratios, strict=True)
    print(f"One run: geometric mean {statistics.geometric_mean(latencies):.2f} (target 0.90)")
    print(f"One run: worst {max(latencies):.2f} (target 1.25)")
    print(f"First result: worst {max(firsts):.2f} (target 3.00)")
    print(f"Peak memory: worst {max(peaks):.2f} (target 1.00)")
