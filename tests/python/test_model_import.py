"""Ordinary model files load; broken and hostile ones get a clear error."""

import os

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import assert_same, check, model, optimized, ramp, run, text

import halcast

NEGATE = "g (float[2] x) => (float[2] y) {\n  # A comment.\n  y = Neg(x)\n}"
USES_WEIGHT = "g () => (float[4] y) { y = Neg(w) }"


def load(proto):
    return halcast.Session(proto.SerializeToString())


def with_functions(graph, functions):
    header = '<ir_version: 10, opset_import: ["" : 21, "local" : 1]>'
    prefix = '<domain: "local", opset_import: ["" : 21, "local" : 1]>'
    return onnx.parser.parse_model(header + graph + "".join(prefix + body for body in functions))


def save_with_external_weight(folder, location, **entries):
    proto = model(USES_WEIGHT)
    weight = proto.graph.initializer.add(name="w", data_type=1, dims=[4], data_location=1)
    for key, value in {"location": location, **entries}.items():
        weight.external_data.add(key=key, value=str(value))
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(proto.SerializeToString())
    return folder / "model.onnx"


@pytest.mark.parametrize(
    "data",
    [
        model(NEGATE).SerializeToString(),
        text(NEGATE).encode(),
        text(NEGATE).replace("\n", "\r\n").encode("utf-8-sig"),
    ],
    ids=["binary", "text", "bom-crlf"],
)
def test_the_format_is_told_by_content(tmp_path, data):
    path = tmp_path / "modèle 1.ONNX"
    path.write_bytes(data)
    assert_same(halcast.Session(path).run(None, {"x": ramp(2)})[0], -ramp(2))


def test_constant_nodes_in_every_form():
    graph = """g () => (float a, float[2] b, int64 c, int64[2] d, int8[2] e, bool[2] f) {
        a = Constant<value_float = 1.5>()
        b = Constant<value_floats = [1.0, 2.0]>()
        c = Constant<value_int = -3>()
        d = Constant<value_ints = [4, 5]>()
        e = Constant<value = int8[2] {-1, 7}>()
        f = Constant<value = bool[2] {1, 0}>()
    }"""
    floats = [np.float32(1.5), np.float32([1, 2])]
    others = [np.int64(-3), np.int64([4, 5]), np.int8([-1, 7]), np.array([True, False])]
    check(graph, {}, floats + others)


def sparse_model(indices, dims):
    proto = model(f"g () => (float{dims} y) {{ y = Constant() }}")
    parts = [numpy_helper.from_array(a, "s") for a in (np.float32([5, 6]), np.int64(indices))]
    sparse = helper.make_sparse_tensor(*parts, dims)
    proto.graph.node[0].attribute.append(helper.make_attribute("sparse_value", sparse))
    return proto


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_a_sparse_constant_reads_as_dense(indices):
    (y,) = load(sparse_model(indices, [2, 3])).run(None, {})
    assert_same(y, np.float32([[0, 5, 0], [0, 0, 6]]))


def test_a_sparse_constant_stays_sparse_when_optimised():
    assert optimized(sparse_model([1, 5], [1000, 1000])).ByteSize() < 1000


@pytest.mark.parametrize("indices", [[1, 6], [-1, 2], [[0, 1], [0, 3]], [1]])
def test_bad_sparse_indices_are_refused(indices):
    with pytest.raises(halcast.Error, match="sparse ind"):
        load(sparse_model(indices, [2, 3]))


def test_functions_are_inlined_with_their_attributes_and_defaults():
    proto = with_functions(
        """g (float[2] x) => (float[2] y, float[2] z) {
            y = local.Outer<slope = 0.5>(x)
            z = local.Outer(x)
        }""",
        [
            "Outer <slope> (a) => (b) { b = local.Inner<alpha: float = @slope>(a) }",
            """Inner <alpha: float = 0.25> (a) => (b) {
                two = Constant<value = float {2}>()
                t = LeakyRelu<alpha: float = @alpha>(a)
                b = Mul(t, two)
            }""",
        ],
    )
    for session in (load(proto), load(optimized(proto))):
        y, z = session.run(None, {"x": np.float32([-4, 1])})
        assert_same(y, np.float32([-4, 2]))
        assert_same(z, np.float32([-2, 2]))


