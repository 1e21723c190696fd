"""Puts the program into the wheel that hatchling builds, for pip or for `./dev package`."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ProgramHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux" or os.uname().machine != "x86_64":
            raise RuntimeError("irscope builds only on Linux on x86-64")
        root = Path(self.root)
        is_editable = version == "editable"
        bundle = root / ("python/irscope/program" if is_editable else "build/bundle")
        # pip isolates a build through PYTHONPATH, which would reach the other Pythons that ./dev runs.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        environment["IRSCOPE_PRESET"] = "release"
        subprocess.run(["bash", root / "dev", "bundle", bundle], env=environment, check=True)
        if not is_editable:
            build_data["force_include"][str(bundle)] = "irscope/program"
        # It has no extension module, so any Python will do. auditwheel works out the manylinux tag.
        build_data.update(pure_python=False, tag="py3-none-linux_x86_64")
