"""The rewrites that symbolic shapes allow, each against ONNX Runtime running the original."""

import itertools

import numpy as np
import onnxruntime as ort
import pytest
from support import assert_same, model, op_types, optimized, ramp

LAST = 2**63 - 1
SHAPES = [(2, 3), (1, 1), (1, 4), (3, 1), (0, 3), (2, 0)]


def reference(proto):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return ort.InferenceSession(proto.SerializeToString(), options)


def rewritten(graph, shapes, opset=21):
    """Returns the ops that are left, having compared results for an `x` of each shape."""
    original = model(graph, opset)
    result = optimized(original)
    before, after = reference(original), reference(result)
    for shape in shapes:
        feeds = {"x": ramp(*shape)}
        for got, want in zip(after.run(None, feeds), before.run(None, feeds), strict=True):
            assert_same(got, want)
    return op_types(result)


def lists(**values):
    """Returns initializers in ONNX's text syntax: a list for a list, and a scalar for an int."""
    return ", ".join(
        f"int64 {name} = {{{value}}}"
        if isinstance(value, int)
        else f"int64[{len(value)}] {name} = {{{', '.join(map(str, value))}}}"
        for name, value in values.items()
    )


@pytest.mark.parametrize(
    ("split", "attributes", "position", "ops"),
    [
        (7, "", 1, ["Split"]),
        (7, "", -1, ["Split"]),
        ([30, 0, 10], "", 2, ["Split"]),
        (40, "", 0, []),
        (1, "", -3, ["Slice"]),
        (None, "", -2, ["Gather"]),
        (None, ", keepdims = 0", 5, ["Gather"]),
    ],
)
def test_a_constant_position_in_a_split_sequence_resolves(split, attributes, position, ops):
    dims = "?" if attributes else "?,?"
    graph = f"""g (float[N,40] x) => (float[{dims}] y) <{lists(k=split or 1, at=position)}> {{
        s = SplitToSequence<axis = -1{attributes}>(x{", k" if split else ""})
        t = SequenceAt(s, at)
        y = Neg(t)
    }}"""
    for opset in (11, 21):
        assert rewritten(graph, [(1, 40), (3, 40)], opset) == [*ops, "Neg"]


def test_the_parts_of_a_sequence_share_one_split():
    graph = f"""g (float[N,6] x) => (float[N,3] y) <{lists(k=3, first=0, second=1)}> {{
        s = SplitToSequence<axis = 1>(x, k)
        a = SequenceAt(s, first)
        b = SequenceAt(s, second)
        y = Sub(a, b)
    }}"""
    assert rewritten(graph, [(2, 6)]) == ["Split", "Sub"]


@pytest.mark.parametrize(("extent", "position"), [("M", 0), (6, 2), (6, -3)])
def test_a_position_that_may_be_out_of_range_stays(extent, position):
    graph = f"""g (float[{extent}] x) => (float[?] y) <{lists(k=3, at=position)}> {{
        s = SplitToSequence(x, k)
        y = SequenceAt(s, at)
    }}"""
    assert rewritten(graph, []) == ["SplitToSequence", "SequenceAt"]


@pytest.mark.parametrize(("outer", "merges"), [("n, two", True), ("two, n", False)])
def test_reshapes_around_a_transpose_go_if_the_second_undoes_the_first(outer, merges):
    constants = lists(rest=[-1], two=[2], four=[4])
    graph = f"""g (float[N,2,M,4] x) => (float[?,?,?,?] y) <{constants}> {{
        n = Shape<end = 1>(x)
        m = Shape<start = 2, end = 3>(x)
        joined = Concat<axis = 0>(rest, m, four)
        parted = Concat<axis = 0>({outer}, four, m)
        a = Reshape(x, joined)
        b = Transpose<perm = [0, 2, 1]>(a)
        y = Reshape(b, parted)
    }}"""
    shapes = [(3, 2, 5, 4), (1, 2, 1, 4), (2, 2, 4, 4)] + [(0, 2, 3, 4)] * merges
    assert (rewritten(graph, shapes) == ["Transpose"]) == merges


def test_reshapes_around_a_transpose_stay_if_they_regroup_an_axis():
    graph = f"""g (float[2,3,4] x) => (float[4,3,2] y) <{lists(a=[4, 6], b=[4, 3, 2])}> {{
        t = Reshape(x, a)
        u = Transpose(t)
        y = Reshape(u, b)
    }}"""
    assert rewritten(graph, [(2, 3, 4)]) == ["Reshape", "Transpose", "Reshape"]


