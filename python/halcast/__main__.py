"""Starts the `halcast` executable that a wheel carries."""

import os
import signal
import sys
from pathlib import Path

from halcast._halide import find_library


def main() -> None:
    # Python ignores SIGPIPE, and the executable would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if halide := find_library():
        folders = [os.environ.get("LD_LIBRARY_PATH"), str(halide.parent)]
        os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    os.execv(Path(__file__).parent / "bin" / "halcast", ["halcast", *sys.argv[1:]])


if __name__ == "__main__":
    main()
