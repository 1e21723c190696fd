"""Shell completion, the samples, and JSON beside a report.

Usage: test_conveniences.py IRSCOPE
"""

import json
import subprocess
import unittest

from program import PROGRAM, ROOT, CaseWithFolder, irscope

MODEL = ROOT / "samples" / "classifier.onnx"
LOG = ROOT / "samples" / "dumps" / "block_relax.log"


class Completion(unittest.TestCase):
    def offers(self, *words):
        """What bash is offered for the last of these words."""
        script = """eval "$("$0" completion bash)"
            COMP_WORDS=("$0" "$@") COMP_CWORD=$#
            _irscope "$0" "${!#}"
            printf '%s\\n' "${COMPREPLY[@]}" """
        command = ["bash", "-c", script, PROGRAM, *words]
        return subprocess.check_output(command, text=True, cwd=ROOT / "samples").split()

    def test_subcommands_and_files_come_first(self):
        self.assertCountEqual(self.offers("o"), ["outline", "overflow.onnx"])
        self.assertCountEqual(self.offers("comp"), ["compare", "completion"])

    def test_flags_are_the_subcommands_own(self):
        self.assertEqual(self.offers("compare", "m.onnx", "--bis"), ["--bisect"])
        self.assertEqual(self.offers("shapes", "m.onnx", "--bis"), [])

    def test_values(self):
        self.assertIn("vitis-dpu", self.offers("partition", "--target", "vit"))
        self.assertEqual(self.offers("diff", "--stage", "fold-b"), ["fold-batchnorm"])
        self.assertEqual(self.offers("run", "--engine", "=", "ref"), ["reference"])
        self.assertEqual(self.offers("shapes", ""), [])  # Bash then offers files.

    def test_unknown_shell(self):
        self.assertIn("bash, zsh or fish", irscope("completion", "../ksh", status=2))


class Samples(CaseWithFolder):
    def test_copies_and_replaces_nothing(self):
        (self.folder / "detector.onnx").write_text("mine")
        self.assertEqual(irscope("samples", self.folder, "--json")["kept"], 1)
        self.assertEqual((self.folder / "detector.onnx").read_text(), "mine")
        self.assertEqual((self.folder / "dumps" / LOG.name).read_bytes(), LOG.read_bytes())
        self.assertEqual(list(self.folder.rglob("*.py")), [])


class SavedJson(CaseWithFolder):
    def test_gives_both_answers(self):
        saved = self.folder / "answer.json"
        for command in [
            ["stages", LOG],
            ["shapes", MODEL],
            ["partition", MODEL, "--target", "nnapi"],
            ["partition", MODEL, "--all-targets"],
            ["diff", LOG, "--stage", "1"],
            ["diff", LOG, LOG, "--all-stages"],
            ["find", MODEL, "--op", "Conv"],
            ["history", MODEL, "--stage", "0", "--node", "stem/conv"],
            ["inspect", MODEL, "--stage", "0", "--node", "stem/conv"],
            ["outline", MODEL],
            ["print", MODEL],
            ["memory", MODEL, "--dim", "batch=1"],
            ["compare", MODEL, "--trials", "1"],
        ]:
            with self.subTest(command):
                self.assertEqual(irscope(*command, "--save-json", saved), irscope(*command))
                self.assertEqual(json.loads(saved.read_text()), irscope(*command, "--json"))

    def test_keeps_off_the_model(self):
        model = self.folder / "model.onnx"
        model.write_bytes(MODEL.read_bytes())
        irscope("shapes", model, "--save-json", model, status=2)
        self.assertEqual(model.read_bytes(), MODEL.read_bytes())


if __name__ == "__main__":
    unittest.main()
