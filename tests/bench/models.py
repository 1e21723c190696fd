"""The models that benchmarks use, and the peers that they are measured beside.

Large models are made or fetched on first use and kept in $IRSCOPE_CACHE/models, where tests find
them too. Run this file to get them all.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("IRSCOPE_CORPUS", ROOT.parent / "shared" / "corpus"))
LARGE_MODELS = ("resnet50", "mobilenetv2", "minilm", "maskrcnn", "torchvision_resnet50", "kokoro")
ON_HUB = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm_int8": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
}
EXPORTERS = {"maskrcnn": "export_maskrcnn.py", "torchvision_resnet50": "export_resnet50.py"}


def cache() -> Path:
    return Path(os.environ["IRSCOPE_CACHE"])


def corpus_model(name: str) -> Path | None:
    """None, with a line that says so, where the corpus is absent."""
    path = CORPUS / "models" / f"{name}.onnx"
    if path.exists():
        return path
    print(f"{name}: skipped, as the corpus is absent; set IRSCOPE_CORPUS")
    return None


def peer_python(*packages: str) -> Path:
    """The interpreter of an environment that has these packages from PyPI."""
    prefix = cache() / f"peers-{hashlib.sha256(' '.join(packages).encode()).hexdigest()[:12]}"
    python = prefix / "bin" / "python"
    if not (prefix / ".complete").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", prefix], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        (prefix / ".complete").touch()
    return python


def torch_python() -> Path:
    """From conda-forge: the PyPI build of PyTorch brings gigabytes of CUDA with it."""
    prefix = cache() / "torch"
    if not (prefix / ".complete").exists():
        client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
        options = ["--yes", "--quiet", "--prefix", str(prefix), "--channel", "conda-forge"]
        packages = ["python=3.11", "pytorch-cpu", "torchvision", "onnx"]
        subprocess.run([client, "create", *options, *packages], check=True)
        (prefix / ".complete").touch()
    return prefix / "bin" / "python"


def make(name: str, path: Path) -> None:
    if name in ON_HUB:
        hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
        repository, file = ON_HUB[name]
        urllib.request.urlretrieve(f"{hub}/{repository}/resolve/main/{file}", path)
    elif name in EXPORTERS:
        script = Path(__file__).with_name(EXPORTERS[name])
        subprocess.run([torch_python(), "-W", "ignore", script, path], check=True)
    else:
        script = ROOT / "samples" / "generate_large.py"
        subprocess.run([sys.executable, script, name, path], check=True)


def large_model(name: str) -> Path:
    path = cache() / "models" / f"{name}.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part")
        make(name, partial)
        partial.replace(path)
    return path


if __name__ == "__main__":
    for model in sys.argv[1:] or LARGE_MODELS:
        print(large_model(model), flush=True)
