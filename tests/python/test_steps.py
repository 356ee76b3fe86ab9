"""Graphs in which computed data decides a shape or a branch, large constants, and Ctrl-C."""

import os
import signal
import threading

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from support import assert_same, model, ramp, resident, text

import halcast

RNG = np.random.default_rng(0)


def agrees(proto, *runs, **options):
    """Asserts that one session gives the reference evaluator's results for each set of feeds."""
    session = halcast.Session(proto, **options)
    for feeds in runs:
        expected = ReferenceEvaluator(proto).run(None, feeds)
        for got, want in zip(session.run(None, feeds), expected, strict=True):
            assert_same(got, want)


def with_constants(graph, **constants):
    proto = model(graph)
    proto.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in constants.items())
    return proto


def floats(*shape):
    return RNG.integers(-9, 9, shape).astype(np.float32)


@pytest.mark.parametrize("rewrite", [True, False])
class TestCuts:
    def test_slices_that_data_decides(self, rewrite):
        graph = """g (float[n] x) => (float[k] y, float[m] first) <int64[1] three = {3}> {
            s = ArgMax (x) e = Add (s, three) first = Slice (x, s, e)
            d = Neg (x) t = ArgMin (first) y = Slice (d, t, e) }"""
        agrees(model(graph), *({"x": floats(n)} for n in [*range(1, 30), 5000]), rewrite=rewrite)

    def test_a_branch_with_steps_of_its_own(self, rewrite):
        graph = """g (float[n] x, bool c) => (float[k] y, float[j] z) <float[2] w = {1, 2}> {
            a = Abs (x)
            y, z = If (c) <
                then_branch = t () => (float[k] p, float[j] q) {
                    s = ArgMax (a) e = Shape (a) p = Slice (a, s, e) q = Neg (w) },
                else_branch = e () => (float[k] r, float[j] u) {
                    top = ReduceMax (x) four = Constant <value = float {4}> ()
                    big = Less (four, top)
                    r = If (big) <
                        then_branch = i () => (float[k] v) { v = Identity (x) },
                        else_branch = o () => (float[k] f) { f = Identity (w) }>
                    u = Identity (r) }> }"""
        runs = ({"x": floats(1 + k % 7), "c": np.array(k % 3 == 0)} for k in range(40))
        agrees(model(graph), *runs, rewrite=rewrite)

    def test_a_constant_condition_over_a_branch_with_steps(self, rewrite):
        graph = """g (float[n] x) => (float[k] y) <bool no = {0}> {
            c = Not (no)
            y = If (c) <
                then_branch = t () => (float[k] p) {
                    s = ArgMax (x) e = Shape (x) p = Slice (x, s, e) },
                else_branch = e () => (float[k] q) { q = Neg (x) }> }"""
        agrees(model(graph), {"x": floats(9)}, {"x": floats(12)}, rewrite=rewrite)

    def test_a_shape_from_an_earlier_step(self, rewrite):
        graph = """g (float[n, 4] x) => (float[a, b] y) <int64[1] two = {2}, int64[1] all = {-1}> {
            d = Add (x, x) size = Size (d) flat = Reshape (d, all) s = ArgMax (flat)
            half = Div (size, two) target = Concat <axis = 0> (half, two) r = Reshape (x, target)
            end = Add (s, two) zero = Sub (two, two) y = Slice (r, zero, end) }"""
        agrees(model(graph), *({"x": floats(n, 4)} for n in range(1, 20)), rewrite=rewrite)

    def test_sixteen_bit_floats_are_held_across_steps(self, rewrite):
        graph = """g (float16[n] x, bool c) => (float16[n] y) {
            square = Mul (x, x)
            same = If (c) <then_branch = t () => (float16[n] p) { p = Identity (square) },
                           else_branch = e () => (float16[n] q) { q = Abs (square) }>
            y = Sqrt (same) }"""
        session = halcast.Session(text(graph), rewrite=rewrite)
        x = np.array([300, 2], np.float16)
        for c in (True, False):
            assert_same(session.run(None, {"x": x, "c": np.array(c)})[0], x)


@pytest.mark.parametrize("shape", [(5,), (1000,), (3, 130), (70, 2), (2, 3, 64), (4, 0), (2, 1, 1)])
@pytest.mark.parametrize("share", [0, 0.05, 0.5, 1])
def test_a_mask_selects_as_exporters_write_it(shape, share):
    dims = ", ".join(f"d{axis}" for axis in range(len(shape)))
    graph = f"""g (float[{dims}] x, float least) => (int64[r, k] at, float[k] y) {{
        mask = Less (x, least) at = NonZero (mask)
        points = Transpose (at) y = GatherND (x, points) }}"""
    x = RNG.random(shape[::-1], np.float32).T
    at, y = halcast.Session(text(graph)).run(None, {"x": x, "least": np.float32(share)})
    assert_same(at, np.array(np.nonzero(x < share)))
    assert_same(y, x[x < share])


