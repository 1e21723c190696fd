"""Whether the window keeps up: frame times, steps between stages, and stalls of the GUI thread."""

import statistics
import tempfile
from pathlib import Path

from models import large_model
from synthetic import KINDS, probe, synthetic_model


def table(title: str, columns: dict[str, dict[str, float]]) -> None:
    print(f"\n{title}\n{'':28}" + "".join(f"{name:>12}" for name in columns))
    for key in next(iter(columns.values())):
        cells = (column[key] for column in columns.values())
        print(f"{key:28}" + "".join(f"{cell:12.{0 if cell > 999 else 1}f}" for cell in cells))


def write_texts(folder: Path) -> dict[str, Path]:
    tensor = "tensor<1x64x56x56xf32>"
    ops = "".join(f"  %{n + 1} = arith.addf %{n}, %0 : {tensor}\n" for n in range(1_000_000))
    numbers = "1.5, " * 200_000
    constants = "".join(
        f"  %c{n} = arith.constant dense<[{numbers}2.5]> : tensor<200001xf32>\n" for n in range(60)
    )
    files = {"1M lines": folder / "long.mlir", "1 MB lines": folder / "wide.mlir"}
    for path, body in zip(files.values(), (ops, constants), strict=True):
        path.write_text(f"func.func @main(%0: {tensor}) {{\n{body}  return\n}}\n")
    return files


def run(build: Path) -> None:
    def measure(task: str, files: dict[str, Path]) -> dict[str, dict[str, float]]:
        return {name: probe(build, "window_probe", task, path) for name, path in files.items()}

    print("Milliseconds, at 1920x1080, painted in software with no display.")
    huge = {kind: synthetic_model(kind, 100_000) for kind in KINDS}
    graphs = huge | {"Mask R-CNN": large_model("maskrcnn")}
    table("A frame of the graph, alone on the screen. Target: 16.7.", measure("frames", graphs))
    with tempfile.TemporaryDirectory() as folder:
        texts = measure("text", write_texts(Path(folder)))
    table("A frame of the text, alone on the screen, dragged from end to end.", texts)

    steps = measure("steps", {kind: synthetic_model(kind, 3_000) for kind in KINDS})
    for times in steps.values():
        times |= {"median": statistics.median(times.values()), "worst": max(times.values())}
    table("A step to a computed stage of 3,000 ops, until it is painted. Target: 50.", steps)
    table(
        "The longest stall of the GUI thread at 100,000 ops. Target: 100.", measure("stalls", huge)
    )
