""".tflite and .pt2 files as wholes: across formats, damaged, and on LiteRT and Vela.

Usage: test_formats.py IRSCOPE
"""

import csv
import gzip
import json
import os
import pickle
import struct
import unittest
import zipfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from program import FIXTURES, ROOT, CaseWithFolder, irscope, run

NET = {kind: FIXTURES / "conversions" / f"net.{kind}" for kind in ("onnx", "pt2", "tflite")}
UNET = FIXTURES / "vendors" / "unet.tflite"
REPLAY = FIXTURES / "vendors" / "replay.sh"
CORPUS = Path(os.environ.get("IRSCOPE_CORPUS", ROOT.parent / "shared" / "corpus"))


class Case(CaseWithFolder):
    def saved(self, name, content):
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def program_with(self, change, **members):
        path = self.folder / "changed.pt2"
        with zipfile.ZipFile(NET["pt2"]) as old, zipfile.ZipFile(path, "w") as new:
            for name in old.namelist():
                content = members.get(Path(name).name, old.read(name))
                if name.endswith(".json"):
                    parsed = json.loads(content)
                    change(parsed)
                    content = json.dumps(parsed)
                new.writestr(name, content)
        return path


class Export:
    """net.onnx, to plant a fault in."""

    def __init__(self):
        self.model = onnx.load(NET["onnx"])
        del self.model.graph.value_info[:]
        self.nodes = {node.name.removeprefix("node_"): node for node in self.model.graph.node}

    def weights(self, node, change, operand=1):
        name = self.nodes[node].input[operand]
        tensor = next(each for each in self.model.graph.initializer if each.name == name)
        tensor.CopyFrom(
            numpy_helper.from_array(np.array(change(numpy_helper.to_array(tensor))), name)
        )

    def attribute(self, node, name, value):
        old = next(each for each in self.nodes[node].attribute if each.name == name)
        old.CopyFrom(onnx.helper.make_attribute(name, value))

    def reverse_operands(self, node):
        self.nodes[node].input.reverse()

    def drop_relu(self):
        self.nodes["add"].input[0] = self.nodes["relu_1"].input[0]
        self.model.graph.node.remove(self.nodes["relu_1"])


# The node, how it is broken, and what `diff` calls that.
FAULTS = [
    ("conv2d_2", lambda net: net.weights("conv2d_2", lambda w: w.swapaxes(2, 3)), "weights"),
    ("Conv_32", lambda net: net.attribute("Conv_32", "pads", [0, 0, 1, 1]), "pads at the start"),
    ("cat", lambda net: net.reverse_operands("cat"), "operands"),
    ("mul", lambda net: net.weights("mul", lambda scale: 2 * scale), "constant"),
    ("softmax", lambda net: net.attribute("softmax", "axis", 1), "axis"),
    ("gelu", lambda net: net.attribute("gelu", "approximate", "tanh"), "approximate"),
    ("MatMul_27", lambda net: net.weights("MatMul_27", lambda w: w[::-1]), "weights"),
]


