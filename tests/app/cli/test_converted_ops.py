"""Each op of a .tflite or a .pt2 against its own runtime. Usage: test_converted_ops.py IRSCOPE

The fixtures' make.py scripts recorded what LiteRT's reference kernels and PyTorch compute.
"""

import unittest
from pathlib import Path

import numpy as np
from program import FIXTURES, CaseWithFolder, irscope

LITERT, PYTORCH = FIXTURES / "litert", FIXTURES / "pytorch"
# LiteRT takes a 16-bit tanh from a table, which is itself that far from the function.
KNOWN = {"layers_int16": {"tanh": "off by up to 2"}}


def excess(got, wanted):
    """In allowances: a few roundings of a float, one step of a quantised integer, none of an index."""
    if got.shape != wanted.shape or got.dtype != wanted.dtype:
        return f"{got.dtype}{got.shape} for {wanted.dtype}{wanted.shape}"
    apart = np.abs(got.astype("f8") - wanted.astype("f8"))
    if wanted.dtype.kind == "f":
        allowed = 32 * np.finfo(wanted.dtype).eps * (np.abs(wanted) + np.abs(wanted).mean())
    else:
        allowed = 1 if wanted.dtype in (np.int8, np.uint8, np.int16) else 0
    return "" if np.all(apart <= allowed) else f"off by up to {apart.max():.3g}"


class Agreement(CaseWithFolder):
    maxDiff = None

    def outputs(self, model, inputs, *options):
        saved = self.folder / "out.npz"
        report = irscope("run", model, "--inputs", inputs, "--output", saved, "--json", *options)
        arrays = np.load(saved)
        return {each["name"]: arrays[each["name"]] for each in report["outputs"]}

    def check(self, model, recording, *options):
        """Its own engines on the first and the last stage, and ONNX Runtime on its export."""
        recorded = np.load(f"{recording}.out.npz")
        inputs = f"{recording}.in.npz"
        for way in (["--engine", "reference", "--stage", "import"], [], ["--engine", "ort"]):
            with self.subTest(model=model.name, way=way):
                got = self.outputs(model, inputs, *options, *way)
                self.assertEqual(len(got), len(recorded))
                # A .tflite file's are known by name, and a program's by their order.
                names = [
                    key.partition("=")[2] or name for key, name in zip(recorded, got, strict=True)
                ]
                wrong = {
                    key: excess(got[name], recorded[key])
                    for key, name in zip(recorded, names, strict=True)
                }
                found = {key.partition("=")[0]: how for key, how in wrong.items() if how}
                self.assertEqual(found, KNOWN.get(model.stem, {}))
        with self.subTest(model=model.name, way="export"):
            irscope(
                "export",
                model,
                *options,
                "-o",
                self.folder / f"{Path(recording).name}{model.stem}.onnx",
            )

    def test_inner_tensors_are_as_litert_has_them(self):
        """After a fused activation, and in NHWC."""
        layers = dict(np.load(FIXTURES / "conversions" / "net.layers.npz"))
        np.save(self.folder / "x.npy", layers.pop("input"))
        # This TRANSPOSE is to NCHW, in which irscope has its operand already, so no op is left of it.
        del layers[next(name for name in layers if name.endswith("Net_wrapped;6"))]
        saved = self.folder / "out.npz"
        model = FIXTURES / "conversions" / "net.tflite"
        for asked in (["--all-tensors"], [f"--tensor={name}" for name in layers]):
            irscope("run", model, "--inputs", self.folder / "x.npy", "--output", saved, *asked)
            got = np.load(saved)
            self.assertCountEqual(got, layers)
            self.assertEqual({excess(got[name], layers[name]) for name in layers}, {""})

    def test_litert(self):
        recordings = sorted(LITERT.glob("*.in.npz"))
        self.assertGreater(len(recordings), 12)
        for recording in recordings:
            name, *signature = recording.name.split(".")[:-2]
            options = ["--signature", *signature] if signature else []
            self.check(LITERT / f"{name}.tflite", str(recording).removesuffix(".in.npz"), *options)

    def test_pytorch(self):
        models = sorted(PYTORCH.glob("*.pt2"))
        self.assertGreater(len(models), 12)
        for model in models:
            self.check(model, PYTORCH / model.stem.removesuffix("_core"))


if __name__ == "__main__":
    unittest.main()
