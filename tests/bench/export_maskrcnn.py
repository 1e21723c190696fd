"""Exports torchvision's Mask R-CNN with seeded weights. It needs PyTorch: see models.py."""

import sys

import torch
import torchvision

torch.manual_seed(0)
model = torchvision.models.detection.maskrcnn_resnet50_fpn(weights=None, weights_backbone=None)
images = torch.rand(1, 3, 800, 800)

# One pass with momentum 1 calibrates the statistics, so that activations are of order 1.
for layer in model.modules():
    if isinstance(layer, torch.nn.BatchNorm2d):
        layer.momentum = 1.0
with torch.no_grad():
    model.backbone.train()(model.transform(list(images))[0].tensors)

torch.onnx.export(
    model.eval(),
    (images,),
    sys.argv[1],
    dynamo=False,
    opset_version=17,
    input_names=["images"],
    output_names=["boxes", "labels", "scores", "masks"],
)
