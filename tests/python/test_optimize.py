"""`halcast optimize` and `halcast.optimize`: options, what passes through, and files."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import RUNNER, assert_same, model, op_types, ramp, text

import halcast

CLUTTER = """g (float[n, 3] x) => (float[n, 3] y, int64[2] s) {
    a = Identity(x)
    b = Neg(a)
    y = Identity(b)
    s = Shape(x)
}"""
WEIGHT = ramp(1000)

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def optimize(proto, **options):
    return onnx.load_from_string(halcast.optimize(proto, **options))


def command(*arguments, **options):
    return subprocess.run(
        [RUNNER, "optimize", *arguments], capture_output=True, text=True, timeout=60, **options
    )


def weighted(weight=WEIGHT):
    """Adds a weight, which comes after an unused one of an odd size."""
    proto = model("g (float[1] x) => (float[?] y) { t = Identity(x) y = Add(t, w) }")
    for name, array in [("unused", np.ones(1025, np.uint8)), ("w", weight)]:
        proto.graph.initializer.append(numpy_helper.from_array(array, name))
    return proto


def save_external(path, location, weight=WEIGHT):
    onnx.save(weighted(weight), path, save_as_external_data=True, location=location)


def assert_weight(path, weight=WEIGHT):
    onnx.checker.check_model(path)
    assert_same(halcast.Session(path).run(None, {"x": np.float32([0])})[0], weight)


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*")}


def test_the_command_prints_a_table_by_op_type():
    Path("in.onnxtxt").write_text(text(CLUTTER))
    done = command("in.onnxtxt", "new/out.onnx", "--dim", "n=2")
    rows = [line.split() for line in done.stdout.splitlines()]
    assert rows[:4] == [
        ["op", "before", "after", "change"],
        ["Identity", "2", "0", "-2"],
        ["Neg", "1", "1"],
        ["Shape", "1", "0", "-1"],
    ]
    assert ["nodes", "4", "1", "-3"] in rows
    assert rows[-1][1:3] == [str(os.path.getsize(f)) for f in ("in.onnxtxt", "new/out.onnx")]


def test_the_command_and_python_take_the_same_options():
    Path("in.onnxtxt").write_text(text(CLUTTER))
    command("--keep", "a", "--skip", "fold_shapes", "--dim", "n=2", "in.onnxtxt", "out.onnx")
    expected = halcast.optimize("in.onnxtxt", keep=["a"], skip="fold_shapes", dims={"n": 2})
    assert Path("out.onnx").read_bytes() == expected != halcast.optimize("in.onnxtxt")


def test_a_fixed_dimension_reaches_the_interface_and_folds():
    result = optimize(model(CLUTTER), dims={"n": 0})
    assert op_types(result) == ["Neg"]
    assert result.graph.output[0].type == helper.make_tensor_type_proto(1, [0, 3])
    assert_same(numpy_helper.to_array(result.graph.initializer[0]), np.int64([0, 3]))


def dims_of(port):
    return [dim.dim_param or dim.dim_value for dim in port.type.tensor_type.shape.dim]


def test_a_shape_fixes_an_input_and_the_names_in_it():
    graph = "g (float[n, ?, w] x, float[n] z) => (int64[2] s) { s = Shape<end = 2>(x) }"
    result = optimize(model(graph), shapes={"x": [2, 5, -1]})
    assert [dims_of(port) for port in result.graph.input] == [[2, 5, "w"], [2]]
    assert numpy_helper.to_array(result.graph.initializer[0]).tolist() == [2, 5]
    Path("in.onnxtxt").write_text(text(graph))
    assert command("in.onnxtxt", "out.onnx", "--shape", "x=2,5,?").returncode == 0
    assert onnx.load("out.onnx") == result


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"x": [2]}, "ranks differ"),
        ({"x": [2, 4]}, "axis 1 is fixed"),
        ({"z": [2]}, 'no input "z"'),
    ],
)
def test_a_shape_that_does_not_fit_is_refused(shapes, message):
    with pytest.raises(halcast.Error, match=message):
        optimize(model(CLUTTER), shapes=shapes)


@pytest.mark.parametrize(("skip", "count"), [([], 1), (["merge_initializers"], 2)])
def test_equal_weights_merge_unless_that_is_skipped(skip, count):
    graph = """g (float[2] x) => (float[2] y) <float[2] a = {3, 4}, float[2] b = {3, 4}> {
        t = Mul(x, a) y = Add(t, b) }"""
    assert len(optimize(model(graph), skip=skip).graph.initializer) == count


def test_a_skipped_pass_does_not_fire():
    assert op_types(optimize(model(CLUTTER), skip=["remove_no_ops"])).count("Identity") == 2


def test_a_kept_value_stays_and_is_no_output():
    result = optimize(model(CLUTTER), keep=["a", "b", "y", "x"])
    onnx.checker.check_model(result, full_check=True)
    assert result.graph.output == model(CLUTTER).graph.output
    result.graph.output.extend(onnx.ValueInfoProto(name=name) for name in "ab")
    a, b = halcast.Session(result).run(["a", "b"], {"x": ramp(2, 3)})
    assert_same(a, ramp(2, 3))
    assert_same(b, -ramp(2, 3))


@pytest.mark.parametrize(("limit", "ops"), [(3999, ["ConstantOfShape"]), (4000, [])])
def test_the_folding_limit_is_in_bytes(limit, ops):
    proto = model("g () => (float[1000] y) <int64[1] s = {1000}> { y = ConstantOfShape(s) }")
    assert op_types(optimize(proto, fold_limit=limit)) == ops


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dims": {"m": 1}}, 'no input has a dimension "m"; choose from "n"'),
        ({"dims": {"n": -1}}, "0 or more"),
        ({"dims": {"n": 1.5}}, "str to int, not float"),
        ({"skip": ["fold"]}, 'no pass "fold"; choose from .*fold_constants'),
        ({"keep": ["c"]}, 'no value "c"'),
        ({"keep": 3}, "`keep` takes names"),
        ({"fold_limit": -1}, "0 or more"),
        ({"output": "."}, "directory"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(halcast.Error, match=message):
        halcast.optimize(model(CLUTTER), **options)


def test_foreign_things_and_annotations_pass_through():
    proto = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 21, "acme" : 3], producer_name: "p", doc_string: "d",
         metadata_props: ["k" : "v"]>
        g (string[n] x) => (complex64[n] y) <seq(float) t, float[n] u> {
            t, u = acme.First<mode = "m">(x, packed, sparse)
            y = acme.Second(t, u)
        }
        <domain: "acme", opset_import: ["" : 21]> Unused (a) => (b) { b = Identity(a) }""")
    graph = proto.graph
    graph.initializer.add(name="packed", data_type=22, dims=[4096], raw_data=os.urandom(2048))
    parts = [numpy_helper.from_array(a, "sparse") for a in (WEIGHT, np.arange(1000))]
    graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [5000]))
    many = [numpy_helper.from_array(WEIGHT)] * 2
    graph.node[1].attribute.append(helper.make_attribute("many", many, doc_string="note"))
    for part in [graph, *graph.node, *graph.input, *graph.initializer, *graph.value_info]:
        part.doc_string = "note"
        part.metadata_props.add(key="k", value="v")
    assert optimize(proto) == proto


