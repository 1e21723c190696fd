"""ort_driver.py THREADS: serves the requests of protocol.h with this interpreter's ONNX Runtime.

Its standard input is a socket. A message is a file whose descriptor goes over that socket. It
needs Python 3.8, and nothing but the onnxruntime package and the NumPy that comes with it.
"""

from __future__ import annotations

import array
import ctypes
import importlib
import mmap
import os
import signal
import socket
import struct
import sys
import tempfile
import time
from typing import Any

LOAD, RUN, VERSION = range(3)
TENSOR, SEQUENCE, OTHER = range(3)
ALIGNMENT = 64
# By ONNX's codes. NumPy has none of the other types.
DTYPES = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    9: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
}
CODES = {name: code for code, name in DTYPES.items()}


class Reader:
    def __init__(self, descriptor: int) -> None:
        self.memory = memoryview(mmap.mmap(descriptor, 0, prot=mmap.PROT_READ))
        self.position = 0
        os.close(descriptor)

    def integer(self) -> int:
        self.position += 8
        return int(struct.unpack_from("q", self.memory, self.position - 8)[0])

    def data(self) -> memoryview:
        size = self.integer()
        start = self.position + -self.position % ALIGNMENT
        self.position = start + size
        return self.memory[start : self.position]

    def text(self) -> str:
        return os.fsdecode(bytes(self.data()))


class Writer:
    def __init__(self, refusal: str = "") -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.text(refusal)

    def integer(self, value: int) -> None:
        self.file.write(struct.pack("q", value))

    def data(self, value: bytes) -> None:
        self.integer(len(value))
        self.file.write(bytes(-self.file.tell() % ALIGNMENT))
        self.file.write(value)

    def text(self, value: str) -> None:
        self.data(value.encode(errors="replace"))

    def send(self, channel: socket.socket) -> None:
        with self.file:
            self.file.flush()
            descriptors = array.array("i", [self.file.fileno()])
            channel.sendmsg([b"\0"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, descriptors)])


class Server:
    def __init__(self, threads: int) -> None:
        import onnxruntime  # First, so that it is what a bare interpreter is said to lack.

        numpy = importlib.import_module("numpy")

        self.numpy: Any = numpy
        self.runtime: Any = onnxruntime
        self.threads = threads
        self.sessions: list[Any] = []

    def serve(self, request: Reader, answer: Writer) -> None:
        kind = request.integer()
        if kind == LOAD:
            self.load(request, answer)
        elif kind == RUN:
            self.run(request, answer)
        else:
            answer.text(self.runtime.__version__)

    def load(self, request: Reader, answer: Writer) -> None:
        path, model = request.text(), bytes(request.data())
        options = self.runtime.SessionOptions()
        options.intra_op_num_threads = self.threads
        options.graph_optimization_level = self.runtime.GraphOptimizationLevel(request.integer())
        options.log_severity_level = 1 if request.integer() else 4
        options.optimized_model_filepath = request.text()
        for _ in range(request.integer()):
            options.add_session_config_entry(request.text(), request.text())
        session = self.runtime.InferenceSession(path or model, options, ["CPUExecutionProvider"])
        self.sessions.append(session)
        answer.integer(len(self.sessions))

    def run(self, request: Reader, answer: Writer) -> None:
        session = self.sessions[request.integer() - 1]
        runs = request.integer()
        feeds = {}
        for position in range(request.integer()):
            name = request.text() or session.get_inputs()[position].name
            kind, _ = request.integer(), request.integer()
            tensors = [self.read_tensor(request, name) for _ in range(request.integer())]
            feeds[name] = tensors[0] if kind == TENSOR else tensors
        outputs = []
        for _ in range(runs):
            start = time.perf_counter_ns()
            outputs = session.run(None, feeds)
            answer.integer(time.perf_counter_ns() - start)
        answer.integer(len(outputs))
        for position, described in enumerate(session.get_outputs()):
            self.write_value(answer, described.name, outputs[position])
            outputs[position] = None

    def read_tensor(self, request: Reader, name: str) -> object:
        code = request.integer()
        shape = [request.integer() for _ in range(request.integer())]
        if code not in DTYPES:
            raise TypeError(f"NumPy has no type for the input '{name}', so Python cannot feed it")
        return self.numpy.frombuffer(request.data(), DTYPES[code]).reshape(shape)

    def write_value(self, answer: Writer, name: str, value: object) -> None:
        tensors: list[Any] = value if isinstance(value, list) else [value]
        kind = SEQUENCE if isinstance(value, list) else TENSOR
        if not all(isinstance(t, self.numpy.ndarray) and t.dtype.name in CODES for t in tensors):
            kind, tensors = OTHER, []
        answer.text(name)
        answer.integer(kind)
        answer.integer(CODES[tensors[0].dtype.name] if tensors else CODES["float32"])
        answer.integer(len(tensors))
        for tensor in tensors:
            for number in (CODES[tensor.dtype.name], tensor.ndim, *tensor.shape):
                answer.integer(number)
            answer.data(tensor.tobytes())


def main() -> None:
    # A wrapper script may stand between irscope and us; we then end with that.
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)
    server = Server(int(sys.argv[1]))
    channel = socket.socket(fileno=0)
    while True:
        _, rights, _, _ = channel.recvmsg(1, socket.CMSG_SPACE(4))
        if not rights:
            return
        try:
            answer = Writer()
            server.serve(Reader(struct.unpack("i", rights[0][2])[0]), answer)
        except Exception as error:
            answer = Writer(str(error) or type(error).__name__)
        answer.send(channel)


if __name__ == "__main__":
    main()