@pytest.mark.parametrize(
    ("coordinates", "dims", "goes"),
    [("r, c", "N,M", True), ("c, r", "N,N", False), ("r, r", "N,N", False)],
)
def test_a_gather_by_a_grid_in_order_is_a_view(coordinates, dims, goes):
    constants = lists(zero=0, one=1, down=[1, 2, 3], across=[0, 1, 3])
    graph = f"""g (float[{dims}] x) => (float[?,1,?] y) <{constants}> {{
        s = Shape(x)
        n = Gather(s, zero)
        m = Gather(s, one)
        rows = Range(zero, n, one)
        columns = Range(zero, m, one)
        i = Unsqueeze(rows, down)
        j = Unsqueeze(columns, across)
        both = Add(i, j)
        grid = Shape(both)
        r = Expand(i, grid)
        c = Expand(j, grid)
        indices = Concat<axis = -1>({coordinates})
        y = GatherND(x, indices)
    }}"""
    ops = rewritten(graph, SHAPES[:4] if goes else [(3, 3)])
    assert ops == ["Unsqueeze"] if goes else "GatherND" in ops


@pytest.mark.parametrize(
    ("start", "axis", "step", "goes"),
    [(0, 1, 1, True), (1, 1, 1, False), (0, 0, 1, False), (0, 1, 2, False)],
)
def test_a_gather_by_a_range_goes_if_it_takes_the_whole_axis(start, axis, step, goes):
    graph = f"""g (float[N,M] x) => (float[?,?] y) <{lists(start=start, axis=axis, step=step)}> {{
        s = Shape(x)
        n = Gather(s, axis)
        indices = Range(start, n, step)
        t = Gather<axis = 1>(x, indices)
        y = Neg(t)
    }}"""
    assert (rewritten(graph, [(2, 3), (1, 1), (0, 3), (0, 0)]) == ["Neg"]) == goes


def two_slices(extent, first, second, axis=0):
    (a, b, c), (d, e, f) = first, second
    constants = lists(a=[a], b=[b], c=[c], d=[d], e=[e], f=[f], zero=[0], axis=[axis])
    return f"""g (float[{extent},3] x) => (float[?,?] y) <{constants}> {{
        t = Slice(x, a, b, zero, c)
        y = Slice(t, d, e, axis, f)
    }}"""


def test_any_two_slices_of_a_fixed_extent_merge():
    slices = [(1, 6, 1), (-2, LAST, 1), (0, -1, 2), (5, -99, -1), (-1, 1, -3), (4, 2, 1)]
    for first, second in itertools.product(slices, repeat=2):
        assert len(rewritten(two_slices(7, first, second), [(7, 3)])) == 1


@pytest.mark.parametrize(
    ("first", "second", "axis", "left"),
    [
        ((1, LAST, 1), (1, LAST, 2), 0, 1),
        ((1, 4, 1), (1, 9, 1), 0, 1),
        ((4, 1, 1), (0, 2, 1), 0, 1),
        ((-2, LAST, 1), (2, 0, -1), 1, 1),
        ((-3, LAST, 1), (1, 2, 1), 0, 2),
        ((1, 5, 1), (0, -1, 1), 0, 2),
    ],
)
def test_slices_of_an_unknown_extent_merge_unless_they_count_from_its_end(
    first, second, axis, left
):
    shapes = [(rows, 3) for rows in range(7)]
    assert rewritten(two_slices("N", first, second, axis), shapes) == ["Slice"] * left


@pytest.mark.parametrize("opset", [13, 21])
def test_unsqueezes_merge_where_no_constant_target_would_do(opset):
    graph = f"""g (float[N,M] x) => (float[N,1,1,M] y) <{lists(one=[1], two=[2])}> {{
        t = Unsqueeze(x, one)
        y = Unsqueeze(t, two)
    }}"""
    assert rewritten(graph, SHAPES, opset) == ["Unsqueeze"]


@pytest.mark.parametrize(("target", "left"), [([2, -1, 3], 1), ([0, 0, 2, -1], 2)])
def test_a_reshape_skips_the_one_before_unless_it_copies_an_extent(target, left):
    dims = ",".join("?" * len(target))
    graph = f"""g (float[N,M] x) => (float[{dims}] y) <{lists(zero=[0], target=target)}> {{
        t = Unsqueeze(x, zero)
        y = Reshape(t, target)
    }}"""
    assert len(rewritten(graph, [(3, 4), (1, 6)])) == left