def test_calls_of_functions_can_stay():
    proto = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
        g (float x) => (float y) { y = local.F(x) }
        <domain: "local", opset_import: ["" : 21]> F (a) => (b) { b = Neg(a) }""")
    assert op_types(optimize(proto)) == ["Neg"]
    assert optimize(proto, keep_functions=True) == proto


@pytest.mark.parametrize("reason", ["training_info", "opset 99"])
def test_a_graph_that_cannot_be_rewritten_safely_stays(reason):
    proto = weighted()
    if reason == "training_info":
        proto.training_info.add().update_binding.add(key="w", value="y")
    else:
        proto.opset_import[0].version = 99
    with pytest.warns(UserWarning, match=reason):
        assert optimize(proto) == proto


def test_nodes_out_of_order_are_sorted():
    proto = model("""g (bool c, float[2] x) => (float[2] y) {
        y = If(c) <then_branch = t () => (float[2] p) { p = Abs(q) q = Neg(b) },
                   else_branch = e () => (float[2] r) { r = Neg(x) }>
        b = Add(a, x)
        a = Neg(x2)
        x2 = Add(x, x)
    }""")
    onnx.checker.check_model(optimize(proto), full_check=True)
    assert_same(halcast.Session(proto).run(None, {"c": np.array(True), "x": ramp(2)})[0], ramp(2))


@pytest.mark.parametrize("padding", range(4))
def test_weights_fold_at_any_alignment(padding):
    proto = model("g () => (float[1000] y) { y = Neg(w) }")
    proto.producer_name = "p" * padding
    proto.graph.initializer.append(numpy_helper.from_array(WEIGHT, "w"))
    assert_same(numpy_helper.to_array(optimize(proto).graph.initializer[0]), -WEIGHT)


def test_external_data_goes_beside_the_output():
    save_external("in.onnx", "weights")
    assert halcast.optimize("in.onnx", Path("out/new.onnx")) is None
    assert sorted(os.listdir("out")) == ["new.onnx", "new.onnx.data"]
    assert os.path.getsize("out/new.onnx.data") == WEIGHT.nbytes
    assert_weight("out/new.onnx")
    assert_weight("in.onnx")
    assert_same(numpy_helper.to_array(optimize("in.onnx").graph.initializer[0]), WEIGHT)


def test_a_model_is_replaced_in_place_and_its_old_data_stays():
    save_external("m.onnx", "m.onnx.data")
    Path("copy.onnx").write_bytes(Path("m.onnx").read_bytes())
    for name in files():
        os.chmod(name, 0o640)
    assert "m.onnx.data is no longer used" in command("m.onnx", "m.onnx").stdout
    for _ in range(2):
        assert "no longer used" not in command("m.onnx", "m.onnx").stdout
        modes = {name: os.stat(name).st_mode & 0o777 for name in files()}
        assert modes == dict.fromkeys(
            ["m.onnx", "copy.onnx", "m.onnx.data", "m.onnx.2.data"], 0o640
        )
        assert_weight("m.onnx")
        assert_weight("copy.onnx")
    save_external("other.onnx", "other", WEIGHT + 1)
    assert "m.onnx.2.data is no longer used" in command("other.onnx", "m.onnx").stdout
    assert_weight("m.onnx", WEIGHT + 1)


def test_the_result_does_not_replace_the_weights():
    save_external("m.onnx", "weights")
    with pytest.raises(halcast.InvalidError, match="holds the model's weights"):
        halcast.optimize("m.onnx", "weights")
    assert_weight("m.onnx")


@pytest.mark.parametrize("output_shares_it", [False, True])
def test_the_data_of_the_input_is_not_overwritten(output_shares_it):
    save_external("in.onnx", "out.onnx.data")
    if output_shares_it:
        Path("out.onnx").write_bytes(Path("in.onnx").read_bytes())
    assert "out.onnx.2.data" in command("in.onnx", "out.onnx").stdout
    assert_weight("in.onnx")
    assert_weight("out.onnx")


@pytest.mark.parametrize("external", [False, True])
def test_a_failed_write_changes_nothing(external):
    onnx.save(weighted(), "m.onnx", save_as_external_data=external, location="m.onnx.data")
    before = files()
    done = command(
        "m.onnx", "m.onnx", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))
    )
    assert (done.returncode, "cannot write" in done.stderr) == (1, True)
    assert files() == before


def test_only_a_regular_file_is_replaced():
    os.mkfifo("pipe")
    with pytest.raises(halcast.Error, match="not a regular file"):
        halcast.optimize(model(CLUTTER), "pipe")


def test_a_hugging_face_snapshot_loads():
    save_external("model.onnx", "model.onnx_data")
    snapshot = Path("snapshots/abc")
    snapshot.mkdir(parents=True)
    os.mkdir("blobs")
    for name, blob in [("model.onnx", "1f"), ("model.onnx_data", "2e")]:
        os.rename(name, f"blobs/{blob}")
        (snapshot / name).symlink_to(f"../../blobs/{blob}")
    halcast.optimize(snapshot / "model.onnx", "out.onnx")
    assert_weight("out.onnx")
    assert_same(halcast.Session(snapshot / "model.onnx").run(None, {"x": ramp(1)})[0], WEIGHT)

    os.rename("blobs/2e", "secret")
    os.symlink("../secret", "blobs/2e")
    with pytest.raises(halcast.Error, match="outside the model's folder"):
        halcast.optimize(snapshot / "model.onnx")


@pytest.mark.parametrize("external", [False, True])
def test_weights_are_not_copied_on_their_way_to_a_file(external):
    weight = np.ones(16 << 20, np.float32)
    onnx.save(weighted(weight), "m.onnx", save_as_external_data=external, location="weights")
    room = (weight.nbytes // 2,) * 2  # Mapped files do not count as data.
    done = command(
        "m.onnx", "out.onnx", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, room)
    )
    assert done.returncode == 0, done.stderr
    assert_weight("out.onnx", weight)
