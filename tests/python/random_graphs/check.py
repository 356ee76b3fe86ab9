"""From a seed to a verdict."""

import numpy as np

from .compare import WAYS, find_fault
from .generator import Generator
from .shrink import report, shrink


@np.errstate(all="ignore")
def check(seed, ways=WAYS, shape=None):
    """Returns the report of the seed's shrunken failure, or None."""
    generator = Generator(seed, shape)
    fault = find_fault(generator.graph, ways, generator.expected)
    return fault and f"seed {seed}, {report(*shrink(generator.graph, ways, fault))}"
