"""The Python package with the real PyTorch and TVM. Each is skipped where it is not installed.

Usage: test_frameworks.py IRSCOPE, with an interpreter that has them.
"""

import contextlib
import importlib.util
import io
import os
import sys
import unittest
from pathlib import Path

import numpy as np

os.environ["IRSCOPE_PROGRAM"] = sys.argv.pop(1)
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))

import irscope

HAS = {name: importlib.util.find_spec(name) is not None for name in ("torch", "tvm")}


@unittest.skipUnless(HAS["torch"], "needs PyTorch")
class PyTorch(unittest.TestCase):
    def test_exported_program(self):
        import torch

        net = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.ReLU())
        x = torch.randn(2, 4, requires_grad=True)
        result = irscope.run(torch.export.export(net, (x,)), x)
        np.testing.assert_allclose(result.outputs[0].array, net(x).detach(), atol=1e-6)
        np.testing.assert_allclose(result.tensor("linear"), net[0](x).detach(), atol=1e-6)
        with self.assertRaisesRegex(irscope.Error, "torch.export.export"):
            irscope.run(net)

    def test_capture_is_quiet_and_leaves_no_trace(self):
        import torch

        compiled = torch.compile(lambda x: torch.softmax(x + 1, -1), backend="aot_eager")
        with contextlib.redirect_stderr(io.StringIO()) as said, irscope.TorchCapture() as capture:
            compiled(torch.ones(2, 3))
        self.assertNotIn("softmax", said.getvalue())
        kinds = [stage.kinds for stage in irscope.stages(capture).stages]
        self.assertGreaterEqual(kinds.count({"Add": 1, "Softmax": 1}), 2)
        self.assertFalse(torch._logging._internal.log_state.is_artifact_enabled("graph_code"))
        self.assertTrue(torch._inductor.config.fx_graph_cache)
        with irscope.TorchCapture() as again:
            compiled(torch.ones(2, 3))
        with self.assertRaisesRegex(irscope.Error, "nothing was compiled"):
            irscope.stages(again)


@unittest.skipUnless(HAS["tvm"], "needs TVM")
class Tvm(unittest.TestCase):
    def setUp(self):
        from tvm import relax

        builder = relax.BlockBuilder()
        x = relax.Var("x", relax.TensorType([2, 3], "float32"))
        with builder.function("main", [x]):
            builder.emit_func_output(builder.emit(relax.op.nn.relu(x + x)))
        self.module = builder.get()

    def test_module(self):
        self.assertEqual(irscope.stages(self.module).stages[0].kinds, {"Add": 1, "Relu": 1})

    def test_capture_ends_at_the_pass_that_failed(self):
        import tvm
        from tvm import relax

        @tvm.transform.module_pass(opt_level=0, name="Broken")
        def broken(module, context):
            raise ValueError("broken")

        legalise = relax.transform.LegalizeOps()
        capture = irscope.TvmCapture()
        with (
            self.assertRaises(ValueError),
            tvm.transform.PassContext(instruments=[capture.instrument]),
        ):
            tvm.transform.Sequential([legalise, legalise, broken], name="All")(self.module)
        self.assertEqual(capture.failed_pass, "Broken")
        names = [stage.name for stage in irscope.stages(capture).stages]
        self.assertEqual(names, ["before All", "LegalizeOps", "before Broken"])


if __name__ == "__main__":
    if not any(HAS.values()):
        sys.exit(77)  # CTest's "skipped".
    unittest.main()
