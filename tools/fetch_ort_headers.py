"""Fetches ONNX Runtime's C headers from conda-forge, since its wheels have none."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path
from typing import Final

PACKAGE = "onnxruntime-cpp ==1.24.2 *cpu"
PLATFORM: Final = "linux-64"  # Every platform has the same headers.
HEADERS = "include/onnxruntime/core/session"
TIMEOUT_SECONDS = 120


async def unpack(prefix: Path, cache: Path) -> None:
    import rattler

    gateway = rattler.Gateway(cache_dir=cache)
    found = await gateway.query(["conda-forge"], [PLATFORM], [PACKAGE], recursive=False)
    records = [record for source in found for record in source]
    if not records:
        raise LookupError(f"conda-forge has no {PACKAGE}")
    await rattler.install(records[:1], prefix, cache_dir=cache, show_progress=False)


def fetch(folder: Path) -> None:
    """Makes `folder` whole, or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        prefix, cache = Path(scratch, "prefix"), Path(scratch, "cache")
        asyncio.run(asyncio.wait_for(unpack(prefix, cache), TIMEOUT_SECONDS))
        (prefix / HEADERS).rename(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the headers")
    try:
        fetch(parser.parse_args().folder.absolute())
    except ImportError:
        sys.exit("py-rattler is not installed")
    except Exception as error:  # rattler's errors have no base of their own.
        sys.exit(str(error).partition("\n")[0] or type(error).__name__)


if __name__ == "__main__":
    main()
