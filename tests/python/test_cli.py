"""The `halcast` executable, driven as a user would."""

import io
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import onnx.parser
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import ROOT, RUNNER

HEADER = '<ir_version: 10, opset_import: ["" : 21]>\n'
ONNX_NAMES = {"float32": "float", "float64": "double"}
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64"]
NEGATE = "(float[n] x) => (float[n] y) { y = Neg (x) }"
ADD = "(float[n, 2] a, float[n, 2] b) => (float[n, 2] y) { y = Add (a, b) }"

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def halcast(*arguments, status=0, **options):
    """Gives standard output on success, and else standard error."""
    done = subprocess.run([RUNNER, *arguments], capture_output=True, timeout=60, **options)
    out, err = done.stdout.decode(), done.stderr.decode(errors="replace")
    assert done.returncode == status, err
    assert (out if status else err) == ""
    return err if status else out


def model(text, path="model.onnxtxt"):
    Path(path).write_text(f"{HEADER}g {text}")
    return path


def identity(dtype, shape="[]"):
    """A model whose input has any rank, unless `shape` says otherwise."""
    name = ONNX_NAMES.get(dtype, dtype)
    return model(f"({name}{shape} x) => ({name}{shape} y) {{ y = Identity (x) }}")


def feeds(**arrays):
    for name, array in arrays.items():
        np.save(name, array)
    return [word for name in arrays for word in ("-i", f"{name}={name}.npy")]


def results(*arguments, **options):
    halcast("run", *arguments, "-o", "out", **options)
    return {path.stem: np.load(path) for path in Path("out").iterdir()}


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def npy_with_header(header, data=b""):
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + data


def through_file(content, dtype):
    Path("x.npy").write_bytes(content)
    return results(identity(dtype), "-i", "x=x.npy")["y"]


def counting_outputs(names):
    """A model whose i-th output holds i."""
    nodes = [
        onnx.helper.make_node("Constant", [], [name], value_int=at) for at, name in enumerate(names)
    ]
    outputs = [onnx.helper.make_tensor_value_info(n, onnx.TensorProto.INT64, []) for n in names]
    graph = onnx.helper.make_graph(nodes, "g", [], outputs)
    opsets = [onnx.helper.make_opsetid("", 21)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opsets), "model.onnx")
    return "model.onnx"


class TestExamples:
    def test_normalize_image(self):
        photo = np.random.default_rng(0).integers(0, 256, (2, 5, 7, 3), np.uint8)
        got = results(ROOT / "examples/normalize_image.onnxtxt", *feeds(photo=photo))["pixels"]
        mean, deviation = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        expected = (photo / np.float32(255) - mean) / deviation
        assert_array_equal(got, expected.transpose(0, 3, 1, 2), strict=True)

    def test_attention_mask(self):
        is_token = np.array([[True, True, False]])
        got = results(ROOT / "examples/attention_mask.onnxtxt", *feeds(is_token=is_token))["bias"]
        no = np.finfo(np.float32).min
        assert_array_equal(got, [[[[0, no, no], [0, 0, no], [0, 0, no]]]])

    def test_box_iou(self):
        found = np.float32([[0, 0, 2, 2], [5, 5, 1, 1]])
        truth = np.float32([[0, 0, 2, 2], [1, 1, 2, 2], [0, 0, 8, 8]])
        got = results(ROOT / "examples/box_iou.onnxtxt", *feeds(found=found, truth=truth))["iou"]
        assert_allclose(got, [[1, 1 / 7, 1 / 16], [0, 0, 1 / 64]], rtol=1e-7)

    @pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.onnxtxt")), ids=lambda p: p.stem)
    def test_runs_on_random_inputs(self, path):
        assert re.match(r"\w+: float32\[4,.*\n  \[0", halcast("run", path, "--random"))


