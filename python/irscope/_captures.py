"""Records what TVM or `torch.compile` does, as a log that irscope opens."""

from __future__ import annotations

import contextlib
import copy
import logging
import os
from pathlib import Path
from typing import Any

from irscope._program import Error
from irscope._request import temporary_folder
from irscope._window import Window, show


class Capture:
    """A compilation's log. Every function of irscope takes it in place of a path."""

    _why_empty = ""

    def __init__(self, path: str | os.PathLike[str] | None = None, *, show: bool = False) -> None:
        """`path` names a new file in which to keep the log. With `show`, the window opens on it
        when the compilation ends, even if it fails.
        """
        self.path = Path(path).absolute() if path else temporary_folder(self) / "compilation.log"
        self.window: Window | None = None
        self._shows = show
        try:
            self.path.touch(exist_ok=False)
        except OSError as error:
            raise Error(f"{self.path}: cannot start a log there: {error.strerror}") from None

    def finished_log(self) -> Path:
        if self.path.stat().st_size == 0:
            raise Error(f"nothing was captured: {self._why_empty}")
        return self.path

    def show(self) -> Window:
        """Opens the window on what has been captured."""
        self.window = show(self)
        return self.window

    def _finish(self) -> None:
        if self._shows:
            self.show()


class TvmCapture(Capture):
    """Records the module after each pass that changes it.

    >>> capture = irscope.TvmCapture()
    >>> with tvm.transform.PassContext(instruments=[capture.instrument]):
    ...     tvm.compile(module, target="llvm")
    >>> capture.show()
    """

    __module__ = "irscope"
    _why_empty = "no pass ran in a PassContext that has this instrument"

    failed_pass: str | None = None
    """The innermost pass that began and did not end. The last stage is what it was given."""

    @property
    def instrument(self) -> Any:
        """For the `instruments` of a `tvm.transform.PassContext`."""
        from tvm.ir.instrument import pass_instrument

        return pass_instrument(_TvmRecorder)(self)


class _TvmRecorder:
    def __init__(self, capture: TvmCapture) -> None:
        self.capture = capture
        self.running: list[tuple[str, Any]] = []
        self.last_module: Any = None
        self.last_text = ""

    def run_before_pass(self, module: Any, info: Any) -> None:
        self.running.append((info.name, module))
        # Mostly that is the last dump. It is not at the start, or where a part is compiled alone.
        self.write_if_changed(f"Before {info.name}", module)

    def run_after_pass(self, module: Any, info: Any) -> None:
        while self.running and self.running.pop()[0] != info.name:
            continue  # An inner pass failed, and this one went on.
        self.write_if_changed(f"After {info.name}", module)

    def exit_pass_ctx(self) -> None:
        if self.running:
            self.capture.failed_pass, module = self.running[-1]
            self.write(f"Before {self.capture.failed_pass}", str(module))
            self.running.clear()
        self.capture._finish()

    def write_if_changed(self, caption: str, module: Any) -> None:
        if self.last_module is not None and module.same_as(self.last_module):
            return
        self.last_module = module
        if (text := str(module)) != self.last_text:
            self.write(caption, text)

    def write(self, caption: str, text: str) -> None:
        self.last_text = text
        when, _, name = caption.partition(" ")
        with self.capture.path.open("a", encoding="utf-8") as log:
            log.write(f"{when} {'_'.join(name.split())}\n{text}\n\n")


class TorchCapture(Capture):
    """Records the graphs, the graph breaks and the code that `torch.compile` makes.

    >>> with irscope.TorchCapture() as capture:
    ...     torch.compile(model)(x)
    >>> capture.show()
    """

    __module__ = "irscope"
    _why_empty = (
        "nothing was compiled. A function is compiled by its first call; "
        "torch.compiler.reset() makes it happen again"
    )
    _ARTIFACTS = (
        *("graph_code", "aot_graphs", "post_grad_graphs", "fusion", "output_code"),
        *("guards", "graph_breaks", "recompiles"),
    )

    def __enter__(self) -> TorchCapture:
        import torch._functorch.config
        import torch._inductor.config

        with contextlib.ExitStack() as undo:
            # From a cache, Inductor prints no graphs.
            caches = {"fx_graph_cache": False, "fx_graph_remote_cache": False}
            undo.enter_context(torch._inductor.config.patch(caches))
            undo.enter_context(torch._functorch.config.patch(enable_autograd_cache=False))
            self._redirect_logs(undo)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._undo.close()
        # The compiler's own exception says more than ours would.
        with contextlib.suppress(Error) if failure else contextlib.nullcontext():
            self._finish()

    def _redirect_logs(self, undo: contextlib.ExitStack) -> None:
        # Not torch._logging.set_logs: it drops the user's settings, and yields to TORCH_LOGS.
        from torch._logging import _internal as logs

        users = logs._get_log_state()
        added = {name for name in self._ARTIFACTS if not users.is_artifact_enabled(name)}
        ours = copy.deepcopy(users)
        for name in added:
            ours.enable_artifact(name)
        undo.callback(logs._init_logs)
        undo.callback(logs._set_log_state, users)
        logs._set_log_state(ours)
        # Not _init_logs, which would read TORCH_LOGS again.
        for name in logs.log_registry.get_artifact_log_qnames():
            logs.configure_artifact_log(logging.getLogger(name))

        def artifact_of(record: logging.LogRecord) -> str:
            return record.name.rpartition(".__")[2]

        def is_users(record: logging.LogRecord) -> bool:
            return artifact_of(record) not in added

        handler = logging.FileHandler(self.path, encoding="utf-8")
        handler.setFormatter(logs.TorchLogsFormatter())
        handler.addFilter(lambda record: artifact_of(record) in self._ARTIFACTS)
        undo.callback(handler.close)
        for logger in map(logging.getLogger, logs.log_registry.get_log_qnames()):
            for console in logger.handlers:
                console.addFilter(is_users)
                undo.callback(console.removeFilter, is_users)
            logger.addHandler(handler)
            undo.callback(logger.removeHandler, handler)
