"""The other rewrites, and what an optimised model keeps."""

import numpy as np
import onnx
import pytest
from support import check, model, op_types, optimized, ramp, run

import halcast


def test_dead_and_repeated_nodes_go():
    graph = """g (float[2] x) => (float[2] y) {
        unused = Exp(x)
        a = LeakyRelu<alpha = 0.5>(x)
        b = LeakyRelu<alpha = 0.5>(x)
        c = LeakyRelu<alpha = 0.25>(x)
        y = Sum(a, b, c)
    }"""
    ops = ["LeakyRelu", "LeakyRelu", "Sum"]
    check(graph, {"x": np.float32([-4, 1])}, [np.float32([-5, 3])], ops=ops)


@pytest.mark.parametrize(
    ("op", "constant", "goes"),
    [
        ("Mul", 1.0, True),
        ("Div", 1.0, True),
        ("Sub", 0.0, True),
        ("Add", -0.0, True),
        ("Add", 0.0, False),
        ("Sub", -0.0, False),
        ("Add", 1e-12, False),
    ],
)
def test_a_neutral_operand_goes_only_if_every_bit_stays(op, constant, goes):
    x = np.float32([0.0, -0.0, 3, np.nan])
    oracle = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}[op]
    graph = f"""g (float[4] x) => (float[4] y) <float k = {{{constant}}}> {{
        t = {op}(x, k)
        y = Neg(t)
    }}"""
    check(graph, {"x": x}, [-oracle(x, np.float32(constant))], ops=["Neg"] if goes else [op, "Neg"])


@pytest.mark.parametrize(
    ("nodes", "ops", "oracle"),
    [
        ("u = Transpose(x) t = Transpose(u)", [], lambda x: x),
        ("u = Unsqueeze(x, zero) t = Squeeze(u, zero)", [], lambda x: x),
        ("u = Cast<to = 11>(x) t = CastLike(u, x)", [], lambda x: x),
        ("t = Slice(x, zero, last)", [], lambda x: x),
        ("s = Shape(x) t = Reshape(x, s)", [], lambda x: x),
        ("t = Slice(x, last, first, zero, back)", ["Slice"], lambda x: x[::-1]),
        ("u = Cast<to = 6>(x) t = Cast<to = 1>(u)", ["Cast", "Cast"], np.trunc),
        ("u = Unsqueeze(x, zero) t = Flatten<axis = 2>(u)", [], lambda x: x),
    ],
)
@pytest.mark.parametrize("rows", [0, 1, 3])
def test_steps_that_undo_each_other_go(nodes, ops, oracle, rows):
    graph = f"""g (float[N,4] x) => (float[?,?] y)
        <int64[1] zero = {{0}}, int64[1] back = {{-1}}, int64[1] last = {{{2**63 - 1}}},
         int64[1] first = {{{-(2**63)}}}> {{
        {nodes}
        y = Neg(t)
    }}"""
    x = ramp(rows, 4) / 2
    check(graph, {"x": x}, [-oracle(x)], ops=[*ops, "Neg"])


@pytest.mark.parametrize("shape", [(2, 3, 8), (0, 3, 8), (2, 0, 8)])
def test_a_target_made_of_the_inputs_own_dimensions_becomes_constant(shape):
    graph = """g (float[B,S,8] x) => (float[B,S,2,4] y) <int64[2] heads = {2, 4}> {
        outer = Shape<end = 2>(x)
        target = Concat<axis = 0>(outer, heads)
        y = Reshape(x, target)
    }"""
    check(graph, {"x": ramp(*shape)}, [ramp(*shape[:2], 2, 4)], ops=["Reshape"])


def test_a_reshape_that_may_fail_is_not_merged_away():
    graph = """g (float[N] x) => (float[?] y) <int64[2] pairs = {-1, 2}, int64[1] flat = {-1}> {
        t = Reshape(x, pairs)
        y = Reshape(t, flat)
    }"""
    with pytest.raises(halcast.Error, match=r'"t" \(Reshape\)'):
        run(graph, x=ramp(5))


def test_a_constant_if_becomes_its_branch():
    graph = """g (float[N,3] x) => (float[N,3] y) <int64[1] three = {3}> {
        width = Shape<start = 1>(x)
        pick = Equal(width, three)
        y = If(pick) <
            then_branch = yes () => (float[N,3] a) { a = Neg(x) },
            else_branch = no () => (float[N,3] b) { b = Exp(x) }
        >
    }"""
    check(graph, {"x": ramp(2, 3)}, [-ramp(2, 3)], ops=["Neg"])


