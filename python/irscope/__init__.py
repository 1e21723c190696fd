"""irscope, a debugger for ML compilation, from Python.

Each function starts the irscope program and reads its answer, so none of its libraries is loaded
into your process. It takes a path or a model in memory, and the subcommand's options as keywords.

    >>> irscope.compare("model.onnx", against="ort").verdict
    'match'
"""

from irscope._captures import TorchCapture, TvmCapture
from irscope._commands import (
    accuracy,
    compare,
    diff,
    export,
    find,
    history,
    inspect,
    memory,
    outline,
    partition,
    run,
    shapes,
    split,
    stages,
)
from irscope._program import Error, Notice
from irscope._results import Record, Result, RunResult
from irscope._window import Window, show

__all__ = [
    "Error",
    "Notice",
    "Record",
    "Result",
    "RunResult",
    "TorchCapture",
    "TvmCapture",
    "Window",
    "accuracy",
    "compare",
    "diff",
    "export",
    "find",
    "history",
    "inspect",
    "memory",
    "outline",
    "partition",
    "run",
    "shapes",
    "show",
    "split",
    "stages",
]