@pytest.mark.parametrize(
    ("picks", "opset", "ops"),
    [
        ([1, 2], 21, ["Shape"]),
        ([0, 1, 2], 13, ["Shape"]),
        ([1, 2], 13, ["Shape", "Gather"]),
        ([2, 1], 21, ["Shape", "Gather"]),
    ],
)
def test_a_run_of_extents_is_one_shape_node(picks, opset, ops):
    graph = f"""g (float[N,M,K] x) => (int64[?] y) <{lists(picks=picks)}> {{
        s = Shape(x)
        y = Gather(s, picks)
    }}"""
    assert rewritten(graph, [(2, 0, 1)], opset) == ops


@pytest.mark.parametrize(("index", "gathers"), [(1, 1), (0, 2)])
def test_an_extent_is_found_once(index, gathers):
    graph = f"""g (float[N,M] x) => (int64 y) <{lists(zero=0, index=index)}> {{
        t = Transpose(x)
        s = Shape(x)
        u = Shape(t)
        a = Gather(s, zero)
        b = Gather(u, index)
        y = Mul(a, b)
    }}"""
    assert rewritten(graph, SHAPES).count("Gather") == gathers


@pytest.mark.parametrize(
    ("node", "goes"),
    [
        ("t = Dropout(x)", True),
        ("t, mask = Dropout(x, none, no)", True),
        ("t = Dropout(x, none, yes)", False),
        ("u, mask = Dropout(x) t = Where(mask, u, none)", False),
        ("t = Pad(x, zeros)", True),
        ("t = Pad(x, shift)", False),
        ("t = Tile(x, ones)", True),
        ("t = Split<num_outputs = 1>(x)", True),
    ],
)
def test_a_node_that_changes_nothing_goes(node, goes):
    graph = f"""g (float[N,M] x) => (float[N,M] y)
        <float none = {{0}}, bool no = {{0}}, bool yes = {{1}},
         {lists(zeros=[0, 0, 0, 0], shift=[1, 0, -1, 0], ones=[1, 1])}> {{
        {node}
        y = Neg(t)
    }}"""
    assert (rewritten(graph, [(2, 3)]) == ["Neg"]) == goes


@pytest.mark.parametrize(
    ("node", "weight"),
    [
        ("MatMul(x, w)", (3, 5)),
        ("MatMul(x, w)", (3,)),
        ("MatMul(x, w)", (4, 3, 5)),
        ("MatMul(w, x)", (2,)),
        ("Gemm<transB = 1>(x, w)", (5, 3)),
        ("Gemm<transA = 1>(x, w)", (2, 5)),
    ],
)
def test_shapes_flow_through_matrix_products(node, weight):
    ones = ", ".join("1" * int(np.prod(weight)))
    graph = f"""g (float[2,3] x) => (int64[?] y) <float{list(weight)} w = {{{ones}}}> {{
        t = {node}
        y = Shape(t)
    }}"""
    assert "Shape" not in rewritten(graph, [(2, 3)])


@pytest.mark.parametrize(("start", "goes"), [(0, True), (1, False)])
def test_the_head_of_a_table_broadcasts_to_the_extent_that_it_was_cut_to(start, goes):
    graph = f"""g (float[N] x) => (int64[1] y) <float[3] table = {{1, 2, 3}}, {lists(z=[start])}> {{
        n = Shape(x)
        cut = Slice(table, z, n)
        sum = Add(x, cut)
        y = Shape(sum)
    }}"""
    assert (rewritten(graph, [(0,), (1,), (2,)]) == ["Shape"]) == goes


def test_a_loop_passes_on_its_dtypes():
    graph = f"""g (float[2] x) => (float[2] y) <{lists(n=3)}, bool yes = {{1}}, double k = {{2}}> {{
        t = Loop(n, yes, x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) {{
            d = Identity(c)
            w = Add(v, x)
        }}>
        factor = CastLike(k, t)
        y = Mul(t, factor)
    }}"""
    assert rewritten(graph, [(2,)]) == ["Loop", "Mul"]