class TestInputFiles:
    @pytest.mark.parametrize("dtype", DTYPES)
    @pytest.mark.parametrize("order", "<>")
    def test_every_dtype_in_either_byte_order(self, dtype, order):
        x = np.arange(-3, 3).astype(dtype).reshape(2, 3)
        got = through_file(npy_bytes(x.astype(x.dtype.newbyteorder(order))), dtype)
        assert_array_equal(got, x, strict=True)

    def test_bfloat16_as_ml_dtypes_saves_it(self):
        x = np.array([1.5, -2, 3e38], ml_dtypes.bfloat16)
        assert_array_equal(through_file(npy_bytes(x), "bfloat16").view(x.dtype), x)

    @pytest.mark.parametrize("version", [1, 2, 3])
    def test_every_header_version(self, version):
        x = np.float32([1, 2])
        assert_array_equal(through_file(npy_bytes(x, (version, 0)), "float32"), x)

    @pytest.mark.parametrize("dtype", ["<f4", ">f4", "<i2"])
    def test_fortran_order(self, dtype):
        x = np.arange(24).reshape(2, 3, 4)
        assert_array_equal(through_file(npy_bytes(np.asfortranarray(x, dtype)), "float32"), x)

    @pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,) * 32])
    def test_extreme_shapes(self, shape):
        x = np.full(shape, 7, np.float32)
        assert_array_equal(through_file(npy_bytes(x), "float32"), x, strict=True)

    def test_header_from_another_writer_with_unaligned_data(self):
        header = '{"shape":(2L,),"fortran_order":False,"descr":"<f8"}'
        content = npy_with_header(header, np.float64([1, 2]).tobytes())
        assert_array_equal(through_file(content, "float64"), [1, 2])

    @pytest.mark.parametrize(
        ("content", "message"),
        [
            (b"", "not a .npy file"),
            (b"1,2,3\n", "not a .npy file"),
            (b"\x93NUMPY\4\0", "version 4"),
            (npy_bytes(np.float32([1, 2]))[:40], "the header takes 118 bytes, but 30 are left"),
            (npy_bytes(np.float32([1, 2]))[:-1], "float32[2] takes 8 bytes, but 7 are left"),
            (npy_bytes(np.complex64([1])), "'<c8'"),
            (npy_bytes(np.array([None])), "'|O'"),
            (npy_bytes(np.zeros(1, "f4,f4")), "structured"),
            (npy_with_header("{'descr': '<f4'}"), "lacks"),
            (npy_with_header("{'descr"), "closing quote"),
            (npy_with_header("{'shape': (99999999999999999999,)}"), "an extent"),
            (npy_with_header("{'descr':'<f4','fortran_order':False,'shape':(-1,)}"), "[-1]"),
            (
                npy_with_header(f"{{'descr':'<f4','fortran_order':True,'shape':({2**62},4)}}"),
                str(2**62),
            ),
        ],
        ids=lambda value: value if isinstance(value, str) else "",
    )
    def test_broken_file_is_named_with_its_fault(self, content, message):
        Path("x.npy").write_bytes(content)
        error = halcast("run", model(NEGATE), "-i", "x=x.npy", status=1)
        assert 'input "x": "x.npy"' in error
        assert message in error

    @pytest.mark.parametrize("name", ["x.pb", "X.PB"])
    def test_tensor_proto(self, name):
        onnx.save_tensor(onnx.numpy_helper.from_array(np.float32([1, 2])), name)
        assert_array_equal(results(model(NEGATE), "-i", f"x={name}")["y"], [-1, -2])

    def test_pipe(self):
        got = results(model(NEGATE), "-i", "x=/dev/stdin", input=npy_bytes(np.float32([1, 2])))
        assert_array_equal(got["y"], [-1, -2])

    def test_paths_with_spaces_accents_and_equals_signs(self):
        Path("é = 1.NPY").write_bytes(npy_bytes(np.float32([1])))
        Path("mon modèle.ONNX").write_bytes(
            onnx.parser.parse_model(f"{HEADER}g {NEGATE}").SerializeToString()
        )
        halcast("run", "-i", "x=é = 1.NPY", "mon modèle.ONNX", "-o", "à part/ici")
        assert np.load("à part/ici/y.npy") == [-1]

    def test_text_model_as_windows_saves_it(self):
        text = f"# Négation\n{HEADER}g {NEGATE}\n"
        Path("m.txt").write_text(text, encoding="utf-8-sig", newline="\r\n")
        assert results("m.txt", *feeds(x=np.float32([1])))["y"] == [-1]

    def test_dtype_that_converts_without_loss_is_accepted(self):
        got = results(identity("int64"), *feeds(x=np.int32([-5])))["y"]
        assert_array_equal(got, np.int64([-5]), strict=True)

    def test_any_other_dtype_needs_cast(self):
        arguments = [model(NEGATE), *feeds(x=np.float64([0.1]))]
        assert re.search('"x".*float32.*float64.*--cast', halcast("run", *arguments, status=1))
        assert_array_equal(results(*arguments, "--cast")["y"], np.float32([-0.1]), strict=True)

    def test_feed_replaces_a_default(self):
        path = model("(float[1] x) => (float[1] y) <float[1] x = {3}> { y = Neg (x) }")
        assert results(path, "--random")["y"] == [-3]
        assert results(path, *feeds(x=np.float32([4])))["y"] == [-4]


