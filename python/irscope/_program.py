"""Where the program is, and what it says when it cannot do as asked."""

import os
import signal
import sys

MESSAGE_PREFIX = "irscope: "


class Error(Exception):
    """Bad input or usage. The message names the file, the place and the cause."""

    __module__ = "irscope"


class Notice(UserWarning):
    """Something that the program said beside its answer, such as that an option changes nothing."""

    __module__ = "irscope"


def program_path() -> str:
    """The program that came with this package, unless IRSCOPE_PROGRAM names another."""
    bundled = os.path.join(os.path.dirname(os.path.abspath(__file__)), "program", "bin", "irscope")
    path = os.environ.get("IRSCOPE_PROGRAM") or bundled
    if not os.access(path, os.X_OK):
        raise Error(f"{path}: there is no program here; install the wheel, or set IRSCOPE_PROGRAM")
    return os.path.abspath(path)


def program_environment() -> dict[str, str]:
    """Vendors' toolchains are looked for in this interpreter first."""
    return {**os.environ, "IRSCOPE_PYTHON": sys.executable}


def failure_of(status: int, said: str) -> Error:
    """For a run that gave no answer, from its exit status and its standard error."""
    lines = [line.removeprefix(MESSAGE_PREFIX) for line in said.splitlines()]
    if status < 0:
        lines.insert(0, f"the program was ended by a signal ({signal.strsignal(-status)})")
    return Error("\n".join(lines) or f"the program ended with status {status}")
