"""What the Python tests of the command line share. Each is run as `python test_NAME.py IRSCOPE`."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

PROGRAM = sys.argv.pop(1)  # The other arguments are unittest's.
ROOT = Path(__file__).resolve().parents[3]
FIXTURES = ROOT / "tests" / "fixtures"


def run(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def irscope(*arguments: object, status: int = 0) -> Any:  # noqa: ANN401
    """It must exit with `status`. Gives its output, parsed after --json; for 2, its message."""
    result = run(*arguments)
    assert result.returncode == status, result.stdout + result.stderr
    if status == 2:
        return result.stderr
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


class CaseWithFolder(unittest.TestCase):
    """Each test has an empty `folder`."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