class TestRandomInputs:
    def test_dimensions_come_from_dim_from_files_or_else_are_4(self):
        assert results(model(ADD), "--random")["y"].shape == (4, 2)
        assert results(model(ADD), "--random", "--dim", "n=0")["y"].shape == (0, 2)
        assert results(model(ADD), "--random", *feeds(b=np.ones((7, 2), "f4")))["y"].shape == (7, 2)

    def test_seed_decides_the_values(self):
        a, b, c = (halcast("run", model(NEGATE), "--random", "--seed", seed) for seed in "112")
        assert a == b != c

    @pytest.mark.parametrize("dtype", DTYPES)
    def test_values_vary_within_their_range(self, dtype):
        y = results(identity(dtype, "[500]"), "--random")["y"]
        assert y.dtype == dtype
        assert 0 <= y.min() < y.max() <= (99 if dtype in INTEGERS else 1)

    def test_indices_cover_their_axis(self):
        path = model("""(int32[5000] i, float[2, n] table) => (float[2, 5000] y, int64[5000] k) {
            k = Cast <to = 7> (i)
            y = Gather <axis = -1> (table, k)
        }""")
        assert set(results(path, "--random", "--dim", "n=150")["k"]) == set(range(150))

    def test_indices_into_several_axes_fit_each(self):
        path = model("""(int64[500, 2] i, float[9, 3, 1] table) => (float[500, 1] y, int64[] k) {
            k = Identity (i)
            y = GatherND (table, i)
        }""")
        assert set(results(path, "--random")["k"].flat) == {0, 1, 2}

    def test_computed_indices_are_valid(self):
        path = model("""(int64[99] i, int64[99] j) => (float[99] y) <float[2] table = {5, 6}> {
            k = Add (i, j)
            y = Gather (table, k)
        }""")
        assert set(results(path, "--random")["y"]) <= {5, 6}

    @pytest.mark.parametrize("op", ["Div", "Mod"])
    def test_divisors_are_not_zero(self, op):
        path = model(f"(int32[n] a, int32[n] b) => (int32[n] y) {{ y = {op} (a, b) }}")
        assert results(path, "--random", "--dim", "n=5000")["y"].shape == (5000,)