class AcrossFormats(Case):
    def broken(self, plant):
        net = Export()
        plant(net)
        return self.saved("broken.onnx", net.model.SerializeToString())

    def blamed(self, model, reference):
        first = irscope("compare", model, reference, "--json", status=1)["first_divergence"]
        return first["suspects"] or [first["node"]]

    def test_true_conversions_match(self):
        for a, b in [(a, b) for a in NET for b in NET if a != b]:
            with self.subTest(a=a, b=b):
                report = irscope("compare", NET[a], NET[b], "--json")
                modules = {each.get("module") for each in report["tensors"]}
                self.assertLessEqual({"left", "right", "query", "key", "value"}, modules)
                self.assertFalse(any(each.get("unjudged") for each in report["tensors"]))
                diff = irscope("diff", NET[a], NET[b], "--json")
                self.assertEqual(diff["changed"], [])
                # LiteRT spells the normalisation out, and folds its scale into the three products.
                odd = {each["module"] for each in diff["added"] + diff["removed"]}
                self.assertEqual(odd, {"token_norm"} if "tflite" in (a, b) else set())
                self.assertEqual(len(diff.get("perhaps_folded", [])), 3 * len(odd))

    def test_planted_faults_are_named(self):
        for node, plant, aspect in FAULTS:
            model = self.broken(plant)
            for kind in ("pt2", "tflite"):
                with self.subTest(node=node, kind=kind):
                    blamed = self.blamed(model, NET[kind])
                    self.assertIn(f"node_{node}", blamed)
                    self.assertLessEqual(len(blamed), 2 if "MatMul" in node else 1)
                    (change,) = irscope("diff", NET[kind], model, "--json")["changed"]
                    self.assertEqual(change["node"], f"node_{node}")
                    self.assertIn(aspect, change["differences"][0]["name"])

    def test_a_lost_activation_is_named(self):
        model = self.broken(Export.drop_relu)
        for kind in ("pt2", "tflite"):
            self.assertIn("The reference has Relu", irscope("compare", model, NET[kind], status=1))
            removed = irscope("diff", NET[kind], model, "--json")["removed"]
            self.assertIn("Relu", [each["op"] for each in removed])

    def test_a_fault_in_a_spelt_out_op_has_it_among_the_suspects(self):
        model = self.broken(lambda net: net.attribute("layer_norm", "epsilon", 0.01))
        for kind in ("pt2", "tflite"):
            self.assertIn("node_layer_norm", self.blamed(model, NET[kind]))

    def test_wrong_weights_are_named_though_little_comes_of_them(self):
        def flatten_attention(parsed):
            for node in parsed.get("graph_module", {}).get("graph", {}).get("nodes", []):
                if node["name"] == "mul":
                    node["inputs"][1]["arg"] = {"as_float": 1e-6}

        def plant(net):
            net.weights("mul", lambda scale: np.full_like(scale, 1e-6))
            net.weights("MatMul_22", lambda w: w[::-1])

        blamed = self.blamed(self.broken(plant), self.program_with(flatten_attention))
        self.assertEqual(blamed, ["node_MatMul_22"])

    def test_wrong_weights_are_not_taken_for_folded_ones(self):
        model = self.broken(lambda net: net.weights("MatMul_22", lambda w: w[::-1]))
        (change,) = irscope("diff", NET["tflite"], model, "--json")["changed"]
        self.assertEqual(change["node"], "node_MatMul_22")

    def test_a_bias_that_was_folded_in_another_order_is_no_fault(self):
        model = self.broken(lambda net: net.weights("Conv_32", lambda b: b + np.float32(4e-7), 2))
        self.assertTrue(irscope("compare", model, NET["tflite"], "--json")["match"])

    def test_either_way_of_masking_matches(self):
        program = FIXTURES / "pytorch/layers.pt2"
        irscope("export", program, "-o", self.folder / "own.onnx")
        content = (self.folder / "own.onnx").read_bytes()
        lowest = content.replace(struct.pack("<f", -np.inf), np.finfo("f4").min.tobytes())
        self.assertNotEqual(lowest, content)
        model = self.saved("lowest.onnx", lowest)
        # These mask one score, and no whole row, on which the two ways do differ.
        arrays = dict(np.load(FIXTURES / "pytorch/layers.in.npz"))
        arrays["y"] = np.abs(arrays["y"]) + np.float32(0.1)
        arrays["y"][0, 0, 0, 0] = -0.05
        np.savez(inputs := self.folder / "in.npz", **arrays)
        self.assertTrue(irscope("compare", program, model, "--inputs", inputs, "--json")["match"])

    def test_another_toolchain_compares_every_layer(self):
        report = irscope("compare", NET["tflite"], "--toolchain", "ort", "--json")
        self.assertGreater(len(report["tensors"]), 30)


