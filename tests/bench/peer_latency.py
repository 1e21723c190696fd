"""Times ONNX Runtime at full optimisation: MODEL INPUTS.npz THREADS REPEAT. Prints JSON."""

import importlib
import json
import resource
import statistics
import sys
import time

import numpy as np


def main() -> None:
    ort = importlib.import_module("onnxruntime")  # only the peer's environment has it
    model, archive, threads, repeat = sys.argv[1:]
    inputs = dict(np.load(archive))
    idle_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    start = time.perf_counter()
    options = ort.SessionOptions()
    options.intra_op_num_threads = int(threads)
    options.log_severity_level = 3
    session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    session.run(None, inputs)
    first_ms = 1000 * (time.perf_counter() - start)

    times = []
    for _ in range(int(repeat)):
        start = time.perf_counter()
        session.run(None, inputs)
        times.append(1000 * (time.perf_counter() - start))
    report = {"median_ms": statistics.median(times), "first_ms": first_ms, "idle_mib": idle_mib}
    print(json.dumps(report))


if __name__ == "__main__":
    main()