def test_equal_initializers_merge_among_ones_that_nearly_are():
    def weight(name, middle):
        return f"float[201] {name} = {{{'0, ' * 100}{middle}{', 0' * 100}}}"

    weights = ", ".join([weight("a", 1), weight("b", 2), weight("c", 1)])
    graph = f"g (float[201] x) => (float[201] y) <{weights}> {{ y = Sum(x, a, b, c) }}"
    assert rewritten(graph, [(201,)]) == ["Sum"]
    assert len(optimized(model(graph)).graph.initializer) == 2


@pytest.mark.parametrize(
    ("nodes", "ops"),
    [
        ("t = Abs(e) u = Sub(half, t) y = Add(x, u)", ["Abs", "Sub", "Add"]),
        ("t = Clip(e, , half) y = Mul(t, t)", ["Shape", "Clip", "Mul", "Expand"]),
        ("t = Abs(e) y = Sub(t, e)", ["Shape", "Expand", "Abs", "Sub"]),
    ],
)
def test_an_expand_sinks_below_ops_that_alone_read_it(nodes, ops):
    graph = f"""g (float[N,M] x) => (float[N,M] y) <float half = {{0.5}}, {lists(one=[1])}> {{
        column = ReduceSum(x, one)
        s = Shape(x)
        e = Expand(column, s)
        {nodes}
    }}"""
    assert rewritten(graph, SHAPES) == ["ReduceSum", *ops]


def test_an_expand_stays_above_a_division_that_may_fail():
    graph = f"""g (int64[1] x, int64[1] s) => (int64[?] y) <{lists(six=6)}> {{
        e = Expand(x, s)
        y = Div(six, e)
    }}"""
    assert rewritten(graph, []) == ["Expand", "Div"]


@pytest.mark.parametrize(
    ("test", "bound", "resolves"),
    [
        ("GreaterOrEqual", 0, True),
        ("Greater", -1, True),
        ("Less", 0, True),
        ("LessOrEqual", -1, True),
        ("Greater", 0, False),
        ("LessOrEqual", 0, False),
        ("Equal", 1, False),
        ("Less", -LAST - 1, False),
    ],
)
def test_an_if_resolves_only_where_every_extent_takes_one_branch(test, bound, resolves):
    graph = f"""g (float[N,M] x) => (float[N,M] y) <{lists(bound=bound)}> {{
        s = Shape(x)
        count = ReduceProd<keepdims = 0>(s)
        c = {test}(count, bound)
        y = If(c) <then_branch = a () => (float[N,M] p) {{ p = Neg(x) }},
                   else_branch = b () => (float[N,M] q) {{ q = Exp(x) }}>
    }}"""
    assert ("If" not in rewritten(graph, SHAPES)) == resolves


def test_a_branch_is_rewritten_with_the_shapes_of_what_it_captures():
    graph = f"""g (float[N,M] x) => (float[N,M] y) <{lists(two=2)}> {{
        s = Shape(x)
        captured = Abs(x)
        count = Size(x)
        c = Greater(count, two)
        y = If(c) <then_branch = a () => (float[N,M] p) {{ t = Expand(captured, s) p = Neg(t) }},
                   else_branch = b () => (float[N,M] q) {{ q = Exp(x) }}>
    }}"""
    assert rewritten(graph, SHAPES) == ["Abs", "Size", "Greater", "If"]


@pytest.mark.parametrize(
    "node",
    [
        "q = QuantizeLinear(x, scale) t = DequantizeLinear(q, scale)",
        "t = Dropout(x, scale, yes)",
        "t = CenterCropPad(x, size)",
        't = NegativeLogLikelihoodLoss<reduction = "none">(x, size)',
        "t = HannWindow(five)",
    ],
)
def test_shapes_flow_through_ops_that_onnx_infers(node):
    graph = f"""g (float[2,3] x) => (int64[?] y)
        <float scale = {{0.5}}, bool yes = {{1}}, {lists(size=[1, 2], five=5)}> {{
        {node}
        y = Shape(t)
    }}"""
    assert "Shape" not in rewritten(graph, [(2, 3)])


def test_random_ops_and_quantised_weights_are_neither_folded_nor_merged():
    graph = """g () => (float[2] y) <int8[2] w = {1, 2}, float half = {0.5}, bool yes = {1}> {
        a = RandomUniform<shape = [2]>()
        b = RandomUniform<shape = [2]>()
        c = RandomNormalLike(half)
        d = Dropout(half, half, yes)
        e = DequantizeLinear(w, half)
        y = Sum(a, b, c, d, e)
    }"""
    assert rewritten(graph, []) == op_types(model(graph))
