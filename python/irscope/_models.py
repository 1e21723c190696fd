"""Saves a model or a dump that is in memory as a file that the program can open.

Frameworks are recognised by the names of their classes, so none is imported to rule it out.
"""

import copy
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from irscope._program import Error


def _is_a(value: object, package: str, name: str) -> bool:
    return any(
        kind.__name__ == name and kind.__module__.startswith(package)
        for kind in type(value).__mro__
    )


def _save_onnx(model: Any, stem: Path) -> Path:
    import onnx
    from google.protobuf.message import EncodeError

    if any(map(onnx.external_data_helper.uses_external_data, model.graph.initializer)):
        raise Error("this ModelProto was loaded without its external weights; give its path")
    path = stem.with_suffix(".onnx")
    try:
        onnx.save_model(model, path)
    except (EncodeError, ValueError):  # Past protobuf's 2 GB. Saving weights apart removes them.
        onnx.save_model(
            copy.deepcopy(model), path, save_as_external_data=True, location=f"{stem.name}.data"
        )
    return path


def _save_onnx_program(program: Any, stem: Path) -> Path:
    program.save(stem.with_suffix(".onnx"))
    return stem.with_suffix(".onnx")


def _save_exported_program(program: Any, stem: Path) -> Path:
    import torch

    torch.export.save(program, stem.with_suffix(".pt2"))
    return stem.with_suffix(".pt2")


def _save_text(text: str, stem: Path) -> Path:
    stem.with_suffix(".txt").write_text(text, encoding="utf-8", errors="replace")
    return stem.with_suffix(".txt")


def _save_bytes(data: bytes, stem: Path) -> Path:
    suffix = ".tflite" if data[4:8] == b"TFL3" else ".pt2" if data[:2] == b"PK" else ".onnx"
    stem.with_suffix(suffix).write_bytes(data)
    return stem.with_suffix(suffix)


_SAVERS: dict[tuple[str, str], Callable[[Any, Path], Path]] = {
    ("onnx", "ModelProto"): _save_onnx,
    ("torch", "ONNXProgram"): _save_onnx_program,
    ("torch", "ExportedProgram"): _save_exported_program,
    ("torch", "GraphModule"): lambda module, stem: _save_text(
        module.print_readable(print_output=False), stem
    ),
    ("tvm", "IRModule"): lambda module, stem: _save_text(str(module), stem),
    ("irscope", "Capture"): lambda capture, stem: Path(
        shutil.copyfile(capture.finished_log(), stem.with_suffix(".log"))
    ),
    ("builtins", "str"): _save_text,
    ("builtins", "bytes"): _save_bytes,
}


def is_path(value: object) -> bool:
    """A string is IR if it has several lines, or a body in braces and is no file's name."""
    if isinstance(value, str):
        return "\n" not in value and ("{" not in value or os.path.exists(value))
    return isinstance(value, os.PathLike)


def save_model(model: object, stem: Path) -> Path:
    """Writes `model` to `stem` with the suffix of its format."""
    for (package, name), save in _SAVERS.items():
        if _is_a(model, package, name):
            return save(model, stem)
    kind = type(model).__name__
    if _is_a(model, "torch", "Module"):
        raise Error(
            f"{kind} is a torch.nn.Module; give torch.export.export(module, example_inputs)"
        )
    raise Error(
        f"cannot open a value of type {kind}; give a path, an onnx.ModelProto, an ExportedProgram, "
        "a TVM module or IR text"
    )
