"""`irscope accuracy` against NumPy. Usage: test_accuracy.py IRSCOPE"""

import unittest

import numpy as np
import onnx
from onnx import helper, numpy_helper
from program import CaseWithFolder, irscope

RANDOM = np.random.default_rng(0)
SAMPLES = RANDOM.standard_normal((12, 4, 64)).astype("f4")
# One column of `first` is 30 times the others, and `second` makes little of it.
FIRST = RANDOM.standard_normal((64, 32)).astype("f4") / 8
FIRST[:, 5] *= 30
SECOND = RANDOM.standard_normal((32, 10)).astype("f4") / 4
SECOND[5] = 0
HIDDEN = SAMPLES @ FIRST
WANTED = np.maximum(HIDDEN, 0) @ SECOND


def error_of(got, wanted=WANTED):
    return np.linalg.norm(got - wanted) / np.linalg.norm(wanted)


def step_of(values):
    return np.float32(np.abs(values).max() / 127)


def integers(values, step):
    return np.clip(np.rint(values / step), -128, 127).astype("i1")


def rounded(values, step):
    return integers(values, step) * step


def node(op, inputs, outputs, **attributes):
    outputs = outputs.split()
    domain = "com.microsoft" if op == "MatMulNBits" else ""
    return helper.make_node(op, inputs.split(), outputs, outputs[0], domain=domain, **attributes)


class Case(CaseWithFolder):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out.onnx"
        self.data = self.folder / "samples"
        self.data.mkdir()
        for index, sample in enumerate(SAMPLES):
            np.save(self.data / f"{index:02}.npy", sample)
        layers = [node("MatMul", "x a", "h"), node("Relu", "h", "r"), node("MatMul", "r b", "y")]
        self.reference = self.save("float", layers, a=FIRST, b=SECOND)

    def save(self, name, nodes, **constants):
        x = helper.make_tensor_value_info("x", 1, [4, 64])
        y = helper.make_tensor_value_info("y", 1, [4, 10])
        weights = [numpy_helper.from_array(np.asarray(v), k) for k, v in constants.items()]
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        graph = helper.make_graph(nodes, name, [x], [y], weights)
        path = self.folder / f"{name}.onnx"
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
        return path

    def bytes_of(self, **steps):
        steps = {"sa": step_of(FIRST), "sb": step_of(SECOND), **steps}
        weights = {"a": integers(FIRST, steps["sa"]), "b": integers(SECOND, steps["sb"])}
        return {**weights, **steps, "z": np.int8(0)}

    def qdq(self, step=None):
        step = step_of(SAMPLES) if step is None else np.float32(step)
        nodes = [node("QuantizeLinear", "x sx z", "q"), node("DequantizeLinear", "q sx z", "d")]
        nodes += [node("DequantizeLinear", f"{w} s{w} z", f"d{w}") for w in "ab"]
        nodes += [node("MatMul", "d da", "h"), node("Relu", "h", "r"), node("MatMul", "r db", "y")]
        return self.save("qdq", nodes, **self.bytes_of(sx=step))

    def qoperator(self):
        nodes = [
            node("QuantizeLinear", "x sx z", "q"),
            node("QLinearMatMul", "q sx z a sa z sh low", "h"),
            node("QLinearMatMul", "h sh low b sb z sy z", "o"),
            node("DequantizeLinear", "o sy z", "y"),
        ]
        steps = {"sx": step_of(SAMPLES), "sh": HIDDEN.max() / 255, "sy": step_of(WANTED)}
        return self.save("qoperator", nodes, low=np.int8(-128), **self.bytes_of(**steps))

    def dynamic(self):
        def layer(x, w, y):
            return [
                node("DynamicQuantizeLinear", x, f"q{w} t{w} z{w}"),
                node("Mul", f"t{w} s{w}", f"both{w}"),
                node("MatMulInteger", f"q{w} {w} z{w} z", f"sums{w}"),
                node("Cast", f"sums{w}", f"reals{w}", to=1),
                node("Mul", f"reals{w} both{w}", y),
            ]

        nodes = [*layer("x", "a", "h"), node("Relu", "h", "r"), *layer("r", "b", "y")]
        return self.save("dynamic", nodes, **self.bytes_of())

    def packed(self):
        nodes, constants = [], {}
        for x, w, y, weights in (("x", "a", "h", FIRST), ("r", "b", "y", SECOND)):
            depth, columns = weights.shape
            blocks = weights.T.reshape(columns, -1, 32)
            steps = np.abs(blocks).max(2, keepdims=True) / 7
            fields = (np.rint(blocks / steps) + 8).astype("u1")
            constants |= {w: fields[..., ::2] | fields[..., 1::2] << 4, f"s{w}": steps[..., 0]}
            nodes += [node("MatMulNBits", f"{x} {w} s{w}", y, K=depth, N=columns, block_size=32)]
        return self.save("packed", [nodes[0], node("Relu", "h", "r"), nodes[1]], **constants)

    def half(self):
        nodes = [node("Cast", "x", "c", to=10), node("MatMul", "c a", "h"), node("Relu", "h", "r")]
        nodes += [node("MatMul", "r b", "o"), node("Cast", "o", "y", to=1)]
        return self.save("half", nodes, a=FIRST.astype("f2"), b=SECOND.astype("f2"))

    def accuracy(self, model, *flags, status=0):
        arguments = [model, self.reference, "--dataset", self.data, "--json", *flags]
        return irscope("accuracy", *arguments, status=status)

    def on_ort(self, model):
        def output(sample):
            saved = self.folder / f"{model.stem}_{sample.name}"
            irscope("run", model, "--engine=ort", f"--input=x={sample}", "--output", saved)
            return np.load(saved)

        return np.stack([output(sample) for sample in sorted(self.data.iterdir())])


