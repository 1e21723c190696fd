"""What ten times the ops cost, in time and in memory, from the import to the layout."""

import statistics
from itertools import pairwise
from pathlib import Path

from awkward import CASES, model_of, seconds_of
from spread import median_and_range
from synthetic import KINDS, probe, synthetic_model

SIZES = (1_000, 10_000, 100_000)
STEPS = ("import", "passes", "diff", "partition", "layout")
RUNS = 5
TARGET = 13


def row(label: str, sizes: list[list[float]]) -> str:
    values = [statistics.median(runs) for runs in sizes]
    growths = [larger / max(smaller, 1e-9) for smaller, larger in pairwise(values)]
    return (
        f"{label:22}"
        + "".join(f"{median_and_range(runs):>26}" for runs in sizes)
        + "".join(f"{growth:8.1f}x" for growth in growths)
        + ("" if max(growths) <= TARGET else "  over")
    )


def run(build: Path) -> None:
    print(f"The median of {RUNS} processes. Memory is the peak of resident bytes that a step adds.")
    print("chain: residual blocks. mask: one input feeds every layer.")
    print("The layout starts with an empty cache, but pieces that repeat are laid out once.")
    for kind in KINDS:
        print(f"\n{kind:22}" + "".join(f"{size:26,}" for size in SIZES) + f"{'growth':>18}")
        models = [synthetic_model(kind, size) for size in SIZES]
        # The sizes take turns, so that a slow spell of the host hits them all.
        turns = [[probe(build, "scale_probe", model) for model in models] for _ in range(RUNS)]
        runs = list(zip(*turns, strict=True))
        for measure, name, unit in (("seconds", "ms", 1e-3), ("bytes", "MB", 1e6)):
            for step in STEPS:
                sizes = [[each[f"{step}.{measure}"] / unit for each in size] for size in runs]
                print(row(f"{step}, {name}", sizes), flush=True)
    print("\nWhole commands, in seconds, on a tenth of the layers and on all of them.")
    for case in CASES:
        models = [model_of(case, layers) for layers in (case.layers // 10, case.layers)]
        times = [[seconds_of(build, case, model) for model in models] for _ in range(RUNS)]
        print(row(case.label, [list(size) for size in zip(*times, strict=True)]), flush=True)
    print(f"Target: ten times the ops cost at most {TARGET}x.")
