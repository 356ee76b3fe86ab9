"""`halcast explain` and `halcast bench --regions`. Byte counts are worked out by hand."""

import re
import subprocess
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from support import model
from test_cli import ROOT, feeds, halcast

CHAIN = "(float[n] x) => (float[n] y) { a = Neg (x)  b = Abs (a)  y = Mul (b, x) }"
# The exponentials are too costly to repeat for each row, so they go through a temporary.
TWO_REGIONS = """(float[64, 1] x, float[64] w) => (float[64, 64] y) <float two = {2}>
    { s = Mul (w, two)  e = Exp (s)  y = Add (x, e) }"""
FOREIGN = """(float[2, 2] x) => (float[2, 2] y)
    { a = Identity (x)  b = MatMul (a, a)  c = Neg (b)  y = MatMul (c, x) }"""

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def saved(graph):
    onnx.save(model(f"g {graph}"), "model.onnx")
    return "model.onnx"


def sections(graph, *arguments):
    """Gives the report's paragraphs as lists of lines, with single spaces."""
    text = halcast("explain", saved(graph), *arguments)
    return [[" ".join(line.split()) for line in part.splitlines()] for part in text.split("\n\n")]


def drawn_lines(path):
    """Gives the lines of text in the picture that Graphviz makes."""
    source = halcast("explain", path, "--dot").encode()
    done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    assert done.stderr == b""
    return [text.text for text in ElementTree.fromstring(done.stdout).findall(".//{*}text")]


def test_a_chain_is_one_region_that_moves_only_its_ends():
    _, region, totals = sections(CHAIN, "--dim", "n=10")
    assert region == [
        "region 1: loops [10]",
        "reads x: float32[10], 40 B",
        "node a (Neg)",
        "node b (Abs)",
        "node y (Mul)",
        "writes y: float32[10], 40 B",
    ]
    assert totals[:2] == ["fused 80 B moved in 1 region", "unfused 280 B moved in 3 regions"]


def test_regions_are_listed_as_they_run_and_name_their_temporaries():
    _, first, second, _ = sections(TWO_REGIONS)
    assert first[-1] == "writes e: float32[64], 256 B, temporary"
    assert "reads e: float32[64], 256 B, temporary" in second
    assert second[-2:] == ["node y (Add)", "writes y: float32[64,64], 16.00 KiB"]


def test_rewrites_are_counted():
    graph = "(float[2] x) => (float[2] y) { a = Identity (x)  b = Identity (a)  y = Neg (b) }"
    rewrites = sections(graph)[0]
    assert rewrites[0] == "rewrites: 3 nodes -> 1"
    assert "remove_no_ops 2" in rewrites


def test_a_gather_reads_only_the_rows_that_it_picks():
    graph = "(float[1000, 8] t, int64[3] i) => (float[3, 8] y) { y = Gather (t, i) }"
    assert "reads t: float32[1000,8], 96 B" in sections(graph)[-2]


def test_a_view_joins_its_region_and_a_reshape_joins_none():
    graph = """(float[2, 3] x) => (float[6] y) <int64[1] flat = {6}>
        { t = Transpose (x)  n = Neg (t)  y = Reshape (n, flat) }"""
    _, region, idle, _ = sections(graph)
    assert region[2:4] == ["node t (Transpose)", "node n (Neg)"]
    assert idle == ["in no region", "node y (Reshape)"]


def test_a_file_decides_a_shape():
    graph = "(float[1] x, int64[1] s) => (float[n] y) { y = Expand (x, s) }"
    assert "writes y: float32[7], 28 B" in sections(graph, *feeds(s=np.array([7])))[1]


def test_an_empty_result_takes_no_region():
    assert sections(CHAIN, "--dim", "n=0")[-1][0] == "fused 0 B moved in 0 regions"


def test_kernels_lists_the_calls_of_a_tile():
    graph = "(float[10] x, float[10] w) => (float[10] y) { y = Add (x, w) }"
    tiles, call = sections(graph, "--kernels")[1][-2:]
    assert tiles.startswith("tiles 1 tile;")
    assert call == "call add float32 1x10 x(0,4) w(0,4) -> y(0,4)"


def test_a_model_that_cannot_run_shows_its_rewrites_and_what_stops_it():
    rewrites, obstacles = sections(FOREIGN)
    assert rewrites[0] == "rewrites: 4 nodes -> 3"
    assert obstacles[1:] == ["MatMul 2"]
    assert drawn_lines(saved(FOREIGN)).count("MatMul") == 2


def test_an_unknown_dimension_is_refused():
    assert 'no input has a dimension "m"' in halcast(
        "explain", saved(CHAIN), "--dim", "m=1", status=1
    )


@pytest.mark.parametrize("op", ["Add", "MatMul"])
@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (rb'a"]; b [label="c', r'a"]; b [label="c'),
        (b"\\N\\l\\", "\\N\\l\\"),
        (b"<b>{a|b}&lt;&", "<b>{a|b}&lt;&"),
        (b"a\nb\x1b", r"a\x0ab\x1b"),
        ("é大".encode(), "é大"),
        (b"a\xff\xed\xa0\x80\xc3", r"a\xff\xed\xa0\x80\xc3"),
    ],
)
def test_names_stay_text(op, name, shown):
    stand_in = "Q" * len(name)
    proto = model(
        f"g (float[2,2] {stand_in}) => (float[2,2] y) {{ y = {op} ({stand_in}, {stand_in}) }}"
    )
    proto.graph.node[0].name = stand_in
    Path("named.onnx").write_bytes(proto.SerializeToString().replace(stand_in.encode(), name))
    assert sum(line.endswith(shown) for line in drawn_lines("named.onnx")) == 2
    if op == "Add":
        assert f" {shown} (Add)\n" in halcast("explain", "named.onnx")


def test_a_long_region_with_long_names_can_be_drawn():
    names = ["x", *(f"{'v' * 2000}{at}" for at in range(99)), "y"]
    nodes = " ".join(f"{b} = Sin ({a})" for a, b in pairwise(names))
    assert "and 76 more" in drawn_lines(saved(f"(float[4] x) => (float[4] y) {{ {nodes} }}"))


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").glob("*.onnxtxt")), ids=lambda p: p.stem
)
def test_every_kernel_of_an_example_has_a_name(path):
    kernels = re.findall(r"^  call +(\w+)", halcast("explain", path, "--kernels"), re.M)
    assert kernels
    assert "compiled" not in kernels


def test_bench_times_each_region():
    text = halcast("bench", saved(TWO_REGIONS), "--random", "--seconds", "0", "--regions")
    rows = re.findall(r"^region (\d) .* GB/s +([\d.]+)%  (.*)$", text, re.M)
    assert [(row[0], row[2]) for row in rows] == [("1", "2 nodes -> e"), ("2", "1 node -> y")]
    assert sum(float(row[1]) for row in rows) == pytest.approx(100, abs=0.11)


def test_timed_regions_pass_their_results_on():
    # An index is in range only if the regions get their scalars and temporaries.
    graph = """(float[2, 8] t, int64[3] i) => (float[3, 8] y) <int64 base = {1000000}>
        { j = Sub (i, base)  y = Gather (t, j) }"""
    indices = feeds(i=np.array([1000000, 1000001, 999999]))
    text = halcast("bench", saved(graph), *indices, "--random", "--seconds", "0", "--regions")
    assert re.search(r"^region \d .* -> y$", text, re.M)
