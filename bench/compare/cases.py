"""The models to time, and inputs of a chosen size for them."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from numpy.typing import NDArray

Feeds = dict[str, NDArray[np.generic]]

ROOT = Path(__file__).resolve().parents[2]

OPS = """
add (float[n, 512] a, float[n, 512] b) => (float[n, 512] y) { y = Add (a, b) }
add_row_half (float16[n, 640] a, float16[640] b) => (float16[n, 640] y) { y = Add (a, b) }
add_pixels (uint8[n, 3] a, uint8[3] b) => (uint8[n, 3] y) { y = Add (a, b) }
sub_outer (double[n, 1] a, double[m] b) => (double[n, m] y) { y = Sub (a, b) }
div_column (float[n, 96] a, float[n, 1] b) => (float[n, 96] y) { y = Div (a, b) }
mod_scalar (int64[n] seconds) => (int64[n] y) <int64 day = {86400}> { y = Mod (seconds, day) }
less_scalar (float[n] a, float b) => (bool[n] y) { y = Less (a, b) }
where (bool[n] c, float[n] a, float[n] b) => (float[n] y) { y = Where (c, a, b) }
exp (float[n] x) => (float[n] y) { y = Exp (x) }
tanh (float[n] x) => (float[n] y) { y = Tanh (x) }
cast_half (float[n] x) => (float16[n] y) { y = Cast <to = 10> (x) }
gather_rows (float[512, 64] x, int64[n] word) => (float[n, 64] y) { y = Gather (x, word) }
transpose (float[n, m] x) => (float[m, n] y) { y = Transpose (x) }
softmax (float[n, 1000] x) => (float[n, 1000] y) { y = Softmax (x) }
"""

# Integer inputs are below these, by name, and otherwise below 256.
LIMITS = {"word": 512, "place": 64, "seconds": 1 << 31}
# Inputs repeat with this period: too long for a branch predictor, and quick to draw.
PERIOD = 100_003


@dataclass(frozen=True)
class Case:
    group: str
    model: onnx.ModelProto

    @property
    def name(self) -> str:
        return str(self.model.graph.name)

    def extent_for(self, elements: int) -> int:
        """The value of each symbolic dimension that gives a first output of about that size."""
        output = self.model.graph.output[0]
        least = math.prod(_shape(output, 1))
        power = math.log2(math.prod(_shape(output, 2)) / least)
        return max(1, round(math.pow(elements / least, 1 / power)))

    def feeds(self, extent: int) -> Feeds:
        rng = np.random.default_rng(0)
        return {port.name: _draw(rng, port, extent) for port in self.model.graph.input}


def _shape(port: onnx.ValueInfoProto, extent: int) -> list[int]:
    dims = port.type.tensor_type.shape.dim
    return [d.dim_value or (1 if d.dim_param == "batch" else extent) for d in dims]


def _draw(rng: np.random.Generator, port: onnx.ValueInfoProto, extent: int) -> NDArray[np.generic]:
    dtype = onnx.helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
    shape = _shape(port, extent)
    count = min(math.prod(shape), PERIOD)
    limit = 2 if dtype.kind == "b" else LIMITS.get(port.name, 256)
    values = rng.uniform(0.1, 2, count) if dtype.kind == "f" else rng.integers(0, limit, count)
    return np.resize(values.astype(dtype), shape)


def all_cases() -> list[Case]:
    files = [*ROOT.glob("bench/models/*.onnxtxt"), *ROOT.glob("examples/*.onnxtxt")]
    header = '<ir_version: 10, opset_import: ["" : 21]>'
    texts = [("graphs", file.read_text()) for file in sorted(files, key=lambda file: file.name)]
    texts += [("single ops", header + line) for line in OPS.strip().splitlines()]
    return [Case(group, onnx.parser.parse_model(text)) for group, text in texts]
