"""Writes torchvision's ResNet-50 with seeded weights, as it is exported by default: OUT.onnx."""

import sys

import torch
import torchvision

torch.manual_seed(0)
model = torchvision.models.resnet50(weights=None).eval()
torch.onnx.export(
    model, (torch.randn(1, 3, 224, 224),), sys.argv[1], dynamo=False, opset_version=17
)
