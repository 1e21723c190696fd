"""Writes a full-size architecture with seeded weights, too large to commit, for the benchmarks."""

import argparse

import onnx
from generate import normalised_conv
from network import Network, Value


def bottleneck(net: Network, scope: str, x: Value, width: int, stride: int) -> Value:
    y = net.relu(f"{scope}/a/relu", normalised_conv(net, f"{scope}/a", x, width, 1))
    y = net.relu(f"{scope}/b/relu", normalised_conv(net, f"{scope}/b", y, width, 3, stride))
    y = net.conv(f"{scope}/c/conv", y, 4 * width, bias=False)
    # As in a trained network, a branch adds little: at full gain errors grow with every block.
    y = net.batch_norm(f"{scope}/c/norm", y, gain=0.3)
    if x.data.shape != y.data.shape:
        x = normalised_conv(net, f"{scope}/shortcut", x, 4 * width, 1, stride)
    return net.relu(f"{scope}/relu", net.add(f"{scope}/add", y, x))


def resnet50() -> onnx.ModelProto:
    net = Network("resnet50", seed=3)
    x = net.input("images", [1, 3, 224, 224])
    x = net.relu("stem/relu", normalised_conv(net, "stem", x, 64, 7, 2))
    x = net.max_pool("stem/pool", x, 3, 2)
    for layer, blocks in enumerate([3, 4, 6, 3]):
        for block in range(blocks):
            stride = 2 if layer > 0 and block == 0 else 1
            x = bottleneck(net, f"layer{layer + 1}/{block}", x, 64 << layer, stride)
    return net.finish(net.dense("head/logits", net.global_features("head", x), 1000), "logits")


def inverted_residual(
    net: Network, scope: str, x: Value, expansion: int, channels: int, stride: int
) -> Value:
    y = x
    if expansion != 1:
        y = normalised_conv(net, f"{scope}/expand", y, expansion * x.channels, 1)
        y = net.relu6(f"{scope}/expand/relu6", y)
    y = net.conv(f"{scope}/depthwise/conv", y, y.channels, 3, stride, depthwise=True, bias=False)
    y = net.relu6(f"{scope}/depthwise/relu6", net.batch_norm(f"{scope}/depthwise/norm", y))
    y = normalised_conv(net, f"{scope}/project", y, channels, 1)
    return net.add(f"{scope}/add", x, y) if x.data.shape == y.data.shape else y


def mobilenetv2() -> onnx.ModelProto:
    net = Network("mobilenetv2", seed=4)
    x = net.input("images", [1, 3, 224, 224])
    x = net.relu6("stem/relu6", normalised_conv(net, "stem", x, 32, 3, 2))
    x = inverted_residual(net, "layer0", x, 1, 16, 1)
    layers = [(24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for layer, (channels, blocks, stride) in enumerate(layers, start=1):
        for block in range(blocks):
            scope = f"layer{layer}/{block}"
            x = inverted_residual(net, scope, x, 6, channels, stride if block == 0 else 1)
    x = net.relu6("last/relu6", normalised_conv(net, "last", x, 1280, 1))
    return net.finish(net.dense("head/logits", net.global_features("head", x), 1000), "logits")


if __name__ == "__main__":
    architectures = {"resnet50": resnet50, "mobilenetv2": mobilenetv2}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architecture", choices=architectures)
    parser.add_argument("output")
    arguments = parser.parse_args()
    onnx.save(architectures[arguments.architecture](), arguments.output, format="protobuf")