def test_nonzero_of_a_scalar_has_no_coordinates_and_a_large_result_is_refused():
    scalar = halcast.Session(text("g (float x) => (int64[r, k] y) { y = NonZero (x) }"))
    assert scalar.run(None, {"x": np.float32("nan")})[0].shape == (0, 1)
    assert scalar.run(None, {"x": np.float32(-0.0)})[0].shape == (0, 0)
    graph = text("g (float[n] x) => (int64[r, k] y) { y = NonZero (x) }")
    with pytest.raises(halcast.MemoryLimitError, match="NonZero"):
        halcast.Session(graph, memory_limit=5000).run(None, {"x": np.ones(1000, "f")})


def test_a_branch_that_is_not_taken_cannot_fail():
    graph = """g (float[3] x, int64[1] at, bool c) => (float[k] y) {
        y = If (c) <then_branch = t () => (float[k] p) { p = Gather (x, at) },
                    else_branch = e () => (float[k] q) { q = Neg (x) }> }"""
    session = halcast.Session(text(graph))
    feeds = {"x": ramp(3), "at": np.array([7])}
    assert_same(session.run(None, feeds | {"c": np.array(False)})[0], -ramp(3))
    with pytest.raises(halcast.ElementError, match=r'node "p" \(Gather\): index 7'):
        session.run(None, feeds | {"c": np.array(True)})


def test_the_memory_limit_counts_what_steps_hold_and_not_what_they_have_released():
    def chain(kept):
        nodes = " ".join(
            f"""x{k + 1} = If (c) <then_branch = t () => (float[n] p{k}) {{ p{k} = Neg (x{k}) }},
                                   else_branch = e () => (float[n] q{k}) {{ q{k} = Abs (x{k}) }}>"""
            for k in range(10)
        )
        graph = f"g (float[n] x0, bool c) => (float[n] y) {{ {nodes} y = Max ({kept}) }}"
        session = halcast.Session(text(graph), memory_limit=10_000)
        return session.run(None, {"x0": ramp(1000), "c": np.array(False)})[0]

    assert_same(chain("x10"), ramp(1000))
    with pytest.raises(halcast.MemoryLimitError):
        chain("x1, x5, x10")


@pytest.mark.parametrize(
    "nodes",
    [
        "m = ReduceMax (d, one) e = ArgMax (m) k = Reshape (e, one) s = Slice (d, zero, k) "
        "y = ReduceMin (s, one)",
        """y = If (c) <then_branch = t () => (float[n, 1] p) { p = ReduceMin (d, one) },
                       else_branch = e () => (float[n, 1] q) { q = Neg (a) }>""",
    ],
    ids=["slice", "if"],
)
def test_a_broadcast_is_not_stored_for_a_later_step(nodes):
    graph = f"""g (float[n, 1] a, float[n] b, bool c) => (float[k, 1] y)
        <int64[1] zero = {{0}}, int64[1] one = {{1}}> {{ d = Sub (a, b) {nodes} }}"""
    feeds = {"a": ramp(700, 1), "b": floats(700), "c": np.array(True)}
    agrees(model(graph), feeds, memory_limit=100_000)


def test_a_large_function_of_a_shape_does_not_go_between_steps():
    graph = """g (float[n] x) => (float[k] y) <int64 zero = {0}, int64 one = {1}> {
        n = Size (x) r = Range (zero, n, one) f = Cast <to = 1> (r) p = Mul (x, f)
        s = ArgMax (p) e = ReduceMax (r) y = Slice (x, s, e) }"""
    agrees(model(graph), {"x": np.ones(100_000, "f")}, memory_limit=500_000)


def test_outputs_that_are_not_asked_for_run_no_step():
    graph = """g (float[3] x, int64[1] at, bool c) => (float[3] y, float[k] z, int64[r, m] w) {
        y = If (c) <then_branch = a () => (float[3] u) { u = Neg (x) },
                    else_branch = b () => (float[3] v) { v = Abs (x) }>
        picked = Gather (x, at) w = NonZero (picked)
        z = If (c) <then_branch = t () => (float[k] p) { p = Gather (y, at) },
                    else_branch = e () => (float[k] q) { q = Neg (x) }> }"""
    session = halcast.Session(text(graph))
    feeds = {"x": ramp(3), "at": np.array([9]), "c": np.array(True)}
    assert_same(session.run(["y"], feeds)[0], -ramp(3))
    for name in "zw":
        with pytest.raises(halcast.ElementError):
            session.run([name], feeds)
    w, z = session.run(["w", "z"], feeds | {"at": np.array([2])})
    assert_same(w, np.array([[0]]))
    assert_same(z, np.array([-2], "f"))


