"""`halcast compile`: its libraries, linked by a C compiler and held against a Session."""

import ctypes
import itertools
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from support import BUILD, ROOT, RUNNER

import halcast

EXAMPLE = ROOT / "examples/standalone/best_match.c"
MATCHES = "0 -> 0 (1)\n1 -> 1 (0.25)\n2 -> 0 (0.5)\n"
# That of a Session, since those with and without FMA round differently.
ONE_ISA = re.search(r"sse41|avx2|avx512|neon", subprocess.getoutput(f"{RUNNER} info"))[0]
STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
SYSTEM = ["-lstdc++", "-lm", "-pthread"]
INVALID, SHAPE, VALUE = 1, 2, 4

HEADER = '<ir_version: 10, opset_import: ["" : 21]>\n'
MIXED = """g (float[n, m] table, int32[k] ids, float[m] scale, uint8[a, b] mask)
    => (float[k, m] soft, float[m] mean, float[?, ?] picked)
    <int64[1] rows = {0}, float half = {0.5}, int64 two = {2}> {
  found = Gather (table, ids)
  scaled = Mul (found, scale)
  shifted = Sub (scaled, half)
  soft = Softmax (shifted)
  mean = ReduceMean <keepdims = 0> (table, rows)
  weights = Cast <to = 1> (mask)
  count = Size (ids)
  few = Less (count, two)
  picked = If (few) <
    then_branch = t () => (float[b, a] flipped) { flipped = Transpose (weights) },
    else_branch = e () => (float[a, b] y) { root = Sqrt (weights) y = Max (root, half) }>
}"""


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def compile_model(model, folder, *arguments, target=ONE_ISA, **options):
    command = [RUNNER, "compile", model, "-o", folder, "--target", target]
    return run(*command, *arguments, **options)


def write_model(folder, text):
    path = folder / "g.onnxtxt"
    path.write_text(HEADER + text)
    return path


def struct(fields):
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


class Compiled:
    """A library named g, whose inputs and outputs have these ranks."""

    def __init__(self, folder, input_ranks, output_ranks):
        whole = ["-Wl,--whole-archive", folder / "libhalcast_g.a", "-Wl,--no-whole-archive"]
        run("cc", "-shared", *whole, *SYSTEM, "-o", folder / "g.so")
        self.library = ctypes.CDLL(folder / "g.so")
        self.library.g_error.restype = ctypes.c_char_p
        counts = [(name, ctypes.c_size_t) for name in ("capacity", "size", "rank")]
        self.Inputs, self.Outputs = (
            struct(
                [
                    (f"t{at}", struct([("data", ctypes.c_void_p), *more, ("shape", shape)]))
                    for at, shape in enumerate(ctypes.c_int64 * rank for rank in ranks)
                ]
            )
            for ranks, more in ((input_ranks, []), (output_ranks, counts))
        )

    def __call__(self, *arrays, threads=1, short_by=0):
        """Gives the float32 outputs, or the status and the message."""
        inputs, outputs = self.Inputs(*((a.ctypes.data, a.shape) for a in arrays)), self.Outputs()
        pointers = ctypes.byref(inputs), ctypes.byref(outputs)
        results = []
        if (status := self.library.g_shapes(*pointers)) == 0:
            for name, _ in outputs._fields_:
                output = getattr(outputs, name)
                results.append(np.empty(output.shape[: output.rank], np.float32))
                assert output.size == results[-1].size
                output.data, output.capacity = results[-1].ctypes.data, output.size - short_by
            status = self.library.g_run(*pointers, threads)
        return (status, self.library.g_error().decode()) if status else results


@pytest.fixture(scope="module")
def box_iou(tmp_path_factory):
    folder = tmp_path_factory.mktemp("box iou é")
    compile_model(ROOT / "examples/box_iou.onnxtxt", folder)
    return folder


@pytest.fixture(scope="module")
def mixed_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    compile_model(write_model(folder, MIXED), folder)
    return folder


@pytest.fixture(scope="module")
def mixed(mixed_folder):
    return Compiled(mixed_folder, [2, 1, 1, 2], [2, 1, 2])


def mixed_feeds(n, m, k):
    random = np.random.default_rng([n, m, k])
    return {
        "table": random.standard_normal((n, m), np.float32),
        "ids": random.integers(-n, max(n, 1), k if n else 0, np.int32),
        "scale": random.standard_normal(m, np.float32),
        "mask": random.integers(0, 256, (n, m), np.uint8),
    }


