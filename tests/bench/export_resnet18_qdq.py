"""ResNet-18 as ONNX Runtime quantises it by default: `python export_resnet18_qdq.py OUT.onnx`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from onnxruntime.quantization import CalibrationDataReader, quantize_static


class Noise(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self) -> None:
        images = np.random.default_rng(0).standard_normal((8, 1, 3, 224, 224), np.float32)
        self.feeds = ({"image": image} for image in images)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


with tempfile.TemporaryDirectory() as folder:
    plain = str(Path(folder) / "resnet18.onnx")
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    sample = (torch.zeros(1, 3, 224, 224),)
    torch.onnx.export(
        model, sample, plain, dynamo=False, input_names=["image"], output_names=["logits"]
    )
    quantize_static(plain, sys.argv[1], Noise())
