"""Compiled kernels give the bits of the prebuilt ones, and are compiled once."""

import itertools
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from op_scope import CODES, DOCUMENTED, SCHEMAS, allowed_codes
from support import assert_same, ramp, text
from test_cli import ROOT, RUNNER
from test_cli import halcast as command

import halcast
from halcast._halide import find_library

MODELS = sorted([*ROOT.glob("bench/models/*.onnxtxt"), *ROOT.glob("examples/*.onnxtxt")])
MODULE = ROOT / "build/release/compiler/libhalcast_compiler.so"
CHAINED_OPS = """
Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor
Cast Ceil Clip Cos Cosh Div Equal Erf Exp Floor Gelu Greater GreaterOrEqual IsInf IsNaN Less
LessOrEqual Log Max Min Mod Mul Neg Not Or Pow Reciprocal Relu Round Sigmoid Sign Sin Sinh Softplus
Sqrt Sub Tan Tanh Where Xor
""".split()  # noqa: SIM905
EDGES = [0.0, -0.0, 0.5, -2.5, 1e-7, 1e-40, 127, 255, 65504, 3e9, -1e19, np.inf, -np.inf, np.nan]


def compare(source, feeds):
    """Returns the compiled session, having checked it against a prebuilt one."""
    session = halcast.Session(source, compile=True)
    wanted = halcast.Session(source).run(None, feeds)
    for got, want, info in zip(session.run(None, feeds), wanted, session.outputs, strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        with np.errstate(all="ignore"):
            numbers = (got == got) | (want == want)
        assert got[numbers].tobytes() == want[numbers].tobytes(), info.name
    return session


def feeds_for(path, extent):
    rng = np.random.default_rng(extent)
    feeds = {}
    for info in halcast.Session(path).inputs:
        shape = [size if isinstance(size, int) else extent for size in info.shape]
        values = rng.integers(0, 2, shape) if info.dtype.kind in "bi" else rng.uniform(0, 9, shape)
        feeds[info.name] = np.asarray(values).astype(info.dtype)
    return feeds


def python(program, **environment):
    """Runs a function of this file in a fresh process."""
    line = f"import test_compile; test_compile.{program}"
    options = {"cwd": Path(__file__).parent, "env": os.environ | environment, "timeout": 600}
    subprocess.run([sys.executable, "-c", line], check=True, **options)


def chain(ops, shape="n"):
    """A model that applies each op to the last result and `x`."""
    lines = [f"v{at + 1} = {op} (v{at}, x)" for at, op in enumerate(ops)]
    body = "\n".join(["v0 = Neg (x)", *lines, f"y = Neg (v{len(ops)})"])
    return text(f"g (float[{shape}] x) => (float[{shape}] y) {{ {body} }}")


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_the_models_give_the_same_bits(path):
    for extent in (1, 7, 70):
        compare(path, feeds_for(path, extent))


def operand(code, rng):
    """Edge values and ordinary ones, with a tail past the last whole vector. No integer is 0."""
    dtype = helper.tensor_dtype_to_np_dtype(code)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = np.array([limits.min or 1, limits.max, *range(1, 10)], dtype)
        return rng.choice(np.append(values, -values[2:5]), 301)
    if dtype.kind == "b":
        return rng.random(301) < 0.5
    with np.errstate(all="ignore"):
        return rng.permutation([*EDGES * 7, *rng.normal(0, 3, 203)]).astype(dtype)


def links_of(code):
    """Yields each op that takes this dtype: its name, operand dtypes and attributes."""
    for op in CHAINED_OPS:
        schema = SCHEMAS[op][-1]
        if code not in allowed_codes(schema.inputs[op == "Where"]):
            continue
        arity = 2 if op in ("Max", "Min") else len(schema.inputs)
        codes = [TensorProto.BOOL, code, code] if op == "Where" else [code] * arity
        is_integer = helper.tensor_dtype_to_np_dtype(code).kind in "iu"
        variants = {
            "BitShift": [{"direction": "LEFT"}, {"direction": "RIGHT"}],
            "Cast": [{"to": to} for to in CODES.values()],
            "Mod": [{"fmod": 1}, {"fmod": int(not is_integer)}],
        }
        for attributes in variants.get(op, [{}]):
            yield op, codes, attributes


def check_chains(code):
    """Each op reads values from registers, and its result is read from a register in turn."""
    rng = np.random.default_rng(code)
    feeds = {f"x{at}": operand(code, rng) for at in range(3)}
    feeds["mask"] = operand(TensorProto.BOOL, rng)
    nodes = [
        helper.make_node("Where", ["mask", f"x{at}", f"x{(at + 1) % 3}"], [f"a{at}"])
        for at in range(3)
    ]
    nodes.append(helper.make_node("Not", ["mask"], ["flipped"]))
    outputs = []
    for op, codes, attributes in links_of(code):
        name = f"{op}_{len(outputs)}"
        inputs = [f"a{at}" if each == code else "flipped" for at, each in enumerate(codes)]
        if op == "Clip":
            inputs = ["a0", "low", "high"]
        if op == "Pow" and feeds["x0"].dtype.kind in "iu":
            inputs[1] = "high"
        nodes.append(helper.make_node(op, inputs, [name], **attributes))
        nodes.append(helper.make_node("Cast", [name], [f"{name}_wide"], to=TensorProto.DOUBLE))
        outputs += [name, f"{name}_wide"]
    feeds |= {"low": np.array(1, feeds["x0"].dtype), "high": np.array(5, feeds["x0"].dtype)}
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    graph = helper.make_graph(nodes, "g", inputs, [onnx.ValueInfoProto(name=y) for y in outputs])
    before = halcast.compiled_kernel_count()
    compare(helper.make_model(graph), feeds)
    assert halcast.compiled_kernel_count() > before


def check_faults():
    for dtype, op in itertools.product(("int8", "uint32", "int64"), ("Div", "Mod")):
        source = text(f"""g ({dtype}[n] x, {dtype}[n] a, {dtype}[n] b) => ({dtype}[n] y) {{
            [first] p = {op} (x, a)  q = Add (p, x)  [second] r = {op} (q, b)  y = Add (r, x) }}""")
        feeds = {name: np.full(77, 3, dtype) for name in "xab"}
        session = compare(source, feeds)
        for (name, node), at in itertools.product((("a", "first"), ("b", "second")), (0, 76)):
            feeds[name][at] = 0
            with pytest.raises(halcast.ElementError, match=node):
                session.run(None, feeds)
            feeds[name][at] = 3


def check_every_op():
    assert set(CHAINED_OPS) <= DOCUMENTED.keys()
    for code in CODES.values():
        check_chains(code)
    check_faults()


@pytest.mark.parametrize("isa", ["sse41", "avx2", "avx512"])
def test_chains_of_every_op_and_dtype_give_the_same_bits_and_faults(isa):
    if subprocess.run([RUNNER, "info"], env={"HALCAST_ISA": isa}, capture_output=True).returncode:
        pytest.skip(f"the build or the CPU lacks {isa}")
    python("check_every_op()", HALCAST_ISA=isa)


def test_a_bad_index_names_its_node():
    source = text("""g (float[4, 64] table, int64[n] at) => (float[n, 64] y) {
        [lookup] rows = Gather (table, at)  less = Neg (rows)  y = Mul (less, rows) }""")
    session = compare(source, {"table": ramp(4, 64), "at": np.array([3, -4, 0])})
    with pytest.raises(halcast.ElementError, match="lookup.*4"):
        session.run(None, {"table": ramp(4, 64), "at": np.array([3, 4, 0])})


def test_a_new_batch_size_or_sequence_length_compiles_nothing():
    source = text("""g (float[b, s, 96] x, float[96] w, float[b, s, 1] m) => (float[b, s, 96] y) {
        a = Mul (x, w)  c = Sub (a, m)  d = Abs (c)  e = Softmax (d)  y = Add (e, x) }""")

    def feeds(b, s):
        return {"x": ramp(b, s, 96), "w": ramp(96), "m": ramp(b, s, 1)}

    before = halcast.compiled_kernel_count()
    session = compare(source, feeds(2, 16))
    count = halcast.compiled_kernel_count()
    assert count > before
    for b, s in itertools.product((1, 2, 3, 8), (5, 17, 128, 511)):
        compare(source, feeds(b, s))
    pickle.loads(pickle.dumps(session)).run(None, feeds(4, 9))
    assert halcast.compiled_kernel_count() == count


def test_compiling_prints_nothing(capfd):
    graph = """g (int16[n] a, float[n] b) => (int16[n] y, float[n] z) {
        q = Div(a, a) y = Add(q, a) f = Cast<to = 1>(q) z = Mul(f, b) }"""
    feeds = {"a": np.ones(99, "i2"), "b": np.ones(99, "f4")}
    halcast.Session(text(graph), compile=True).run(None, feeds)
    assert capfd.readouterr() == ("", "")


def test_a_long_chain_is_split_into_kernels_in_step_with_its_length():
    rng = np.random.default_rng(0)
    counts = []
    for length in (500, 5000):
        before = halcast.compiled_kernel_count()
        compare(chain(rng.choice(["Add", "Sub", "Max", "Min"], length)), {"x": ramp(100) - 50})
        counts.append(halcast.compiled_kernel_count() - before)
    assert 8 * counts[0] <= counts[1] <= 12 * counts[0]


def compile_in_threads_and_forks():
    sources = [chain(["Mul", "Sub"] * length) for length in range(1, 7)]
    feeds = {"x": ramp(100) / 100}
    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(compare, source, feeds) for source in sources for _ in range(4)]
        for run in runs[::8]:
            run.result()
            if (child := os.fork()) == 0:
                status = 1
                try:
                    compare(chain(["Max", "Add", "Mul"]), feeds)
                    status = 0
                finally:
                    os._exit(status)
            assert os.waitpid(child, 0)[1] == 0
        for run in runs:
            run.result()
    assert halcast.compiled_kernel_count() == len(sources)