class Figures(Case):
    @staticmethod
    def computed(restored=None):
        parts = {"q": SAMPLES, "h": FIRST, "y": SECOND}
        x, a, b = (v if k == restored else rounded(v, step_of(v)) for k, v in parts.items())
        return np.maximum(x @ a, 0) @ b

    def test_the_scores_and_the_gains_are_those_of_numpy(self):
        report = self.accuracy(self.qdq())
        got = self.computed()
        p, q = (np.exp(v) / np.exp(v).sum(-1, keepdims=True) for v in (WANTED, got))
        self.assertEqual(report["samples"], 12)
        self.assertAlmostEqual(report["relative_error"], error_of(got), 5)
        self.assertEqual(report["top1_agreement"], np.mean(p.argmax(-1) == q.argmax(-1)))
        self.assertAlmostEqual(report["kl"], (p * np.log(p / q)).sum(-1).mean(), 5)
        worst = max(range(12), key=lambda i: error_of(got[i], WANTED[i]))
        self.assertEqual(report["by_sample"][0]["name"], f"{worst:02}.npy")
        parts = {(layer["node"], layer["part"]) for layer in report["layers"]}
        self.assertEqual(parts, {("h", "weights"), ("y", "weights"), ("q", "activations")})
        for layer in report["layers"]:
            gain = error_of(got) - error_of(self.computed(layer["node"]))
            self.assertAlmostEqual(layer["gain"], gain, 5)
        self.assertEqual(report["layers"][0]["node"], "h")
        self.assertIn("outlier channels under one scale", report["layers"][0]["cause"])

    def test_a_bad_range_is_named(self):
        def cause(step):
            layers = self.accuracy(self.qdq(step))["layers"]
            return next(layer["cause"] for layer in layers if layer["node"] == "q")

        beyond = np.sum((SAMPLES > 127.5 / 128) | (SAMPLES < -128.5 / 128))
        self.assertIn(f"clipping: {beyond} of {SAMPLES.size} values", cause(1 / 128))
        self.assertIn("a range mostly unused", cause(1))
        self.assertIn("nothing stands out", cause(None))

    def test_a_saturated_bias_is_named(self):
        weights, bias = FIRST[:, 10:20] / 1e6, np.full(10, 5, "f4")
        self.reference = self.save("gemm", [node("Gemm", "x a c", "y")], a=weights, c=bias)
        step = step_of(weights)
        stored = {"a": integers(weights, step), "c": np.full(10, 2**31 - 1, "i4")}
        nodes = [node("DequantizeLinear", "a sa", "da"), node("DequantizeLinear", "c sc", "dc")]
        nodes += [node("Gemm", "x da dc", "y")]
        report = self.accuracy(self.save("cut", nodes, sa=step, sc=step / 32, **stored))
        self.assertIn("a saturated bias", report["layers"][0]["cause"])
        self.assertGreater(report["layers"][0]["gain"], 0.9)

    def test_samples_read_alike_however_they_are_saved(self):
        in_folder = self.accuracy(self.qdq())["layers"]
        np.save(self.folder / "all.npy", SAMPLES.astype("f8"))
        np.savez(self.folder / "all.npz", x=SAMPLES, labels=np.arange(12))
        for index, sample in enumerate(SAMPLES):
            (kind := self.folder / "classes" / str(index // 5)).mkdir(parents=True, exist_ok=True)
            np.save(kind / f"{index:02}.npy", sample)
        for name in ("all.npy", "all.npz", "classes"):
            self.data = self.folder / name
            self.assertEqual(self.accuracy(self.qdq())["layers"], in_folder)

    def test_a_constant_that_is_no_layer_s_weights_is_ranked(self):
        shift = np.linspace(-1, 1, 10, dtype="f4")
        layers = [node("MatMul", "x a", "h"), node("MatMul", "h b", "o"), node("Add", "o c", "y")]
        self.reference = self.save("shifted", layers, a=FIRST, b=SECOND, c=shift)
        coarse = {"q": integers(shift, 0.5), "s": np.float32(0.5), "a": FIRST, "b": SECOND}
        model = self.save("coarse", [node("DequantizeLinear", "q s", "c"), *layers], **coarse)
        report = self.accuracy(model)
        self.assertEqual([layer["node"] for layer in report["layers"]], ["y"])
        self.assertAlmostEqual(report["layers"][0]["gain"], report["relative_error"], 5)


class Remedies(Case):
    def test_each_form_is_brought_within_a_third_of_its_error(self):
        for make in (self.qdq, self.qoperator, self.dynamic, self.packed, self.half):
            with self.subTest(make.__name__):
                model = make()
                budget = self.accuracy(model)["relative_error"] / 3
                search = self.accuracy(model, "--max-error", budget, "-o", self.out)["search"]
                onnx.checker.check_model(self.out, full_check=True)
                held_out = error_of(self.on_ort(self.out)[1::2], WANTED[1::2])
                self.assertLess(held_out, budget)
                self.assertEqual(search["held_out_samples"], 6)

    def test_a_scale_for_each_channel_is_enough_for_outliers(self):
        search = self.accuracy(self.qdq(), "--max-error=0.03")["search"]
        self.assertEqual({remedy["remedy"] for remedy in search["remedies"]}, {"per-channel"})
        self.assertLess(search["weight_bytes"], (FIRST.nbytes + SECOND.nbytes) / 3)

    def test_an_overflow_of_f16_is_named_and_cured(self):
        def squares(x, y):
            return [node("Mul", f"{x} k", "h"), node("Mul", "h h", "big"), node("Sqrt", "big", y)]

        last = node("MatMul", "r a", "y")
        weights = FIRST[:, :10]
        self.reference = self.save("wide", [*squares("x", "r"), last], k=np.float32(200), a=weights)
        nodes = [node("Cast", "x", "c", to=10), *squares("c", "o"), node("Cast", "o", "r", to=1)]
        model = self.save("narrow", [*nodes, last], k=np.float16(200), a=weights)
        report = self.accuracy(model, "--max-error=0.01")
        self.assertEqual(report["layers"][0]["node"], "big")
        self.assertIn("not finite", report["layers"][0]["cause"])
        self.assertEqual([remedy["node"] for remedy in report["search"]["remedies"]], ["big"])
        self.assertIn("ONNX Runtime's CPU", report["caveats"][0])

    def test_ort_s_optimiser_does_not_undo_a_remedy(self):
        """In steps of 16 bits by 16, the bias does not fit in 32."""
        bias = np.full(10, 300, "f4")
        weights = FIRST[:, 10:20]
        self.reference = self.save("gemm", [node("Gemm", "x a c", "y")], a=weights, c=bias)
        steps = {"sx": step_of(SAMPLES), "sa": step_of(weights), "sy": np.float32(3)}
        steps["sc"] = steps["sx"] * steps["sa"]
        stored = {
            "a": integers(weights, steps["sa"]),
            "c": np.rint(bias / steps["sc"]).astype("i4"),
        }
        nodes = [node("QuantizeLinear", "x sx z", "q"), node("DequantizeLinear", "q sx z", "d")]
        nodes += [node("DequantizeLinear", "a sa z", "da"), node("DequantizeLinear", "c sc", "dc")]
        nodes += [node("Gemm", "d da dc", "g"), node("QuantizeLinear", "g sy z", "o")]
        nodes += [node("DequantizeLinear", "o sy z", "y")]
        model = self.save("gemm_qdq", nodes, z=np.int8(0), **steps, **stored)
        search = self.accuracy(model, "--max-error=1.5e-5")["search"]
        self.assertEqual({remedy["remedy"] for remedy in search["remedies"]}, {"wider"})
        self.assertLess(search["after"]["relative_error"], 1.5e-5)

    def test_wider_activations_raise_the_opset(self):
        """QuantizeLinear has 16 bits from opset 21 on."""
        step = step_of(SAMPLES)
        nodes = [node("QuantizeLinear", "x sx z", "q"), node("DequantizeLinear", "q sx z", "d")]
        nodes += [node("MatMul", "d a", "h"), node("Relu", "h", "r"), node("MatMul", "r b", "y")]
        model = self.save("activations", nodes, sx=step, z=np.int8(0), a=FIRST, b=SECOND)
        self.accuracy(model, "--max-error=1e-3", "-o", self.out)
        onnx.checker.check_model(self.out, full_check=True)
        opsets = {each.domain: each.version for each in onnx.load(self.out).opset_import}
        self.assertEqual(opsets[""], 21)

    def test_a_budget_out_of_reach_is_a_finding(self):
        nodes = [node("MatMul", "x a", "h"), node("Abs", "h", "r"), node("MatMul", "r b", "y")]
        self.reference = self.save("other", nodes, a=FIRST, b=SECOND)
        report = self.accuracy(self.qdq(), "--max-error=0.01", status=1)
        self.assertFalse(report["search"]["met"])
        self.assertIn("something else differs", report["caveats"][0])

    def test_neither_model_is_overwritten(self):
        for path in (self.qdq(), self.reference):
            before = path.read_bytes()
            message = self.accuracy(self.qdq(), "--max-error=0.03", "-o", path, status=2)
            self.assertIn("will not write", message)
            self.assertEqual(path.read_bytes(), before)


class Samples(Case):
    def setUp(self):
        super().setUp()
        (self.data / "00.npy").write_bytes(b"\x93NUMPY")
        np.save(self.data / "01.npy", np.zeros((3, 3), "f4"))

    def test_those_that_do_not_read_are_named_and_the_rest_go_on(self):
        flags = [self.qdq(), self.reference, "--dataset", self.data, "--json"]
        for report in (irscope("accuracy", *flags), irscope("compare", *flags, status=1)):
            self.assertEqual(report["samples"], 10)
            self.assertEqual(len(report["unreadable"]), 2)
            self.assertIn("00.npy", report["unreadable"][0])
            self.assertIn("01.npy", report["unreadable"][1])

    def test_compare_explains_the_one_sample_that_shows_a_fault(self):
        nodes = [node("MatMul", "x a", "h"), node("Clip", "h low top", "r")]
        nodes += [node("MatMul", "r b", "y")]
        peaks = HIDDEN[2:].max((1, 2))
        bounds = {"low": np.float32(0), "top": np.sort(peaks)[-2:].mean()}
        clipped = self.save("clipped", nodes, a=FIRST, b=SECOND, **bounds)
        flags = [clipped, self.reference, "--dataset", self.data, "--json"]
        report = irscope("compare", *flags, status=1)
        verdicts = [sample["verdict"] for sample in report["by_sample"]]
        self.assertEqual(verdicts, ["mismatch", *["match"] * 9])
        self.assertEqual(report["by_sample"][0]["name"], f"{2 + peaks.argmax():02}.npy")
        self.assertEqual(report["first_divergence"]["node"], "r")

    def test_one_with_nan_is_left_out(self):
        np.save(self.data / "02.npy", SAMPLES[2] * np.nan)
        self.assertIn("02.npy: 'x' holds NaN", self.accuracy(self.qdq())["unreadable"][2])

    def test_an_input_given_twice_is_refused(self):
        twice = [f"--input=x={self.data}/{name}.npy" for name in ("02", "03")]
        self.assertIn("--dataset", irscope("compare", self.reference, *twice, status=2))


class Decoding(Case):
    def counter(self, name, limit):
        """Its next token is the sum of all so far, up to a limit."""
        path = self.folder / name
        text = f"""<ir_version: 9, opset_import: ["": 17]>
          g (int64[1,S] input_ids, float[1,P] past_0) => (float[1,1,32] logits, float[1,T] present_0)
          <float limit = {{{limit}}}, float[1,1,32] tokens = {{{str(list(range(32)))[1:-1]}}}> {{
            ids = Cast<to=1>(input_ids) present_0 = Concat<axis=1>(past_0, ids)
            sum = ReduceSum(present_0) next = Min(sum, limit)
            off = Sub(tokens, next) far = Abs(off) logits = Neg(far) }}"""
        onnx.save(onnx.parser.parse_model(text), path)
        return path

    def test_the_step_at_which_the_tokens_part(self):
        self.data = self.folder / "prompt.npz"
        np.savez(self.data, input_ids=[[1, 1]], past_0=np.zeros((1, 0), "f4"))
        self.reference = self.counter("long.onnx", 31)
        [decoding] = self.accuracy(self.counter("short.onnx", 10))["decoding"]
        self.assertEqual(decoding["tokens"], [2, 4, 8, 10])
        self.assertEqual(decoding["reference_tokens"], [2, 4, 8, 16])
        self.assertEqual(decoding["first_different_step"], 3)


if __name__ == "__main__":
    unittest.main()
