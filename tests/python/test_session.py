"""The Python session: the forms of models and feeds, errors, results and concurrent use."""

import gc
import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import ml_dtypes
import numpy as np
import onnx
import pytest
from support import assert_same, model, ramp, text

import halcast


def session(graph, **options):
    return halcast.Session(text(graph), **options)


NEGATE = "g (float[N,M] x) => (float[N,M] y) { y = Neg(x) }"
SUM_AND_PRODUCT = """g (float[N,3] a, float[3] b) => (float[N,3] sum, float[N,3] product) {
    sum = Add(a, b)
    product = Mul(a, b)
}"""
GATHER = "g (float[N] x, int64[K] i) => (float[K] y) { [pick] y = Gather(x, i) }"
EXPAND = "g (float[1] x, int64[2] s) => (float[A,B] y) { y = Expand(x, s) }"
X = np.arange(24, dtype=np.float32).reshape(4, 6)
A = np.arange(6, dtype=np.float32).reshape(2, 3)
B = np.float32([10, 20, 30])


def test_a_model_is_a_path_bytes_text_or_a_proto(tmp_path):
    proto = onnx.parser.parse_model(text(NEGATE))
    data = proto.SerializeToString()
    path = tmp_path / "a modèle => b.onnx"
    path.write_bytes(data)
    for source in (proto, data, bytearray(data), memoryview(data), text(NEGATE), path, str(path)):
        assert_same(halcast.Session(source).run(None, {"x": X})[0], -X)
        assert_same(halcast.Session(halcast.optimize(source)).run(None, {"x": X})[0], -X)


@pytest.mark.parametrize("load", [halcast.Session, halcast.optimize])
@pytest.mark.parametrize(
    ("model", "message"), [("absent.onnx", "absent.onnx"), (3, "not int"), (b"\xff\x01", "ONNX")]
)
def test_what_is_no_model_is_refused(load, model, message):
    with pytest.raises(halcast.Error, match=message):
        load(model)


def test_unsupported_ops_are_all_listed_at_load():
    with pytest.raises(halcast.UnsupportedError) as raised:
        session("g (float[2,2] x) => (float y) { t = MatMul(x, x) \n y = Det(t) }")
    assert "MatMul" in str(raised.value)
    assert "Det" in str(raised.value)


def test_inputs_and_outputs_are_described():
    s = session("g (float[N,?,3] x) => (bool[N,?,3] y) { y = IsNaN(x) }")
    assert [(i.name, i.type, i.shape) for i in s.inputs] == [("x", "tensor(float)", ["N", None, 3])]
    assert [(o.name, o.dtype) for o in s.get_outputs()] == [("y", np.bool_)]


def test_outputs_are_chosen_by_name_in_the_order_asked():
    s = session(SUM_AND_PRODUCT)
    expected = {"sum": A + B, "product": A * B}
    for names in (["product"], ("product", "sum"), ["sum", "sum"], [], None):
        results = s.run(output_names=names, input_feed=MappingProxyType({"b": B, "a": A}))
        assert_same(np.stack(results), np.stack([expected[name] for name in names or expected]))


@pytest.mark.parametrize(
    ("names", "feeds", "error", "message"),
    [
        (None, {"a": A}, halcast.InvalidError, r'missing input "b" \(float32\[3\]\)'),
        (None, {"a": A, "b": B, "c": B}, halcast.InvalidError, 'no input "c"; it has "a", "b"'),
        (["z"], {"a": A, "b": B}, halcast.InvalidError, 'no output "z"; it has "sum", "product"'),
        (None, {"a": B, "b": B}, halcast.ShapeError, r'"a" is float32\[3\].*\[N,3\].*rank 1'),
        (None, {"a": X, "b": B}, halcast.ShapeError, '"a".*axis 1 has 6 elements, not 3'),
        (None, {"a": A.astype(float), "b": B}, halcast.DTypeError, '"a".*float64.*to float32'),
        (None, {"a": A.astype(complex), "b": B}, halcast.DTypeError, '"a".*complex128'),
        (None, {"a": None, "b": B}, halcast.DTypeError, '"a".*NoneType'),
        (None, {"a": [[1], [2, 3]], "b": B}, halcast.InvalidError, '"a".*list'),
        (None, {0: A}, halcast.DTypeError, "not int"),
        (None, [A, B], halcast.DTypeError, "must map input names"),
        ("sum", {"a": A, "b": B}, halcast.DTypeError, "list or None, not str"),
    ],
)
def test_a_bad_call_is_explained_and_leaves_the_session_usable(names, feeds, error, message):
    s = session(SUM_AND_PRODUCT)
    for _ in range(2):
        with pytest.raises(error, match=message):
            s.run(names, feeds)
        assert_same(s.run(None, {"a": A, "b": B})[0], A + B)


