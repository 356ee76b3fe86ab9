"""Writes the fuzzers' seeds into the folder that it is given.

`npy` and `model` start the fuzzers. The tests also replay `tiled`, which has random graphs large
enough to be cut into tiles, and `edges`, which has models with extreme numbers.
"""

import io
import itertools
import random
import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.backend.test.loader import load_model_tests
from op_scope import DOCUMENTED, SCHEMAS
from random_graphs.generator import Generator
from test_backend import NODE_TESTS, as_array
from test_op_dtypes import bindings_of, sample_of

ROOT = Path(__file__).parents[2]
MAX_SEED_BYTES = 4096
TILED = [None, None, (300, 67), (17, 4100), (9000, 3), (5, 40, 130), (3, 8, 33, 32), (70_001,)]
EDGES = [0, 1, -1, 2, -3, 33, 2**31, -(2**31), 2**32, 2**40, 2**55, 2**62, 2**63 - 1, -(2**63)]

STRUCTURES = """<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
g (float[n, 4] x, bool c) => (float[?, ?] y) <int64[1] one = {1}, int64 zero = {0}> {
    parts = SplitToSequence<axis = 1>(x, one)
    part = SequenceAt(parts, zero)
    y = If(c) <
        then_branch = t () => (float[?, ?] a) { a = local.Outer<slope = 0.5>(part) },
        else_branch = e () => (float[?, ?] b) { s = Shape(x) b = Expand(part, s) }>
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
Outer <slope> (a) => (b) { t = local.Inner<alpha: float = @slope>(a) b = Add(t, a) }
<domain: "local", opset_import: ["" : 21]>
Inner <alpha: float = 0.25> (a) => (b) { b = LeakyRelu<alpha: float = @alpha>(a) }
"""


def arrays():
    dtypes = ["?", "i1", "<u2", ">i4", "<i8", "<f2", ">f4", "<f8"]
    for dtype, shape, order, version in itertools.product(
        dtypes, [(), (0, 3), (5,), (2, 3, 4)], "CF", [1, 2, 3]
    ):
        file = io.BytesIO()
        np.lib.format.write_array(file, np.ones(shape, dtype, order), (version, 0))
        yield file.getvalue()


def pinned(model, feeds):
    """Gives each input its feed's shape, and makes constants of what may be axes or shapes."""
    del model.graph.input[:]
    for name, x in feeds.items():
        if x.size <= 8 and (x.ndim == 0 or x.dtype == np.int64):
            model.graph.initializer.append(numpy_helper.from_array(x, name))
        else:
            code = helper.np_dtype_to_tensor_dtype(x.dtype)
            model.graph.input.append(helper.make_tensor_value_info(name, code, x.shape))
    return model.SerializeToString()


def random_graph(seed, shape=None):
    graph = Generator(seed, shape).graph
    return pinned(graph.model(), graph.feeds(0))


def sparse_constant():
    parts = [numpy_helper.from_array(x, "s") for x in (np.float32([5, 6]), np.int64([1, 5]))]
    node = helper.make_node(
        "Constant", [], ["y"], sparse_value=helper.make_sparse_tensor(*parts, [2, 3])
    )
    output = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [2, 3])
    return helper.make_model(helper.make_graph([node], "g", [], [output])).SerializeToString()


def small_models():
    pick = random.Random(0).choice
    for op in sorted(DOCUMENTED.keys() - {"If"}):
        for schema in SCHEMAS[op]:
            yield pinned(*sample_of(schema, pick(list(bindings_of(schema)))))
    for test in NODE_TESTS:
        names = [port.name for port in test.model.graph.input]
        values = map(as_array, test.data_sets[0][0])
        yield pinned(test.model, dict(zip(names, values, strict=True)))
    # The optimiser takes ops that halcast cannot run, too.
    foreign = {
        test.model.graph.node[0].op_type: test.model
        for test in load_model_tests(kind="node")
        if len(test.model.graph.node) == 1 and test.model.graph.node[0].op_type not in DOCUMENTED
    }
    yield from (model.SerializeToString() for model in foreign.values())
    paths = sorted([*ROOT.glob("examples/*.onnxtxt"), *ROOT.glob("bench/models/*.onnxtxt")])
    for text in [STRUCTURES, *(path.read_text() for path in paths)]:
        yield text.encode()
        yield onnx.parser.parse_model(text).SerializeToString()
    yield sparse_constant()
    for seed in range(200):
        yield random_graph(seed, [(2, 3), (4, 17, 2), (40, 5)][seed % 3])


def with_edge_values(seed, rng):
    """Changes a few extents, attributes and constants, which mutating bytes seldom does well."""
    model = onnx.load_from_string(seed)
    graph = model.graph
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    dims = [dim for port in graph.input for dim in port.type.tensor_type.shape.dim]
    tensors = [t for t in [*graph.initializer, *(a.t for a in attributes)] if t.data_type == 7]
    places = [*dims, *tensors, *(a for a in attributes if a.ints or a.HasField("i"))]
    for place in rng.sample(places, min(len(places), rng.randint(1, 3))):
        if isinstance(place, onnx.TensorProto):
            x = numpy_helper.to_array(place).copy()
            x.flat[rng.randrange(x.size or 1) :: rng.choice([1, 9])] = rng.choice(EDGES)
            place.CopyFrom(numpy_helper.from_array(x, place.name))
        elif not isinstance(place, onnx.AttributeProto):
            place.dim_value = rng.choice([0, 0, 1, rng.choice(EDGES)])
        elif place.ints:
            place.ints[rng.randrange(len(place.ints))] = rng.choice(EDGES)
        else:
            place.i = rng.choice(EDGES)
    return model.SerializeToString()


def write(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / str(number)).write_bytes(seed)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # Edge values overflow on purpose.
    top = Path(sys.argv[1])
    write(top / "npy", arrays())
    models = [seed for seed in small_models() if len(seed) <= MAX_SEED_BYTES]
    write(top / "model", models)
    write(top / "tiled", (random_graph(n, TILED[n % len(TILED)]) for n in range(1200)))
    binary = [seed for seed in models if seed.startswith(b"\x08")]
    rng = random.Random(0)
    write(top / "edges", (with_edge_values(seed, rng) for seed in binary * 10))
