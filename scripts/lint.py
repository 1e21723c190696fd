"""Runs clang-format, clang-tidy, ruff and mypy. clang-tidy's clean results are cached by content."""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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


class Tidy:
    def __init__(self, build: Path) -> None:
        self.build = build
        self.prefix = Path(os.environ["CONDA_PREFIX"])
        self.cache = Path(os.environ["IRSCOPE_CACHE"]) / "tidy"
        self.cache.mkdir(parents=True, exist_ok=True)
        entries = json.loads((build / "compile_commands.json").read_text())
        self.entries: dict[Path, dict[str, str]] = {Path(e["file"]).resolve(): e for e in entries}
        self.gcc_include = output_of("g++", "-print-file-name=include").strip()

    def project_inputs(self, source: Path) -> list[Path]:
        """The source and the headers of ours that it includes, as the build recorded them."""
        target = os.path.relpath(self.build / self.entries[source]["output"], self.build)
        lines = output_of("ninja", "-C", self.build, "-t", "deps", target).splitlines()[1:]
        paths = (Path(os.path.normpath(self.build / line.strip())) for line in lines if line)
        ours = {p for p in paths if p.is_relative_to(ROOT) and not p.is_relative_to(self.build)}
        return sorted(ours | {source})

    def key(self, source: Path) -> str:
        # The command names the environment, whose name in turn covers every third-party header.
        words = shlex.split(self.entries[source]["command"])
        digest = hashlib.sha256(" ".join(words).replace(str(ROOT), "").encode())
        configs = [f / ".clang-tidy" for f in source.parents if f.is_relative_to(ROOT)]
        for path in [*filter(Path.exists, configs), *self.project_inputs(source)]:
            digest.update(content_hash(path))
        return digest.hexdigest()

    def check(self, source: Path) -> bool:
        if source not in self.entries:
            print(f"{source}: not part of the build")
            return False
        stamp = self.cache / self.key(source)
        if stamp.exists():
            return True
        flags = [
            f"-isystem{self.prefix}/include",
            f"-idirafter{self.gcc_include}",  # omp.h
            "-Wno-unknown-warning-option",
            "-Wno-unused-command-line-argument",
        ]
        extra = [f"--extra-arg={flag}" for flag in flags]
        command = ["clang-tidy", "--quiet", "-p", str(self.build), *extra, str(source)]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        stamp.touch()
        return True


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
