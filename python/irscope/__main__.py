"""The command `irscope`, and `python -m irscope`."""

import os
import signal
import sys

from irscope._program import Error, program_path


def main() -> int:
    try:
        program = program_path()
        # Python ignores these, and the program would inherit that: `irscope … | head` must end it.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(program, [program, *sys.argv[1:]])
    except (Error, OSError) as error:
        print(f"irscope: {error}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
