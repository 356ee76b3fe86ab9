"""Files as people save and name them, through every command and function that takes a path."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import RUNNER, assert_same, model, text
from test_cli import halcast as command
from test_standalone import ONE_ISA

import halcast

pytestmark = pytest.mark.usefixtures("in_empty_folder")

GRAPH = "g (int64[n, 3] x) => (int64[n, 3] y) {\n  t = Identity (x)  # Rien.\n  y = Neg (t)\n}\n"
TEXT = "# Négation\n" + text(GRAPH)
X = np.arange(6).reshape(2, 3)
MODELS = {
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "mark": TEXT.encode("utf-8-sig"),
    "binary": model(GRAPH).SerializeToString(),
}
COMPILE = ["compile", "-o", "à part/$ici", "--target", ONE_ISA]
TAKE_INPUTS = [["run"], ["bench", "--seconds", "0"], ["explain"], COMPILE]


def save(content, name="mon modèle.ONNX"):
    path = Path("d'été 日本", name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    return path


def feed(array):
    path = save(b"", "entrée 1.NPY")
    with path.open("wb") as file:
        np.save(file, array)
    return ["-i", f"x={path}"]


def assert_negates(source):
    assert_same(halcast.Session(source).run(None, {"x": X})[0], -X)


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("form", MODELS)
class TestModels:
    def test_commands_that_report(self, form):
        path = save(MODELS[form])
        assert "x: int64[n,3]" in command("info", path)
        assert "-3  -4  -5" in command("run", path, *feed(X))
        assert "y: int64[2,3]" in command("bench", path, *feed(X), "--seconds", "0")
        assert "rewrites: 2 nodes -> 1" in command("explain", path)

    def test_optimize(self, form):
        command("optimize", save(MODELS[form]), "à part/léger.ONNX")
        assert_negates("à part/léger.ONNX")

    def test_python(self, form):
        path = save(MODELS[form])
        sources = [path, str(path), MODELS[form]]
        if form != "binary":
            sources.append(MODELS[form].decode())
        for source in sources:
            assert_negates(source)
            assert_negates(halcast.optimize(source))
        halcast.optimize(path, path)
        assert_negates(path)


def test_compile_among_such_paths():
    scratch = Path("temp é").absolute()
    scratch.mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    command(*COMPILE, save(MODELS["mark"]), *feed(X), env=environment)
    written = {"halcast_mon_mod_le.h", "halcast_mon_mod_le.cmake", "libhalcast_mon_mod_le.a"}
    assert set(os.listdir("à part/$ici")) == written
    assert os.listdir(scratch) == []


def test_a_path_that_is_not_utf_8():
    path = save(MODELS["binary"], os.fsdecode(b"mod\xe8le.onnx"))
    assert "x: int64[n,3]" in command("info", path)
    halcast.optimize(path, path)
    assert_negates(path)
    with pytest.raises(halcast.InvalidError, match="No such file"):
        halcast.Session(path.with_suffix(".none"))


def test_external_data_among_such_paths():
    proto = model("g (int64[n, 3] x) => (int64[n, 3] y) { y = Gather (w, x) }")
    proto.graph.initializer.append(onnx.numpy_helper.from_array(-np.arange(999), "w"))
    path = save(b"")
    onnx.save(proto, path, "protobuf", save_as_external_data=True, location="poids é.BIN")
    assert_negates(path)
    command("optimize", path, "à part/léger.ONNX")
    assert sorted(os.listdir("à part")) == ["léger.ONNX", "léger.ONNX.data"]
    assert_negates("à part/léger.ONNX")


@pytest.mark.parametrize("arguments", TAKE_INPUTS, ids=lambda arguments: arguments[0])
def test_inputs_convert_without_loss_or_with_cast(arguments):
    arguments = [*arguments, save(MODELS["binary"])]
    command(*arguments, *feed(np.asfortranarray(X, ">i4")))
    error = command(*arguments, *feed(X.astype(np.float32)), status=1)
    assert all(word in error for word in ("int64", "float32", "--cast"))
    command(*arguments, *feed(X.astype(np.float32)), "--cast")


@pytest.mark.parametrize(
    "arguments",
    ["info", "run --random", "run --random -o out", "bench --random --seconds 0", "explain"],
)
def test_control_characters_in_names_are_shown_as_text(arguments):
    proto = model(GRAPH)
    proto.graph.input[0].name = proto.graph.node[0].input[0] = "x\x1b[2J"
    proto.graph.output[0].name = proto.graph.node[1].output[0] = "y\x1b[2J"
    printed = command(*arguments.split(), save(proto.SerializeToString()))
    assert r"y\x1b[2J" in printed
    assert "\x1b" not in printed


class TestWritesThatFail:
    def test_compile_on_a_full_disk_leaves_the_old_library(self):
        arguments = [*COMPILE, save(MODELS["binary"])]
        command(*arguments)
        before = everything()
        environment = os.environ | {"TMPDIR": os.getcwd()}
        error = command(*arguments, status=1, preexec_fn=limit_files_to(4096), env=environment)
        assert "cannot write" in error
        assert everything() == before

    def test_interrupted_compile_leaves_nothing(self):
        path = save(MODELS["binary"])
        os.mkdir("scratch")
        environment = os.environ | {"TMPDIR": os.path.abspath("scratch")}
        with subprocess.Popen([RUNNER, *COMPILE, path], env=environment) as process:
            while process.poll() is None and not os.listdir("scratch"):
                pass
            process.terminate()
        assert process.returncode == -signal.SIGTERM
        assert os.listdir("scratch") == []
        assert not [file for file in Path("à part").rglob("*") if file.is_file()]

    def test_interrupted_optimize_leaves_a_whole_model(self):
        proto = model("g (int64[n, 3] x) => (int64[n, 3] y) { y = Gather (w, x) }")
        proto.graph.initializer.append(onnx.numpy_helper.from_array(-np.arange(1 << 22), "w"))
        path = save(proto.SerializeToString())
        arguments = [RUNNER, "optimize", path, path]
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and len(os.listdir(path.parent)) == 1:
                pass
            process.terminate()
        assert os.listdir(path.parent) == [path.name]
        assert_negates(path)

    @pytest.mark.parametrize("arguments", ["run --random", "explain --dot", "info"])
    def test_a_full_standard_output_is_a_failure(self, arguments):
        line = [RUNNER, *arguments.split(), save(MODELS["binary"])]
        with open("printed", "w") as file:
            done = subprocess.run(
                line,
                stdout=file,
                stderr=subprocess.PIPE,
                preexec_fn=limit_files_to(8),
                restore_signals=False,  # With SIGXFSZ ignored, a write fails as on a full disk.
            )
        assert done.returncode == 1
        assert b"cannot write" in done.stderr
