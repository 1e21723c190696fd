"""Writes the sample models beside this file: ./dev exec python samples/generate.py"""

from pathlib import Path

import onnx
from network import Network, Value


def silu_block(
    net: Network, scope: str, x: Value, channels: int, kernel: int = 1, stride: int = 1
) -> Value:
    return net.silu(scope, net.conv(f"{scope}/conv", x, channels, kernel, stride))


def focus_stem(net: Network, image: Value) -> Value:
    """Space to depth by strided slices. Until their bounds are bound, every later shape is `?`."""
    patches = []
    for row, column, corner in [
        (0, 0, "top_left"),
        (1, 0, "bottom_left"),
        (0, 1, "top_right"),
        (1, 1, "bottom_right"),
    ]:
        rows = net.every_second(f"stem/{corner}/slice_rows", image, 2, row)
        patches.append(net.every_second(f"stem/{corner}/slice_columns", rows, 3, column))
    return silu_block(net, "stem", net.concat("stem/concat", patches), 8, 3)


def pyramid_pooling(net: Network, x: Value) -> Value:
    x = silu_block(net, "spp/reduce", x, 16)
    pools = [net.max_pool(f"spp/pool{kernel}", x, kernel) for kernel in (5, 9, 13)]
    return silu_block(net, "spp/merge", net.concat("spp/concat", [x, *pools]), 32)


def merge_upward(net: Network, scope: str, coarse: Value, fine: Value) -> Value:
    joined = net.concat(f"{scope}/concat", [net.upsample(f"{scope}/upsample", coarse), fine])
    return silu_block(net, scope, joined, fine.channels)


def detection_head(net: Network, scope: str, x: Value) -> Value:
    x = silu_block(net, scope, x, 16, 3)
    boxes = net.conv(f"{scope}/boxes", x, 4)
    scores = net.sigmoid(f"{scope}/scores", net.conv(f"{scope}/logits", x, 4))
    joined = net.concat(f"{scope}/concat", [boxes, scores])
    return net.reshape(f"{scope}/flatten", joined, [1, 8, -1])


def detector() -> onnx.ModelProto:
    """A miniature YOLOX."""
    net = Network("detector", seed=1)
    x = focus_stem(net, net.input("images", [1, 3, 128, 128]))
    x = silu_block(net, "backbone/down4", x, 16, 3, 2)
    inner = silu_block(net, "backbone/bottleneck/reduce", x, 8)
    inner = silu_block(net, "backbone/bottleneck/expand", inner, 16, 3)
    x = net.add("backbone/bottleneck/add", x, inner)
    p8 = silu_block(net, "backbone/down8", x, 16, 3, 2)
    p16 = silu_block(net, "backbone/down16", p8, 32, 3, 2)
    p32 = pyramid_pooling(net, silu_block(net, "backbone/down32", p16, 32, 3, 2))
    p16 = merge_upward(net, "neck/up16", p32, p16)
    p8 = merge_upward(net, "neck/up8", p16, p8)
    heads = [detection_head(net, f"head{s}", p) for s, p in [(8, p8), (16, p16), (32, p32)]]
    joined = net.concat("output/concat", heads, axis=2)
    return net.finish(net.transpose("output/transpose", joined, [0, 2, 1]), "detections")


def normalised_conv(
    net: Network, scope: str, x: Value, channels: int, kernel: int, stride: int = 1
) -> Value:
    x = net.conv(f"{scope}/conv", x, channels, kernel, stride, bias=False)
    return net.batch_norm(f"{scope}/norm", x)


def residual_block(net: Network, scope: str, x: Value, channels: int, stride: int) -> Value:
    y = net.relu(f"{scope}/a/relu", normalised_conv(net, f"{scope}/a", x, channels, 3, stride))
    y = normalised_conv(net, f"{scope}/b", y, channels, 3)
    if stride != 1:
        x = normalised_conv(net, f"{scope}/shortcut", x, channels, 1, stride)
    return net.relu(f"{scope}/relu", net.add(f"{scope}/add", y, x))


def classifier() -> onnx.ModelProto:
    """A small ResNet with its batch normalisation still unfolded, and a symbolic batch."""
    net = Network("classifier", seed=2)
    x = net.input("images", [4, 3, 32, 32], batch="batch")
    x = net.relu("stem/relu", normalised_conv(net, "stem", x, 16, 3))
    x = net.max_pool("stem/pool", x, 3, 2)
    x = residual_block(net, "block1", x, 16, 1)
    x = residual_block(net, "block2", x, 32, 2)
    logits = net.dense("head/logits", net.global_features("head", x), 10)
    return net.finish(net.softmax("head/softmax", logits), "probabilities")


if __name__ == "__main__":
    for model in (detector(), classifier()):
        onnx.save(model, Path(__file__).with_name(f"{model.graph.name}.onnx"))
