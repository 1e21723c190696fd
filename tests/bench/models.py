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

os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"}

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("IRSCOPE_CORPUS", ROOT.parent / "shared" / "corpus"))
ON_HUB = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm_int8": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
}
EXPORTERS = {
    "maskrcnn": "export_maskrcnn.py",
    "conv1d": "export_sequences.py",
    "lstm": "export_sequences.py",
    "torchvision_resnet50": "export_resnet50.py",
    "whisper": "export_whisper.py",
}
LARGE_MODELS = ("resnet50", "mobilenetv2", "minilm", "kokoro", *EXPORTERS, "decoder", "resnet18")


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
    python = prefix / "bin" / "python"
    if not (prefix / ".with-photos").exists():
        client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
        options = ["--yes", "--quiet", "--prefix", str(prefix), "--channel", "conda-forge"]
        packages = ["python=3.11", "pytorch-cpu", "torchvision", "onnx", "pip"]
        subprocess.run([client, "create", *options, *packages], check=True)
        exporters = ["transformers", "timm", "onnxscript", "onnxruntime", "scikit-image"]
        subprocess.run([python, "-m", "pip", "install", "--quiet", *exporters], check=True)
        (prefix / ".with-photos").touch()
    return python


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


def decoder(form: str) -> Path:
    """SmolLM2 as fp32, fp16, int8 or int4, from `tools/make_llm.py` of the shared material."""
    folder = cache() / "models" / "decoder"
    if not (folder / "int8.onnx").exists():  # It is written last.
        script = CORPUS.parent / "tools" / "make_llm.py"
        subprocess.run([torch_python(), "-W", "ignore", script, folder], check=True)
    return folder / f"{form}.onnx"


def resnet18(form: str) -> Path:
    """As fp32, fp16, dynamic, qoperator or qdq, beside the folder `photos`."""
    folder = cache() / "models" / "resnet18"
    if not (folder / "qdq.onnx").exists():  # It is written last.
        script = Path(__file__).with_name("export_resnet18.py")
        subprocess.run([torch_python(), "-W", "ignore", script, folder], check=True)
    return folder / f"{form}.onnx"


if __name__ == "__main__":
    families = {"decoder": decoder, "resnet18": resnet18}
    for model in sys.argv[1:] or LARGE_MODELS:
        print(families[model]("fp32") if model in families else large_model(model), flush=True)
