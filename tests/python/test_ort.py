"""The plug-in execution provider, inside a real ONNX Runtime."""

import ctypes
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from random_graphs.arrays import same_bits
from random_graphs.generator import Generator
from support import ROOT, assert_same, model

import halcast

try:
    LIBRARY = halcast.ort.get_library_path()
except halcast.UnsupportedError as error:
    if os.environ.get("HALCAST_REQUIRE_ORT"):
        raise
    pytest.skip(str(error), allow_module_level=True)

OURS, CPU = halcast.ort.get_ep_name(), "CPUExecutionProvider"
MODELS = sorted([*ROOT.glob("bench/models/*.onnxtxt"), *ROOT.glob("examples/*.onnxtxt")])

CHAIN = model("""chain (float[n, m] x, float[m] b) => (float[n, m] y) {
  s = Sub (x, b)  e = Exp (s)  a = Abs (x)  r = Sqrt (a)  y = Max (e, r)
}""")
ATTENTION = model("""attention (float[n, 4, t, 16] q, float[n, 4, 16, t] k, float[n, 4, t, 16] v,
                                float[n, 1, 1, t] mask) => (float[n, 4, t, 16] y)
<float zero = {0}> {
  scores = MatMul (q, k)
  masked = Add (scores, mask)
  weights = Softmax (masked)
  lost = IsNaN (weights)
  kept = Where (lost, zero, weights)
  y = MatMul (kept, v)
}""")


def draw(proto, extent=8, **extents):
    """Returns feeds in which the symbolic dimensions that are not named are `extent`."""
    rng, feeds = np.random.default_rng(0), {}
    for port in proto.graph.input:
        tensor = port.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        shape = [d.dim_value or extents.get(d.dim_param, extent) for d in tensor.shape.dim]
        limit = 2 if dtype.kind == "b" else 64
        values = rng.normal(size=shape) if dtype.kind == "f" else rng.integers(0, limit, shape)
        feeds[port.name] = np.asarray(values, dtype)
    return feeds


def with_weights(proto, *names):
    """Turns the named inputs into initializers."""
    values = draw(proto)
    for port in [port for port in proto.graph.input if port.name in names]:
        proto.graph.input.remove(port)
        proto.graph.initializer.append(onnx.numpy_helper.from_array(values[port.name], port.name))
    return proto


def plain(proto, options=None):
    return onnxruntime.InferenceSession(proto.SerializeToString(), options, [CPU])


def plugged(proto, options, **provider_options):
    halcast.ort.session(CHAIN)  # Registers the library.
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == OURS]
    options.add_provider_for_devices(devices, provider_options)
    return onnxruntime.InferenceSession(proto.SerializeToString(), options, enable_fallback=False)


def assert_matches_cpu(proto, feeds):
    wanted = plain(proto).run(None, feeds)
    for got, want in zip(halcast.ort.session(proto).run(None, feeds), wanted, strict=True):
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, strict=True)
        else:
            assert_same(got, want)


def assert_matches_halcast(session, proto, feeds):
    wanted = halcast.Session(proto).run(None, feeds)
    for got, want in zip(session.run(None, feeds), wanted, strict=True):
        assert_same(got, want)


def agree(proto, feeds):
    """Whether the CPU provider and halcast both run the model, and give the same bits."""
    try:
        sessions = plain(proto), halcast.Session(proto)
        results = [[y for feed in feeds for y in s.run(None, feed)] for s in sessions]
    except Exception:  # ONNX Runtime's errors have no base of their own.
        return False
    return all(map(same_bits, *results))


def python(code):
    """Returns what a new interpreter prints."""
    command = [sys.executable, "-c", code]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()


@pytest.fixture
def profile(tmp_path):
    """Runs a model, and returns the op types that each provider ran."""

    def run(proto, feeds, load=plugged):
        options = onnxruntime.SessionOptions()
        options.enable_profiling = True
        options.profile_file_prefix = str(tmp_path / "profile")
        session = load(proto, options)
        session.run(None, feeds)
        ran = {OURS: [], CPU: []}
        with open(session.end_profiling()) as file:
            for event in json.load(file):
                if event["name"].endswith("_kernel_time"):
                    ran[event["args"]["provider"]].append(event["args"]["op_name"])
        return ran

    return run


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_the_projects_models_give_the_bits_of_a_session(path, profile):
    proto = onnx.parser.parse_model(path.read_text())
    ran = profile(proto, draw(proto))
    assert (len(ran[OURS]), ran[CPU]) == (1, [])
    # The runtime's own rewrites come first, and some change the rounding.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = plugged(proto, options)
    for feeds in (draw(proto, 3), draw(proto, 70)):
        if (
            "half" in path.stem
        ):  # A session rounds at its Cast to float16; the CPU provider does not.
            (got,), (want,) = session.run(None, feeds), plain(proto).run(None, feeds)
            np.testing.assert_allclose(got, want, rtol=2**-10, atol=2**-24, strict=True)
        else:
            assert_matches_halcast(session, proto, feeds)


