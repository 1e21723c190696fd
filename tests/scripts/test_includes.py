import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from includes import FolderOrder

ORDER = FolderOrder("# lowest first\ncore/low\ncore/plugins/*\ncore/high\nviews\n")


def faults_of(name, text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        path.parent.mkdir(parents=True)
        path.write_text(text)
        return list(ORDER.faults([path], Path(folder)))


class FolderOrderTest(unittest.TestCase):
    def test_a_folder_includes_itself_and_lower_ones(self):
        text = '#include "core/plugins/a/a.h"\n#include "core/low/x.h"\n#include <vector>\n'
        self.assertEqual(faults_of("core/plugins/a/a.cpp", text), [])
        self.assertEqual(faults_of("views/v.cpp", "#include <QWidget>\n"), [])

    def test_each_fault_names_its_line(self):
        for name, include in [
            ("core/low/x.cpp", '"core/high/y.h"'),
            ("core/plugins/a/a.cpp", '"core/plugins/b/b.h"'),
            ("core/high/y.cpp", '"../low/x.h"'),
            ("core/high/y.cpp", "<QString>"),
            ("core/high/y.cpp", "<unistd.h>"),
        ]:
            with self.subTest(include):
                (fault,) = faults_of(name, f"\n#include {include}\n")
                self.assertTrue(fault.startswith(f"{name}:2: includes "), fault)

    def test_a_new_folder_needs_a_place(self):
        self.assertIn("not in scripts/folder_order.txt", faults_of("core/new/n.cpp", "")[0])


if __name__ == "__main__":
    unittest.main()