def assert_same_bits(results, expected):
    assert isinstance(results, list), results
    for result, wanted in zip(results, expected, strict=True):
        assert result.shape == wanted.shape
        assert np.array_equal(np.isnan(result), np.isnan(wanted))
        assert result[~np.isnan(result)].tobytes() == wanted[~np.isnan(wanted)].tobytes()


def test_the_example_is_small_and_needs_only_the_system(box_iou, tmp_path):
    program = tmp_path / "best_match"
    library = box_iou / "libhalcast_box_iou.a"
    run("cc", *STRICT, "-s", EXAMPLE, "-I", box_iou, library, *SYSTEM, "-o", program)
    assert run(program) == MATCHES
    assert program.stat().st_size < 500_000
    needed = re.findall(r"NEEDED.*\[(\w[\w+]*)", run("readelf", "--dynamic", program))
    assert set(needed) <= {"libstdc++", "libm", "libgcc_s", "libc", "libpthread", "ld"}
    symbols = run("nm", "--extern-only", "--defined-only", "--just-symbols", library).split()
    assert symbols == ["box_iou_error", "box_iou_run", "box_iou_shapes"]


def test_any_shape_gives_the_bits_of_a_session(mixed, mixed_folder):
    session = halcast.Session(mixed_folder / "g.onnxtxt")
    shapes = [*itertools.product([0, 1, 2, 3, 4, 5, 17, 64, 131], repeat=3)]
    for shape in [*shapes, (2, 70_001, 3), (70_001, 2, 1), (5000, 3, 9000), (700, 900, 800)]:
        feeds = mixed_feeds(*shape)
        assert_same_bits(mixed(*feeds.values(), threads=2), session.run(None, feeds))


def test_threads_share_a_model(mixed):
    feeds = [mixed_feeds(7 + at % 9, 33, at).values() for at in range(200)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda arrays: mixed(*arrays), feeds))
    for result, arrays in zip(results, feeds, strict=True):
        assert_same_bits(result, mixed(*arrays))


def test_bad_calls_get_a_status_and_a_message(mixed):
    table, ids, scale, mask = mixed_feeds(5, 6, 3).values()
    for (status, message), expected, pattern in [
        (mixed(table, np.int32([0, 5]), scale, mask), VALUE, "Gather.*5"),
        (mixed(table, ids, scale[:4], mask), SHAPE, r"Mul.*\[3,6\].*\[4\]"),
        (mixed(table, ids, scale, mask, short_by=1), INVALID, '"soft".*room for 17'),
        (mixed(table, ids, scale, mask, threads=-1), INVALID, "threads is -1"),
    ]:
        assert status == expected
        assert re.search(pattern, message)
    assert mixed.library.g_run(None, None, 1) == INVALID