def test_constants_that_branches_return_do_not_count_as_a_runs_memory():
    nodes = " ".join(
        f"""w{k} = If (c) <then_branch = t () => (float[n] p{k}) {{ p{k} = Identity (t{k}) }},
                           else_branch = e () => (float[n] q{k}) {{ q{k} = Neg (x{k}) }}>
            top{k} = ReduceMax (w{k}) x{k + 1} = Add (x{k}, top{k})"""
        for k in range(20)
    )
    graph = f"g (float[n] x0, bool c) => (float[n] x20) {{ {nodes} }}"
    proto = with_constants(graph, **{f"t{k}": floats(1000) for k in range(20)})
    agrees(proto, {"x0": floats(1000), "c": np.array(True)}, memory_limit=30_000)


def test_only_the_rows_of_a_cast_table_that_are_read_take_memory():
    table = floats(50_000, 64).astype(np.float16)
    graph = """g (int64[n] at) => (float[n, 64] y) {
        wide = Cast <to = 1> (table) y = Gather (wide, at) }"""
    runs = ({"at": RNG.integers(-50_000, 50_000, n)} for n in (1, 16, 40))
    agrees(with_constants(graph, table=table), *runs, memory_limit=100_000)


def test_rows_of_a_quantised_table():
    constants = {
        "q": floats(3000, 8).astype(np.int8),
        "scale": floats(3000),
        "at2": np.array([[5] * 8]),
    }
    graph = """g (int64[n] at) => (float[n, 8] y, float[1, 8] z) {
        w = DequantizeLinear <axis = 0> (q, scale)
        y = Gather (w, at) z = GatherElements (w, at2) }"""
    runs = ({"at": RNG.integers(0, 3000, n)} for n in (1, 9, 5000))
    agrees(with_constants(graph, **constants), *runs)


def test_a_costly_constant_is_computed_once_and_not_in_each_run():
    """Computing the table again would take more memory than the limit leaves beside the result."""
    graph = """g (int64[n] at) => (float[n, 200] y) {
        a = Mul (rows, columns) b = Concat <axis = 1> (a, a)
        table = Floor (b) y = Gather (table, at) }"""
    proto = with_constants(graph, rows=floats(1000, 1), columns=floats(100))
    agrees(proto, {"at": RNG.integers(0, 1000, 1500)}, memory_limit=1_300_000)


def test_appending_many_times_takes_memory_in_step_with_the_result():
    nodes = " ".join(f"x{k + 1} = Concat <axis = 0> (x{k}, row)" for k in range(10_000))
    graph = f"g (float[n] x0, float[m] row) => (float[k] x10000) {{ {nodes} }}"
    before = resident("VmRSS")
    session = halcast.Session(text(graph), memory_limit=1_000_000)
    assert_same(session.run(None, {"x0": ramp(3), "row": ramp(3)})[0], np.tile(ramp(3), 10_001))
    assert resident("VmRSS") - before < 150 << 20


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_run_that_would_take_hours(threads):
    graph = """g (float[n, 1] a, float[m] b) => (float[n] y) <int64[1] axis = {1}> {
        d = Sub (a, b) s = Sin (d) y = ReduceMax <keepdims = 0> (s, axis) }"""
    session = halcast.Session(text(graph), threads=threads)
    x = np.zeros((20_000_000, 1), np.float32)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        session.run(None, {"a": x, "b": x[:60_000, 0]})
    assert_same(session.run(None, {"a": x[:2], "b": x[:2, 0]})[0], x[:2, 0])


@pytest.mark.parametrize("opset", [11, 21])
def test_an_op_runs_through_its_function_body(opset):
    graph = """g (float[n] x) => (uint8[n] y, float scale, uint8 zero) {
        d = Neg (x) y, scale, zero = DynamicQuantizeLinear (d) }"""
    session = halcast.Session(text(graph, opset))
    y, scale, zero = session.run(None, {"x": np.array([110, -400, -50], np.float32)})
    assert_same(y, np.array([0, 255, 80], np.uint8))
    assert_same(scale, np.float32(2))
    assert_same(zero, np.uint8(55))


def test_an_op_whose_body_cannot_run_is_refused_by_its_own_name():
    with pytest.raises(halcast.UnsupportedError, match=r"lacks: Bernoulli$"):
        halcast.Session(text("g (float[n] x) => (float[n] y) { y = Bernoulli (x) }", 22))
