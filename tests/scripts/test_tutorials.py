"""Usage: python test_tutorials.py PATH_OF_IRSCOPE"""

import re
import sys
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

import tutorials  # noqa: E402

PROGRAM = Path()
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$|<!--.*?-->", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them: a heading that comes again gets a number."""
    anchors = set()
    for heading in re.findall(r"(?m)^#+ +(.*)$", prose_of(page)):
        words = re.sub(r"\]\([^)]*\)", "", heading).strip().lower()
        anchor = first = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f"{first}-{repeats}"
        anchors.add(anchor)
    return anchors


def links_of(page):
    """Each relative link or image: as it is written, its file, and its anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        if not re.match(r"[a-z]+:", link):
            file, _, anchor = unquote(link).partition("#")
            yield link, (page.parent / file).resolve() if file else page, anchor


class ManualTest(unittest.TestCase):
    def test_every_command_prints_what_its_page_shows(self):
        self.assertGreater(len(tutorials.pages()), 8)
        faults = tutorials.check_all(PROGRAM, tutorials.pages())
        advice = "If the program is right, run scripts/tutorials.py with --renew."
        self.assertFalse(len(faults), "\n".join(["", *faults, advice]))

    def test_every_link_resolves(self):
        broken = [
            f"{page.relative_to(ROOT)}: {link}"
            for page in MANUAL
            for link, file, anchor in links_of(page)
            if not file.exists()
            or (anchor and file.suffix == ".md" and anchor not in anchors_of(file))
        ]
        self.assertFalse(broken)

    def test_every_picture_is_shown(self):
        shown = {file for page in MANUAL for _, file, _ in links_of(page)}
        self.assertFalse(set((ROOT / "docs" / "images").iterdir()) - shown)


class MatchingTest(unittest.TestCase):
    def test_only_measurements_may_vary(self):
        for shown, real, is_same in [
            ("off by 6.9e-08.", "off by 2.0e-07.", True),
            ("off by 43.1%.", "off by 43.2%.", True),
            ("took 1.2 ms.", "took 340 ms.", True),
            ("a  b\nc", "a b c", True),
            ("off by 6.9e-08.", "off by 2.0e-02.", False),
            ("off by 43.1%.", "off by 4.3%.", False),
            ("18 partitions", "17 partitions", False),
            ("192.0 KiB", "192.1 KiB", False),
            ("version 1.24.2", "version 1.24.3", False),
            ("layers.10.1", "layers.10.2", False),
            ("Match", "Mismatch", False),
            ("a", "a\nb", False),
            ("", "a", False),
        ]:
            with self.subTest(shown=shown, real=real):
                self.assertEqual(tutorials.shows(shown.splitlines(), real.splitlines()), is_same)

    def test_an_elision_stands_for_any_lines(self):
        for shown in ["a ...", "... d", "a ... c ...", "a b ... c d", "..."]:
            self.assertTrue(tutorials.shows(shown.split(), list("abcd")), shown)
        for shown in ["b ...", "... c", "... c ... b ...", "a b c ... c d"]:
            self.assertFalse(tutorials.shows(shown.split(), list("abcd")), shown)

    def test_renewing_keeps_the_elisions(self):
        real = ["one", "two", "3 ops left", "four"]
        renewed = tutorials.renewed(["1", "...", "9 ops left", "..."], real)
        self.assertEqual(renewed, ["one", "...", "3 ops left", "..."])
        self.assertEqual(tutorials.renewed(["1"], real), real)


class PageTest(unittest.TestCase):
    def page(self, text):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        page = Path(folder.name) / "tutorials" / "page.md"
        page.parent.mkdir()
        page.write_text(text)
        return page

    def test_a_wrong_output_or_status_is_a_fault_until_it_is_renewed(self):
        script = "<!-- file: a.py -->\n```python\nprint('hi')\nraise SystemExit(3)\n```\n"
        right = "$ python a.py  # exits with 3\nhi\n"
        for wrong in ["$ python a.py\nhi\n", "$ python a.py  # exits with 3\nho\n"]:
            page = self.page(f"{script}```console\n{wrong}$ cat a.py\n...\n```\n")
            expected = page.read_text().replace(wrong, right)
            self.assertEqual(len(tutorials.check(PROGRAM, page)), 1)
            self.assertEqual(tutorials.check(PROGRAM, page, renew=True), [])
            self.assertEqual(page.read_text(), expected)

    def test_a_step_that_cannot_be_done_is_a_fault(self):
        for text in [
            "```console\n$ ls\n```\n",
            "```console\nno prompt\n```\n",
            "<!-- picture: irscope screenshot absent.onnx -->\n![](a.png)\n",
        ]:
            with self.subTest(text):
                self.assertEqual(len(tutorials.check(PROGRAM, self.page(text))), 1)


if __name__ == "__main__":
    PROGRAM = Path(sys.argv.pop(1))
    unittest.main()