class Files(Case):
    def test_the_first_stage_has_the_files_own_ops(self):
        for kind, op in (("pt2", "aten.conv2d.default"), ("tflite", "CONV_2D")):
            packed = self.saved("nameless", gzip.compress(NET[kind].read_bytes()))
            report = irscope("stages", packed, "--json")
            first, second = report["stages"][:2]
            self.assertEqual((report["format"], first["ops"][op]), (kind, 3))
            self.assertEqual((second["name"], second["ops"]["Conv"]), ("convert-ops", 3))

    def test_an_op_has_its_module_and_line(self):
        node = irscope("inspect", FIXTURES / "pytorch/dynamic.pt2", "--node", "conv2d", "--json")
        self.assertEqual(node["module"], "stem")
        self.assertEqual(node["source"]["code"], "features = self.stem(image)")

    def test_a_cut_off_file_says_so(self):
        for kind in ("pt2", "tflite"):
            whole = NET[kind].read_bytes()
            for size in (100, len(whole) // 2, len(whole) - 10):
                path = self.saved(f"cut.{kind}", whole[:size])
                self.assertRegex(irscope("stages", path, status=2), f"cut.{kind}: .*cut off")

    def test_a_newer_schema_says_so(self):
        content = bytearray(NET["tflite"].read_bytes())
        (root,) = struct.unpack_from("<I", content)
        (to_slots,) = struct.unpack_from("<i", content, root)
        (version,) = struct.unpack_from("<H", content, root - to_slots + 4)
        content[root + version] = 4
        self.assertIn(
            "schema has version 4", irscope("stages", self.saved("new.tflite", content), status=2)
        )
        newer = self.program_with(lambda each: each.get("schema_version", {}).update(major=9))
        self.assertIn("version 9.", irscope("stages", newer, status=2))

    def test_an_unknown_op_opens_and_a_run_names_it(self):
        def rename(parsed):
            for node in parsed.get("graph_module", {}).get("graph", {}).get("nodes", []):
                node["target"] = node["target"].replace("aten.gelu", "mine.blur")

        path = self.program_with(rename)
        self.assertIn("mine.blur.default", irscope("print", path))
        self.assertRegex(irscope("run", path, status=2), "opaque: mine.blur.default 'gelu'")
        export = run("export", path, "-o", self.folder / "out.onnx")
        self.assertEqual(export.returncode, 0)
        self.assertIn("not converted: mine.blur.default", export.stderr)

    def test_a_pickle_is_not_opened(self):
        class Trap:
            def __reduce__(trap):
                return os.mkdir, (str(self.folder / "sprung"),)

        def mark(parsed):
            for facts in parsed.get("config", {}).values():
                facts["use_pickle"] = True

        path = self.program_with(mark, weight_0=pickle.dumps(Trap()))
        irscope("stages", path)
        self.assertIn("pickle", irscope("run", path, status=2))
        self.assertFalse((self.folder / "sprung").exists())

    def test_sizes_keep_to_the_exports_ranges(self):
        model = FIXTURES / "pytorch/dynamic.pt2"
        for shapes, status in (("8x3x6x3 9x2", 0), ("9x3x6x3 10x2", 2), ("2x3x7x3 3x2", 2)):
            image, extra = shapes.split()
            pins = ["--shape", f"image={image}", "--shape", f"extra={extra}"]
            said = irscope("run", model, *pins, status=status)
            self.assertEqual("was exported for" in said, status == 2)

    def test_an_unknown_signature_lists_the_others(self):
        model = FIXTURES / "litert/signatures.tflite"
        self.assertIn("add, scale", irscope("run", model, "--signature", "sub", status=2))

    def test_a_quantised_model_matches_its_export(self):
        model = FIXTURES / "litert/layers_int8.tflite"
        irscope("export", model, "-o", self.folder / "own.onnx")
        self.assertTrue(irscope("compare", model, self.folder / "own.onnx", "--json")["match"])


class Toolchains(Case):
    ON_CPU = frozenset(
        ["QUANTIZE", "DEQUANTIZE", "AVERAGE_POOL_2D", "RESIZE_NEAREST_NEIGHBOR", "TRANSPOSE_CONV"]
    )
    TABLE = FIXTURES / "reports/real/unet_per-layer.csv"

    def live(self, name):
        python = os.environ.get(f"IRSCOPE_{name.upper()}_PYTHON")
        where = ["--python", python] if python else []
        for each in irscope("toolchains", "--json", *where)["toolchains"]:
            if each["name"] == name and each["available"]:
                return where
        return self.skipTest(f"{name} is not installed")

    def check_unet(self, *source):
        report = irscope("partition", UNET, *source, "--target", "ethos-u55", "--json")
        self.assertEqual({each["op"] for each in report["rejected"]}, self.ON_CPU)
        self.assertEqual((report["observed"], report["agreement"]), (True, 1))
        return report

    def test_vela_gives_reasons_and_cycles(self):
        with self.TABLE.open() as table:
            cycles = sum(float(row["Op Cycles"]) for row in csv.DictReader(table))
        asked = self.check_unet("--toolchain", "vela", "--python", REPLAY)
        self.assertIn("stride out of range: (4,4)", [each["reason"] for each in asked["rejected"]])
        for report in (asked, self.check_unet("--report", self.TABLE)):
            self.assertEqual(sum(each.get("cycles", 0) for each in report["layers"]), cycles)

    def test_an_older_velas_log(self):
        report = self.check_unet("--report", FIXTURES / "reports/real/unet_vela3.log")
        self.assertIn("must be 1x1 or 2x2", str(report["rejected"]))

    def test_a_report_opens_alone(self):
        self.assertRegex(irscope("stages", self.TABLE), r"0 +layers")

    def test_vela_itself(self):
        self.check_unet("--toolchain", "vela", *self.live("vela"))

    def test_float_tensors_are_the_first_finding(self):
        said = irscope("partition", NET["tflite"], "--target", "ethos-u55")
        self.assertRegex(said, "^The model's tensors are float, so .* stay off")

    def test_xnnpack_leaves_a_product_of_two_activations(self):
        report = irscope(
            "partition", NET["tflite"], "--toolchain", "litert", "--python", REPLAY, "--json"
        )
        self.assertEqual([each["node"] for each in report["rejected"]], ["fully_connected_26"])
        self.assertEqual(report["partition_count"], 2)

    def test_litert_itself(self):
        where = self.live("litert")
        for model in (NET["tflite"], UNET, FIXTURES / "litert/control.tflite"):
            report = irscope("compare", model, "--engine", "litert", *where, "--json")
            self.assertGreater(len(report["tensors"]), 1)

    def test_they_take_only_tflite(self):
        said = irscope("partition", NET["onnx"], "--toolchain", "vela", status=2)
        self.assertIn("only .tflite", said)


@unittest.skipUnless((CORPUS / "tflite").exists(), "there is no corpus")
class Corpus(Case):
    def test_each_file_runs_unless_it_is_compiled(self):
        for model in sorted((CORPUS / "tflite").glob("*.tflite")):
            with self.subTest(model=model.name):
                said = irscope("run", model, status=2 if "vela" in model.name else 0)
                self.assertEqual("ethos-u" in said, "vela" in model.name)

    def test_yolox_pairs_with_its_conversion(self):
        models = CORPUS / "models/yolox_nano.onnx", CORPUS / "tflite/yolox_nano_float16.tflite"
        diff = irscope("diff", *models, "--json")
        self.assertEqual(diff["added"] + diff["removed"] + diff["changed"], [])
        convolutions = sum(node.op_type == "Conv" for node in onnx.load(models[0]).graph.node)
        self.assertEqual(sum(each["op"] == "Conv" for each in diff["paired"]), convolutions)

    def test_the_int8_yolox_is_float(self):
        # Vela 5.2.0 prints "CPU operators = 607".
        said = irscope(
            "partition", CORPUS / "tflite/yolox_nano_int8.tflite", "--target", "ethos-u55"
        )
        self.assertRegex(said, "^The model's tensors are float, so 607 of")

    def test_a_quantised_model_gets_the_same_inputs_in_either_order(self):
        models = [CORPUS / f"tflite/resnet8_{form}.tflite" for form in ("int8", "float")]
        sizes = []
        for pair in (models, models[::-1]):
            report = json.loads(run("compare", *pair, "--trials", "zero", "--json").stdout)
            sizes.append(report["tensors"][-1]["max_abs"])
        self.assertAlmostEqual(*sizes, 4)

    def test_a_compiled_model_is_on_the_npu(self):
        model = CORPUS / "tflite/person_detect_vela.tflite"
        self.assertEqual(
            irscope("partition", model, "--target", "ethos-u55", "--json")["rejected"], []
        )

    def test_accuracy_feeds_reals_to_an_integer_input(self):
        models = [CORPUS / f"tflite/resnet8_{form}.tflite" for form in ("int8", "float")]
        blocks = np.random.default_rng(0).integers(0, 256, (1, 4, 4, 3))
        image = np.kron(blocks, np.ones((1, 8, 8, 1), int))
        outputs = []
        # The file's input has the scale 1 and the zero point -128, and its output 1/256 and -128.
        for model, values in zip(
            models, ((image - 128).astype("i1"), image.astype("f4")), strict=True
        ):
            np.save(self.folder / "x.npy", values)
            saved = self.folder / f"{model.stem}.npz"
            irscope("run", model, "--inputs", self.folder / "x.npy", "--output", saved)
            outputs.append(next(iter(np.load(saved).values())).astype("f8"))
        error = np.linalg.norm((outputs[0] + 128) / 256 - outputs[1]) / np.linalg.norm(outputs[1])
        report = irscope(
            "accuracy", *models, "--dataset", self.folder / "x.npy", "--no-ranking", "--json"
        )
        self.assertAlmostEqual(report["relative_error"], error, 4)


if __name__ == "__main__":
    unittest.main()