def test_attention_is_one_kernel_between_its_products(profile):
    feeds = draw(ATTENTION, n=2, t=37)
    feeds["mask"][1] = -np.inf
    ran = profile(ATTENTION, feeds)
    assert (len(ran[OURS]), ran[CPU]) == (1, ["MatMul", "MatMul"])
    assert_matches_cpu(ATTENTION, feeds)


def test_a_chain_after_a_convolution(profile):
    graph = """g (float[n, 3, 20, 20] x, float[8, 3, 3, 3] w) => (float[n, 8, 18, 18] y) {
      c = Conv (x, w)  a = Abs (c)  r = Sqrt (a)  s = Sin (r)  y = Sub (s, a)
    }"""
    proto = with_weights(model(graph), "w")
    ran = profile(proto, draw(proto))
    assert len(ran[OURS]) == 1
    assert any("Conv" in op for op in ran[CPU])
    assert_matches_cpu(proto, draw(proto))


@pytest.mark.parametrize(
    ("graph", "weights"),
    [
        (
            """g (float[n, 16, 8, 8] x, float[16, 16, 3, 3] w) => (float[n, 16, 6, 6] y) {
              c = Conv (x, w)  y = Relu (c)
            }""",
            ["w"],
        ),
        (
            """g (float[n, 16, 8, 8] x, float[16, 16, 1, 1] v, float[16, 16, 1, 1] w)
              => (float[n, 16, 8, 8] y) {
              a = Conv (x, v)  r = Relu (a)  c = Conv (r, w)  s = Add (c, r)  y = Relu (s)
            }""",
            ["v", "w"],
        ),
        (
            """g (float[n, 32] a, float[32, n] b) => (float[n, n] y) <float scale = {0.125}> {
              p = MatMul (a, b)  y = Mul (p, scale)
            }""",
            [],
        ),
    ],
    ids=["activation", "residual", "scaled_product"],
)
def test_the_runtimes_own_fusions_survive(graph, weights, profile):
    proto = with_weights(model(graph), *weights)
    alone = profile(proto, draw(proto), load=plain)
    assert not {"Relu", "Mul"} & set(alone[CPU])
    assert profile(proto, draw(proto)) == alone


@pytest.mark.parametrize(
    ("outputs", "nodes", "left"),
    [
        ("float[n, n] y", "y = Det (cube)", "Det"),
        ("string[n, n, n, n] y", "y = Cast <to = 8> (cube)", "Cast"),
        ("int64[4, k] y", "y = NonZero (cube)", "NonZero"),
    ],
)
def test_what_halcast_lacks_stays_with_the_cpu_provider(outputs, nodes, left, profile):
    proto = model(f"""g (float[n, n, n, n] x) => ({outputs}) {{
      a = Abs (x)  r = Sqrt (a)  s = Sub (r, x)  cube = Floor (s)  {nodes}
    }}""")
    ran = profile(proto, draw(proto, 3))
    assert (len(ran[OURS]), ran[CPU]) == (1, [left])
    assert_matches_cpu(proto, draw(proto, 3))


def test_strings_stay_with_the_cpu_provider(profile):
    proto = model("""g (string[n] words, int64[m] at) => (string[2, m] y) <int64[1] axis = {0}> {
      picked = Gather (words, at)  row = Unsqueeze (picked, axis)  y = Concat <axis = 0> (row, row)
    }""")
    feeds = {"words": np.array(["a", "bc"], object), "at": np.array([1, 0, 1])}
    assert profile(proto, feeds)[OURS] == []
    assert_matches_cpu(proto, feeds)


