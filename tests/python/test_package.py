"""The Python package, on the program that was built.

Usage: test_package.py IRSCOPE
"""

import base64
import copy
import gc
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
import onnx.parser

ROOT = Path(__file__).resolve().parents[2]
os.environ["IRSCOPE_PROGRAM"] = sys.argv.pop(1)
sys.path.insert(0, str(ROOT / "python"))

import irscope  # noqa: E402
from irscope import testing  # noqa: E402

DETECTOR = ROOT / "samples" / "detector.onnx"
X = np.array([[-1, 2, -3]], "f4")
Y = np.array([[10, 20, 30]], "f4")


def model(activation="Relu", batch="1"):
    """Its inputs are named as Keras does, from 1, so that their names are no positions."""
    parsed = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        net (float[{batch}, 3] input_1, float[{batch}, 3] input_2) => (float[{batch}, 3] out) {{
            active = {activation}(input_1)
            doubled = Add(active, active)
            out = Sub(doubled, input_2)
        }}""")
    for node, name in zip(parsed.graph.node, ["/act/<b>", "/double", "/sub"], strict=True):
        node.name = name
    return parsed


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        self.enterContext(mock.patch.object(tempfile, "tempdir", str(self.scratch)))


class Running(Case):
    def test_inputs_by_name_and_in_order(self):
        for inputs in [{"input_2": Y, "input_1": X}, [X, Y]]:
            (output,) = irscope.run(model(), inputs).outputs
            self.assertEqual((output.name, output.shape), ("out", [1, 3]))
            np.testing.assert_array_equal(output.array, [[-10, -16, -30]])

    def test_any_layers_tensor(self):
        for engine in ["compiled", "reference", "ort"]:
            with self.subTest(engine):
                result = irscope.run(model(), [X, Y], tensor=["active"], engine=engine)
                np.testing.assert_array_equal(result.arrays["active"], [[0, 2, 0]])
                np.testing.assert_array_equal(result.tensor("/double"), [[0, 4, 0]])
        every = irscope.run(model(), input={"input_1": X, "input_2": Y}, all_tensors=True)
        self.assertCountEqual(every.arrays, ["active", "doubled", "out"])

    def test_a_forgotten_input_is_a_warning(self):
        for function in (irscope.run, irscope.compare):
            with self.assertWarnsRegex(irscope.Notice, "were generated: input_2$"):
                function(model(), inputs=X)

    def test_bf16_and_pythons_own_floats(self):
        narrow = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17]>
            net (bfloat16[1, 3] x, float s) => (float[1, 3] y) {
                wide = Cast<to = 1>(x)
                y = Mul(wide, s)
            }""")
        np.testing.assert_array_equal(irscope.run(narrow, [X, 2.0]).arrays["y"], 2 * X)

    def test_a_tensor_that_is_not_there(self):
        with self.assertRaisesRegex(irscope.Error, "computes no tensor 'nope'"):
            irscope.run(model()).tensor("nope")
        with self.assertRaisesRegex(irscope.Error, "inside a fused kernel"):
            irscope.run(model(), tensor="active", stage="fuse")

    def test_a_later_run_leaves_the_users_file(self):
        result = irscope.run(model(), [X, Y], output=self.folder / "out.npy")
        result.tensor("active")
        np.testing.assert_array_equal(np.load(self.folder / "out.npy"), result.arrays["out"])

    def test_against_arrays(self):
        right = {"active": np.maximum(X, 0), "out": 2 * np.maximum(X, 0) - Y}
        self.assertTrue(irscope.compare(model(), inputs=[X, Y], against=right))
        result = irscope.compare(model(), inputs=[X, Y], against={**right, "active": np.abs(X)})
        self.assertEqual((bool(result), result.first_divergence.node), (False, "/act/<b>"))

    def test_samples_in_memory(self):
        result = irscope.accuracy(model("Abs"), model(), ([X, 0 * Y] for _ in range(3)))
        self.assertEqual(result.samples, 3)
        self.assertAlmostEqual(result.relative_error, np.sqrt(2**2 + 6**2) / 4, 5)


