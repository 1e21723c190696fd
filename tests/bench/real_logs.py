"""Logs that IREE writes for models of the corpus. They are made once, and kept in the cache."""

import subprocess
from pathlib import Path

from models import cache, corpus_model, peer_python

FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
    "--mlir-print-ir-after-all",
    "--mlir-print-ir-after-change",
    "--mlir-disable-threading",
    "--mlir-elide-elementsattrs-if-larger=8",
    "--mlir-elide-resource-strings-if-larger=64",
)
LONGEST = 250_000_000


def iree_log(name: str) -> Path | None:
    """The compilation is stopped once its log has `LONGEST` bytes."""
    model = corpus_model(name)
    path = cache() / "logs" / f"{name}.log"
    if model is None or path.exists():
        return model and path
    path.parent.mkdir(exist_ok=True)
    tools = peer_python("iree-base-compiler==3.14.0", "onnx").parent
    source = path.with_suffix(".mlir")
    importer = [str(tools / "iree-import-onnx"), str(model), "--opset-version", "17"]
    subprocess.run([*importer, "-o", source], check=True)
    compiler = [str(tools / "iree-compile"), source.name, "-o", "/dev/null", *FLAGS]
    with subprocess.Popen(compiler, cwd=path.parent, stderr=subprocess.PIPE) as process:
        assert process.stderr is not None
        text = process.stderr.read(LONGEST)
        process.stderr.close()
    partial = path.with_suffix(".part")
    partial.write_bytes(text)
    partial.replace(path)
    return path