def test_threads_share_their_kernels_and_a_fork_compiles_its_own():
    python("compile_in_threads_and_forks()")


def run_without_compiling():
    assert_same(halcast.Session(chain(["Add"])).run(None, {"x": ramp(3)})[0], -np.zeros(3, "f4"))
    assert "libHalide" not in Path("/proc/self/maps").read_text()


def test_halide_is_loaded_only_on_request():
    python("run_without_compiling()")
    assert "Halide" not in subprocess.check_output(["ldd", RUNNER], text=True)


def test_the_runner_compiles():
    arguments = [ROOT / "bench/models/swiglu.onnxtxt", "--compile"]
    assert command("run", *arguments, "--random") == command("run", arguments[0], "--random")
    assert "compiled" in command("explain", *arguments, "--kernels")
    assert command("bench", *arguments, "--random", "--seconds", "0.01")


def refusal(folder):
    arguments = ["run", MODELS[0], "--random", "--compile"]
    message = command(*arguments, status=1, env={"LD_LIBRARY_PATH": str(folder)})
    assert "pip install 'halcast[compile]'" in message
    return message


def test_a_module_of_another_version_is_refused(tmp_path):
    version = halcast.__version__.encode()
    other = version.translate(bytes.maketrans(b"0123456789", b"9" * 10))
    (tmp_path / MODULE.name).write_bytes(MODULE.read_bytes().replace(version, other))
    assert f"the module is of halcast {other.decode()}" in refusal(tmp_path)


def test_a_missing_halide_is_named(tmp_path):
    (tmp_path / MODULE.name).write_bytes(MODULE.read_bytes().replace(b"libHalide", b"libAbsent"))
    assert "libAbsent.so" in refusal(tmp_path)


def test_a_halide_of_another_version_is_refused(tmp_path):
    for folder in ("lib", "include"):
        (tmp_path / folder).mkdir()
    (tmp_path / "lib/libHalide.so").symlink_to(find_library())
    (tmp_path / "include/HalideRuntime.h").write_text("#define HALIDE_VERSION_MAJOR 19\n")
    assert "found Halide 19" in refusal(tmp_path / "lib")
