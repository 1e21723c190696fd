"""Installs the wheel into an empty environment, and uses it with nothing else on the PATH.

Usage: test_wheel.py WHEEL. `./dev package` runs this.
"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
import venv
import zipfile
from pathlib import Path

WHEEL = Path(sys.argv.pop(1))
GLIBC = re.compile(r"(ld-linux-x86-64|lib(c|m|dl|pthread|rt|resolv|util))\.so")


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="a b "))).resolve()
        venv.create(cls.home / "env")
        pip = [sys.executable, "-m", "pip", "--python", cls.home / "env/bin/python"]
        subprocess.run([*pip, "install", "-q", "--no-index", "--no-deps", WHEEL], check=True)
        (cls.program,) = cls.home.glob("env/lib/python*.??/site-packages/irscope/program")
        cls.call("irscope", "samples")

    @classmethod
    def call(cls, *command, **variables):
        environment = {"HOME": str(cls.home), "PATH": str(cls.home / "env/bin"), **variables}
        done = subprocess.run(
            command, cwd=cls.home, env=environment, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, ""), done
        return done.stdout

    def test_size_and_tag(self):
        self.assertLess(WHEEL.stat().st_size, 150e6)
        self.assertIn("-py3-none-manylinux_2_34_x86_64.", WHEEL.name)

    def test_adds_only_its_own_package(self):
        with zipfile.ZipFile(WHEEL) as wheel:
            tops = {name.split("/")[0] for name in wheel.namelist()}
        self.assertEqual({top.split("-")[0] for top in tops}, {"irscope"})

    def test_needs_only_glibc(self):
        binaries = [*self.program.rglob("*.so*"), *self.program.glob("libexec/*/irscope-*")]
        names = {binary.name for binary in binaries}
        self.assertLessEqual({"libqxcb.so", "libqwayland-generic.so", "libQt6Core.so.6"}, names)
        for binary in [*binaries, self.program / "bin/irscope"]:
            listing = subprocess.check_output(["ldd", binary], text=True)
            for name, place in re.findall(r"(\S+) => (.*)", listing):
                self.assertTrue(
                    GLIBC.match(name) or place.startswith(str(self.program)), (binary, name, place)
                )

    def test_each_library_has_its_licence(self):
        folder = self.program / "share/doc/irscope/licenses"
        rows = [line.split(" | ") for line in (folder / "README.md").read_text().splitlines()[6:]]
        listed = {name.strip(" |"): row[0][2:] for row in rows for name in row[3].split(", ")}
        for file in [*self.program.rglob("*.so*"), *self.program.rglob("*.ttf")]:
            if not file.name.startswith("libirscope_"):
                self.assertTrue(any((folder / listed[file.name]).iterdir()), file.name)

    def test_runs_on_both_engines(self):
        script = (
            "import irscope; print(irscope.compare('samples/detector.onnx', against='ort').verdict)"
        )
        self.assertEqual(self.call("python", "-c", script), "match\n")

    def test_draws_beside_another_qt(self):
        other = self.home / "other"
        other.mkdir()
        for name in ["libQt6Core.so.6", "libprotobuf.so.35.1.0", "libstdc++.so.6"]:
            (other / name).write_text("another build")
        command = ["irscope", "screenshot", "samples/detector.onnx", "-o", "window.png", "--json"]
        said = self.call(*command, LD_LIBRARY_PATH=str(other), QT_PLUGIN_PATH=str(other))
        self.assertEqual(json.loads(said), {"width": 1600, "height": 900})
        self.call("irscope", "export", "samples/detector.onnx", "-o", "graph.svg")
        self.assertIn("Conv", (self.home / "graph.svg").read_text())

    def test_completion_is_installed(self):
        installed = (self.home / "env/share/bash-completion/completions/irscope").read_text()
        self.assertEqual(installed, self.call("irscope", "completion", "bash"))


if __name__ == "__main__":
    unittest.main()
