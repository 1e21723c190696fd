"""How fast large logs open, are listed and searched, beside `grep -c`, and in how much memory."""

import json
import os
import statistics
import tempfile
from pathlib import Path

from processes import measure
from real_logs import iree_log

SAMPLES = Path(__file__).parents[2] / "samples" / "dumps"
SIZE = 500_000_000
RUNS = 5
# A sample, and the text that each of its dumps has once.
LOGS = {
    "MLIR": ("conv_mlir.log", "IR Dump"),
    "LLVM": ("sum_llvm.log", "IR Dump"),
    "Relay": ("stem_relay.log", "def @main"),
    "Relax": ("block_relax.log", "@I.ir_module"),
}
# Real dumps are tens of kilobytes or more, so each op of a sample is repeated this often.
STRETCH = 100
REAL_LOGS = ("mnist_opset7", "resnet8_fp16", "nanotrack_head", "yolox_nano")


def write_log(sample: Path, path: Path) -> None:
    def is_op(line: str) -> bool:
        return line.startswith(" ") and " = " in line and not line.rstrip().endswith("{")

    lines = sample.read_text().splitlines(keepends=True)
    block = "".join(line * STRETCH if is_op(line) else line for line in lines).encode()
    with path.open("wb") as log:
        while log.tell() < SIZE:
            log.write(block)


def in_turns(*commands: list[str]) -> list[tuple[float, float]]:
    """Gives each command's median of seconds, and its peak in MB."""
    turns = [[measure(command) for command in commands] for _ in range(RUNS)]
    return [
        (statistics.median(run.seconds for run in runs), max(run.peak_mb for run in runs))
        for runs in zip(*turns, strict=True)
    ]


def list_stages(program: str, logs: list[Path]) -> None:
    print("`stages --json` on IREE's logs, on one core. Target: linear, at 20 MB/s or more.")
    core = str(min(os.sched_getaffinity(0)))
    for log in logs:
        ((seconds, memory),) = in_turns(
            ["taskset", "-c", core, program, "stages", str(log), "--json"]
        )
        size = log.stat().st_size / 1e6
        print(
            f"{log.stem:16}{size:5.0f} MB{seconds:8.2f}s{size / seconds:6.0f} MB/s{memory:6.0f} MB",
            flush=True,
        )


def search(program: str, log: Path) -> None:
    print(f"\nOn the log of {log.stem}. Target: within 5x of grep, in under 500 MB.")
    for flag, text in (("--op", "linalg.generic"), ("--text", "vector<4xf32>"), ("--op", "Conv")):
        (peer, _), (seconds, memory) = in_turns(
            ["grep", "-c", "-F", text, str(log)], [program, "find", str(log), flag, text, "--json"]
        )
        print(
            f"find {flag:7}{text:15}{seconds:6.2f}s, grep {peer:.2f}s"
            f"{seconds / peer:6.1f}x{memory:6.0f} MB",
            flush=True,
        )


def follow(program: str, log: Path) -> None:
    print(f"\nConvolutions of {log.stem}. Target: under 5 s, in under 500 MB.")
    text = measure([program, "print", str(log), "--stage", "0"]).output
    nodes = [line.split()[0] for line in text.splitlines() if "aten.convolution" in line]
    for node in (nodes[0], nodes[len(nodes) // 2], nodes[-1]):
        command = [program, "history", str(log), "--node", node, "--json"]
        steps = json.loads(measure(command).output)["steps"]
        ((seconds, memory),) = in_turns(command)
        print(
            f"history {node:8}{seconds:6.2f}s{memory:6.0f} MB; {len(steps)} steps, "
            f"the last at stage {steps[-1]['stage']}",
            flush=True,
        )


def run(build: Path) -> None:
    program = str(build / "bin" / "irscope")
    if logs := [log for name in REAL_LOGS if (log := iree_log(name))]:
        list_stages(program, logs)
        search(program, logs[-1])
        follow(program, logs[-1])
        print()
    open_each_format(program)


def open_each_format(program: str) -> None:
    print("A sample repeated to 500 MB: the time to list every dump and read the last.")
    print(f"{'log':8}{'dumps':>8}{'grep -c':>10}{'irscope':>10}{'ratio':>8}{'memory':>10}")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "large.log"
        for name, (sample, header) in LOGS.items():
            write_log(SAMPLES / sample, log)
            grep = ["grep", "-c", "-F", header, str(log)]
            dumps = int(measure(grep).output)
            # This fails unless irscope has found as many dumps as grep.
            ours = [program, "print", str(log), "--stage", str(dumps - 1)]
            (peer, _), (seconds, memory) = in_turns(grep, ours)
            print(
                f"{name:8}{dumps:8}{peer:9.2f}s{seconds:9.2f}s{seconds / peer:7.1f}x"
                f"{memory:7.0f} MB",
                flush=True,
            )
    print("Target: within 5x, in under 300 MB.")
