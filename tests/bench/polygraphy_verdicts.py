"""For each line [MODEL, REFERENCE, INPUTS.npz], prints the tensors that Polygraphy finds to differ.

Every tensor is marked as an output, and the comparison is its default one.
"""

import json
import sys

import numpy as np
import onnxruntime
from polygraphy import constants
from polygraphy.backend.onnx import BytesFromOnnx, ModifyOutputs, OnnxFromPath
from polygraphy.backend.onnxrt import OnnxrtRunner, SessionFromOnnx
from polygraphy.comparator import Comparator, CompareFunc
from polygraphy.logger import G_LOGGER

onnxruntime.set_default_logger_severity(3)
G_LOGGER.module_severity = G_LOGGER.CRITICAL
for line in sys.stdin:
    *paths, inputs = json.loads(line)
    runners = [
        OnnxrtRunner(
            SessionFromOnnx(
                BytesFromOnnx(ModifyOutputs(OnnxFromPath(path), outputs=constants.MARK_ALL))
            ),
            name=path + side,
        )
        for path, side in zip(paths, "ab", strict=True)
    ]
    (_, [ours]), (_, [theirs]) = Comparator.run(runners, data_loader=[dict(np.load(inputs))])
    results = CompareFunc.simple()(ours, theirs)
    print(json.dumps([name for name, result in results.items() if not result]), flush=True)
