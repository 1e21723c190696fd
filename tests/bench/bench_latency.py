"""The latency of the compiled engine beside that of ONNX Runtime at full optimisation."""

import json
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ENGINES = (["--engine=compiled"], ["--engine=ort", "--ort-optimise"])
THREADS = (1, 2)
TURNS = 5
REPEAT = 20


@dataclass(frozen=True)
class Timing:
    run_ms: float
    compile_ms: float


def generated(architecture: str) -> Path:
    """The model, which is built again whenever its generator has changed."""
    path = Path(os.environ["IRSCOPE_CACHE"]) / "models" / f"{architecture}.onnx"
    newest = max(script.stat().st_mtime for script in (ROOT / "samples").glob("*.py"))
    if not path.exists() or path.stat().st_mtime < newest:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part")
        generator = ROOT / "samples" / "generate_large.py"
        subprocess.run([sys.executable, generator, architecture, partial], check=True)
        partial.replace(path)
    return path


def models() -> list[Path]:
    paths = [generated("resnet50"), generated("mobilenetv2")]
    corpus = Path(os.environ.get("IRSCOPE_CORPUS", ROOT.parent / "shared" / "corpus"))
    for name in ("yolox_nano", "nanotrack_head"):
        path = corpus / "models" / f"{name}.onnx"
        if path.exists():
            paths.append(path)
        else:
            print(f"{name}: skipped, as the corpus is absent; set IRSCOPE_CORPUS")
    return paths


def time_once(program: Path, model: Path, engine: list[str], threads: int) -> Timing:
    options = [*engine, f"--threads={threads}", f"--repeat={REPEAT}", "--json"]
    report = json.loads(subprocess.check_output([program, "run", model, *options]))
    if report["delegated"]:
        sys.exit(
            f"{model.stem}: {report['delegated']} ran on ONNX Runtime, so the time is not ours"
        )
    return Timing(report["median_ms"], report["compile_ms"])


def time_in_turns(program: Path, model: Path, threads: int) -> list[Timing]:
    """One timing an engine. They take turns, so that a busy spell slows both."""
    turns = [[time_once(program, model, e, threads) for e in ENGINES] for _ in range(TURNS)]
    return [
        Timing(
            statistics.median(timing.run_ms for timing in timings),
            statistics.median(timing.compile_ms for timing in timings),
        )
        for timings in zip(*turns, strict=True)
    ]


def check_answers(program: Path, model: Path) -> None:
    command: list[str | Path] = [program, "compare", model, "--stage=fuse", "--against=ort"]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode != 0:
        sys.exit(f"{model.stem}: our tensors differ from ONNX Runtime's")


def run(build: Path) -> None:
    program = build / "bin" / "irscope"
    paths = models()
    print(f"Milliseconds; the median of {TURNS} turns, each the median of {REPEAT} runs.")
    print(f"{'model':16}threads   irscope       ORT   ratio    compile   ORT load")
    ratios = []
    for model in paths:
        check_answers(program, model)
        for threads in THREADS:
            ours, theirs = time_in_turns(program, model, threads)
            ratios.append(ours.run_ms / theirs.run_ms)
            print(
                f"{model.stem:16}{threads:7}{ours.run_ms:10.2f}{theirs.run_ms:10.2f}"
                f"{ratios[-1]:8.2f}{ours.compile_ms:11.0f}{theirs.compile_ms:11.0f}",
                flush=True,
            )
    print(f"Ratio: geometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")
