"""`irscope check`: gates, bad models, baselines, and what it writes.

Usage: test_check.py IRSCOPE
"""

import json
import os
import random
import re
import shutil
import unittest
from xml.etree import ElementTree

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from program import FIXTURES, CaseWithFolder, irscope, run

# It takes all of a chain but its Sigmoids.
TARGET = 'format = 1\nname = "chain"\n[[rule]]\nops = ["MatMul", "Relu"]\n'


def chain(*ops, batch=1, gain=1.0):
    """x[batch, 4] through these ops. A MatMul multiplies it by `gain`."""
    nodes = [
        helper.make_node(op, [f"t{i}", *["w"] * (op == "MatMul")], [f"t{i + 1}"], f"{op}{i}")
        for i, op in enumerate(ops)
    ]
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [batch, 4])]
        for name in ("t0", f"t{len(ops)}")
    ]
    weights = [numpy_helper.from_array(gain * np.eye(4, dtype="f4"), "w")]
    graph = helper.make_graph(nodes, "chain", *ends, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


WHOLE = ("MatMul", "Relu", "MatMul")
CUT = ("MatMul", "Sigmoid", "MatMul")


class Case(CaseWithFolder):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.write("chain_target.toml", TARGET)
        self.save("chain.onnx", chain(*WHOLE))

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def save(self, name, model):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        onnx.save(model, self.folder / name)

    def gates(self, text):
        self.write("irscope.toml", "format = 1\n" + text)

    def results(self, *arguments, status):
        report = irscope("check", *arguments, "--json", status=status)
        return {(each["model"], each["gate"]): each for each in report["results"]}


class Gates(Case):
    def test_goes_on_past_bad_models(self):
        self.gates("[[shapes]]\nmax_dynamic = 0")
        self.save("deep/dynamic.onnx", chain(*WHOLE, batch="n"))
        self.save(".cache/hidden.onnx", chain(*WHOLE))
        self.write("broken.onnx", "not a model")
        results = self.results(".", "missing.onnx", "chain.onnx", status=1)
        self.assertEqual(
            {model: each["status"] for (model, _), each in results.items()},
            {
                "broken.onnx": "error",
                "chain.onnx": "passed",
                "deep/dynamic.onnx": "failed",
                "missing.onnx": "error",
            },
        )
        self.assertEqual(
            results["deep/dynamic.onnx", "shapes"]["summary"], "dynamic ops: 3 (at most 0)"
        )
        self.assertIn("broken.onnx", results["broken.onnx", "shapes"]["summary"])

    def test_options_reach_the_subcommand(self):
        self.save("dynamic.onnx", chain(*WHOLE, batch="n"))
        self.gates("[[shapes]]\nmax_dynamic = 0\ndim = {n = 2, typo = 1}")
        said = irscope("check", ".")
        self.assertIn("2 passed, 0 failed", said)
        self.assertEqual(re.findall("pins '(.*)', which none", said), ["typo"])

    def test_patterns_and_references(self):
        for name in ("m/top.onnx", "m/deep/low.onnx", "m/golden.onnx"):
            self.save(name, chain(*WHOLE))
        self.gates('[[compare]]\nmodels = "./m/**/*.onnx"\nreference = "m/golden.onnx"')
        self.assertEqual(
            {model for model, _ in self.results(".", status=0)}, {"m/top.onnx", "m/deep/low.onnx"}
        )

    def test_partitions(self):
        self.gates('[[partition]]\ntarget = "chain_target.toml"\nmax_partitions = 1')
        self.save("cut.onnx", chain(*CUT))
        self.save("none.onnx", chain("Sigmoid"))
        results = self.results(".", status=1)
        self.assertEqual(results["chain.onnx", "partition"]["status"], "passed")
        self.assertEqual(
            results["cut.onnx", "partition"]["measures"],
            {"partition_count": 2, "cpu_layers": 1, "macs_share": 1},
        )
        self.assertIn("Sigmoid", results["cut.onnx", "partition"]["report"])
        self.assertEqual(
            results["none.onnx", "partition"]["summary"], "no op is on the accelerator"
        )

    def test_each_model_has_its_reference_from_any_folder(self):
        self.save("new/same.onnx", chain(*WHOLE))
        self.save("new/other.onnx", chain("MatMul", "Sigmoid", "MatMul"))
        for name in ("same", "other"):
            self.save(f"old/{name}.onnx", chain(*WHOLE))
        self.gates('[[compare]]\nreference = "old/{stem}.onnx"')
        os.chdir("new")
        results = self.results(".", "--gates", "../irscope.toml", status=1)
        self.assertEqual(
            {model: each["measures"]["verdict"] for (model, _), each in results.items()},
            {"same.onnx": "match", "other.onnx": "mismatch"},
        )

    def test_a_peak_of_unknown_sizes_does_not_pass(self):
        self.save("chain.onnx", chain(*WHOLE, batch="n"))
        self.gates('[[memory]]\nstage = "infer-shapes"\nmax_bytes = 1000')
        self.assertIn("the peak is not known", irscope("check", ".", status=1))

    def test_accuracy(self):
        self.save("scaled.onnx", chain("MatMul", gain=1.125))
        self.save("exact.onnx", chain("MatMul"))
        np.save("data.npy", np.arange(12, dtype="f4").reshape(3, 1, 4))
        gate = '[[accuracy]]\nreference = "exact.onnx"\ndataset = "data.npy"\nmax_error = '
        self.gates(gate + "0.13")
        (result,) = self.results("scaled.onnx", status=0).values()
        self.assertAlmostEqual(result["measures"]["relative_error"], 0.125)
        self.gates(gate + "0.12")
        self.assertIn("(at most 0.12)", irscope("check", "scaled.onnx", status=1))

    def test_a_check_that_hangs_is_stopped(self):
        self.write("python", "#!/bin/sh\nexec sleep 600\n")
        (self.folder / "python").chmod(0o755)
        self.gates('[[shapes]]\n[[partition]]\ntoolchain = "qnn"\ntimeout = 1')
        results = self.results("chain.onnx", "--python", "./python", status=1)
        self.assertEqual(results["chain.onnx", "shapes"]["status"], "passed")
        self.assertIn("stopped after 1 s", results["chain.onnx", "partition"]["summary"])

    def test_what_was_not_checked_is_said(self):
        self.save("other.onnx", chain(*WHOLE))
        self.gates('[[shapes]]\nmodels = "chain*"\n[[memory]]\nmodels = "*.pt2"')
        said = irscope("check", ".")
        self.assertIn("No gate applies to other.onnx.", said)
        self.assertIn("The gate 'memory' applies to none", said)
        self.assertIn("none of its gates applies", irscope("check", "other.onnx", status=2))

    def test_bad_gates_are_refused_at_their_line(self):
        for text, message in [
            ("[[shapes]]\nmax_dinamic = 0", "irscope.toml:3: max_dinamic: there is no such key"),
            ('[[partition]]\ntarget = "nope"', "irscope.toml:3: target: "),
            ("[[partition]]\nmax_partitions = 1", "irscope.toml:2: partition: this gate needs a"),
            ('[[shapes]]\npython = "./evil"', "irscope.toml:3: python: there is no such key"),
            ('[[compare]]\noutput = "a.html"', "irscope.toml:3: output: there is no such key"),
            ('[[shapes]]\ndim = "n"', "irscope.toml:3: dim: 'n': write it like"),
            ('[[compare]]\nreference = "{name}.pt2"', "irscope.toml:3: reference: only {folder}"),
            ("[[shapes]]\n[[shapes]]", "irscope.toml:3: name: another gate is called 'shapes'"),
            (
                '[[partition]]\ntarget = "nnapi"\nmin_macs_share = 90',
                ":4: min_macs_share: expected a share",
            ),
            ("", "it has no gate"),
        ]:
            with self.subTest(text):
                self.gates(text)
                self.assertIn(message, irscope("check", "chain.onnx", status=2))

    def test_inputs_are_not_overwritten(self):
        self.gates("[[shapes]]")
        for flag, name in [("--junit", "chain.onnx"), ("--markdown", "irscope.toml")]:
            before = (self.folder / name).read_bytes()
            self.assertIn("will not write", irscope("check", ".", flag, name, status=2))
            self.assertEqual((self.folder / name).read_bytes(), before)


class Baselines(Case):
    def test_worse_fails_within_the_limits(self):
        self.gates('[[partition]]\ntarget = "chain_target.toml"')
        irscope("check", ".", "--save-baseline", "whole.json")
        self.save("chain.onnx", chain(*CUT))
        self.save("new.onnx", chain(*CUT))
        results = self.results(
            ".", "--baseline", "whole.json", "--save-baseline", "cut.json", status=1
        )
        self.assertEqual(
            results["chain.onnx", "partition"]["worse"],
            ["partitions: 1 → 2", "layers on the CPU: 0 → 1"],
        )
        self.assertTrue(results["new.onnx", "partition"]["new"])
        self.save("chain.onnx", chain(*WHOLE))
        results = self.results(".", "--baseline", "cut.json", status=0)
        self.assertIn("partitions: 2 → 1", results["chain.onnx", "partition"]["better"])

    def test_format_1(self):
        shutil.copy(FIXTURES / "formats" / "gates_1.toml", "irscope.toml")
        self.save(".golden/chain.onnx", chain(*WHOLE))
        baseline = FIXTURES / "formats" / "baseline_1.json"
        said = irscope("check", ".", "--baseline", baseline)
        self.assertIn("4 checks of 1 model: 4 passed, 0 failed. None got worse", said)
        self.assertIn("not checked here: gone.onnx (compare)", said)
        self.save("chain.onnx", chain(*CUT))
        results = self.results(".", "--baseline", baseline, status=1)
        self.assertEqual(results["chain.onnx", "one piece"]["worse"][0], "passed → failed")

    def test_newer_formats_are_refused(self):
        self.gates("[[shapes]]")
        self.write("later.json", json.dumps({"format": 2}))
        message = irscope("check", ".", "--baseline", "later.json", status=2)
        self.assertIn("later.json: format 2 needs a newer irscope", message)

    def test_damaged_files_are_errors_and_no_crashes(self):
        rng = random.Random(1)
        shutil.copy(FIXTURES / "formats" / "gates_1.toml", "irscope.toml")
        for name, flag in [("gates_1.toml", "--gates"), ("baseline_1.json", "--baseline")]:
            pieces = (FIXTURES / "formats" / name).read_text().split(" ")
            for _ in range(20):
                damaged = list(pieces)
                damaged[rng.randrange(len(pieces))] = rng.choice(["", "[]", "-1\n", "{}", *pieces])
                self.write("damaged", " ".join(damaged))
                done = run("check", "chain_missing.onnx", flag, "damaged")
                self.assertTrue(
                    done.returncode == 1 or done.stderr.startswith("irscope: damaged"), done
                )


class Summaries(Case):
    NAME = "a|b <img src=x> & [c](d)\x01.onnx"

    def setUp(self):
        super().setUp()
        self.gates("[[shapes]]\nmax_dynamic = 0")
        self.save(self.NAME, chain(*WHOLE, batch="</pre><n>"))
        self.write("broken.onnx", "not a model")
        irscope("check", ".", "--junit", "out.xml", "--markdown", "out.md", status=1)

    def test_junit(self):
        suite = ElementTree.parse("out.xml").getroot().find("testsuite")
        self.assertEqual(
            [suite.get(key) for key in ("tests", "failures", "errors")], ["3", "1", "1"]
        )
        cases = {case.get("name"): case for case in suite}
        failure = cases[self.NAME.replace("\x01", "")].find("failure")
        self.assertEqual(failure.get("message"), "dynamic ops: 3 (at most 0)")
        self.assertIn("3 of 3 ops are dynamic", failure.text)
        self.assertIsNotNone(cases["broken.onnx"].find("error"))

    def test_names_stay_text_in_markdown(self):
        page = (self.folder / "out.md").read_text()
        self.assertIn(r"| **FAILED** | a\|b \<img src=x\> \& \[c\](d)", page)
        self.assertNotRegex(page, r"[^\\]<(img|n>)")
        self.assertEqual(page.count("</pre>"), 1)


if __name__ == "__main__":
    unittest.main()