def test_a_recursive_function_is_refused():
    functions = ["F (a) => (b) { b = local.G(a) }", "G (a) => (b) { b = local.F(a) }"]
    with pytest.raises(halcast.Error, match="recursive"):
        load(with_functions("g (float x) => (float y) { y = local.F(x) }", functions))


def test_functions_that_grow_exponentially_are_refused():
    functions = ["F40 (a) => (b) { b = Neg(a) }"] + [
        f"F{n} (a) => (b) {{ t = local.F{n + 1}(a) b = local.F{n + 1}(t) }}" for n in range(40)
    ]
    with pytest.raises(halcast.Error, match="inlining"):
        load(with_functions("g (float x) => (float y) { y = local.F0(x) }", functions))


def test_deeply_nested_text_is_refused():
    graph = f"g ({'seq(' * 100000}float{')' * 100000} x) => (float y) {{}}"
    with pytest.raises(halcast.Error, match="nest"):
        halcast.Session(text(graph).encode())


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Add(x, ghost)", r'"y" \(Add\).*"ghost" is not defined'),
        ("t = Neg(y) y = Neg(t)", "cycle"),
        ("y = Neg(x) y = Abs(x)", '"y" is defined twice'),
        ("t = Neg(x)", '"y" is not defined'),
        ("y = LeakyRelu<alpha = [1, 2]>(x)", '"alpha" is a list of integers but must be a float'),
    ],
)
def test_a_malformed_graph_is_refused(nodes, message):
    with pytest.raises(halcast.Error, match=message):
        run(f"g (float[2] x) => (float[2] y) {{ {nodes} }}", x=ramp(2))


def test_every_truncation_of_a_model_is_refused():
    data = model(NEGATE).SerializeToString()
    for size in range(len(data)):
        with pytest.raises(halcast.Error):
            halcast.Session(data[:size])


@pytest.mark.parametrize(
    "fields",
    [
        {"dims": [4], "raw_data": bytes(12)},
        {"dims": [4], "float_data": [1, 2]},
        {"dims": [-4]},
        {"dims": [2**40]},
        {"dims": [2**32, 2**32]},
    ],
)
def test_a_tensor_must_hold_what_its_shape_says(fields):
    proto = model(USES_WEIGHT)
    proto.graph.initializer.add(name="w", data_type=1, **fields)
    with pytest.raises(halcast.Error, match='initializer "w"'):
        load(proto)


@pytest.mark.parametrize("offset", [0, 3, 64])
def test_external_data_is_read_at_any_offset(tmp_path, offset):
    path = save_with_external_weight(tmp_path, "weights", offset=offset, length=16)
    (tmp_path / "weights").write_bytes(bytes(offset) + ramp(4).tobytes() + bytes(5))
    assert_same(halcast.Session(path).run(None, {})[0], -ramp(4))


@pytest.mark.parametrize("location", ["../other", "sub/../../other", "link", "{root}/other"])
def test_external_data_outside_the_models_folder_is_refused(tmp_path, location):
    (tmp_path / "other").write_bytes(bytes(16))
    path = save_with_external_weight(tmp_path / "inner", location.format(root=tmp_path))
    (tmp_path / "inner" / "link").symlink_to(tmp_path / "other")
    with pytest.raises(halcast.Error, match="outside the model's folder"):
        halcast.Session(path)


@pytest.mark.parametrize(
    ("location", "entries", "message"),
    [
        ("weights", {"offset": 4}, "past the end"),
        ("weights", {"offset": 2**64 - 8, "length": 16}, "past the end"),
        ("weights", {"length": -1}, "not a number"),
        ("missing", {}, "No such file"),
        ("pipe", {}, "not a regular file"),
    ],
)
def test_broken_external_data_is_refused(tmp_path, location, entries, message):
    (tmp_path / "weights").write_bytes(bytes(16))
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(halcast.Error, match=message):
        halcast.Session(save_with_external_weight(tmp_path, location, **entries))


def test_a_model_in_memory_reads_no_files(tmp_path):
    with pytest.raises(halcast.Error, match="by its path"):
        halcast.Session(save_with_external_weight(tmp_path, "weights").read_bytes())
