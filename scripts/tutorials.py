"""Runs the commands of the manual, and checks or renews what it shows of them.

    python scripts/tutorials.py PATH_OF_IRSCOPE [--renew] [PAGE...]

`--renew` needs pngquant. `./dev manual [PAGE...]` fetches that, builds, and renews.

Each page gets a temporary folder with a copy of samples/, in which these are done in order:

- In docs/tutorials/, each `$ COMMAND` of a ```console block is run. It is `irscope ...`,
  `python FILE` or `cat FILE`, and no shell reads it. The lines below it are its output, where
  `...` stands for any number of lines. A status other than 0 is shown as `# exits with N` after
  the command. Line breaks do not count, and measurements may vary: see `is_same_word`.
- A fenced block after `<!-- file: NAME -->` is written to NAME.
- On any page of docs/, `<!-- picture: irscope screenshot ... -->` makes the image on the next line.

Three pictures need more than the samples. They are made by hand, and shrunk by pngquant:

- outline.png: `irscope screenshot fp32.onnx --size 1366x768`, on the SmolLM2-135M that
  `decoder("fp32")` of tests/bench/models.py makes.
- qnn.png: `irscope screenshot gtcrn_stream.onnx --toolchain qnn --view fixes`, with QNN installed.
- accuracy.png: the window after Measure in the Accuracy panel, on the files that
  `tests/bench/models.py resnet18` makes.
"""

import argparse
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TUTORIALS = ROOT / "docs" / "tutorials"
ELISION = "..."
COLUMNS = 105
PICTURE_SIZE = "1366x768"
SECONDS_A_COMMAND = 300

STEP = re.compile(
    r"^<!-- picture: (?P<screenshot>[^\n]*) -->\n+!\[[^\]]*\]\((?P<image>[^)]+)\)"
    r"|^(?:<!-- file: (?P<file>\S+) -->\n+)?```(?P<language>\w*)\n(?P<body>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)
PROMPT = re.compile(r"^\$ ((?:.*\\\n)*.*?)(?: +# exits with (\d+))?\n", re.MULTILINE)
# A number with a fraction or an exponent, unless it is a part of a name or of a version.
MEASUREMENT = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]\d+))(?!\w|\.\d)")
TIME_UNITS = {"µs", "ms", "s", "seconds", "GFLOP/s"}
COUNT_UNITS = {"k", "M", "G", "KiB", "MiB", "GiB"}


class PageError(Exception):
    """A page asks for something that cannot be done."""


@dataclass(frozen=True)
class Exchange:
    command: str
    status: int
    lines: list[str]

    def __str__(self) -> str:
        status = f"  # exits with {self.status}" if self.status else ""
        return "".join(f"{line}\n" for line in [f"$ {self.command}{status}", *self.lines])


def exchanges(block: str) -> Iterator[Exchange]:
    before, *parts = PROMPT.split(block)
    if before:
        raise PageError(f"a console block must begin with `$ `:\n{block}")
    for command, status, output in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield Exchange(command, int(status or 0), output.splitlines())


def is_close(shown: str, real: str) -> bool:
    """Errors of rounding, which are printed with an exponent, depend most on the processor."""
    low, high = sorted([abs(float(shown)), abs(float(real))])
    if "e" in shown or "e" in real:
        return high < 1e-4 or high <= 2 * low
    last_digit = 10.0 ** -len(shown.partition(".")[2])
    return math.isclose(float(shown), float(real), rel_tol=0.02, abs_tol=2.5 * last_digit)


def is_same_word(shown: str, real: str, following: str) -> bool:
    """Words, integers and sizes must be equal, errors close, and times may be anything."""
    unit = following.rstrip(".,;:)")
    if shown == real or unit in COUNT_UNITS:
        return shown == real
    if unit in TIME_UNITS and all(re.fullmatch(r"\(?[\d.,]+", word) for word in (shown, real)):
        return True
    ours, theirs = MEASUREMENT.split(shown), MEASUREMENT.split(real)
    return ours[::2] == theirs[::2] and all(map(is_close, ours[1::2], theirs[1::2]))


def excerpts(lines: Sequence[str]) -> list[list[str]]:
    """The runs of lines between elisions. The first is the output's start, and the last its end."""
    runs: list[list[str]] = [[]]
    for line in lines:
        if line.strip() == ELISION:
            runs.append([])
        else:
            runs[-1].append(line)
    return runs


def starts_of(index: int, runs: Sequence[Sequence[str]], first: int, size: int) -> range:
    """Where a run may start among `size` items, of which those before `first` are taken."""
    last = size - len(runs[index])
    if index == len(runs) - 1:
        first = max(first, last)
    return range(first, (min(last, 0) if index == 0 else last) + 1)


def shows(shown: Sequence[str], real: Sequence[str]) -> bool:
    words = " ".join(real).split()
    runs = [" ".join(run).split() for run in excerpts(shown)]
    following = [*words[1:], ""]
    taken = 0
    for index, run in enumerate(runs):
        for start in starts_of(index, runs, taken, len(words)):
            if all(map(is_same_word, run, words[start:], following[start:])):
                taken = start + len(run)
                break
        else:
            return False
    return True


