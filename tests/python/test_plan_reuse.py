"""A session that has plans for other extents must answer as a new one does, errors included."""

import random

import numpy as np
import pytest
from random_graphs.arrays import different_bits
from random_graphs.generator import Generator
from support import LONG

import halcast

SEEDS = 6000 if LONG else 200


def outcome(session, feeds):
    try:
        return session.run(None, feeds)
    except halcast.Error as error:
        return type(error)


def nearby(feeds, draw):
    """Changes some extents, equal ones alike, and at times a number that may decide a shape."""
    extents = sorted({n for x in feeds.values() for n in x.shape})
    moved = {n: n for n in extents}
    for n in draw.sample(extents, min(len(extents), draw.randint(1, 2))):
        moved[n] = draw.randint(n - n // 2, n + n // 2 + 1)
    changed = {}
    for name, x in feeds.items():
        if x.dtype == np.int64 and x.ndim == 1 and x.size < 8 and draw.random() < 0.8:
            values = [moved.get(n, n) if draw.random() < 0.8 else n // 2 for n in x.tolist()]
            changed[name] = np.array(values, np.int64)
        else:
            changed[name] = np.resize(x, [moved[n] for n in x.shape])
            if x.ndim > 1 and not x.flags.c_contiguous:
                changed[name] = np.asfortranarray(changed[name])
    return changed


@pytest.mark.parametrize("part", range(2))
@np.errstate(all="ignore")
def test_random_graphs_at_many_extents(part):
    results = 0
    for seed in range(part, SEEDS, 2):
        graph = Generator(seed).graph
        graph.fixed = False
        data = graph.model().SerializeToString()
        used, draw = halcast.Session(data, memory_limit=1 << 26), random.Random(seed)
        for _ in range(12):
            feeds = nearby(graph.feeds(0), draw)
            got = outcome(used, feeds)
            want = outcome(halcast.Session(data, memory_limit=1 << 26), feeds)
            if isinstance(want, type) or isinstance(got, type):
                assert got is want, seed
                continue
            results += 1
            for a, b in zip(got, want, strict=True):
                assert a.shape == b.shape, seed
                assert not different_bits(a, b).any(), seed
    assert results > SEEDS
