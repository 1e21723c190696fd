"""Exports and parts as ONNX's own library reads them. Usage: test_exports.py IRSCOPE"""

import unittest

import numpy as np
import onnx
import program
from program import FIXTURES, ROOT, CaseWithFolder

SAMPLES = ROOT / "samples"

SPEECH = """(float[1,2,6] x) => (float[1,2,?] y)
    <float[2,2,1] w = {1,2,3,4}, float[2,2,3] v = {1,0,2,1,0,3,1,1,2,0,1,1}, float z = {0},
     int64[2] axes = {0,1}> {
    encoded = Conv(x, w)
    level = ReduceSum<keepdims=0>(encoded, axes)
    loud = Greater(level, z)
    frames = Compress<axis=2>(encoded, loud)
    hidden = Conv<pads=[1,1]>(frames, v)
    y = Conv<pads=[1,1]>(hidden, v)
}"""


def irscope(*arguments, status=0):
    return program.irscope(*arguments, "--json", status=status)


class Case(CaseWithFolder):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out.onnx"

    def saved(self, graph, opset=17):
        path = self.folder / "model.onnx"
        onnx.save(
            onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> g {graph}'), path
        )
        return path

    def export(self, path, *flags):
        self.report = irscope("export", path, "-o", self.out, *flags)
        return onnx.load(self.out)

    def run_model(self, path, inputs, engine="ort"):
        np.savez(self.folder / "in.npz", **inputs)
        outputs = self.folder / "out.npz"
        outputs.unlink(missing_ok=True)
        irscope(
            "run", path, "--engine", engine, "--inputs", self.folder / "in.npz", "--output", outputs
        )
        return dict(np.load(outputs))


