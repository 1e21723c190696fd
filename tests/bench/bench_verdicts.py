"""Faults planted in real models: the shares found, located and falsely alarmed, beside Polygraphy."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from models import large_model, peer_python

sys.path.append(str(Path(__file__).resolve().parents[1] / "mutation"))

from mutants import Lab, Subject
from subjects import (
    CORPUS,
    in_both_float_types,
    large_subjects,
    own_subjects,
    small_subjects,
    tokens,
)

SEED = int(os.environ.get("IRSCOPE_BENCH_SEED", "13"))
EACH = 3


class Polygraphy:
    """One process answers for all pairs of models."""

    def __init__(self, inputs: Path) -> None:
        python = peer_python("polygraphy==0.53.6", "onnxruntime", "onnx")
        script = Path(__file__).with_name("polygraphy_verdicts.py")
        self.inputs = inputs
        self.process = subprocess.Popen(
            [python, "-W", "ignore", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def differing(self, model: Path, reference: Path) -> list[str]:
        """The tensors that it objects to, in order of execution."""
        assert self.process.stdin and self.process.stdout
        print(
            json.dumps([str(model), str(reference), str(self.inputs)]),
            file=self.process.stdin,
            flush=True,
        )
        return list(json.loads(self.process.stdout.readline()))


def share(part: int, whole: int) -> str:
    return f"{100 * part / whole:9.1f}%" if whole else f"{'':10}"


def plant(lab: Lab, peer: Polygraphy, subjects: list[Subject]) -> None:
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    slight = 0
    for subject in subjects:
        print(f"{subject.name} in {subject.form}", flush=True)
        for mutant in lab.mutants(subject, SEED, EACH):
            if not mutant.counts:
                slight += 1
                continue
            found, located, summary = lab.judge(subject, mutant)
            if not located:
                print(f"  {mutant.fault} at {mutant.node}: {summary}")
            theirs = peer.differing(mutant.path, subject.reference)
            outcome = {
                "all": True,
                "found": found,
                "located": located,
                "peer found": bool(theirs),
                "peer located": bool(theirs) and theirs[0] in mutant.tensors,
            }
            for row in (
                f"fault: {mutant.fault}",
                f"form: {subject.form}",
                f"place: {mutant.place}",
                "total",
            ):
                rows[row].update(key for key, holds in outcome.items() if holds)
    print(f"\n{'':32}{'irscope':>20}{'Polygraphy':>20}")
    print(f"{'':26}faults" + f"{'found':>10}{'located':>10}" * 2)
    for name, counts in sorted(rows.items()):
        keys = ("found", "located", "peer found", "peer located")
        print(
            f"{name:26}{counts['all']:6}"
            + "".join(share(counts[key], counts["all"]) for key in keys)
        )
    print(f"{slight} more faults moved their node by no more than its rounding, and do not count.")
    print("The targets are 100% found and 98% located.")


def leave_untouched(lab: Lab, peer: Polygraphy, subjects: list[Subject]) -> None:
    """Each lower precision against its f32 model, and each f32 model after our passes."""
    ours = theirs = 0
    for subject in subjects:
        lab.draw_inputs(subject, SEED)
        model = subject.model
        if model == subject.reference:
            model = lab.folder / "passed.onnx"
            model.unlink(missing_ok=True)
            lab.irscope("export", subject.model, "-o", model)
        report = lab.irscope("compare", model, subject.reference, "--inputs", lab.inputs)
        if report["verdict"] == "mismatch":
            ours += 1
            print(f"{subject.name} in {subject.form}: {report['summary']}")
        theirs += bool(peer.differing(model, subject.reference))
    print(f"\nAlarms on {len(subjects)} faithful conversions: irscope {ours}, Polygraphy {theirs}.")


def check_engines(lab: Lab) -> None:
    """With generated inputs, in all trials. Polygraphy has no second engine for a CPU."""
    verdicts: Counter[str] = Counter()
    models = [*sorted((CORPUS / "models").rglob("*.onnx")), large_model("torchvision_resnet50")]
    for model in [*models, large_model("kokoro")]:
        arguments: list[str | Path] = ["compare", model, "--against=ort"]
        if model.stem == "kokoro":
            words = np.random.default_rng(0).integers(1, 150, (1, 12))
            np.savez(
                lab.inputs,
                input_ids=words,
                speed=np.ones(1, "f4"),
                style=np.full((1, 256), 0.05, "f4"),
            )
            arguments += ["--inputs", lab.inputs]
        try:
            report = lab.irscope(*arguments)
        except RuntimeError:
            report = {"verdict": "needing inputs", "summary": "generated inputs do not run"}
        verdicts[report["verdict"]] += 1
        if report["verdict"] != "match":
            print(f"{model.name}: {report['summary']}", flush=True)
    print("Against ONNX Runtime: " + ", ".join(f"{n} {verdict}" for verdict, n in verdicts.items()))


def run(build: Path) -> None:
    if not (CORPUS / "models").exists():
        print("skipped, as the corpus is absent; set IRSCOPE_CORPUS")
        return
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(build / "bin" / "irscope", Path(folder))
        sentence = tokens(("input_ids", "attention_mask", "token_type_ids"), 16, 20000)
        subjects = [*own_subjects(lab), *small_subjects(lab), *large_subjects(lab)]
        subjects += in_both_float_types(lab, large_model("minilm"), sentence)
        peer = Polygraphy(lab.inputs)
        with peer.process:
            plant(lab, peer, subjects)
            leave_untouched(lab, peer, subjects)
        check_engines(lab)
