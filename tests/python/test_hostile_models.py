"""Broken and hostile models get a quick, clear error from a process with little memory."""

import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import model, text

RUNNER = Path(__file__).resolve().parents[2] / "build/release/cli/halcast"
ADDRESS_SPACE = 1 << 30
VAST = 1 << 40


@pytest.fixture
def command(tmp_path):
    """Returns a function that gives a model to `run` or `optimize`, and returns any complaint."""

    def call(verb, source, *options):
        path = tmp_path / "model.onnx"
        if isinstance(source, onnx.ModelProto):
            source = source.SerializeToString()
        path.write_bytes(text(source).encode() if isinstance(source, str) else source)
        last = ["--random", "--threads", "1"] if verb == "run" else [tmp_path / "out.onnx"]
        result = subprocess.run(
            [RUNNER, verb, path, *last, *options],
            capture_output=True,
            text=True,
            timeout=30,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE,) * 2),
        )
        assert result.returncode in (0, 1), result.stderr
        return result.stderr if result.returncode else ""

    return call


def graph(nodes, constants="", x="float[2]"):
    return f"g ({x} x) => (float[?] y) <{constants}> {{ {nodes} }}"


def ints(name, *values):
    return f"int64[{len(values)}] {name} = {{{', '.join(map(str, values))}}}"


def with_weight(**fields):
    proto = model(graph("y = Neg(w)"))
    proto.graph.initializer.add(name="w", data_type=1, **fields)
    return proto


def with_external_weight(**entries):
    listed = [{"key": key, "value": str(value)} for key, value in entries.items()]
    return with_weight(dims=[4], data_location=1, external_data=listed)


def with_functions(*bodies):
    """The model calls F0, and `bodies` are those of F0, F1 and so on."""
    opsets = 'opset_import: ["" : 21, "f" : 1]'
    functions = (f'<domain: "f", {opsets}> F{n} (a) => (b) {{{b}}}' for n, b in enumerate(bodies))
    return f"<ir_version: 10, {opsets}> {graph('y = f.F0(x)')} {' '.join(functions)}".encode()


def nested_ifs(depth):
    nodes = "y = Neg(x)"
    for _ in range(depth):
        other = "e () => (float[2] y) { y = Abs(x) }"
        nodes = f"y = If(c) <then_branch = t () => (float[2] y) {{{nodes}}}, else_branch = {other}>"
    return f"g (float[2] x, bool c) => (float[2] y) {{ {nodes} }}"


def nested_messages(depth):
    """Graphs in attributes of nodes of graphs, deeper than Python's protobuf would write."""
    data = b""
    for tag in [*b"\x32\x2a\x0a" * depth, 0x3A]:
        size = len(data)
        data = bytes([tag, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + data
    return b"\x08\x0a" + data


def with_sparse(nodes, extent, x="float[2]"):
    """The values s and t are sparse constants."""
    proto = model(graph(nodes, x=x))
    for name in "st":
        values = numpy_helper.from_array(np.float32([5]), name)
        indices = numpy_helper.from_array(np.int64([1]))
        proto.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [extent]))
    return proto


BROKEN = {
    "truncated binary": (model(graph("y = Neg(x)")).SerializeToString()[:30], "truncated"),
    "truncated text": (graph("y = Neg(x)")[:-4], "not valid ONNX text"),
    "cycle": (graph("t = Neg(y) y = Neg(t)"), "cycle"),
    "undefined value": (graph("y = Add(x, ghost)"), '"ghost" is not defined'),
    "short raw data": (with_weight(dims=[4], raw_data=bytes(12)), "its data has 12"),
    "short typed data": (with_weight(dims=[VAST], float_data=[1]), "its data has 1"),
    "overflowing size": (with_weight(dims=[2**32, 2**32]), "too large"),
    "rank": (with_weight(dims=[1] * 33, float_data=[1]), "above the limit of 32"),
    "vast sparse": (with_sparse("y = Neg(s)", VAST), "does not fit in memory"),
    "recursion": (with_functions("b = f.F1(a)", "b = f.F0(a)"), "recursive"),
    "deep calls": (with_functions(*(f"b = f.F{n + 1}(a)" for n in range(5000))), "64 deep"),
    "doubling calls": (
        with_functions(*(f"t = f.F{n}(a) b = f.F{n}(t)" for n in range(1, 40)), "b = Neg(a)"),
        "inlining",
    ),
    "deep subgraphs": (nested_ifs(70), "nest"),
    "deep brackets": (nested_ifs(1000), "nest"),
    "deep messages": (nested_messages(5000), "nest"),
    "data above": (with_external_weight(location="../data"), "outside the model's folder"),
    "absolute data": (with_external_weight(location=Path(__file__)), "outside the model's folder"),
    "linked data": (with_external_weight(location="link"), "outside the model's folder"),
    "data past the end": (with_external_weight(location="data", offset=4), "past the end"),
    "wrapping offset": (with_external_weight(location="data", offset=2**64 - 8), "past the end"),
}


@pytest.mark.parametrize("verb", ["run", "optimize"])
@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_model_is_refused(command, tmp_path, verb, case):
    (tmp_path / "data").write_bytes(bytes(16))
    (tmp_path / "link").symlink_to(__file__)
    source, message = BROKEN[case]
    assert message in command(verb, source)
    assert not (tmp_path / "out.onnx").exists()