class Sizes(Case):
    def sizes_that_run(self, name, **ranges):
        report = irscope("shapes", FIXTURES / "sizes" / f"{name}.onnx")
        self.assertTrue(report["constraints_exact"])
        self.nodes = {constraint["node"] for constraint in report["constraints"]}
        grid = [dict(zip(ranges, sizes, strict=True)) for sizes in np.ndindex(*ranges.values())]
        return [
            tuple(sizes.values())
            for sizes in grid
            if all(eval(c["condition"], {}, sizes) for c in report["constraints"])
        ]

    def test_the_cases_have_their_conditions(self):
        self.assertEqual(self.sizes_that_run("baked_sequence", seq=40), [(10,)])
        self.assertEqual(self.nodes, {"heads"})
        self.assertEqual(self.sizes_that_run("baked_batch_where", batch=20), [(1,), (6,)])
        self.assertEqual(self.nodes, {"y"})
        self.assertEqual(
            self.sizes_that_run("unet_multiple", h=14, w=9),
            [(h, w) for h in (4, 8, 12) for w in (4, 8)],
        )
        self.assertEqual(self.nodes, {"skip0", "skip1"})

    def test_a_symbol_stays_a_name_in_a_condition(self):
        model = onnx.load(FIXTURES / "sizes" / "baked_sequence.onnx")
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "exit(1)"
        onnx.save(model, self.out)
        report = irscope("shapes", self.out)
        self.assertEqual(report["constraints"][0]["condition"], "exit_1_ == 10")
        self.assertEqual(report["symbols"], {"exit_1_": "exit(1)"})

    def test_generated_inputs_meet_the_constraints(self):
        for name in ("baked_sequence", "baked_batch_where", "unet_multiple", "unnamed_dims"):
            self.assertTrue(irscope("run", FIXTURES / "sizes" / f"{name}.onnx")["outputs"])
            self.assertEqual(
                irscope("compare", FIXTURES / "sizes" / f"{name}.onnx", "--against", "ort")[
                    "verdict"
                ],
                "match",
            )

    def test_an_empty_axis_is_right_in_a_run_and_in_an_export(self):
        for name, expected in (
            ("empty_past", np.array([[[1, 2]]])),
            ("empty_views", np.zeros((0, 1, 1, 3, 4))),
        ):
            path = FIXTURES / "sizes" / f"{name}.onnx"
            inputs = dict(np.load(path.with_suffix(".npz")))
            self.export(path)
            for found in (
                self.run_model(path, inputs, "compiled"),
                self.run_model(self.out, inputs),
            ):
                np.testing.assert_array_equal(found["y"], expected.astype(np.float32), strict=True)

    def test_a_baked_size_is_freed(self):
        path = FIXTURES / "sizes" / "baked_sequence.onnx"
        self.assertEqual([fix["id"] for fix in irscope("shapes", path)["fixes"]], ["free-size"])
        self.export(path, "--fix", "free-size")
        self.assertIn("match at (seq=10), and it also runs at", self.report["check"])
        x = np.random.default_rng(0).normal(size=(3, 1, 8)).astype(np.float32)
        weights = onnx.numpy_helper.to_array(onnx.load(path).graph.initializer[0])
        heads = (x @ weights).reshape(3, 2, 4).transpose(1, 0, 2)
        np.testing.assert_allclose(
            self.run_model(self.out, {"x": x})["y"], heads @ heads.transpose(0, 2, 1), atol=1e-4
        )

    def test_a_baked_size_is_freed_beside_an_open_batch(self):
        for target, body in (
            ("2,10,2,4", "t = Identity(k)"),
            ("0,10,2,4", "t = Identity(k)"),
            ("-1,10,2,4", "t = Identity(k)"),
            ("10,2,4", "n = Shape<end=1>(x) t = Concat<axis=0>(n, k)"),
        ):
            with self.subTest(target):
                path = self.saved(
                    f"(float[b,s,8] x) => (float[?,?,?,?] y) <int64[{target.count(',') + 1}] k = {{{target}}}>"
                    f"{{ {body} r = Reshape(x, t) y = Softmax<axis=1>(r) }}"
                )
                self.assertEqual(irscope("shapes", path)["fixes"][0]["id"], "free-size")
                self.export(path, "--fix", "free-size")
                self.assertRegex(self.report["check"], r"match at \(b=\d, s=10\)")
                found = self.run_model(self.out, {"x": np.ones((3, 4, 8), np.float32)})
                np.testing.assert_array_equal(found["y"], np.full((3, 4, 2, 4), 0.25))

    def test_windows_need_sides_that_they_divide(self):
        path = self.saved(
            "(float[h,w] x) => (float[?,7,?,7] y) <int64[1] k = {7}> {"
            "a = Shape<end=1>(x) b = Shape<start=1>(x) c = Div(a, k) d = Div(b, k)"
            "t = Concat<axis=0>(c, k, d, k) y = Reshape(x, t) }"
        )
        conditions = [each["condition"] for each in irscope("shapes", path)["constraints"]]
        self.assertIn("(h % 7 == 0 and w % 7 == 0) or h == 0", conditions)

    def test_a_decoder_is_given_at_least_one_new_token(self):
        path = self.saved(
            "(float[p] past, float[s] x) => (float[s] y) <float[4] t = {1,2,3,4}, int64 one = {1}> {"
            "a = Size(past) b = Size(x) e = Add(a, b) r = Range(a, e, one) y = Gather(t, r) }"
        )
        self.assertNotIn(0, irscope("run", path)["outputs"][0]["shape"])

    def test_a_swallowed_batch_is_freed(self):
        path = self.saved(
            "(float[batch,4,2] x) => (float[?,?] y) <int64[2] t = {1,-1}> { r = Reshape(x, t) y = Softmax(r) }"
        )
        self.assertEqual(irscope("shapes", path)["hazards"][0]["node"], "r")
        self.assertEqual(irscope("shapes", path, "--fix", "free-size")["values"]["y"], ["batch", 8])

    def test_sizes_are_declared_equal(self):
        path = FIXTURES / "sizes" / "unnamed_dims.onnx"
        self.assertEqual([fix["id"] for fix in irscope("shapes", path)["fixes"]], ["equate-sizes"])
        x, mask = (
            [dim.dim_param for dim in each.type.tensor_type.shape.dim]
            for each in self.export(path, "--fix", "equate-sizes").graph.input
        )
        self.assertTrue(all(mask) and x[:2] == mask)
        self.assertEqual(irscope("shapes", self.out)["constraints"], [])

    def test_three_sizes_are_declared_equal_at_once(self):
        path = self.saved(
            "(float[a] x, float[b] z, float[c] m) => (float[?] y) { s = Add(x, z) y = Mul(s, m) }"
        )
        self.assertEqual(irscope("shapes", path, "--fix", "equate-sizes")["values"]["m"], ["a"])

    def test_a_squeeze_gets_its_axes(self):
        self.export(
            self.saved("(float[batch,3,1] x) => (float[?,?] y) { y = Squeeze(x) }"),
            "--fix",
            "squeeze-axes",
        )
        self.assertEqual(
            self.run_model(self.out, {"x": np.ones((1, 3, 1), np.float32)})["y"].shape, (1, 3)
        )

    def test_a_found_size_is_bounded_by_padding(self):
        path = self.saved(
            "(float[4] x, bool[4] keep) => (float[?] y) { c = Compress<axis=0>(x, keep) y = Neg(c) }"
        )
        self.assertEqual(irscope("shapes", path)["fixes"][0]["id"], "bound-size")
        self.export(path, "--fix", "bound-size")
        found = self.run_model(
            self.out,
            {"x": np.arange(4, dtype=np.float32), "keep": np.array([False, True, False, True])},
        )
        self.assertEqual((found["y"].tolist(), found["c_count"].tolist()), ([-1, -3, 0, 0], [2]))

    def test_padding_that_would_mislead_an_op_is_declined(self):
        for body in (
            "y = Softmax(c)",
            "y = Slice(c, back, past, first, back)",
            "n = Shape(c) f = Cast<to=1>(n) y = Div(c, f)",
        ):
            path = self.saved(
                "(float[4] x, bool[4] keep) => (float[?] y)"
                "<int64[1] back = {-1}, int64[1] past = {-9999999999}, int64[1] first = {0}>"
                f"{{ c = Compress<axis=0>(x, keep) {body} }}"
            )
            refusal = irscope("export", path, "--fix", "bound-size", "-o", self.out, status=2)
            self.assertIn("no fix 'bound-size'", refusal)


