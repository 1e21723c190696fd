"""Runs the benchmarks. Each is a module `bench_NAME.py` with a function `run(build: Path)`."""

import argparse
import importlib
import os
from pathlib import Path


def main() -> None:
    modules = sorted(Path(__file__).parent.glob("bench_*.py"))
    known = [module.stem.removeprefix("bench_") for module in modules]
    parser = argparse.ArgumentParser(prog="./dev bench")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(known)}")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in known:
            parser.error(f"there is no benchmark '{name}'; choose from {', '.join(known)}")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    for name in arguments.names or known:
        print(f"\n== {name} ==", flush=True)
        importlib.import_module(f"bench_{name}").run(arguments.build)


if __name__ == "__main__":
    main()
