"""Opens the window, which then lives on by itself."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from typing import IO, Any

from irscope._program import failure_of, program_environment, program_path
from irscope._request import Request

# The window may outlive Python, so a shell removes its files when it closes.
_THEN_REMOVE_FOLDER = """trap 'rm -rf -- "$0"' EXIT; trap 'exit 0' TERM; "$@" """
# The program refuses a bad option or a missing display well within this.
_SECONDS_TO_REFUSE = 0.5


class Window:
    """A window that `show` opened. It stays open when Python ends."""

    __module__ = "irscope"

    def __init__(self, process: subprocess.Popen[bytes], said: IO[bytes]) -> None:
        self._process = process
        self._failure = ""
        self._waiter = threading.Thread(target=self._await_end, args=[said], daemon=True)
        self._waiter.start()

    @property
    def is_open(self) -> bool:
        return self._waiter.is_alive()

    def wait(self, timeout: float | None = None) -> None:
        """Blocks until the window is closed, or for `timeout` seconds. Raises if it failed."""
        self._waiter.join(timeout)
        if not self.is_open and self._process.returncode != 0:
            raise failure_of(self._process.returncode, self._failure)

    def close(self) -> None:
        """Ends it at once, without asking about unsaved work."""
        if self.is_open:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGTERM)
        self._waiter.join()

    def __repr__(self) -> str:
        return f"<irscope window, {'open' if self.is_open else 'closed'}>"

    def _await_end(self, said: IO[bytes]) -> None:
        with said:
            self._process.wait()
            said.seek(0)
            self._failure = said.read().decode(errors="replace")


def open_window(request: Request, subcommand: str = "") -> Window:
    program = program_path()
    request.require_files()
    takes_two_models = subcommand in ("compare", "accuracy", "diff")
    words = request.words(only_opening=bool(subcommand), most_files=1 if takes_two_models else None)
    folder = tempfile.mkdtemp(prefix="irscope-window-")
    for saved in request.folder.glob("model*"):
        try:
            os.link(saved, os.path.join(folder, saved.name))
        except OSError:  # Not every file system has hard links.
            shutil.copy(saved, folder)
    words = [word.replace(str(request.folder), folder) for word in words]
    said = tempfile.TemporaryFile()  # noqa: SIM115 - the window's waiter closes it
    process = subprocess.Popen(
        ["/bin/sh", "-c", _THEN_REMOVE_FOLDER, folder, program, *words],
        cwd=request.working_folder,
        env=program_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=said,
        start_new_session=True,
    )
    window = Window(process, said)
    window.wait(_SECONDS_TO_REFUSE)
    return window


def show(model: object, **options: Any) -> Window:
    """Opens the window on a model, a dump or a list of dumps, and returns while it is open."""
    request = Request([model], options)
    for file in request.files:
        if not os.path.exists(file):
            raise failure_of(2, f"{file}: there is no such file or folder")
    return open_window(request)
