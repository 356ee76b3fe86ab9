"""Times halcast beside ONNX Runtime and a copy, and beside JAX and torch.compile if installed."""

import argparse
import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import engines
import report
from cases import ROOT, all_cases
from measure import SETTINGS, Result, measure

# JAX and torch take outputs from malloc. This spares them a page fault for every 4 KiB of each.
TUNABLES = {"mmap_max": 0, "trim_threshold": 1 << 33, "hugetlb": 1, "arena_max": 1}


def update_docs(results: list[Result]) -> None:
    """Each table replaces the one that follows its marker."""
    page = ROOT / "docs/performance.md"
    text = page.read_text()
    for table in (report.summary, report.losses):
        marker = f"<!-- {table.__name__} -->\n"
        text = re.sub(rf"{marker}(\|.*\n)*", marker + table(results), text)
    page.write_text(text)
    page.with_suffix(".svg").write_text(report.chart(results))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python bench/compare", description=__doc__)
    add = parser.add_argument
    add("--settings", default="", metavar="REGEX", help=f"of: {'; '.join(SETTINGS)}")
    add("--cases", default="", metavar="REGEX", help="of the models' names")
    add("--quick", action="store_true", help="leave out JAX and torch.compile")
    add("--times", action="store_true", help="also print every time")
    add("--chart", type=Path, metavar="SVG", help="draw the chart")
    add("--update-docs", action="store_true", help="rewrite docs/performance.md's tables and chart")
    options = parser.parse_args()

    if options.update_docs and (options.settings or options.cases):
        parser.error("--update-docs needs every setting and case: drop --settings and --cases")
    names = [e for e in engines.installed() if not (options.quick and e in engines.TRACERS)]
    if engines.BASELINE not in names:
        parser.error("the comparison needs ONNX Runtime: pip install onnxruntime")
    cores = len(os.sched_getaffinity(0))
    labels = [
        k for k, s in SETTINGS.items() if re.search(options.settings, k) and s.threads <= cores
    ]
    if not labels or not any(re.search(options.cases, case.name) for case in all_cases()):
        parser.error("--settings and --cases leave nothing to time")

    tunables = ":".join(f"glibc.malloc.{name}={value}" for name, value in TUNABLES.items())
    os.environ.setdefault("GLIBC_TUNABLES", tunables)
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    results = []
    for label in labels:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results += process.submit(measure, label, names, options.cases).result()

    if options.times:
        print(report.times(results))
    print("Speed over ONNX Runtime: geometric mean (worst case)\n")
    print(report.summary(results))
    print(report.losses(results))
    if options.chart:
        options.chart.write_text(report.chart(results))
    if options.update_docs:
        update_docs(results)


if __name__ == "__main__":
    main()
