"""Starts the `halcast` executable that a wheel carries."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores SIGPIPE, and the executable would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "halcast", ["halcast", *sys.argv[1:]])


if __name__ == "__main__":
    main()
