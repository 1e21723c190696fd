"""How fast a 500 MB log opens, beside `grep -c` counting its headers, and in how much memory."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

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


def write_log(sample: Path, path: Path) -> None:
    def is_op(line: str) -> bool:
        return line.startswith(" ") and " = " in line and not line.rstrip().endswith("{")

    lines = sample.read_text().splitlines(keepends=True)
    block = "".join(line * STRETCH if is_op(line) else line for line in lines).encode()
    with path.open("wb") as log:
        while log.tell() < SIZE:
            log.write(block)


def measure(command: list[str]) -> tuple[float, int, str]:
    """Gives the seconds, the peak of resident bytes and the output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024, output


def run(build: Path) -> None:
    print(
        "Time to list every dump and read the last; memory is peak RSS, shared libraries included."
    )
    print(f"{'log':8}{'dumps':>8}{'grep -c':>10}{'irscope':>10}{'ratio':>8}{'memory':>10}")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "large.log"
        for name, (sample, header) in LOGS.items():
            write_log(SAMPLES / sample, log)
            grep = ["grep", "-c", "-F", header, str(log)]
            dumps = int(measure(grep)[2])
            # This fails unless irscope has found as many dumps as grep.
            ours = [str(build / "bin" / "irscope"), "print", str(log), "--stage", str(dumps - 1)]
            turns = [(measure(grep), measure(ours)) for _ in range(RUNS)]
            peer = statistics.median(turn[0][0] for turn in turns)
            seconds = statistics.median(turn[1][0] for turn in turns)
            memory = max(turn[1][1] for turn in turns)
            print(
                f"{name:8}{dumps:8}{peer:9.2f}s{seconds:9.2f}s{seconds / peer:7.1f}x"
                f"{memory / 1e6:7.0f} MB",
                flush=True,
            )
    print("Target: within 5x, in under 300 MB.")