def renewed(shown: Sequence[str], real: Sequence[str]) -> list[str]:
    """The lines of `real` that are most like those shown; all of them if nothing was elided."""
    runs = excerpts(shown)
    lines: list[str] = []
    taken = 0
    for index, run in enumerate(runs):
        likeness = {
            start: sum(
                SequenceMatcher(None, ours.split(), theirs.split()).ratio()
                for ours, theirs in zip(run, real[start:], strict=False)
            )
            for start in starts_of(index, runs, taken, len(real))
        }
        if not likeness:
            return list(real)
        start = max(likeness, key=likeness.__getitem__)
        lines += [ELISION] * (start > taken) + list(real[start : start + len(run)])
        taken = start + len(run)
    return lines


def wrapped(output: str) -> list[str]:
    """Breaks long sentences so that a page needs no scrolling, and leaves tables as they are."""
    lines: list[str] = []
    for line in output.rstrip().splitlines():
        text = line.strip()
        if len(line) <= COLUMNS or "  " in text:
            lines.append(line.rstrip())
            continue
        indent = line[: line.index(text)]
        lines += textwrap.wrap(
            line, COLUMNS, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
    return lines


def with_palette(picture: Path) -> bytes:
    """The picture in 256 colours, which takes a third of the bytes."""
    command = ["pngquant", "--nofs", "--strip", "-"]
    done = subprocess.run(command, input=picture.read_bytes(), stdout=subprocess.PIPE, check=True)
    return done.stdout


class Reader:
    """Follows one page, in a folder of its own, and notes where the page is wrong."""

    def __init__(self, program: Path, page: Path, folder: Path, renew: bool) -> None:
        self.program, self.page, self.folder, self.renew = program, page, folder, renew
        self.faults: list[str] = []

    def run(self, command: str) -> Exchange:
        name, *arguments = shlex.split(command.replace("\\\n", " "))
        programs = {"irscope": str(self.program), "python": sys.executable, "cat": "cat"}
        if name not in programs:
            raise PageError(f"`{command}`: a command must be one of {', '.join(programs)}")
        settings = {
            "IRSCOPE_PROGRAM": str(self.program),
            "ORT_DISABLE_TELEMETRY": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONPATH": str(ROOT / "python"),
            "PYTHONUNBUFFERED": "1",
            "XDG_CONFIG_HOME": str(self.folder / ".config"),
        }
        done = subprocess.run(
            [programs[name], *arguments],
            cwd=self.folder,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=SECONDS_A_COMMAND,
        )
        return Exchange(command, done.returncode, wrapped(done.stdout))

    def repeat(self, shown: Exchange) -> Exchange:
        real = self.run(shown.command)
        if shown.status == real.status and shows(shown.lines, real.lines):
            return shown
        if not self.renew:
            self.faults.append(f"the page shows\n{shown}but that gives\n{real}")
        return Exchange(shown.command, real.status, renewed(shown.lines, real.lines))

    def take_picture(self, command: str, image: str) -> None:
        size = "" if "--size" in command else f" --size {PICTURE_SIZE}"
        real = self.run(f"{command}{size} -o picture.png")
        if real.status:
            raise PageError(f"{image} cannot be made:\n{real}")
        if self.renew:
            png = with_palette(self.folder / "picture.png")
            (self.page.parent / image).write_bytes(png)

    def follow(self, step: re.Match[str]) -> str:
        """Does one step, and returns its text as it should read."""
        if step["screenshot"]:
            self.take_picture(step["screenshot"], step["image"])
        elif step["file"]:
            path = self.folder / step["file"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(step["body"], encoding="utf-8")
        elif step["language"] == "console" and self.page.parent.name == TUTORIALS.name:
            body = "".join(str(self.repeat(shown)) for shown in exchanges(step["body"]))
            return f"```console\n{body}```"
        return step[0]


def check(program: Path, page: Path, renew: bool = False) -> list[str]:
    """What is wrong with a page. With `renew`, outputs that differ are rewritten instead."""
    text = page.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        not_installed = shutil.ignore_patterns("*.py", "__pycache__")
        shutil.copytree(ROOT / "samples", Path(folder) / "samples", ignore=not_installed)
        reader = Reader(program.resolve(), page, Path(folder), renew)
        try:
            current = STEP.sub(reader.follow, text)
        except (PageError, subprocess.TimeoutExpired) as error:
            return [*reader.faults, str(error)]
    if renew and current != text:
        page.write_text(current, encoding="utf-8")
    return reader.faults


def pages() -> list[Path]:
    illustrated = (p for p in (ROOT / "docs").glob("*.md") if b"<!-- picture:" in p.read_bytes())
    return sorted([*TUTORIALS.glob("*.md"), *illustrated])


def check_all(program: Path, chosen: Sequence[Path], renew: bool = False) -> list[str]:
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        results = pool.map(lambda page: check(program, page, renew), chosen)
        return [
            f"{os.path.relpath(page)}: {fault}"
            for page, faults in zip(chosen, results, strict=True)
            for fault in faults
        ]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="the path of irscope")
    parser.add_argument("pages", type=Path, nargs="*", help="only these pages")
    parser.add_argument("--renew", action="store_true", help="rewrite the outputs and pictures")
    arguments = parser.parse_intermixed_args()
    chosen = [page.resolve() for page in arguments.pages] or pages()
    faults = check_all(arguments.program, chosen, arguments.renew)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