class Exports(Case):
    def test_the_cases_give_what_their_originals_give(self):
        for name in ("clip6_mixed", "conv_f16_bn", "gn18", "imagescaler", "resize10_mixed"):
            with self.subTest(name):
                path = FIXTURES / "exports" / f"{name}.onnx"
                inputs = dict(np.load(path.with_suffix(".npz")))
                original, model = onnx.load(path), self.export(path)
                self.assertEqual(
                    (model.ir_version, model.opset_import[0].version),
                    (original.ir_version, original.opset_import[0].version),
                )
                expected = self.run_model(path, inputs)["y"]
                for found in (
                    self.run_model(self.out, inputs),
                    self.run_model(path, inputs, "compiled"),
                ):
                    np.testing.assert_allclose(
                        found["y"], expected, rtol=1e-2 if "f16" in name else 1e-5, atol=1e-6
                    )

    def test_an_old_prelu_has_a_slope_for_each_channel(self):
        path = FIXTURES / "exports" / "prelu6.onnx"
        x = np.load(path.with_suffix(".npz"))["x"]
        slope = onnx.numpy_helper.to_array(onnx.load(path).graph.initializer[0]).reshape(4, 1, 1)
        self.export(path)
        np.testing.assert_allclose(
            self.run_model(self.out, {"x": x})["y"], np.where(x < 0, x * slope, x)
        )

    def test_an_integer_relu_loads(self):
        self.export(FIXTURES / "exports" / "relu_i64.onnx")
        self.assertEqual(self.run_model(self.out, {"x": np.array([-1, 2])})["y"].tolist(), [0, 2])

    def test_metadata_and_names_survive(self):
        path = FIXTURES / "exports" / "metadata.onnx"
        original, model = onnx.load(path), self.export(path)
        self.assertEqual((self.report["opset"], self.report["ir_version"]), (12, 7))
        for field in ("doc_string", "metadata_props", "model_version", "graph"):
            self.assertEqual(getattr(model, field), getattr(original, field))

    def test_a_type_that_is_no_tensor_survives(self):
        path = FIXTURES / "exports" / "zipmap.onnx"
        self.assertEqual(self.export(path).graph, self.named(onnx.load(path)).graph)

    @staticmethod
    def named(model):
        for node in model.graph.node:
            node.name = node.name or node.output[0]
        return model

    def test_an_input_with_a_default_can_still_be_fed(self):
        path = self.saved(
            "(float[2] x, float[2] k) => (float[2] y) <float[2] k = {1,1}> { y = Mul(x, k) }"
        )
        for case in (path, FIXTURES / "exports" / "override.onnx"):
            graph = self.export(case).graph
            self.assertEqual([each.name for each in graph.input], ["x", "k"])
            self.assertEqual((graph.initializer[0].name, graph.node[0].input), ("k", ["x", "k"]))
        self.assertEqual(len(self.export(path, "--bind-defaults").graph.input), 1)

    def test_a_rewritten_node_inherits_the_metadata_of_its_sources(self):
        model = onnx.load(SAMPLES / "classifier.onnx")
        for node in model.graph.node:
            node.metadata_props.add(key=node.op_type, value=node.name)
        onnx.save(model, self.folder / "noted.onnx")
        conv = next(
            node
            for node in self.export(self.folder / "noted.onnx").graph.node
            if node.op_type == "Conv"
        )
        self.assertEqual(
            {entry.key for entry in conv.metadata_props}, {"Conv", "BatchNormalization"}
        )

    def test_an_export_that_the_checker_would_reject_is_an_error(self):
        path = self.saved("(float[n] x) => (float[n] y) <float[3] k = {1,2,3}> { y = Add(x, k) }")
        self.assertIn(
            "ONNX's checker", irscope("export", path, "--dim", "n=2", "-o", self.out, status=2)
        )
        self.assertFalse(self.out.exists())


