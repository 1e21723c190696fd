"""Turns models and keywords into a command line."""

from __future__ import annotations

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from irscope._arrays import save_arrays, save_samples
from irscope._models import is_path, save_model
from irscope._program import Error, program_environment, program_path

# These take one value with commas. Any other option is repeated for each item of a list.
_JOINED = {"at", "passes", "trials", "image_mean", "image_std"}
# The options of every subcommand, which say what is opened; the window takes them too.
_OPENING = {
    *(
        "stage",
        "dim",
        "dim_if_present",
        "shape",
        "signature",
        "allow_outside_data",
        "report",
        "target",
    ),
    *("toolchain", "python", "toolchain_option", "skip_pass", "passes", "pipeline"),
    *("layout", "precision", "keep_fp32"),
}


def _remove_folder(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's files.
        shutil.rmtree(path, ignore_errors=True)


def temporary_folder(holder: object) -> Path:
    """A folder that lasts as long as `holder` does."""
    path = Path(tempfile.mkdtemp(prefix="irscope-python-"))
    weakref.finalize(holder, _remove_folder, path, os.getpid())
    return path


class Request:
    """Files and flags. What was in memory is in `folder`, for as long as this object lasts."""

    def __init__(self, models: Sequence[object], options: Mapping[str, Any]) -> None:
        self.folder = temporary_folder(self)
        self.working_folder = os.getcwd()
        self.files: list[str] = []
        for model in models:
            for each in model if isinstance(model, list | tuple) else [model]:
                self.files.append(self._file_of(each))
        options = dict(options)
        if options.get("toolchain") == "ort" and importlib.util.find_spec("onnxruntime"):
            options.setdefault("python", sys.executable)
        self.flags = {
            key: list(self._words_of(key, value))
            for key, value in options.items()
            if value is not None and value is not False
        }

    def __deepcopy__(self, _: object) -> Request:
        return self  # A copy of a result must keep the folder too.

    def words(self, *, only_opening: bool = False, most_files: int | None = None) -> list[str]:
        flags = [f for key, f in self.flags.items() if key in _OPENING or not only_opening]
        return [*(word for words in flags for word in words), *self.files[:most_files]]

    def call(self, *words: str) -> subprocess.CompletedProcess[str]:
        self.require_files()
        try:
            return subprocess.run(
                [program_path(), *words],
                cwd=self.working_folder,
                env=program_environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        except (OSError, ValueError) as error:
            raise Error(f"cannot start the program: {error}") from None

    def require_files(self) -> None:
        if not self.folder.exists():
            raise Error("this result was pickled, and its model did not come with it; ask again")

    def without_folder(self, text: str) -> str:
        """The temporary folder means nothing to the reader."""
        return text.replace(f"{self.folder}/", "")

    def _file_of(self, model: Any) -> str:
        if is_path(model):
            path = os.fsdecode(model)
            return f"./{path}" if path.startswith("-") else path
        count = len(self.files)
        return str(save_model(model, self.folder / f"model{count + 1 if count else ''}"))

    def _words_of(self, key: str, value: Any) -> Iterator[str]:
        flag = "--" + key.rstrip("_").replace("_", "-")  # from_, as `from` is Python's.
        if value is True:
            yield flag
            return
        for word in self._values_of(key, value):
            if not word:
                raise Error(f"{key}: expected a value, not an empty one")
            yield f"{flag}={word}"

    def _values_of(self, key: str, value: Any) -> list[str]:
        if isinstance(value, str | os.PathLike):
            return [os.fsdecode(value)]
        if key == "dataset":
            return [str(save_samples(value, self.folder / key))]
        if key == "inputs" and not isinstance(value, Mapping | list | tuple):
            value = [value]
        if key == "inputs" or (key == "against" and not isinstance(value, int)):
            return [str(save_arrays(value, self.folder / key))]
        if isinstance(value, Mapping):
            return [
                f"{name}={self._entry_of(key, index, entry)}"
                for index, (name, entry) in enumerate(value.items())
            ]
        if isinstance(value, list | tuple | set):
            items = [str(item) for item in value]
            return [",".join(items)] if key in _JOINED else items
        return [str(value)]

    def _entry_of(self, key: str, index: int, entry: Any) -> str:
        if key == "input" and not is_path(entry):
            return str(save_arrays(entry, self.folder / f"input{index}"))
        if isinstance(entry, list | tuple):
            return ",".join(map(str, entry))
        return str(entry).lower() if isinstance(entry, bool) else str(entry)