@pytest.mark.parametrize("pick", [True, False])
def test_branches_share_with_the_outer_graph_but_not_with_each_other(pick):
    graph = """g (bool pick, float[2] x) => (float[2] y, float[2] z, float[2] outer) {
        outer = Neg(x)
        y, z = If(pick) <
            then_branch = yes () => (float[2] a, float[2] b) { a = Neg(x) b = Abs(x) },
            else_branch = no () => (float[2] c, float[2] d) { c = Abs(x) d = Abs(x) }
        >
    }"""
    x = np.float32([1, -2])
    check(graph, {"pick": np.array(pick), "x": x}, [-x if pick else abs(x), abs(x), -x])


def test_shapes_flow_through_ops_that_halcast_cannot_run():
    graph = """g (float[N,3] a, float[3,5] b) => (float[N,5] y) <float[5] row = {1,2,3,4,5}> {
        product = MatMul(a, b)
        shape = Shape(product)
        big = Expand(row, shape)
        y = Add(product, big)
    }"""
    assert op_types(optimized(model(graph))) == ["MatMul", "Add"]


def test_a_loop_body_is_simplified_and_keeps_what_it_captures():
    graph = """g (int64 count, float[2] x) => (float[2] y) <float k = {2}> {
        captured = Neg(x)
        y = Loop(count, "", x) <body = b (int64 i, bool go, float[2] v) => (bool on, float[2] w) {
            on = Identity(go)
            four = Mul(k, k)
            w = Sum(v, four, captured)
        }>
    }"""
    result = optimized(model(graph))
    assert op_types(result) == ["Neg", "Loop"]
    assert [node.op_type for node in result.graph.node[1].attribute[0].g.node] == [
        "Sum",
        "Identity",
    ]


def test_what_halcast_does_not_know_passes_through():
    proto = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 21, "acme" : 3], producer_name: "me",
         metadata_props: ["key" : "value"]>
        g (string[N] words, seq(float[2]) list) => (float[N,?] y) <string[2] known = {"a", "b"}> {
            [lookup] y = acme.Lookup<modes = ["x", "y"], scale = 0.5>(words, "", list, known)
        }""")
    proto.graph.node[0].doc_string = "a note"
    proto.graph.input[0].type.denotation = "TEXT"
    proto.graph.node[0].attribute.append(
        onnx.helper.make_attribute("table", onnx.helper.make_tensor("", 22, [2], b"\x21", raw=True))
    )
    result = optimized(proto)
    assert result.graph.node[0].domain == "acme"
    assert result == proto


def test_a_long_chain_needs_no_deep_stack():
    nodes = "\n".join(f"v{at + 1} = Neg(v{at})" for at in range(30000))
    result = optimized(model(f"g (float[2] v0) => (float[2] v30000) {{ {nodes} }}"))
    assert len(result.graph.node) == 30000


def test_quantize_and_dequantize_are_neither_merged_nor_folded():
    pair = "q{0} = QuantizeLinear({1}, scale) d{0} = DequantizeLinear(q{0}, scale) "
    pairs = "".join(pair.format(at, source) for at, source in enumerate("xxw"))
    proto = model(f"""g (float[2] x) => (float[2] y)
        <float scale = {{0.5}}, float[2] w = {{1, 2}}> {{ {pairs} y = Sum(d0, d1, d2) }}""")
    assert op_types(optimized(proto)) == op_types(proto)


def test_a_declared_type_stays_with_its_own_value_of_that_name():
    proto = model("""g (float[2] x, bool c) => (float[2] y) { y = If(c) <
        then_branch = a () => (float[2] p) <int32[2] t> { t = Cast<to = 6>(x) p = Cast<to = 1>(t) },
        else_branch = b () => (float[2] q) <float[2] t> { t = Exp(x) q = Sin(t) }> }""")
    for branch in optimized(proto).graph.node[0].attribute:
        want = onnx.TensorProto.INT32 if branch.name == "then_branch" else onnx.TensorProto.FLOAT
        assert {info.type.tensor_type.elem_type for info in branch.g.value_info} == {want}


def test_a_sequence_gets_no_identity_where_the_opset_has_none():
    graph = """g (seq(float[2]) s, int64 n) => (seq(float[2]) t) { t = Loop(n, , s) <body =
        b (int64 i, bool c, seq(float[2]) q) => (bool d, seq(float[2]) q) { d = Not(c) }> }"""
    assert op_types(optimized(model(graph, opset=13))) == ["Loop"]
