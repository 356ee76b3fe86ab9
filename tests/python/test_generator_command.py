"""`halcast_generator`: Halide's own command line, for each registered generator."""

import subprocess

import pytest
from support import BUILD, ROOT

GENERATORS = ["copy", "count", "gather", "interleave", "map", "reduce", "transpose"]


def generate(folder, name, *parameters):
    command = [BUILD / "generators/halcast_generator", "-g", name, "-f", "kernel", "-o", folder]
    outputs = ["-e", "object,c_header,assembly,stmt_html"]
    return subprocess.run([*command, *outputs, *parameters], capture_output=True, text=True)


@pytest.mark.parametrize("target", ["x86-64-linux-avx2", "arm-64-linux"])
@pytest.mark.parametrize("name", GENERATORS)
def test_the_usual_files_are_written(tmp_path, name, target):
    done = generate(tmp_path, name, f"target={target}-no_runtime")
    assert (done.returncode, done.stderr) == (0, "")
    files = sorted(path.name for path in tmp_path.iterdir())
    assert files == ["kernel.h", "kernel.o", "kernel.s", "kernel.stmt.html"]
    assert "struct halide_buffer_t *_out_buffer" in (tmp_path / "kernel.h").read_text()


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("map", ["target=wasm-32-wasmrt"], "no schedules for the target"),
        ("map", ["target=host", "op=exp", "dtype=int8"], "exp does not take int8"),
        ("map", ["target=host", "uniform=9"], "add has 2 operands"),
        ("copy", ["target=host", "bytes=0"], "must be 1, 2, 4 or 8"),
    ],
)
def test_a_bad_parameter_is_named(tmp_path, name, parameters, message):
    done = generate(tmp_path, name, *parameters)
    assert done.returncode > 0 and message in done.stderr


def test_two_files_alone_use_halides_internals():
    sources = [path for name in ("generators", "compiler") for path in (ROOT / name).rglob("*pp")]
    users = sorted(path.name for path in sources if "Internal" in path.read_text())
    assert users == ["instructions.cpp", "lowering.cpp"]
