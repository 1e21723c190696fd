"""Simplifies a model with onnxsim or onnxslim. Prints the ops left and the time as JSON."""

import json
import statistics
import sys
import time

import onnx
import onnxsim
import onnxslim


def op_count(graph: onnx.GraphProto) -> int:
    inner = sum(op_count(a.g) for node in graph.node for a in node.attribute if a.HasField("g"))
    return inner + len([node for node in graph.node if node.op_type != "Constant"])


def sorted_model(path: str) -> onnx.ModelProto:
    """onnxsim refuses a file whose nodes are out of order, or that repeats a constant."""
    model = onnx.load(path)
    made = {name for node in model.graph.node for name in node.output if name}
    waiting, ordered = list({node.output[0]: node for node in model.graph.node}.values()), []
    while waiting:
        later = []
        for node in waiting:
            if made.isdisjoint(node.input):
                ordered.append(node)
                made.difference_update(node.output)
            else:
                later.append(node)
        waiting = later
    model.graph.ClearField("node")
    model.graph.node.extend(ordered)
    return model


tool, path, turns = sys.argv[1:]
times = []
for _ in range(int(turns)):
    given = sorted_model(path)
    start = time.perf_counter()
    result = onnxsim.simplify(given)[0] if tool == "onnxsim" else onnxslim.slim(given)
    times.append(1000 * (time.perf_counter() - start))
print(json.dumps({"ops": op_count(result.graph), "ms": statistics.median(times)}))
