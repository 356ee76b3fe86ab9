"""Sessions and functions pickle, and pickles that earlier releases wrote still open."""

import pickle
from pathlib import Path

import numpy as np
import onnx
from support import assert_same, model, text

import halcast

GRAPH = "g (float[n] x, float[1] b) => (float[n] y) <float[1] b = {2}> { y = Add(x, b) }"


def assert_whole(session):
    assert session.inputs[0].shape == ["n"]
    assert_same(session.run(None, {"x": [1]})[0], np.float32([3]))
    assert_same(session.run(["y"], {"x": [1], "b": [5]})[0], np.float32([6]))


def test_a_pickle_needs_no_file(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(model(GRAPH), path)
    pickles = [pickle.dumps(halcast.Session(source, threads=1)) for source in (path, text(GRAPH))]
    path.unlink()
    for data in pickles:
        assert_whole(pickle.loads(data))
    assert pickle.loads(pickle.dumps(halcast.exp)) is halcast.exp


def test_version_1_opens():
    """Commit 712718a wrote the file, from GRAPH. Never write it again."""
    session, function = pickle.loads(Path(__file__).with_name("version_1.pickle").read_bytes())
    assert_whole(session)
    threads, compiled, memory_limit, rewrite, fuse = session.__getstate__()[1:]
    assert (threads, compiled, memory_limit, rewrite, fuse) == (1, False, 1 << 20, True, False)
    assert function is halcast.exp
