"""Writes the samples that the tutorials add: ./dev exec python samples/generate_tutorials.py

Each has one fault that real models have. The compiler's log is written only if `iree-compile`
is on the PATH; that of IREE 3.14 made the one in the repository.
"""

import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
from network import Array, Network, Value, windows
from onnx import helper, numpy_helper

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "tests" / "fixtures"


def overflowing() -> onnx.ModelProto:
    """A norm that is written out, after a layer with large results. Its squares overflow fp16."""
    net = Network("overflow", seed=3)
    x = net.relu("stem/relu", net.conv("stem/conv", net.input("image", [1, 3, 24, 24]), 8, 3))
    x = net.conv("block/conv", x, 8, 3)
    x = net.op("Mul", "block/scale", [x, net.weight("block/gain", 270.0)], x.data * 270)
    square = net.op("Mul", "norm/square", [x, x], x.data * x.data)
    mean = net.op("ReduceMean", "norm/mean", [square], square.data.mean(1, keepdims=True), axes=[1])
    root = net.op("Sqrt", "norm/sqrt", [mean], np.sqrt(mean.data))
    x = net.op("Div", "norm/divide", [x, root], x.data / root.data)
    return net.finish(net.conv("head/conv", x, 4), "scores")


def padded_pool() -> onnx.ModelProto:
    """Zeros round an image with negative values, and then a maximum: the zeros count."""
    net = Network("padded_pool", seed=4)
    x = net.conv("stem/conv", net.input("image", [1, 3, 16, 16]), 4, 3)
    pads = net.weight("stem/pads", [0, 0, 1, 1, 0, 0, 1, 1])
    x = net.op("Pad", "stem/pad", [x, pads], np.pad(x.data, [(0, 0), (0, 0), (1, 1), (1, 1)]))
    pooled = windows(x.data, 2, 1, 0).max(axis=(4, 5))[:, :, 1:-1, 1:-1]
    x = net.op("MaxPool", "stem/pool", [x], pooled, kernel_shape=[2, 2])
    return net.finish(net.conv("head/conv", x, 4), "scores")


def segmenter() -> tuple[onnx.ModelProto, dict[str, Array]]:
    """A model, and some of its tensors as a device would save them whose Resize is a pixel off."""
    net = Network("segmenter", seed=5)
    image = net.input("image", [1, 3, 16, 16])
    down = net.relu("down/relu", net.conv("down/conv", image, 4, 3, 2))
    middle = net.relu("middle/relu", net.conv("middle/conv", down, 4, 3))
    up = net.upsample("up/resize", middle)
    later = np.minimum(np.arange(16) + 1, 15)
    up = Value(up.name, up.data[:, :, later][:, :, :, later])
    mask = net.conv("head/conv", up, 2)
    tensors = {value.name: value.data for value in (image, down, middle, up)}
    return net.finish(mask, "mask"), tensors | {"mask": mask.data}


def wrongly_padded(model: onnx.ModelProto) -> onnx.ModelProto:
    """Pads the first convolution as TensorFlow's SAME does, which gives the same shape."""
    first = next(node for node in model.graph.node if node.op_type == "Conv")
    next(a for a in first.attribute if a.name == "pads").ints[:] = [0, 0, 1, 1]
    return model


def mobile() -> tuple[onnx.ModelProto, dict[str, Array], Array]:
    """A float model, its activations and its samples. One depthwise filter dwarfs the others."""
    net = Network("mobile", seed=6)
    images = net.input("image", [16, 3, 12, 12], batch="batch")
    stem = net.relu("stem/relu", net.conv("stem/conv", images, 16, 3))
    depthwise = net.relu("block/relu", net.conv("block/depthwise", stem, 16, 3, depthwise=True))
    pointwise = net.conv("block/pointwise", depthwise, 16)
    scores = net.conv("head/conv", pointwise, 4)
    # As after folding a batch normalisation that divides by the deviation of a dead channel.
    scale_first_channel(net, "stem/conv.weight", 0)
    scale_first_channel(net, "stem/conv.bias", 0)
    scale_first_channel(net, "block/depthwise.weight", 60)
    activations = {value.name: value.data for value in (images, stem, depthwise, pointwise)}
    return net.finish(scores, "scores"), activations, images.data


