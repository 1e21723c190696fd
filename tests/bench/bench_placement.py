"""Scores the QNN, RKNN and Ethos-U55 profiles against the real compilers, which must be installed.

IRSCOPE_QNN_PYTHON and its like name other interpreters than `irscope toolchains` finds.
IRSCOPE_TOOLCHAINS=vela,qnn scores only those.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from models import CORPUS, cache, large_model, peer_python

PROFILES = {"qnn": "qnn-htp", "rknn": "rknn-rk3588", "vela": "ethos-u55"}
EXPORTER = ("torch==2.4.0", "torchvision==0.19.0", "transformers==4.46.3", "onnx==1.18.0")
# No rule may be written or changed for one of these held-out models. If one is, it leaves the list.
FETCHED = ("minilm", "minilm_int8", "kokoro")
EXPORTED = (
    "efficientnet_b0",
    "shufflenet_v2_x0_5",
    "lraspp_mobilenet_v3_large",
    "ssdlite320_mobilenet_v3_large",
    "swin_t",
    "dinov2",
    "t5_encoder",
    "distilgpt2",
    "wav2vec2",
    "convnext_tiny",
)

KERAS_EXPORTER = "tensorflow-cpu==2.22.1"
QUANTISED = (
    "MobileNetV2",
    "MobileNetV3Large",
    "EfficientNetB0",
    "EfficientNetV2B0",
    "NASNetMobile",
    "DenseNet121",
    "InceptionV3",
    "Xception",
    "ResNet50V2",
    "ConvNeXtTiny",
)


@dataclass
class Tally:
    models: int = 0
    ops: int = 0
    alike: int = 0
    on_cpu: int = 0
    on_cpu_foreseen: int = 0


def held_out_models() -> Iterator[Path]:
    yield from map(large_model, FETCHED)
    for name in EXPORTED:
        path = cache() / "models" / f"{name}.onnx"
        if not path.exists():
            script = Path(__file__).with_name("export_for_placement.py")
            partial = path.with_suffix(".part")
            command = [peer_python(*EXPORTER), "-W", "ignore", script, name, partial]
            subprocess.run([str(word) for word in command], check=True, capture_output=True)
            partial.replace(path)
        yield path


def held_out_tflite() -> Iterator[Path]:
    for name in QUANTISED:
        path = cache() / "models" / f"{name}_int8.tflite"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            script = Path(__file__).with_name("export_tflite.py")
            command = [peer_python(KERAS_EXPORTER), script, path.parent, "int8", name]
            subprocess.run([str(word) for word in command], check=True, capture_output=True)
        yield path


def models_for(toolchain: str) -> dict[str, list[Path]]:
    if toolchain == "vela":
        corpus, held_out = (CORPUS / "tflite").glob("*.tflite"), held_out_tflite()
    else:
        corpus, held_out = (CORPUS / "models").rglob("*.onnx"), held_out_models()
    return {"corpus": sorted(corpus), "held out": list(held_out)}


def score(irscope: Path, toolchain: str, model: Path, tally: Tally) -> str:
    command = [irscope, "partition", model, "--target", PROFILES[toolchain], "--json", "--no-fixes"]
    if python := os.environ.get(f"IRSCOPE_{toolchain.upper()}_PYTHON"):
        command += ["--python", python]
    # With open sizes both sides refuse nearly everything, which would flatter the score.
    for pins in [[]] if toolchain == "vela" else [["--fix", "pin-dims"], []]:
        words = [str(word) for word in (*command, "--toolchain", toolchain, *pins)]
        ended = subprocess.run(words, capture_output=True, text=True)
        if "no fix 'pin-dims'" not in ended.stderr:
            break
    if not ended.stdout:
        return f"not scored: {ended.stderr.strip()[:100]}"
    answer = json.loads(ended.stdout)
    if answer["refusal"]:
        return f"refused whole: {answer['refusal']['message'][:90]}"
    ops, wrong = answer["compared_ops"], answer["disagreements"]
    on_cpu = answer["compared_on_cpu"]
    foreseen = on_cpu - sum(each["observed"] == "cpu" for each in wrong)
    tally.models += 1
    tally.ops += ops
    tally.alike += ops - len(wrong)
    tally.on_cpu += on_cpu
    tally.on_cpu_foreseen += foreseen
    return f"{ops:6}{(ops - len(wrong)) / max(ops, 1):8.1%}{on_cpu:12}{foreseen:10}"


def run(build: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    print("Target: 97% of ops placed alike. A profile's [score] is its total for 'held out'.")
    for toolchain in os.environ.get("IRSCOPE_TOOLCHAINS", ",".join(PROFILES)).split(","):
        for group, models in models_for(toolchain).items():
            title = f"{PROFILES[toolchain]}, {group}"
            print(f"\n{title:32}{'ops':>6}{'alike':>8}{'on the CPU':>12}{'foreseen':>10}")
            tally = Tally()
            for model in models:
                name = model.parent.name if model.stem == "model" else model.stem
                row = score(build / "bin" / "irscope", toolchain, model, tally)
                print(f"  {name:30}{row}", flush=True)
            total = f"{tally.models} models, {tally.alike} alike"
            print(
                f"  {total:30}{tally.ops:6}{tally.alike / max(tally.ops, 1):8.1%}"
                f"{tally.on_cpu:12}{tally.on_cpu_foreseen:10}"
            )
