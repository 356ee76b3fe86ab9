"""`-i feeds.npz` feeds inputs by name."""

from pathlib import Path

import numpy as np
import pytest
from support import assert_same, ramp
from test_cli import feeds, halcast, model, results

SUBTRACT = "(float[n, 2] a, float[n, 2] b) => (float[n, 2] y) { y = Sub (a, b) }"

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_go_by_name_in_any_layout(save):
    save("in=put.npz", b=ramp(2, 3).T, a=ramp(3, 2, dtype=">f4"))
    assert_same(results(model(SUBTRACT), "-i", "in=put.npz")["y"], ramp(3, 2) - ramp(2, 3).T)


def test_an_archive_and_single_files_mix():
    np.savez("some.npz", a=ramp(3, 2))
    arguments = [model(SUBTRACT), "-i", "some.npz", *feeds(b=np.ones((3, 2), "f4"))]
    assert_same(results(*arguments)["y"], ramp(3, 2) - 1)
    assert "fed twice" in halcast("run", *arguments, *feeds(a=ramp(3, 2)), status=1)


def test_a_name_that_the_model_lacks_is_an_error():
    np.savez("feeds.npz", ramp(3, 2))
    assert 'no input "arr_0"' in halcast("run", model(SUBTRACT), "-i", "feeds.npz", status=1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:400] + b"\xff\xff" + data[402:], "damaged"),
        (lambda data: b"", "not a .npz"),
    ],
)
def test_a_damaged_archive_is_refused(damage, message):
    np.savez("feeds.npz", a=ramp(100, 2), b=ramp(100, 2))
    Path("feeds.npz").write_bytes(damage(Path("feeds.npz").read_bytes()))
    assert message in halcast("run", model(SUBTRACT), "-i", "feeds.npz", status=1)