class TestOutputs:
    def test_small_results_are_printed_whole(self):
        path = model("""() => (int8[2, 2] a, float b, bool[2] c, float[0] d, float16[1] e)
            <int8[2, 2] a = {-128, 1, 2, 30}, float b = {0.1}, bool[2] c = {1, 0}, float[0] d = {},
             float[1] wide = {1.5}> { e = Cast <to = 10> (wide) }""")
        assert halcast("run", path).splitlines() == [
            *["a: int8[2,2]", "  [0]  -128   1", "  [1]     2  30"],
            *["b: float32[]", "  0.1"],
            *["c: bool[2]", "  true  false"],
            "d: float32[0]",
            *["e: float16[1]", "  1.5"],
        ]

    def test_large_results_are_printed_by_their_edges(self):
        text = halcast("run", identity("int64"), *feeds(x=np.arange(10000).reshape(10, 10, 100)))
        lines = [" ".join(line.split()) for line in text.splitlines()]
        assert len(lines) == 16
        assert lines[1] == "[0,0] 0 1 2 ... 97 98 99"
        assert lines[8] == "..."
        assert lines[-1] == "[9,9] 9900 9901 9902 ... 9997 9998 9999"

    def test_names_become_distinct_files_inside_the_folder(self):
        names = ["/head/out:0", "../x", "..", "a/b", "a:b", "a_b", "a_b_2", "é" * 200, "é" * 201]
        printed = halcast("run", counting_outputs(names), "-o", "out")
        paths = [Path(line.split(" -> ")[1]) for line in printed.splitlines()]
        assert [np.load(path) for path in paths] == list(range(len(names)))
        assert set(Path().rglob("*")) == {Path("model.onnx"), Path("out"), *paths}
        assert all(path.parent == Path("out") and path.name[0] != "." for path in paths)
        assert [path.stem for path in paths[5:7]] == ["a_b", "a_b_2"]

    def test_output_may_replace_the_file_that_was_fed(self):
        np.save("y", np.float32([1, 2]))
        halcast("run", model(NEGATE), "-i", "x=y.npy", "-o", ".")
        assert_array_equal(np.load("y.npy"), [-1, -2])

    def test_failed_write_changes_no_file(self):
        path = model(
            "(float[1] a, float[n] b) => (float[1] x, float[n] y) { x = Neg(a) y = Neg(b) }"
        )
        before = results(path, "--random")
        error = halcast(
            *["run", path, "--random", "--seed", "1", "--dim", "n=9999", "-o", "out"],
            status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
        assert 'cannot write "out/y.npy"' in error
        assert sorted(os.listdir("out")) == ["x.npy", "y.npy"]
        assert all(np.array_equal(np.load(f"out/{name}.npy"), before[name]) for name in "xy")

    def test_interrupt_leaves_no_partial_file(self):
        count = 1 << 27
        path = model(f"""() => (uint8[{count}] y) <uint8 one = {{1}}, int64[1] n = {{{count}}}>
            {{ y = Expand (one, n) }}""")
        os.mkdir("out")
        with subprocess.Popen([RUNNER, "run", path, "-o", "out"]) as process:
            while process.poll() is None and not os.listdir("out"):
                pass
            process.terminate()
        assert process.returncode in (-signal.SIGTERM, 0)
        sizes = {path.name: path.stat().st_size for path in Path("out").iterdir()}
        assert sizes in ({}, {"y.npy": 128 + count})

    def test_folder_that_is_a_file_is_refused(self):
        path = model(NEGATE)
        assert f'cannot write "{path}"' in halcast("run", path, "--random", "-o", path, status=1)


class TestFailures:
    @pytest.mark.parametrize(
        "arguments",
        [
            "",
            "walk",
            "run",
            "run m --fast",
            "run m -i x.npy",
            "run m --dim n",
            "run m --dim n=",
            "run m --dim n=-1",
            "run m --dim n=1.5",
            "run m --threads -1",
            "run m --memory-limit lots",
            "run m --memory-limit -1",
            "bench m --seconds -1",
        ],
    )
    def test_wrong_usage_exits_with_2(self, arguments):
        assert "--help" in halcast(*arguments.split(), status=2)

    @pytest.mark.parametrize(
        ("arguments", "pattern"),
        [
            ("", r'missing inputs "a" \(float32\[n,2\]\), "b".*--random'),
            ("-i c=a.npy", 'no input "c".*"a".*"b"'),
            ("-i a=a.npy -i a=a.npy", '"a" is fed twice'),
            ("-i a=none.npy", '"a".*none.npy.*No such file'),
            ("-i a=a.npy -i b=b.npy", r'"b".*\[3,5\]'),
            ("--random --dim m=1", r'dimension "m".*\[n,2\]'),
            ("--random --dim n=1 -i a=a.npy", r'"n" to 1.*\[3,2\]'),
            ("--random --dim n=99999999999999", '"a".*cannot allocate'),
            ("--random --dim n=99999 --memory-limit 1KiB", "limit"),
        ],
    )
    def test_bad_input_exits_with_1_and_writes_nothing(self, arguments, pattern):
        feeds(a=np.ones((3, 2), "f4"), b=np.ones((3, 5), "f4"))
        error = halcast("run", model(ADD), *arguments.split(), "-o", "out", status=1)
        assert re.search(pattern, error)
        assert not Path("out").exists()

    def test_missing_model_is_named(self):
        assert "none.onnx" in halcast("run", "none.onnx", status=1)

    def test_unknown_instruction_set_is_named(self):
        assert "mmx" in halcast("info", status=1, env={"HALCAST_ISA": "mmx"})


def test_bench_reports_speed_beside_a_copy():
    text = halcast("bench", model(ADD), "--random", "--seconds", "0", "--threads", "1")
    assert "y: float32[4,2]" in text
    assert re.search(r"^threads +1$", text, re.M)
    assert re.search(r"^median run .* GB/s\ncopy .* GB/s$", text, re.M)


def test_info_names_the_instruction_set_that_was_asked_for():
    def info(**environment):
        return dict(
            line.split(maxsplit=1) for line in halcast("info", env=environment).splitlines()
        )

    usable = info()["usable"].split()
    assert [info(HALCAST_ISA=isa)["kernels"] for isa in usable] == usable


def test_info_describes_a_model():
    lines = halcast("info", model(NEGATE)).splitlines()
    assert lines == ["input      x: float32[n]", "output     y: float32[n]"]


def test_runner_needs_neither_halide_nor_llvm():
    listing = subprocess.run(["ldd", RUNNER], capture_output=True, text=True, check=True).stdout
    libraries = [line.split()[0].lower() for line in listing.splitlines()]
    assert "libc.so.6" in libraries
    assert not [name for name in libraries if "halide" in name or "llvm" in name]
