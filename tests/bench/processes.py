"""What a whole process costs, from launch to exit."""

import os
import subprocess
import time
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple


class Outcome(NamedTuple):
    seconds: float
    peak_mb: float
    """Resident, with shared libraries, of the largest process."""
    output: str


def measure(command: Sequence[str | Path], statuses: Container[int] = (0,)) -> Outcome:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Outcome(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, output)
