"""Compares every tensor of two runs of a model with Polygraphy, and prints how many there were.

Both runs are on ONNX Runtime, its only runner for a CPU, and in one process: its command line would
also have to write one of them to a file and read it back.
"""

import sys

from polygraphy import constants
from polygraphy.backend.onnx import BytesFromOnnx, ModifyOutputs, OnnxFromPath
from polygraphy.backend.onnxrt import OnnxrtRunner, SessionFromOnnx
from polygraphy.comparator import Comparator, DataLoader

path, iterations = sys.argv[1], int(sys.argv[2])
model = BytesFromOnnx(ModifyOutputs(OnnxFromPath(path), outputs=constants.MARK_ALL))()
runners = [OnnxrtRunner(SessionFromOnnx(model), name=name) for name in "ab"]
results = Comparator.run(runners, data_loader=DataLoader(iterations=iterations))
if not Comparator.compare_accuracy(results):
    sys.exit("the runs differ")
print(len(results["a"][0]))