def test_a_region_is_cut_where_a_path_leaves_it_and_returns(profile):
    proto = model("""g (float[n, n] x) => (float[n, n] y) {
      a = Abs (x)  r = Sqrt (a)  s = Sin (r)
      p = MatMul (s, x)
      d = Sub (p, s)  c = Cos (d)  y = Max (c, r)
    }""")
    ran = profile(proto, draw(proto))
    assert (len(ran[OURS]), ran[CPU]) == (2, ["MatMul"])
    assert_matches_cpu(proto, draw(proto))


def test_two_regions_do_not_wait_for_each_other():
    proto = model("""g (float[n, n] x, float[n, n] z) => (float[n, n] u, float[n, n] v) {
      a = Sin (x)  b = Cos (z)  aa = Abs (a)  bb = Abs (b)
      p = MatMul (aa, x)  q = MatMul (bb, z)
      u = Sub (aa, q)  v = Sub (bb, p)
    }""")
    assert_matches_cpu(proto, draw(proto))


@pytest.mark.parametrize("condition", [False, True])
def test_branches_read_the_values_of_a_region(condition):
    proto = model("""g (float[n, n] x, bool c) => (float[n, n] y) {
      a = Abs (x)  r = Sqrt (a)  s = Sin (r)
      z = If (c) <
        then_branch = yes () => (float[n, n] p) { p = MatMul (r, s) },
        else_branch = no () => (float[n, n] q) { e = Exp (s)  f = Neg (e)  q = Sub (f, a) }>
      y = Sub (z, s)
    }""")
    assert_matches_cpu(proto, {**draw(proto), "c": np.array(condition)})


def test_shapes_change_between_runs_and_may_be_empty():
    session = halcast.ort.session(CHAIN)
    for n, m in [(5, 7), (0, 7), (1, 1), (300, 1001), (5, 0), (5, 7)]:
        assert_matches_halcast(session, CHAIN, draw(CHAIN, n=n, m=m))


@pytest.mark.parametrize("threads", [1, 2])
def test_concurrent_runs(threads):
    session, alone = halcast.ort.session(CHAIN, threads), halcast.Session(CHAIN)
    feeds = [draw(CHAIN, n=n, m=501) for n in (1, 7, 64, 700)] * 25
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda feed: session.run(None, feed), feeds)
        for (got,), feed in zip(results, feeds, strict=True):
            assert got.tobytes() == alone.run(None, feed)[0].tobytes()


@pytest.mark.parametrize(("threads", "compile"), [(1, False), (2, False), (2, True)])
def test_only_the_runtimes_threads_start(threads, compile):
    before, after = python(f"""
import os, halcast, numpy as np, onnxruntime
onnxruntime.get_ep_devices()
print(len(os.listdir("/proc/self/task")))
session = halcast.ort.session({CHAIN.SerializeToString()!r}, {threads}, {compile})
session.run(None, dict(x=np.ones((2000, 2000), np.float32), b=np.ones(2000, np.float32)))
print(len(os.listdir("/proc/self/task")))""")
    assert int(after) - int(before) == threads - 1


def test_a_bad_index_is_an_error_of_the_runtime():
    proto = onnx.parser.parse_model((ROOT / "bench/models/embedding_sum.onnxtxt").read_text())
    session, feeds = halcast.ort.session(proto), draw(proto)
    with pytest.raises(onnxruntime.capi.onnxruntime_pybind11_state.InvalidArgument, match="9999"):
        session.run(None, {**feeds, "word": np.full(8, 9999)})
    assert session.get_providers() == [OURS, CPU]
    assert_matches_halcast(session, proto, feeds)


@pytest.mark.parametrize("compile", [False, True])
def test_only_compile_loads_the_compiler(compile):
    assert python(f"""
import halcast, numpy as np
session = halcast.ort.session({CHAIN.SerializeToString()!r}, compile={compile})
session.run(None, dict(x=np.ones((99, 99), np.float32), b=np.ones(99, np.float32)))
print("libhalcast_compiler" in open("/proc/self/maps").read())""") == [str(compile)]


def test_a_bad_option_is_named():
    with pytest.raises(Exception, match='"compile" is "yes"'):
        plugged(CHAIN, onnxruntime.SessionOptions(), compile="yes")


def test_compiled_kernels_give_the_same_bits():
    assert_matches_halcast(halcast.ort.session(CHAIN, compile=True), CHAIN, draw(CHAIN, 99))