GROWING = {
    "Expand": lambda n: graph("y = Expand(one, n)", f"float one = {{1}}, {ints('n', n)}"),
    "Tile": lambda n: graph("y = Tile(two, n)", f"float[2] two = {{1, 2}}, {ints('n', n)}"),
    "Range": lambda n: graph("y = Range(one, n, one)", f"float one = {{1}}, float n = {{{n}}}"),
    "ConstantOfShape": lambda n: graph("y = ConstantOfShape(n)", ints("n", n)),
    "Pad": lambda n: graph("y = Pad(x, n)", ints("n", 0, n)),
    "reflected": lambda n: graph('y = Pad<mode = "reflect">(x, n)', ints("n", n, n)),
    "wrapped": lambda n: graph('y = Pad<mode = "wrap">(x, n)', ints("n", n, n)),
    "HannWindow": lambda n: graph("y = HannWindow(n)", f"int64 n = {{{n}}}"),
    "OneHot": lambda n: graph("y = OneHot(n, n, x)", f"int64 n = {{{n}}}"),
}


@pytest.mark.parametrize("extent", [1 << 29, VAST, 1 << 56, 2**63 - 1])
@pytest.mark.parametrize("case", GROWING)
def test_a_result_too_large_for_memory_is_neither_run_nor_folded(command, tmp_path, case, extent):
    complaint = command("run", GROWING[case](extent))
    assert re.search("this process may hold only|too large|cannot pad", complaint)
    assert command("optimize", GROWING[case](extent)) == ""
    assert (tmp_path / "out.onnx").stat().st_size < 1000


@pytest.mark.parametrize("case", GROWING)
def test_the_memory_limit_holds(command, case):
    assert "the memory limit is" in command("run", GROWING[case](1 << 24), "--memory-limit", "1MB")


def test_the_memory_limit_holds_for_constants_that_decide_a_shape(command):
    nodes = """r = Range(zero, n, one) s = Mul(r, r) t = Mod(s, n) u = Gather(t, t)
        v = Gather(u, u) m = ReduceMin(v) y = Tile(x, m)"""
    source = graph(nodes, "int64 zero = {0}, int64 one = {1}, int64 n = {4000000}")
    assert command("run", source) == ""
    assert "the memory limit is" in command("run", source, "--memory-limit", "1MB")


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Neg(x)",
        "y = Softmax<axis = 0>(x)",
        "y = Concat<axis = 1>(x, x)",
        "y = Transpose(x)",
        "y = ReduceSum(x, first)",
        "y = ArgMax<axis = 0>(x)",
        "y = Gather(x, first)",
        "y = Trilu(x)",
        "y = Hardmax<axis = 0>(x)",
        "y = Tile(x, both)",
        'y = Pad<mode = "reflect">(x, pads)',
        "s = SplitToSequence(x) y = SequenceAt(s, zero)",
    ],
)
def test_a_vast_empty_tensor_takes_no_time(command, nodes):
    constants = [ints("first", 0), ints("both", 2, 2), ints("pads", 5, 0, 5, 0), "int64 zero = {0}"]
    source = graph(nodes, ", ".join(constants), f"float[{VAST}, 0]").replace("[?]", "[]")
    assert "memory" not in command("run", source)
    assert command("optimize", source) == ""


def test_a_vast_count_of_parts_is_refused(command):
    source = graph(f"y, z = Split<num_outputs = {VAST}>(x)")
    assert "num_outputs" in command("run", source)
    assert command("optimize", source) == ""


@pytest.mark.parametrize("equation", ["i-", "i$->i", "i..", "...i...", "i\t"])
def test_a_malformed_einsum_passes_through_the_optimiser(command, equation):
    assert command("optimize", graph(f'y = Einsum<equation = "{equation}">(x)')) == ""


def test_sparse_constants_stay_small_in_the_optimiser(command, tmp_path):
    source = with_sparse("u = Add(s, t) y = Add(u, x)", 100_000_000, "float[1]")
    source.graph.input.append(helper.make_tensor_value_info("t", 1, [100_000_000]))
    assert command("optimize", source) == ""
    assert (tmp_path / "out.onnx").stat().st_size < 1000


@pytest.mark.parametrize("declared", ["float[1]", f"float[{VAST}]", "int8[3, 3]", "float"])
def test_declared_shapes_are_not_trusted(command, tmp_path, declared):
    source = f"""g (float[4000] x) => ({declared} y) <{declared} t, {ints("n", -1, 2)}> {{
        t = Concat<axis = 0>(x, x) u = Reshape(t, n) y = Neg(u)
    }}"""
    assert command("run", source, "-o", tmp_path) == ""
    assert np.load(tmp_path / "y.npy").shape == (4000, 2)
    assert command("optimize", source) == ""


@pytest.mark.parametrize("verb", ["run", "optimize"])
def test_a_long_chain_in_reverse_order_needs_no_deep_stack(command, verb):
    nodes = " ".join(f"v{n + 1} = Add(v{n}, x)" for n in reversed(range(100_000)))
    assert command(verb, graph(f"y = Neg(v100000) {nodes} v0 = Neg(x)")) == ""