class Parts(Case):
    def chain(self, parts, tensors):
        for part in parts:
            onnx.checker.check_model(part["file"], full_check=True)
            tensors |= self.run_model(
                part["file"], {name: tensors[name] for name in part["inputs"]}
            )
        return tensors

    def test_parts_in_a_chain_give_the_outputs_of_the_whole(self):
        path = self.saved(
            "(float[n,2] x) => (float[n,2] y) <float[2,2] w = {1,2,3,4}> {"
            "a = MatMul(x, w) b = Tanh(a) c = MatMul(b, w) d = MatMul(c, w) y = Add(d, a) }"
        )
        parts = irscope("split", path, "--at", "c,b", "-o", self.folder / "parts")["parts"]
        self.assertEqual([set(part["inputs"]) for part in parts], [{"x"}, {"b"}, {"a", "c"}])
        np.testing.assert_allclose([part["macs_share"] for part in parts], 1 / 3)
        x = {"x": np.array([[0.1, -0.2]], np.float32)}
        np.testing.assert_allclose(self.chain(parts, dict(x))["y"], self.run_model(path, x)["y"])
        self.assertIn(
            "exists", irscope("split", path, "--at", "b", "-o", self.folder / "parts", status=2)
        )
        self.assertIn(
            "'nowhere'", irscope("split", path, "--at", "nowhere", "-o", self.folder, status=2)
        )

    def test_layers_after_a_found_size_are_split_off_and_not_cut(self):
        path = self.saved(SPEECH)
        fixes = [fix["id"] for fix in irscope("partition", path, "--target", "nnapi")["fixes"]]
        self.assertIn("split-around-data", fixes)
        self.assertNotIn("cut-tail", fixes)
        self.export(path, "--fix", "cut-tail")
        self.assertRegex(self.report["check"], r"cut off did [\d.]+% of the MACs")

        x = {"x": np.linspace(-1, 2, 12, dtype=np.float32).reshape(1, 2, 6)}
        parts = irscope("split", path, "--around-data", "-o", self.folder / "open")["parts"]
        np.testing.assert_allclose(self.chain(parts, dict(x))["y"], self.run_model(path, x)["y"])
        parts = irscope(
            "split", path, "--around-data", "--length", 8, "-o", self.folder / "pinned"
        )["parts"]
        self.assertEqual([part["static"] for part in parts], [True, False, True])


if __name__ == "__main__":
    unittest.main()