def test_two_models_link_beside_halcast_through_cmake(box_iou, mixed_folder, tmp_path):
    (tmp_path / "main.c").write_text("""
        #include "halcast/halcast.h"
        #include "halcast_box_iou.h"
        #include "halcast_g.h"
        int main(void) {
          g_inputs in = {{0, {5, 6}}, {0, {3}}, {0, {6}}, {0, {1, 1}}};
          g_outputs out;
          return box_iou_run(0, 0, 1) != box_iou_ERROR_INVALID || g_shapes(&in, &out) != g_OK ||
                 out.out_soft.size != 18 || !*box_iou_error() || *g_error() ||
                 *halcast_last_error();
        }""")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.20)
        project(both C)
        include("{box_iou}/halcast_box_iou.cmake")
        include("{mixed_folder}/halcast_g.cmake")
        add_executable(both main.c)
        target_include_directories(both PRIVATE "{ROOT}/include")
        target_link_libraries(both "{BUILD}/runtime/libhalcast_kernels.a"
                              halcast_model::box_iou halcast_model::g)""")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    run("cmake", "--build", tmp_path / "build")
    run(tmp_path / "build/both")


def test_names_stay_out_of_the_code(tmp_path):
    names = ["*/\n#error injected", "int", "a.b", "a/b", "a_b_2", "é", "@$\\"]
    info = [onnx.helper.make_tensor_value_info(name, 1, [names[0]]) for name in names]
    nodes = [onnx.helper.make_node("Sum", names[:-1], names[-1:], name='");')]
    model = onnx.helper.make_model(onnx.helper.make_graph(nodes, "*/", info[:-1], info[-1:]))
    path = tmp_path / "3 $(x); 'y'.onnx"
    onnx.save(model, path)
    compile_model(path, tmp_path / "out")
    header = tmp_path / "out/halcast_model_3_x_y.h"
    run("cc", *STRICT, "-fsyntax-only", header)
    members = re.findall(r"\]; \} (\w+);", header.read_text())
    assert members[:5] == ["in_error_injected", "in_int", "in_a_b", "in_a_b_2", "in_a_b_2_2"]
    assert members[5:] == ["in_unnamed", "out_unnamed"]


def test_an_input_that_holds_a_shape_needs_a_typical_one(tmp_path):
    text = """g (float[202] x, int64[2] to) => (float[?, ?] y)
              { s = Neg (x) y = Reshape <allowzero = 1> (s, to) }"""
    model = write_model(tmp_path, text)
    assert "-i NAME=FILE" in compile_model(model, tmp_path / "out", status=1)
    assert not (tmp_path / "out").exists()
    np.save(tmp_path / "to.npy", [2, 101])
    compile_model(model, tmp_path, "-i", f"to={tmp_path}/to.npy")
    x = np.arange(202, dtype=np.float32)
    assert_same_bits(Compiled(tmp_path, [1, 1], [2])(x, np.int64([101, -1])), [-x.reshape(101, 2)])


def test_inputs_may_decide_a_shape(tmp_path):
    text = """g (float[5] x, int64[1] start, int64[1] end) => (float[1] y)
              { part = Slice (x, start, end) e = Abs (part) y = ReduceMean (e) }"""
    compile_model(write_model(tmp_path, text), tmp_path)
    model, x = Compiled(tmp_path, [1, 1, 1], [1]), np.float32([-3, 6, -9, 12, 15])
    for start, end in itertools.combinations(range(6), 2):
        assert model(x, np.int64([start]), np.int64([end]))[0] == abs(x[start:end]).mean()


@pytest.mark.parametrize(
    ("dtype", "nodes"),
    [
        ("f4", "rows = Reshape (x, by_77) y = ReduceSum <keepdims = 0> (rows, last)"),
        ("f4", "at = ArgMax (x) y = Cast <to = 1> (at)"),
        ("f4", "n = Size (x) r = Range (one, n, one) y = Cast <to = 1> (r)"),
        ("i8", "m = ReduceMean (x) y = Cast <to = 1> (m)"),
        ("f2", "s = Mul (x, x) both = Concat <axis = 0> (s, x) y = Cast <to = 1> (both)"),
    ],
    ids=["divisible", "long_rows", "range", "long_mean", "held_halves"],
)
def test_no_extent_lacks_a_kernel(tmp_path, dtype, nodes):
    name = {"f4": "float", "f2": "float16", "i8": "int64"}[dtype]
    constants = "int64[2] by_77 = {-1, 77}, int64[1] last = {1}, int64 one = {1}"
    path = write_model(tmp_path, f"g ({name}[n] x) => (float[?] y) <{constants}> {{ {nodes} }}")
    compile_model(path, tmp_path)
    library, session = Compiled(tmp_path, [1], [1]), halcast.Session(path)
    for count in [77, 154, 77 * 61, 77 * 9001, *([1, 2, 4097] * ("77" not in nodes))]:
        x = np.random.default_rng(count).uniform(-99, 99, count).astype(dtype)
        assert_same_bits(library(x, threads=2), session.run(None, {"x": x}))


def test_a_missing_compiler_is_named_and_nothing_is_written(tmp_path):
    model = write_model(tmp_path, "g (double[n] x) => (double[n] y) { y = Neg (x) }")
    environment = os.environ | {"HALCAST_CXX": str(tmp_path / "absent")}
    assert "install g++" in compile_model(model, tmp_path / "out", status=1, env=environment)
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif("HALCAST_TEST_ARM" not in os.environ, reason="`scripts/test arm` runs it")
def test_the_example_runs_on_arm(tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(BUILD / "cache")}
    compile_model(ROOT / "examples/box_iou.onnxtxt", tmp_path, target="aarch64", env=environment)
    program = tmp_path / "best_match"
    arguments = [EXAMPLE, "-I", tmp_path, tmp_path / "libhalcast_box_iou.a", *SYSTEM]
    run("aarch64-linux-gnu-gcc", *STRICT, "-s", *arguments, "-o", program)
    emulator = ["qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"]
    assert run(*emulator, program) == MATCHES
    assert program.stat().st_size < 500_000
