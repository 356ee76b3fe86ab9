"""Random graphs give the same bits in every way of running them, and agree with NumPy."""

import numpy as np
import onnx
import pytest
from op_scope import DOCUMENTED
from random_graphs.arrays import DTYPES
from random_graphs.check import check
from random_graphs.compare import WAYS, WITH_COMPILED
from random_graphs.generator import Generator
from random_graphs.oracle_inexact import INEXACT, math_function

import halcast

GRAPHS, BATCH = 2000, 500


def assert_sound(seeds, ways, shape=None):
    for seed in seeds:
        if failure := check(seed, ways, shape):
            pytest.fail(failure, pytrace=False)


def first_failure(ways):
    return next(filter(None, (check(seed, ways) for seed in range(GRAPHS))))


@pytest.mark.parametrize("first", range(0, GRAPHS, BATCH))
def test_prebuilt(first):
    assert_sound(range(first, first + BATCH), WAYS)


def test_compiled():
    assert_sound(range(GRAPHS, GRAPHS + 40), WITH_COMPILED)


@pytest.mark.parametrize(
    ("seed", "shape"), [(0, (4_300_001,)), (1, (2051, 2049)), (2, (7, 200_003, 3))]
)
def test_too_large_for_the_cache(seed, shape):
    assert_sound([seed], WITH_COMPILED, shape)


@np.errstate(all="ignore")
def test_the_graphs_cover_every_op_and_dtype():
    graphs = [Generator(seed).graph for seed in range(GRAPHS)]
    assert {node.op for graph in graphs for node in graph.nodes} == set(DOCUMENTED)
    arrays = [x for graph in graphs for name in graph.outputs for x in graph.values[name]]
    assert {x.dtype for x in arrays} == set(DTYPES.values())
    assert any(x.size == 0 for x in arrays)
    for graph in graphs[:200]:
        onnx.checker.check_model(graph.model())


def test_a_wrong_rewrite_is_caught_and_shrunk():
    def swap_operands_of_sub(model):
        proto = onnx.load_from_string(model)
        for node in proto.graph.node:
            if node.op_type == "Sub":
                node.input.reverse()
        return halcast.Session(proto)

    failure = first_failure({"planted": swap_operands_of_sub})
    model = onnx.parser.parse_model(failure[failure.index("<") : failure.rindex("}") + 1])
    assert [node.op_type for node in model.graph.node] == ["Sub"]


def test_an_error_of_a_few_ulp_is_caught(monkeypatch):
    monkeypatch.setitem(INEXACT, "Exp", math_function(lambda x: np.exp(x) * (1 + 2.0**-22), 1))
    assert "oracle: in run 0, Exp's" in first_failure({})
