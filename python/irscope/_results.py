"""What the functions give back."""

from __future__ import annotations

import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from irscope._arrays import load_arrays
from irscope._notebook import draw
from irscope._program import MESSAGE_PREFIX, Notice, failure_of
from irscope._request import Request
from irscope._window import Window, open_window

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Record(dict[str, Any]):
    """An object of the JSON: a dictionary whose keys are attributes too."""

    __module__ = "irscope"

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"there is no key '{key}'; there are: {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self)]


class Result:
    """A subcommand's answer. The keys of its JSON are attributes, and it prints as its report.

    It is true unless it is a finding: a verdict other than "match", a failed pass, a model that a
    toolchain refuses, or a limit that was exceeded.
    """

    __module__ = "irscope"

    json: Record
    """The whole answer, as `--json` prints it."""
    report: str
    """What the subcommand prints for people."""
    messages: list[str]
    """What it says beside that, on its standard error."""
    exit_code: int

    def __init__(self, subcommand: str, request: Request, *more: str) -> None:
        self._subcommand = subcommand
        self._request = request
        answer = request.folder / "answer.json"
        answer.unlink(missing_ok=True)
        done = request.call(subcommand, f"--save-json={answer}", *more, *request.words())
        said = request.without_folder(done.stderr)
        if done.returncode not in (0, 1) or not answer.exists():
            raise failure_of(done.returncode, said)
        self.json = json.loads(answer.read_bytes(), object_hook=Record)
        self.report = request.without_folder(done.stdout).rstrip()
        self.messages = [line.removeprefix(MESSAGE_PREFIX) for line in said.splitlines()]
        self.exit_code = done.returncode

    def show(self) -> Window:
        """Opens the window on the same model, with the same pins, target and toolchain."""
        return open_window(self._request, self._subcommand)

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key == "json":
            raise AttributeError(key)
        return self.json.__getattr__(key)

    def __getitem__(self, key: str) -> Any:
        return self.json[key]

    def __contains__(self, key: str) -> bool:
        return key in self.json

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.json]

    def __bool__(self) -> bool:
        return self.exit_code == 0

    def __repr__(self) -> str:
        return "\n".join([self.report, *self.messages])

    def _repr_html_(self) -> str:
        return draw(self._subcommand, self._request, self.json, repr(self))


class RunResult(Result):
    """Of `run`. Each entry of `outputs` and `tensors` also has its `array`."""

    __module__ = "irscope"

    arrays: dict[str, NDArray[Any]]
    """The outputs, and the inner tensors that were asked for, by name."""

    def __init__(self, subcommand: str, request: Request, *more: str) -> None:
        saved = request.folder / "outputs.npz"
        if own := request.flags.get("output"):
            super().__init__(subcommand, request, *more)
            saved = Path(request.working_folder, own[0].removeprefix("--output="))
        else:
            super().__init__(subcommand, request, f"--output={saved}", *more)
        entries = [*self.json.outputs, *self.json.tensors]
        self.arrays = load_arrays(saved, entries[0].name if entries else "")
        for entry in entries:
            vars(entry)["array"] = self.arrays[entry.name]  # No key, so that `json` stays JSON.
        request.flags.pop("output", None)  # A later run for `tensor` must not replace that file.

    def tensor(self, name: str) -> NDArray[Any]:
        """An output or any layer's tensor, by its own name or its node's.

        One that was not asked for takes another run, on the same inputs.
        """
        if name not in self.arrays:
            self.arrays[name] = RunResult("run", self._request, f"--tensor={name}").arrays[name]
        return self.arrays[name]


ResultT = TypeVar("ResultT", bound=Result)


def with_notices(result: ResultT) -> ResultT:
    """Warns the caller of a public function. A finding's messages are part of what it prints."""
    for message in result.messages if result else []:
        warnings.warn(message, Notice, stacklevel=3)
    return result
