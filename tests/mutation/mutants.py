"""Makes mutants of models, asks ONNX Runtime how far each fault moves its node, and asks irscope."""

import json
import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from faults import FAULTS, Mutator, Site, name_of
from numpy.typing import NDArray

# A fault counts if it moves an element of its node's result by more than this share of that
# element's size plus the tensor's RMS: about 170 roundings of f32, 8 of f16, and 2 steps of int8.
ROUNDING = {"f32": 1e-5, "fp16": 4e-3, "int8": 5e-2}

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Subject:
    """Faults are planted in `model`, which is then compared with `reference`."""

    name: str
    form: str
    model: Path
    reference: Path
    inputs: Arrays = field(default_factory=dict)
    """The others are drawn from the seed, in the model's own sizes."""


@dataclass(frozen=True)
class Mutant:
    fault: str
    node: str
    place: str
    path: Path
    culprits: set[str]
    tensors: set[str]
    """The results of the culprits."""
    counts: bool


@dataclass(frozen=True)
class Lab:
    program: Path
    folder: Path

    def irscope(self, *arguments: str | Path) -> dict[str, Any]:
        command = [self.program, *arguments, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            raise RuntimeError(done.stderr.strip())
        report: dict[str, Any] = json.loads(done.stdout)
        return report

    @property
    def inputs(self) -> Path:
        return self.folder / "inputs.npz"

    def in_fp16(self, model: Path) -> Path:
        path = self.folder / f"{model.stem}_fp16.onnx"
        path.unlink(missing_ok=True)
        self.irscope(
            "export",
            model,
            "--passes=bind-params,infer-shapes,mixed-precision",
            "--precision=fp16",
            "-o",
            path,
        )
        return path

    def draw_inputs(self, subject: Subject, seed: int) -> None:
        graph = onnx.load(subject.model).graph
        rng = np.random.default_rng(seed)
        arrays = dict(subject.inputs)
        for given in graph.input:
            if given.name in arrays or any(t.name == given.name for t in graph.initializer):
                continue
            kind = given.type.tensor_type
            shape = [dim.dim_value or 1 for dim in kind.shape.dim]
            dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
            arrays[given.name] = rng.standard_normal(shape).astype(dtype)
        np.savez(self.inputs, allow_pickle=False, **arrays)

    def tensor_on_ort(self, model: onnx.ModelProto, name: str) -> NDArray[Any]:
        probe = onnx.ModelProto()
        probe.CopyFrom(model)
        if all(output.name != name for output in probe.graph.output):
            probe.graph.output.add().name = name
        path, result = self.folder / "probe.onnx", self.folder / "probe.npz"
        onnx.save(probe, path)
        result.unlink(missing_ok=True)
        self.irscope("run", path, "--engine=ort", "--inputs", self.inputs, "--output", result)
        return np.asarray(np.load(result)[name])

    def mutants(self, subject: Subject, seed: int, each: int) -> Iterator[Mutant]:
        """Up to `each` of every fault in every sort of place. Each overwrites the one before."""
        self.draw_inputs(subject, seed)
        original = onnx.load(subject.model)
        sites = Mutator(original, random.Random()).sites
        for fault in FAULTS:
            for place in ("graph", "body", "after TopK"):
                rng = random.Random(f"{seed} {subject.name} {subject.form} {fault} {place}")
                indices = [i for i, site in enumerate(sites) if place_of(site) == place]
                rng.shuffle(indices)
                yield from self.plant(subject, original, fault, indices, rng, each)

    def plant(
        self,
        subject: Subject,
        original: onnx.ModelProto,
        fault: str,
        indices: list[int],
        rng: random.Random,
        count: int,
    ) -> Iterator[Mutant]:
        mutator = None
        for index in indices:
            if count == 0:
                return
            mutator = mutator or Mutator(onnx.load(subject.model), rng)
            site = mutator.sites[index]
            # No engine shows a tensor inside a body, so there it is the body's result that must move.
            node, watched = name_of(site.node), site.outermost.output[0]
            if (planted := FAULTS[fault](mutator, site)) is None:
                continue
            model, sites, mutator = mutator.model, mutator.sites, None
            count -= 1
            path = self.folder / "mutant.onnx"
            onnx.save(model, path)
            before = self.tensor_on_ort(original, watched)
            after = self.tensor_on_ort(
                model, watched if site.in_body else planted.result or watched
            )
            tensors = {
                t for s in sites if name_of(s.node) in planted.culprits for t in s.node.output
            }
            counts = has_moved(before, after, ROUNDING[subject.form])
            yield Mutant(fault, node, place_of(site), path, planted.culprits, tensors, counts)

    def judge(self, subject: Subject, mutant: Mutant) -> tuple[bool, bool, str]:
        """Whether irscope finds the fault, whether it locates it, and what it says.

        It is located if only planted nodes are blamed, or if a dropped op is named as missing.
        """
        report = self.irscope("compare", mutant.path, subject.reference, "--inputs", self.inputs)
        if report["verdict"] != "mismatch" or (first := report["first_divergence"]) is None:
            return report["verdict"] == "mismatch", False, report["summary"]
        blamed = set(first["suspects"] or [first["node"]])
        is_missed = mutant.fault == "dropped op" and first.get("missing") == [mutant.node]
        return True, blamed <= mutant.culprits or is_missed, report["summary"]


def place_of(site: Site) -> str:
    return "body" if site.in_body else "after TopK" if site.follows_top_k else "graph"


def has_moved(before: NDArray[Any], after: NDArray[Any], rounding: float) -> bool:
    if before.shape != after.shape:
        return True
    old, new = before.astype("f8"), after.astype("f8")
    if before.dtype.kind in "iu":
        return bool(np.any(np.abs(new - old) > 1))
    usual = np.abs(old) < 1e4  # not a mask's
    size = np.abs(old) + np.sqrt(np.mean(old[usual] ** 2)) if usual.any() else np.abs(old)
    return bool(np.any(np.abs(new - old) > rounding * size))
