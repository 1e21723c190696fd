"""Saves arrays as files that the program reads. NumPy is loaded only when there are any."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irscope._program import Error

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _as_array(value: Any, name: str) -> NDArray[Any]:
    import numpy as np

    if hasattr(value, "detach"):  # PyTorch's, which may need a gradient or be on a GPU.
        value = value.detach().cpu()
        value = value.float() if "bfloat16" in str(value.dtype) else value
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise Error(f"{name}: {error}") from None
    # A .npy file has no bf16, and Python's own floats are mostly meant as f32.
    if array.dtype.name == "bfloat16" or (array.dtype.kind == "f" and not hasattr(value, "dtype")):
        return array.astype(np.float32)
    if array.dtype.kind not in "biuf":
        raise Error(
            f"{name}: expected an array of numbers, not {type(value).__name__} of {array.dtype}"
        )
    return array


def save_arrays(arrays: object, stem: Path) -> Path:
    """Writes one array, a dictionary of them by name, or a list of them in the inputs' order."""
    import numpy as np

    if isinstance(arrays, list | tuple):
        arrays = {f"arr_{index}": array for index, array in enumerate(arrays)}
    if not isinstance(arrays, Mapping):
        np.save(stem.with_suffix(".npy"), _as_array(arrays, stem.name))
        return stem.with_suffix(".npy")
    # Not np.savez, whose own keywords could be tensors' names.
    with zipfile.ZipFile(stem.with_suffix(".npz"), "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, _as_array(array, name))
    return stem.with_suffix(".npz")


def save_samples(samples: Any, stem: Path) -> Path:
    """Writes an array whose first axis counts the samples, or anything that yields samples."""
    if hasattr(samples, "shape") or isinstance(samples, Mapping):
        return save_arrays(samples, stem)
    if not hasattr(samples, "__iter__"):
        raise Error(f"dataset: expected a path, an array or samples, not {type(samples).__name__}")
    stem.mkdir()
    for index, sample in enumerate(samples):
        save_arrays(sample, stem / f"{index:06}")
    return stem


def load_arrays(path: Path, only_name: str) -> dict[str, NDArray[Any]]:
    """Reads what `run --output` wrote. A .npy file has no name for its array."""
    import numpy as np

    if path.suffix == ".npy":
        return {only_name: np.load(path)}
    with np.load(path) as archive:
        return dict(archive)
