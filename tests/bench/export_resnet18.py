"""ResNet-18 in the forms that ONNX Runtime's tools give it: `python export_resnet18.py FOLDER`.

FOLDER gets fp32, fp16, dynamic, qoperator and qdq.onnx, and in photos/ a dozen of scikit-image's
photographs as the model takes them. They are the calibration data too.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import skimage
import timm
import torch
from onnxruntime.quantization import (
    CalibrationDataReader,
    QuantFormat,
    QuantType,
    quantize_dynamic,
    quantize_static,
)
from onnxruntime.transformers.float16 import convert_float_to_float16
from PIL import Image

PHOTOS = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "coins.png"),
    *("grass.png", "hubble_deep_field.jpg", "ihc.png", "motorcycle_left.png", "retina.jpg"),
    "rocket.jpg",
)


class Photos(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, folder: Path) -> None:
        self.feeds = ({"image": np.load(path)} for path in sorted(folder.iterdir()))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


folder = Path(sys.argv[1])
photos = folder / "photos"
photos.mkdir(parents=True, exist_ok=True)
model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
for name in PHOTOS:
    photo = Image.open(Path(skimage.data_dir) / name).convert("RGB")
    np.save(photos / Path(name).stem, prepare(photo)[None].numpy())

plain = folder / "fp32.onnx"
sample = (torch.zeros(1, 3, 224, 224),)
torch.onnx.export(
    model, sample, plain, dynamo=False, input_names=["image"], output_names=["logits"]
)
onnx.save(convert_float_to_float16(onnx.load(plain), keep_io_types=True), folder / "fp16.onnx")
quantize_dynamic(plain, folder / "dynamic.onnx", weight_type=QuantType.QUInt8)
quantize_static(
    plain,
    folder / "qoperator.onnx",
    Photos(photos),
    quant_format=QuantFormat.QOperator,
    activation_type=QuantType.QUInt8,
)
quantize_static(plain, folder / "qdq.onnx", Photos(photos))