class Sources(Case):
    def test_text_bytes_and_paths(self):
        log = ROOT / "samples" / "dumps" / "conv_mlir.log"
        self.assertEqual(irscope.stages(log.read_text()).format, "mlir")
        for kind in ["onnx", "tflite", "pt2"]:
            path = ROOT / "tests" / "fixtures" / "conversions" / f"net.{kind}"
            self.assertEqual(irscope.stages(path.read_bytes(), stage=0).format, kind)
            self.assertEqual(irscope.stages(str(path), stage=0).format, kind)

    def test_bad_input(self):
        for source, options, message in [
            ("-missing.onnx", {}, "-missing.onnx"),
            (3, {}, "cannot open a value of type int"),
            (b"\xff" * 9, {}, "^model.onnx"),
            (model(), {"tolerence": 1}, "--tolerence"),
            (model(), {"inputs": {"input_1": "text"}}, "input_1: expected an array of numbers"),
            (model(), {"inputs": {"input_1": X[0]}}, "input_1"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(irscope.Error, message):
                irscope.compare(source, **options)

    def test_options(self):
        self.assertEqual(irscope.shapes(model(batch="n")).values["out"], ["n", 3])
        self.assertEqual(irscope.shapes(model(batch="n"), dim={"n": 5}).values["out"], [5, 3])
        pinned = irscope.shapes(model(batch="n"), shape={"input_1": (2, 3), "input_2": [2, 3]})
        self.assertEqual(pinned.dynamic_ops, 0)
        irscope.export(model(), self.folder / "old.onnx", opset=13)
        self.assertEqual(onnx.load(self.folder / "old.onnx").opset_import[0].version, 13)

    def test_an_idle_option_is_a_warning(self):
        with self.assertWarnsRegex(irscope.Notice, "--python changes nothing") as caught:
            irscope.stages(model(), python=sys.executable)
        self.assertEqual(caught.filename, __file__)

    def test_toolchains_are_sought_in_this_interpreter(self):
        python = self.folder / "python"
        python.write_text(f"#!/bin/sh\ntouch '{self.folder}/asked'\n")
        python.chmod(0o755)
        with (
            mock.patch.object(sys, "executable", str(python)),
            mock.patch.dict(os.environ, XDG_DATA_HOME=str(self.folder)),
            self.assertRaisesRegex(irscope.Error, "QNN is not installed"),
        ):
            irscope.partition(model(), toolchain="qnn")
        self.assertTrue((self.folder / "asked").exists())

    def test_temporary_files_go_with_the_result(self):
        result = irscope.run(model(), [X, Y])
        self.assertNotEqual(list(self.scratch.iterdir()), [])
        del result
        gc.collect()
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_nothing_is_loaded_into_the_process(self):
        script = f"""import irscope, sys
irscope.shapes({str(DETECTOR)!r})
assert not {{"numpy", "onnx", "torch"}} & set(sys.modules)
assert "libirscope" not in open("/proc/self/maps").read()"""
        subprocess.run([sys.executable, "-B", "-c", script], cwd=ROOT / "python", check=True)


class Results(Case):
    def test_is_the_json_and_prints_the_report(self):
        command = [os.environ["IRSCOPE_PROGRAM"], "partition", DETECTOR, "--target", "vitis-dpu"]
        result = irscope.partition(DETECTOR, target="vitis-dpu")
        self.assertEqual(result.json, json.loads(subprocess.check_output([*command, "--json"])))
        self.assertEqual(f"{result}\n", subprocess.check_output(command, text=True))
        self.assertEqual(result.rejected[0].op, result["rejected"][0]["op"])
        with self.assertRaisesRegex(AttributeError, "there are: .*macs_share"):
            _ = result.mac_share

    def test_draws_itself(self):
        chart = irscope.compare(model("Abs"), model(), inputs=[X, Y])._repr_html_()
        self.assertRegex(chart, "<td[^>]*>/act/&lt;b&gt;</td>")
        self.assertNotIn("<b>", chart)
        graph = irscope.shapes(model())._repr_html_().split("svg+xml;base64,")[1].split('"')[0]
        self.assertIn(b"Relu", base64.b64decode(graph))
        self.assertIn("data:image/png;base64,iVBOR", irscope.outline(model())._repr_html_())

    def test_a_copy_outlives_the_original(self):
        twin = copy.deepcopy(irscope.run(model(), [X, Y]))
        gc.collect()
        np.testing.assert_array_equal(twin.tensor("active"), [[0, 2, 0]])


class Assertions(Case):
    def test_same_numbers(self):
        testing.assert_same_numbers(model(), against="ort")
        with self.assertRaisesRegex(AssertionError, "(?s)^Mismatch.*/act/<b>"):
            testing.assert_same_numbers(model("Abs"), model())

    def test_static_shapes(self):
        testing.assert_static_shapes(model(batch="n"), dim={"n": 1})
        with self.assertRaisesRegex(AssertionError, "^3 of 3 ops are dynamic"):
            testing.assert_static_shapes(model(batch="n"))

    def test_partitions(self):
        target = self.folder / "target.toml"
        target.write_text('format = 1\nname = "t"\n[[rule]]\nops = ["Relu", "Sub"]\n')
        testing.assert_max_partitions(model(), 2, target=target)
        with self.assertRaisesRegex(AssertionError, "(?s)^There are 2 partitions.*Add"):
            testing.assert_max_partitions(model(), 1, target=target)
        target.write_text('format = 1\nname = "t"\n[[rule]]\nops = ["Conv"]\n')
        with self.assertRaisesRegex(AssertionError, "^No op is on the accelerator"):
            testing.assert_max_partitions(model(), 1, target=target)


class Showing(Case):
    def test_returns_while_the_window_is_open(self):
        with mock.patch.dict(
            os.environ, QT_QPA_PLATFORM="offscreen", XDG_CONFIG_HOME=str(self.folder)
        ):
            window = irscope.show(model())
        self.addCleanup(window.close)
        gc.collect()
        self.assertTrue(window.is_open)
        self.assertEqual([path.name for path in self.scratch.glob("*/*")], ["model.onnx"])
        window.close()
        window.wait()
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_no_display(self):
        with (
            mock.patch.dict(os.environ, QT_QPA_PLATFORM="", DISPLAY="", WAYLAND_DISPLAY=""),
            self.assertRaisesRegex(irscope.Error, "there is no display"),
        ):
            irscope.show(model()).wait()


class Captures(Case):
    def test_an_empty_one_says_why(self):
        with self.assertRaisesRegex(irscope.Error, "no pass ran"):
            irscope.stages(irscope.TvmCapture())

    def test_a_users_file_is_kept(self):
        (self.folder / "mine.log").write_text("mine")
        with self.assertRaisesRegex(irscope.Error, "File exists"):
            irscope.TorchCapture(self.folder / "mine.log")
        self.assertEqual((self.folder / "mine.log").read_text(), "mine")


if __name__ == "__main__":
    unittest.main()
