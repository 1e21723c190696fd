"""Runs clang-format, clang-tidy, ruff and mypy, and checks the order of the folders.

clang-tidy's clean results are cached by content.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from includes import FolderOrder, headers_behind, includes_of

ROOT = Path(__file__).resolve().parent.parent


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def project_files(*suffixes: str) -> list[Path]:
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = (ROOT / name for name in names.split("\0"))
    return sorted(path for path in paths if path.suffix in suffixes and path.is_file())


def python_scripts() -> list[Path]:
    """TVMScript dumps end in .py too, but are data."""
    return [path for path in project_files(".py") if not {"dumps", "fixtures"} & set(path.parts)]


@functools.cache
def content_hash(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def commands_by_source(build: Path) -> dict[Path, list[str]]:
    """The build compiles a folder at a time, with precompiled headers. Here each file stands alone."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"]).resolve()
        command = re.sub(r" -include \S*cmake_pch\S*| -o \S+| -c \S+", "", entry["command"])
        is_folder = unit.name.startswith("unity_")
        for source in [Path(name) for _, _, name in includes_of(unit)] if is_folder else [unit]:
            commands[source.resolve()] = shlex.split(command)[1:]
    return commands


class Tidy:
    def __init__(self, build: Path) -> None:
        self.prefix = Path(os.environ["CONDA_PREFIX"])
        self.cache = Path(os.environ["IRSCOPE_CACHE"]) / "tidy"
        self.cache.mkdir(parents=True, exist_ok=True)
        self.commands = commands_by_source(build)
        self.gcc_include = output_of("g++", "-print-file-name=include").strip()
        self.gcc_target = output_of("g++", "-dumpmachine").strip()

    def key(self, source: Path) -> str:
        # The command names the environment, whose name in turn covers every third-party header.
        words = self.commands[source]
        digest = hashlib.sha256(" ".join(words).replace(str(ROOT), "").encode())
        configs = [f / ".clang-tidy" for f in source.parents if f.is_relative_to(ROOT)]
        for path in [*filter(Path.exists, configs), *sorted(headers_behind(source, ROOT))]:
            digest.update(content_hash(path))
        return digest.hexdigest()

    def check(self, source: Path) -> bool:
        if source not in self.commands:
            print(f"{source}: not part of the build")
            return False
        stamp = self.cache / self.key(source)
        if stamp.exists():
            return True
        flags = [
            f"--target={self.gcc_target}",
            f"--gcc-toolchain={self.prefix}",
            f"--sysroot={self.prefix}/{self.gcc_target}/sysroot",
            f"-isystem{self.prefix}/include",
            f"-idirafter{self.gcc_include}",  # omp.h
            "-Wno-unknown-warning-option",
            "-Wno-unused-command-line-argument",
        ]
        command = ["clang-tidy", "--quiet", str(source), "--", *self.commands[source], *flags]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        stamp.touch()
        return True


def keeps_the_order(files: list[Path]) -> bool:
    order = FolderOrder((ROOT / "scripts" / "folder_order.txt").read_text())
    faults = list(order.faults(files, ROOT))
    for fault in faults:
        print(fault)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders for clang-tidy")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--format", action="store_true", help="rewrite files instead of checking")
    args = parser.parse_args()

    cpp, scripts = project_files(".cpp", ".h"), python_scripts()
    if args.format:
        done = succeeds("clang-format", "-i", *cpp) and succeeds("ruff", "format", "-q", *scripts)
        return 0 if done else 1

    results = {
        "order of the folders": keeps_the_order(cpp),
        "clang-format": succeeds("clang-format", "--dry-run", "--Werror", *cpp),
        "ruff format": succeeds("ruff", "format", "-q", "--diff", *scripts),
        "ruff": succeeds("ruff", "check", "-q", *scripts),
        "mypy": succeeds("mypy", *(s for s in scripts if not s.name.startswith("test_"))),
    }
    wanted = [path.resolve() for path in args.paths] or [ROOT]
    sources = [p for p in cpp if p.suffix == ".cpp" and any(map(p.is_relative_to, wanted))]
    with ThreadPoolExecutor(args.jobs) as pool:
        verdicts = list(pool.map(Tidy(args.build.resolve()).check, sources))
    results[f"clang-tidy ({len(sources)} files)"] = all(verdicts)

    for tool, passed in results.items():
        print(f"{tool}: {'clean' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
