"""Checks a range of seeds. Each batch has a process of its own, so a crash names its seed and the
limit on compiled kernels is never reached."""

import argparse
import ctypes
import multiprocessing
import sys

from .check import check
from .compare import WAYS, WITH_COMPILED

BATCH = 1000


def check_batch(seeds, options, current, failures):
    for seed in seeds:
        current.value = seed
        ways = WAYS if seed % options.compile_every else WITH_COMPILED
        if failure := check(seed, ways, options.shape):
            failures.value += 1
            print(failure, end="\n\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--compile-every", type=int, default=100, metavar="N")
    parser.add_argument("--shape", type=int, nargs="+", help="of the first input")
    options = parser.parse_args()
    context = multiprocessing.get_context("fork")
    current, failures = (context.RawValue(ctypes.c_int64) for _ in range(2))
    seed, end = options.first, options.first + options.count
    while seed < end:
        seeds = range(seed, min(seed + BATCH, end))
        process = context.Process(target=check_batch, args=(seeds, options, current, failures))
        process.start()
        process.join()
        if process.exitcode:
            failures.value += 1
            print(f"seed {current.value} ended its process with status {process.exitcode}")
        seed = current.value + 1
        print(f"{seed - options.first} graphs, {failures.value} failures", flush=True)
    return failures.value > 0


sys.exit(main())
