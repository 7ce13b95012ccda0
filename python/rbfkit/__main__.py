"""Runs the rbfkit command that comes with the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores this signal, and a program that replaces it would too.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    command = Path(__file__).parent / "bin" / "rbfkit"
    os.execv(command, [str(command), *sys.argv[1:]])


if __name__ == "__main__":
    main()