@np.errstate(all="ignore")
def test_random_graphs():
    """Wherever the CPU provider and halcast agree, so must any mixture of the two."""
    compared = 0
    for seed in range(400):
        graph = Generator(seed).graph
        proto = graph.model()
        proto.ir_version, proto.opset_import[0].version = 11, 24
        # With every value as an output, a difference cannot hide in the middle.
        traced = replace(graph, outputs=[n for node in graph.nodes for n in node.outputs]).model()
        traced.ir_version, traced.opset_import[0].version = 11, 24
        feeds = [graph.feeds(run) for run in range(graph.runs)]
        if not all(agree(variant, feeds) for variant in (traced, proto)):
            continue
        compared += 1
        session, alone = halcast.ort.session(proto, threads=1), halcast.Session(proto)
        for feed in feeds:
            assert all(map(same_bits, session.run(None, feed), alone.run(None, feed))), seed
    assert compared >= 50


def test_a_model_is_a_path_bytes_or_a_message(tmp_path):
    data, path = CHAIN.SerializeToString(), tmp_path / "chain.onnx"
    path.write_bytes(data)
    for source in (path, str(path), data, bytearray(data), memoryview(data), CHAIN):
        assert_matches_halcast(halcast.ort.session(source), CHAIN, draw(CHAIN))
    with pytest.raises(halcast.DTypeError, match="not int"):
        halcast.ort.session(3)
    with pytest.raises(halcast.InvalidError, match="not -1"):
        halcast.ort.session(CHAIN, threads=-1)


def test_the_program_may_register_and_unregister_the_library():
    assert python(f"""
import halcast, numpy as np, onnxruntime
for _ in range(2):
    onnxruntime.register_execution_provider_library("mine", halcast.ort.get_library_path())
    session = halcast.ort.session({CHAIN.SerializeToString()!r}, threads=2)
    session.run(None, dict(x=np.ones((999, 999), np.float32), b=np.ones(999, np.float32)))
    print(session.get_providers()[0])
    del session
    onnxruntime.unregister_execution_provider_library("mine")""") == [OURS, OURS]


def test_importing_halcast_leaves_the_runtime_alone():
    code = "import halcast, sys; halcast.ort.get_ep_name(); print('onnxruntime' in sys.modules)"
    assert python(code) == ["False"]


def test_a_missing_or_old_package_is_named(monkeypatch):
    monkeypatch.setattr(onnxruntime, "__version__", "1.9.1")
    with pytest.raises(halcast.UnsupportedError, match="or newer, not 1.9.1"):
        halcast.ort.session(CHAIN)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(halcast.UnsupportedError, match=r"pip install 'halcast\[ort\]'"):
        halcast.ort.session(CHAIN)


def test_a_build_without_the_plug_in_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(halcast.ort, "__file__", str(tmp_path / "ort.py"))
    with pytest.raises(halcast.UnsupportedError, match="built without its plug-in"):
        halcast.ort.get_library_path()


def test_an_old_runtime_gets_a_status():
    """Stands in for version 1.22, whose OrtApi starts with CreateStatus as every one does."""
    pointer, function, messages = ctypes.c_void_p, ctypes.CFUNCTYPE, []

    def table(*functions):
        return (pointer * len(functions))(*(ctypes.cast(f, pointer) for f in functions))

    @function(pointer, ctypes.c_int, ctypes.c_char_p)
    def create_status(code, message):
        messages.append(message.decode())
        return 1234

    api, version = table(create_status), ctypes.create_string_buffer(b"1.22.0")
    get_api = function(pointer, ctypes.c_uint32)(lambda n: ctypes.addressof(api) if n <= 22 else 0)
    get_version = function(pointer)(lambda: ctypes.addressof(version))
    create = ctypes.CDLL(LIBRARY).CreateEpFactories
    create.restype = pointer
    factory, count = pointer(), ctypes.c_size_t()
    arguments = ctypes.byref(factory), ctypes.c_size_t(1), ctypes.byref(count)
    assert create(b"halcast", table(get_api, get_version), None, *arguments) == 1234
    (message,) = messages
    assert "1.22.0" in message and "1.24" in message
    assert factory.value is None


def test_the_library_stands_alone():
    def words(*command):
        return subprocess.run([*command, LIBRARY], check=True, capture_output=True).stdout.decode()

    exported = words("nm", "--dynamic", "--defined-only", "--just-symbols").split()
    assert exported == ["CreateEpFactories", "ReleaseEpFactory"]
    needed = [line for line in words("objdump", "-p").splitlines() if "NEEDED" in line]
    assert not [line for line in needed if any(w in line for w in ("onnx", "proto", "Halide"))]