def scale_first_channel(net: Network, name: str, gain: float) -> None:
    values = numpy_helper.to_array(net.initializers[name]).copy()
    values[0] *= gain
    net.weight(name, values)


def quantised(model: onnx.ModelProto, activations: dict[str, Array]) -> onnx.ModelProto:
    """In QDQ form, with one scale a tensor. Bytes are unsigned, which no processor saturates."""
    graph = model.graph
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes: list[onnx.NodeProto] = []

    def dequantise(name: str, scale: float, zero: int) -> str:
        weights[f"{name}.scale"] = np.array(scale, np.float32)
        weights[f"{name}.zero"] = np.array(zero, np.uint8)
        grid = [f"{name}.scale", f"{name}.zero"]
        if name in activations:
            nodes.append(helper.make_node("QuantizeLinear", [name, *grid], [f"{name}.q"]))
        nodes.append(helper.make_node("DequantizeLinear", [f"{name}.q", *grid], [f"{name}.dq"]))
        return f"{name}.dq"

    for node in graph.node:
        if node.op_type == "Conv":
            x, w = node.input[:2]
            low, high = min(float(activations[x].min()), 0), float(activations[x].max())
            step = float(np.abs(weights[w]).max()) / 127
            weights[f"{w}.q"] = (np.round(weights.pop(w) / step) + 128).astype(np.uint8)
            x_step = (high - low) / 255
            node.input[0] = dequantise(x, x_step, round(-low / x_step))
            node.input[1] = dequantise(w, step, 128)
        nodes.append(node)
    constants = [numpy_helper.from_array(values, name) for name, values in weights.items()]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, constants))
    onnx.checker.check_model(model, full_check=True)
    return model


def write_log(folder: Path) -> None:
    command = [
        "iree-compile",
        "convnet.mlir",
        "--compile-to=flow",
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=generic",
        "--mlir-print-ir-after-all",
        "--mlir-print-ir-after-change",
        "--mlir-print-debuginfo",
        "--mlir-disable-threading",
    ]
    log = subprocess.run(command, cwd=folder, capture_output=True, check=True).stderr
    (folder / "convnet_iree.log.gz").write_bytes(gzip.compress(log, mtime=0))


def main() -> None:
    for folder in ("conversion", "quantisation"):
        (HERE / folder).mkdir(exist_ok=True)
    # These need PyTorch and litert-torch, so they are made by the generators of the fixtures.
    shutil.copyfile(FIXTURES / "modules" / "dynamo.onnx.gz", HERE / "decoder.onnx.gz")
    shutil.copyfile(FIXTURES / "modules" / "torchscript.onnx.gz", HERE / "decoder_traced.onnx.gz")
    for name in ("net.onnx", "net.pt2", "net.tflite"):
        shutil.copyfile(FIXTURES / "conversions" / name, HERE / "conversion" / name)
    broken = wrongly_padded(onnx.load(HERE / "conversion" / "net.onnx"))
    onnx.save(broken, HERE / "conversion" / "net_broken.onnx")

    onnx.save(overflowing(), HERE / "overflow.onnx")
    onnx.save(padded_pool(), HERE / "padded_pool.onnx")
    model, tensors = segmenter()
    onnx.save(model, HERE / "segmenter.onnx")
    np.savez(HERE / "segmenter_device.npz", allow_pickle=False, **tensors)

    model, activations, images = mobile()
    onnx.save(model, HERE / "quantisation" / "float.onnx")
    onnx.save(quantised(model, activations), HERE / "quantisation" / "int8.onnx")
    np.save(HERE / "quantisation" / "images.npy", images)

    if shutil.which("iree-compile"):
        write_log(HERE / "logs")


if __name__ == "__main__":
    main()