def test_a_bad_index_names_its_node_and_value():
    s = session(GATHER)
    with pytest.raises(halcast.ElementError, match=r'node "pick" \(Gather\): .*17'):
        s.run(None, {"x": B, "i": [0, 17]})
    assert_same(s.run(None, {"x": B, "i": [0, -1]})[0], B[[0, -1]])


def packed_field(x):
    records = np.zeros(x.shape, [("tag", np.uint8), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


LAYOUTS = {
    "transposed": X.T,
    "reversed": X[::-1, ::-1],
    "sliced": X[1:, ::2],
    "broadcast": np.broadcast_to(X[0], (5, 6)),
    "empty": X[:0],
    "byte-swapped": X.astype(X.dtype.newbyteorder()),
    "unaligned": np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(X.shape),
    "odd strides": packed_field(X),
    "list": X.tolist(),
    "buffer": memoryview(X),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read_and_has_its_own_plan(layout):
    s = session(NEGATE)
    plain = np.array(LAYOUTS[layout], np.float32, order="C")
    for x in (plain, LAYOUTS[layout], plain):
        assert_same(s.run(None, {"x": x})[0], -plain)


def test_a_strided_input_is_not_copied():
    s = session("g (float[N] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }")
    too_large_to_copy = np.broadcast_to(np.float32(7), 1 << 45)
    assert_same(s.run(None, {"x": too_large_to_copy, "i": [1 << 44]})[0], np.float32([7]))


def test_scalars_are_fed_as_rank_0():
    s = session("g (float x) => (float y) { y = Neg(x) }")
    for x in (2, 2.0, np.float32(2), np.int8(2), np.array(2, np.float32)):
        assert_same(s.run(None, {"x": x})[0], np.array(-2, np.float32))


def test_python_numbers_are_not_truncated_or_wrapped():
    s = session("g (int8[1] x) => (int8[1] y) { y = Neg(x) }")
    for x in ([1.5], [300]):
        with pytest.raises(halcast.Error, match='input "x"'):
            s.run(None, {"x": x})


DTYPES = {name: np.dtype(name) for name in ["bool", "float16", "double"]}
DTYPES |= {f"{u}int{n}": np.dtype(f"{u}int{n}") for u in ("", "u") for n in (8, 16, 32, 64)}
DTYPES |= {"float": np.dtype(np.float32), "bfloat16": np.dtype(ml_dtypes.bfloat16)}


def telling_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        return np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    info = ml_dtypes.finfo(dtype)
    return np.array([info.max, 1 + info.eps], dtype)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("declared", DTYPES)
def test_a_dtype_is_accepted_exactly_if_it_converts_without_loss(declared):
    s = session(f"g ({declared}[2] x) => ({declared}[2] y) {{ y = Identity(x) }}")
    for fed in DTYPES.values():
        x = telling_values(fed)
        converted = x.astype(DTYPES[declared])
        if converted.tolist() == x.tolist():
            assert_same(s.run(None, {"x": x})[0], converted)
        else:
            with pytest.raises(halcast.DTypeError):
                s.run(None, {"x": x})


def test_an_initializer_that_is_an_input_is_a_default():
    s = session("g (float[1] w, float[1] x) => (float[1] y) <float[1] w = {2}> { y = Mul(x, w) }")
    assert [[i.name for i in infos] for infos in (s.inputs, s.optional_inputs)] == [["x"], ["w"]]
    for feeds, expected in [({"x": [3]}, 6), ({"x": [3], "w": [5]}, 15), ({"x": [4]}, 8)]:
        assert s.run(None, feeds)[0].item() == expected


def test_fed_values_that_decide_shapes_and_branches_are_read_on_every_run():
    s = session("""g (float[12] x, int64[2] shape, bool flip) => (float[A,B] y) {
        t = Reshape(x, shape)
        y = If(flip) <then_branch = a () => (float[A,B] u) { u = Transpose(t) },
                      else_branch = b () => (float[A,B] v) { v = Neg(t) }>
    }""")
    x = np.arange(12, dtype=np.float32)
    for shape in [(3, 4), (4, 3), (-1, 2)] * 2:
        for flip in (True, False):
            (y,) = s.run(None, {"x": x, "shape": shape, "flip": flip})
            assert_same(y, x.reshape(shape).T if flip else -x.reshape(shape))


def test_results_are_fresh_writable_and_outlive_their_session():
    s = session("""g (float[N,M] x) => (float[N,M] a, float[N,M] b, float[2] c) {
        a = Identity(x)
        b = Identity(x)
        c = Constant<value = float[2] {1, 2}>()
    }""")
    x = X.copy()
    held = s.run(None, {"x": x})
    for result in s.run(None, {"x": x}):
        assert result.flags.c_contiguous
        result.setflags(write=False)
        result.setflags(write=True)
        result[...] = -1
    assert_same(s.run(["c"], {"x": x})[0], np.float32([1, 2]))
    del s
    gc.collect()
    assert not np.shares_memory(held[0], held[1])
    for array in (x, held[0], held[1]):
        assert_same(array, X)


def test_runs_leak_no_references():
    s = session(GATHER)
    counts = []
    for _ in range(2):
        for _ in range(50):
            s.run(["y"], {"x": B, "i": [0]})
            with pytest.raises(halcast.Error):
                s.run(["y"], {"x": B, "i": [9]})
        gc.collect()
        counts.append([sys.getrefcount(thing) for thing in (B, B.dtype, s)])
    assert counts[0] == counts[1]


def test_a_run_past_the_memory_limit_is_refused():
    s = session(EXPAND, memory_limit=1 << 20)
    assert s.run(None, {"x": [1], "s": [100, 100]})[0].shape == (100, 100)
    with pytest.raises(halcast.MemoryLimitError, match=r"4000000 bytes.*1048576"):
        s.run(None, {"x": [1], "s": [1000, 1000]})
    with pytest.raises(halcast.MemoryLimitError):
        session(EXPAND).run(None, {"x": [1], "s": [1 << 24, 1 << 24]})


def negates(s, rows):
    x = np.arange(rows * 1000, dtype=np.float32).reshape(rows, 1000)
    return np.array_equal(s.run(None, {"x": x})[0], -x)


def test_one_session_runs_from_many_threads():
    s = session(NEGATE)
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda rows: negates(s, rows), list(range(0, 500, 7)) * 3))


def test_a_large_run_releases_the_gil():
    s = session(NEGATE, threads=1)
    feeds = {"x": np.ones((1000, 1000), np.float32)}
    s.run(None, feeds)
    go, done = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and done.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # The other thread gets the GIL only if this one gives it up.
    try:
        other.start()
        go.set()
        assert any(s.run(None, feeds) and done.is_set() for _ in range(10000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_session_works_after_a_fork():
    s = session(NEGATE)
    assert negates(s, 2000)
    fork = multiprocessing.get_context("fork")
    child = fork.Process(target=lambda: sys.exit(not negates(s, 2000)), daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float", "double"])
def test_log2_is_exact_on_powers_of_two(name):
    info = ml_dtypes.finfo(DTYPES[name])
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    x = np.ldexp(1.0, exponents).astype(DTYPES[name])
    assert_same(halcast.log2(x[::-1]), exponents[::-1].astype(DTYPES[name]))


def test_log2_takes_integers_and_special_values_as_numpy_does():
    for x in (8, [1, 2], np.uint8([4]), np.int16([4]), [0.0, -1.0, np.inf, np.nan]):
        with np.errstate(all="ignore"):
            assert_same(halcast.log2(x), np.asarray(np.log2(x)))


@pytest.mark.parametrize(
    "feed", [[np.int64([7, 256])], [[np.int16(-1), 0]], ([7, np.uint64(300)],)]
)
def test_numpy_values_inside_a_list_are_not_wrapped(feed):
    session = halcast.Session(model("g (uint8[n, 2] x) => (uint8[n, 2] y) { y = Abs(x) }"))
    with pytest.raises(halcast.Error, match="out of bounds|float"):
        session.run(None, {"x": feed})
    assert_same(session.run(None, {"x": [np.int64([7, 255])]})[0], np.uint8([[7, 255]]))


@pytest.mark.parametrize("size", [0, 8000], ids=["truncated", "overwritten"])
def test_a_session_owns_its_weights(tmp_path, size):
    proto = model("g (float[1] x) => (float[2000] y) { y = Mul(x, w) }")
    proto.graph.initializer.append(onnx.numpy_helper.from_array(ramp(2000), "w"))
    onnx.save(proto, tmp_path / "g.onnx", save_as_external_data=True, location="weights")
    session = halcast.Session(tmp_path / "g.onnx")
    (tmp_path / "weights").write_bytes(bytes(size))
    assert_same(session.run(None, {"x": [2]})[0], 2 * ramp(2000))
